"""The model card's figures: `TBSCAN_DATA=... python -m benchmarks.xray_accuracy`.

Run it after `tbscan xray evaluate --recipe default` on the same films, whose cached detectors it
uses. Without them it trains them all again.
"""

import os
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from tbscan.api.dataset import Dataset, load_dataset
from tbscan.api.detectors import settle_detector
from tbscan.api.evaluation import cross_validate
from tbscan.api.fitting import Fitted
from tbscan.api.predictions import Predictions
from tbscan.api.screen import screen
from tbscan.api.workers import Workers
from tbscan.errors import InputError
from tbscan.io.film import film_from_array, read_film
from tbscan.learn.metrics import wilson
from tbscan.learn.threshold import threshold_for
from tbscan.xray.detector import heat_map
from tbscan.xray.intake import take_in
from tbscan.xray.recipe import load_recipe
from tbscan.xray.screening import Screener
from tbscan.xray.settings import ScreeningSettings
from tbscan.xray.thorax import Thorax


def small_jpeg(film: np.ndarray) -> np.ndarray:
    small = cv2.resize(film, (256, 256), interpolation=cv2.INTER_AREA)
    return cv2.imdecode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 75])[1], 0)


def gamma(power: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda film: np.rint(255 * (film / 255) ** power).astype(np.uint8)


CHANGES = {"256 px, JPEG 75": small_jpeg, "gamma 0.7": gamma(0.7), "gamma 1.4": gamma(1.4)}


def rescored(found: Predictions, fits: list[Fitted], change: Callable) -> Predictions:
    """Each film changed, and scored by the fit that did not see it."""
    scores = np.full(len(found.films), np.nan)
    for place, (sample, fold) in enumerate(zip(found.films.samples, found.folds, strict=True)):
        try:
            film = film_from_array(change(read_film(sample.film.path).pixels))
            chest = take_in(film, found.films.lungs.finder).chest
        except InputError:
            continue
        scores[place], _ = fits[fold].scorer(lambda one, chest=chest: one.extract(chest))
    return Predictions(found.films, scores, found.thresholds, found.folds)


def peak_distances(films: Dataset, folds: np.ndarray, fits: list[Fitted]) -> np.ndarray:
    """From each heat map's peak to the nearest marked lesion, in pixels of the working square."""
    distances = []
    for sample, fold in zip(films.samples, folds, strict=True):
        if sample.film.outline and not sample.refusal:
            intake = take_in(read_film(sample.film.path), films.lungs.finder)
            _, logits = fits[fold].scorer(sample.extracted)
            heat = heat_map(logits, Thorax.around(intake.chest.lungs))
            lesions = intake.placement.place(sample.film.outline.draw(intake.placement.shape))
            outside = (lesions <= 127).astype(np.uint8)
            distances.append(cv2.distanceTransform(outside, cv2.DIST_L2, 5).flat[heat.argmax()])
    return np.array(distances)


def resampling_moves(paths: list[Path]) -> None:
    screener = Screener(ScreeningSettings.resolve())
    changes = {
        "Enlarged": lambda film: cv2.resize(film, (2560, 3072), interpolation=cv2.INTER_CUBIC),
        "JPEG 95": lambda film: cv2.imdecode(cv2.imencode(".jpg", film)[1], 0),
    }
    films = [read_film(path).pixels for path in paths]
    before, *others = (
        np.array([screener.assess(film_from_array(change(film))).score for film in films], float)
        for change in (np.asarray, *changes.values())
    )
    for name, after in zip(changes, others, strict=True):
        moves = np.nanpercentile(np.abs(after - before), (50, 95, 100))
        print(f"{name}, {len(films)} films: median, 95th percentile and largest move", moves)


def main(data: Path) -> None:
    recipe = load_recipe("default")
    films = load_dataset([data / "montgomery", data / "shenzhen"], (), recipe=recipe)
    found, _, fits = cross_validate(films, settle_detector(recipe, films), 5, 0, Workers())
    grown, sick = films.adults, films.labels == 1
    ranking = found.ranking

    cut = np.sort(ranking[grown & sick])[int(0.1 * (grown & sick).sum())]
    print(
        "Specificity at 90% sensitivity:",
        wilson((ranking < cut)[grown & ~sick].sum(), (grown & ~sick).sum()),
    )
    for fixed_on, applied_to in (("montgomery", "shenzhen"), ("shenzhen", "montgomery")):
        scored = grown & sick & (films.sites == fixed_on) & ~np.isnan(found.scores)
        threshold = threshold_for(found.scores[scored], recipe.sensitivity)
        moved = Predictions(films, found.scores, np.full(len(films), threshold), found.folds)
        metrics = moved.metrics(grown & (films.sites == applied_to))
        print(
            f"Threshold {threshold} from {fixed_on}, on {applied_to}:",
            metrics.sensitivity,
            metrics.specificity,
        )

    findings = np.array([sample.film.subgroups["finding"].lower() for sample in films.samples])
    inactive = np.char.find(findings, "inactive") >= 0
    for name, among in (("inactive", inactive), ("other", ~inactive)):
        metrics = found.metrics(grown & (films.sites == "montgomery") & (~sick | among))
        print(f"Montgomery, {metrics.positives} {name} TB:", metrics.auc, metrics.sensitivity)

    distances = peak_distances(films, found.folds, fits)
    for within in (0, 16):
        hits = wilson((distances <= within).sum(), len(distances))
        print(f"Peak within {within} px of a marked lesion, of {len(distances)}:", hits)
    resampling_moves(sorted(data.glob("*/*/*.jpg"))[::8] + sorted(data.glob("*/images/*"))[::16])
    for group in ("no_finding", "pneumonia"):
        decisions = [row.decision for row in screen(data / "nih" / group)]
        referred = len(decisions) - decisions.count("no_referral")
        print(
            f"NIH {group}: {decisions.count('review')} review; referred",
            wilson(referred, len(decisions)),
            flush=True,
        )
    for name, change in {"unchanged": None, **CHANGES}.items():
        metrics = (rescored(found, fits, change) if change else found).metrics(grown)
        print(f"{name}:", metrics.auc, metrics.sensitivity, metrics.specificity, flush=True)


if __name__ == "__main__":
    main(Path(os.environ["TBSCAN_DATA"]) / "xray")
