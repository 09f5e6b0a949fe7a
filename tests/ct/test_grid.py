import numpy as np
import pytest
from scipy import ndimage

from tbscan.ct import grid


@pytest.mark.parametrize("spacing", [(2.0, 1.25, 1.25), (5.0, 0.7, 0.9), (1.0, 1.0, 1.0)])
def test_dilation_matches_a_distance_transform(spacing):
    mask = np.random.default_rng(0).random((12, 30, 30)) < 0.003
    expected = ndimage.distance_transform_edt(~mask, spacing) <= 5.3
    assert np.array_equal(grid.dilate(mask, 5.3, spacing), expected)


def test_resampling_averages_blocks():
    array = np.random.default_rng(0).random((8, 12, 12), np.float32)
    coarse, spacing = grid.resample(array, (1, 0.5, 0.5), (2, 1.5, 1.5))
    assert spacing == (2, 1.5, 1.5)
    assert coarse == pytest.approx(array.reshape(4, 2, 4, 3, 4, 3).mean(axis=(1, 3, 5)), abs=1e-5)
