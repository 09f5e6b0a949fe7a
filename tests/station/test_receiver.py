import shutil
import subprocess

import numpy as np
import pydicom
import pytest
from pydicom import uid
from pynetdicom import AE

from tbscan.station import intake
from tbscan.station.receiver import start_receiver
from tbscan.station.settings import StationSettings
from tests.clinic import as_bytes, chest, dcmtk, dicom_film
from tests.station.harness import serving

# The DCMTK command or the pydicom encoder that makes each.
LOSSLESS = {
    uid.ExplicitVRLittleEndian: ["dcmconv", "+te"],
    uid.ImplicitVRLittleEndian: ["dcmconv", "+ti"],
    uid.ExplicitVRBigEndian: ["dcmconv", "+tb"],
    uid.DeflatedExplicitVRLittleEndian: ["dcmconv", "+td"],
    uid.RLELossless: ["dcmcrle"],
    uid.JPEGLosslessSV1: ["dcmcjpeg", "+e1"],
    uid.JPEGLossless: ["dcmcjpeg", "+el"],
    uid.JPEGLSLossless: ["dcmcjpls", "+el"],
    uid.JPEG2000Lossless: {},
}
LOSSY = {
    uid.JPEGBaseline8Bit: ["dcmcjpeg", "+eb"],
    uid.JPEGLSNearLossless: ["dcmcjpls", "+en"],
    uid.JPEG2000: {"j2k_cr": [5]},
}


def encoded(film, folder, syntax, encoder):
    plain, path = folder / "plain.dcm", folder / "encoded.dcm"
    plain.write_bytes(as_bytes(film))
    if isinstance(encoder, list):
        subprocess.run([dcmtk(encoder[0]), *encoder[1:], plain, path], check=True)
    else:
        copy = pydicom.dcmread(plain)
        copy.compress(syntax, generate_instance_uid=False, **encoder)
        copy.save_as(path)
    assert pydicom.dcmread(path).file_meta.TransferSyntaxUID == syntax
    return path


def offering_only(syntax, folder):
    """storescu's own options also offer uncompressed syntaxes, which the receiver may prefer."""
    (folder / "storescu.cfg").write_text(
        f"[[TransferSyntaxes]]\n[One]\nTransferSyntax1 = {syntax}\n"
        "[[PresentationContexts]]\n[One]\n"
        f"PresentationContext1 = {uid.ComputedRadiographyImageStorage}\\One\n"
        "[[Profiles]]\n[One]\nPresentationContexts = One\n"
    )
    return "--config-file", folder / "storescu.cfg", "One"


def test_it_answers_an_echo(station):
    assert subprocess.run(station.dcmtk_command("echoscu")).returncode == 0


def test_storescu_sends_each_compression(station, tmp_path):
    syntaxes = LOSSLESS | LOSSY
    for syntax, encoder in syntaxes.items():
        path = encoded(dicom_film(PatientID="compression"), tmp_path, syntax, encoder)
        assert station.store(path, *offering_only(syntax, tmp_path)), syntax.name
    scores = [film["score"] for film in station.films_of("compression")]
    assert len(scores) == len(syntaxes)
    assert None not in scores
    assert np.ptp(scores[: len(LOSSLESS)]) <= 2


def test_a_film_sent_again_in_another_compression_is_a_duplicate(station, tmp_path):
    film = dicom_film(PatientID="resent")
    assert station.store(film)
    assert station.store(film)
    assert station.store(encoded(film, tmp_path, uid.RLELossless, ["dcmcrle"]), "-xr")
    assert len(station.films_of("resent")) == 1


def test_twelve_bit_lossy_jpeg_is_declined(station, tmp_path):
    syntax = uid.JPEGExtended12Bit
    path = encoded(dicom_film(PatientID="declined"), tmp_path, syntax, ["dcmcjpeg", "+ee"])
    command = station.dcmtk_command("storescu", *offering_only(syntax, tmp_path), files=[path])
    assert (
        "No Acceptable Presentation"
        in subprocess.run(command, capture_output=True, text=True).stderr
    )
    assert station.films_of("declined") == []


def test_our_own_results_are_acknowledged_and_ignored(station):
    assert station.store(dicom_film(PatientID="looped", Manufacturer="tbscan"))
    assert station.films_of("looped") == []


@pytest.mark.filterwarnings("ignore:Invalid value")
def test_a_path_in_a_uid_stays_text_and_no_name_is_logged(station):
    hostile = "../../../../escaped"
    name = "Unlogged^" + "x" * 70
    assert station.store(
        dicom_film(PatientID="traversal", PatientName=name, SOPInstanceUID=hostile)
    )
    (film,) = station.films_of("Unlogged")
    assert film["uid"] == hostile
    assert film["score"] is not None
    assert list(station.folder.parents[1].rglob("escaped*")) == []
    assert "Unlogged" not in station.log.read_text()


def status_of_sending(settings, store, title="XRAY"):
    """None if the association is refused."""
    server = start_receiver(settings, lambda *film: intake.take_in(store, *film))
    sender = AE(title)
    sender.add_requested_context(uid.ComputedRadiographyImageStorage, uid.ExplicitVRLittleEndian)
    association = sender.associate(*server.server_address)
    try:
        return association.send_c_store(dicom_film()).Status if association.is_established else None
    finally:
        association.release()
        server.ae.shutdown()


@pytest.mark.parametrize(
    ("allow", "status"),
    [
        ("127.0.0.1", 0),
        ("XRAY@127.0.0.0/8", 0),
        ("OTHER@127.0.0.1", None),
        ("XRAY@127.0.0.2", None),
    ],
)
def test_only_allowed_senders_get_in(store, allow, status):
    assert status_of_sending(StationSettings(dicom_port=0, allow=(allow,)), store) == status
    assert store.count("films") == (status == 0)


def test_a_full_disk_is_a_refusal(store, monkeypatch):
    monkeypatch.setattr(intake, "RESERVE_BYTES", shutil.disk_usage(store.folder).total)
    assert status_of_sending(StationSettings(dicom_port=0), store) == 0xA700
    assert store.count("films") == 0


def test_a_kill_during_a_stream_loses_no_acknowledged_film_and_doubles_none(tmp_path):
    films = [dicom_film(chest(number), PatientID="stream") for number in range(16)]
    uids = [film.SOPInstanceUID for film in films]
    paths = [tmp_path / f"{number}.dcm" for number in range(len(films))]
    for film, path in zip(films, paths, strict=True):
        path.write_bytes(as_bytes(film))

    with serving(tmp_path) as station:
        command = station.dcmtk_command("storescu", "-v", files=paths)
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as sender:
            acknowledged = 0
            for line in sender.stdout:
                acknowledged += b"Store Response (Success)" in line
                if acknowledged == 6:
                    station.process.kill()

    with serving(tmp_path) as station:
        kept = station.films_of("stream")
        assert acknowledged >= 6
        assert set(uids[:acknowledged]) <= {film["uid"] for film in kept}
        subprocess.run(station.dcmtk_command("storescu", files=paths), check=True)
        after = station.films_of("stream")
    assert [film["uid"] for film in after] == uids
    assert after[: len(kept)] == kept
    assert None not in [film["score"] for film in after]
