import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tbscan.errors import TbscanError
from tbscan.nets.imagenet import ARCHITECTURES
from tbscan.xray.features.registry import feature_set
from tests.seeded_networks import NOT_ON_THE_HUB, install_seeded

HAND_CRAFTED = {"texture": 140, "lbp": 256, "gist": 512, "hog": 10_800, "phog": 168, "bovw": 500}
PAPER_LENGTHS = HAND_CRAFTED | dict.fromkeys(ARCHITECTURES, 1000)


@pytest.mark.parametrize("name", PAPER_LENGTHS)
def test_contract(name, chest, tmp_path_factory, monkeypatch):
    if name in NOT_ON_THE_HUB:
        install_seeded(name, tmp_path_factory.getbasetemp(), monkeypatch)
    features = feature_set(name)
    features.prepare()

    def vector(film):
        extracted = features.extract(film)
        if features.codebook is None:
            return extracted
        words = np.random.default_rng(0).normal(0, 0.1, (500, 64)).astype(np.float32)
        return features.codebook.encode(extracted, words)

    found = vector(chest)
    assert features.name == name
    assert len(set(features.columns)) == len(features.columns) == PAPER_LENGTHS[name]
    assert (found.shape, found.dtype) == ((PAPER_LENGTHS[name],), np.float32)
    assert np.isfinite(found).all()

    other_outside = np.where(chest.lungs, chest.enhanced, 255 - chest.enhanced)
    assert (vector(replace(chest, enhanced=other_outside)) == found).all()
    without_lungs = vector(replace(chest, lungs=np.zeros_like(chest.lungs)))
    assert np.isfinite(without_lungs).all()
    assert (without_lungs != found).any()


def test_an_unknown_name_lists_the_known():
    with pytest.raises(TbscanError, match=r"'sift'.*gist"):
        feature_set("sift")


def test_a_set_imports_only_what_it_needs():
    code = (
        "import sys; from tbscan.xray.features.registry import feature_set;"
        "feature_set('densenet'), feature_set('bovw');"
        "print({'scipy', 'sklearn', 'mahotas', 'onnx', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
