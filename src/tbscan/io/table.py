"""Tables as spreadsheets save them."""

import csv
import io
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from tbscan.errors import TbscanError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_HEADER_WITHIN = 20


@dataclass(frozen=True)
class Row:
    """`cells` are trimmed text under lower-case column names, so identifiers keep their zeros."""

    path: Path
    line: int
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, problem: str) -> TbscanError:
        return TbscanError(f"{self.path}, row {self.line}: {problem}")

    def number(self, column: str) -> float | None:
        """None for an empty cell. A comma is a decimal mark."""
        if not self[column]:
            return None
        try:
            value = float(self[column].replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} is '{self[column]}', which is not a number.")
        return value


def read_table(path: Path, key: Collection[str]) -> list[Row]:
    """The rows below the first line that has one of the `key` column names."""
    if not path.is_file():
        raise TbscanError(f"There is no table at {path}.")
    text = str(from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1).best() or "")
    try:
        tables = [_below_header(text, delimiter, key) for delimiter in ",;\t|"]
    except csv.Error as error:
        raise TbscanError(f"{path} is not a CSV table ({error}). Save it as CSV UTF-8.") from error
    header, lines = max(tables, key=lambda table: len(table[0]))
    if not header:
        wanted = " or ".join(f"'{name}'" for name in key)
        raise TbscanError(f"{path} has no column named {wanted}. Save it as CSV, with a header.")
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise TbscanError(f"{path} has two columns named '{twice[0]}'. Remove or rename one.")
    rows = []
    for line, cells in lines:
        row = Row(
            path, line, {name: cell for name, cell in zip(header, cells, strict=False) if name}
        )
        if any(cells[len(header) :]):
            raise row.error(
                "it has more cells than the header. Put quotes around text with commas."
            )
        if any(cells) and [_column_name(cell) for cell in cells] != header:
            rows.append(row)
    return rows


def _below_header(
    text: str, delimiter: str, key: Collection[str]
) -> tuple[list[str], list[tuple[int, list[str]]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    for _, cells in zip(range(_HEADER_WITHIN), reader, strict=False):
        header = [_column_name(cell) for cell in cells]
        if any(name in key for name in header):
            return header, [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    return [], []


def _column_name(cell: str) -> str:
    return "_".join(cell.strip("\ufeff").lower().split())
