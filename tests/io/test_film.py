import struct
import zlib

import cv2
import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from tbscan.errors import InputError, SkippedInputError
from tbscan.io.film import encode_result_png, film_from_array, read_film, read_mask
from tests.films import film_dataset, save_dicom, save_picture


@pytest.fixture(scope="module")
def clean(chest_film):
    return cv2.normalize(chest_film[::4, ::4], None, 0, 255, cv2.NORM_MINMAX)


def deep(film):
    return film.astype(np.uint16) * 16


def with_pillow(mode):
    def save(path, film):
        Image.fromarray(film).convert(mode).save(path)

    return save


def with_shuffled_palette(path, film):
    order = np.random.default_rng(0).permutation(256).astype(np.uint8)
    picture = Image.fromarray(np.argsort(order).astype(np.uint8)[film])
    picture.putpalette(np.repeat(order, 3).tobytes())
    picture.save(path)


def with_exif_rotation(path, film):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(film)).save(path, exif=exif, quality=100)


def without_preamble(path, film):
    dataset = film_dataset(deep(film))
    del dataset.file_meta
    dataset.save_as(path, implicit_vr=True, little_endian=True)


def with_voi_table(path, film):
    table = Dataset()
    table.LUTDescriptor = [4096, 0, 16]
    table.add_new("LUTData", "OW", (np.linspace(0, 1, 4096) ** 0.5 * 60000).astype("<u2").tobytes())
    stored = np.rint((film / 255) ** 2 * 4095).astype(np.uint16)
    save_dicom(path, stored, bits=12, VOILUTSequence=[table])


ENCODINGS = {
    "a.png": save_picture,
    "UPPER.PNG": save_picture,
    "a.bmp": save_picture,
    "a.tif": save_picture,
    "twelve.png": lambda path, film: save_picture(path, deep(film)),
    "sixteen.tif": lambda path, film: save_picture(path, film.astype(np.uint16) * 257),
    "rgb16.png": lambda path, film: save_picture(path, np.dstack([deep(film)] * 3)),
    "float.tif": with_pillow("F"),
    "rgb.png": with_pillow("RGB"),
    "rgba.png": with_pillow("RGBA"),
    "alpha.png": with_pillow("LA"),
    "palette.png": with_shuffled_palette,
    "turned.jpg": with_exif_rotation,
    "turned.png": with_exif_rotation,
    "turned.tif": lambda path, film: Image.fromarray(np.rot90(film)).save(path, tiffinfo={274: 6}),
    "no-suffix": lambda path, film: save_dicom(path, deep(film), bits=12),
    "no-preamble": without_preamble,
    "rgb.dcm": lambda path, film: save_dicom(path, np.dstack([film] * 3), "RGB"),
    "signed.dcm": lambda path, film: save_dicom(path, deep(film).astype(np.int16) - 2000),
    "mono1.dcm": lambda path, film: save_dicom(path, ~film, "MONOCHROME1"),
    "mono1-inverse.dcm": lambda path, film: save_dicom(
        path, ~film, "MONOCHROME1", PresentationLUTShape="INVERSE"
    ),
    "negative-slope.dcm": lambda path, film: save_dicom(
        path, ~film, RescaleSlope=-2, RescaleIntercept=900
    ),
    "windows.dcm": lambda path, film: save_dicom(
        path, film, WindowCenter=[200, 128], WindowWidth=[40, 256]
    ),
    "voi.dcm": with_voi_table,
    "rle.dcm": lambda path, film: save_dicom(path, deep(film), syntax=uid.RLELossless),
    "ls.dcm": lambda path, film: save_dicom(path, deep(film), syntax=uid.JPEGLSLossless),
    "j2k.dcm": lambda path, film: save_dicom(path, deep(film), syntax=uid.JPEG2000Lossless),
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_every_encoding_gives_the_clean_picture(name, clean, tmp_path):
    ENCODINGS[name](tmp_path / name, clean)
    pixels = read_film(tmp_path / name).pixels
    stretched = cv2.normalize(pixels.astype(np.float32), None, 0, 255, cv2.NORM_MINMAX)
    assert np.abs(stretched - clean).mean() < 0.5


def test_jpeg_lossless_from_another_maker_is_decoded_exactly(chest_dicom):
    path = chest_dicom.with_name("JPEG-LL.dcm")
    pixels = read_film(path).pixels.astype(int)
    assert pixels.shape == (1024, 256)
    assert np.ptp(pixels) == pydicom.dcmread(path).LargestImagePixelValue


def test_twelve_bit_jpeg_names_its_plugin():
    with pytest.raises(InputError, match="pylibjpeg-libjpeg"):
        read_film(pydicom.examples.get_path("ct").with_name("JPGExtended.dcm"))


@pytest.mark.parametrize("name", [*ENCODINGS])
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.9])
def test_a_file_cut_short_is_refused(name, kept, clean, tmp_path):
    path = tmp_path / name
    ENCODINGS[name](path, clean)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError):
        read_film(path)


def test_a_jpeg_cut_short_inside_a_whole_dicom_file_is_refused(clean, tmp_path):
    dataset = film_dataset(clean, PatientID="007")
    dataset.PixelData = encapsulate([cv2.imencode(".jpg", clean)[1].tobytes()[:2000]])
    dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    dataset.save_as(tmp_path / "a.dcm", enforce_file_format=True)
    with pytest.raises(InputError, match="cut short") as refusal:
        read_film(tmp_path / "a.dcm")
    assert refusal.value.tags.patient_id == "007"


@pytest.mark.parametrize("side", [10_001, 60_000])
def test_oversized_films_are_refused_from_the_header(side, clean, tmp_path):
    content = bytearray(save_picture(tmp_path / "a.png", clean).read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    save_dicom(tmp_path / "a.dcm", clean, Rows=side, Columns=side)
    for name in ("a.png", "a.dcm"):
        with pytest.raises(InputError, match="100 megapixels"):
            read_film(tmp_path / name)


@pytest.mark.parametrize(
    ("tags", "age"),
    [
        ({"PatientAge": "014Y"}, 14),
        ({"PatientAge": "018M"}, 1.5),
        ({"PatientBirthDate": "20100602", "StudyDate": "20250601"}, 14),
        ({"PatientBirthDate": "20100602", "StudyDate": "20250602"}, 15),
        ({"PatientAge": "000Y"}, None),
        ({"PatientBirthDate": "19000101", "StudyDate": "19000101"}, None),
    ],
)
def test_age(tags, age, clean, tmp_path):
    assert read_film(save_dicom(tmp_path / "a.dcm", clean, **tags)).tags.age == age


def test_our_own_results_are_no_films_but_can_be_masks(clean, tmp_path):
    mask = (clean > 128) * np.uint8(255)
    (tmp_path / "a.png").write_bytes(encode_result_png(mask))
    for path in (tmp_path / "a.png", save_dicom(tmp_path / "a.dcm", clean, Manufacturer="tbscan")):
        with pytest.raises(SkippedInputError):
            read_film(path)
    assert np.array_equal(read_mask(tmp_path / "a.png"), mask)
    assert np.array_equal(read_mask(save_picture(tmp_path / "b.png", mask // 255)), mask)


@pytest.mark.parametrize("array", [np.zeros(9), np.zeros((9, 9, 9)), np.full((9, 9), np.nan), "x"])
def test_arrays_that_are_no_picture_are_refused(array):
    with pytest.raises(InputError):
        film_from_array(array)


@pytest.mark.parametrize(
    "name", ["a.png", "a.tif", "turned.jpg", "no-suffix", "rle.dcm", "voi.dcm"]
)
@given(damage=st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), min_size=1, max_size=6))
def test_a_damaged_header_gives_a_picture_or_a_clear_error(name, damage, clean, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / f"damaged-{name}"
    ENCODINGS[name](path, clean)
    content = bytearray(path.read_bytes())
    for place, value in damage:
        content[place] = value
    path.write_bytes(content)
    try:
        outcome = read_film(path).pixels.ndim == 2
    except InputError as error:
        outcome = bool(str(error))
    assert outcome
