import io
from dataclasses import replace

import numpy as np
import pydicom
import pytest

from tbscan.report.dicom_results import dicom_results
from tbscan.report.dicom_source import read_header
from tbscan.report.film_result import FilmResult
from tests.clinic import as_bytes, chest, dicom_errors, dicom_film, png

REFERRED = FilmResult(
    file="a",
    score=71.3,
    decision="refer",
    zones="right upper",
    threshold=42.1,
    model="ab",
    min_age=15,
)
UNREAD = replace(REFERRED, score=None, decision="review", reason="cut short " * 50, zones="")
PICTURE = np.random.default_rng(0).integers(0, 256, (301, 777, 3), np.uint8)
NAMED = {
    "PatientID": "007",
    "PatientName": "Müller^Zoë",
    "PatientBirthDate": "19800131",
    "PatientSex": "F",
    "IssuerOfPatientID": "VAN1",
    "AccessionNumber": "A12",
    "StudyDate": "20240229",
    "SpecificCharacterSet": "ISO_IR 100",
}
ILLEGAL = {
    "PatientName": "<b>One</b>",
    "PatientSex": "female",
    "PatientBirthDate": "31.02.1980",
    "StudyDate": "20240231",
    "StudyTime": "noon",
    "AccessionNumber": "far too long to be a short string",
    "StudyInstanceUID": "../../x",
    "SeriesInstanceUID": "",
    "PatientOrientation": "sideways",
}


def results_for(film, result=REFERRED, picture=PICTURE):
    made = dicom_results(read_header(io.BytesIO(as_bytes(film))), result, picture)
    return made.overlay, made.report


def parsed(contents):
    return [pydicom.dcmread(io.BytesIO(content)) for content in contents]


def test_results_join_the_patient_and_study_of_the_film():
    film = dicom_film(**NAMED)
    overlay, report = parsed(results_for(film))
    for keyword in ["StudyInstanceUID", *list(NAMED)[:-1]]:
        assert overlay.get(keyword) == report.get(keyword) == film.get(keyword)
    assert len({overlay.SeriesInstanceUID, report.SeriesInstanceUID, film.SeriesInstanceUID}) == 3
    assert overlay.SourceImageSequence[0].ReferencedSOPInstanceUID == film.SOPInstanceUID
    assert np.array_equal(overlay.pixel_array[-301:], PICTURE)
    assert overlay.pixel_array[:-301].max() == 255, "the verdict is written above the film"
    assert "does not rule out" in overlay.ImageComments


def test_the_report_states_the_result_and_its_limits():
    _, report = parsed(results_for(dicom_film()))
    items = {item.ConceptNameCodeSequence[0].CodeMeaning: item for item in report.ContentSequence}
    assert items["Decision"].ConceptCodeSequence[0].CodeValue == "refer"
    assert items["Score (0 to 100)"].MeasuredValueSequence[0].NumericValue == 71.3
    assert items["Threshold"].MeasuredValueSequence[0].NumericValue == 42.1
    assert "does not rule out" in items["Comment"].TextValue


@pytest.mark.filterwarnings("ignore:Invalid value", "ignore:The value length")
@pytest.mark.parametrize("tags", [NAMED, {}, ILLEGAL], ids=["named", "anonymised", "illegal"])
@pytest.mark.parametrize(
    ("result", "picture"), [(REFERRED, PICTURE), (UNREAD, None)], ids=["refer", "review"]
)
def test_dicom3tools_finds_no_error(tmp_path, tags, result, picture):
    for content in results_for(dicom_film(**tags), result, picture):
        (tmp_path / "result.dcm").write_bytes(content)
        assert dicom_errors(tmp_path / "result.dcm") == []


def test_uids_change_only_with_the_film_or_its_result():
    def uids(*arguments):
        return {result.SOPInstanceUID for result in parsed(results_for(*arguments))}

    film = dicom_film()
    assert uids(film) == uids(film)
    assert uids(film).isdisjoint(uids(film, replace(REFERRED, threshold=50)))
    assert uids(film).isdisjoint(uids(film, REFERRED, PICTURE[::-1]))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("content", [b"", b"plain text, long enough " * 20, png(chest())], ids=len)
def test_other_files_have_no_header(content):
    assert read_header(io.BytesIO(content)) is None
