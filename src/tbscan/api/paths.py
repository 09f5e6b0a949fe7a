"""Paths as callers give them."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TypeAlias

PathName: TypeAlias = str | PathLike[str]
Paths: TypeAlias = PathName | Iterable[PathName]


def is_path(given: object) -> bool:
    return isinstance(given, str | PathLike)


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | PathLike) else [Path(path) for path in paths]


def absolute(path: PathName | None) -> Path | None:
    """Workers on a cluster have other working directories."""
    return Path(path).absolute() if path else None
