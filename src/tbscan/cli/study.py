"""`tbscan xray study`."""

from typing import Annotated

import typer

from tbscan.cli.batch_options import Jobs, Overwrite, Resume, Scheduler
from tbscan.cli.xray import Checks, Data, Lungs, Seed, ToFolder


def study(
    data: Data,
    output: ToFolder,
    sets: Annotated[
        str | None, typer.Option(metavar="NAMES", help="As in hog,lbp. Default: the paper's 15.")
    ] = None,
    repeats: Annotated[
        int, typer.Option(min=1, metavar="N", help="Repeat the 70/30 split, for intervals.")
    ] = 1,
    with_default: Annotated[
        bool, typer.Option("--with-default", help="Add the default recipe, on the same splits.")
    ] = False,
    recipe: Annotated[
        str, typer.Option(metavar="FILE", help="Take the swarm and search settings from this.")
    ] = "paper",
    lungs: Lungs = None,
    seed: Seed = 0,
    checks: Checks = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
) -> None:
    """Run the X-ray paper's whole experiment."""
    from tbscan.api.study import study as run_study

    found = run_study(
        data,
        output,
        sets=sets.replace(",", " ").split() if sets else None,
        recipe=recipe,
        repeats=repeats,
        with_default=with_default,
        lungs=lungs,
        seed=seed,
        checks=checks,
        jobs=jobs,
        scheduler=scheduler,
        resume=resume,
        overwrite=overwrite,
    )
    for row in found.results:
        typer.echo(f"{row.site}, {row.classifier}: accuracy {row.accuracy}, AUC {row.auc}")
    if missing := [status.name for status in found.sets if status.not_run]:
        typer.echo(f"Not run: {', '.join(missing)}.", err=True)
    typer.echo(f"The report is {output / 'report.html'}.", err=True)
