import numpy as np
from sklearn.datasets import make_circles, make_classification, make_moons
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from tbscan.learn.folds import patient_splits
from tbscan.learn.kernels import KERNELS
from tbscan.learn.svm import TunedSVM, accuracy_of_settings


@parametrize_with_checks([TunedSVM(evaluations=2, folds=2)])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_finds_a_curved_boundary_and_repeats_itself():
    values, labels = make_circles(240, noise=0.1, factor=0.5, random_state=0)
    first, second = (TunedSVM(evaluations=10).fit(values[:120], labels[:120]) for _ in range(2))
    assert first.best_.kernel != "linear"
    assert first.score(values[120:], labels[120:]) > 0.9
    assert first.trials_ == second.trials_


def test_stops_when_accuracy_stalls():
    labels = np.arange(40) % 2
    assert len(TunedSVM(patience=2).fit(labels[:, None] * 2.0 - 1, labels).trials_) == 10


def test_is_no_worse_than_random_search_on_the_same_budget():
    gains = []
    for seed in range(3):
        random = np.random.default_rng(seed)
        for values, labels in (
            make_moons(120, noise=0.3, random_state=seed),
            make_classification(120, 20, n_informative=6, random_state=seed),
        ):
            svm = TunedSVM(evaluations=20, patience=20, folds=3, random_state=seed)
            found = svm.fit(scale(values), labels).best_.accuracy
            splits = patient_splits(labels, None, 3, seed)
            accuracy = accuracy_of_settings(scale(values), labels, splits)
            draws = [(random.choice(KERNELS), *10 ** random.uniform(-3, 3, 2)) for _ in range(20)]
            gains.append(found - max(accuracy(*draw) for draw in draws))
    assert np.mean(gains) >= 0
