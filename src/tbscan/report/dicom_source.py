"""The header of a screened film: read with tolerance, so that results can be written strictly."""

import re
import warnings
from pathlib import Path
from typing import BinaryIO

import pydicom
from pydicom.config import RAISE
from pydicom.datadict import dictionary_VR
from pydicom.dataset import Dataset
from pydicom.multival import MultiValue
from pydicom.uid import UID, SecondaryCaptureImageStorage, generate_uid
from pydicom.valuerep import DA, TM, validate_value

UTF_8 = "ISO_IR 192"

_UIDS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID")
# These have to be in a result, if only empty.
_TYPE_2 = (
    "PatientID",
    "PatientName",
    "PatientBirthDate",
    "PatientSex",
    "AccessionNumber",
    "StudyID",
    "StudyDate",
    "StudyTime",
    "ReferringPhysicianName",
)
# An archive files a result under the same patient and study only if these agree as well.
_OPTIONAL = ("IssuerOfPatientID", "StudyDescription")
_OTHER = ("SOPClassUID", "Manufacturer", "PatientOrientation")

Header = dict[str, str]


def read_header(file: Path | BinaryIO) -> Header | None:
    """Keyword to text, empty where it is absent or unreadable. None if the file is not DICOM."""
    keywords = [*_UIDS, *_TYPE_2, *_OPTIONAL, *_OTHER]
    try:
        dataset = pydicom.dcmread(
            file, force=True, stop_before_pixels=True, specific_tags=[*keywords, "Rows"]
        )
    except Exception:
        return None
    if len(dataset) == 0:
        return None
    return {keyword: _text(dataset, keyword) for keyword in keywords}


def valid_source(header: Header, fingerprint: str) -> Dataset:
    """The film's identity with only legal values. Missing UIDs derive from `fingerprint`."""
    source = Dataset()
    source.SpecificCharacterSet = UTF_8
    for keyword in _UIDS:
        uid = header[keyword]
        if not re.fullmatch(r"[0-9.]{1,64}", uid):
            uid = derived_uid(keyword, uid or fingerprint, header["PatientID"])
        # Some machines write leading zeros. Such a UID is not legal, but it is the study's.
        with warnings.catch_warnings(action="ignore"):
            setattr(source, keyword, uid)
    kind = UID(header["SOPClassUID"], validation_mode=pydicom.config.IGNORE)
    is_image = "Image Storage" in kind.name and kind.is_valid and not kind.is_retired
    source.SOPClassUID = kind if is_image else SecondaryCaptureImageStorage
    for keyword in (*_TYPE_2, *_OPTIONAL):
        if (value := _legal(keyword, header[keyword])) or keyword in _TYPE_2:
            setattr(source, keyword, value)
    return source


def derived_uid(*parts: str) -> UID:
    return generate_uid(entropy_srcs=[repr(parts)])


def _text(dataset: Dataset, keyword: str) -> str:
    try:
        value = dataset.get(keyword) or ""
    except Exception:
        return ""
    text = "\\".join(map(str, value)) if isinstance(value, MultiValue) else str(value)
    return "".join(filter(str.isprintable, text)).strip()


def _legal(keyword: str, value: str) -> str:
    if keyword == "PatientSex":
        return value.upper() if value.upper() in ("M", "F", "O") else ""
    representation = dictionary_VR(keyword)
    value = value.replace("\\", " ")
    try:
        validate_value(representation, value, RAISE)
        {"DA": DA, "TM": TM}.get(representation, str)(value)
    except ValueError:
        return ""
    return value
