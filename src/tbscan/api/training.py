"""Trains an X-ray model."""

from pathlib import Path

import numpy as np

from tbscan.api.dataset import load_dataset
from tbscan.api.detectors import seen_by_detector, settle_detector
from tbscan.api.fitting import Training, fit
from tbscan.api.lung_source import LungSource
from tbscan.api.paths import PathName, Paths
from tbscan.api.predictions import Predictions, as_json
from tbscan.api.progress import log
from tbscan.api.workers import Workers
from tbscan.io.atomic import refuse_to_replace
from tbscan.xray.model import XrayModel
from tbscan.xray.recipe import load_recipe


def train(
    data: Paths,
    output: PathName,
    *,
    recipe: PathName = "default",
    lungs: PathName | None = None,
    seed: int = 0,
    checks: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> XrayModel:
    """Fit `recipe` on the labelled films in `data`, and write one model file.

    The model's `figures` are those of the out-of-fold scores that its threshold was set on.
    """
    path, plan = Path(output), load_recipe(recipe)
    refuse_to_replace(path, overwrite=overwrite)
    source = LungSource.of(lungs)
    given = load_dataset(
        data, (), source, recipe=plan, checks=checks, jobs=jobs, scheduler=scheduler
    )
    plan = settle_detector(plan, given)
    training = Training.of(given, plan, seed)
    (fitted,) = fit([training], plan, seed, Workers(jobs, scheduler))
    films, figures = training.films, {"seed": seed, "lungs": source.name}
    if (unseen := ~seen_by_detector(plan, films)).any():
        thresholds = np.full(len(films), fitted.threshold)
        held_out = Predictions(films, fitted.held_out, thresholds, training.folds)
        figures |= as_json(held_out.subset(unseen).section("Out of fold"))
    if not unseen.all():
        log.warning("The figures leave out %d films that the detector has seen.", (~unseen).sum())
    detector = fitted.scorer.detector
    prints = np.unique(
        np.vstack([films.fingerprints, *([detector.fingerprints] if detector else [])]), axis=0
    )
    XrayModel(fitted.scorer, source.finder, fitted.threshold, figures, prints).save(path)
    return XrayModel.load(path)
