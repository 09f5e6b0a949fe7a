"""Measures a recipe by cross-validation, or a trained model on films it has not seen."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from tbscan.api.dataset import Dataset, Paths, load_dataset
from tbscan.api.fitting import Fitted, fit, needed_sets, scores
from tbscan.api.lung_source import LungSource
from tbscan.api.predictions import Predictions, as_json
from tbscan.api.progress import log
from tbscan.api.workers import Workers
from tbscan.errors import TbscanError
from tbscan.io.atomic import refuse_to_replace, write_atomically
from tbscan.learn.folds import patient_folds
from tbscan.report.evaluation import write_evaluation_report
from tbscan.report.tables import write_table
from tbscan.xray.fingerprint import matches
from tbscan.xray.model import XrayModel
from tbscan.xray.recipe import Recipe, load_recipe
from tbscan.xray.settings import SHIPPED_MODEL

FORMAT_VERSION = 1
OUTPUTS = ("predictions.csv", "across_sites.csv", "metrics.json", "report.html")


def evaluate(
    data: Paths,
    output: str | PathLike[str],
    *,
    model: str | PathLike[str] | None = None,
    recipe: str | PathLike[str] | None = None,
    lungs: str | PathLike[str] | None = None,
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
        data, needed_sets(plan), source, checks=checks, jobs=jobs, scheduler=scheduler
    )
    if trained:
        films, across = without_seen(given, trained.fingerprints), None
        same = np.ones(len(films), int)
        main = Predictions(films, scores(trained.scorer, films), trained.threshold * same, 0 * same)
        title = f"Test of the model {trained.digest}"
    else:
        films = given
        main, across = cross_validate(films, plan, folds, seed, Workers(jobs, scheduler))
        title = f"{folds}-fold cross-validation by patient"
    facts = {
        "recipe": plan.name,
        "model": trained.digest if trained else None,
        "lungs": source.name,
        "seed": seed,
        "films": len(films),
        "left_out_as_seen_in_training": len(given) - len(films),
    }
    sections = {"main": main.section(title, subgroups=True)}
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


def without_seen(films: Dataset, known: np.ndarray) -> Dataset:
    """Leave out the films among the `known` fingerprints, and their patients' other films."""
    seen = [
        sample.fingerprint is not None and matches(sample.fingerprint, known).any()
        for sample in films.samples
    ]
    rest = films.subset(~np.isin(films.patients, films.patients[seen]))
    if not len(rest.accepted()):
        raise TbscanError(
            f"No film is left to test: of {len(films)}, {len(films) - len(rest)} were used in "
            f"training and {len(rest)} were refused. Give other films, or cross-validate a --recipe."
        )
    if len(rest) < len(films):
        log.warning("Left out %d films that were used in training.", len(films) - len(rest))
    return rest


def cross_validate(
    films: Dataset, recipe: Recipe, folds: int, seed: int, workers: Workers
) -> tuple[Predictions, Predictions | None]:
    """By patient and, where each site can be left out in turn, by site."""
    schemes = [patient_folds(films.labels, films.patients, folds, seed)]
    sites = films.sites
    if len(set(sites)) > 1:
        if all(_can_train(_apart_from(films, sites == site)) for site in set(sites)):
            schemes.append(sites)
        else:
            log.warning("Sites are not left out in turn: the rest would lack normal or TB films.")
    tests = [[scheme == part for part in np.unique(scheme)] for scheme in schemes]
    trainings = [_apart_from(films, test) for parts in tests for test in parts]
    fitted = iter(fit(trainings, recipe, seed, workers))
    main, *across = (
        _predict(films, scheme, [(test, next(fitted)) for test in parts])
        for scheme, parts in zip(schemes, tests, strict=True)
    )
    return main, next(iter(across), None)


def _apart_from(films: Dataset, test: np.ndarray) -> Dataset:
    return films.subset(~np.isin(films.patients, films.patients[test]))


def _can_train(films: Dataset) -> bool:
    return bool(np.bincount(films.accepted().labels, minlength=2).min() >= 2)


def _predict(
    films: Dataset, folds: np.ndarray, parts: list[tuple[np.ndarray, Fitted]]
) -> Predictions:
    found, thresholds = np.empty((2, len(films)))
    for test, fitted in parts:
        found[test], thresholds[test] = scores(fitted.scorer, films.subset(test)), fitted.threshold
    return Predictions(films, found, thresholds, folds)
