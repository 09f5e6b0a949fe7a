import os
from pathlib import Path

import cv2
import pydicom
import pytest
from hypothesis import settings

from benchmarks.ct_scans import coarsened, public_scan
from tbscan.io.volume import Volume

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real films and scans."""
    if not os.environ.get("TBSCAN_DATA"):
        pytest.skip("TBSCAN_DATA does not name a folder of real films and scans")
    return Path(os.environ["TBSCAN_DATA"]).resolve()


@pytest.fixture(scope="session")
def small_scan(data):
    """A real chest CT at half its resolution."""
    volume = coarsened(public_scan(data, "lidc-0028"))
    return Volume.from_array(volume.hu[6:], volume.affine)


@pytest.fixture(scope="session")
def chest_dicom():
    """A real full-size chest film (15 bit, MONOCHROME1) that is there on every machine."""
    import data_store

    return Path(data_store.__file__).parent / "data" / "RG1_UNCR.dcm"


@pytest.fixture(autouse=True)
def private_feature_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TBSCAN_CACHE", str(tmp_path / "feature-cache"))


@pytest.fixture(scope="session")
def chest_film(chest_dicom):
    """That film as an 8-bit picture of 768 x 816 pixels, made without our readers."""
    stored = pydicom.dcmread(chest_dicom).pixel_array
    small = cv2.resize(stored, (768, 816), interpolation=cv2.INTER_AREA)
    return ~cv2.normalize(small, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
