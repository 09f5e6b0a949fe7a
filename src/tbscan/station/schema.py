"""The database's tables. A release that changes them appends a step to MIGRATIONS."""

import sqlite3
from pathlib import Path

from tbscan.errors import TbscanError

_VERSION_1 = """
CREATE TABLE settings (name TEXT PRIMARY KEY, json TEXT NOT NULL);

-- What arrived. `state` goes from 'waiting' to 'screened' or 'duplicate'.
CREATE TABLE films (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    received TEXT NOT NULL,
    source TEXT NOT NULL,
    folder TEXT,
    file_digest TEXT NOT NULL,
    uid TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    name TEXT NOT NULL,
    birth_date TEXT NOT NULL,
    sex TEXT NOT NULL,
    given_age REAL,
    flag TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting',
    duplicate_of INTEGER REFERENCES films ON DELETE CASCADE,
    person INTEGER REFERENCES people ON DELETE CASCADE
);
CREATE INDEX films_by_content ON films (file_digest);
CREATE INDEX films_by_uid ON films (uid);
CREATE INDEX films_by_person ON films (person);
CREATE INDEX films_by_original ON films (duplicate_of) WHERE duplicate_of IS NOT NULL;
CREATE INDEX films_waiting ON films (id) WHERE state = 'waiting';

-- What the software decided.
CREATE TABLE results (
    film INTEGER PRIMARY KEY REFERENCES films ON DELETE CASCADE,
    pixel_digest TEXT NOT NULL,
    age REAL,
    score REAL,
    decision TEXT NOT NULL,
    reason TEXT NOT NULL,
    zones TEXT NOT NULL,
    correction TEXT NOT NULL,
    threshold REAL NOT NULL,
    model TEXT NOT NULL
);
CREATE INDEX results_by_pixels ON results (pixel_digest);

-- What readers decided. The latest counts.
CREATE TABLE readings (
    id INTEGER PRIMARY KEY,
    film INTEGER NOT NULL REFERENCES films ON DELETE CASCADE,
    entered TEXT NOT NULL,
    decision TEXT NOT NULL,
    reader TEXT NOT NULL,
    note TEXT NOT NULL
);
CREATE INDEX readings_by_film ON readings (film);

-- Confirmatory tests. Each is for the person's films up to `last_film` that had no test before.
CREATE TABLE tests (
    id INTEGER PRIMARY KEY,
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    entered TEXT NOT NULL,
    result TEXT,
    note TEXT NOT NULL,
    last_film INTEGER NOT NULL
);
CREATE INDEX tests_by_person ON tests (person);

-- From `search` on, the columns summarise the tables above, so that the worklist needs no join.
CREATE TABLE people (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    patient_id TEXT NOT NULL,
    name TEXT NOT NULL,
    birth_date TEXT NOT NULL,
    sex TEXT NOT NULL,
    export_id TEXT,
    search TEXT,
    age REAL,
    film_count INTEGER,
    last_film INTEGER,
    last_received TEXT,
    score REAL,
    decision TEXT,
    test TEXT,
    flagged INTEGER,
    awaiting_reading INTEGER,
    awaiting_test INTEGER
);
CREATE INDEX people_by_id ON people (patient_id);
CREATE INDEX people_by_arrival ON people (last_film);
CREATE INDEX people_awaiting_reading ON people (last_film) WHERE awaiting_reading;
CREATE INDEX people_awaiting_test ON people (last_film) WHERE awaiting_test;
CREATE INDEX people_flagged ON people (last_film) WHERE flagged;

-- Results that the PACS has yet to accept.
CREATE TABLE outbox (
    film INTEGER PRIMARY KEY REFERENCES films ON DELETE CASCADE,
    attempts INTEGER NOT NULL DEFAULT 0
);

-- An entry with no new film since the last one corrects or withdraws that one.
CREATE VIEW standing_tests AS
SELECT * FROM tests AS test WHERE result IS NOT NULL AND id = (
    SELECT max(id) FROM tests WHERE person = test.person AND last_film = test.last_film
);

CREATE VIEW cases AS
SELECT films.*, results.*, (
    SELECT decision FROM readings WHERE readings.film = films.id ORDER BY id DESC LIMIT 1
) AS reader_decision, (
    SELECT result FROM standing_tests AS test
    WHERE test.person = films.person AND last_film >= films.id ORDER BY last_film LIMIT 1
) AS label
FROM films JOIN results ON results.film = films.id;

CREATE TRIGGER results_never_change BEFORE UPDATE ON results
BEGIN SELECT raise(ABORT, 'past decisions never change'); END;
CREATE TRIGGER readings_never_change BEFORE UPDATE ON readings
BEGIN SELECT raise(ABORT, 'past decisions never change'); END;
"""

MIGRATIONS = (_VERSION_1,)


def open_database(path: Path) -> sqlite3.Connection:
    """Creates the database, or brings it up to date. The caller keeps threads apart."""
    db = sqlite3.connect(path, timeout=30, check_same_thread=False)
    try:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            db.close()
            raise TbscanError(f"{path} has format version {version}. Upgrade tbscan to open it.")
        # FULL: a commit has reached the disk. secure_delete: deleted names are overwritten.
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
        )
        for number, step in enumerate(MIGRATIONS[version:], start=version + 1):
            db.executescript(f"BEGIN; {step}; PRAGMA user_version = {number}; COMMIT;")
    except sqlite3.Error as error:
        db.close()
        raise TbscanError(
            f"Cannot open the database {path}: {error}. If it is damaged, restore a backup."
        ) from error
    db.row_factory = lambda cursor, row: {
        column[0]: value for column, value in zip(cursor.description, row, strict=True)
    }
    return db
