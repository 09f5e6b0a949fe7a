import numpy as np
import pytest

from tbscan.learn.threshold import threshold_for


@pytest.mark.parametrize("cases", [45, 300])
def test_new_cases_reach_the_sensitivity_nine_times_in_ten(cases):
    # On uniform scores, the threshold is itself the share of new cases that are missed.
    draws = np.random.default_rng(0).random((500, cases))
    reached = np.mean([threshold_for(scores, 0.9) <= 0.1 for scores in draws])
    assert 0.88 <= reached <= 0.98


def test_few_cases_give_the_lowest_score():
    assert threshold_for(np.array([70.0, 55.0, 90.0]), 0.9) == 55
