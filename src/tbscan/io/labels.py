"""Folders of labelled films: a labels.csv, one folder a class, or NLM's file names."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tbscan.errors import TbscanError
from tbscan.io.annotations import Annotations, Outline
from tbscan.io.discovery import find_films
from tbscan.io.table import Row, read_table

_LABELS = dict.fromkeys(("0", "0.0", "0,0", "normal", "negative", "no", "false"), 0)
_LABELS |= dict.fromkeys(("1", "1.0", "1,0", "tb", "tuberculosis", "positive", "yes", "true"), 1)
LABEL_HINT = "Use 0/1, normal/TB, negative/positive or no/yes."
FILE_COLUMNS = ("file", "filename", "file_name")
PATIENT_COLUMNS = ("patient", "patient_id", "patientid")
_OWN_COLUMNS = {*FILE_COLUMNS, *PATIENT_COLUMNS, "label", "site"}


@dataclass(frozen=True)
class LabelledFilm:
    """`patient` is empty where the labels do not say. `subgroups` has the table's other columns.

    Sites and subgroups are in lower case, so that North and north are one.
    """

    path: Path
    label: int
    site: str
    patient: str = ""
    age: float | None = None
    subgroups: Mapping[str, str] = field(default_factory=dict)
    lung_masks: tuple[Path, ...] = ()
    outline: Outline | None = None


def parse_label(text: str) -> int | None:
    return _LABELS.get(text.strip().lower())


def row_label(row: Row) -> int:
    if (label := parse_label(row["label"])) is None:
        raise row.error(f"'{row['label']}' is not a label. {LABEL_HINT}")
    return label


def row_file(row: Row) -> str:
    return next((row[column] for column in FILE_COLUMNS if row[column]), "").replace("\\", "/")


def row_patient(row: Row) -> str:
    return next((row[column].removeprefix("'") for column in PATIENT_COLUMNS if row[column]), "")


def row_age(row: Row) -> float | None:
    return (
        None
        if row["age"].lower() in ("na", "nan", "n/a", "unknown", "-", "?")
        else row.number("age")
    )


def read_labelled_films(folders: Iterable[Path]) -> list[LabelledFilm]:
    films: dict[Path, LabelledFilm] = {}
    for folder in folders:
        for film in _read_folder(folder):
            if films.setdefault(film.path.resolve(), film).label != film.label:
                raise TbscanError(f"{film.path} is labelled both normal and TB. Correct one.")
    return list(films.values())


def _read_folder(given: Path) -> list[LabelledFilm]:
    if not given.exists():
        raise TbscanError(f"There is no folder at {given}.")
    folder = given.parent if given.is_file() else given
    tables = [path for path in folder.iterdir() if path.name.lower() == "labels.csv"]
    table = given if given.is_file() else next(iter(tables), None)
    films = _from_table(table) if table else _from_names(folder)
    if not films:
        raise TbscanError(f"{given} has no labelled films.")
    beside = Annotations(folder)
    return [
        replace(film, lung_masks=beside.lung_masks(film.path), outline=beside.outline(film.path))
        for film in films
    ]


def _from_table(table: Path) -> list[LabelledFilm]:
    folder = table.parent
    by_name: dict[str, list[Path]] = {}
    for path in _film_files(folder):
        for name in {path.name.lower(), path.stem.lower()}:
            by_name.setdefault(name, []).append(path)
    films: dict[Path, tuple[int, LabelledFilm]] = {}
    for row in read_table(table, FILE_COLUMNS):
        if "label" not in row.cells:
            raise row.error("there is no 'label' column or cell.")
        film = LabelledFilm(
            path=_locate(row, folder, by_name),
            label=row_label(row),
            site=row["site"].lower() or folder.resolve().name,
            patient=row_patient(row),
            age=row_age(row),
            subgroups={
                name: cell.lower() for name, cell in row.cells.items() if name not in _OWN_COLUMNS
            },
        )
        line, earlier = films.setdefault(film.path.resolve(), (row.line, film))
        if earlier.label != film.label:
            raise row.error(f"{row_file(row)} has the opposite label in row {line}.")
    return [film for _, film in films.values()]


def _locate(row: Row, folder: Path, by_name: Mapping[str, list[Path]]) -> Path:
    name = row_file(row)
    if "\0" not in name and len(name) < 250 and (folder / name).is_file():
        return folder / name
    matches = by_name.get(name.lower(), [])
    if len(matches) > 1:
        raise row.error(f"several files are called {name}. Give its folder and suffix too.")
    if not matches:
        raise row.error(f"there is no file '{name}' in {folder}.")
    return matches[0]


def _from_names(folder: Path) -> list[LabelledFilm]:
    films = []
    for path in _film_files(folder):
        folders = path.relative_to(folder).parts[:-1]
        # Numbered folders are as often patients or batches as classes, so only words count.
        by_folder = {parse_label(name) for name in folders if name.isalpha()} - {None}
        nlm = re.fullmatch(r".+_([01])", path.stem)
        # A plain `_1` is as often a second film of a patient, so a class folder outranks it.
        by_name = {int(nlm[1])} if nlm and (not by_folder or "CXR_" in path.stem) else set()
        labels = by_folder | by_name
        if not labels:
            raise TbscanError(
                f"{path} has no label. Add a labels.csv with the columns file and label, sort the "
                "films into normal/ and tb/, or end their names in _0 and _1."
            )
        if len(labels) > 1:
            raise TbscanError(f"{path} is labelled both normal and TB by its folders and name.")
        films.append(_with_nlm_reading(LabelledFilm(path, int(1 in labels), folder.resolve().name)))
    return films


def _with_nlm_reading(film: LabelledFilm) -> LabelledFilm:
    """NLM keeps age, sex and repeat patients in a short text file for each film."""
    reading = film.path.parent.parent / "ClinicalReadings" / f"{film.path.stem}.txt"
    if not reading.is_file():
        return film
    text = reading.read_text("latin-1")
    age = re.search(r"(\d+) ?(y|month|day)", text, re.IGNORECASE)
    sex = re.search(r"Sex: *([MF])|\b([mf])(?:emale|ale)", text, re.IGNORECASE)
    return replace(
        film,
        patient=min([film.path.stem, *re.findall(r"same pt as (\w+_[01])", text)]),
        age=float(age[1]) / {"y": 1, "month": 12, "day": 365}[age[2].lower()] if age else None,
        subgroups={"sex": (sex[1] or sex[2]).lower()} if sex else {},
    )


def _film_files(folder: Path) -> list[Path]:
    return [found.path for found in find_films([folder]) if not found.skip]
