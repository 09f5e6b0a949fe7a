"""A fitted severity model, and its file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, get_args

import numpy as np

from tbscan.ct.measurements import MEASUREMENT_VERSION
from tbscan.ct.severity.predictors import Predictor
from tbscan.ct.severity.recipes import FEATURE_SETS, Rule
from tbscan.errors import TbscanError
from tbscan.io.container import Container, blaming, read_container, write_container
from tbscan.io.ct_labels import BEST, LAST_HIGH, WORST

KIND = "CT severity model"
_PREDICTORS = {kind.__name__: kind for kind in get_args(Predictor)}
_SCALING = ("fill", "centre", "spread")


@dataclass(frozen=True)
class Severity:
    """`score` runs from 1 (critical) to 5 (very good)."""

    score: int
    p_high: float

    @property
    def level(self) -> str:
        return "HIGH" if self.p_high >= 0.5 else "LOW"

    def columns(self) -> dict[str, Any]:
        return {"severity": self.score, "level": self.level, "p_high": self.p_high}


@dataclass(frozen=True)
class SeverityModel:
    """`heads` holds a predictor of the "score", of the "level", or both. They see the `features`
    with gaps set to `fill`, less `centre`, over `spread`."""

    name: str
    rule: Rule
    features: tuple[str, ...]
    fill: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    heads: Mapping[str, Predictor]

    @property
    def clinical(self) -> list[str]:
        return [name for name in self.features if name not in FEATURE_SETS["both"]]

    def predict(self, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whole scores and probabilities of HIGH, for one row of `features` a scan."""
        scaled = (np.where(np.isnan(table), self.fill, table) - self.centre) / self.spread
        raw = {name: head(scaled) for name, head in self.heads.items()}
        if self.rule is Rule.LEVEL_BY_CLASS:
            raw["level"] = (raw["score"] <= LAST_HIGH).astype(float)
        elif self.rule is Rule.LEVEL_FROM_SCORE:
            raw["level"] = (BEST - raw["score"]) / (BEST - WORST)
        p_high = raw["level"].clip(0, 1)
        if self.rule is Rule.SCORE_FROM_LEVEL:
            raw["score"] = BEST - np.floor(p_high * BEST)
        elif self.rule is Rule.ADJUSTED:
            raw["score"] = np.select([p_high > 0.95, p_high < 0.22], [WORST, BEST], raw["score"])
        # A tie goes to the worse score.
        return np.ceil(raw["score"] - 0.5).clip(WORST, BEST).astype(int), p_high

    def severity(self, values: Mapping[str, float]) -> Severity:
        (score,), (p_high,) = self.predict(np.array([[values[name] for name in self.features]]))
        return Severity(int(score), round(float(p_high), 4))


@dataclass(frozen=True)
class ModelFile:
    """`lungs` is the kind of lung mask behind the training features. `training_scans` are their
    fingerprints, and `about` is for people to read."""

    model: SeverityModel
    lungs: str
    training_scans: tuple[str, ...] = ()
    about: Mapping[str, Any] = field(default_factory=dict)
    digest: str = ""

    def save(self, path: Path) -> None:
        model = self.model
        manifest = {
            "measurement_version": MEASUREMENT_VERSION,
            "name": model.name,
            "rule": model.rule,
            "features": model.features,
            "heads": {name: type(head).__name__ for name, head in model.heads.items()},
            "lungs": self.lungs,
            "training_scans": self.training_scans,
            "about": self.about,
        }
        arrays = {name: getattr(model, name) for name in _SCALING}
        for name, head in model.heads.items():
            arrays |= {f"{name}/{part}": array for part, array in asdict(head).items()}
        write_container(path, Container(KIND, manifest, arrays))

    @classmethod
    def load(cls, path: Path) -> "ModelFile":
        container = read_container(path, KIND)
        manifest, arrays = container.manifest, container.arrays
        with blaming(path, KIND), np.errstate(all="raise", under="ignore"):
            if manifest["measurement_version"] != MEASUREMENT_VERSION:
                raise TbscanError(
                    f"{path} rests on another version's measurements. Train it again."
                )
            if not all(np.isfinite(array).all() for array in arrays.values()):
                raise ValueError("it holds values that are not numbers")
            heads = {
                name: _PREDICTORS[kind](**_parts(arrays, name))
                for name, kind in manifest["heads"].items()
            }
            features = tuple(map(str, manifest["features"]))
            fill, centre, spread = (arrays[name].reshape(len(features)) for name in _SCALING)
            rule = Rule(manifest["rule"])
            model = SeverityModel(manifest["name"], rule, features, fill, centre, spread, heads)
            model.severity(dict(zip(features, fill, strict=True)))  # do the arrays fit together?
            scans = tuple(manifest["training_scans"])
            return cls(
                model, str(manifest["lungs"]), scans, dict(manifest["about"]), container.digest
            )


def _parts(arrays: Mapping[str, np.ndarray], head: str) -> dict[str, np.ndarray]:
    prefix = f"{head}/"
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
