"""Whole tables, written at once."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tbscan.batch.rows import csv_line
from tbscan.io.atomic import write_atomically


def write_table(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    lines = [csv_line(rows[0]), *(csv_line(row.values()) for row in rows)]
    write_atomically(path, "".join(lines).encode())
