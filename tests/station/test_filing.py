import errno
import os

import pytest

from tbscan.station import intake
from tbscan.station.export import export_csv
from tbscan.station.intake import DiskFullError, TooLargeError, take_in
from tbscan.station.people import add_test, counts
from tests.clinic import as_bytes, csv_rows, dicom_film


def sent(uid="1.2.3", patient="A", **tags):
    """Every call makes other bytes, as another study UID is drawn."""
    return as_bytes(dicom_film(SOPInstanceUID=uid, PatientID=patient, **tags))


def originals(store):
    return list(store.folder.rglob("original"))


def test_the_same_uid_pixels_and_patient_are_a_duplicate(store, add_film):
    content = sent()
    first = add_film(10, content=content, pixels="p")
    assert add_film(10, content=content, pixels="p")["id"] == first["id"]
    assert add_film(10, content=sent(), pixels="p")["duplicate_of"] == first["id"]
    assert store.count("cases") == len(originals(store)) == 1


@pytest.mark.parametrize(
    ("tags", "pixels", "flag"),
    [
        ({}, "q", "same UID and another picture"),
        ({"patient": "B"}, "p", "other patient details"),
        ({"uid": "1.2.4"}, "p", "another UID"),
    ],
)
def test_anything_else_is_kept_and_flagged(store, add_film, tags, pixels, flag):
    add_film(10, content=sent(), pixels="p")
    assert flag in add_film(80, content=sent(**tags), pixels=pixels)["flag"]
    assert store.count("cases") == len(originals(store)) == 2
    assert counts(store)["flagged"] == 1


def test_the_same_file_with_a_corrected_age_is_screened_again(add_film):
    add_film(None, "A", content=b"film", given_age=4)
    assert add_film(80, "A", content=b"film", given_age=40)["decision"] == "refer"


def test_two_people_under_one_id_are_not_merged(store, add_film):
    first = add_film(80, content=sent("1.1", "000", PatientName="One^A"))
    second = add_film(80, content=sent("1.2", "000", PatientName="Two^B"))
    assert (
        add_film(9, content=sent("1.3", "000", PatientName="ONE^A^^"))["person"] == first["person"]
    )
    assert "has this ID" in second["flag"]
    add_test(store, first["person"], "negative", "")
    assert counts(store)["awaiting_test"] == 1
    assert len({row["patient_id"] for row in csv_rows("".join(export_csv(store)))}) == 2


def test_a_typed_id_that_contradicts_the_header_is_flagged(add_film):
    assert "another ID: A" in add_film(10, "B", content=sent())["flag"]


def test_a_film_that_cannot_be_written_is_refused_and_leaves_nothing(store, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(DiskFullError, match="No space"):
        take_in(store, sent(), "test")
    assert store.count("films") == 0
    assert list(store.folder.glob("films/*/*")) == []


def test_an_oversized_film_is_refused(store, monkeypatch):
    monkeypatch.setattr(intake, "MAX_FILM_BYTES", 1000)
    with pytest.raises(TooLargeError):
        take_in(store, sent(), "test")
