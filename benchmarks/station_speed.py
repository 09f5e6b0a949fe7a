"""How fast the station answers. Run it alone with `python benchmarks/station_speed.py`."""

import io
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import data_store
import httpx
import pydicom
from pynetdicom import AE

from tbscan.station.people import summarise
from tbscan.station.store import Store, timestamp


def arrival_to_result(side: int = 3000, repeats: int = 5) -> dict[str, float]:
    """Median seconds from the first byte sent until the page would have the result.

    The film is an uncompressed DICOM, `side` pixels square.
    """
    film = pydicom.dcmread(Path(data_store.__file__).parent / "data" / "RG1_UNCR.dcm")
    pixels = cv2.resize(film.pixel_array, (side, side))
    film.Rows = film.Columns = side
    with tempfile.TemporaryDirectory() as folder, _serving(Path(folder)) as (http, dicom_port):

        def upload(content: bytes) -> None:
            http.post("films", files={"file": content}).raise_for_status()

        def c_store(content: bytes) -> None:
            sender = AE()
            sender.add_requested_context(film.SOPClassUID, film.file_meta.TransferSyntaxUID)
            association = sender.associate("127.0.0.1", dicom_port)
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
            status = http.get("status").json()
            while status["waiting"] and not status["problem"]:
                status = http.get("status", params={"after": status["revision"]}).json()
            (person,) = http.get("people", params={"search": film.PatientID}).json()["people"]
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
    with tempfile.TemporaryDirectory() as folder:
        _fill(Path(folder), cases)
        with _serving(Path(folder)) as (http, _):
            return {
                name: statistics.median(
                    http.get(path).raise_for_status().elapsed.total_seconds()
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


@contextmanager
def _serving(folder: Path) -> Iterator[tuple[httpx.Client, int]]:
    command = [sys.executable, "-m", "tbscan", "serve"]
    command += ["--data", str(folder), "--port", "0", "--dicom-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as station:
        try:
            log = ""
            while not (address := re.search(r"Open (\S+)", log)):
                if not (line := station.stderr.readline()):
                    raise RuntimeError(f"The station did not start: {log}")
                log += line
            with httpx.Client(base_url=f"{address[1]}api/", timeout=60, trust_env=False) as http:
                yield http, http.get("status").json()["receiver"]["port"]
        finally:
            station.terminate()


if __name__ == "__main__":
    for measure in (arrival_to_result, worklist_latency):
        for what, median in measure().items():
            print(f"{measure.__name__}, {what}: {1000 * median:.0f} ms")
