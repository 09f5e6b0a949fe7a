"""Films as X-ray machines send them, and the programs that tests of batches and the station run."""

import csv
import io
import os
import shutil
import socket
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pydicom
import pytest
from pydicom import uid

from tbscan.io.calibration_file import Calibration, write_calibration
from tbscan.xray.settings import ScreeningSettings

TBSCAN = [sys.executable, "-m", "tbscan"]


def tbscan(*arguments, **options):
    return subprocess.run(
        [*TBSCAN, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )


def installed(program):
    path = shutil.which(program, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
    return path or pytest.skip(f"{program} is not installed")


def dcmtk(program):
    """pynetdicom installs scripts of the same names, so they are looked for beside dcmdump."""
    return Path(installed("dcmdump")).with_name(program)


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


@cache
def _chest():
    import data_store

    pixels = pydicom.dcmread(Path(data_store.__file__).parent / "data/RG1_UNCR.dcm").pixel_array
    bone_bright = pixels.max() - pixels
    return cv2.resize(bone_bright >> 3, (560, 600), interpolation=cv2.INTER_AREA)


def chest(variant=0):
    """A real film in 12 bits. Variants differ in one pixel."""
    pixels = _chest().copy()
    pixels[300, 280] += variant
    return pixels


def dicom_film(pixels=None, **tags):
    film = pydicom.Dataset()
    film.SpecificCharacterSet = "ISO_IR 192"
    film.SOPClassUID = uid.ComputedRadiographyImageStorage
    film.StudyInstanceUID, film.SeriesInstanceUID = uid.generate_uid(), uid.generate_uid()
    film.Modality, film.BodyPartExamined, film.ViewPosition = "CR", "CHEST", "PA"
    pixels = chest() if pixels is None else pixels
    film.set_pixel_data(pixels, "MONOCHROME2", 8 if pixels.dtype == np.uint8 else 12)
    for keyword, value in tags.items():
        representation = pydicom.datadict.dictionary_VR(keyword)
        film.add(pydicom.DataElement(keyword, representation, value, validation_mode=0))
    return film


def as_bytes(film):
    saved = io.BytesIO()
    film.save_as(saved, enforce_file_format=True)
    return saved.getvalue()


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


def calibration_file(path, threshold):
    """For the shipped model."""
    write_calibration(
        path, Calibration(ScreeningSettings.resolve().model_digest, threshold, "test")
    )
    return path


def dicom_errors(path):
    """What dicom3tools finds wrong with a file."""
    checked = subprocess.run([installed("dciodvfy"), path], capture_output=True, errors="replace")
    assert checked.stderr, "dciodvfy names the kind of object, at least"
    return [line for line in checked.stderr.splitlines() if "Error" in line]
