"""Keeps two runs from writing the same file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tbscan.errors import TbscanError


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """The system drops the lock when its process dies, so none is ever stale."""
    import filelock

    lock = filelock.FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise TbscanError(f"Another tbscan is using {path}. Stop it first.") from None
    try:
        yield
    finally:
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)
