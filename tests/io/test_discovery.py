from pathlib import Path

import numpy as np
import pytest

from tbscan.errors import TbscanError
from tbscan.io.discovery import find_films, output_name
from tests.films import save_dicom


def test_films_are_told_from_the_litter_around_them(tmp_path):
    (tmp_path / "masks").mkdir()
    for name in ("notes.txt", "Thumbs.db", "._a.png", "masks/a.png", "broken.PNG", "broken.dcm"):
        (tmp_path / name).write_text("some text")
    for name in ("IM0001", "1.2.840.5", "DICOMDIR"):
        save_dicom(tmp_path / name, np.zeros((4, 4), np.uint8))
    (tmp_path / "IM0002").touch()
    found = list(find_films([tmp_path]))
    films = {one.path.name for one in found if not one.skip}
    assert films == {"broken.PNG", "broken.dcm", "IM0001", "IM0002", "1.2.840.5"}
    assert sum(one.skip for one in found) == 5


def test_a_named_file_is_found_once_whatever_it_is(tmp_path):
    (tmp_path / "notes.txt").write_text("some text")
    (tmp_path / "loop").symlink_to(tmp_path)
    found = list(find_films([tmp_path, tmp_path / "notes.txt", tmp_path]))
    assert [(one.path.name, one.skip) for one in found] == [("notes.txt", False)]


def test_a_mistyped_folder_is_an_error(tmp_path):
    with pytest.raises(TbscanError, match="flims"):
        list(find_films([tmp_path / "flims"]))


def test_namesakes_get_different_output_names():
    assert len({output_name(Path(name)) for name in ("a/x.png", "b/x.png", "a/x.jpg")}) == 3
