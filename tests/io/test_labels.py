import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbscan.errors import TbscanError
from tbscan.io.annotations import union_of_masks
from tbscan.io.labels import read_labelled_films
from tests.films import save_picture

GREY = np.full((100, 200), 90, np.uint8)
TABLE = "file,label,patient,age\nimages/é.png,0,007,31.5\nimages/b.png,1,008,\n"


def with_films(folder, *names):
    for name in names:
        save_picture(folder / name, GREY)
    return folder


@pytest.fixture
def folder(tmp_path):
    return with_films(tmp_path, "images/é.png", "images/b.png")


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode(),
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace(",", ";").replace("31.5", "31,5").encode("cp1252"),
        TABLE.replace(",", "\t").encode("utf-16"),
        ("sep=,\nOur films,,,\n\n" + TABLE + ",,,\n").encode(),
        TABLE.replace("file,label", " File , LABEL").replace("/", "\\").encode(),
        TABLE.replace("patient", "PatientID").encode(),
        TABLE.replace(",0,", ",Normal,").replace(",1,", ", TB ,").encode(),
        TABLE.replace(",0,", ",NO,").replace(",1,", ",positive,").replace("images/", "").encode(),
    ],
)
def test_tables_as_spreadsheets_save_them(content, folder):
    (folder / "labels.csv").write_bytes(content)
    films = read_labelled_films([folder])
    assert [(film.path.name, film.label, film.patient, film.age) for film in films] == [
        ("é.png", 0, "007", 31.5),
        ("b.png", 1, "008", None),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("images/b.png,maybe", "row 4: 'maybe' is not a label"),
        ("images/b.png,", "row 4: '' is not a label"),
        ("b.png,0", "row 4: b.png has the opposite label in row 3"),
        ("gone.png,1", "row 4: there is no file 'gone.png'"),
        ("images/b.png,1,008,40,5", "row 4: it has more cells"),
    ],
)
def test_errors_name_the_row(row, message, folder):
    (folder / "labels.csv").write_text(TABLE + row, "utf-8")
    with pytest.raises(TbscanError, match=message):
        read_labelled_films([folder])


def test_one_folder_a_class(tmp_path):
    with_films(tmp_path, "Normal/visit_1.png", "TB/1/a.png", "masks/TB/a.png")
    films = read_labelled_films([tmp_path])
    assert [(film.label, len(film.lung_masks)) for film in films] == [(0, 0), (1, 1)]


def test_a_film_without_a_label_is_an_error(tmp_path):
    with pytest.raises(TbscanError, match=r"b\.png has no label"):
        read_labelled_films([with_films(tmp_path, "tb/a.png", "unsure/b.png")])


def test_nlm_layout_with_a_mask_for_each_lung(tmp_path):
    names = ("MCUCXR_0001_1", "MCUCXR_0002_1")
    with_films(tmp_path, *(f"CXR_png/{name}.png" for name in names))
    for side, columns in (("leftMask", slice(0, 50)), ("rightMask", slice(150, 200))):
        mask = np.zeros_like(GREY)
        mask[:, columns] = 255
        save_picture(tmp_path / "ManualMask" / side / f"{names[1]}.png", mask)
    (tmp_path / "ClinicalReadings").mkdir()
    reading = f"Patient's Sex: F\nPatient's Age: 027Y\nstable (same pt as {names[0]})"
    (tmp_path / "ClinicalReadings" / f"{names[1]}.txt").write_text(reading)
    _, second = read_labelled_films([tmp_path])
    assert (second.label, second.patient, second.age) == (1, names[0], 27)
    assert (union_of_masks(second.lung_masks) > 0).mean() == 0.5


@pytest.mark.parametrize(
    ("shape", "area"),
    [
        ({"name": "rect", "x": 0, "y": 0, "width": 200, "height": 100}, 200 * 100),
        ({"name": "circle", "cx": 200, "cy": 100, "r": 80}, np.pi * 80**2),
        ({"name": "polygon", "all_points_x": [0, 400, 0], "all_points_y": [0, 0, 200]}, 40_000),
    ],
)
def test_outlines_are_scaled_from_the_films_first_size(shape, area, tmp_path):
    with_films(tmp_path, "a_1.png")
    via = {"a": {"filename": "a_1.png", "regions": [{"shape_attributes": shape}]}}
    (tmp_path / "lesions.json").write_text(json.dumps(via))
    (tmp_path / "original_sizes.csv").write_text("file,width,height\na_1.png,400,200\n")
    (film,) = read_labelled_films([tmp_path])
    assert (film.outline.draw(GREY.shape) > 0).mean() == pytest.approx(area / 80_000, rel=0.03)


@given(place=st.integers(0, len(TABLE)), junk=st.binary(min_size=1, max_size=5))
def test_a_damaged_table_never_swaps_a_label(place, junk, tmp_path_factory):
    folder = with_films(tmp_path_factory.getbasetemp() / "damaged", "images/é.png", "images/b.png")
    (folder / "labels.csv").write_bytes(TABLE.encode()[:place] + junk + TABLE.encode()[place:])
    try:
        found = {(film.path.name, film.label) for film in read_labelled_films([folder])}
    except TbscanError:
        found = set()
    assert found <= {("é.png", 0), ("b.png", 1)}


def test_a_site_typed_in_two_cases_is_one_site(folder):
    (folder / "labels.csv").write_text("file,label,site\né.png,0,North\nb.png,1,NORTH", "utf-8")
    assert {film.site for film in read_labelled_films([folder])} == {"north"}
