from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, root_mean_squared_error

from tbscan.ct.severity.evaluation import cross_validate
from tbscan.ct.severity.fitting import Search
from tbscan.ct.severity.recipes import recipes_named
from tests.ct.phantoms import synthetic_cohort

MODELS = recipes_named(["linear", "tree-class", "knn-3"])


@pytest.mark.parametrize("criterion", ["mse", "auc"])
def test_signal_beats_the_mean_and_figures_match_scikit_learn(criterion):
    cohort = synthetic_cohort(40)
    result = cross_validate(cohort, Search(MODELS, criterion), 3)
    assert result.overall.rmse.value == pytest.approx(
        root_mean_squared_error(cohort.scores, result.scores)
    )
    assert result.overall.auc.value == pytest.approx(roc_auc_score(cohort.high, result.p_high))
    assert (
        result.overall.rmse.value
        < 0.5
        < result.baseline.rmse.low
        < 2**0.5
        < result.baseline.rmse.high
    )


def test_noise_does_not_beat_the_mean():
    result = cross_validate(synthetic_cohort(80, signal=False), Search(MODELS), 3)
    assert result.overall.rmse.value > result.baseline.rmse.value
    assert result.overall.auc.low < 0.5


def test_a_fold_s_own_scores_do_not_reach_its_predictions():
    cohort = replace(synthetic_cohort(40, signal=False), patients=np.arange(40) // 2)
    before = cross_validate(cohort, Search(MODELS), 3)
    held = before.folds == 0
    swapped = np.where(held, np.where(cohort.high, 4, 9) - cohort.scores, cohort.scores)
    after = cross_validate(replace(cohort, scores=swapped), Search(MODELS), 3)
    assert np.array_equal(before.folds[::2], before.folds[1::2])
    assert np.array_equal(before.scores[held], after.scores[held])
    assert not np.array_equal(before.scores[~held], after.scores[~held])
