import http.client
import io
import sys
import zipfile

import psutil
import pytest
from PIL import Image

from tbscan.api.screen import screen
from tests.clinic import chest, png


def test_an_upload_gets_the_result_of_the_screen_command(station):
    film = station.upload(png(chest()), patient_id="same", age=40, sex="F")
    (expected,) = screen(chest())
    for name in ("score", "decision", "zones", "threshold", "model"):
        assert film[name] == getattr(expected, name)
    assert film["score"] is not None
    for picture in ("film", "lungs"):
        content = station.http.get(f"/api/films/{film['id']}/pictures/{picture}").content
        assert Image.open(io.BytesIO(content)).size == chest().shape[::-1]


def test_a_typed_age_counts(station):
    film = station.upload(png(chest()), patient_id="child", age=9)
    assert (film["decision"], film["score"], film["age"]) == ("review", None, 9)


@pytest.mark.parametrize("content", [b"", b"a letter", png(chest())[:5000]], ids=len)
def test_a_file_that_is_no_film_needs_a_reader(station, content):
    film = station.upload(content, patient_id="unreadable")
    assert (film["decision"], film["pictures"]) == ("review", [])
    assert film["reason"]


def test_a_dead_worker_costs_the_station_nothing(station):
    for worker in psutil.Process(station.process.pid).children():
        worker.kill()
    assert station.upload(png(chest(1)), patient_id="after a crash")["score"] is not None


def test_deleting_needs_confirmation(station):
    film = station.upload(b"to go", patient_id="deleted")
    address = f"/api/people/{film['person']}"
    assert station.http.delete(address).status_code == 422
    assert station.http.get(address).status_code == 200
    assert station.http.delete(address, params={"confirm": True}).status_code == 200
    assert station.http.get(address).status_code == 404


def test_a_backup_can_be_downloaded(station):
    station.upload(b"to be saved", patient_id="saved")
    with zipfile.ZipFile(io.BytesIO(station.http.get("/api/backup.zip").content)) as archive:
        assert b"to be saved" in [archive.read(name) for name in archive.namelist()]


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("films/999999/readings", {"decision": "refer"}, 404),
        ("films/1/readings", {"decision": "maybe"}, 422),
        ("people/999999/tests", {"result": "positive"}, 404),
        ("people/1/tests", {}, 422),
        (f"people/{10**30}/tests", {"result": None}, 422),
        ("purge", {"older_than_days": -1}, 422),
    ],
)
def test_bad_requests_are_explained(station, path, body, status):
    response = station.http.post(f"/api/{path}", json=body)
    assert response.status_code == status
    assert response.json()["detail"]


@pytest.mark.parametrize("age", ["-1", "nan", "old", "400"])
def test_an_impossible_age_is_refused(station, age):
    response = station.http.post("/api/films", files={"file": b"film"}, data={"age": age})
    assert response.status_code == 422


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
    ],
    ids=str,
)
def test_other_websites_can_neither_read_nor_post(station, headers):
    assert station.http.get("/api/export.csv", headers=headers).status_code == 403
    assert station.http.post("/api/films", files={"file": b"x"}, headers=headers).status_code == 403


def test_the_page_cannot_be_framed_or_cached(station):
    headers = station.http.get("/").headers
    assert "frame-ancestors 'none'" in headers["content-security-policy"]
    assert headers["cache-control"] == "no-store"


def test_an_oversized_upload_is_refused_from_its_header(station):
    connection = http.client.HTTPConnection(station.url.removeprefix("http://"))
    connection.request("POST", "/api/films", headers={"Content-Length": "600000000"})
    assert connection.getresponse().status == 413
    connection.close()


def test_both_listeners_are_on_loopback(station):
    sockets = psutil.Process(station.process.pid).net_connections()
    assert [one.laddr.ip for one in sockets if one.status == "LISTEN"] == ["127.0.0.1"] * 2


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_stored_files_are_private(station):
    station.upload(png(chest(2)), patient_id="private")
    paths = [station.folder, *station.folder.rglob("*")]
    assert [path for path in paths if path.stat().st_mode & 0o077] == []
