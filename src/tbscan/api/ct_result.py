"""One scan's result, and its row. Light to import: the process that prints rows needs no SciPy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tbscan.ct.measurements import MEASURED, PAPER_FEATURES, Measurements
from tbscan.ct.severity.model import Severity

SCORE_COLUMNS = (
    *("scan", "reason", *MEASURED, "caution", "severity", "level", "p_high"),
    *("model", "lungs", "lung_mask", "findings_mask", "report"),
)
FEATURE_COLUMNS = ("scan", "reason", *PAPER_FEATURES, *MEASURED, "lungs")


@dataclass(frozen=True)
class ScanResult:
    """A scan that was not scored has a `reason` and no `measurements`.

    `lungs` is the kind of lung mask and `model` the severity model's content hash. The last three
    are the paths written.
    """

    scan: str
    reason: str = ""
    measurements: Measurements | None = None
    paper_features: Mapping[str, float] = field(default_factory=dict)
    severity: Severity | None = None
    model: str = ""
    lungs: str = ""
    lung_mask: str = ""
    findings_mask: str = ""
    report: str = ""

    def row(self) -> dict[str, Any]:
        row: dict[str, Any] = {
            name: text for name, text in vars(self).items() if isinstance(text, str)
        }
        row |= self.paper_features
        if self.measurements:
            row |= {**self.measurements.columns(), "caution": self.measurements.caution}
        return row | (self.severity.columns() if self.severity else {})
