"""Screens the films that are waiting, whether they arrived just now or before a crash."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from tbscan.api.screen_job import unread
from tbscan.batch.pool import WorkerPool
from tbscan.errors import InputError
from tbscan.io.atomic import write_atomically
from tbscan.station.filing import file_result
from tbscan.station.job import Outcome, Request, StationJob
from tbscan.station.store import DICOM_RESULTS, ORIGINAL, Record, Store

log = logging.getLogger(__name__)

_TIMEOUT = 120
_SECONDS_BEFORE_RETRY = 5


class ScreeningQueue:
    """`problem` says why films are waiting and not being screened, if that is so."""

    def __init__(
        self, store: Store, job: StationJob, jobs: int, on_result: Callable[[], None]
    ) -> None:
        self._store, self._job, self._jobs, self._on_result = store, job, jobs, on_result
        self._pool = WorkerPool(job, _TIMEOUT)
        self._threads = ThreadPoolExecutor(jobs)
        self._stopping = threading.Event()
        self.problem = ""

    def start(self) -> None:
        list(self._threads.map(self._pool, [None] * self._jobs))
        for film in self._store.all("SELECT id FROM films WHERE state = 'waiting' ORDER BY id"):
            self.add(film["id"])

    def add(self, film: int) -> None:
        self._threads.submit(self._screen_until_done, film)

    def close(self) -> None:
        self._stopping.set()
        self._pool.close()
        self._threads.shutdown(cancel_futures=True)

    def _screen_until_done(self, number: int) -> None:
        while not self._stopping.is_set():
            try:
                waiting = "SELECT * FROM films WHERE id = ? AND state = 'waiting'"
                if film := self._store.first(waiting, number):
                    self._screen(film)
            except Exception as error:
                # The fault is the station's, not the film's: the film waits and is not judged.
                if not self._stopping.is_set() and self.problem != str(error):
                    log.error("Film %d has to wait: %s", number, error)
                self.problem = str(error)
                self._stopping.wait(_SECONDS_BEFORE_RETRY)
            else:
                self.problem = ""
                return

    def _screen(self, film: Record) -> None:
        folder = self._store.files(film["folder"])
        outcome = self._examine(Request(folder / ORIGINAL, film["given_age"]))
        for name, content in outcome.files.items():
            write_atomically(folder / name, content)
        file_result(self._store, film, outcome, send_on=DICOM_RESULTS[0] in outcome.files)
        log.info("Film %d screened", film["id"])
        self._on_result()

    def _examine(self, request: Request) -> Outcome:
        # A decision here is for good, and a worker may have died for reasons of its own.
        for _ in range(2):
            try:
                return self._pool(request)
            except InputError as error:
                reason = str(error)
        return Outcome(unread(self._job.settings, "", reason))
