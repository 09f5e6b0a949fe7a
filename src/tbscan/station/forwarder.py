"""Sends results to the PACS, and keeps trying while it is down."""

import logging
import threading

import pydicom
from pydicom import uid
from pynetdicom import AE
from pynetdicom.association import Association
from pynetdicom.status import code_to_category

from tbscan.station.addresses import Pacs
from tbscan.station.store import DICOM_RESULTS, Record, Store

log = logging.getLogger(__name__)

_SHORTEST_PAUSE, _LONGEST_PAUSE = 1.0, 30.0


class Forwarder:
    """`problem` says why the last attempt failed, and is empty if it did not."""

    def __init__(self, store: Store, pacs: Pacs, ae_title: str) -> None:
        self._store, self._pacs = store, pacs
        self._entity = AE(ae_title)
        self._entity.connection_timeout = 10
        for kind in (uid.SecondaryCaptureImageStorage, uid.ComprehensiveSRStorage):
            self._entity.add_requested_context(
                kind, [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]
            )
        self._news = threading.Event()
        self._stopping = False
        self.problem = ""
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._news.set()

    def close(self) -> None:
        self._stopping = True
        self._news.set()
        self._entity.shutdown()
        self._thread.join(timeout=5)

    def _run(self) -> None:
        pause = _SHORTEST_PAUSE
        while not self._stopping:
            self._news.clear()
            try:
                sent_any = self._send_some()
            except Exception as error:
                if self.problem != str(error) and not self._stopping:
                    log.warning("Results are waiting for the PACS: %s", error)
                self.problem = str(error)
                self._news.wait(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
            else:
                self.problem, pause = "", _SHORTEST_PAUSE
                if not sent_any:
                    self._news.wait()

    def _send_some(self) -> bool:
        # A result that the PACS keeps refusing goes to the back, and so holds up no other.
        films = self._store.all(
            "SELECT id, folder FROM outbox JOIN films ON id = film ORDER BY attempts, id LIMIT 50"
        )
        if not films:
            return False
        pacs = self._pacs
        association = self._entity.associate(pacs.host, pacs.port, ae_title=pacs.title)
        if not association.is_established:
            what = "refuses this station" if association.is_rejected else "does not answer"
            raise ConnectionError(f"{pacs.title} at {pacs.host}:{pacs.port} {what}")
        try:
            for film in films:
                self._send(association, film)
        finally:
            association.release()
        return True

    def _send(self, association: Association, film: Record) -> None:
        with self._store.transaction() as db:
            db.execute("UPDATE outbox SET attempts = attempts + 1 WHERE film = :id", film)
        for name in DICOM_RESULTS:
            result = pydicom.dcmread(self._store.files(film["folder"]) / name)
            status = association.send_c_store(result).get("Status")
            if status is None:
                raise ConnectionError("the PACS broke off")
            if code_to_category(status) not in ("Success", "Warning"):
                raise ConnectionError(f"the PACS refused film {film['id']}: status {status:#06x}")
        with self._store.transaction() as db:
            db.execute("DELETE FROM outbox WHERE film = :id", film)
