"""Particle swarm search for a subset of features (equations 3 and 4 of Win et al. 2020)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]

SMALLEST_SHARE = 0.01
# What keeping every feature costs a swarm that chooses their number, in units of accuracy.
SIZE_PENALTY = 0.05


@dataclass(frozen=True)
class Flight:
    """`history` is the best subset's fitness at the start and after each iteration."""

    selected: Mask
    history: list[float]


def top_share(scores: np.ndarray, share: float) -> Mask:
    count = max(1, round(share * len(scores)))
    mask = np.zeros(len(scores), bool)
    mask[np.argpartition(-scores, count - 1)[:count]] = True
    return mask


def fly(
    fitness: Callable[[Mask], float],
    features: int,
    share: float | None,
    *,
    particles: int,
    iterations: int,
    inertia: float,
    cognitive: float,
    social: float,
    target: float,
    seed: int | None,
) -> Flight:
    """A particle is a score for each feature, and its top `share` is its subset.

    With `share` None, one more coordinate sets the particle's own share, on a logarithmic scale
    from 1% to 100%, and of two equally fit subsets the smaller wins.
    """

    def subset(position: np.ndarray) -> Mask:
        own = SMALLEST_SHARE ** (1 - np.clip(position[-1], 0, 1))
        return top_share(position[:-1], own if share is None else share)

    def judge(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        subsets = [subset(position) for position in positions]
        fit = np.array([fitness(mask) for mask in subsets])
        return fit, fit - SIZE_PENALTY * np.mean(subsets, axis=1)

    random = np.random.default_rng(seed)
    positions = random.random((particles, features + 1))
    velocities = random.uniform(-0.1, 0.1, positions.shape)
    bests = positions.copy()
    best_fitness, best_merit = judge(positions)
    history = [float(best_fitness[best_merit.argmax()])]
    # Even at the target, a swarm that chooses the number can still shed features.
    while len(history) <= iterations and (history[-1] < target or share is None):
        to_own, to_leader = random.random((2, *positions.shape))
        velocities = (
            inertia * velocities
            + cognitive * to_own * (bests - positions)
            + social * to_leader * (bests[best_merit.argmax()] - positions)
        )
        positions = positions + velocities
        fit, merit = judge(positions)
        better = merit > best_merit
        bests[better] = positions[better]
        best_fitness[better], best_merit[better] = fit[better], merit[better]
        history.append(float(best_fitness[best_merit.argmax()]))
    return Flight(subset(bests[best_merit.argmax()]), history)
