"""The command line: argument parsing and printing only.

Commands import the API inside their bodies, so that `--help` answers at once.
"""

import logging
import sys
from typing import Annotated

import typer

from tbscan import __version__
from tbscan.cli import ct, xray
from tbscan.cli.calibrate import calibrate
from tbscan.cli.screen import screen
from tbscan.cli.serve import serve, station_app
from tbscan.cli.study import study
from tbscan.errors import TbscanError

COULD_NOT_RUN = 2

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Rich's tracebacks print local variables, and those hold patient data.
    pretty_exceptions_enable=False,
)
for command in (screen, calibrate, serve, xray.fetch):
    app.command()(command)
xray.app.command()(study)
app.add_typer(xray.app, name="xray")
app.add_typer(ct.app, name="ct")
app.add_typer(station_app, name="station")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"tbscan {__version__}")
        raise typer.Exit


@app.callback()
def _tbscan(
    version: Annotated[bool, typer.Option("--version", callback=_print_version)] = False,
) -> None:
    """Find tuberculosis in chest X-rays, and measure it on CT."""


def main() -> None:
    # Libraries log tracebacks of faults that we report in one line, and quote patients' headers.
    logging.getLogger().addHandler(logging.NullHandler())
    messages = logging.getLogger("tbscan")
    messages.addHandler(logging.StreamHandler())
    messages.setLevel(logging.INFO)
    messages.propagate = False
    try:
        app(prog_name="tbscan")
    except (TbscanError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(COULD_NOT_RUN)
