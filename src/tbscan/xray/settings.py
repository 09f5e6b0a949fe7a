"""What a screening run uses, settled once before any worker starts."""

from dataclasses import dataclass
from pathlib import Path

from tbscan.errors import TbscanError
from tbscan.io.calibration_file import read_calibration
from tbscan.io.container import blaming, read_container

MODEL_KIND = "X-ray model"
SHIPPED_MODEL = Path(__file__).parent / "weights" / "default.tbscan"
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
        stored = read_container(path, MODEL_KIND)
        with blaming(path, MODEL_KIND):
            threshold = float(stored.manifest["threshold"])
            if not 0 <= threshold <= 100:
                raise ValueError("its threshold is not between 0 and 100")
            from tbscan.xray.features.registry import feature_set

            sets = [feature_set(name) for name in stored.manifest["recipe"]["sets"]]
        if calibration:
            chosen = read_calibration(calibration)
            if chosen.model != stored.digest:
                raise TbscanError(
                    f"{calibration} was made for the model {chosen.model}, and this model is "
                    f"{stored.digest}. Screen with that model, or calibrate this one."
                )
            threshold = chosen.threshold
        for one in sets:
            one.prepare()
        return cls(path, stored.digest, threshold, min_age)
