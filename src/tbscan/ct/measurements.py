"""The numbers measured in a scan, and their names as columns."""

from dataclasses import asdict, dataclass, fields

# Raise this when a change moves the numbers: severity models and cached features depend on them.
MEASUREMENT_VERSION = 1
# The Timika score's weight for the presence of any cavity.
CAVITY_POINTS = 40


@dataclass(frozen=True)
class Amounts:
    """In one lung, or in both."""

    lung_ml: float
    affected_ml: float
    affected_percent: float
    cavity_count: int
    cavity_ml: float
    cavity_wall_ml: float
    calcification_ml: float
    effusion_ml: float


@dataclass(frozen=True)
class Cavity:
    """`diameter_mm` is the air space's longest axis. `centre` indexes the chest's arrays."""

    side: str
    centre: tuple[int, ...]
    air_ml: float
    diameter_mm: float
    wall_mm: float
    wall_ml: float


@dataclass(frozen=True)
class Measurements:
    """`cavities` has the largest first."""

    total: Amounts
    right: Amounts
    left: Amounts
    cavities: tuple[Cavity, ...]

    @property
    def burden(self) -> float:
        return self.total.affected_percent + CAVITY_POINTS * bool(self.cavities)

    @property
    def caution(self) -> str:
        """What the percentages cannot show."""
        right, left = self.right.lung_ml, self.left.lung_ml
        if min(right, left) >= 0.4 * max(right, left):
            return ""
        return (
            f"The {'right' if right < left else 'left'} lung is much smaller than the other: "
            "collapsed, destroyed or removed. Lost lung is not counted as affected, so the burden "
            "may be too low."
        )

    def columns(self) -> dict[str, float]:
        values = asdict(self.total) | {"burden": self.burden}
        values["largest_cavity_mm"] = max((one.diameter_mm for one in self.cavities), default=0.0)
        values["thickest_wall_mm"] = max((one.wall_mm for one in self.cavities), default=0.0)
        for side, amounts in (("right", self.right), ("left", self.left)):
            values |= {f"{side}_{name}": value for name, value in asdict(amounts).items()}
        return {name: round(values[name], 3 if "cavity" in name else 2) for name in MEASURED}


_AMOUNTS = tuple(field.name for field in fields(Amounts))
OUR_FEATURES = (*_AMOUNTS, "burden", "largest_cavity_mm", "thickest_wall_mm")
MEASURED = (*OUR_FEATURES, *(f"{side}_{name}" for side in ("right", "left") for name in _AMOUNTS))

HISTOGRAM_FEATURES = tuple(f"histogram_{number}" for number in range(1, 21))
PAPER_FEATURES = (
    *("calcification", "water", "cavity", "cavity_wall", "infection_ratio"),
    *HISTOGRAM_FEATURES,
    "shape",
)
