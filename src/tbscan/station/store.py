"""The station's folder: its database, and a private folder of files for each film."""

import os
import shutil
import sqlite3
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import platformdirs

from tbscan.errors import TbscanError
from tbscan.io.atomic import write_atomically
from tbscan.station.schema import open_database

DATABASE = "station.sqlite"
# The files in a film's folder.
ORIGINAL = "original"
PICTURES = {"film": "film.jpg", "lungs": "lungs.png", "heat": "heat.png"}
DICOM_RESULTS = ("overlay.dcm", "report.dcm")

Record = dict[str, Any]


class NotFoundError(TbscanError):
    pass


def default_folder() -> Path:
    return platformdirs.user_data_path("tbscan", appauthor=False) / "station"


def timestamp(moment: datetime | None = None) -> str:
    return f"{moment or datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def claim_folder(folder: Path) -> None:
    """Make `folder` this user's alone. One that holds other things is not taken over."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    others = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "lost+found"))]
    if others and not (folder / DATABASE).exists():
        raise TbscanError(f"{folder} holds other files and no station. Give an empty folder.")
    folder.chmod(0o700)


class Store:
    """Safe to share between threads. `revision` rises with every change."""

    def __init__(self, folder: Path, *, create: bool = True) -> None:
        self.folder = folder.absolute()
        self.database = self.folder / DATABASE
        if not create and not self.database.exists():
            raise TbscanError(f"There is no station in {folder}. Name its folder with --data.")
        claim_folder(self.folder)
        # SQLite gives its journal files the permissions of the database.
        if not self.database.exists():
            self.database.touch(mode=0o600)
        self._db = open_database(self.database)
        self._lock = threading.RLock()
        self.revision = 0

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def all(self, sql: str, *values: Any) -> list[Record]:
        with self._lock:
            return self._db.execute(sql, values).fetchall()

    def first(self, sql: str, *values: Any) -> Record | None:
        return next(iter(self.all(f"{sql} LIMIT 1", *values)), None)

    def count(self, rows: str, *values: Any) -> int:
        """`rows` is what follows FROM."""
        return self.all(f"SELECT count(*) AS count FROM {rows}", *values)[0]["count"]

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield self._db
            self.revision += 1

    def insert(self, table: str, values: Mapping[str, Any]) -> int:
        """Call it inside a transaction. Returns the new row's id."""
        names, marks = ", ".join(values), ", ".join("?" * len(values))
        sql = f"INSERT INTO {table} ({names}) VALUES ({marks})"
        return self._db.execute(sql, list(values.values())).lastrowid or 0

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.folder).free

    def files(self, folder: str) -> Path:
        return self.folder / "films" / folder[:2] / folder

    def keep_original(self, content: bytes) -> str:
        """Returns the folder's name, which owes nothing to what the sender wrote."""
        name = uuid.uuid4().hex
        files = self.files(name)
        try:
            write_atomically(files / ORIGINAL, content)
            for folder in (files, *files.parents[:3]):
                _sync_entries(folder)
        except OSError:
            self.remove_files(name)
            raise
        return name

    def remove_files(self, folder: str) -> None:
        if self.files(folder).exists():
            shutil.rmtree(self.files(folder))


def _sync_entries(folder: Path) -> None:
    """A new file survives a power cut only if the folders that lead to it do."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
