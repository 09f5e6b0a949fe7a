"""Progress on standard error: a bar on a terminal, an occasional line in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from tbscan.errors import TbscanError

_SECONDS_BETWEEN_LINES = 30

Total = int | Callable[[], int] | None


def progress(unit: str, total: Total = None) -> AbstractContextManager[Callable[[], None]]:
    """Gives a function to call after each input."""
    return _bar(unit, total) if sys.stderr.isatty() else _lines(unit)


@contextmanager
def _lines(unit: str) -> Iterator[Callable[[], None]]:
    done, printed = 0, time.monotonic()

    def advance() -> None:
        nonlocal done, printed
        done += 1
        if time.monotonic() - printed > _SECONDS_BETWEEN_LINES:
            print(f"{done} {unit} done", file=sys.stderr, flush=True)
            printed = time.monotonic()

    yield advance


@contextmanager
def _bar(unit: str, total: Total) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    with Progress(
        BarColumn(),
        MofNCompleteColumn(),
        unit,
        TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(unit, total=None)

        def count() -> None:
            # The batch meets the same fault, and reports it.
            with suppress(TbscanError, OSError):
                bar.update(task, total=total() if callable(total) else total)

        threading.Thread(target=count, daemon=True).start()
        yield lambda: bar.advance(task)
