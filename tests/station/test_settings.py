import shutil
import ssl
import subprocess

import httpx
import pytest

from tbscan.errors import TbscanError
from tbscan.station.settings import changed_settings, save_settings
from tbscan.xray.model import SHIPPED_MODEL
from tests.clinic import calibration_file, chest, installed, png, tbscan
from tests.station.harness import serving


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"host": "0.0.0.0"}, "needs a password"),
        ({"host": ""}, "needs a password"),
        ({"host": "::"}, "needs a password"),
        ({"dicom_host": "0.0.0.0", "password": "long enough"}, "--allow"),
        ({"password": "short"}, "8 characters"),
        ({"allow": ["XRAY"]}, "IP address"),
        ({"pacs": "archive:104"}, "no PACS address"),
        ({"ae_title": "far too long to be a title"}, "no AE title"),
        ({"model": "missing.tbscan"}, "no X-ray model file"),
        ({"colour": "red"}, "no setting 'colour'"),
    ],
)
def test_unsafe_or_mistaken_settings_are_refused(store, changes, message):
    with pytest.raises(TbscanError, match=message):
        changed_settings(store, changes)


def test_an_open_page_cannot_lose_its_password(store):
    save_settings(store, changed_settings(store, {"host": "0.0.0.0", "password": "long enough"}))
    with pytest.raises(TbscanError, match="needs a password"):
        changed_settings(store, {}, forget=["password"])
    assert changed_settings(store, {}, forget=["password", "host"]).host == "127.0.0.1"


def test_the_queue_lasts_as_long_as_there_is_a_pacs(store, add_film):
    add_film(80, "A", send_on=True)
    save_settings(store, changed_settings(store, {"pacs": "ARCHIVE@127.0.0.1:104"}))
    assert store.count("outbox") == 1
    save_settings(store, changed_settings(store, {}, forget=["pacs"]))
    assert store.count("outbox") == 0


def test_settings_outlast_their_files_and_past_decisions_outlast_settings(tmp_path):
    stick = tmp_path / "stick"
    stick.mkdir()
    model = shutil.copy(SHIPPED_MODEL, stick)
    calibration = calibration_file(stick / "site.json", threshold=0.0)
    with serving(
        tmp_path, "--model", model, "--calibration", calibration, "--min-age", 5
    ) as station:
        film = station.upload(png(chest()), age=9)
        assert (film["decision"], film["threshold"]) == ("refer", 0)
        second = tbscan("serve", "--data", station.folder)
        assert (second.returncode, "Another tbscan" in second.stderr) == (2, True)
    assert station.process.returncode == 0
    assert "Traceback" not in station.log.read_text()
    shutil.rmtree(stick)

    # On another machine, from a backup.
    assert tbscan("station", "backup", tmp_path / "b.zip", "--data", station.folder).returncode == 0
    shutil.rmtree(station.folder)
    assert (
        tbscan("station", "restore", tmp_path / "b.zip", "--data", station.folder).returncode == 0
    )
    with serving(tmp_path) as station:
        status = station.get("status")
        assert (status["threshold"], status["calibrated"], status["min_age"]) == (0, True, 5)

    with serving(tmp_path, "--forget", "calibration", "--forget", "min-age") as station:
        assert station.get("status")["threshold"] > 0
        assert station.get(f"films/{film['id']}") == film


def test_a_password_guards_everything_over_https_and_is_not_stored(tmp_path):
    pem = tmp_path / "station.pem"
    subject = ["-subj", "/CN=station", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject]
    subprocess.run([installed("openssl"), *request, "-keyout", pem, "-out", pem], check=True)
    password = "sésame ouvre-toi"
    with (
        serving(tmp_path, "--password", password, "--tls-certificate", pem) as station,
        httpx.Client(
            base_url=station.url,
            verify=ssl.create_default_context(cafile=pem),
            trust_env=False,
            timeout=60,
        ) as web,
    ):
        assert web.get("/api/people", auth=("anyone", password)).status_code == 200
        for path in ("/", "/api/people", "/api/backup.zip", "/api/films/1/pictures/film"):
            assert web.get(path).status_code == 401
        assert web.get("/", auth=("anyone", "a wrong guess")).status_code == 401
        assert web.get("/", headers={"Authorization": "Basic %%%x"}).status_code == 401
    stored = [path.read_bytes() for path in station.folder.iterdir() if path.is_file()]
    assert password.encode() not in b"".join([*stored, station.log.read_bytes()])
