"""Taking a film in, from the page or from an X-ray machine."""

import hashlib
import io
import sqlite3
from dataclasses import asdict, dataclass

from tbscan.errors import InputError, SkippedInputError, TbscanError
from tbscan.io.radiograph import OUR_NAME
from tbscan.report.dicom_source import read_header
from tbscan.station.store import Store, timestamp

MAX_FILM_BYTES = 500_000_000
# Left for the pictures and results of films already accepted, and for readers' entries.
RESERVE_BYTES = 200_000_000

# What two films must agree on to be of the same patient.
PATIENT = ("patient_id", "name", "birth_date", "sex", "given_age")


class DiskFullError(TbscanError):
    pass


class TooLargeError(InputError):
    def __init__(self) -> None:
        super().__init__(f"The file is over the limit of {MAX_FILM_BYTES // 10**6} MB.")


@dataclass(frozen=True)
class Typed:
    """What was typed with an upload. It takes the place of what the film's header says."""

    patient_id: str = ""
    sex: str = ""
    given_age: float | None = None


@dataclass(frozen=True)
class Receipt:
    film: int
    duplicate: bool


def take_in(store: Store, content: bytes, source: str, typed: Typed | None = None) -> Receipt:
    """When this returns, the film is on the disk and will be screened, come what may."""
    if len(content) > MAX_FILM_BYTES:
        raise TooLargeError
    film = _describe(content, typed or Typed())
    if known := _already_here(store, film):
        return known
    if store.free_bytes() < len(content) + RESERVE_BYTES:
        raise DiskFullError("The station's disk is full. Purge old films, then send this again.")
    folder = None
    try:
        folder = store.keep_original(content)
        with store.transaction():
            row = film | {"received": timestamp(), "source": source, "folder": folder}
            return Receipt(store.insert("films", row), duplicate=False)
    except (OSError, sqlite3.OperationalError) as error:
        if folder:
            store.remove_files(folder)
        raise DiskFullError(f"The film could not be stored: {error}.") from error


def _describe(content: bytes, typed: Typed) -> dict:
    header = read_header(io.BytesIO(content)) or {}
    if header.get("Manufacturer") == OUR_NAME:
        raise SkippedInputError("This is one of tbscan's own results, not a film.")
    sex = header.get("PatientSex", "").upper()
    film = {
        "file_digest": hashlib.sha256(content).hexdigest(),
        "uid": header.get("SOPInstanceUID", ""),
        "patient_id": header.get("PatientID", ""),
        "name": " ".join(header.get("PatientName", "").replace("^", " ").split()),
        "birth_date": header.get("PatientBirthDate", ""),
        "sex": sex if sex in ("F", "M", "O") else "",
        "given_age": None,
        "flag": "",
    }
    if typed.patient_id and film["patient_id"] not in ("", typed.patient_id):
        film["flag"] = f"The film's own header has another ID: {film['patient_id']}."
    return film | {name: value for name, value in asdict(typed).items() if value not in ("", None)}


def _already_here(store: Store, film: dict) -> Receipt | None:
    """The very same file. Other encodings of it are recognised once they are decoded."""
    for other in store.all("SELECT * FROM films WHERE file_digest = ?", film["file_digest"]):
        if all(other[name] == film[name] for name in PATIENT):
            return Receipt(other["duplicate_of"] or other["id"], duplicate=True)
    return None
