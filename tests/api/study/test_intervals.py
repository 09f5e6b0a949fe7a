import numpy as np
import pytest

from tbscan.api.study.intervals import across_splits, mean_by_patient
from tbscan.learn.metrics import Estimate


def test_splits_get_the_corrected_t_interval():
    found = across_splits([Estimate(value) for value in (0.80, 0.82, 0.84)])
    reach = 4.303 * 0.02 * (1 / 3 + 30 / 70) ** 0.5
    expected = 0.82, 0.82 - reach, 0.82 + reach
    assert (found.value, found.low, found.high) == pytest.approx(expected, abs=1e-4)


def test_undefined_or_identical_figures_get_no_interval():
    assert across_splits([Estimate(), Estimate()]) == Estimate()
    assert across_splits([Estimate(1.0), Estimate(1.0)]) == Estimate(1.0)


def test_a_mean_is_as_certain_as_its_patients_make_it():
    values = np.random.default_rng(0).normal(size=200)
    found = mean_by_patient(np.repeat(values, 3), np.arange(600) // 3, seed=0)
    assert found.high - found.low == pytest.approx(2 * 1.96 * values.std() / 200**0.5, rel=0.1)
