import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as reference

from tbscan.learn.metrics import (
    Estimate,
    auc,
    kappa_grade,
    mean_by_patient,
    measure,
    roc_curve,
    wilson,
)


@pytest.fixture
def cases():
    random = np.random.default_rng(0)
    labels = (random.random(200) < 0.4).astype(int)
    return labels, np.round(labels + random.normal(size=200), 1)


def test_values_agree_with_scikit_learn(cases):
    labels, scores = cases
    called = scores > 0.5
    found = measure(labels, scores, called)
    assert found.auc.value == pytest.approx(reference.roc_auc_score(labels, scores))
    assert found.f1.value == pytest.approx(reference.f1_score(labels, called))
    assert found.kappa.value == pytest.approx(reference.cohen_kappa_score(labels, called))
    assert found.accuracy.value == pytest.approx(reference.accuracy_score(labels, called))
    assert found.sensitivity.value == pytest.approx(reference.recall_score(labels, called))
    assert found.specificity.value == pytest.approx(reference.recall_score(1 - labels, ~called))
    curve = reference.roc_curve(labels, scores, drop_intermediate=False)
    np.testing.assert_allclose(roc_curve(labels, scores), curve[:2])


@pytest.mark.parametrize(("successes", "trials"), [(0, 10), (7, 10), (41, 41), (500, 640)])
def test_wilson_agrees_with_scipy(successes, trials):
    found = wilson(successes, trials)
    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_bootstrap_agrees_with_a_literal_one(cases):
    labels, scores = cases
    draws = np.random.default_rng(1).integers(200, size=(400, 200))
    literal = [reference.roc_auc_score(labels[draw], scores[draw]) for draw in draws]
    found = measure(labels, scores, scores > 0.5).auc
    assert (found.low, found.high) == pytest.approx(np.percentile(literal, (2.5, 97.5)), abs=0.015)


def test_copies_of_a_patient_do_not_narrow_the_intervals(cases):
    once = measure(*cases, cases[1] > 0.5)
    labels, scores, patients = (np.repeat(column, 5) for column in (*cases, np.arange(200)))
    copied = measure(labels, scores, scores > 0.5, patients)
    assert copied.auc.low == pytest.approx(once.auc.low, abs=0.005)
    assert copied.sensitivity.low == pytest.approx(once.sensitivity.low, abs=0.02)


def test_one_class_or_none_leaves_the_rest_undefined():
    found = measure([0, 0, 0, 0], [1, 2, 3, 4], [False, False, False, True])
    assert found.specificity.value == 0.75
    assert found.auc == found.kappa == found.f1 == found.sensitivity == Estimate()
    assert found.kappa_grade is None
    assert auc([1, 1], [0, 1]) is None
    assert str(measure([], [], []).accuracy) == "n/a"


def test_a_faultless_result_claims_no_certainty():
    found = measure([0, 0, 1, 1], [0, 1, 2, np.inf], [False, False, True, True])
    assert found.auc == Estimate(1.0)
    assert found.accuracy.low < 0.6


def test_missing_scores_are_refused():
    with pytest.raises(ValueError, match="missing"):
        auc([0, 1], [0.2, np.nan])


def test_grades_follow_the_papers_table():
    grades = [kappa_grade(kappa) for kappa in (-0.01, 0, 0.2, 0.21, 0.41, 0.8, 0.81)]
    assert grades == ["poor", "slight", "slight", "fair", "moderate", "substantial", "excellent"]


def test_a_mean_is_as_certain_as_its_patients_make_it():
    values = np.random.default_rng(0).normal(size=200)
    found = mean_by_patient(np.repeat(values, 3), np.arange(600) // 3, seed=0)
    assert found.high - found.low == pytest.approx(2 * 1.96 * values.std() / 200**0.5, rel=0.1)
