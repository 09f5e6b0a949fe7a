"""The page for one CT scan, and the list of a run's scans."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tbscan.ct.severity.model import Severity
from tbscan.io.volume import Volume
from tbscan.report.page import write_page

if TYPE_CHECKING:
    from tbscan.ct.findings import Findings

SEVERITY_WORDS = {1: "critical", 2: "bad", 3: "moderate", 4: "good", 5: "very good"}


def write_scan_page(
    path: Path,
    name: str,
    volume: Volume,
    findings: "Findings",
    severity: Severity | None,
    lungs: str,
) -> None:
    from tbscan.ct.cavity_wall import MAX_THICKNESS_MM
    from tbscan.report.ct_slices import COLOURS, LUNG_COLOUR, key_slices

    chest = findings.chest

    def place(index: int) -> str:
        """As a viewer shows it: the table position, and the slice counted from the feet."""
        number = int((chest.box[0].start + index + 0.5) * len(volume.hu) / chest.uncut_shape[0])
        middle = [number, volume.hu.shape[1] / 2, volume.hu.shape[2] / 2, 1]
        return f"slice {number + 1}, z = {volume.affine[2] @ middle:.0f} mm"

    legend = {one.name.replace("_", " ").lower(): colour for one, colour in COLOURS.items()}
    write_page(
        path,
        "ct_scan.html",
        name=name,
        volume=volume,
        found=findings.measurements,
        severity=severity,
        words=SEVERITY_WORDS,
        lungs=lungs,
        views=key_slices(findings),
        legend={"lung": LUNG_COLOUR} | legend,
        place=place,
        thickest=MAX_THICKNESS_MM,
    )


def write_index(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Scans that were not scored come first, and then the highest burdens."""
    ranked = sorted(rows, key=lambda row: (not row["reason"], -float(row.get("burden") or 0)))
    pages = [Path(row["report"] or "").name for row in ranked]
    write_page(
        path, "ct_index.html", rows=list(zip(ranked, pages, strict=True)), words=SEVERITY_WORDS
    )
