import zlib

import cv2
import numpy as np
import pytest
from scipy import ndimage

from tbscan.io.film import read_film
from tbscan.io.labels import read_labelled_films
from tbscan.xray.fingerprint import fingerprint, matches
from tbscan.xray.intake import take_in
from tbscan.xray.lungs import LungFinder, refine
from tbscan.xray.thorax import Thorax, lung_balance
from tbscan.xray.zones import zones
from tests.films import save_picture


def ellipses(*parts):
    canvas = np.zeros((512, 512), np.uint8)
    for column, width, height in parts:
        cv2.ellipse(canvas, (column, 250), (width, height), 0, 0, 360, 1, -1)
    return canvas > 0


TWO_LUNGS = ellipses((160, 70, 150), (350, 70, 150))


def test_refinement_drops_specks_and_fills_holes_but_keeps_the_outline():
    rough = TWO_LUNGS.copy()
    rough[240:260, 150:170], rough[10:20, 10:20] = False, True
    differs = refine(rough) != TWO_LUNGS
    assert not (differs & ~ndimage.morphological_gradient(TWO_LUNGS * 1, 3).astype(bool)).any()


def test_balance_is_the_ratio_of_the_areas():
    assert lung_balance(ellipses((160, 70, 150), (350, 35, 150))) == pytest.approx(0.5, abs=0.01)
    assert lung_balance(ellipses((160, 70, 150))) == 0


def test_the_view_covers_the_side_of_a_missing_lung():
    assert Thorax.around(ellipses((160, 70, 150))).right > 390


def test_zones_name_the_patients_side():
    heat = np.zeros((512, 512), np.float32)
    heat[120:150, 150:180] = heat[350:380, 340:370] = 0.9
    assert zones(heat, TWO_LUNGS, mirrored=False) == "right upper, left lower"
    assert zones(heat, TWO_LUNGS, mirrored=True) == "upper (side uncertain), lower (side uncertain)"


@pytest.mark.parametrize(("site", "least"), [("montgomery", 0.95), ("shenzhen", 0.92)])
def test_the_shipped_network_matches_the_public_masks_of_held_out_films(site, least, data):
    finder, overlaps = LungFinder.load(), []
    for film in read_labelled_films([data / "xray" / site]):
        if film.lung_masks and zlib.crc32(film.patient.encode()) % 5 == 0:
            intake = take_in(read_film(film.path), finder, checks=False)
            found = intake.placement.restore(intake.chest.lungs * np.uint8(255)) > 127
            truth = cv2.imread(str(film.lung_masks[0]), cv2.IMREAD_GRAYSCALE) > 127
            overlaps.append((found & truth).sum() / (found | truth).sum())
    assert np.mean(overlaps) >= least


def test_fingerprints_know_enlarged_jpeg_copies_and_no_other_film(data, tmp_path):
    finder = LungFinder.load()

    def print_of(path):
        return fingerprint(take_in(read_film(path), finder, checks=False).chest)

    paths = sorted(data.glob("xray/*/images/*.png"))[::32]
    known = np.array([print_of(path) for path in paths])
    for place, path in enumerate(paths):
        larger = cv2.resize(cv2.imread(str(path), 0), (1100, 1400), interpolation=cv2.INTER_CUBIC)
        copy = save_picture(tmp_path / "copy.jpg", larger, cv2.IMWRITE_JPEG_QUALITY, 70)
        assert np.flatnonzero(matches(print_of(copy), known)).tolist() == [place]
