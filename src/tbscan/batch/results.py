"""A results file that stays valid through Ctrl-C, a kill or a full disk, and can be continued."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Self

from tbscan.batch.lock import sole_writer
from tbscan.batch.rows import (
    FORMAT_VERSION,
    VERSION_COLUMN,
    Row,
    csv_line,
    json_line,
    parse_csv_line,
    storable,
    versioned,
)
from tbscan.errors import TbscanError

_SECONDS_BETWEEN_SYNCS = 1.0


class ResultFile:
    """CSV or JSON Lines, by suffix. Use it in a `with` block.

    `key` is the column that names the input. `fixed` holds the columns that every row must agree
    on, such as the model: a file with other values there is not resumed.
    """

    def __init__(
        self,
        path: Path,
        columns: Sequence[str],
        *,
        key: str,
        fixed: Row | None = None,
        resume: bool = False,
        overwrite: bool = False,
    ) -> None:
        self.path = path
        self._is_csv = _is_csv(path)
        self._columns, self._key, self._fixed = list(columns), key, fixed or {}
        self._resume = resume
        self._synced = 0.0
        if resume and overwrite:
            raise TbscanError("Give either --resume or --overwrite, not both.")
        if path.exists() and not (resume or overwrite):
            raise TbscanError(
                f"{path} exists. Add --resume to continue it, or --overwrite to replace it."
            )

    def __enter__(self) -> Self:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            stack.enter_context(sole_writer(self.path))
            # An unnamed SQLite database spills to disk, where a set would grow with the batch.
            self._earlier = stack.enter_context(closing(sqlite3.connect("")))
            self._earlier.execute("CREATE TABLE done (name TEXT PRIMARY KEY) WITHOUT ROWID")
            self._length = self._index_earlier_rows() if self._resume and self.path.exists() else 0
            self._file = stack.enter_context(self.path.open("ab", buffering=0))
            self._file.truncate(self._length)
            if self._is_csv and not self._length:
                self._append(self._header())
            stack.callback(os.fsync, self._file.fileno())
            self._close = stack.pop_all().close
        return self

    def __exit__(self, *exception: object) -> None:
        self._close()

    def __contains__(self, name: str) -> bool:
        """Whether an earlier run has written this input's row."""
        found = self._earlier.execute("SELECT 1 FROM done WHERE name = ?", [_identity(name)])
        return found.fetchone() is not None

    def write(self, row: Row) -> None:
        row = versioned(row, self._columns)
        self._append(csv_line(row.values()) if self._is_csv else json_line(row))

    def _header(self) -> str:
        return csv_line([*self._columns, VERSION_COLUMN])

    def _append(self, line: str) -> None:
        content = line.encode()
        try:
            written = 0
            while written < len(content):
                written += self._file.write(content[written:])
            if time.monotonic() - self._synced > _SECONDS_BETWEEN_SYNCS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            self._file.truncate(self._length)
            raise TbscanError(
                f"Cannot write to {self.path}: {error.strerror}. The rows so far are kept. "
                "Free some space, then continue with --resume."
            ) from error
        self._length += len(content)

    def _index_earlier_rows(self) -> int:
        """Returns the length of the file without a last row that was cut short."""
        for row in _parsed(self.path, _whole_records(self.path)):
            if list(row) != [*self._columns, VERSION_COLUMN]:
                raise self._refusal("it has other columns than this run writes")
            for column, value in (dict(self._fixed) | {VERSION_COLUMN: FORMAT_VERSION}).items():
                if _as_text(row[column]) != _as_text(value):
                    raise self._refusal(
                        f"it has {column} '{_as_text(row[column])}', "
                        f"and this run has '{_as_text(value)}'"
                    )
            self._earlier.execute(
                "INSERT OR IGNORE INTO done VALUES (?)", [_identity(row[self._key])]
            )
        # A file that is none of ours must not be taken for one that was cut short.
        opening = self._header() if self._is_csv else "{" + json.dumps(self._columns[0])
        with self.path.open("rb") as file:
            start = file.read(len(opening.encode())).rstrip(b"\0")
        if not opening.encode().startswith(start):
            raise self._refusal("it does not begin as this run's results would")
        return sum(map(len, _whole_records(self.path)))

    def _refusal(self, why: str) -> TbscanError:
        return TbscanError(
            f"Cannot resume {self.path}: {why}. Use the first run's options, or another file."
        )


def read_rows(path: Path) -> Iterator[dict[str, Any]]:
    """The rows of a results file, less a last one that was cut short. CSV gives only text."""
    # An editor may drop the last line break, and a JSON object shows by itself that it is whole.
    return _parsed(path, _whole_records(path, last_ends_with=b"\n" if _is_csv(path) else b"}"))


def _parsed(path: Path, contents: Iterator[bytes]) -> Iterator[dict[str, Any]]:
    records = (content.decode("utf-8-sig") for content in contents)
    try:
        if _is_csv(path):
            header = parse_csv_line(next(records, "\n"))
            for record in filter(str.strip, records):
                yield dict(zip(header, parse_csv_line(record), strict=True))
        else:
            for record in filter(str.strip, records):
                yield dict(json.loads(record))
    except Exception as error:
        raise TbscanError(f"{path} is damaged or is not a results file ({error}).") from error


def _whole_records(path: Path, last_ends_with: bytes = b"\n") -> Iterator[bytes]:
    is_csv = _is_csv(path)
    with path.open("rb") as file:
        record = b""
        for line in file:
            record += line
            inside_quotes = is_csv and record.count(b'"') % 2
            if record.endswith((b"\n", last_ends_with)) and not inside_quotes:
                yield record
                record = b""


def _is_csv(path: Path) -> bool:
    if path.suffix.lower() not in (".csv", ".jsonl", ".ndjson"):
        raise TbscanError(f"The name of the results file must end in .csv or .jsonl: {path}")
    return path.suffix.lower() == ".csv"


def _identity(name: str) -> str:
    """`films/a.png` and its absolute path are one input."""
    return storable(str(Path(name).absolute()))


def _as_text(value: Any) -> str:
    return "" if value is None else str(value)
