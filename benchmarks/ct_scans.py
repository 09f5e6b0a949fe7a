"""Writes a volume as the files users bring: a DICOM series or NIfTI, at any size."""

from pathlib import Path

import nibabel
import numpy as np
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid
from scipy import ndimage

from tbscan.io.ct_sources import find_scans
from tbscan.io.volume import Volume


def public_scan(data: Path, name: str) -> Volume:
    """`data` is the folder that TBSCAN_DATA names."""
    folder = data / "ct" / name
    nifti = folder / "ct.nii.gz"
    (scan,) = find_scans([nifti if nifti.exists() else folder]).scans
    return scan.read()


def resliced(volume: Volume, count: int) -> Volume:
    """The same anatomy in `count` slices: interpolated if more, averaged if fewer."""
    step = len(volume.hu) / count
    hu = np.empty((count, *volume.hu.shape[1:]), np.int16)
    for index in range(count):
        middle, half = (index + 0.5) * step, max(step, 1) / 2
        edges = np.clip(np.arange(len(volume.hu) + 1), middle - half, middle + half)
        weights = np.diff(edges).astype(np.float32)
        used = np.flatnonzero(weights)
        hu[index] = np.rint(np.average(volume.hu[used], 0, weights[used]))
    stretch = np.diag([step, 1, 1, 1])
    stretch[0, 3] = (step - 1) / 2
    return Volume.from_array(hu, volume.affine @ stretch)


def coarsened(volume: Volume) -> Volume:
    """Half the resolution on every axis."""
    hu = ndimage.uniform_filter(volume.hu, 2)[1::2, 1::2, 1::2]
    return Volume.from_array(hu, volume.affine @ np.diag([2, 2, 2, 1]))


def write_nifti(path: Path, volume: Volume) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(nibabel.Nifti1Image(volume.hu.T, volume.affine[:, [2, 1, 0, 3]]), path)
    return path


def dicom_slices(volume: Volume, patient: str = "SYNTHETIC") -> list[Dataset]:
    lps = np.diag([-1, -1, 1, 1]) @ volume.affine
    study, series, slices = generate_uid(), generate_uid(), []
    for index, plane in enumerate(volume.hu):
        one = Dataset()
        one.file_meta = FileMetaDataset()
        one.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        one.SOPClassUID, one.Modality, one.PatientID = CTImageStorage, "CT", patient
        one.StudyInstanceUID, one.SeriesInstanceUID = study, series
        one.ImageType = ["ORIGINAL", "PRIMARY", "AXIAL"]
        one.ImagePositionPatient = (lps @ [index, 0, 0, 1])[:3].round(5).tolist()
        directions = np.r_[lps[:3, 2] / volume.spacing[2], lps[:3, 1] / volume.spacing[1]]
        one.ImageOrientationPatient = directions.round(7).tolist()
        one.PixelSpacing = [round(step, 7) for step in volume.spacing[1:]]
        one.RescaleSlope, one.RescaleIntercept = 1, -1024
        one.set_pixel_data(plane + np.int16(1024), "MONOCHROME2", 16)
        slices.append(one)
    return slices


def write_dicom(folder: Path, slices: list[Dataset], prefix: str = "") -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for index, one in enumerate(slices):
        one.save_as(folder / f"{prefix}{index:04}.dcm", enforce_file_format=True)
    return folder
