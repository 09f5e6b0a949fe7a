"""The groups of timings. Each measures its baseline itself, in the same run."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pydicom

from benchmarks import ct_speed, film_inputs, paper_speed, station_speed
from benchmarks.limits import limits
from benchmarks.measure import Line, Timing, command, script
from benchmarks.plain_pipeline import PlainPipeline
from tbscan.io.film import read_film
from tbscan.io.labels import read_labelled_films
from tbscan.xray.features.registry import feature_set
from tbscan.xray.intake import take_in
from tbscan.xray.lungs import LungFinder

SCREEN = "import sys; from tbscan.api.screen import screen; screen(sys.argv[1])"
SCORE = "import sys; from tbscan.api.ct_score import score; score(sys.argv[1])"
PLAIN, LUNGMASK = "plain pipeline", "lungmask's network"
_plain_pipeline = cache(PlainPipeline)


def _seconds_each(work: Callable[[Path], object], paths: Sequence[Path]) -> float:
    """The median, so that the first call's warming up is not held against a baseline."""
    times = []
    for path in paths:
        start = time.perf_counter()
        work(path)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def _plain_seconds(paths: Sequence[Path]) -> float:
    return _seconds_each(_plain_pipeline(), paths)


def start(data: Path, scratch: Path) -> Iterator[Line]:
    film = film_inputs.public_films(data)[0]
    dicom = film_inputs.full_size_films(data, scratch / "dicom", "dicom", 1)
    yield Line("`--help`", "command", command("--help", repeats=5))
    yield Line("One 512 px film, cold start", "command", command("screen", film, repeats=5))
    yield Line("One 512 px film, cold start", "Python", script(SCREEN, film, repeats=5))
    yield Line("One 3000 x 3000 DICOM, cold start", "command", command("screen", dicom, repeats=3))


def screening(data: Path, scratch: Path) -> Iterator[Line]:
    plain = _plain_seconds(film_inputs.public_films(data)[::100])
    few, many = (film_inputs.many_films(data, scratch / str(n), n) for n in (500, 5000))
    yield Line("500 films", "command", command("screen", few), 500 * plain, PLAIN)
    yield Line("500 films", "Python", script(SCREEN, few), 500 * plain, PLAIN)
    timing = command("screen", many, "-o", scratch / "rows.csv")
    yield Line("5,000 films", "command", timing, 5000 * plain, PLAIN)


def full_size(data: Path, scratch: Path) -> Iterator[Line]:
    def decode(path: Path) -> np.ndarray:
        if path.suffix == ".png":
            return cv2.imread(str(path), cv2.IMREAD_ANYDEPTH)
        return pydicom.pixels.pixel_array(
            path, decoding_plugin="pylibjpeg" * ("2000" in path.parent.name)
        )

    for kind, name, count in (
        ("png", "4892 x 4020 PNG", 30),
        ("dicom", "3000 x 3000 DICOM", 100),
        ("jpeg2000", "3000 x 3000 JPEG 2000", 8),
    ):
        folder = film_inputs.full_size_films(data, scratch / kind, kind, count)
        three, case = sorted(folder.iterdir())[:3], f"{count} films, {name}"
        small = film_inputs.many_films(data, scratch / f"small-{kind}", count)
        floor = command("screen", small, "-j1").seconds + count * _seconds_each(decode, three)
        timing = command("screen", folder, "-j1")
        yield Line(f"{case}, one core", "command", timing, floor, "bare decoding + 512 px films")
        yield Line(case, "command", command("screen", folder), count * _plain_seconds(three), PLAIN)


def outputs(data: Path, scratch: Path) -> Iterator[Line]:
    folder = film_inputs.full_size_films(data, scratch / "films", "dicom", 60)
    bare = command("screen", folder).seconds
    for option in ("--masks", "--heatmaps", "--report", "--dicom"):
        timing = command("screen", folder, option, scratch / option[2:])
        yield Line(f"60 full-size films, `{option}`", "command", timing, bare, "no option")


def station(data: Path, scratch: Path) -> Iterator[Line]:
    for how, seconds in station_speed.arrival_to_result().items():
        yield Line(f"3000 x 3000 film, arrival to result, by {how}", "station", Timing(seconds))
    view, seconds = max(station_speed.worklist_latency().items(), key=lambda timed: timed[1])
    yield Line(f"Worklist of 50,000, slowest view ({view})", "station", Timing(seconds))


def ct(data: Path, scratch: Path) -> Iterator[Line]:
    each = ct_speed.lungmask_seconds_per_slice()
    for slices in (50, 100, 250, 500):
        dicom, nifti = ct_speed.make_full_size_scan(data, scratch, slices)
        baseline, case = (slices * each, LUNGMASK), f"CT, {slices} slices"
        yield Line(f"{case}, DICOM", "command", command("ct", "score", dicom), *baseline)
        yield Line(f"{case}, NIfTI", "command", command("ct", "score", nifti), *baseline)
        if slices == 250:
            yield Line(f"{case}, DICOM", "Python", script(SCORE, dicom), *baseline)
            for option in ("--masks", "--report"):
                timing = command("ct", "score", dicom, option, scratch / option[2:])
                yield Line(f"{case}, DICOM, `{option}`", "command", timing, *baseline)


def _cold_training(scratch: Path, name: str, *arguments: object) -> Timing:
    os.environ["TBSCAN_CACHE"] = str(scratch / f"cache-{name}")
    return command("xray", "train", *arguments, "-o", scratch / f"{name}.tbscan")


def training(data: Path, scratch: Path) -> Iterator[Line]:
    plain = _plain_seconds(film_inputs.public_films(data)[::100])
    for count in (600, 6000):
        folder = film_inputs.labelled_copies(data, scratch / str(count), count)
        timing = _cold_training(scratch, str(count), folder)
        case = f"Training `default`, {count:,} films, labels only"
        yield Line(case, "command", timing, count * plain, f"{PLAIN}'s features alone")


def paper_training(data: Path, scratch: Path) -> Iterator[Line]:
    plain = _plain_seconds(film_inputs.public_films(data)[::100])
    sites = (data / "xray" / "montgomery", data / "xray" / "shenzhen")
    timing = _cold_training(scratch, "paper", *sites, "--recipe", "paper")
    yield Line(
        "Training `paper`, 640 films", "command", timing, 640 * plain, f"{PLAIN}'s features alone"
    )


def paper_parts(data: Path, scratch: Path) -> Iterator[Line]:
    films, finder = read_labelled_films([data / "xray" / "shenzhen"]), LungFinder.load()
    chests = [take_in(read_film(film.path), finder, checks=False).chest for film in films]
    hog = np.array([feature_set("hog").extract(chest) for chest in chests])
    labels, patients = np.array([film.label for film in films]), np.arange(len(films))
    races = {
        "Swarm on HOG, 530 films": paper_speed.race_swarm(hog, labels, patients),
        "Six hand-crafted sets, one film": paper_speed.race_descriptors(chests[::180])["all"],
    }
    for case, race in races.items():
        yield Line(case, "Python, one core", Timing(race.ours), race.plain, "stock libraries")


GROUPS = {
    group.__name__: group
    for group in (
        start,
        screening,
        full_size,
        outputs,
        station,
        ct,
        paper_parts,
        paper_training,
        training,
        limits,
    )
}
