import numpy as np
import pytest
import torch

from tbscan.ct.network_input import LEFT, MIDDLE, RIGHT
from tbscan.nets.session import Network
from tbscan.training.ct_labels import TrainingScan
from tbscan.training.ct_network import as_graph, train
from tbscan.training.ct_painting import Painter


@pytest.fixture(scope="module")
def scan():
    shares = np.zeros((5, 30, 90, 110), np.float32)
    shares[RIGHT, 4:26, 20:70, 15:48], shares[LEFT, 4:26, 20:70, 62:95] = 1, 1
    shares[0] = 1 - shares.sum(axis=0)
    return TrainingScan(900 * shares[0] - 860, 40 * shares[0], shares, np.ones_like(shares[0]))


def test_painted_disease_stays_labelled_as_lung_on_its_own_side(scan):
    painter = Painter([scan], seed=0)
    inputs, shares, _ = map(np.array, zip(*(painter.example() for _ in range(40)), strict=True))
    assert shares.sum(axis=1) == pytest.approx(1, abs=1e-4)
    dense = inputs[:, MIDDLE] > 0
    assert 0.1 < dense[shares[:, RIGHT] > 0.99].mean() < 0.7
    columns = [np.nonzero(shares[:, side] > 0.5)[2].mean() for side in (RIGHT, LEFT)]
    assert columns[0] + 30 < columns[1]


def test_the_exported_network_computes_what_was_trained(scan):
    network = train([scan], steps=2)
    inputs = np.random.default_rng(0).normal(size=(1, 11, 112, 128)).astype(np.float32)
    expected = network(torch.from_numpy(inputs)).softmax(1).detach().numpy()
    assert np.allclose(Network(as_graph(network))(inputs)[0], expected, atol=1e-5)
