"""ImageCLEF 2018's run file: no header, and `id,severity,probability of HIGH` for each patient."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tbscan.batch.rows import csv_line
from tbscan.io.atomic import write_atomically
from tbscan.io.ct_nifti import without_suffix


def write_run_file(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """A scan that was not scored gets no line. The id is the file's name without its suffix, or
    its whole path where that name is shared."""
    scored = sorted((row for row in rows if row.get("severity")), key=lambda row: row["scan"])
    names = [without_suffix(Path(row["scan"]).name) for row in scored]
    uses = Counter(names)
    lines = (
        csv_line([name if uses[name] == 1 else row["scan"], row["severity"], float(row["p_high"])])
        for name, row in zip(names, scored, strict=True)
    )
    write_atomically(path, "".join(lines).encode())
