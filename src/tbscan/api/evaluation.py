"""Measures a recipe by cross-validation, or a trained model on films it has not seen."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from tbscan.api.dataset import Dataset, load_dataset
from tbscan.api.detectors import seen_by_detector, settle_detector
from tbscan.api.fitting import Fitted, Training, fit, scores
from tbscan.api.lung_source import LungSource
from tbscan.api.paths import PathName, Paths
from tbscan.api.predictions import Predictions, as_json
from tbscan.api.progress import log
from tbscan.api.workers import Workers
from tbscan.errors import TbscanError
from tbscan.io.atomic import refuse_to_replace, write_atomically
from tbscan.learn.folds import patient_folds
from tbscan.report.evaluation import write_evaluation_report
from tbscan.report.tables import write_table
from tbscan.xray.model import SHIPPED_MODEL, XrayModel
from tbscan.xray.recipe import Recipe, load_recipe

FORMAT_VERSION = 1
OUTPUTS = ("predictions.csv", "across_sites.csv", "metrics.json", "report.html")


def evaluate(
    data: Paths,
    output: PathName,
    *,
    model: PathName | None = None,
    recipe: PathName | None = None,
    lungs: PathName | None = None,
    folds: int = 5,
    seed: int = 0,
    checks: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Write predictions.csv, metrics.json and report.html, and return the metrics.

    With neither `model` nor `recipe`, the shipped model is tested.
    """
    if model and recipe:
        raise TbscanError("Give either a model to test or a recipe to cross-validate, not both.")
    paths = [Path(output) / name for name in OUTPUTS]
    refuse_to_replace(*paths, overwrite=overwrite)
    trained = None if recipe else XrayModel.load(Path(model or SHIPPED_MODEL))
    plan = trained.scorer.recipe if trained else load_recipe(recipe or "")
    source = LungSource.of(lungs, trained.lungs if trained else None)
    given = load_dataset(
        data,
        (),
        source,
        recipe=plan,
        for_training=not trained,
        checks=checks,
        jobs=jobs,
        scheduler=scheduler,
    )
    if trained:
        films, across = without(given, given.among(trained.fingerprints)), None
        same = np.ones(len(films), int)
        main = Predictions(films, scores(trained.scorer, films), trained.threshold * same, 0 * same)
        title = f"Test of the model {trained.digest}"
    else:
        plan = settle_detector(plan, given)
        films = without(given, seen_by_detector(plan, given))
        main, across, _ = cross_validate(films, plan, folds, seed, Workers(jobs, scheduler))
        title = f"{folds}-fold cross-validation by patient"
    copied = _copied_across_folds(main)
    facts: dict[str, Any] = {
        "recipe": plan.name,
        "model": trained.digest if trained else None,
        "lungs": source.name,
        "seed": seed,
        "films": len(films),
        "left_out_as_seen_in_training": len(given) - len(films),
        "left_out_as_copies_across_folds": int(copied.sum()),
    }
    sections = {"main": main.subset(~copied).section(title, subgroups=True)}
    write_table(paths[0], main.rows())
    paths[1].unlink(missing_ok=True)
    if across:
        sections["across_sites"] = across.section("Each site, trained on the other sites")
        write_table(paths[1], across.rows())
    metrics = {"format_version": FORMAT_VERSION, **facts}
    metrics |= {name: as_json(section) for name, section in sections.items()}
    write_atomically(paths[2], json.dumps(metrics, indent=1).encode())
    write_evaluation_report(paths[3], facts, list(sections.values()))
    return metrics


def without(films: Dataset, seen: np.ndarray) -> Dataset:
    rest = films.subset(~seen)
    if not len(rest.accepted()):
        raise TbscanError(
            f"No film is left to test: of {len(films)}, {len(films) - len(rest)} were used in "
            f"training and {len(rest)} were refused. Give other films."
        )
    if len(rest) < len(films):
        log.warning("Left out %d films that were used in training.", len(films) - len(rest))
    return rest


def _copied_across_folds(found: Predictions) -> np.ndarray:
    """Films that were tested on a fit that had their copy, under another patient's name."""
    patients = found.films.with_copies_joined().patients
    pairs = np.unique(np.column_stack([patients, found.folds]), axis=0)
    names, folds = np.unique(pairs[:, 0], return_counts=True)
    copied = np.isin(patients, names[folds > 1])
    if copied.all():
        raise TbscanError("Every film has a copy in another fold. Give copies the same patient.")
    if copied.any():
        log.warning("The figures leave out %d films with a copy in another fold.", copied.sum())
    return copied


def cross_validate(
    films: Dataset, recipe: Recipe, folds: int, seed: int, workers: Workers
) -> tuple[Predictions, Predictions | None, list[Fitted]]:
    """By patient and, where each site can be left out in turn, by site. Also each fold's fit."""
    dealt = patient_folds(films.labels, films.patients, folds, seed)
    accepted = np.array([not sample.refusal for sample in films.samples])
    # The other outer folds serve as inner folds, which lets pairs of folds share a fit.
    trainings = [
        Training(films.subset(kept), dealt[kept])
        if folds > 3
        else Training.of(films.subset(kept), recipe, seed)
        for kept in (accepted & (dealt != fold) for fold in np.unique(dealt))
    ]
    by_site = _leaving_each_site_out(films, recipe, seed)
    fitted = fit(trainings + by_site, recipe, seed, workers)
    of_folds, of_sites = fitted[: len(trainings)], fitted[len(trainings) :]
    across = _predict(films, films.sites, of_sites) if by_site else None
    return _predict(films, dealt, of_folds), across, of_folds


def _leaving_each_site_out(films: Dataset, recipe: Recipe, seed: int) -> list[Training]:
    sites, patients = films.sites, films.with_copies_joined().patients
    others = [~np.isin(patients, patients[sites == site]) for site in np.unique(sites)]
    try:
        return [Training.of(films.subset(kept), recipe, seed) for kept in others if len(others) > 1]
    except TbscanError as error:
        log.warning("Sites cannot be left out in turn. %s", error)
        return []


def _predict(films: Dataset, folds: np.ndarray, fits: list[Fitted]) -> Predictions:
    found, thresholds = np.empty((2, len(films)))
    for fold, fitted in zip(np.unique(folds), fits, strict=True):
        test = folds == fold
        found[test], thresholds[test] = scores(fitted.scorer, films.subset(test)), fitted.threshold
    return Predictions(films, found, thresholds, folds)
