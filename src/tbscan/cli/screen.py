"""`tbscan screen`."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from tbscan.cli.batch_options import (
    Jobs,
    Output,
    Overwrite,
    Resume,
    Scheduler,
    Timeout,
    finish,
    print_rows,
)

Model = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A model file. Default: the shipped model.")
]
Calibration = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A threshold from `tbscan calibrate`.")
]
MIN_AGE = typer.Option(min=0, max=120, metavar="YEARS", help="Younger people's films get `review`.")


def _folder(what: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="DIR", file_okay=False, help=f"Write {what} to this folder.")


def screen(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Films, or folders to search.")
    ],
    output: Output = None,
    model: Model = None,
    calibration: Calibration = None,
    min_age: Annotated[float, MIN_AGE] = 15,
    masks: Annotated[Path | None, _folder("lung masks")] = None,
    heatmaps: Annotated[Path | None, _folder("heat maps")] = None,
    report: Annotated[Path | None, _folder("an HTML report")] = None,
    dicom: Annotated[Path | None, _folder("DICOM results for DICOM films")] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
    timeout: Timeout = 120,
) -> None:
    """Score chest X-rays for tuberculosis.

    Exit status: 0 if all were scored, 1 if some need a person to read them, 2 if it could not run.
    """
    from tbscan.api.screen import COLUMNS, ScreeningRun
    from tbscan.io.discovery import find_films
    from tbscan.report.notices import LOW_SCORE

    run = ScreeningRun(
        paths,
        output=output,
        model=model,
        calibration=calibration,
        min_age=min_age,
        masks=masks,
        heatmaps=heatmaps,
        report=report,
        dicom=dicom,
        jobs=jobs,
        scheduler=scheduler,
        resume=resume,
        overwrite=overwrite,
        timeout=timeout,
        ordered=output is None,
    )
    without_dicom = 0

    def count() -> int:
        return sum(not found.skip for found in find_films(paths))

    def rows() -> Iterator[dict]:
        nonlocal without_dicom
        with closing(iter(run)) as results:
            for result in results:
                without_dicom += not result.dicom_report
                yield asdict(result)

    try:
        print_rows(
            rows(),
            COLUMNS,
            table={"decision": 11, "score": 5, "threshold": 9, "file": 40, "reason": 0},
            to_stdout=output is None,
            total=None if resume else count,
            unit="films",
        )
    except KeyboardInterrupt:
        if output:
            typer.echo(f"Interrupted. Add --resume to continue {output}.", err=True)
        raise

    decisions, total = run.decisions, run.decisions.total()
    lines = [
        f"{total} film{'s' * (total != 1)}: {decisions['refer']} refer, "
        f"{decisions['no_referral']} no_referral, {decisions['review']} review. {LOW_SCORE}"
    ]
    counted = {
        "Rows kept from the earlier run": run.resumed,
        "Files skipped because they are not films": run.skipped,
        "Films without DICOM results, for want of a DICOM study": dicom and without_dicom,
        "Report": report and report / "index.html",
    }
    lines += [f"{what}: {value}" for what, value in counted.items() if value]
    finish("\n".join(lines), decisions["review"])
