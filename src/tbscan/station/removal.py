"""Purging old films, which keeps their results, and deleting, which keeps nothing."""

from datetime import UTC, datetime, timedelta

from tbscan.station.people import summarise
from tbscan.station.store import NotFoundError, Record, Store, timestamp


def purgeable(store: Store, older_than_days: int) -> list[Record]:
    """Films that await a reader or the PACS are still needed."""
    return store.all(
        "SELECT id, folder FROM cases WHERE folder IS NOT NULL AND received <= ?"
        " AND coalesce(reader_decision, decision) != 'review'"
        " AND id NOT IN (SELECT film FROM outbox)",
        timestamp(datetime.now(UTC) - timedelta(days=older_than_days)),
    )


def purge(store: Store, older_than_days: int) -> int:
    films = purgeable(store, older_than_days)
    # Files go first: that works on a full disk, and a crash leaves none that nothing lists.
    for film in films:
        store.remove_files(film["folder"])
    with store.transaction() as db:
        db.executemany("UPDATE films SET folder = NULL WHERE id = :id", films)
    return len(films)


def delete_person(store: Store, person: int) -> None:
    _delete(store, "person", person)


def delete_film(store: Store, film: int) -> None:
    """For a film entered under the wrong ID. A person goes with their last film."""
    _delete(store, "id", film)


def _delete(store: Store, column: str, number: int) -> None:
    with store.transaction() as db:
        films = store.all(f"SELECT id, person, folder FROM cases WHERE {column} = ?", number)
        if not films:
            raise NotFoundError("There is nothing to delete under this number.")
        for folder in filter(None, (film["folder"] for film in films)):
            store.remove_files(folder)
        db.executemany("DELETE FROM films WHERE id = :id", films)
        person = films[0]["person"]
        if store.count("films WHERE person = ?", person):
            summarise(store, db, person)
        else:
            db.execute("DELETE FROM people WHERE id = ?", [person])
    # The journal still holds the old pages.
    store.all("PRAGMA wal_checkpoint(TRUNCATE)")
