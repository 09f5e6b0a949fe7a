"""What a DICOM header says about each CT slice, in single-frame and enhanced files alike."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydicom import Dataset

from tbscan.errors import InputError


@dataclass(frozen=True, slots=True)
class Frame:
    """One slice. `position` and `orientation` are in DICOM's LPS mm."""

    path: Path
    index: int
    shape: tuple[int, int]
    position: tuple[float, ...]
    orientation: tuple[float, ...]
    pixel_spacing: tuple[float, ...]
    slope: float
    intercept: float
    acquisition: str

    @property
    def is_axial(self) -> bool:
        """Within 45 degrees, which leaves room for any gantry tilt."""
        row_x, row_y, _, column_x, column_y, _ = self.orientation
        return abs(row_x * column_y - row_y * column_x) > 0.707


def frames_of(header: Dataset, path: Path) -> list[Frame]:
    if "PerFrameFunctionalGroupsSequence" not in header:
        return [_frame(header, [], path, 0)]
    shared = list(header.get("SharedFunctionalGroupsSequence") or [])
    return [
        _frame(header, [own, *shared], path, index)
        for index, own in enumerate(header.PerFrameFunctionalGroupsSequence)
    ]


def _frame(header: Dataset, groups: list[Dataset], path: Path, index: int) -> Frame:
    def value(sequence: str, keyword: str) -> Any:
        holders = [group[sequence][0] for group in groups if group.get(sequence)]
        found = (holder.get(keyword) for holder in (*holders, header))
        return next((item for item in found if item is not None), None)

    def numbers(sequence: str, keyword: str, count: int) -> tuple[float, ...]:
        found = value(sequence, keyword)
        if not hasattr(found, "__len__") or len(found) != count:
            raise InputError(f"{path.name} has no valid {keyword}. Export the series again.")
        return tuple(float(number) for number in found)

    slope = value("PixelValueTransformationSequence", "RescaleSlope")
    return Frame(
        path=path,
        index=index,
        shape=(int(header.Rows), int(header.Columns)),
        position=numbers("PlanePositionSequence", "ImagePositionPatient", 3),
        orientation=numbers("PlaneOrientationSequence", "ImageOrientationPatient", 6),
        pixel_spacing=numbers("PixelMeasuresSequence", "PixelSpacing", 2),
        slope=1.0 if slope is None else float(slope),
        intercept=float(value("PixelValueTransformationSequence", "RescaleIntercept") or 0),
        acquisition=str(header.get("AcquisitionNumber") or ""),
    )
