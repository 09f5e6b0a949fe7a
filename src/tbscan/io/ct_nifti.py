"""NIfTI files: scans and label volumes in, label volumes out."""

import gzip
import logging
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from nibabel.openers import ImageOpener

from tbscan.errors import InputError
from tbscan.io.atomic import write_atomically
from tbscan.io.ct_damage import blaming_file
from tbscan.io.volume import Volume, refuse_oversize

SUFFIXES = (".nii.gz", ".nii")
_MM_PER_UNIT = {"meter": 1000.0, "micron": 0.001}

# nibabel prints each header fault that it repairs; those that matter are refused below.
logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)


def is_nifti(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def without_suffix(name: str) -> str:
    return next((name[: -len(end)] for end in SUFFIXES if name.lower().endswith(end)), name)


def read_nifti(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The scaled voxels on the file's own axes, and their affine in mm."""
    with blaming_file(path, "NIfTI"):
        image = nibabel.load(path)
        if not isinstance(image, nibabel.Nifti1Image):
            raise ValueError("it holds another format")
        refuse_oversize(image.shape)
        if len(image.shape) < 3 or any(length != 1 for length in image.shape[3:]):
            raise InputError(f"{path.name} has the shape {image.shape}; one 3D volume is needed.")
        if not (image.header["sform_code"] or image.header["qform_code"]):
            raise InputError(
                f"{path.name} does not say which way the patient lies (no qform or sform), so left "
                "cannot be told from right. Convert it from DICOM again."
            )
        affine = np.array(image.affine, float)
        affine[:3] *= _MM_PER_UNIT.get(image.header.get_xyzt_units()[0], 1.0)
        return _read_voxels(path, image.dataobj), affine


def _read_voxels(path: Path, proxy: Any) -> np.ndarray:
    """Plane by plane: nibabel would scale the whole volume in float64, and skip the checksum."""
    if proxy.dtype.kind not in "iuf":
        raise InputError(f"{path.name} holds colour or complex values, not a CT scan.")
    columns, rows, planes = proxy.shape[:3]
    scaled = (proxy.slope, proxy.inter) != (1, 0)
    compact = np.float32 if scaled or proxy.dtype.itemsize > 2 else proxy.dtype.newbyteorder("=")
    voxels = np.empty((planes, rows, columns), compact)
    with ImageOpener(str(path)) as file:
        file.seek(proxy.offset)
        for plane in voxels:
            content = file.read(plane.size * proxy.dtype.itemsize)
            if len(content) < plane.size * proxy.dtype.itemsize:
                raise ValueError("it is cut short")
            stored = np.frombuffer(content, proxy.dtype).reshape(plane.shape)
            plane[:] = stored * float(proxy.slope) + float(proxy.inter) if scaled else stored
        file.read(1)  # gzip verifies its checksum only on reaching the end
    return voxels.T


def write_labels(path: Path, labels: np.ndarray, volume: Volume) -> None:
    """Save labels shaped like `volume.hu` on the grid of the file that the scan came from."""
    image = nibabel.Nifti1Image(volume.to_stored_axes(labels), volume.stored_affine, dtype=np.uint8)
    image.set_sform(volume.stored_affine, "scanner")
    image.set_qform(volume.stored_affine, "scanner")
    image.header.set_xyzt_units("mm")
    image.header.set_intent("label")
    write_atomically(path, gzip.compress(image.to_bytes(), 1, mtime=0), durable=False)
