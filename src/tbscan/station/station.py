"""The running station: its store, its workers and its link to the PACS."""

from contextlib import ExitStack, closing

from tbscan import __version__
from tbscan.station.addresses import Pacs
from tbscan.station.forwarder import Forwarder
from tbscan.station.intake import RESERVE_BYTES, Receipt, Typed, take_in
from tbscan.station.job import StationJob
from tbscan.station.people import counts
from tbscan.station.screening_queue import ScreeningQueue
from tbscan.station.settings import StationSettings
from tbscan.station.store import Record, Store


class Station:
    def __init__(self, store: Store, settings: StationSettings, jobs: int) -> None:
        self.store, self.settings = store, settings
        self._screening = settings.screening(store)
        self._forwarder = None
        with ExitStack() as stack:
            if settings.pacs:
                forwarder = Forwarder(store, Pacs.parse(settings.pacs), settings.ae_title)
                self._forwarder = stack.enter_context(closing(forwarder))
            job = StationJob(self._screening, with_dicom=bool(settings.pacs))
            self._queue = ScreeningQueue(store, job, jobs, self._on_result)
            stack.enter_context(closing(self._queue)).start()
            self.close = stack.pop_all().close

    def receive(self, content: bytes, source: str, typed: Typed | None = None) -> Receipt:
        receipt = take_in(self.store, content, source, typed)
        if not receipt.duplicate:
            self._queue.add(receipt.film)
        return receipt

    def status(self) -> Record:
        store, free = self.store, self.store.free_bytes()
        return {
            "version": __version__,
            "revision": store.revision,
            "model": self._screening.model_digest,
            "threshold": self._screening.threshold,
            "calibrated": bool(self.settings.calibration),
            "min_age": self._screening.min_age,
            "receiver": {"ae_title": self.settings.ae_title, "port": self.settings.dicom_port},
            "free_bytes": free,
            "disk_low": free < 10 * RESERVE_BYTES,
            "waiting": store.count("films WHERE state = 'waiting'"),
            "problem": self._queue.problem,
            "pacs": self.settings.pacs,
            "pacs_queue": store.count("outbox"),
            "pacs_problem": self._forwarder.problem if self._forwarder else "",
            "people": counts(store),
        }

    def _on_result(self) -> None:
        if self._forwarder:
            self._forwarder.wake()
