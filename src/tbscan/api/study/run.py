"""Runs the study from labelled films to its tables and report."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from tbscan.api.dataset import load_dataset
from tbscan.api.lung_source import LungSource
from tbscan.api.paths import PathName, Paths
from tbscan.api.progress import log
from tbscan.api.study import published
from tbscan.api.study.default_recipe import default_outcomes
from tbscan.api.study.examples import stages
from tbscan.api.study.experiment import Laboratory
from tbscan.api.study.notebook import Notebook
from tbscan.api.study.plan import run_plan
from tbscan.api.study.split import split_films
from tbscan.api.study.tables import Tables
from tbscan.api.workers import Workers
from tbscan.batch.lock import sole_writer
from tbscan.errors import TbscanError
from tbscan.io.atomic import refuse_to_replace
from tbscan.report.study import output_files, write_study
from tbscan.report.study_rows import SetStatus, Study
from tbscan.xray.features.registry import feature_set
from tbscan.xray.recipe import load_recipe

STEPS_FOLDER = "study-steps"


def study(
    data: Paths,
    output: PathName,
    *,
    sets: Iterable[str] | None = None,
    recipe: PathName = "paper",
    repeats: int = 1,
    with_default: bool = False,
    lungs: PathName | None = None,
    seed: int = 0,
    checks: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> Study:
    """Write the tables and report.html into the folder `output`, and return the tables.

    `sets` defaults to the paper's fifteen. `recipe` gives the swarm's and the search's settings.
    Each of `repeats` is another 70/30 split. Finished experiments in `output` are used again,
    unless `overwrite` is set; `resume` also allows the tables of a finished study to be replaced.
    """
    folder, settings = Path(output), load_recipe(recipe).classifier
    if settings.selection != "swarm" or not settings.search:
        raise TbscanError('The study needs a recipe with selection = "swarm" and search = true.')
    if repeats < 1:
        raise TbscanError(f"The number of repeats must be 1 or more, not {repeats}.")
    refuse_to_replace(*output_files(folder), overwrite=overwrite or resume)
    default = load_recipe("default") if with_default else None
    source = LungSource.of(lungs)
    statuses = _prepare(sets or published.SETS)
    ready = [status.name for status in statuses if not status.not_run]

    given = load_dataset(
        data, ready, source, recipe=default, checks=checks, jobs=jobs, scheduler=scheduler
    )
    films = given.accepted()
    splits = [split_films(films, seed + repeat) for repeat in range(repeats)]
    laboratory = Laboratory(splits)
    folder.mkdir(parents=True, exist_ok=True)
    with sole_writer(folder / "report.html"):
        steps = folder / STEPS_FOLDER
        if overwrite and not resume and steps.exists():
            shutil.rmtree(steps)
        workers = Workers(jobs, scheduler)
        ours = default_outcomes(default, films, splits, workers) if default else {}
        outcomes = run_plan(Notebook(steps, laboratory, workers), ready, settings) | ours
        tables = Tables(splits, outcomes)
        facts = {
            "Films": f"{len(films)}, of which {films.labels.sum()} show TB",
            "Refused and left out": str(len(given) - len(films)),
            "Split": f"{len(splits[0].training)} for training and {len(splits[0].test)} for "
            "testing, by patient within each site and label",
            "Seeds, one a split": ", ".join(str(split.seed) for split in splits),
            "Lungs": source.name,
            "Swarm": f"{settings.particles} particles, up to {settings.iterations} iterations, "
            f"keeping {settings.share:.0%}",
            "SVM search": f"up to {settings.evaluations} evaluations",
        }
        found = Study(
            facts,
            repeats,
            statuses,
            tables.sweep(),
            tables.parameters(),
            tables.results(),
            tables.variants(),
            tables.ablations(),
            tables.predictions(),
        )
        examples = stages(laboratory, outcomes, ready)
        write_study(folder, found, examples, published.RESULTS, published.EARLIER_WORK)
    return found


def _prepare(sets: Iterable[str]) -> list[SetStatus]:
    statuses = []
    for features in [feature_set(name) for name in dict.fromkeys(sets)]:
        try:
            features.prepare()
            problem = ""
        except TbscanError as error:
            problem = str(error)
            log.warning("%s is not run. %s", features.name, problem)
        statuses.append(SetStatus(features.name, len(features.columns), problem))
    if all(status.not_run for status in statuses):
        raise TbscanError(f"No feature set can be run. {statuses[0].not_run}")
    return statuses
