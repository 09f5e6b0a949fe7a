import base64

import pytest

from tests.clinic import chest, csv_rows, dicom_film, installed, png

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
DROP = """(content) => {
    const dataTransfer = new DataTransfer();
    const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], "=HYPERLINK(1).png"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = installed("chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, station):
    with browser.new_page() as page:
        page.set_default_timeout(60_000)
        errors, requests = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(station.url)
        yield page
    assert errors == []
    assert all(address.startswith(station.url) for address in requests)


def test_from_upload_to_export(page, station):
    expect(page.locator("footer")).to_contain_text("does not rule out")
    expect(page.locator("#threshold")).to_contain_text(f"{station.get('status')['threshold']:g}")
    page.evaluate(DROP, base64.b64encode(png(chest(3))).decode())
    page.get_by_label("Patient ID").fill("00browser")
    page.get_by_label("Age", exact=True).fill("41")
    page.locator("[name=sex]").select_option("F")
    page.get_by_role("button", name="Screen", exact=True).click()
    expect(page.locator("#who")).to_have_text("00browser")
    expect(page.get_by_label("Patient ID")).to_be_empty()
    (film,) = station.films_of("00browser")
    expect(page.locator("#score")).to_have_text(f"{film['score']:.1f}")

    picture = page.locator("#layers .film")
    expect(picture).to_have_js_property("naturalWidth", chest().shape[1])
    width = picture.bounding_box()["width"]
    page.get_by_label("Zoom in").click()
    assert picture.bounding_box()["width"] == pytest.approx(1.5 * width)
    for layer, switch in {"heat": "Heat map", "lungs": "Lung outline"}.items():
        if layer in film["pictures"]:
            expect(page.locator(f"#layers .{layer}")).to_be_visible()
            page.get_by_label(switch).uncheck()
            expect(page.locator(f"#layers .{layer}")).to_be_hidden()

    page.get_by_label("Search by ID or name").fill("00BROW")
    page.get_by_role("button", name="Refer", exact=True).click()
    page.get_by_role("button", name="Referred, no test result").click()
    expect(page.locator("#people li")).to_have_count(1)
    page.get_by_label("Test result").select_option("positive")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#outcome")).to_contain_text("Test positive")
    expect(page.locator("#people li")).to_have_count(0)

    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    rows = csv_rows(download.value.path().read_text("utf-8"))
    (row,) = [row for row in rows if row["patient_id"] == "00browser"]
    assert (row["age"], row["sex"], row["label"]) == ("41.0", "F", "positive")
    assert (row["decision"], row["reader_decision"]) == (film["decision"], "refer")
    assert row["source"] == "'=HYPERLINK(1).png"


def test_a_sent_film_appears_by_itself_with_markup_as_text_and_deleting_asks(page, station):
    markup = "<img src=x onerror=alert(1)>"
    questions = []
    page.once("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    assert station.store(dicom_film(PatientID="<u>live</u>", PatientName=markup))
    row = page.locator("#people li", has_text="<u>live</u>")
    row.click()
    expect(page.locator("#about")).to_have_text(markup)
    assert page.locator("#side img, #person img, u").count() == 0

    page.get_by_role("button", name="Delete person").click()
    assert ["<u>live</u>" in question for question in questions] == [True]
    assert len(station.films_of("<u>live</u>")) == 1
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete person").click()
    expect(row).to_have_count(0)
    expect(page.locator("#person")).to_be_hidden()
