"""`tbscan calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from tbscan.cli.batch_options import Overwrite


def calibrate(
    results: Annotated[Path, typer.Argument(help="Results of `screen`, or the station's export.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR")],
    labels: Annotated[
        Path | None, typer.Argument(help="Test results: a CSV with file (or patient_id) and label.")
    ] = None,
    sensitivity: Annotated[float, typer.Option(help="The target, from 0 to 1.")] = 0.9,
    budget: Annotated[
        float | None, typer.Option(help="Aim instead for this many tests in 1,000 people screened.")
    ] = None,
    test_cost: Annotated[float, typer.Option(min=0, help="Of one confirmatory test.")] = 10.0,
    film_cost: Annotated[float, typer.Option(min=0, help="Of screening one person.")] = 0.0,
    overwrite: Overwrite = False,
) -> None:
    """Choose a site's own threshold."""
    from tbscan.api import calibration

    report = calibration.calibrate(
        results,
        labels,
        output=output,
        sensitivity=sensitivity,
        budget=budget,
        test_cost=test_cost,
        film_cost=film_cost,
        overwrite=overwrite,
    )
    typer.echo(f"{report.advice}\n{report.verdict}")
    typer.echo(f"The report is {output / 'report.html'}.", err=True)
    if report.recommended:
        typer.echo(
            f"To use it: tbscan screen --calibration {output / 'calibration.json'}", err=True
        )
