"""DICOM films.

The pixel rule, the same in training and screening: rescale or Modality LUT, then the first VOI LUT
table if there is one, then one inversion for MONOCHROME1 or an INVERSE presentation shape. Windows
are ignored: they only clip, and one chosen for the spine would erase the lungs.
"""

import re
import warnings
from datetime import date
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi, pixel_array

from tbscan.errors import InputError, SkippedInputError
from tbscan.io.discovery import DICOM_SUFFIXES
from tbscan.io.radiograph import (
    OUR_NAME,
    FilmTags,
    Radiograph,
    UnreadableFilmError,
    as_grey,
    check_size,
)

# GDCM can abort the process, so it gets only what nothing else reads.
_DECODERS = {
    **dict.fromkeys(uid.UncompressedTransferSyntaxes, ""),
    uid.RLELossless: "pydicom",
    uid.JPEGBaseline8Bit: "pillow",
    uid.JPEGLossless: "gdcm",
    uid.JPEGLosslessSV1: "gdcm",
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "pyjpegls"),
    **dict.fromkeys(
        (uid.JPEG2000Lossless, uid.JPEG2000, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K),
        "pylibjpeg",
    ),
}
READABLE_SYNTAXES = tuple(_DECODERS)
_YEARS_PER = {"Y": 1, "M": 1 / 12, "W": 7 / 365.25, "D": 1 / 365.25}


def read_dicom_film(path: Path) -> Radiograph:
    tags = FilmTags()
    try:
        # pydicom warns of every departure from the standard, and real files have many.
        with warnings.catch_warnings(action="ignore"):
            dataset = pydicom.dcmread(path, force=True, defer_size="1 MB")
            tags = read_tags(dataset)
            _check_header(dataset, path)
            return Radiograph(_presented(dataset, _stored_values(dataset)), tags)
    except (SkippedInputError, MemoryError):
        raise
    except InputError as error:
        raise UnreadableFilmError(str(error), tags) from error
    except Exception as error:
        cause = " ".join(str(error).split())[:120]
        raise UnreadableFilmError(
            f"the DICOM file is cut short or damaged ({cause})", tags
        ) from error


def read_tags(dataset: Dataset) -> FilmTags:
    def text(keyword: str) -> str:
        return str(dataset.get(keyword) or "").strip()

    coded_view = next(iter(dataset.get("ViewCodeSequence") or []), Dataset()).get("CodeMeaning")
    taken = text("StudyDate") or text("AcquisitionDate") or text("ContentDate")
    return FilmTags(
        patient_id=text("PatientID"),
        age=_age(text("PatientAge"), text("PatientBirthDate"), taken),
        sex=text("PatientSex").upper(),
        modality=text("Modality").upper(),
        body_part=text("BodyPartExamined").upper(),
        view=(text("ViewPosition") or str(coded_view or "")).upper(),
    )


def _age(stated: str, born: str, taken: str) -> float | None:
    """Anonymisers write an age of zero or make both dates the same. Neither is an age."""
    match = re.fullmatch(r"(\d+) ?([YMWD]?)", stated.upper())
    if match and int(match[1]):
        return round(int(match[1]) * _YEARS_PER[match[2] or "Y"], 2)
    try:
        birth, study = (date.fromisoformat(day.replace(".", "")) for day in (born, taken))
    except ValueError:
        return None
    years = study.year - birth.year - ((study.month, study.day) < (birth.month, birth.day))
    return float(years) if study > birth else None


def _check_header(dataset: Dataset, path: Path) -> None:
    if dataset.get("Manufacturer") == OUR_NAME:
        raise SkippedInputError("a result that tbscan made, not a film")
    kind = dataset.get("SOPClassUID") or dataset.file_meta.get("MediaStorageSOPClassUID")
    if "PixelData" not in dataset:
        if kind and kind.keyword and "Image" not in kind.keyword:
            refusal = InputError if path.suffix.lower() in DICOM_SUFFIXES else SkippedInputError
            raise refusal(f"holds no picture: it is a DICOM {kind.name}")
        raise InputError("the DICOM file is cut short: it has no pixels")
    check_size(dataset.Rows, dataset.Columns)
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
        raise InputError(f"holds {frames} frames, not one film")


def _stored_values(dataset: Dataset) -> np.ndarray:
    if "TransferSyntaxUID" not in dataset.file_meta:
        dataset.file_meta.TransferSyntaxUID = {
            (True, True): uid.ImplicitVRLittleEndian,
            (False, True): uid.ExplicitVRLittleEndian,
            (False, False): uid.ExplicitVRBigEndian,
        }[dataset.original_encoding]  # type: ignore[index]
    syntax = dataset.file_meta.TransferSyntaxUID
    # Some JPEG decoders pad a stream that stops early with grey, and say nothing.
    if (
        syntax.is_compressed
        and syntax != uid.RLELossless
        and b"\xff\xd9" not in dataset.PixelData[-32:]
    ):
        raise InputError("the DICOM file is cut short: its compressed picture has no end")
    try:
        return pixel_array(dataset, decoding_plugin=_DECODERS.get(syntax, ""))
    except RuntimeError as error:
        if syntax == uid.JPEGExtended12Bit:
            raise InputError(
                "12-bit lossy JPEG needs the plugin pylibjpeg-libjpeg (GPL): install it, "
                "or export the film in another compression"
            ) from error
        raise


def _presented(dataset: Dataset, values: np.ndarray) -> np.ndarray:
    photometric = dataset.PhotometricInterpretation
    inverted = photometric == "MONOCHROME1" or dataset.get("PresentationLUTShape") == "INVERSE"
    if photometric == "PALETTE COLOR":
        values = apply_color_lut(values, dataset)
    elif values.ndim == 2 and (dataset.get("VOILUTSequence") or dataset.get("ModalityLUTSequence")):
        lowest = int(values.min())
        levels = apply_modality_lut(np.arange(lowest, int(values.max()) + 1), dataset)
        levels = apply_voi(np.rint(levels).astype(np.int64), dataset)
        values = as_grey(levels[None])[0][values.astype(np.int32) - lowest]
    elif float(dataset.get("RescaleSlope") or 1) < 0:
        # The range is stretched later, so of a linear rescale only the sign matters.
        inverted = not inverted
    grey = as_grey(values)
    return ~grey if inverted else grey
