"""What a screening run uses, settled once before any worker starts."""

from dataclasses import dataclass
from pathlib import Path

from tbscan.errors import TbscanError
from tbscan.io.calibration_file import read_calibration
from tbscan.xray.model import SHIPPED_MODEL, XrayModel
from tbscan.xray.scorer import needed_sets

ADULT_AGE = 15


@dataclass(frozen=True)
class ScreeningSettings:
    model_path: Path
    model_digest: str
    threshold: float
    min_age: float

    @classmethod
    def resolve(
        cls, model: Path | None = None, calibration: Path | None = None, min_age: float = ADULT_AGE
    ) -> "ScreeningSettings":
        """Also fetches any weights that the model needs, so that workers never do."""
        path = (model or SHIPPED_MODEL).absolute()
        stored = XrayModel.load(path)
        threshold = stored.threshold
        if calibration:
            chosen = read_calibration(calibration)
            if chosen.model != stored.digest:
                raise TbscanError(
                    f"{calibration} was made for the model {chosen.model}, and this model is "
                    f"{stored.digest}. Screen with that model, or calibrate this one."
                )
            threshold = chosen.threshold
        for one in needed_sets(stored.scorer.recipe):
            one.prepare()
        return cls(path, stored.digest, threshold, min_age)
