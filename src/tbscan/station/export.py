"""Every result as CSV, in the form that `tbscan calibrate` reads."""

from collections.abc import Iterator

from tbscan.batch.rows import VERSION_COLUMN, csv_line, versioned
from tbscan.station.store import Store

# Names and birth dates stay on the station. `decision` is the software's.
_COLUMNS = {
    "file": "'film-' || cases.id",
    "patient_id": "export_id",
    "age": "cases.age",
    "sex": "people.sex",
    "score": "cases.score",
    "decision": "cases.decision",
    "reason": "reason",
    "threshold": "threshold",
    "model": "model",
    "label": "label",
    "reader_decision": "reader_decision",
    "final_decision": "coalesce(reader_decision, cases.decision)",
    "zones": "zones",
    "correction": "correction",
    "received": "received",
    "source": "source",
    "flag": "flag",
}


def export_csv(store: Store) -> Iterator[str]:
    """In pieces, so that the station goes on working meanwhile."""
    yield csv_line([*_COLUMNS, VERSION_COLUMN])
    selected = ", ".join(f"{value} AS {name}" for name, value in _COLUMNS.items())
    last = 0
    while rows := store.all(
        f"SELECT cases.id, {selected} FROM cases JOIN people ON people.id = person"
        " WHERE cases.id > ? ORDER BY cases.id LIMIT 1000",
        last,
    ):
        yield "".join(csv_line(versioned(row, _COLUMNS).values()) for row in rows)
        last = rows[-1]["id"]
