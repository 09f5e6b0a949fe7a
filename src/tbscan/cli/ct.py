"""`tbscan ct ...`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tbscan.cli import batch_options as batch

if TYPE_CHECKING:
    from tbscan.api.ct_score import ScoringRun

app = typer.Typer(
    help="Measure tuberculosis on CT, and score its severity.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


def _file(text: str) -> Any:
    return typer.Option(metavar="FILE", dir_okay=False, help=text)


def _folder(text: str) -> Any:
    return typer.Option(metavar="DIR", file_okay=False, help=text)


Scans = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="NIfTI files, or folders to search.")
]
Data = Annotated[
    Path, typer.Argument(metavar="DATA", help="A folder of scans and a CSV of labels.")
]
OwnLungs = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="Your own lung mask, a folder of them, or a lung network."),
]
Labels = Annotated[Path | None, _file("The labels. Default: the CSV in DATA.")]
Features = Annotated[str, typer.Option(metavar="SET", help="paper, ours or both.")]
Clinical = Annotated[
    str, typer.Option(metavar="COLUMNS", help="Columns of the labels to add, as in 'age,md_*'.")
]
Models = Annotated[
    str,
    typer.Option(metavar="NAMES", help="Models to compare, as in 'forest-3,svm'. Default: all."),
]
ChooseBy = Annotated[str, typer.Option(metavar="MEASURE", help="mse or auc.")]
Folds = Annotated[int, typer.Option(min=2, metavar="N", help="Outer cross-validation folds.")]
RandomSeed = Annotated[
    int, typer.Option(min=0, max=2**31, metavar="N", help="For folds and models.")
]
Cached = Annotated[bool, typer.Option("--resume", help="Measured scans are always reused.")]

_TABLE = ("burden", "affected_percent", "cavity_count", "cavity_ml", "effusion_ml")


@app.command()
def score(
    scans: Scans,
    output: batch.Output = None,
    model: Annotated[Path | None, _file("A severity model from `tbscan ct train`.")] = None,
    masks: Annotated[Path | None, _folder("Write lung and findings masks here.")] = None,
    report: Annotated[Path | None, _folder("Write an HTML page for each scan here.")] = None,
    lungs: OwnLungs = None,
    clinical: Annotated[Path | None, _file("A CSV of the model's clinical columns.")] = None,
    run_file: Annotated[Path | None, _file("Also write an ImageCLEF run file.")] = None,
    jobs: batch.Jobs = None,
    scheduler: batch.Scheduler = None,
    resume: batch.Resume = False,
    overwrite: batch.Overwrite = False,
    timeout: batch.Timeout = 600,
) -> None:
    """Measure lungs, cavities, affected lung, calcification and effusion.

    A high burden is worst; severity 1 is worst. The measurements do not diagnose tuberculosis.
    """
    options = dict(locals())
    from tbscan.api.ct_score import ScoringRun

    _print_run(ScoringRun(**options), (*_TABLE, "severity") if model else _TABLE)


@app.command()
def features(
    scans: Scans,
    output: batch.Output = None,
    lungs: OwnLungs = None,
    jobs: batch.Jobs = None,
    scheduler: batch.Scheduler = None,
    resume: batch.Resume = False,
    overwrite: batch.Overwrite = False,
    timeout: batch.Timeout = 600,
) -> None:
    """Compute the CT paper's 26 features, beside our own measurements."""
    options = dict(locals())
    from tbscan.api.ct_score import ScoringRun

    _print_run(
        ScoringRun(**options, paper_features=True), ("calcification", "cavity", "cavity_wall")
    )


@app.command()
def train(
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", dir_okay=False)],
    labels: Labels = None,
    lungs: OwnLungs = None,
    features: Features = "both",
    clinical: Clinical = "",
    models: Models = "",
    choose_by: ChooseBy = "mse",
    folds: Folds = 5,
    seed: RandomSeed = 0,
    jobs: batch.Jobs = None,
    scheduler: batch.Scheduler = None,
    resume: Cached = False,
    overwrite: batch.Overwrite = False,
) -> None:
    """Choose and train a severity model, and write it as one file."""
    options = _severity_options(locals())
    from tbscan.api import ct_severity

    saved = ct_severity.train(**options)
    _print_figures(saved.about)
    uses = ", ".join(saved.model.features)
    batch.finish(f"Wrote {output}: {saved.model.name}, on {uses}.", saved.about["left_out"])


@app.command()
def evaluate(
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", file_okay=False)],
    model: Annotated[Path | None, _file("Test this model instead of cross-validating.")] = None,
    labels: Labels = None,
    lungs: OwnLungs = None,
    features: Features = "both",
    clinical: Clinical = "",
    models: Models = "",
    choose_by: ChooseBy = "mse",
    folds: Folds = 5,
    seed: RandomSeed = 0,
    jobs: batch.Jobs = None,
    scheduler: batch.Scheduler = None,
    resume: Cached = False,
    overwrite: batch.Overwrite = False,
) -> None:
    """Compare the severity models by nested cross-validation, or test a saved one."""
    options = _severity_options(locals())
    from tbscan.api import ct_severity

    metrics = ct_severity.evaluate(**options)
    _print_figures(metrics)
    batch.finish(f"Report: {output / 'report.html'}", len(metrics["left_out"]))


def _severity_options(given: Mapping[str, Any]) -> dict[str, Any]:
    options = {name: value for name, value in given.items() if name != "resume"}
    for name in ("clinical", "models"):
        options[name] = [part.strip() for part in given[name].split(",") if part.strip()]
    return options


def _print_run(run: "ScoringRun", shown: tuple[str, ...]) -> None:
    batch.print_rows(
        (result.row() for result in run),
        run.columns,
        table={name: len(name) for name in shown} | {"scan": 40, "reason": 0, "caution": 0},
        to_stdout=run.output is None,
        total=None if run.resume else len(run.found.scans),
        unit="scans",
    )
    lines = [f"Scans measured: {run.measured}. Not measured: {run.unmeasured}."]
    if run.found.skipped_files:
        lines.append(f"Files skipped because they are not axial CT: {run.found.skipped_files}")
    if run.report:
        lines.append(f"Report: {Path(run.report) / 'index.html'}")
    batch.finish("\n".join(lines), run.unmeasured)


def _print_figures(metrics: Mapping[str, Any]) -> None:
    from tbscan.learn.metrics import Estimate

    for title, key in (
        ("On held-out scans", "overall"),
        ("Predicting the mean", "predict_the_mean"),
    ):
        rmse, auc = (Estimate(**metrics[key][name]) for name in ("rmse", "auc"))
        typer.echo(f"{title}: RMSE {rmse}, AUC {auc}")
