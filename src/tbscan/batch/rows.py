"""A result row as one line of CSV or JSON Lines, and back."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

Row = Mapping[str, Any]

FORMAT_VERSION = 1
VERSION_COLUMN = "format_version"

# Text that already begins with apostrophes gets one more, so that reading can undo this exactly.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")


def storable(text: str) -> str:
    """File names may hold bytes that are no UTF-8. They are spelled out as escapes."""
    return text.encode(errors="backslashreplace").decode()


def csv_line(values: Iterable[Any]) -> str:
    """Text that a spreadsheet would run as a formula is written after an apostrophe."""
    line = io.StringIO()
    # With this terminator the writer quotes both kinds of line break.
    csv.writer(line, lineterminator="\r\n").writerow(map(_as_cell, values))
    return line.getvalue().removesuffix("\r\n") + "\n"


def parse_csv_line(line: str) -> list[str]:
    cells = next(csv.reader([line]))
    return [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]


def json_line(row: Row) -> str:
    return json.dumps(dict(row), default=lambda value: value.item()) + "\n"


def versioned(row: Row, columns: Iterable[str]) -> dict[str, Any]:
    return {column: row.get(column) for column in columns} | {VERSION_COLUMN: FORMAT_VERSION}


def _as_cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return storable("'" + value if _FORMULA.match(value) else value)
