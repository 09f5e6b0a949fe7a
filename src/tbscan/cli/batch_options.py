"""What the commands over many inputs share: options, printing and exit status."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Write the rows to this .csv or .jsonl file."
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", min=1, metavar="N", help="Worker processes. Default: all cores."),
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
]
Resume = Annotated[
    bool, typer.Option("--resume", help="Continue an interrupted run: do only what is missing.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace existing output.")]
Timeout = Annotated[
    float,
    typer.Option("--timeout", min=1, metavar="SECONDS", help="Give up on one input after this."),
]


def print_rows(
    rows: Iterable[Mapping[str, Any]],
    columns: Sequence[str],
    *,
    table: Mapping[str, int],
    to_stdout: bool = True,
    total: int | Callable[[], int] | None = None,
    unit: str = "inputs",
) -> int:
    """Print rows as they come, with progress on standard error. Returns how many have a `reason`.

    A terminal gets the columns of `table`, each with its width; anything else gets all `columns`
    as CSV. Pass `to_stdout=False` when the rows go to a file. A callable `total` is counted in the
    background.
    """
    from tbscan.batch.rows import VERSION_COLUMN, csv_line, versioned
    from tbscan.cli.progress import progress

    as_table = sys.stdout.isatty()
    unscored = 0
    with ExitStack() as stack:
        advance = stack.enter_context(progress(unit, total))
        if hasattr(rows, "close"):
            stack.callback(rows.close)
        for index, row in enumerate(rows):
            if to_stdout and as_table:
                if index == 0:
                    print(_table_line({column: column for column in table}, table))
                print(_table_line(row, table), flush=True)
            elif to_stdout:
                header = "" if index else csv_line([*columns, VERSION_COLUMN])
                line = header + csv_line(versioned(row, columns).values())
                typer.echo(line.encode(), nl=False)
            unscored += bool(row.get("reason"))
            advance()
    return unscored


def finish(message: str, unscored: int) -> None:
    """Say how it went, and exit with 1 if some inputs were not scored."""
    typer.echo(message, err=True)
    if unscored:
        raise typer.Exit(1)


def _table_line(row: Mapping[str, Any], table: Mapping[str, int]) -> str:
    def cell(value: Any) -> str:
        text = "" if value is None else str(value)
        # Control characters in a file name or a tag would steer the terminal.
        return "".join(letter if letter.isprintable() else "?" for letter in text)

    return "  ".join(cell(row.get(name)).ljust(width) for name, width in table.items()).rstrip()
