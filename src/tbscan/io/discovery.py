"""Which files under the paths a user names are films. Reads at most 132 bytes of each."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tbscan.errors import TbscanError

DICOM_SUFFIXES = {".dcm", ".dicom", ".dic", ".ima"}
IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".webp"}
IMAGE_SUFFIXES |= {".jp2", ".j2k", ".gif", ".pgm", ".heic", ".avif"}
MASK_FOLDERS = {"masks", "mask", "manualmask", "lesion_masks"}
_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")
# Without a preamble, a DICOM file starts with a tag of group 2 or 8, or of group 0.
_BARE_DICOM_STARTS = (b"\x02\0", b"\x08\0", b"\0\x08\0", b"\0\0\0\0\x04\0\0\0")


@dataclass(frozen=True)
class Found:
    """`named`: on the command line, or has an image or DICOM suffix, so it is owed a row."""

    path: Path
    named: bool
    skip: bool = False

    @property
    def output_name(self) -> str:
        return output_name(self.path)


def output_name(path: Path) -> str:
    """A stem for an input's output files, the same in every run and shared with no other input."""
    where = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:12]
    return f"{path.stem[:60].lstrip('.')}-{where}"


def sniff(path: Path) -> Literal["dicom", "image", "empty", "other"]:
    with path.open("rb") as file:
        head = file.read(132)
    if head[128:] == b"DICM" or head.startswith(_BARE_DICOM_STARTS):
        return "dicom"
    if head.startswith(_IMAGE_STARTS):
        return "image"
    return "other" if head else "empty"


def find_films(paths: Iterable[Path]) -> Iterator[Found]:
    """Every file once, in a fixed order. Those that are not films come with `skip` set."""
    given = {path.resolve(): path for path in paths}
    for path in given.values():
        if not path.exists() and not _has_film_suffix(path):
            raise TbscanError(f"There is no file or folder at {path}.")
    entered: set[Path] = set()
    for path in given.values():
        if path.is_dir():
            found = _walk(path, entered, masks=False)
            yield from (file for file in found if file.path.resolve() not in given)
        else:
            yield Found(path, named=True)


def _walk(folder: Path, entered: set[Path], masks: bool) -> Iterator[Found]:
    if folder.resolve() in entered:
        return
    entered.add(folder.resolve())
    try:
        names = sorted(entry.name for entry in folder.iterdir())
    except OSError:
        # Films may be in there, so reading it must fail in a row, in plain sight.
        yield Found(folder, named=True)
        return
    for name in names:
        path = folder / name
        if path.is_dir():
            yield from _walk(path, entered, masks or name.lower() in MASK_FOLDERS)
        elif masks or name.startswith("._") or name.upper() == "DICOMDIR":
            yield Found(path, named=False, skip=True)
        elif _has_film_suffix(path):
            yield Found(path, named=True)
        else:
            yield Found(path, named=False, skip=not _may_be_film(path))


def _has_film_suffix(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES or path.suffix.lower() in DICOM_SUFFIXES


def _may_be_film(path: Path) -> bool:
    if path.name.startswith(".") or not path.is_file():
        return False
    try:
        content = sniff(path)
    except OSError:
        return True
    # Archives name DICOM files with no suffix, or by their UID.
    return content != "other" and (content != "empty" or not path.suffix[1:].isalpha())
