"""The worklist, and what readers and the laboratory add to it."""

import sqlite3
from typing import Literal

from tbscan.station.store import PICTURES, NotFoundError, Record, Store, timestamp

Filter = Literal["all", "awaiting_reading", "awaiting_test", "flagged"]

_MOST_URGENT_FIRST = ("refer", "review", "no_referral")
_PERSON = (
    "id, patient_id, name, birth_date, sex, age, film_count, last_received, score, decision, test,"
    " flagged, awaiting_reading, awaiting_test"
)
_CASE = (
    "id, person, state, received, source, uid, age, flag, score, decision, reader_decision, reason,"
    " zones, correction, threshold, model, folder"
)


def summarise(store: Store, db: sqlite3.Connection, person: int) -> None:
    """Bring a person's worklist row up to date, inside the transaction that changed it.

    Every film counts, so a retake cancels neither a referral nor a film that needs reading.
    """
    films = store.all("SELECT * FROM cases WHERE person = ? ORDER BY id", person)
    decisions = [film["reader_decision"] or film["decision"] for film in films]
    untested = [
        decision for film, decision in zip(films, decisions, strict=True) if not film["label"]
    ]
    summary = {
        "search": " ".join({f"{film['patient_id']} {film['name']}".casefold() for film in films}),
        "age": next((film["age"] for film in reversed(films) if film["age"] is not None), None),
        "film_count": len(films),
        "last_film": films[-1]["id"],
        "last_received": films[-1]["received"],
        "score": max((film["score"] for film in films if film["score"] is not None), default=None),
        "decision": min(decisions, key=_MOST_URGENT_FIRST.index),
        "test": next((film["label"] for film in reversed(films) if film["label"]), None),
        # A reader who has looked at a flagged film has dealt with it.
        "flagged": any(film["flag"] and not film["reader_decision"] for film in films),
        "awaiting_reading": "review" in decisions,
        "awaiting_test": "refer" in untested,
    }
    changes = ", ".join(f"{name} = ?" for name in summary)
    db.execute(f"UPDATE people SET {changes} WHERE id = ?", [*summary.values(), person])


def worklist(store: Store, search: str, show: Filter, limit: int, offset: int) -> Record:
    """Latest arrival first. Every word of `search` must be in the ID or the name."""
    words = search.casefold().split()
    conditions = ["1" if show == "all" else show, *["instr(search, ?)"] * len(words)]
    chosen = f"people WHERE {' AND '.join(conditions)}"
    people = store.all(
        f"SELECT {_PERSON} FROM {chosen} ORDER BY last_film DESC LIMIT ? OFFSET ?",
        *words,
        limit,
        offset,
    )
    return {"total": store.count(chosen, *words), "people": people}


def counts(store: Store) -> dict[str, int]:
    shown = ("awaiting_reading", "awaiting_test", "flagged")
    return {"all": store.count("people")} | {
        show: store.count(f"people WHERE {show}") for show in shown
    }


def person_details(store: Store, person: int) -> Record:
    found = store.first(f"SELECT {_PERSON} FROM people WHERE id = ?", person)
    if found is None:
        raise NotFoundError(f"There is no person {person}.")
    films = store.all("SELECT id FROM films WHERE person = ? ORDER BY id", person)
    tests = store.all(
        "SELECT entered, result, note FROM tests WHERE person = ? ORDER BY id", person
    )
    return found | {"films": [film_details(store, film["id"]) for film in films], "tests": tests}


def film_details(store: Store, film: int) -> Record:
    """A film that is waiting, or was a duplicate, has only its state."""
    arrival = store.first("SELECT id, state, duplicate_of FROM films WHERE id = ?", film)
    if arrival is None:
        raise NotFoundError(f"There is no film {film}.")
    case = store.first(f"SELECT {_CASE} FROM cases WHERE id = ?", film)
    if case is None:
        return arrival
    folder = case.pop("folder")
    return case | {
        "purged": folder is None,
        "pictures": [
            name
            for name, file in PICTURES.items()
            if folder and (store.files(folder) / file).exists()
        ],
        "readings": store.all(
            "SELECT entered, decision, reader, note FROM readings WHERE film = ? ORDER BY id", film
        ),
    }


def add_reading(store: Store, film: int, decision: str, reader: str, note: str) -> None:
    with store.transaction() as db:
        case = store.first("SELECT person FROM cases WHERE id = ?", film)
        if case is None:
            raise NotFoundError(f"There is no screened film {film}.")
        entry = {"entered": timestamp(), "decision": decision, "reader": reader, "note": note}
        store.insert("readings", entry | {"film": film})
        summarise(store, db, case["person"])


def add_test(store: Store, person: int, result: str | None, note: str) -> None:
    """For the films since the last test. A `result` of None withdraws that test."""
    with store.transaction() as db:
        found = store.first("SELECT id AS person, last_film FROM people WHERE id = ?", person)
        if found is None:
            raise NotFoundError(f"There is no person {person}.")
        if result is None:
            last = "SELECT last_film FROM standing_tests WHERE person = ? ORDER BY last_film DESC"
            found |= store.first(last, person) or {}
        store.insert("tests", found | {"entered": timestamp(), "result": result, "note": note})
        summarise(store, db, person)
