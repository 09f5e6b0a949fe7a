import pytest

from tbscan.api.study.intervals import across_splits
from tbscan.learn.metrics import Estimate


def test_splits_get_the_corrected_t_interval():
    found = across_splits([Estimate(value) for value in (0.80, 0.82, 0.84)])
    reach = 4.303 * 0.02 * (1 / 3 + 30 / 70) ** 0.5
    expected = 0.82, 0.82 - reach, 0.82 + reach
    assert (found.value, found.low, found.high) == pytest.approx(expected, abs=1e-4)


def test_undefined_or_identical_figures_get_no_interval():
    assert across_splits([Estimate(), Estimate()]) == Estimate()
    assert across_splits([Estimate(1.0), Estimate(1.0)]) == Estimate(1.0)
