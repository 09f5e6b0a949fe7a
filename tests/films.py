"""Files built from one good picture."""

import cv2
import numpy as np
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset


def film_dataset(pixels, photometric="MONOCHROME2", bits=None, **tags):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.SOPClassUID = uid.DigitalXRayImageStorageForPresentation
    dataset.Modality = "DX"
    dataset.set_pixel_data(pixels, photometric, bits or 8 * pixels.itemsize)
    dataset.update(tags)
    return dataset


def save_dicom(path, pixels, photometric="MONOCHROME2", bits=None, syntax=None, **tags):
    dataset = film_dataset(pixels, photometric, bits, **tags)
    if syntax:
        dataset.compress(syntax)
    dataset.save_as(path, enforce_file_format=True)
    return path


def save_picture(path, pixels, *options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), pixels, options)[1])
    return path


def with_opacity(film, centre, radius, seed=0):
    """A synthetic patchy infiltrate. `centre` (x, y) and `radius` are shares of the film's size."""
    rows, columns = film.shape
    y, x = np.mgrid[:rows, :columns] / np.array([rows, columns])[:, None, None]
    fade = np.clip(1.5 - 1.5 * np.hypot(x - centre[0], y - centre[1]) / radius, 0, 1)
    grain = np.random.default_rng(seed).random((90, 90))
    patches = cv2.resize(grain, (columns, rows), interpolation=cv2.INTER_CUBIC).clip(0, 1)
    return (film + (235 - film.astype(float)) * fade * (0.25 + 0.55 * patches)).astype(np.uint8)


def another_patient(chest_film, number, sick):
    """The film, bent enough to be somebody else's."""
    bends = np.random.default_rng(number).normal(0, 7, (2, 9, 9)).astype(np.float32)
    grid = np.mgrid[:512, :512].astype(np.float32)
    rows, columns = grid + [cv2.resize(bend, (512, 512), interpolation=2) for bend in bends]
    film = cv2.resize(chest_film, (512, 512), interpolation=cv2.INTER_AREA)
    film = cv2.remap(film, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return with_opacity(film, (0.3, 0.3), 0.13, number) if sick else film
