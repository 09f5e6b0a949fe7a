"""How fast the station answers."""

import io
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import cv2
import data_store
import pydicom
from pynetdicom import AE

from tbscan.station.people import summarise
from tbscan.station.store import Store, timestamp
from tests.station.harness import serving


def arrival_to_result(side: int = 3000, repeats: int = 5) -> dict[str, float]:
    """Median seconds from the first byte sent until the page would have the result.

    The film is an uncompressed DICOM, `side` pixels square.
    """
    film = pydicom.dcmread(Path(data_store.__file__).parent / "data" / "RG1_UNCR.dcm")
    pixels = cv2.resize(film.pixel_array, (side, side))
    film.Rows = film.Columns = side
    with tempfile.TemporaryDirectory() as home, serving(Path(home), "--jobs", 2) as station:

        def upload(content: bytes) -> None:
            station.http.post("/api/films", files={"file": content}).raise_for_status()

        def c_store(content: bytes) -> None:
            sender = AE()
            sender.add_requested_context(film.SOPClassUID, film.file_meta.TransferSyntaxUID)
            association = sender.associate("127.0.0.1", station.dicom_port)
            association.send_c_store(film)
            association.release()

        def seconds(send: Callable[[bytes], None]) -> float:
            # A new film each time, since a duplicate is answered at once.
            pixels[side // 2, side // 2] += 1
            film.PixelData = pixels.tobytes()
            film.PatientID = film.SOPInstanceUID = pydicom.uid.generate_uid()
            film.save_as(saved := io.BytesIO(), enforce_file_format=True)
            start = time.perf_counter()
            send(saved.getvalue())
            status = station.get("status")
            while status["waiting"] and not status["problem"]:
                status = station.get("status", after=status["revision"])
            (person,) = station.get("people", search=film.PatientID)["people"]
            elapsed = time.perf_counter() - start
            if person["score"] is None:
                raise RuntimeError("The film was not scored, so its time means nothing.")
            return elapsed

        return {
            name: statistics.median(seconds(send) for _ in range(repeats))
            for name, send in {"upload": upload, "C-STORE": c_store}.items()
        }


def worklist_latency(cases: int = 50_000, repeats: int = 9) -> dict[str, float]:
    """Median seconds for each of the page's requests, over HTTP."""
    requests = {
        "first page": "people",
        "last page": f"people?offset={max(0, cases - 50)}",
        "awaiting reading": "people?show=awaiting_reading",
        "referred, no test result": "people?show=awaiting_test",
        "search": "people?search=family7+given3",
        "search without a match": "people?search=nobody",
        "one person": "people/1",
        "status": "status",
    }
    with tempfile.TemporaryDirectory() as home:
        _fill(Path(home, "station"), cases)
        with serving(Path(home)) as station:
            return {
                name: statistics.median(
                    station.http.get(f"/api/{path}").raise_for_status().elapsed.total_seconds()
                    for _ in range(repeats)
                )
                for name, path in requests.items()
            }


def _fill(folder: Path, cases: int) -> None:
    """One person a case, which makes the longest worklist."""
    with closing(Store(folder)) as store, store.transaction() as db:
        for n in range(cases):
            who = {"patient_id": f"{n:07}", "name": f"Family{n % 997} Given{n % 101}"}
            who |= {"birth_date": "", "sex": "FM"[n % 2]}
            person = store.insert("people", who)
            film = {"received": timestamp(), "state": "screened", "person": person, "flag": ""}
            film |= dict.fromkeys(("source", "file_digest", "uid"), str(n))
            score = None if n % 50 == 0 else n * 37 % 1000 / 10
            decision = "review" if score is None else "refer" if score >= 80 else "no_referral"
            result = {"score": score, "decision": decision, "threshold": 80, "pixel_digest": str(n)}
            result |= dict.fromkeys(("reason", "zones", "correction", "model"), "")
            store.insert("results", result | {"film": store.insert("films", who | film)})
            summarise(store, db, person)
