"""The whole station as one zip file, and back."""

import io
import json
import os
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from tbscan.batch.lock import sole_writer
from tbscan.errors import TbscanError
from tbscan.io.atomic import refuse_to_replace
from tbscan.station.schema import open_database
from tbscan.station.store import DATABASE, Store, claim_folder

FORMAT_VERSION = 1
_MANIFEST = "backup.json"
_CONTENT = (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm", "films", "models")


class _Pieces(io.RawIOBase):
    """Holds what the zip writer has written, until it is taken."""

    def __init__(self) -> None:
        self._written: list[bytes] = []

    def write(self, content: bytes) -> int:  # type: ignore[override]
        self._written.append(bytes(content))
        return len(content)

    def take(self) -> bytes:
        taken, self._written = self._written, []
        return b"".join(taken)


def backup_pieces(store: Store) -> Iterator[bytes]:
    """The zip file's content, a film at a time. The station may go on working meanwhile."""
    pieces = _Pieces()
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as snapshot:
        with closing(sqlite3.connect(store.database)) as live:
            live.backup(snapshot)
        folders = snapshot.execute("SELECT folder FROM films WHERE folder NOT NULL").fetchall()
        database = snapshot.serialize()
    with zipfile.ZipFile(pieces, "w", strict_timestamps=False) as archive:
        archive.writestr(_MANIFEST, json.dumps({"format_version": FORMAT_VERSION}))
        archive.writestr(DATABASE, database)
        for folder in [store.folder / "models", *(store.files(name) for (name,) in folders)]:
            # A film may be purged or deleted after the snapshot.
            with suppress(FileNotFoundError):
                for path in folder.glob("[!.]*"):
                    archive.write(path, path.relative_to(store.folder))
            yield pieces.take()
    yield pieces.take()


def write_backup(folder: Path, target: Path, *, overwrite: bool = False) -> None:
    refuse_to_replace(target, overwrite=overwrite)
    target.parent.mkdir(parents=True, exist_ok=True)
    with (
        closing(Store(folder, create=False)) as store,
        tempfile.TemporaryDirectory(prefix=".backup-", dir=target.parent) as scratch,
    ):
        partial = Path(scratch, target.name)
        partial.touch(mode=0o600)
        with partial.open("wb") as file:
            file.writelines(backup_pieces(store))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)


def restore_backup(source: Path, folder: Path, *, overwrite: bool = False) -> Path | None:
    """A station that was in `folder` is moved aside, never deleted. Returns where to."""
    claim_folder(folder)
    occupied = (folder / DATABASE).exists()
    if occupied and not overwrite:
        raise TbscanError(f"{folder} holds a station. Add --overwrite to set that one aside.")
    with (
        sole_writer(folder / DATABASE),
        tempfile.TemporaryDirectory(prefix=".restore-", dir=folder) as scratch,
    ):
        _unpack(source, Path(scratch))
        aside = folder / f"replaced-{datetime.now():%Y%m%d-%H%M%S}" if occupied else None
        if aside:
            aside.mkdir(mode=0o700)
            _move_content(folder, aside)
        _move_content(Path(scratch), folder)
    return aside


def _unpack(source: Path, folder: Path) -> None:
    if not source.is_file():
        raise TbscanError(f"There is no backup file at {source}.")
    try:
        with zipfile.ZipFile(source) as archive:
            if json.loads(archive.read(_MANIFEST))["format_version"] > FORMAT_VERSION:
                raise TbscanError(f"{source} is from a newer tbscan. Upgrade to restore it.")
            archive.getinfo(DATABASE)
            archive.extractall(folder)
        with closing(open_database(folder / DATABASE)) as db:
            if (verdict := db.execute("PRAGMA quick_check").fetchone()["quick_check"]) != "ok":
                raise ValueError(verdict)
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError, sqlite3.Error) as error:
        raise TbscanError(f"{source} is damaged or is not a station backup ({error}).") from error
    for path in folder.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)


def _move_content(source: Path, target: Path) -> None:
    for name in _CONTENT:
        if (source / name).exists():
            (source / name).rename(target / name)
