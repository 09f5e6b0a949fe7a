"""Stands in for published ImageNet weights with seeded ones, saved as their publisher would."""

import hashlib
from dataclasses import replace
from functools import cache

import torch

from tbscan.nets import imagenet
from tbscan.training.imagenet import untrained

NOT_ON_THE_HUB = ["alexnet", "googlenet", "xception", "squeezenet", "shufflenet"]


def install_seeded(name, folder, monkeypatch):
    """Returns the PyTorch module. Only the published checksum is accepted, so that changes too."""
    architecture = imagenet.ARCHITECTURES[name]
    module, sha256 = _seeded(name, folder / architecture.weights.name)
    weights = replace(architecture.weights, sha256=sha256)
    monkeypatch.setitem(imagenet.ARCHITECTURES, name, replace(architecture, weights=weights))
    monkeypatch.setenv("TBSCAN_WEIGHTS", str(folder))
    monkeypatch.setenv("TBSCAN_OFFLINE", "1")
    # A cache of its own, so that no session with seeded weights outlives the test.
    monkeypatch.setattr(imagenet, "network", cache(imagenet.network.__wrapped__))
    return module


@cache
def _seeded(name, path):
    torch.manual_seed(0)
    module = untrained(name)
    for layer in module.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            # Statistics from a real pass keep the signal alive through every layer.
            layer.momentum = 1.0
            torch.nn.init.uniform_(layer.weight, 0.5, 1)
    with torch.no_grad():
        module.train()(torch.rand(2, 3, 96, 96) * 4 - 2)
    torch.save(module.state_dict(), path)
    with path.open("rb") as file:
        return module.eval(), hashlib.file_digest(file, "sha256").hexdigest()
