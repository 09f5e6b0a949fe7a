"""What a worker does with one scan. The heavy libraries load there, on first use."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tbscan.api.ct_lungs import LungSource
from tbscan.api.ct_result import ScanResult
from tbscan.ct.measurements import PAPER_FEATURES
from tbscan.ct.severity.model import ModelFile
from tbscan.errors import InputError
from tbscan.io.ct_nifti import write_labels
from tbscan.io.ct_sources import ScanSource
from tbscan.io.volume import Volume

if TYPE_CHECKING:
    from tbscan.ct.findings import Findings


def examine(volume: Volume, lungs: LungSource, own: np.ndarray | None = None) -> "Findings":
    from tbscan.ct.findings import find_all
    from tbscan.ct.lungs import find_chest
    from tbscan.ct.network import load_network

    return find_all(find_chest(volume, load_network(lungs.network), own))


@dataclass(frozen=True)
class ScanJob:
    """`clinical` holds, for each scan's name, the clinical values that the model needs."""

    lungs: LungSource = field(default_factory=LungSource)
    paper_features: bool = False
    model: ModelFile | None = None
    clinical: Mapping[str, Mapping[str, float]] | None = None
    masks: Path | None = None
    report: Path | None = None

    def __call__(self, scan: ScanSource) -> ScanResult:
        if self.clinical is not None and scan.name not in self.clinical and not scan.problem:
            raise InputError(
                "The clinical table has no row for this scan, and the model needs one."
            )
        volume = scan.read()
        return self.result(scan, volume, self.lungs.own_mask(scan, volume))

    def failed(self, scan: ScanSource, reason: str) -> ScanResult:
        model = self.model.digest if self.model else ""
        return ScanResult(scan.name, reason, model=model, lungs=self.lungs.kind)

    def result(self, scan: ScanSource, volume: Volume, own: np.ndarray | None) -> ScanResult:
        findings = examine(volume, self.lungs, own)
        result = replace(self.failed(scan, ""), measurements=findings.measurements)
        needed = self.model.model.features if self.model else ()
        with_paper = self.paper_features or any(name in PAPER_FEATURES for name in needed)
        if with_paper or self.masks:
            lungs = findings.chest.lungs_on_scan_grid(volume.hu.shape, own)
        if with_paper:
            from tbscan.ct.paper_features import paper_features

            result = replace(
                result, paper_features=paper_features(volume.hu, lungs, volume.spacing)
            )
        if self.model:
            clinical = self.clinical[scan.name] if self.clinical else {}
            result = replace(
                result, severity=self.model.model.severity({**result.row(), **clinical})
            )
        if self.masks:
            paths = [
                self.masks / f"{scan.output_name}-{kind}.nii.gz" for kind in ("lungs", "findings")
            ]
            write_labels(paths[0], lungs, volume)
            write_labels(
                paths[1], findings.chest.on_scan_grid(findings.labels, lungs.shape), volume
            )
            result = replace(result, lung_mask=str(paths[0]), findings_mask=str(paths[1]))
        if self.report:
            from tbscan.report.ct_scan import write_scan_page

            page = self.report / f"{scan.output_name}.html"
            write_scan_page(page, scan.name, volume, findings, result.severity, result.lungs)
            result = replace(result, report=str(page))
        return result
