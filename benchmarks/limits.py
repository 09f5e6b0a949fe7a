"""Inputs just under and just over each stated limit, with a cap on each process's memory."""

import resource
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import nibabel
import numpy as np
import psutil

from benchmarks.ct_scans import public_scan
from benchmarks.film_inputs import public_films
from benchmarks.measure import Line, Timing, script
from tbscan.batch import read_rows
from tests.films import save_dicom, save_picture
from tests.station.harness import serving

_CAPPED = (
    "import resource, sys, tbscan.cli; cap = int(sys.argv.pop(1)) * 10**9; "
    "resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)); tbscan.cli.main()"
)


def limits(data: Path, scratch: Path) -> Iterator[Line]:
    """The cap on time is each command's own --timeout."""
    film = cv2.imread(str(public_films(data)[0]), 0) * np.uint16(16)
    for side in (10_000, 10_001):
        path = save_picture(scratch / f"{side}.png", cv2.resize(film, (side, side)))
        yield _capped(f"PNG of {side} x {side}", 2, "screen", path)
    yield from _uploads(cv2.resize(film, (10_000, 10_000)), scratch)
    for slices, caps in ((665, (8, 2)), (667, (2,))):
        path = _huge_scan(data, scratch / "huge.nii", (slices, 1500, 1500))
        for cap in caps:
            yield _capped(f"CT of 1500 x 1500 x {slices}", cap, "ct", "score", path)


def _capped(case: str, gigabytes: int, *command: object) -> Line:
    output = Path(str(command[-1])).with_name("rows.csv")
    timing = script(_CAPPED, gigabytes, *command, "-o", output, "--overwrite")
    (row,) = read_rows(output)
    return Line(f"{case}, cap {gigabytes} GB: {row['reason'] or 'scored'}", "command", timing)


def _uploads(pixels: np.ndarray, scratch: Path) -> Iterator[Line]:
    """No film of 100 megapixels fills 500 MB, so the rest is DICOM's trailing padding."""
    with serving(scratch) as station:
        server = psutil.Process(station.process.pid)
        for process in (server, *server.children()):
            process.rlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2)
        for size in (499, 501):
            padding = bytes(size * 10**6 - pixels.nbytes)
            path = save_dicom(scratch / "padded.dcm", pixels, DataSetTrailingPadding=padding)
            start = time.perf_counter()
            with path.open("rb") as file:
                answer = station.http.post("/api/films", files={"file": file}).json()
            station.settle()
            timing = Timing(time.perf_counter() - start)
            outcome = answer.get("detail") or station.get(f"films/{answer['film']}")["reason"]
            yield Line(f"Upload of {size} MB, cap 2 GB: {outcome or 'scored'}", "station", timing)


def _huge_scan(data: Path, path: Path, shape: tuple[int, int, int]) -> Path:
    volume = public_scan(data, "lidc-0001")
    hu, steps = np.empty(shape, np.int16), np.divide(volume.hu.shape, shape)
    for index, plane in enumerate(hu):
        plane[:] = cv2.resize(volume.hu[int(index * steps[0])], plane.shape[::-1])
    affine = volume.affine @ np.diag([*steps, 1])
    nibabel.save(nibabel.Nifti1Image(hu.T, affine[:, [2, 1, 0, 3]]), path)
    return path
