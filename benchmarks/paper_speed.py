"""The swarm and the hand-crafted descriptors, each timed against straightforward code.

Times are CPU seconds with every library held to one thread.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from time import process_time

import numpy as np
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.plain_features import PLAIN
from tbscan.learn.folds import patient_splits
from tbscan.learn.swarm import LinearFitness, SwarmSelector
from tbscan.xray.chest import Chest
from tbscan.xray.features.registry import feature_set


@dataclass(frozen=True)
class Race:
    ours: float
    plain: float


def race_swarm(hog: np.ndarray, labels: np.ndarray, patients: np.ndarray) -> Race:
    """One swarm on Gram matrices and around `cross_val_score`. Fails if any fitness differs."""
    features = scale(hog.astype(float))
    swarm = SwarmSelector()
    splits = patient_splits(labels, patients, swarm.folds, swarm.random_state)

    def plain(mask: np.ndarray) -> float:
        svm = SVC(kernel="linear", C=swarm.C / mask.sum())
        return cross_val_score(svm, features[:, mask], labels, cv=splits).mean()

    def fly(fitness: Callable[[np.ndarray], float], seen: list[float]) -> None:
        def recorded(mask: np.ndarray) -> float:
            seen.append(fitness(mask))
            return seen[-1]

        swarm.search(recorded, features.shape[1])

    ours: list[float] = []
    stock: list[float] = []
    race = Race(
        _seconds(lambda: fly(LinearFitness(features, labels, splits, swarm.C), ours)),
        _seconds(lambda: fly(plain, stock)),
    )
    np.testing.assert_allclose(ours, stock, atol=1e-12)
    return race


def race_descriptors(chests: Sequence[Chest]) -> dict[str, Race]:
    """Seconds a film for each of the six sets, and for "all" together."""

    def per_film(extract: Callable[[Chest], np.ndarray]) -> float:
        extract(chests[0])
        return _seconds(lambda: [extract(chest) for chest in chests]) / len(chests)

    def plainly(name: str, chest: Chest) -> np.ndarray:
        return PLAIN[name](chest.masked, chest.lungs)

    races = {
        name: Race(per_film(feature_set(name).extract), per_film(partial(plainly, name)))
        for name in PLAIN
    }
    total = Race(sum(one.ours for one in races.values()), sum(one.plain for one in races.values()))
    return races | {"all": total}


def _seconds(work: Callable[[], object]) -> float:
    with threadpool_limits(1):
        start = process_time()
        work()
        return process_time() - start
