"""The HTTP API."""

import asyncio
import time
from dataclasses import asdict
from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Path, Query, Request, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, StreamingResponse
from pydantic import BaseModel, Field

from tbscan.errors import InputError
from tbscan.station import people, removal
from tbscan.station.backup import backup_pieces
from tbscan.station.export import export_csv
from tbscan.station.intake import Typed
from tbscan.station.station import Station
from tbscan.station.store import PICTURES, NotFoundError, Record

router = APIRouter()

_LONGEST_WAIT = 2.0


async def _station(request: Request) -> Station:
    return request.app.state.station


Here = Annotated[Station, Depends(_station)]
Number = Annotated[int, Path(ge=0, lt=2**63)]
Note = Annotated[str, Field(max_length=2000)]


class Reading(BaseModel, extra="forbid"):
    decision: Literal["refer", "no_referral"]
    reader: Note = ""
    note: Note = ""


class ConfirmatoryTest(BaseModel, extra="forbid"):
    result: Literal["positive", "negative"] | None
    note: Note = ""


class Purge(BaseModel, extra="forbid"):
    older_than_days: Annotated[int, Field(ge=0, le=36500)]
    confirm: bool = False


@router.get("/status")
async def status(station: Here, after: int | None = None) -> Record:
    """With `after`, waits up to two seconds for the revision to be another."""
    deadline = time.monotonic() + _LONGEST_WAIT
    while station.store.revision == after and time.monotonic() < deadline:
        await asyncio.sleep(0.03)
    return await run_in_threadpool(station.status)


@router.post("/films", status_code=202)
def upload_film(
    station: Here,
    file: UploadFile,
    patient_id: Annotated[str, Form(max_length=64)] = "",
    age: Annotated[float | None, Form(ge=0, le=120)] = None,
    sex: Annotated[Literal["", "F", "M", "O"], Form()] = "",
) -> Record:
    typed = Typed(patient_id.strip(), sex, age)
    return asdict(station.receive(file.file.read(), (file.filename or "upload")[:255], typed))


@router.get("/films/{film}")
def get_film(station: Here, film: Number) -> Record:
    return people.film_details(station.store, film)


@router.get("/films/{film}/pictures/{picture}")
def get_picture(station: Here, film: Number, picture: str) -> Response:
    store = station.store
    found = store.first("SELECT folder FROM films WHERE id = ? AND folder NOT NULL", film)
    if found and picture in PICTURES:
        path = store.files(found["folder"]) / PICTURES[picture]
        if path.exists():
            return FileResponse(path)
    raise NotFoundError(f"Film {film} has no such picture.")


@router.post("/films/{film}/readings")
def add_reading(station: Here, film: Number, reading: Reading) -> Record:
    people.add_reading(station.store, film, reading.decision, reading.reader, reading.note)
    return get_film(station, film)


@router.get("/people")
def worklist(
    station: Here,
    search: Annotated[str, Query(max_length=200)] = "",
    show: people.Filter = "all",
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    offset: Annotated[int, Query(ge=0, lt=2**63)] = 0,
) -> Record:
    return people.worklist(station.store, search, show, limit, offset)


@router.get("/people/{person}")
def get_person(station: Here, person: Number) -> Record:
    return people.person_details(station.store, person)


@router.post("/people/{person}/tests")
def add_test(station: Here, person: Number, test: ConfirmatoryTest) -> Record:
    people.add_test(station.store, person, test.result, test.note)
    return get_person(station, person)


def _confirmed(confirm: bool = False) -> None:
    if not confirm:
        raise InputError("This deletes films and their results for good. Add confirm=true.")


@router.delete("/people/{person}", dependencies=[Depends(_confirmed)])
def delete_person(station: Here, person: Number) -> Record:
    removal.delete_person(station.store, person)
    return {"deleted": person}


@router.delete("/films/{film}", dependencies=[Depends(_confirmed)])
def delete_film(station: Here, film: Number) -> Record:
    removal.delete_film(station.store, film)
    return {"deleted": film}


@router.post("/purge")
def purge(station: Here, request: Purge) -> Record:
    """Without `confirm`, only counts."""
    store, days = station.store, request.older_than_days
    films = removal.purge(store, days) if request.confirm else len(removal.purgeable(store, days))
    return {"films": films, "purged": request.confirm}


@router.get("/export.csv")
def export(station: Here) -> Response:
    pieces = export_csv(station.store)
    return StreamingResponse(pieces, media_type="text/csv", headers=_saved_as("results", "csv"))


@router.get("/backup.zip")
def backup(station: Here) -> Response:
    pieces = backup_pieces(station.store)
    return StreamingResponse(
        pieces, media_type="application/zip", headers=_saved_as("backup", "zip")
    )


def _saved_as(name: str, suffix: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="tbscan-{name}-{date.today()}.{suffix}"'}
