"""Reads a film from any supported file, and encodes result pictures."""

import io
import warnings
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, PngImagePlugin

from tbscan.errors import InputError, SkippedInputError
from tbscan.io.discovery import sniff
from tbscan.io.radiograph import OUR_NAME, Radiograph, as_grey, check_size

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read_film(path: Path) -> Radiograph:
    """Raises InputError. A decoder can also kill the process, so batches call this in workers."""
    try:
        content = sniff(path)
        if content == "empty":
            raise InputError("the file is empty")
        if content == "dicom":
            # Importing pydicom takes longer than scoring a PNG.
            from tbscan.io.film_dicom import read_dicom_film

            return read_dicom_film(path)
        _check_header(path)
        return Radiograph(_decode(path))
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}") from error


def film_from_array(array: ArrayLike) -> Radiograph:
    """(rows, columns) or (rows, columns, RGB), of any numeric type, with bone bright."""
    return Radiograph(as_grey(np.asarray(array)))


def read_mask(path: Path) -> NDArray[np.uint8]:
    """A mask saved as 0/1, 0/255 or a label a lung, as 0 or 255."""
    try:
        _check_header(path, ours_allowed=True)
        pixels = _decode(path)
    except InputError as error:
        raise InputError(f"the mask {path}: {error}") from error
    # The floor keeps JPEG ringing out, and is 0 for small label numbers.
    return (pixels > pixels.max() // 8) * np.uint8(255)


def encode_result_png(array: NDArray[np.uint8]) -> bytes:
    maker = PngImagePlugin.PngInfo()
    maker.add_text("Software", OUR_NAME)
    packed = io.BytesIO()
    Image.fromarray(array).save(packed, "PNG", pnginfo=maker, compress_level=1)
    return packed.getvalue()


def _check_header(path: Path, ours_allowed: bool = False) -> None:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            check_size(image.height, image.width)
            if image.info.get("Software") == OUR_NAME and not ours_allowed:
                raise SkippedInputError("a result picture that tbscan made, not a film")
            if image.format in ("TIFF", "GIF") and getattr(image, "is_animated", False):
                raise InputError("holds several pictures: save each film in a file of its own")
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError("too large: the limit is 100 megapixels") from error
    except Exception as error:
        raise InputError("not a readable PNG, JPEG, TIFF, BMP or DICOM file") from error


def _decode(path: Path) -> NDArray[np.uint8] | NDArray[np.uint16]:
    try:
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise InputError("the picture is cut short or damaged")
    return as_grey(pixels)
