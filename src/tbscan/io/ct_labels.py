"""The table that goes with a folder of CT scans: severity, level and clinical columns."""

import fnmatch
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tbscan.errors import TbscanError
from tbscan.io.ct_nifti import without_suffix
from tbscan.io.ct_sources import ScanSource
from tbscan.io.labels import PATIENT_COLUMNS, row_patient
from tbscan.io.table import Row, read_table

WORST, LAST_HIGH, BEST = 1, 3, 5

_SCAN_COLUMNS = ("scan", "file", "filename", "file_name", "id")
_LEVEL_COLUMNS = ("level", "severity_level", "svr_level")
# ImageCLEF's SVR_Severity holds a level, so these columns take either.
_LABEL_COLUMNS = (
    "severity",
    "severity_score",
    "score",
    "svr_severity",
    "svr_score",
    *_LEVEL_COLUMNS,
)
_LEVELS = {"high": True, "low": False}
_CLINICAL_WORDS = dict.fromkeys(("yes", "y", "true", "m", "male"), 1.0)
_CLINICAL_WORDS |= dict.fromkeys(("no", "n", "false", "f", "female"), 0.0)
_CLINICAL_WORDS |= dict.fromkeys(("", "na", "nan", "n/a", "#n/a"), math.nan)


@dataclass(frozen=True)
class SeverityLabel:
    """`score` is None where the table gives only the level, and `patient` empty if it is silent."""

    score: int | None
    high: bool
    patient: str


@dataclass(frozen=True)
class ScanTable:
    """Each row, under the name of the scan that it describes."""

    path: Path
    rows: Mapping[str, Row]

    @classmethod
    def read(cls, path: Path, scans: Iterable[ScanSource], *, complete: bool = True) -> "ScanTable":
        """`complete` demands a scan for every row."""
        by_alias = defaultdict(list)
        for scan in scans:
            for alias in _aliases(scan):
                by_alias[alias].append(scan.name)
        rows: dict[str, Row] = {}
        for row in read_table(path, _SCAN_COLUMNS):
            name = next((row[column] for column in _SCAN_COLUMNS if column in row.cells), "")
            found = by_alias[_plain(name)]
            if len(found) > 1:
                raise row.error(f"'{name}' could be {found[0]} or {found[1]}. Give its path.")
            if not found and complete:
                raise row.error(f"there is no scan named '{name}'. Correct or remove the row.")
            if found and (earlier := rows.setdefault(found[0], row)).cells != row.cells:
                raise row.error(f"'{name}' is also in row {earlier.line}, with other values.")
        if not rows:
            raise TbscanError(f"{path} names none of the scans.")
        return cls(path, rows)

    def labels(self) -> dict[str, SeverityLabel]:
        labels = {name: _label(row) for name, row in self.rows.items()}
        scored = [(one.score <= LAST_HIGH, one.high) for one in labels.values() if one.score]
        if sum(by_score != stated for by_score, stated in scored) > len(scored) / 2:
            raise TbscanError(
                f"In {self.path}, severity and level contradict each other throughout. Severity "
                "1 is the worst, and 1 to 3 is HIGH. If your 5 is the worst, use 6 - severity."
            )
        return labels

    def clinical_columns(self, patterns: Sequence[str]) -> tuple[str, ...]:
        """The columns that match names or patterns such as `md_*`. Never a label."""
        taken = (*_SCAN_COLUMNS, *_LABEL_COLUMNS, *PATIENT_COLUMNS)
        header = dict.fromkeys(name for row in self.rows.values() for name in row.cells)
        usable = [name for name in header if name not in taken]
        columns = []
        for pattern in patterns:
            if not (found := fnmatch.filter(usable, "_".join(pattern.lower().split()))):
                raise TbscanError(f"{self.path} has no clinical column named '{pattern}'.")
            columns += found
        return tuple(dict.fromkeys(columns))

    def clinical(self, columns: Sequence[str]) -> dict[str, dict[str, float]]:
        """For each scan, numbers; NaN where a cell is empty."""
        return {
            name: {column: _clinical_value(row, column) for column in columns}
            for name, row in self.rows.items()
        }


def find_table(folder: Path) -> Path:
    tables = sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() == ".csv")
    preferred = [path for path in tables if path.name.lower() == "labels.csv"] or tables
    if len(preferred) != 1:
        raise TbscanError(
            f"{folder} needs one table of labels, and has {len(tables)} CSV files. "
            "Name it labels.csv, or give --labels."
        )
    return preferred[0]


def _plain(name: str) -> str:
    return without_suffix(name.replace("\\", "/").removeprefix("./").rstrip("/")).casefold()


def _aliases(scan: ScanSource) -> set[str]:
    """Every tail of the scan's path and of its folder's, since tables name scans in all these ways.
    ImageCLEF's masks have the names of their scans, in a folder such as `TrainingSet_Masks`."""
    if scan.path.parent.name.lower().endswith(("mask", "masks")) and not scan.frames:
        return set()
    paths = (scan.path, scan.path.parent, Path(scan.name))
    tails = (Path(*path.parts[start:]) for path in paths for start in range(len(path.parts)))
    return {_plain(str(tail)) for tail in tails}


def _label(row: Row) -> SeverityLabel:
    scores, levels = set(), set()
    for column in filter(row.__getitem__, _LABEL_COLUMNS):
        if (word := row[column].lower()) in _LEVELS:
            levels.add(_LEVELS[word])
        elif column in _LEVEL_COLUMNS:
            raise row.error(f"{column} is '{row[column]}'. Write LOW or HIGH.")
        elif (number := row.number(column)) in range(WORST, BEST + 1) and number:
            scores.add(int(number))
        else:
            raise row.error(f"{column} is '{row[column]}'. Write 1 (worst) to 5, or LOW or HIGH.")
    if len(scores) > 1 or len(levels) > 1:
        raise row.error("its label columns disagree.")
    if not scores and not levels:
        raise row.error("it has neither a severity (1 to 5) nor a level (LOW or HIGH).")
    high = levels.pop() if levels else min(scores) <= LAST_HIGH
    return SeverityLabel(min(scores, default=None), high, row_patient(row))


def _clinical_value(row: Row, column: str) -> float:
    word = row[column].lower()
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", word):
        raise row.error(
            f"{column} is '{word}', which could be {word.replace(',', '')} or "
            f"{word.replace(',', '.')}. Write one of those."
        )
    return _CLINICAL_WORDS[word] if word in _CLINICAL_WORDS else row.number(column) or 0.0
