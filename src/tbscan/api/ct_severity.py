"""Train and evaluate severity models on a folder of labelled CT scans."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tbscan.api.ct_cohort import LabelledScans, read_cohort
from tbscan.api.ct_lungs import LungSource
from tbscan.api.paths import PathName
from tbscan.api.progress import log
from tbscan.api.workers import Workers
from tbscan.ct.severity.evaluation import Evaluation, baseline, cross_validate, performance
from tbscan.ct.severity.fitting import Search
from tbscan.ct.severity.model import ModelFile, Severity, SeverityModel
from tbscan.ct.severity.recipes import FEATURE_SETS, recipes_named
from tbscan.errors import TbscanError
from tbscan.io.atomic import refuse_to_replace, write_atomically
from tbscan.report.ct_run_file import write_run_file
from tbscan.report.ct_severity import write_severity_report
from tbscan.report.tables import write_table

_MIN_PATIENTS_A_LEVEL = 5
_OUTPUTS = ("predictions.csv", "metrics.json", "run.txt", "report.html")


@dataclass(frozen=True)
class SeverityOptions:
    """The options of `tbscan ct train` and `tbscan ct evaluate`. No `models` means all of them."""

    labels: Path | None = None
    lungs: Path | None = None
    features: str = "both"
    clinical: Sequence[str] = ()
    models: Sequence[str] = ()
    choose_by: str = "mse"
    folds: int = 5
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    overwrite: bool = False

    def __post_init__(self) -> None:
        if self.features not in FEATURE_SETS:
            raise TbscanError(
                f"--features is one of {', '.join(FEATURE_SETS)}, not '{self.features}'."
            )
        if self.choose_by not in ("mse", "auc"):
            raise TbscanError(f"--choose-by is mse or auc, not '{self.choose_by}'.")

    @property
    def search(self) -> Search:
        return Search(recipes_named(self.models), self.choose_by, self.seed)

    @property
    def lung_source(self) -> LungSource:
        return LungSource.resolve(Path(self.lungs) if self.lungs else None)

    def read(self, data: Path, features: Sequence[str], clinical: Sequence[str]) -> LabelledScans:
        labels, workers = (
            Path(self.labels) if self.labels else None,
            Workers(self.jobs, self.scheduler),
        )
        return read_cohort(data, labels, self.lung_source, features, clinical, workers)


def train(data: PathName, output: PathName, **options: Any) -> ModelFile:
    """Choose a model by cross-validation, fit it on all scans and save it. Its `about` holds the
    nested cross-validation of that procedure. The options are `SeverityOptions`' fields."""
    settings, output = SeverityOptions(**options), Path(output)
    refuse_to_replace(output, overwrite=settings.overwrite)
    scans, evaluation = _cross_validated(Path(data), settings)
    search, cohort = settings.search, scans.cohort
    model = search.fit(search.choose(cohort), cohort)
    about = _metrics(scans, evaluation) | {"mean_target": float(cohort.targets.mean())}
    about["left_out"] = len(scans.left_out)  # a model file is passed on, so it names no scan
    ModelFile(model, settings.lung_source.kind, tuple(scans.fingerprints), about).save(output)
    return ModelFile.load(output)


def evaluate(
    data: PathName, output: PathName, model: PathName | None = None, **options: Any
) -> dict[str, Any]:
    """Test a saved `model`, or else cross-validate them all. Writes predictions.csv, metrics.json,
    run.txt and report.html to the folder `output`, and returns what metrics.json holds."""
    settings = SeverityOptions(**options)
    predictions, summary, run_file, page = paths = [Path(output) / name for name in _OUTPUTS]
    refuse_to_replace(*paths, overwrite=settings.overwrite)
    if model:
        scans, evaluation, drawn = _tested(Path(data), ModelFile.load(Path(model)), settings)
    else:
        scans, evaluation = _cross_validated(Path(data), settings)
        drawn = settings.search.fit(recipes_named(["tree-class"])[0], scans.cohort)
    metrics, rows = _metrics(scans, evaluation), _predictions(scans, evaluation)
    write_table(predictions, rows)
    write_atomically(summary, json.dumps(metrics, indent=1).encode())
    write_run_file(run_file, rows)
    write_severity_report(page, evaluation, scans.cohort, drawn, scans.left_out)
    return metrics


def _cross_validated(data: Path, settings: SeverityOptions) -> tuple[LabelledScans, Evaluation]:
    search = settings.search
    scans = settings.read(data, FEATURE_SETS[settings.features], settings.clinical)
    cohort = scans.cohort
    high, low = (len(set(cohort.patients[cohort.high == level])) for level in (True, False))
    if min(high, low) < _MIN_PATIENTS_A_LEVEL:
        raise TbscanError(
            f"There are {high} HIGH and {low} LOW patients. Nested cross-validation needs at "
            f"least {_MIN_PATIENTS_A_LEVEL} of each. If scans of different people share a DICOM "
            "patient ID, add a patient column."
        )
    log.info("Cross-validating %d model(s) on %d scans.", len(search.recipes), len(scans.names))
    return scans, cross_validate(cohort, search, settings.folds)


def _tested(
    data: Path, saved: ModelFile, settings: SeverityOptions
) -> tuple[LabelledScans, Evaluation, SeverityModel]:
    settings.lung_source.check_model(saved)
    scans = settings.read(data, FEATURE_SETS["both"], saved.model.clinical)
    if seen := [n for n, one in enumerate(scans.fingerprints) if one in saved.training_scans]:
        raise TbscanError(
            f"The model was trained on {len(seen)} of these scans, such as {scans.names[seen[0]]}. "
            "Remove them from the labels, or leave out --model to cross-validate."
        )
    cohort = scans.cohort
    scores, p_high = saved.model.predict(cohort.columns(saved.model.features))
    # A model trained on levels alone knows no mean score, so the test scans' own stands in.
    mean = saved.about["mean_target"] if saved.about["scored"] else cohort.targets.mean()
    result, guess = (
        performance(cohort, scores, p_high),
        baseline(cohort, np.full(len(scores), mean)),
    )
    evaluation = Evaluation(scores, p_high, None, result, guess, {saved.model.name: result}, ())
    return scans, evaluation, saved.model


def _metrics(scans: LabelledScans, evaluation: Evaluation) -> dict[str, Any]:
    return {
        "format_version": 1,
        "scans": len(scans.names),
        "scored": scans.cohort.scores is not None,
        "left_out": scans.left_out,
        "overall": asdict(evaluation.overall),
        "predict_the_mean": asdict(evaluation.baseline),
        "models": {name: asdict(one) for name, one in evaluation.models.items()},
        "chosen_in_each_fold": list(evaluation.chosen),
    }


def _predictions(scans: LabelledScans, evaluation: Evaluation) -> list[dict[str, Any]]:
    cohort, rows = scans.cohort, []
    for index, name in enumerate(scans.names):
        severity = Severity(
            int(evaluation.scores[index]), round(float(evaluation.p_high[index]), 4)
        )
        rows.append(
            {
                "scan": name,
                "true_severity": None if cohort.scores is None else int(cohort.scores[index]),
                "true_level": "HIGH" if cohort.high[index] else "LOW",
                **severity.columns(),
                "fold": None if evaluation.folds is None else int(evaluation.folds[index]),
            }
        )
    return rows
