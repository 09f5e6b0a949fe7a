"""The screening report: a worklist, and every film with its lung outline and heat map."""

import json
import math
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from tbscan.batch.rows import Row, storable
from tbscan.errors import TbscanError
from tbscan.io.atomic import refuse_to_replace
from tbscan.report.film_result import DECISION_WORDS
from tbscan.report.page import data_uri, write_page

FORMAT_VERSION = 1
ROWS_A_WORKLIST = 5000
FILMS_A_PAGE = 100

_URGENT_FIRST = "ORDER BY score IS NOT NULL, score DESC, file"
_LATER_PAGE = re.compile(r"(worklist|films)-\d+\.html")


class ScreeningReport:
    """Collects rows and pictures on disk, so that memory stays flat and a batch can resume."""

    def __init__(self, folder: Path, *, resume: bool, overwrite: bool) -> None:
        self.folder, self._resume = folder, resume
        self._pictures = folder / ".pictures.sqlite"
        continues = resume and self._pictures.exists()
        refuse_to_replace(folder / "index.html", overwrite=overwrite or continues)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Writes the pages at the end, and after Ctrl-C those for the films so far."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if not self._resume:
            self._pictures.unlink(missing_ok=True)
        self._db = sqlite3.connect(self._pictures, check_same_thread=False)
        try:
            self._prepare()
            yield
        except (KeyboardInterrupt, GeneratorExit):
            self._write_pages(interrupted=True)
            raise
        except sqlite3.Error as error:
            raise TbscanError(f"Cannot keep the report in {self._pictures}: {error}.") from error
        else:
            self._write_pages(interrupted=False)
        finally:
            self._db.close()

    def add(self, row: Row, picture: bytes | None) -> None:
        """`picture` is a JPEG."""
        with self._db:
            self._db.execute("REPLACE INTO rows VALUES (?, ?, ?, ?)", _record(row))
            self._db.execute("REPLACE INTO pictures VALUES (?, ?)", (_picture_key(row), picture))

    def start_from(self, earlier: Iterable[Row]) -> None:
        """The results file says which rows a resumed batch has. Their pictures are still here."""
        with self._db:
            self._db.execute("DELETE FROM rows")
            self._db.executemany("REPLACE INTO rows VALUES (?, ?, ?, ?)", map(_record, earlier))

    def _prepare(self) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise TbscanError(f"{self.folder} is from a newer tbscan. Upgrade to continue it.")
        self._db.executescript(
            f"""
            CREATE TABLE IF NOT EXISTS rows (file TEXT PRIMARY KEY, score REAL, decision, json);
            CREATE TABLE IF NOT EXISTS pictures (key TEXT PRIMARY KEY, jpeg BLOB);
            PRAGMA user_version = {FORMAT_VERSION};
            """
        )

    def _write_pages(self, *, interrupted: bool) -> None:
        # Pages left by a longer, earlier report would pass for part of this one.
        for page in self.folder.iterdir():
            if _LATER_PAGE.fullmatch(page.name):
                page.unlink()
        counts = dict(self._db.execute("SELECT decision, count(*) FROM rows GROUP BY decision"))
        total = sum(counts.values())
        shared = {
            "counts": counts,
            "total": total,
            "interrupted": interrupted,
            "words": DECISION_WORDS,
            "written": f"{datetime.now():%Y-%m-%d %H:%M}",
            "worklists": math.ceil(total / ROWS_A_WORKLIST),
            "film_pages": math.ceil(total / FILMS_A_PAGE),
            "films_a_page": FILMS_A_PAGE,
            "rows_a_worklist": ROWS_A_WORKLIST,
        }
        for number, rows in self._pages(ROWS_A_WORKLIST):
            # A small batch is one file, which can be mailed or printed whole.
            films = self._with_pictures(rows) if total <= FILMS_A_PAGE else []
            name = "index.html" if number == 1 else f"worklist-{number}.html"
            values = {"number": number, "rows": rows, "films": films}
            write_page(self.folder / name, "screen_worklist.html", **shared, **values)
        for number, rows in self._pages(FILMS_A_PAGE) if total > FILMS_A_PAGE else ():
            values = {"number": number, "films": self._with_pictures(rows)}
            write_page(
                self.folder / f"films-{number}.html", "screen_films.html", **shared, **values
            )

    def _pages(self, size: int) -> Iterator[tuple[int, list[dict[str, Any]]]]:
        cursor = self._db.execute(f"SELECT json FROM rows {_URGENT_FIRST}")
        for index, found in enumerate(iter(lambda: cursor.fetchmany(size), [])):
            ranked = enumerate(found, start=index * size + 1)
            yield index + 1, [json.loads(text) | {"rank": rank} for rank, (text,) in ranked]

    def _with_pictures(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        def picture(row: Row) -> str:
            found = self._db.execute("SELECT jpeg FROM pictures WHERE key = ?", [_picture_key(row)])
            (jpeg,) = found.fetchone() or (None,)
            return data_uri(jpeg, "image/jpeg") if jpeg else ""

        return [row | {"picture": picture(row)} for row in rows]


def _record(row: Row) -> tuple[str, float | None, str, str]:
    numbers = {
        name: None if row[name] in (None, "") else float(row[name])
        for name in ("score", "age", "threshold")
    }
    return storable(row["file"]), numbers["score"], row["decision"], json.dumps({**row, **numbers})


def _picture_key(row: Row) -> str:
    """With the model in it, so that no row is ever shown with another model's heat map."""
    return storable(f"{row['model']} {row['file']}")
