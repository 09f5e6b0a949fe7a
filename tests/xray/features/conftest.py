import numpy as np
import pydicom
import pytest
from skimage import draw

from tbscan.xray.chest import SIDE, Chest
from tbscan.xray.preparation import enhance, to_square


@pytest.fixture(scope="session")
def chest(chest_dicom):
    """A real film, with two ellipses for lungs."""
    pixels = 255 - to_square(pydicom.dcmread(chest_dicom).pixel_array)[0]
    lungs = np.zeros((SIDE, SIDE), bool)
    for column in (150, 370):
        lungs[draw.ellipse(230, column, 170, 80)] = True
    return Chest(pixels, enhance(pixels), lungs)
