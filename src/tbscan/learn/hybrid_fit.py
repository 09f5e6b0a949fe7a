"""Trains the hybrid classifier: standardise, select within each set, join, fit the SVM."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from tbscan.errors import TbscanError
from tbscan.learn.hybrid import Block, Hybrid, HybridSettings, join
from tbscan.learn.particles import top_share
from tbscan.learn.svm import TunedSVM, fit_machine
from tbscan.learn.swarm import SwarmSelector


def fit_hybrid(
    blocks: Mapping[str, np.ndarray],
    labels: ArrayLike,
    groups: ArrayLike | None,
    settings: HybridSettings,
    seed: int,
) -> Hybrid:
    """Each block has one row a film, `labels` are 0 and 1, and `groups` names the patients."""
    if set(np.unique(labels)) != {0, 1}:
        raise TbscanError("Training needs films with TB (label 1) and films without (label 0).")
    kept = {name: select(values, labels, groups, settings, seed) for name, values in blocks.items()}
    return fit_selected(kept, blocks, labels, groups, settings, seed)


def select(
    values: np.ndarray,
    labels: ArrayLike,
    groups: ArrayLike | None,
    settings: HybridSettings,
    seed: int,
) -> Block:
    """The first half of `fit_hybrid`, for one set."""
    whole = whole_block(values)
    if settings.selection == "none" or (settings.share == 1 and settings.selection != "auto"):
        return whole
    if settings.selection == "random":
        return whole.keep(
            top_share(np.random.default_rng(seed).random(whole.length), settings.share)
        )
    swarm = SwarmSelector(
        None if settings.selection == "auto" else settings.share,
        particles=settings.particles,
        iterations=settings.iterations,
        inertia=settings.inertia,
        cognitive=settings.cognitive,
        social=settings.social,
        target=settings.target,
        random_state=seed,
    )
    return whole.keep(swarm.fit(whole.standardise(values), labels, groups).get_support())


def whole_block(values: np.ndarray) -> Block:
    if not np.isfinite(values).all():
        raise TbscanError("A training film has a feature that is not a finite number.")
    mean = values.mean(axis=0, dtype=np.float64)
    # The deviation of a constant comes out as rounding noise, not as 0.
    deviation = values.std(axis=0, dtype=np.float64) * (np.ptp(values, axis=0) > 0)
    return Block(len(mean), np.arange(len(mean), dtype=np.int32), mean, deviation)


def fit_selected(
    kept: Mapping[str, Block],
    blocks: Mapping[str, np.ndarray],
    labels: ArrayLike,
    groups: ArrayLike | None,
    settings: HybridSettings,
    seed: int,
) -> Hybrid:
    """The second half of `fit_hybrid`, for a caller that uses one selection in several SVMs."""
    equal = settings.join == "equal"
    features = join(kept, blocks, equal)
    if settings.search:
        # Other folds than the swarm's, to which the selection is already fitted.
        svm = TunedSVM(
            evaluations=settings.evaluations, patience=settings.patience, random_state=seed + 1
        )
        machine = svm.fit(features, labels, groups).machine_
    else:
        truth = np.asarray(labels, int)
        machine = fit_machine(features, truth, settings.kernel, settings.C, settings.scale)
    if machine.kernel != "linear":
        # Support vectors are nearly all of a model file.
        machine = replace(machine, vectors=machine.vectors.astype(np.float32))
    return Hybrid(dict(kept), equal, machine)
