import subprocess
import sys

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import load_file

from tbscan.errors import TbscanError
from tbscan.nets import imagenet
from tbscan.nets.weights import weights_folder
from tbscan.training.imagenet import weightless_graph
from tests.seeded_networks import NOT_ON_THE_HUB, install_seeded


def picture(height, width):
    return np.random.default_rng(0).uniform(0, 255, (1, 1, height, width)).astype(np.float32)


def in_colour(grey, name):
    halves = name in ("inceptionv3", "xception")
    mean, deviation = ([0.5] * 3,) * 2 if halves else ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    channels = [(grey / 255 - m) / d for m, d in zip(mean, deviation, strict=True)]
    return torch.from_numpy(np.concatenate(channels, axis=1))


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=2e-3 * float(expected.std()))


def published(name):
    imagenet.bound_graph(name)
    file = imagenet.ARCHITECTURES[name].weights
    module = timm.create_model(file.source.removeprefix("timm/"))
    tensors = load_file(weights_folder() / file.name)
    module.load_state_dict(tensors)
    return module.eval()


@pytest.mark.parametrize("name", imagenet.ARCHITECTURES)
@torch.no_grad()
def test_logits_agree_with_pytorch(name, tmp_path_factory, monkeypatch):
    if name in NOT_ON_THE_HUB:
        module = install_seeded(name, tmp_path_factory.getbasetemp(), monkeypatch)
    else:
        module = published(name)
    side = imagenet.ARCHITECTURES[name].side
    grey = picture(side, side)
    assert_close(imagenet.network(name)(grey)[0], module(in_colour(grey, name)))


@torch.no_grad()
def test_maps_come_at_three_strides_for_any_size():
    grey = picture(96, 160)
    _, *maps = imagenet.network("densenet")(grey)
    assert [one.shape[1:] for one in maps] == [(512, 12, 20), (1792, 6, 10), (1920, 3, 5)]
    assert_close(maps[2], published("densenet").forward_features(in_colour(grey, "densenet")))
    _, *maps = imagenet.network("mobilenet")(grey)
    assert [one.shape[1:] for one in maps] == [(32, 12, 20), (96, 6, 10), (1280, 3, 5)]


def test_a_later_start_needs_no_network_client_and_no_binding():
    imagenet.bound_graph("mobilenet")
    code = (
        "import sys; from tbscan.nets.imagenet import network; network('mobilenet');"
        "print({'huggingface_hub', 'urllib.request', 'onnx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_damaged_bound_graph_is_made_again(tmp_path, monkeypatch):
    install_seeded("squeezenet", tmp_path, monkeypatch)
    good = imagenet.bound_graph("squeezenet")
    (path,) = tmp_path.glob("*.onnx")
    path.write_bytes(good[:2_000_000] + b"oops" + good[2_000_004:])
    assert imagenet.bound_graph("squeezenet") == good == path.read_bytes()


def test_weights_other_than_the_published_are_refused(tmp_path):
    torch.save({}, tmp_path / imagenet.ARCHITECTURES["squeezenet"].weights.name)
    with pytest.raises(TbscanError, match="not the published file"):
        imagenet.bound_graph("squeezenet", tmp_path)


def test_a_regenerated_graph_gives_the_same_logits(tmp_path, monkeypatch):
    install_seeded("squeezenet", tmp_path, monkeypatch)
    shipped = imagenet.network("squeezenet")(picture(224, 224))[0]
    imagenet.network.cache_clear()
    (tmp_path / "squeezenet.onnx").write_bytes(weightless_graph("squeezenet"))
    monkeypatch.setattr(imagenet, "GRAPHS", tmp_path)
    assert_close(imagenet.network("squeezenet")(picture(224, 224))[0], shipped)


def test_shipped_graphs_hold_no_weights():
    assert sum(path.stat().st_size for path in imagenet.GRAPHS.iterdir()) < 1_000_000
