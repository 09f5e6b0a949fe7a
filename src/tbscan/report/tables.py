"""Whole tables, written at once."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tbscan.batch.rows import csv_line, versioned
from tbscan.io.atomic import write_atomically


def write_table(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    stored = [versioned(row, rows[0]) for row in rows]
    lines = [csv_line(stored[0]), *(csv_line(row.values()) for row in stored)]
    write_atomically(path, "".join(lines).encode())
