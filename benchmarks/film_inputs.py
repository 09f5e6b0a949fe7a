"""Films for timing, made from the public ones."""

import shutil
from pathlib import Path

import cv2
import numpy as np
from pydicom import uid

from tbscan.io.labels import read_labelled_films
from tbscan.xray.augmentation import imitate_machine, random_pose, warp
from tests.films import save_dicom, save_picture


def public_films(data: Path) -> list[Path]:
    return sorted(data.glob("xray/*/images/*.png"))


def many_films(data: Path, folder: Path, count: int) -> Path:
    """Screening keeps no cache, so a repeated film costs as much as a new one."""
    films = public_films(data)
    folder.mkdir()
    for number in range(count):
        shutil.copyfile(films[number * 7 % len(films)], folder / f"{number}.png")
    return folder


def full_size_films(data: Path, folder: Path, kind: str, count: int) -> Path:
    """12-bit, and with a detector's noise, without which they would compress unlike any film."""
    size = (4020, 4892) if kind == "png" else (3000, 3000)
    film = cv2.resize(cv2.imread(str(public_films(data)[0]), 0) * 15.0, size, interpolation=2)
    pixels = (
        (film + np.random.default_rng(0).normal(100, 8, film.shape)).clip(0, 4095).astype(np.uint16)
    )
    folder.mkdir()
    if kind == "png":
        first = save_picture(folder / "0.png", pixels)
    else:
        syntax = uid.JPEG2000Lossless if kind == "jpeg2000" else None
        first = save_dicom(folder / "0.dcm", pixels, bits=12, syntax=syntax)
    for number in range(1, count):
        first.with_stem(str(number)).hardlink_to(first)
    return folder


def labelled_copies(data: Path, folder: Path, count: int) -> Path:
    """Altered copies, with labels and patients but no outlines."""
    films = read_labelled_films([data / "xray" / "montgomery", data / "xray" / "shenzhen"])
    rng, lines = np.random.default_rng(0), ["file,label,patient"]
    for number in range(count):
        film = films[number * 7 % len(films)]
        pixels = warp(cv2.imread(str(film.path), 0), random_pose(512, rng, strength=0.3))
        save_picture(folder / f"{number}.png", imitate_machine(pixels, rng))
        lines.append(f"{number}.png,{film.label},{film.patient}")
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder
