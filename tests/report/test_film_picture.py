import numpy as np

from tbscan.report.film_picture import annotated, viewable
from tbscan.xray.assessment import Assessment
from tbscan.xray.preparation import Placement


def test_any_grey_range_fills_the_screen_and_keeps_its_shape():
    ramp = np.tile(np.linspace(30000, 34000, 3000).astype(np.uint16), (1500, 1))
    grey = viewable(ramp, 600)
    assert grey.shape == (300, 600)
    assert np.abs(grey[0] - np.linspace(0, 255, 600)).max() < 3


def test_heat_and_outline_lie_where_they_were_found_and_faint_heat_is_clear():
    lungs = np.zeros((512, 512), bool)
    lungs[128:384, 256:448] = True
    heat = np.full((512, 512), 0.1, np.float32)
    heat[:64, :64] = 1
    found = Assessment("refer", 90, placement=Placement((400, 800)), lungs=lungs, heat=heat)
    red, _, blue = (
        annotated(np.zeros((400, 800), np.uint8), found, 800).astype(int).transpose(2, 0, 1)
    )

    def box(where):
        rows, columns = np.nonzero(where)
        return rows.min(), rows.max(), columns.min(), columns.max()

    assert np.allclose(box(red > blue), (0, 49, 0, 99), atol=1)
    assert np.allclose(box(blue > red), (100, 299, 400, 699), atol=2)
