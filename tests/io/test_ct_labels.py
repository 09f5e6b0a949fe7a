import math
from pathlib import Path

import pytest

from tbscan.errors import TbscanError
from tbscan.io.ct_labels import ScanTable
from tbscan.io.ct_sources import ScanSource

NAMES = ("d/scans/007.nii.gz", "d/b/ct.nii.gz", "d/c/ct.nii.gz", "d/Training_Masks/007.nii.gz")
SCANS = [ScanSource(name, Path(name).absolute()) for name in NAMES]


def table(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text)
    return ScanTable.read(tmp_path / "labels.csv", SCANS)


def test_scans_are_named_by_file_stem_path_or_folder(tmp_path):
    labels = table(tmp_path, "Scan;Severity\n007;1\nb;3,0\nc\\ct.nii.gz;4\n").labels()
    found = {name: (one.score, one.high) for name, one in labels.items()}
    assert found == dict(zip(NAMES, [(1, True), (3, True), (4, False)], strict=False))


def test_imageclef_s_table(tmp_path):
    read = table(tmp_path, "Filename,md_Relapse,md_Smoking,SVR_Severity\n007.nii.gz,1,,LOW\n")
    (label,) = read.labels().values()
    assert (label.score, label.high) == (None, False)
    values = read.clinical(read.clinical_columns(["*"]))[NAMES[0]]
    assert values == pytest.approx({"md_relapse": 1, "md_smoking": math.nan}, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("scan,severity\n007,0\n", "row 2.*1 \\(worst\\) to 5"),
        ("scan,severity\n007,2.5\n", "row 2.*1 \\(worst\\) to 5"),
        ("scan,level\n007,medium\n", "row 2.*LOW or HIGH"),
        ("scan,severity\n007,\n", "row 2.*neither"),
        ("scan,severity\n7,1\n", "row 2.*no scan named '7'"),
        ("scan,severity\nct,1\n", "row 2.*could be"),
        ("scan,severity\n007,1\n007.nii.gz,2\n", "row 3.*also in row 2"),
        ("scan,severity,level\n007,5,HIGH\nb,1,LOW\nc,3,HIGH\n", "contradict each other"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, text, message):
    with pytest.raises(TbscanError, match=message):
        table(tmp_path, text).labels()


def test_a_comma_that_could_mark_thousands_is_not_guessed(tmp_path):
    read = table(tmp_path, "scan;severity;bmi;cd4\n007;1;21,5;1,200\n")
    assert read.clinical(["bmi"]) == {NAMES[0]: {"bmi": 21.5}}
    with pytest.raises(TbscanError, match=r"row 2.*1200 or 1\.200"):
        read.clinical(["cd4"])
