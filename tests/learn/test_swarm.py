import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from tbscan.learn.folds import patient_splits
from tbscan.learn.swarm import SwarmSelector


def synthetic(seed, rows=240, features=80, informative=8):
    labels = np.arange(rows) % 2
    values = np.random.default_rng(seed).normal(size=(rows, features))
    values[:, :informative] += 0.9 * (labels[:, None] - 0.5)
    return values, labels


@parametrize_with_checks([SwarmSelector(particles=2, iterations=1)])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_recovers_informative_features_far_above_chance():
    found = [SwarmSelector(0.1).fit(*synthetic(seed)).get_support()[:8].mean() for seed in (0, 1)]
    assert np.mean(found) >= 0.5  # Chance is 0.1.


def test_finds_the_number_of_features_itself():
    few, many = (
        SwarmSelector(None).fit(*synthetic(0, 160, 60, informative)).get_support()
        for informative in (3, 12)
    )
    assert few[:3].all()
    assert many[:12].sum() >= 10
    assert few.sum() < 0.75 * many.sum()


def test_fitness_values_are_those_of_cross_val_score():
    values, labels = synthetic(0, rows=90)
    patients = np.arange(90) // 3
    swarm = SwarmSelector(particles=4, iterations=4).fit(values, labels, patients)
    splits = patient_splits(labels, patients, swarm.folds, 0)

    def stock(mask):
        svm = SVC(kernel="linear", C=swarm.C / mask.sum())
        return cross_val_score(svm, values[:, mask], labels, cv=splits).mean()

    flight = swarm.search(stock, 80)
    assert flight.history == pytest.approx(swarm.history_)
    assert (flight.selected == swarm.get_support()).all()


def test_copies_of_a_patient_do_not_validate_each_other():
    values, labels = (np.repeat(part, 4, axis=0) for part in synthetic(0, 40, 200, informative=0))
    swarm = SwarmSelector(particles=2, iterations=0)
    assert swarm.fit(values, labels).fitness_ > 0.9
    assert swarm.fit(values, labels, groups=np.arange(160) // 4).fitness_ < 0.75


def test_stops_at_the_target():
    assert len(SwarmSelector(target=0.6).fit(*synthetic(0)).history_) == 1
