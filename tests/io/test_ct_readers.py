"""Every form a scan comes in gives the same volume, or says what is wrong."""

import copy
import gc
import itertools
import random
import tracemalloc

import nibabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import Dataset, uid

from benchmarks.ct_scans import dicom_slices, write_dicom, write_nifti
from tbscan.errors import InputError
from tbscan.io.ct_masks import read_mask
from tbscan.io.ct_nifti import read_nifti, write_labels
from tbscan.io.ct_sources import find_scans
from tbscan.io.volume import Volume
from tests.ct.phantoms import standard_affine

HU = np.random.default_rng(0).integers(-40, 90, (12, 34, 40)).astype(np.int16)
HU[:, :, :12] -= 960
SCAN = Volume.from_array(HU, standard_affine((2.5, 0.8, 0.7)))


def read(path):
    (scan,) = find_scans([path]).scans
    return scan.read()


def assert_is_the_scan(volume):
    assert np.array_equal(volume.hu, HU)
    assert volume.affine == pytest.approx(SCAN.affine, abs=1e-4)


def saved(path, voxels, affine=SCAN.affine):
    nibabel.save(nibabel.Nifti1Image(voxels, affine), path)
    return path


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("flips", [(1, 1, 1), (-1, 1, 1), (1, -1, -1), (-1, -1, -1)])
def test_any_axis_order_reads_alike_and_masks_return_to_it(tmp_path, order, flips):
    image = nibabel.Nifti1Image(HU, SCAN.affine).as_reoriented(np.c_[order, flips])
    nibabel.save(image, tmp_path / "a.nii.gz")
    assert_is_the_scan(volume := read(tmp_path / "a.nii.gz"))
    write_labels(tmp_path / "mask.nii.gz", (volume.hu < -500).astype(np.uint8), volume)
    mask = nibabel.load(tmp_path / "mask.nii.gz")
    assert np.array_equal(mask.get_fdata(), image.get_fdata() < -500)
    assert mask.affine == pytest.approx(image.affine)


def test_nifti_scaling_units_and_a_fourth_axis(tmp_path):
    affine = np.diag([0.001, 0.001, 0.001, 1]) @ SCAN.affine
    image = nibabel.Nifti1Image(((HU + 1024) * 2).astype(np.uint16)[..., None], affine)
    image.header.set_slope_inter(0.5, -1024)
    image.header.set_xyzt_units("meter")
    nibabel.save(image, tmp_path / "a.NII")
    assert_is_the_scan(read(tmp_path / "a.NII"))


@pytest.mark.parametrize("padding", [-2000, -2048, -3024, np.nan])
def test_padding_is_air(padding):
    padded = np.pad(HU.astype(float), 4, constant_values=padding)
    assert Volume.from_array(padded, SCAN.affine).hu[0, 0, 0] == -1024


@pytest.mark.parametrize(
    ("voxels", "cause"),
    [
        (HU + 1024, "offset"),
        (HU - 1024, "offset"),
        ((HU - HU.mean()) / HU.std(), "normalised"),
        (((HU + 1000) // 5).astype(np.uint8), "8-bit"),
        (HU.clip(-160, 240), "window"),
        (HU * 0, "blank"),
        (np.stack([HU, HU], 3), "one 3D volume"),
    ],
)
def test_values_that_are_not_hounsfield_units_are_refused(tmp_path, voxels, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(tmp_path / "a.nii", voxels))


def test_a_nifti_with_no_orientation_is_refused(tmp_path):
    with pytest.raises(InputError, match="left cannot be told from right"):
        read(saved(tmp_path / "a.nii", HU, None))


def test_an_oversize_volume_is_refused_from_its_header(tmp_path):
    header = nibabel.Nifti1Image(HU, SCAN.affine).header
    header.set_data_shape((2000, 2000, 400))
    (tmp_path / "a.nii").write_bytes(header.binaryblock + bytes(4))
    with pytest.raises(InputError, match=r"2000 x 2000 x 400 voxels.*limit is 1\.5 billion"):
        read(tmp_path / "a.nii")


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEGLSLossless, uid.JPEG2000Lossless])
def test_compressed_dicom(tmp_path, syntax):
    slices = dicom_slices(SCAN)
    for one in slices:
        one.compress(syntax)
    assert_is_the_scan(read(write_dicom(tmp_path, slices)))


def test_dicom_without_suffix_or_preamble(tmp_path):
    for number, one in enumerate(dicom_slices(SCAN)):
        del one.file_meta
        one.save_as(tmp_path / f"IM{number}", implicit_vr=True, little_endian=True)
    assert_is_the_scan(read(tmp_path))


def test_scouts_duplicates_reports_and_file_order_change_nothing(tmp_path):
    slices = dicom_slices(SCAN)
    scout, untagged_scout, plan, twin = (copy.deepcopy(slices[3]) for _ in range(4))
    scout.ImageType = ["ORIGINAL", "PRIMARY", "LOCALIZER"]
    untagged_scout.ImageOrientationPatient = [1, 0, 0, 0, 0, -1]
    plan.Modality = "RTSTRUCT"
    slices += [scout, untagged_scout, plan, twin]
    random.Random(0).shuffle(slices)
    (tmp_path / "notes.txt").write_text("notes")
    assert_is_the_scan(read(write_dicom(tmp_path, slices)))
    assert find_scans([tmp_path]).skipped_files == 4


def test_two_passes_over_the_same_place_are_not_blended(tmp_path):
    first = dicom_slices(SCAN)
    second = copy.deepcopy(first)
    for one in second:
        one.AcquisitionNumber, one.RescaleIntercept = 2, -1000
        one.ImagePositionPatient[2] += 0.5
    assert np.ptp(read(write_dicom(tmp_path, first + second)).hu[:11] - HU[:11]) == 0


def test_series_are_never_mixed(tmp_path):
    for prefix in "ab":
        write_dicom(tmp_path / "shared", dicom_slices(SCAN, prefix), prefix)
    same_identifiers, spread = dicom_slices(SCAN), dicom_slices(SCAN)
    for name, slices in {
        "c": same_identifiers,
        "d": same_identifiers,
        "e/1": spread[:6],
        "e/2": spread[6:],
    }.items():
        write_dicom(tmp_path / name, slices)
    scans = find_scans([tmp_path]).scans
    assert [scan.path.name for scan in scans] == ["c", "d", "e", "shared", "shared"]
    assert len({scan.name for scan in scans}) == len({scan.output_name for scan in scans}) == 5
    for scan in scans:
        assert_is_the_scan(scan.read())


def test_finding_scans_keeps_no_slice_in_memory(tmp_path):
    for number in range(20):
        write_dicom(tmp_path / str(number), dicom_slices(SCAN))
    find_scans([tmp_path])
    tracemalloc.start()
    found = find_scans([tmp_path])
    gc.collect()
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [len(scan.frames) for scan in found.scans] == [len(HU)] * 20
    # A slice's header takes about 1,000 bytes.
    assert kept < 200 * 20 * len(HU)


def test_a_prone_patient_keeps_left_on_the_left(tmp_path):
    slices = dicom_slices(SCAN)
    for one in slices:
        one.PixelData = one.pixel_array[::-1, ::-1].tobytes()
        one.ImageOrientationPatient = [-1, 0, 0, 0, -1, 0]
        one.ImagePositionPatient = (
            np.add(one.ImagePositionPatient, [27.3, 26.4, 0]).round(3).tolist()
        )
    assert_is_the_scan(read(write_dicom(tmp_path, slices)))


def test_gantry_tilt_is_taken_from_the_positions(tmp_path):
    slices = dicom_slices(SCAN)
    for one in slices:
        one.ImageOrientationPatient = [1, 0, 0, 0, 0.96, -0.28]
    assert read(write_dicom(tmp_path, slices)).spacing == pytest.approx((2.5 * 0.96, 0.8, 0.7))


def test_a_missing_slice_is_interpolated_and_a_large_gap_refused(tmp_path):
    slices = dicom_slices(SCAN)
    volume = read(write_dicom(tmp_path / "a", slices[:5] + slices[6:]))
    assert volume.hu[5] == pytest.approx((HU[4] + HU[6]) / 2, abs=0.5)
    assert np.array_equal(volume.hu[6:], HU[6:])
    with pytest.raises(InputError, match=r"gap of 12\.5 mm"):
        read(write_dicom(tmp_path / "b", slices[:4] + slices[8:]))


def item(**values):
    dataset = Dataset()
    dataset.update(values)
    return [dataset]


def test_each_slice_and_each_enhanced_frame_has_its_own_rescale(tmp_path):
    slices = dicom_slices(SCAN)
    for number, one in enumerate(slices):
        one.PixelData = (one.pixel_array * np.int16(2) + np.int16(20 * number)).tobytes()
        one.RescaleSlope, one.RescaleIntercept = 0.5, -1024 - 10 * number
    assert_is_the_scan(read(write_dicom(tmp_path / "single", slices)))

    whole = copy.deepcopy(slices[0])
    whole.SOPClassUID, whole.NumberOfFrames = uid.EnhancedCTImageStorage, len(slices)
    whole.PixelData = b"".join(one.PixelData for one in reversed(slices))
    whole.SharedFunctionalGroupsSequence = item(
        PlaneOrientationSequence=item(ImageOrientationPatient=whole.ImageOrientationPatient),
        PixelMeasuresSequence=item(PixelSpacing=whole.PixelSpacing),
    )
    whole.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=item(ImagePositionPatient=one.ImagePositionPatient),
            PixelValueTransformationSequence=item(
                RescaleSlope=0.5, RescaleIntercept=one.RescaleIntercept
            ),
        )[0]
        for one in reversed(slices)
    ]
    del whole.ImageOrientationPatient, whole.ImagePositionPatient, whole.PixelSpacing
    assert_is_the_scan(read(write_dicom(tmp_path / "enhanced", [whole])))


def test_a_mask_is_aligned_by_its_affine(tmp_path):
    labels = np.zeros(HU.shape, np.uint8)
    labels[2:8, 4:20, 6:14] = 1
    finer = SCAN.affine @ [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1 / 3, 39 + 1 / 3], [0, 0, 0, 1]]
    path = saved(tmp_path / "m.nii", labels.repeat(3, axis=2)[..., ::-1], finer)
    assert np.array_equal(read_mask(path, SCAN), labels)
    with pytest.raises(InputError, match="does not overlap"):
        read_mask(saved(tmp_path / "far.nii", labels, SCAN.affine + 300 * np.eye(4, k=3)), SCAN)


def damaged(data, content, reach):
    content = bytearray(content)
    if data.draw(st.booleans()):
        return content[: data.draw(st.integers(0, len(content) - 20))]
    content[data.draw(st.integers(0, reach - 1))] ^= data.draw(st.integers(1, 255))
    return content


@given(st.data())
def test_a_damaged_nifti_is_refused_or_unchanged(tmp_path_factory, data):
    path = write_nifti(tmp_path_factory.mktemp("nifti") / "a.nii.gz", SCAN)
    path.write_bytes(damaged(data, path.read_bytes(), path.stat().st_size))
    try:
        voxels, _ = read_nifti(path)
    except InputError:
        return
    assert np.array_equal(voxels.T, HU)


@given(st.data())
def test_a_damaged_slice_is_refused_or_leaves_the_others_alone(tmp_path_factory, data):
    slices = dicom_slices(Volume.from_array(HU[:5], SCAN.affine))
    for number, one in enumerate(slices):  # random UIDs would vary the file's length
        one.StudyInstanceUID, one.SeriesInstanceUID = "1.2.3", "1.2.4"
        one.SOPInstanceUID = f"1.2.5.{number}"
    folder = write_dicom(tmp_path_factory.mktemp("dicom"), slices)
    content = (folder / "0002.dcm").read_bytes()
    (folder / "0002.dcm").write_bytes(damaged(data, content, len(content) - HU[0].nbytes))
    for scan in find_scans([folder]).scans:
        try:
            volume = scan.read()
        except InputError:
            continue
        assert np.array_equal(volume.hu[[0, -1]], HU[[0, 4]])
