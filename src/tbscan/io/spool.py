"""A collection too large for memory."""

import pickle
import sqlite3
import weakref
from collections.abc import Iterator
from itertools import groupby
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Spool(Generic[Item]):
    """Items in the order of their keys, in a private file that goes when the spool does."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.executescript("CREATE TABLE items (key, item); CREATE INDEX keys ON items (key)")

    def add(self, key: str, item: Item) -> None:
        row = key.encode(errors="surrogatepass"), pickle.dumps(item)
        self._db.execute("INSERT INTO items VALUES (?, ?)", row)

    def groups(self) -> Iterator[list[Item]]:
        """The items that share a key, in the order in which they came."""
        rows = self._db.execute("SELECT key, item FROM items ORDER BY key, rowid")
        for _, group in groupby(rows, lambda row: row[0]):
            yield [pickle.loads(item) for _, item in group]

    def __iter__(self) -> Iterator[Item]:
        return (item for group in self.groups() for item in group)

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM items").fetchone()[0])
