import sqlite3
from contextlib import closing

import pytest

from tbscan.batch.lock import sole_writer
from tbscan.errors import TbscanError
from tbscan.station.backup import restore_backup, write_backup
from tbscan.station.people import add_reading, add_test
from tbscan.station.store import DATABASE, Store
from tests.clinic import tbscan


def content(folder):
    with closing(sqlite3.connect(folder / DATABASE)) as db:
        tables = list(db.iterdump())
    files = {path.relative_to(folder): path.read_bytes() for path in folder.glob("films/*/*/*")}
    return tables, files


@pytest.fixture
def backup(store, add_film, tmp_path):
    film = add_film(80, "A", send_on=True)
    add_reading(store, film["id"], "refer", "Dr N", "")
    add_test(store, film["person"], "positive", "")
    add_film(None, "B")
    write_backup(store.folder, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def test_the_commands_bring_back_every_row_and_file(store, add_film, tmp_path):
    add_film(80, "A")
    assert tbscan("station", "backup", tmp_path / "b.zip", "--data", store.folder).returncode == 0
    assert (
        tbscan("station", "restore", tmp_path / "b.zip", "--data", tmp_path / "new").returncode == 0
    )
    assert content(tmp_path / "new") == content(store.folder)
    assert len(content(tmp_path / "new")[1]) == 1


def test_a_station_is_only_ever_set_aside(store, add_film, backup):
    saved = content(store.folder)
    add_film(10, "since the backup")
    later = content(store.folder)
    store.close()
    with pytest.raises(TbscanError, match="--overwrite"):
        restore_backup(backup, store.folder)
    with sole_writer(store.database), pytest.raises(TbscanError, match="Stop it first"):
        restore_backup(backup, store.folder, overwrite=True)
    aside = restore_backup(backup, store.folder, overwrite=True)
    assert (content(store.folder), content(aside)) == (saved, later)


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole.replace(b"film after", b"film later"),
    ],
    ids=["cut short", "changed"],
)
def test_a_damaged_backup_changes_nothing(store, backup, damage):
    before = content(store.folder)
    backup.write_bytes(damage(backup.read_bytes()))
    with pytest.raises(TbscanError, match="damaged"):
        restore_backup(backup, store.folder, overwrite=True)
    assert content(store.folder) == before


def test_a_mistyped_folder_is_not_backed_up_as_an_empty_station(tmp_path):
    with pytest.raises(TbscanError, match="no station"):
        write_backup(tmp_path / "typo", tmp_path / "backup.zip")


def test_a_database_from_a_later_release_is_refused(store):
    store.all("PRAGMA user_version = 99")
    with pytest.raises(TbscanError, match="version 99"):
        Store(store.folder)


def test_a_folder_with_other_files_is_not_taken_over(tmp_path):
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(TbscanError, match="other files"):
        Store(tmp_path)
