"""Turns whatever a parser raises on a damaged file into that scan's reason."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tbscan.errors import InputError, TbscanError


@contextmanager
def blaming_file(path: Path, kind: str) -> Iterator[None]:
    try:
        # Real archives break the standards in many harmless ways, and the parsers warn of each.
        with warnings.catch_warnings(action="ignore"):
            yield
    except (TbscanError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(
            f"{path.name} cannot be read as {kind} ({cause}). Copy or export it again."
        ) from error
