from dataclasses import replace
from pathlib import Path

import numpy as np
import pydicom
import pytest
from PIL import Image

from tbscan.api.screen import ScreeningRun, screen
from tbscan.errors import TbscanError
from tests.clinic import as_bytes, calibration_file, chest, dicom_errors, dicom_film, png


def test_arrays_and_files_agree_in_any_order_and_on_any_number_of_workers(tmp_path):
    films = [chest()[cut:] for cut in (0, 10, 20)]
    paths = [tmp_path / f"{number}.png" for number in range(3)]
    for film, path in zip(films, paths, strict=True):
        path.write_bytes(png(film))
    from_files = screen(reversed(paths), jobs=2)[::-1]
    *from_arrays, blank, line = screen([*films, np.zeros((600, 600)), np.arange(9)], jobs=1)
    assert [row.file for row in from_files] == list(map(str, paths))
    assert [replace(row, file=f"array-{n}") for n, row in enumerate(from_files)] == from_arrays
    assert None not in [row.score for row in from_arrays]
    assert [(row.decision, row.score) for row in (blank, line)] == [("review", None)] * 2


def test_every_output_is_written_and_none_is_screened_when_it_comes_back(tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "film.dcm").write_bytes(as_bytes(dicom_film(PatientID=folder)))
    (tmp_path / "b" / "film.png").write_bytes(png(chest()))
    out = tmp_path / "out"
    rows = screen(tmp_path, masks=out, heatmaps=out, dicom=out, report=out, jobs=1)

    assert [row.patient_id for row in rows] == ["a", "b", ""]
    assert len({row.mask for row in rows}) == 3
    for path in filter(None, [path for row in rows for path in (row.mask, row.heatmap)]):
        with Image.open(path) as picture:
            assert (picture.mode, picture.size) == ("L", chest().shape[::-1])
    for row in rows[:2]:
        for path in (row.dicom_overlay, row.dicom_report):
            assert (
                pydicom.dcmread(path).StudyInstanceUID == pydicom.dcmread(row.file).StudyInstanceUID
            )
    assert rows[2].dicom_report == ""
    assert (out / "index.html").read_text("utf-8").count('src="data:image/jpeg') == 3

    again = ScreeningRun([out, tmp_path / "a", rows[0].dicom_overlay], jobs=1, ordered=True)
    assert [(Path(row.file), row.score) for row in again] == [
        (Path(rows[0].file), rows[0].score),
        (Path(rows[0].dicom_overlay), None),
    ]
    assert again.skipped == len(list(out.iterdir())) - 1


def test_a_real_film_gets_valid_dicom_results(chest_dicom, tmp_path):
    (row,) = screen(chest_dicom, dicom=tmp_path)
    assert row.score is not None
    assert dicom_errors(row.dicom_overlay) == dicom_errors(row.dicom_report) == []


@pytest.mark.parametrize("change", ["calibration", "min_age"])
def test_resuming_refuses_other_settings(tmp_path, change):
    (tmp_path / "empty.png").touch()
    screen(tmp_path, output=tmp_path / "rows.csv")
    value = {"calibration": calibration_file(tmp_path / "site.json", 0.0), "min_age": 3}[change]
    with pytest.raises(TbscanError, match=r"Cannot resume .* (threshold|min_age) '"):
        screen(tmp_path, output=tmp_path / "rows.csv", resume=True, **{change: value})


def test_a_folder_without_films_replaces_no_results(tmp_path):
    (tmp_path / "rows.csv").write_text("a night's work")
    with pytest.raises(TbscanError, match="no films"):
        screen(tmp_path, output=tmp_path / "rows.csv", overwrite=True)
    assert (tmp_path / "rows.csv").read_text() == "a night's work"


def test_an_output_that_cannot_be_written_stops_the_batch_and_judges_no_film(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(TbscanError, match="Cannot write"):
        screen(chest(), masks=tmp_path / "taken" / "masks", output=tmp_path / "rows.jsonl")
    assert (tmp_path / "rows.jsonl").read_text() == ""
