"""`tbscan xray ...` and `tbscan fetch`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tbscan.cli.batch_options import Jobs, Overwrite, Resume, Scheduler, finish

app = typer.Typer(
    help="Train and evaluate on your own films.", no_args_is_help=True, rich_markup_mode=None
)

Data = Annotated[list[Path], typer.Argument(metavar="DATA...", help="Folders of labelled films.")]
ToFile = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", dir_okay=False)]
ToFolder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", file_okay=False)]
Lungs = Annotated[
    Path | None, typer.Option(metavar="PATH", help="A folder of lung masks, or a lung network.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**31, metavar="N")]
Steps = Annotated[int, typer.Option(min=1, metavar="N", help="Batches to learn from.")]
Pretrained = Annotated[bool, typer.Option(help="Start from ImageNet weights.")]
Checks = Annotated[bool, typer.Option(help="Refuse films that `screen` would not score.")]
FromCache = Annotated[
    bool, typer.Option("--resume", help="Finished extractions are always taken from the cache.")
]
RECIPE = typer.Option(metavar="NAME", help="default, paper, or a TOML file.")


@app.command()
def train(
    data: Data,
    output: ToFile,
    recipe: Annotated[str, RECIPE] = "default",
    lungs: Lungs = None,
    seed: Seed = 0,
    checks: Checks = True,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: FromCache = False,
    overwrite: Overwrite = False,
) -> None:
    """Train a model and write it as one file."""
    from tbscan.api import training

    model = training.train(
        data,
        output,
        recipe=recipe,
        lungs=lungs,
        seed=seed,
        checks=checks,
        jobs=jobs,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    if "at_threshold" in model.figures:
        _print_figures("Out of fold", model.figures)
    typer.echo(f"Wrote {output}: model {model.digest}, threshold {model.threshold:g}.", err=True)


@app.command()
def evaluate(
    data: Data,
    output: ToFolder,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Test this model. Default: the shipped one.")
    ] = None,
    recipe: Annotated[str | None, RECIPE] = None,
    lungs: Lungs = None,
    folds: Annotated[int, typer.Option(min=2, metavar="N")] = 5,
    seed: Seed = 0,
    checks: Checks = True,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: FromCache = False,
    overwrite: Overwrite = False,
) -> None:
    """Test a model, or cross-validate a recipe."""
    from tbscan.api import evaluation

    metrics = evaluation.evaluate(
        data,
        output,
        model=model,
        recipe=recipe,
        lungs=lungs,
        folds=folds,
        seed=seed,
        checks=checks,
        jobs=jobs,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    _print_figures("Cross-validated" if recipe else "Tested", metrics["main"])
    if "across_sites" in metrics:
        _print_figures("Trained on the other sites", metrics["across_sites"])
    typer.echo(f"The report is {output / 'report.html'}.", err=True)


@app.command()
def features(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Films, or folders.")],
    output: ToFile,
    sets: Annotated[
        str | None, typer.Option(metavar="NAMES", help="As in hog,lbp,densenet.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use this model's sets and vocabulary.")
    ] = None,
    lungs: Lungs = None,
    checks: Checks = True,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
) -> None:
    """Write a table of named features."""
    from tbscan.api import xray_features

    refused = xray_features.features(
        paths,
        output,
        sets=sets.replace(",", " ").split() if sets else None,
        model=model,
        lungs=lungs,
        checks=checks,
        jobs=jobs,
        scheduler=scheduler,
        resume=resume,
        overwrite=overwrite,
    )
    finish(f"Wrote {output}. Films without features: {refused}.", refused)


@app.command()
def train_lungs(
    data: Data,
    output: ToFile,
    backbone: Annotated[
        str, typer.Option(metavar="NAME", help="light, or the paper's xception.")
    ] = "light",
    steps: Steps = 2400,
    pretrained: Pretrained = True,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Train a lung network on films with masks."""
    from tbscan.api import networks

    figures = networks.train_lungs(
        data,
        output,
        backbone=backbone,
        steps=steps,
        pretrained=pretrained,
        seed=seed,
        overwrite=overwrite,
    )
    for site, held_out in figures.items():
        typer.echo(f"{site}: IoU {held_out['iou']:.3f} on {held_out['films']} held-out films")


@app.command()
def train_quality(
    data: Data,
    scans: Annotated[
        list[Path], typer.Option("--scan", metavar="FILE", help="A chest CT in NIfTI. Repeat it.")
    ],
    output: ToFile,
    steps: Steps = 900,
    pretrained: Pretrained = True,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Regenerate the shipped network that refuses wrong pictures."""
    from tbscan.api import networks

    networks.train_quality(
        data, scans, output, steps=steps, pretrained=pretrained, seed=seed, overwrite=overwrite
    )


def fetch(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", file_okay=False)] = None,
    networks: Annotated[
        list[str] | None,
        typer.Option("--network", metavar="NAME", help="Also this one, as in resnet50."),
    ] = None,
) -> None:
    """Download network weights now, for use offline."""
    from tbscan.api import weights

    target = weights.fetch(folder, networks or ())
    advice = " Where they are used, set TBSCAN_WEIGHTS to that folder." if folder else ""
    typer.echo(f"The weights are in {target}.{advice}", err=True)


def _print_figures(title: str, section: Any) -> None:
    from tbscan.learn.metrics import Estimate

    typer.echo(title)
    for group in section["at_score_50"]:
        row = section["at_threshold"][group]
        figures = (
            f"{name} {Estimate(**row[name.lower()])}"
            for name in ("AUC", "sensitivity", "specificity")
        )
        typer.echo(f"  {group}: {', '.join(figures)}")
