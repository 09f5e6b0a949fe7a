import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbscan.errors import TbscanError
from tbscan.xray import lungs
from tbscan.xray.model import SHIPPED_MODEL, XrayModel
from tbscan.xray.recipe import load_recipe


def rewritten(path, change):
    with zipfile.ZipFile(SHIPPED_MODEL) as source, zipfile.ZipFile(path, "w") as target:
        for name, content in change(
            {name: source.read(name) for name in source.namelist()}
        ).items():
            target.writestr(name, content)
    return path


def test_saving_a_loaded_model_gives_the_same_file(tmp_path):
    XrayModel.load().save(tmp_path / "again.tbscan")
    assert (tmp_path / "again.tbscan").read_bytes() == SHIPPED_MODEL.read_bytes()


def test_the_package_ships_under_20_mb_of_networks():
    package = SHIPPED_MODEL.parents[2]
    files = [*package.rglob("*.tbscan"), *package.rglob("*.onnx")]
    assert sum(path.stat().st_size for path in files) < 20e6


@given(share=st.floats(0, 0.999), cut=st.booleans())
def test_a_damaged_file_is_refused_or_unharmed(share, cut, tmp_path_factory):
    content = bytearray(SHIPPED_MODEL.read_bytes())
    place = int(share**6 * len(content))
    content[place] ^= 0x55
    path = tmp_path_factory.getbasetemp() / "damaged.tbscan"
    path.write_bytes(content[:place] if cut else content)
    try:
        XrayModel.load(path).save(path)
    except TbscanError:
        return
    assert path.read_bytes() == SHIPPED_MODEL.read_bytes()


@pytest.mark.parametrize(
    ("entry", "value", "message"),
    [
        ("format_version", 2, "Upgrade tbscan"),
        ("extractors", {"pooled": 99, "cells": 1}, "Upgrade tbscan"),
        ("threshold", "high", "damaged"),
        ("threshold", 400, "damaged"),
        ("detector_members", 0, "damaged"),
        ("recipe", {"name": "x", "sets": ["os.system"]}, "no feature set"),
    ],
)
def test_a_manifest_that_cannot_be_right_is_refused(entry, value, message, tmp_path):
    def change(members):
        manifest = json.loads(members["manifest.json"]) | {entry: value}
        return members | {"manifest.json": json.dumps(manifest)}

    with pytest.raises(TbscanError, match=message):
        XrayModel.load(rewritten(tmp_path / "m.tbscan", change))


def test_a_lung_network_is_no_model():
    with pytest.raises(TbscanError, match="lung network"):
        XrayModel.load(lungs.SHIPPED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('sets = ["hog"]\nsensitivty = 0.9', "no setting 'sensitivty'"),
        ('sets = ["hog"]\nsensitivity = 90', "sensitivity must be a number from"),
        ('sets = ["hogg"]', "no feature set 'hogg'"),
        ('sets = ["hog"]\n[detector]\nsource = "mine"', "auto, own, shipped"),
        ('sets = ["hog"]\n[classifier]\nC = 0', "C must be a number from"),
        ("sets = [", "cannot be used"),
    ],
)
def test_a_faulty_recipe_names_its_fault(text, message, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(TbscanError, match=message):
        load_recipe(tmp_path / "mine.toml")
