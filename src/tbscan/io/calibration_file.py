"""A site's own threshold, tied to the model whose scores it was chosen on."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from tbscan.errors import TbscanError
from tbscan.io.atomic import write_atomically
from tbscan.io.container import blaming

FILE_NAME = "calibration.json"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Calibration:
    model: str
    threshold: float
    chosen_for: str


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 100:
        raise ValueError("its threshold is not between 0 and 100")


def write_calibration(path: Path, calibration: Calibration) -> None:
    content = {"format_version": FORMAT_VERSION, **asdict(calibration)}
    write_atomically(path, json.dumps(content, indent=1).encode())


def read_calibration(path: Path) -> Calibration:
    """`path` is the file, or the folder that `tbscan calibrate` wrote."""
    path = path / FILE_NAME if path.is_dir() else path
    if not path.is_file():
        raise TbscanError(f"There is no calibration at {path}. `tbscan calibrate` makes one.")
    with blaming(path, "calibration"):
        content = json.loads(path.read_bytes())
        if (version := content["format_version"]) > FORMAT_VERSION:
            raise TbscanError(f"{path} has format version {version}. Upgrade tbscan to open it.")
        check_threshold(content["threshold"])
        return Calibration(content["model"], float(content["threshold"]), content["chosen_for"])
