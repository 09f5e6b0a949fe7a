import base64
import re
from dataclasses import asdict

import pytest

from tbscan.errors import TbscanError
from tbscan.report import screening
from tbscan.report.film_result import FilmResult
from tbscan.report.screening import ScreeningReport


def row(file, score, **more):
    decision = "review" if score is None else "refer" if score >= 50 else "no_referral"
    settings = {"threshold": 50.0, "model": "ab", "min_age": 15.0}
    return asdict(FilmResult(file=file, score=score, decision=decision, **settings, **more))


def write(folder, rows, *, overwrite=False):
    report = ScreeningReport(folder, resume=False, overwrite=overwrite)
    with report.collecting():
        for one in rows:
            report.add(one, one["file"].encode())
    return (folder / "index.html").read_text("utf-8")


def links(page):
    return re.findall(r'<a href="([^"]*)#(film-\d+)">([^<]*)</a>', page)


def pictures(page):
    """Here each picture's bytes are its film's name."""
    found = re.findall(r'id="(film-\d+)">\s*<img src="data:image/jpeg;base64,([^"]*)"', page)
    return {anchor: base64.b64decode(content).decode() for anchor, content in found}


def test_a_small_batch_is_one_page_with_the_urgent_films_first(tmp_path):
    page = write(
        tmp_path, [row("low", 9.0), row("high", 80.0), row("unread", None), row("top", 100.0)]
    )
    assert [name for _, _, name in links(page)] == ["unread", "top", "high", "low"]
    assert list(pictures(page).values()) == ["unread", "top", "high", "low"]
    assert [path.name for path in tmp_path.glob("*.html")] == ["index.html"]
    assert not re.search(r'(src|href)="(?!data:|#)', page)


def test_a_large_batch_is_paged_and_every_link_leads_to_its_film(tmp_path, monkeypatch):
    monkeypatch.setattr(screening, "FILMS_A_PAGE", 4)
    monkeypatch.setattr(screening, "ROWS_A_WORKLIST", 12)
    write(tmp_path, [row(f"f{n}", float(n)) for n in range(30)])
    pages = {path.name: path.read_text("utf-8") for path in tmp_path.glob("*.html")}
    listed = [
        link
        for name in ("index", "worklist-2", "worklist-3")
        for link in links(pages[f"{name}.html"])
    ]
    assert [name for _, _, name in listed] == [f"f{n}" for n in reversed(range(30))]
    assert all(pictures(pages[page])[anchor] == name for page, anchor, name in listed)
    assert all("does not rule out" in page for page in pages.values())

    with pytest.raises(TbscanError, match="--overwrite"):
        write(tmp_path, [row("only", 1.0)])
    write(tmp_path, [row("only", 1.0)], overwrite=True)
    assert [path.name for path in tmp_path.glob("*.html")] == ["index.html"]


def test_markup_stays_text(tmp_path):
    page = write(tmp_path, [row("<script>a</script>", None, patient_id='"><b x>', reason="<i x>")])
    assert not re.search("<script|<b x|<i x", page)
    assert "&lt;script&gt;a" in page


def test_an_interrupted_report_says_so_and_keeps_its_pictures_for_the_next_run(tmp_path):
    def interrupted():
        yield row("first", 10.0)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, interrupted())
    assert "was interrupted" in (tmp_path / "index.html").read_text("utf-8")

    report = ScreeningReport(tmp_path, resume=True, overwrite=False)
    with report.collecting():
        report.start_from([row("first", 10.0) | {"score": "10.0", "age": ""}])
        report.add(row("second", 9.0), b"second")
    page = (tmp_path / "index.html").read_text("utf-8")
    assert list(pictures(page).values()) == ["first", "second"]
    assert "was interrupted" not in page
