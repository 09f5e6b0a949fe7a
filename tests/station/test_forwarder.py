import json
import subprocess
from contextlib import contextmanager

import httpx
import pydicom

from tests.clinic import dicom_errors, dicom_film, free_port, installed, until
from tests.station.harness import serving

# Orthanc's DICOM port has no address setting, so it is made to turn everybody else away.
ORTHANC = {
    "DicomAet": "ARCHIVE",
    "DicomCheckCalledAet": True,
    "DicomCheckModalityHost": True,
    "DicomAlwaysAllowStore": False,
    "DicomAlwaysAllowEcho": False,
    "DicomModalities": {"station": ["TBSCAN", "127.0.0.1", 11112]},
    "RemoteAccessAllowed": False,
    "Plugins": [],
}


@contextmanager
def orthanc(folder, dicom_port):
    http_port = free_port()
    ports = {"DicomPort": dicom_port, "HttpPort": http_port}
    storage = dict.fromkeys(("StorageDirectory", "IndexDirectory"), str(folder / "orthanc"))
    (folder / "orthanc.json").write_text(json.dumps(ORTHANC | ports | storage))
    command = [installed("Orthanc"), folder / "orthanc.json"]
    with (
        (folder / "orthanc.log").open("w") as log,
        subprocess.Popen(command, stderr=log) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{http_port}", trust_env=False, timeout=60) as rest,
    ):
        try:
            until(lambda: "Orthanc has started" in (folder / "orthanc.log").read_text())
            yield rest
        finally:
            process.kill()


def test_results_wait_through_an_outage_and_a_restart_and_then_reach_orthanc(tmp_path):
    installed("Orthanc")
    port = free_port()
    film = dicom_film(PatientID="007", PatientName="Müller^Zoë")
    with serving(tmp_path, "--pacs", f"ARCHIVE@127.0.0.1:{port}") as station:
        assert station.store(film)
        until(lambda: "does not answer" in station.get("status")["pacs_problem"])
        assert station.get("status")["pacs_queue"] == 1

    with serving(tmp_path) as station:
        until(lambda: station.get("status")["pacs_problem"])
        with orthanc(tmp_path, port) as archive:
            until(lambda: station.get("status")["pacs_queue"] == 0)
            (study,) = archive.get("/studies?expand").json()
            received = [
                archive.get(f"/instances/{one}/file") for one in archive.get("/instances").json()
            ]

    assert study["MainDicomTags"]["StudyInstanceUID"] == film.StudyInstanceUID
    assert study["PatientMainDicomTags"]["PatientName"] == "Müller^Zoë"
    modalities = []
    for response in received:
        (tmp_path / "received.dcm").write_bytes(response.content)
        assert dicom_errors(tmp_path / "received.dcm") == []
        modalities.append(pydicom.dcmread(tmp_path / "received.dcm").Modality)
    assert sorted(modalities) == ["OT", "SR"]
