"""Joins a site's screening results to its confirmatory tests, one entry a person."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tbscan.batch import read_rows
from tbscan.errors import TbscanError
from tbscan.io.labels import (
    FILE_COLUMNS,
    PATIENT_COLUMNS,
    row_age,
    row_file,
    row_label,
    row_patient,
)
from tbscan.io.table import Row, read_table

_UNTESTED = {"", "untested", "not tested", "not done", "pending", "na", "n/a", "unknown", "-"}
_NOT_SUBGROUPS = {*FILE_COLUMNS, *PATIENT_COLUMNS, "label", "age"}


@dataclass(frozen=True)
class Person:
    """`score` is the highest of the person's films, and None if none of them was scored."""

    score: float | None
    result: int | None
    subgroups: Mapping[str, str]


@dataclass(frozen=True)
class SiteResults:
    """`threshold` is the lowest in use, under which nobody was referred by the software."""

    people: list[Person]
    model: str
    threshold: float


def read_site_results(results: Path, labels: Path | None) -> SiteResults:
    films = _read_results(results)
    scored = [film for film in films if film["score"]]
    for film in scored:
        if not film["model"] or not film["threshold"]:
            raise film.error("it has no model or no threshold. Keep only rows that tbscan wrote.")
    models = {film["model"] for film in scored}
    if len(models) != 1:
        found = f"scores of the models {', '.join(sorted(models))}" if models else "no scores"
        raise TbscanError(f"{results} has {found}. Calibrate on the results of one model.")
    if labels is None and "label" not in films[0].cells:
        raise TbscanError(f"{results} has no 'label' column. Also give a table of test results.")
    tests = _matched(films, labels) if labels else {film.line: [film] for film in films}
    by_person: dict[str, list[Row]] = {}
    for film in films:
        known = (row_patient(row) for row in (film, *tests.get(film.line, [])))
        name = next(filter(None, known), f"film {row_file(film) or film.line}")
        by_person.setdefault(name, []).append(film)
    people = [
        _person(
            own, [test for film in own for test in tests.get(film.line, [])], labels is not None
        )
        for own in by_person.values()
    ]
    lowest = min(_on_scale(film, "threshold") or 0 for film in scored)
    return SiteResults(people, models.pop(), lowest)


def _read_results(path: Path) -> list[Row]:
    if path.suffix.lower() not in (".jsonl", ".ndjson"):
        return read_table(path, ["score"])
    return [
        Row(path, line, {name: "" if value is None else str(value) for name, value in row.items()})
        for line, row in enumerate(read_rows(path), start=1)
    ]


def _matched(films: list[Row], labels: Path) -> dict[int, list[Row]]:
    """The label rows of each film, by the film's line. A label names a path's end, or a patient."""
    by_name: dict[tuple[str, ...], list[Row]] = {}
    for film in films:
        parts = _parts(film)
        names = {parts[start:] for start in range(len(parts))}
        for key in names | {(PurePosixPath(*parts).stem,), ("", row_patient(film))}:
            by_name.setdefault(key, []).append(film)
    tests: dict[int, list[Row]] = {}
    for test in read_table(labels, FILE_COLUMNS + PATIENT_COLUMNS):
        if "label" not in test.cells:
            raise test.error("there is no 'label' column or cell.")
        name = row_file(test) or row_patient(test)
        matches = by_name.get(_parts(test) or ("", name), []) if name else []
        if not matches:
            raise test.error(f"'{name}' is not in the screening results.")
        if row_file(test) and len({row_file(film) for film in matches}) > 1:
            raise test.error(f"several screened films are called {name}. Give its folder too.")
        for film in matches:
            earlier = tests.setdefault(film.line, [])
            if row_file(test) and {_result(row) for row in (*earlier, test)} >= {0, 1}:
                raise test.error(f"{name} has the opposite label in row {earlier[0].line}.")
            earlier.append(test)
    return tests


def _person(films: list[Row], tests: list[Row], more_columns: bool) -> Person:
    scores = [score for film in films if (score := _on_scale(film, "score")) is not None]
    results = [result for test in tests if (result := _result(test)) is not None]
    subgroups = {}
    for row in (*films, *tests):
        if (age := row_age(row)) is not None:
            subgroups["age"] = age_group(age)
        subgroups |= {name: row[name].lower() for name in ("sex", "site") if row[name]}
    for test in tests if more_columns else []:
        subgroups |= {
            k: cell.lower() for k, cell in test.cells.items() if cell and k not in _NOT_SUBGROUPS
        }
    return Person(max(scores, default=None), max(results, default=None), subgroups)


def age_group(age: float) -> str:
    bands = ((15, "0 to 14"), (35, "15 to 34"), (55, "35 to 54"))
    return next((name for end, name in bands if age < end), "55 and over")


def _on_scale(row: Row, column: str) -> float | None:
    value = row.number(column)
    if value is not None and not 0 <= value <= 100:
        raise row.error(f"{column} is {row[column]}, which is not between 0 and 100.")
    return value


def _result(test: Row) -> int | None:
    return None if test["label"].lower() in _UNTESTED else row_label(test)


def _parts(row: Row) -> tuple[str, ...]:
    # Our results put a quote before a name that a spreadsheet would take for a formula.
    return PurePosixPath(row_file(row).removeprefix("'")).parts
