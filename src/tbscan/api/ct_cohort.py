"""From a folder of labelled scans to a table of their features."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tbscan.api.ct_job import ScanJob
from tbscan.api.ct_lungs import LungSource
from tbscan.api.progress import log
from tbscan.api.workers import Workers
from tbscan.ct.measurements import MEASUREMENT_VERSION
from tbscan.ct.severity.cohort import Cohort
from tbscan.ct.severity.recipes import FEATURE_SETS
from tbscan.errors import TbscanError
from tbscan.io.cache import cache_folder, cached, content_key
from tbscan.io.ct_labels import ScanTable, SeverityLabel, find_table
from tbscan.io.ct_sources import ScanSource, find_scans

_ALL = FEATURE_SETS["both"]


@dataclass(frozen=True)
class LabelledScans:
    """`names` and `fingerprints` follow the cohort's rows. `left_out` maps a scan to the reason."""

    cohort: Cohort
    names: list[str]
    fingerprints: list[str]
    left_out: dict[str, str]


@dataclass(frozen=True)
class _CachedFeatures:
    """Gives a scan's fingerprint and features, or the reason why there are none."""

    lungs: LungSource
    cache: Path

    def __call__(self, scan: ScanSource) -> tuple[str, np.ndarray] | str:
        volume = scan.read()
        own = self.lungs.own_mask(scan, volume)

        def compute() -> np.ndarray:
            row = ScanJob(self.lungs, paper_features=True).result(scan, volume, own).row()
            return np.array([row[name] for name in _ALL], float)

        fingerprint = content_key(volume.hu)
        network = np.fromfile(self.lungs.network, np.uint8)
        rest = content_key(np.array(volume.spacing), network, *([] if own is None else [own]))
        path = cached(self.cache, f"ct-{MEASUREMENT_VERSION}", fingerprint + rest, compute)
        return fingerprint[:12], np.load(path)


def read_cohort(
    data: Path,
    labels_path: Path | None,
    lungs: LungSource,
    features: Sequence[str],
    clinical: Sequence[str],
    workers: Workers,
) -> LabelledScans:
    """`features` are measured ones, and `clinical` are names or patterns of the table's columns."""
    if not data.is_dir():
        raise TbscanError(f"There is no folder at {data}.")
    found = find_scans([data], exclude=lungs.masks).scans
    table = ScanTable.read(labels_path or find_table(data), found)
    labels, columns = table.labels(), table.clinical_columns(clinical)
    if clash := [name for name in columns if name in _ALL]:
        raise TbscanError(f"The clinical column '{clash[0]}' has a feature's name. Rename it.")
    extra = table.clinical(columns)
    scans = [scan for scan in found if scan.name in labels]
    lungs.check_masks(scans)
    scored = _describe(list(labels.values()), unlabelled=len(found) - len(scans))

    job = _CachedFeatures(lungs, cache_folder().absolute())
    outcomes = workers.map(job, scans, "Measuring scans", lambda _, reason: reason)
    rows, fingerprints, left_out = {}, [], {}
    for scan, outcome in zip(scans, outcomes, strict=True):
        if isinstance(outcome, str):
            log.warning("Left out %s: %s", scan.name, outcome)
            left_out[scan.name] = outcome
        else:
            fingerprints.append(outcome[0])
            measured = outcome[1][[_ALL.index(name) for name in features]]
            rows[scan.name] = [*measured, *extra[scan.name].values()]
    if not rows:
        raise TbscanError("None of the labelled scans could be measured.")
    kept = [labels[name] for name in rows]
    owners = {scan.name: labels[scan.name].patient or scan.patient or scan.name for scan in scans}
    cohort = Cohort(
        features=(*features, *columns),
        clinical=columns,
        table=np.array(list(rows.values())),
        high=np.array([label.high for label in kept]),
        scores=np.array([label.score for label in kept]) if scored else None,
        patients=_patients([owners[name] for name in rows], fingerprints),
    )
    return LabelledScans(cohort, list(rows), fingerprints, left_out)


def _describe(labels: list[SeverityLabel], unlabelled: int) -> bool:
    """Says how the labels were understood. Returns whether every scan has a score."""
    high, missing = sum(label.high for label in labels), sum(not label.score for label in labels)
    log.info(
        "Labels: %d HIGH, %d LOW. Files with no label: %d.", high, len(labels) - high, unlabelled
    )
    log.info("Severity 1 is taken as the worst and 5 as the best; 1 to 3 is HIGH.")
    if missing:
        log.info("%d scans have a level but no severity, so only the levels are used.", missing)
    return not missing


def _patients(names: list[str], fingerprints: list[str]) -> np.ndarray:
    """Copies of one scan count as one patient, or a test fold would hold a training scan."""
    patients = np.unique(names, return_inverse=True)[1]
    for index, fingerprint in enumerate(fingerprints):
        patients[patients == patients[index]] = patients[fingerprints.index(fingerprint)]
    return patients
