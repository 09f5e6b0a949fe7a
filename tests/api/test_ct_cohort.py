from dataclasses import replace

import pytest

from benchmarks.ct_scans import dicom_slices, write_dicom
from tbscan.api.ct_cohort import read_cohort
from tbscan.api.ct_lungs import LungSource
from tbscan.api.workers import Workers


@pytest.mark.parametrize(
    ("table", "same_as_the_first"),
    [
        ("scan,severity\na,1\nb,2\nc,5\n", [True, True, False]),
        ("scan,severity,Patient ID\na,1,x\nb,2,y\nc,5,x\n", [True, False, True]),
    ],
)
def test_a_patient_is_known_by_the_table_or_else_by_dicom(
    table, same_as_the_first, small_scan, tmp_path
):
    for offset, (name, patient) in enumerate({"a": "P1", "b": "P1", "c": "P2"}.items()):
        volume = replace(small_scan, hu=small_scan.hu + offset)
        write_dicom(tmp_path / "scans" / name, dicom_slices(volume, patient))
    (tmp_path / "scans" / "labels.csv").write_text(table)
    scans = read_cohort(
        tmp_path / "scans", None, LungSource.resolve(None), ["cavity"], (), Workers(1)
    )
    assert list(scans.cohort.patients == scans.cohort.patients[0]) == same_as_the_first
