import cv2
import numpy as np
import pytest
import torch

from tbscan.api.networks import train_lungs
from tbscan.nets.session import Network
from tbscan.training.deeplab import BACKBONES, DeepLab
from tbscan.training.lesion_network import LesionNetwork
from tbscan.training.loop import export, halved
from tbscan.training.quality import fit_quality
from tbscan.training.wrong_pictures import Body
from tbscan.xray.lungs import LungFinder
from tbscan.xray.preparation import enhance, to_square
from tests.films import save_picture


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.mark.parametrize(
    ("build", "shape"),
    [
        (lambda: DeepLab(BACKBONES["light"], pretrained=False), (1, 1, 256, 256)),
        (lambda: DeepLab(BACKBONES["xception"], pretrained=False), (1, 1, 128, 128)),
        (LesionNetwork, (1, 33, 48, 48)),
    ],
)
def test_exported_networks_agree_with_pytorch(build, shape):
    torch.manual_seed(0)
    module, picture = build().eval(), torch.rand(shape)
    (found,) = Network(halved(export(module, shape)))(picture.numpy())
    np.testing.assert_allclose(found, module(picture).detach().numpy(), atol=0.01)


def test_the_quick_training_path_computes_the_published_blocks():
    block, maps = LesionNetwork().blocks[1], torch.rand(2, 64, 8, 8)
    torch.testing.assert_close(block.train()(maps), block.eval()(maps), atol=1e-4, rtol=1e-4)


def test_xception_has_the_papers_36_convolutions_and_ends_at_stride_16():
    encoder = DeepLab(BACKBONES["xception"], pretrained=False).encoder.eval()
    spatial = [
        m for m in encoder.modules() if isinstance(m, torch.nn.Conv2d) and m.kernel_size[0] == 3
    ]
    assert len(spatial) == 36
    assert encoder(torch.zeros(1, 3, 128, 128))[-1].shape[1:] == (2048, 8, 8)


def test_a_short_training_run_learns_the_lungs(chest_film, tmp_path):
    square = to_square(chest_film)[0]
    lungs = LungFinder.load()(enhance(square))
    for number in range(8):
        save_picture(tmp_path / f"{number}.png", np.roll(square, 3 * number, axis=1))
        save_picture(
            tmp_path / "masks" / f"{number}.png", np.roll(lungs, 3 * number, 1) * np.uint8(255)
        )
    figures = train_lungs(tmp_path, tmp_path / "lungs.tbscan", steps=30)
    assert figures[tmp_path.name]["iou"] > 0.75
    assert LungFinder.load(tmp_path / "lungs.tbscan").side == 256


def test_quality_training_gives_the_three_answers(chest_film):
    square = to_square(chest_film)[0]
    body = np.stack(
        [cv2.circle(np.full((64, 64), -1000, np.int16), (32, 32), 9 + n, 40, -1) for n in range(20)]
    )
    films = [(square, LungFinder.load()(enhance(square)))]
    graph = fit_quality(films, [Body(body)], steps=1, pretrained=False)
    assert [out.shape[1] for out in Network(graph)(np.zeros((1, 1, 128, 128)))] == [5, 4, 2]
