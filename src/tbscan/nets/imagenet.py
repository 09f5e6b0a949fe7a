"""The nine ImageNet networks: graphs shipped without weights, joined to the published weights.

A network takes grey pictures of shape (n, 1, height, width), from 0 to 255. Its first output is
the 1,000 logits. MobileNet and DenseNet take any size, and also give their maps at strides 8, 16
and 32.
"""

import hashlib
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tbscan.errors import TbscanError
from tbscan.io.atomic import write_atomically
from tbscan.nets.session import Network
from tbscan.nets.weights import WeightFile, read_weights, weights_folder

GRAPHS = Path(__file__).parent / "graphs"
TORCHVISION = "https://download.pytorch.org/models"
TIMM = "https://github.com/rwightman/pytorch-image-models/releases/download/v0.1-cadene"


@dataclass(frozen=True)
class Architecture:
    """`side` is the size of picture that the network was trained on."""

    side: int
    weights: WeightFile


def _on_hub(model: str, sha256: str) -> WeightFile:
    return WeightFile(f"{model}.safetensors", f"timm/{model}", sha256)


def _checkpoint(site: str, stem: str) -> WeightFile:
    # These publishers end a file's name with the beginning of its SHA-256.
    return WeightFile(f"{stem}.pth", f"{site}/{stem}.pth", stem.rpartition("-")[2])


ARCHITECTURES = {
    "alexnet": Architecture(224, _checkpoint(TORCHVISION, "alexnet-owt-7be5be79")),
    "googlenet": Architecture(224, _checkpoint(TORCHVISION, "googlenet-1378be20")),
    "inceptionv3": Architecture(
        299,
        _on_hub(
            "inception_v3.tv_in1k",
            "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
        ),
    ),
    "xception": Architecture(299, _checkpoint(TIMM, "xception-43020ad28")),
    "resnet50": Architecture(
        224,
        _on_hub(
            "resnet50.a1_in1k", "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb"
        ),
    ),
    "squeezenet": Architecture(224, _checkpoint(TORCHVISION, "squeezenet1_1-b8a52dc0")),
    "shufflenet": Architecture(224, _checkpoint(TORCHVISION, "shufflenetv2_x1-5666bf0f80")),
    "mobilenet": Architecture(
        224,
        _on_hub(
            "mobilenetv2_100.ra_in1k",
            "55ea4fb3a96010b933710ebf44fc965b070d5cd054d3f35e44f2d1320b4a714e",
        ),
    ),
    "densenet": Architecture(
        224,
        _on_hub(
            "densenet201.tv_in1k",
            "0f5db56213cd09ba5b4c53ddcdab0ae1c9a11bbd8fc07f0da71b0c099b2fd971",
        ),
    ),
}


@cache
def network(name: str) -> Network:
    """This process's one session for the network."""
    return Network(bound_graph(name))


def bound_graph(name: str, folder: Path | None = None) -> bytes:
    """The graph with its weights: downloaded and bound on first use, then read from `folder`."""
    folder = folder or weights_folder()
    weights, graph = ARCHITECTURES[name].weights, (GRAPHS / f"{name}.onnx").read_bytes()
    stem = f"{name}-{hashlib.sha256(graph + weights.sha256.encode()).hexdigest()[:12]}"

    def path_for(bound: bytes) -> Path:
        # Damaged weights would still give scores, so the name carries a quick checksum.
        return folder / f"{stem}-{zlib.crc32(bound):08x}.onnx"

    try:
        for path in folder.glob(f"{stem}-*.onnx"):
            if path_for(bound := path.read_bytes()) == path:
                return bound
        bound = _bind(graph, read_weights(weights, folder, name), weights.name)
        write_atomically(path_for(bound), bound)
    except OSError as error:
        raise TbscanError(
            f"Cannot use the weights folder {folder}: {error.strerror}. "
            "Set TBSCAN_WEIGHTS to a folder that you can write to."
        ) from error
    return bound


def _bind(graph: bytes, weights: bytes, file_name: str) -> bytes:
    """Every input of the shipped graph but the first is named after a published tensor."""
    # Imported here, because every start but the first can do without them.
    import onnx
    import safetensors.numpy

    from tbscan.nets.checkpoint import read_checkpoint

    tensors = (read_checkpoint if file_name.endswith(".pth") else safetensors.numpy.load)(weights)
    model = onnx.load_from_string(graph)
    for parameter in model.graph.input[1:]:
        tensor = onnx.numpy_helper.from_array(tensors[parameter.name], parameter.name)
        model.graph.initializer.append(tensor)
    del model.graph.input[1:]
    return bytes(model.SerializeToString())
