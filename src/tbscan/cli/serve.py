"""`tbscan serve`, and `tbscan station` for looking after its data."""

import logging
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from tbscan.cli.batch_options import Overwrite
from tbscan.cli.screen import MIN_AGE, Calibration, Model

station_app = typer.Typer(
    help="Back up, restore or purge the station's data.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Data = Annotated[
    Path | None,
    typer.Option(
        "--data",
        metavar="DIR",
        envvar="TBSCAN_STATION",
        file_okay=False,
        help="The station's folder. Default: one in the user's data folder.",
    ),
]


def _text(metavar: str, explanation: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=explanation)


def _port(explanation: str) -> typer.models.OptionInfo:
    return typer.Option(min=0, max=65535, metavar="N", help=explanation)


def serve(
    data: Data = None,
    model: Model = None,
    calibration: Calibration = None,
    min_age: Annotated[float | None, MIN_AGE] = None,
    host: Annotated[str | None, _text("ADDRESS", "For the page. Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, _port("For the page. Default: 8100.")] = None,
    ask_password: Annotated[
        bool, typer.Option("--ask-password", help="Set the page's password, at a prompt.")
    ] = False,
    password: Annotated[
        str | None,
        typer.Option(metavar="TEXT", envvar="TBSCAN_PASSWORD", help="Set it without a prompt."),
    ] = None,
    tls_certificate: Annotated[
        Path | None, _text("FILE", "Serve HTTPS with the certificate and key in this PEM file.")
    ] = None,
    dicom_host: Annotated[str | None, _text("ADDRESS", "For DICOM. Default: 127.0.0.1.")] = None,
    dicom_port: Annotated[int | None, _port("For DICOM. Default: 11112.")] = None,
    ae_title: Annotated[str | None, _text("TITLE", "The station's. Default: TBSCAN.")] = None,
    allow: Annotated[
        list[str] | None, _text("[TITLE@]ADDRESS", "A machine that may send films. Repeatable.")
    ] = None,
    pacs: Annotated[str | None, _text("TITLE@HOST:PORT", "Send results to this PACS.")] = None,
    forget: Annotated[
        list[str] | None, _text("OPTION", "Put a saved option back to its default. Repeatable.")
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, metavar="N", help="Worker processes.")] = 2,
) -> None:
    """Run the screening station: a web page and a DICOM receiver.

    All options but --data and --jobs are saved, so later starts need none.
    """
    from tbscan.station.server import run_station

    if ask_password:
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    given = {
        "model": model,
        "calibration": calibration,
        "min_age": min_age,
        "host": host,
        "port": port,
        "password": password,
        "tls_certificate": tls_certificate,
        "dicom_host": dicom_host,
        "dicom_port": dicom_port,
        "ae_title": ae_title,
        "allow": allow or None,
        "pacs": pacs,
    }
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.getLogger("tbscan").handlers = [handler]
    changes = {name: value for name, value in given.items() if value is not None}
    run_station(_folder(data), changes, forget or (), jobs)


@station_app.command()
def backup(file: Path, data: Data = None, overwrite: Overwrite = False) -> None:
    """Write films, results and settings to one zip file. The station may be running."""
    from tbscan.station.backup import write_backup

    write_backup(_folder(data), file, overwrite=overwrite)
    typer.echo(f"Wrote {file}. It holds patient data and is not encrypted.", err=True)


@station_app.command()
def restore(file: Path, data: Data = None, overwrite: Overwrite = False) -> None:
    """Bring a backup back. Stop the station first."""
    from tbscan.station.backup import restore_backup

    aside = restore_backup(file, _folder(data), overwrite=overwrite)
    typer.echo("Restored." + (f" The former station is now in {aside}." if aside else ""), err=True)


@station_app.command()
def purge(
    older_than: Annotated[int, typer.Option(min=0, max=36500, metavar="DAYS", help="By arrival.")],
    data: Data = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete old films and keep their results. Films that await a reader or the PACS stay."""
    from tbscan.station import removal
    from tbscan.station.store import Store

    with closing(Store(_folder(data), create=False)) as store:
        if (count := len(removal.purgeable(store, older_than))) and not yes:
            typer.confirm(f"Delete {count} films for good?", abort=True, err=True)
        typer.echo(f"Films purged: {removal.purge(store, older_than)}", err=True)


def _folder(data: Path | None) -> Path:
    from tbscan.station.store import default_folder

    return data or default_folder()
