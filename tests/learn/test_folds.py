import numpy as np
import pytest

from tbscan.errors import TbscanError
from tbscan.learn.folds import patient_folds, patient_splits

OWNERS = np.random.default_rng(0).integers(120, size=200)
LABELS, PATIENTS = (OWNERS % 3 == 0).astype(int), OWNERS.astype(str)


def test_folds_keep_patients_whole_and_classes_even():
    folds = patient_folds(LABELS, PATIENTS, 5, seed=0)
    assert all(len(set(folds[patient == PATIENTS])) == 1 for patient in PATIENTS)
    for label in (0, 1):
        assert np.ptp(np.bincount(folds[label == LABELS], minlength=5)) <= 1


def test_folds_depend_on_the_seed_and_not_on_the_order():
    folds, order = patient_folds(LABELS, PATIENTS, 5, 0), np.random.default_rng(1).permutation(200)
    assert (patient_folds(LABELS[order], PATIENTS[order], 5, 0) == folds[order]).all()
    assert (patient_folds(LABELS, PATIENTS, 5, 1) != folds).any()


def test_one_sick_patient_is_too_few():
    with pytest.raises(TbscanError, match="Too few patients"):
        patient_splits([0, 0, 0, 1, 1], ["a", "b", "c", "d", "d"], 3, 0)
