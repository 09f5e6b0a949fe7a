"""Reproduces the figures in docs/ct.md.

TBSCAN_DATA=... python -m benchmarks.ct_accuracy [scans] [thickness] [cavities] [severity]
"""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.ct_implants import Implant, implant, plan_cavities
from benchmarks.ct_scans import public_scan, resliced, write_nifti
from tbscan.api import ct_severity
from tbscan.api.ct_score import measure
from tbscan.ct.findings import Findings
from tbscan.io.ct_masks import read_mask
from tbscan.io.volume import Volume

_LIDC = ("lidc-0001", "lidc-0028", "lidc-0306")
_HELD_OUT = ("lung1-001", "lung1-002")
_ALL = (*_LIDC, *_HELD_OUT, "lung1-005", "lung1-016", "lung1-024", "ricord-001012")


def dice(one: np.ndarray, other: np.ndarray) -> float:
    return float(2 * np.sum(one & other) / (one.sum() + other.sum()))


def lung_agreement(folder: Path, volume: Volume, findings: Findings) -> dict[str, float]:
    """Tumour voxels are left out. The readers' masks skip some slices in the middle of a lung, so
    "outlined" counts only the slices that they outline; "clear" also leaves out the voxels that we
    call affected and the readers left out."""
    ours = findings.chest.on_scan_grid(findings.chest.lungs, volume.hu.shape)
    affected = findings.chest.on_scan_grid(findings.labels, volume.hu.shape) > 0
    theirs, tumour = (read_mask(folder / f"{name}.nii.gz", volume) for name in ("lungs", "tumour"))
    figures = {"tumour inside": float(np.mean(ours[tumour > 0] > 0))}
    for side, label in (("right", 1), ("left", 2)):
        found, truth = (ours == label) & (tumour == 0), (theirs == label) & (tumour == 0)
        figures[side] = dice(found, truth)
        found &= truth.sum(axis=(1, 2), keepdims=True) > 0.02 * found.sum(
            axis=(1, 2), keepdims=True
        )
        figures[f"{side}, outlined"] = dice(found, truth)
        figures[f"{side}, clear"] = dice(found & (truth | ~affected), truth)
    return figures


def scans(data: Path) -> None:
    for name in _ALL:
        volume, folder = public_scan(data, name), data / "ct" / name
        findings = measure(volume)
        figures = dict(vars(findings.measurements.total))
        if (path := folder / "effusion.nii.gz").exists():
            voxels = np.count_nonzero(read_mask(path, volume))
            figures["readers' effusion_ml"] = voxels * np.prod(volume.spacing) / 1000
        if name in _HELD_OUT:
            figures |= lung_agreement(folder, volume, findings)
        print(name, "; ".join(f"{key} {value:.4g}" for key, value in figures.items()))


def thickness(data: Path) -> None:
    for name in (*_LIDC, *_HELD_OUT):
        volume = public_scan(data, name)
        thin, thick = (
            measure(one).measurements for one in (volume, resliced(volume, len(volume.hu) // 2))
        )
        right, left = (
            thick.right.lung_ml / thin.right.lung_ml,
            thick.left.lung_ml / thin.left.lung_ml,
        )
        print(
            f"{name} at {2 * volume.spacing[0]:.1f} mm:",
            f"right {right - 1:+.1%}, left {left - 1:+.1%};",
            f"{len(thick.cavities)} cavities, {thick.total.affected_percent:.1f}% affected,",
            f"effusion {thick.total.effusion_ml:.0f} mL",
        )


def _clear_lung(volume: Volume) -> np.ndarray:
    findings = measure(volume)
    return (
        findings.chest.on_scan_grid(
            findings.chest.in_lung & (findings.labels == 0), volume.hu.shape
        )
        > 0
    )


def implanted_cavities(
    volume: Volume, rounds: int, seed: int
) -> list[tuple[Implant, float, float]]:
    """Each implant, with the air (mL) and wall (mm) measured in it: NaN if it was missed."""
    random, clear, outcomes = np.random.default_rng(seed), _clear_lung(volume), []
    for _ in range(rounds):
        sick = replace(volume, hu=volume.hu.copy())
        planned = plan_cavities(volume, clear, 12, random)
        for one in planned:
            implant(sick, one, random)
        findings = measure(sick)
        chest, found = findings.chest, findings.measurements.cavities
        corner = np.array([part.start for part in chest.box])
        places = [(corner + cavity.centre + 0.5) * chest.spacing for cavity in found]
        for one in planned:
            place = np.add(one.centre, 0.5) * volume.spacing
            near = (
                c
                for c, at in zip(found, places, strict=True)
                if np.linalg.norm(at - place) < one.across / 2
            )
            match = next(near, None)
            outcomes.append((one, match.air_ml, match.wall_mm) if match else (one, np.nan, np.nan))
    return outcomes


def cavities(data: Path) -> None:
    """Synthetic."""
    for title, names in (("trained on", _LIDC), ("held out", _HELD_OUT)):
        outcomes = [
            outcome
            for seed, name in enumerate(names, 100)
            for outcome in implanted_cavities(public_scan(data, name), 2, seed)
        ]
        errors = np.abs([air_ml / one.air_ml - 1 for one, air_ml, _ in outcomes])
        walls = np.abs([wall_mm - one.wall for one, _, wall_mm in outcomes])
        print(
            f"Synthetic cavities in scans {title}:",
            f"found {np.isfinite(errors).sum()} of {len(errors)},",
            f"volume within 15% in {np.sum(errors <= 0.15)}",
            f"(median error {np.nanmedian(errors):.1%}),",
            f"median wall error {np.nanmedian(walls):.1f} mm",
        )


def graded(volume: Volume, clear: np.ndarray, score: int, random: np.random.Generator) -> Volume:
    """Score 5 adds nothing. Each step down adds two masses, and from 3 down a cavity."""
    sick, places = replace(volume, hu=volume.hu.copy()), np.argwhere(clear)
    for centre in random.choice(places, 2 * (5 - score)):
        implant(sick, Implant(tuple(centre), 0, random.uniform(12, 28)), random)
    sick.hu[~clear] = volume.hu[~clear]
    for one in plan_cavities(volume, clear, max(4 - score, 0), random):
        implant(sick, one, random)
    return sick


def severity(data: Path) -> None:
    """Synthetic. All five grades of a patient stay in one fold."""
    random, rows = np.random.default_rng(0), ["scan,severity,patient"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in (*_LIDC[1:], "lung1-005", "lung1-024", "ricord-001012"):
            volume = public_scan(data, name)
            clear = _clear_lung(volume)
            for score in range(1, 6):
                write_nifti(folder / f"{name}-{score}.nii", graded(volume, clear, score, random))
                rows.append(f"{name}-{score},{score},{name}")
        (folder / "labels.csv").write_text("\n".join(rows))
        metrics = ct_severity.evaluate(folder, folder / "out", jobs=1)
    for key in ("overall", "predict_the_mean", "chosen_in_each_fold"):
        print(f"Synthetic severity, {key}: {metrics[key]}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scans, thickness, cavities, severity)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen](Path(os.environ["TBSCAN_DATA"]))
