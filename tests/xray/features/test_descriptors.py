import csv
import sys
from dataclasses import replace

import nibabel
import numpy as np
import pytest

from benchmarks import plain_features as plain
from tbscan.errors import TbscanError
from tbscan.xray.features import bovw, gist, hog, lbp, phog, texture


@pytest.mark.parametrize("whole_film", [False, True])
def test_hog_agrees_with_scikit_image(chest, whole_film):
    film = replace(chest, lungs=chest.lungs | whole_film)
    np.testing.assert_allclose(hog.hog(film), plain.hog(film.masked, film.lungs), atol=1e-4)


def test_gist_agrees_with_scikit_images_gabor_filters(chest):
    expected = plain.gist(chest.masked, chest.lungs, deviations=6)
    np.testing.assert_allclose(gist.gist(chest), expected, rtol=0.02, atol=0.02)


def test_phog_agrees_with_scikit_images_edges(chest):
    # The two Canny detectors thin edges a little differently.
    assert np.abs(phog.phog(chest) - plain.phog(chest.masked, chest.lungs)).sum() < 0.1


def test_lbp_agrees_with_a_literal_loop(chest):
    lungs = np.zeros_like(chest.lungs)
    lungs[200:240, 100:160] = True
    image, counts = (chest.enhanced * lungs).tolist(), np.zeros(256)
    clockwise = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]
    for y, x in np.argwhere(lungs):
        bits = [image[y + down][x + right] >= image[y][x] for down, right in clockwise]
        counts[sum(2**place for place, bit in enumerate(bits) if bit)] += 1
    np.testing.assert_allclose(lbp.lbp(replace(chest, lungs=lungs)), counts / 2400, rtol=1e-6)


def test_texture_matrices_agree_with_scikit_image_and_a_literal_loop(chest):
    expected = plain.texture(chest.masked, chest.lungs)
    np.testing.assert_allclose(texture.texture(chest), expected, rtol=1e-5)


def test_texture_matches_the_ibsi_phantom(data):
    phantom, mask = (
        np.asarray(nibabel.load(data / "ibsi" / f"{name}.nii.gz").dataobj).astype(np.uint8)
        for name in ("phantom", "mask")
    )
    with (data / "ibsi" / "reference.csv").open() as file:
        reference = {row["feature"]: float(row["value"]) for row in csv.DictReader(file)}
    slices = np.moveaxis(phantom * (mask > 0), 2, 0)
    each = [features for one in slices for features in texture.directional(one, 6).values()]
    found = texture.first_order(phantom[mask > 0].astype(float)) | {
        f"{name}_2D_avg": np.mean([features[name] for features in each]) for name in each[0]
    }
    assert len(found) == 8 + 22 + 11
    assert {name: float(f"{value:.3g}") for name, value in found.items()} == {
        name: reference[name] for name in found
    }


def test_surf_descriptors_agree_with_mahotas_in_one_call(chest):
    found = bovw.descriptors(chest)
    assert len(found) > 100
    np.testing.assert_allclose(found, plain.bovw(chest.masked, chest.lungs), atol=1e-3)


def test_words_are_the_nearest_of_a_seeded_vocabulary():
    films = np.random.default_rng(0).normal(size=(5, 200, 64)).astype(np.float16)
    vocabulary = bovw.learn_vocabulary(films[1:], seed=0)
    assert (vocabulary == bovw.learn_vocabulary(films[1:], seed=0)).all()
    nearest = np.linalg.norm(films[0][:, None] - vocabulary, axis=2).argmin(axis=1)
    expected = np.bincount(nearest, minlength=500) / 200
    np.testing.assert_allclose(bovw.word_shares(films[0], vocabulary), expected, rtol=1e-6)
    with pytest.raises(TbscanError, match="too few"):
        bovw.learn_vocabulary(films[:2], seed=0)


def test_without_mahotas_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "mahotas.features", None)
    with pytest.raises(TbscanError, match=r"tbscan\[train\]"):
        bovw.BOVW.prepare()
