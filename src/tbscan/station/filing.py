"""Filing a screened film: as a duplicate, or under the person it belongs to."""

from dataclasses import asdict

from tbscan.station.intake import PATIENT
from tbscan.station.job import Outcome
from tbscan.station.people import summarise
from tbscan.station.store import Record, Store

_RESULT_COLUMNS = ("score", "decision", "reason", "zones", "correction", "threshold", "model")
_IDENTITY = ("name", "birth_date", "sex")
_ID_IN_USE = "Someone with another name, birth date or sex has this ID."


def file_result(store: Store, film: Record, outcome: Outcome, *, send_on: bool) -> None:
    """One transaction, so that after a crash the film is either waiting or done."""
    # A film that cannot be decoded is known by its bytes.
    pixels = outcome.pixel_digest or film["file_digest"]
    with store.transaction() as db:
        related = store.all(
            "SELECT * FROM cases WHERE pixel_digest = ?1"
            " UNION SELECT * FROM cases WHERE uid = ?2 AND ?2 != '' ORDER BY id",
            pixels,
            film["uid"],
        )
        original = next((other for other in related if _is_copy(film, pixels, other)), None)
        if original:
            db.execute(
                "UPDATE films SET state = 'duplicate', duplicate_of = ?, folder = NULL"
                " WHERE id = ?",
                (original["id"], film["id"]),
            )
        else:
            person, id_in_use = _person_of(store, film)
            flags = [film["flag"], *(_clash(film, pixels, other) for other in related[:3])]
            flags += [_ID_IN_USE] * id_in_use
            db.execute(
                "UPDATE films SET state = 'screened', person = ?, flag = ? WHERE id = ?",
                (person, " ".join(filter(None, flags)), film["id"]),
            )
            result = asdict(outcome.result)
            age = result["age"] if film["given_age"] is None else film["given_age"]
            store.insert(
                "results",
                {"film": film["id"], "pixel_digest": pixels, "age": age}
                | {name: result[name] for name in _RESULT_COLUMNS},
            )
            if send_on:
                store.insert("outbox", {"film": film["id"]})
            summarise(store, db, person)
    if original:
        store.remove_files(film["folder"])


def _is_copy(film: Record, pixels: str, other: Record) -> bool:
    same = all(film[name] == other[name] for name in ("uid", *PATIENT))
    return same and pixels == other["pixel_digest"]


def _clash(film: Record, pixels: str, other: Record) -> str:
    if pixels != other["pixel_digest"]:
        return f"Film {other['id']} has the same UID and another picture."
    if any(film[name] != other[name] for name in PATIENT):
        return f"Film {other['id']} has the same picture and other patient details."
    return f"Film {other['id']} has the same picture and another UID."


def _person_of(store: Store, film: Record) -> tuple[int, bool]:
    """The person's number, and whether someone else has the same ID.

    In doubt it is a new person: merging two would let one's test result close the other's referral.
    """

    def could_be(person: Record) -> bool:
        pairs = ((film[name].casefold(), person[name].casefold()) for name in _IDENTITY)
        return all(ours == theirs or "" in (ours, theirs) for ours, theirs in pairs)

    same_id = store.all(
        "SELECT * FROM people WHERE patient_id = ?1 AND ?1 != ''", film["patient_id"]
    )
    matches = list(filter(could_be, same_id))
    if len(matches) > 1:
        matches = [one for one in matches if all(one[name] == film[name] for name in _IDENTITY)]
    if len(matches) == 1:
        (person,) = matches
        store.all(
            "UPDATE people SET name = ?, birth_date = ?, sex = ? WHERE id = ?",
            *(person[name] or film[name] for name in _IDENTITY),
            person["id"],
        )
        return person["id"], False
    # `calibrate` counts an ID once, so two people must not share one in the export.
    export_id = f"{film['patient_id']} (film {film['id']})" if same_id else film["patient_id"]
    details = {name: film[name] for name in ("patient_id", *_IDENTITY)}
    return store.insert("people", details | {"export_id": export_id}), bool(same_id)
