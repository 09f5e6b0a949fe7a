"""Trains an X-ray model."""

from os import PathLike
from pathlib import Path

import numpy as np

from tbscan.api.dataset import Paths, load_dataset
from tbscan.api.fitting import fit, needed_sets
from tbscan.api.lung_source import LungSource
from tbscan.api.predictions import Predictions, as_json
from tbscan.api.workers import Workers
from tbscan.io.atomic import refuse_to_replace
from tbscan.xray.model import XrayModel
from tbscan.xray.recipe import load_recipe


def train(
    data: Paths,
    output: str | PathLike[str],
    *,
    recipe: str | PathLike[str] = "default",
    lungs: str | PathLike[str] | None = None,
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
    films = load_dataset(
        data, needed_sets(plan), source, checks=checks, jobs=jobs, scheduler=scheduler
    ).accepted()
    (fitted,) = fit([films], plan, seed, Workers(jobs, scheduler))
    same = np.ones(len(films), int)
    held_out = Predictions(films, fitted.held_out, fitted.threshold * same, same)
    figures = {"seed": seed, "lungs": source.name, **as_json(held_out.section("Out of fold"))}
    prints = np.array([sample.fingerprint for sample in films.samples])
    XrayModel(fitted.scorer, source.finder, fitted.threshold, figures, prints).save(path)
    return XrayModel.load(path)
