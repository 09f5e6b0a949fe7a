"""Which CT scans lie under the paths a user names. Reads headers only."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydicom import Dataset, dcmread

from tbscan.errors import InputError, SkippedInputError
from tbscan.io.ct_damage import blaming_file
from tbscan.io.ct_dicom import read_series
from tbscan.io.ct_dicom_frames import Frame, frames_of
from tbscan.io.ct_nifti import is_nifti, read_nifti, without_suffix
from tbscan.io.discovery import IMAGE_SUFFIXES, MASK_FOLDERS, Found, find_films, output_name
from tbscan.io.spool import Spool
from tbscan.io.volume import Volume

_OUR_MASKS = re.compile(r"-[0-9a-f]{12}-(lungs|findings)\.nii\.gz$")
_SCREENSHOT_CLASSES = "1.2.840.10008.5.1.4.1.1.7"

SeriesKey = tuple[str, str, str]
Header = tuple[SeriesKey, list[Frame]]


@dataclass(frozen=True)
class ScanSource:
    """A NIfTI file, a DICOM series, a volume in memory, or a file with a `problem`.

    `name` is the path as the user gave it, with `#` and the series' UID if others share its folder.
    """

    name: str
    path: Path
    frames: tuple[Frame, ...] = ()
    problem: str = ""
    volume: Volume | None = None
    patient: str = ""

    @property
    def identifier(self) -> str:
        return without_suffix(self.path.name)

    @property
    def output_name(self) -> str:
        where = output_name(self.path / Path(self.name).name.partition("#")[2])
        return f"{self.identifier[:60].lstrip('.')}-{where.rpartition('-')[2]}"

    def read(self) -> Volume:
        if self.problem:
            raise InputError(self.problem)
        if self.volume:
            return self.volume
        return (
            read_series(self.frames) if self.frames else Volume.from_array(*read_nifti(self.path))
        )


@dataclass(frozen=True)
class FoundScans:
    """`scans` are in the order of their names. An archive has too many slices for a list."""

    scans: Spool[ScanSource]
    skipped_files: int


def find_scans(paths: Iterable[Path], exclude: Path | None = None) -> FoundScans:
    """`exclude` is the user's mask file or folder, which may lie among the scans."""
    named = set(paths := list(paths))
    scans, headers, skipped = Spool[ScanSource](), Spool[Header](), 0
    for found in find_films(paths):
        path = found.path
        try:
            if path not in named and _is_bystander(found, exclude):
                skipped += 1
            elif is_nifti(path):
                scans.add(str(path), ScanSource(str(path), _absolute(path)))
            else:
                key, frames = _read_header(path)
                headers.add(repr(key), (key, frames))
        except InputError as error:
            if isinstance(error, SkippedInputError) and path not in named:
                skipped += 1
            else:
                scans.add(str(path), ScanSource(str(path), _absolute(path), problem=str(error)))
    for scan in _name_series(headers, relative=not all(path.is_absolute() for path in paths)):
        scans.add(scan.name, scan)
    return FoundScans(scans, skipped)


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _is_bystander(found: Found, exclude: Path | None) -> bool:
    path = found.path
    if not is_nifti(path):
        return found.skip or path.suffix.lower() in IMAGE_SUFFIXES
    return bool(
        path.name.startswith("._")
        or _OUR_MASKS.search(path.name)
        or path.parent.name.lower() in MASK_FOLDERS
        or (exclude and _absolute(path).is_relative_to(_absolute(exclude)))
    )


def _read_header(path: Path) -> Header:
    with blaming_file(path, "DICOM or NIfTI"):
        header = dcmread(path, stop_before_pixels=True, force=True)
        if not header.get("Modality"):
            raise ValueError("it is cut short or of another format")
        if kind := _other_kind(header):
            raise SkippedInputError(f"{path.name} is {kind}, not a slice of a CT scan.")
        frames = [frame for frame in frames_of(header, _absolute(path)) if frame.is_axial]
        if not frames:
            raise SkippedInputError(f"{path.name} is not an axial slice. Use the axial series.")
        keywords = ("PatientID", "StudyInstanceUID", "SeriesInstanceUID")
        patient, study, series = (str(header.get(keyword) or "") for keyword in keywords)
        return (patient, study, series or f"{path.parent}{header.get('SeriesNumber')}"), frames


def _other_kind(header: Dataset) -> str:
    if header.Modality != "CT":
        return f"of the modality {header.Modality}"
    if "LOCALIZER" in (header.get("ImageType") or ()):
        return "a scout view"
    screenshot = str(header.get("SOPClassUID")).startswith(_SCREENSHOT_CLASSES)
    if screenshot and "ImagePositionPatient" not in header:
        return "a screenshot or dose sheet"
    return ""


def _copies(frames: list[Frame]) -> list[list[Frame]]:
    """A series may be spread over folders. But folders that repeat its positions are other scans:
    anonymisers can give two patients the same identifiers."""
    folders: dict[Path, list[Frame]] = defaultdict(list)
    for frame in frames:
        folders[frame.path.parent].append(frame)
    heights = {frame.position[2] for frame in frames}
    distinct = sum(len({frame.position[2] for frame in part}) for part in folders.values())
    return list(folders.values()) if distinct > 1.2 * len(heights) else [frames]


def _series(headers: Spool[Header]) -> Iterator[tuple[Path, SeriesKey, list[Frame]]]:
    """Each scan's slices, with the folder (or the one file) that holds them all."""
    for files in headers.groups():
        for copy in _copies([frame for _, frames in files for frame in frames]):
            yield Path(os.path.commonpath({frame.path for frame in copy})), files[0][0], copy


def _name_series(headers: Spool[Header], relative: bool) -> Iterator[ScanSource]:
    uids = Counter((str(home), key[2]) for home, key, _ in _series(headers))
    housed = Counter(home for home, _ in uids.elements())
    for home, key, frames in _series(headers):
        name = os.path.relpath(home) if relative else str(home)
        if housed[str(home)] > 1:
            tag = key[2] if uids[str(home), key[2]] == 1 else "-".join(key)
            name += "#" + re.sub(r"[^\w.-]", "_", tag)
        yield ScanSource(name, home, tuple(frames), patient=key[0])
