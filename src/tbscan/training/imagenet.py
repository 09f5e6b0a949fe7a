"""Exports the ImageNet graphs, without weights: `python -m tbscan.training.imagenet`."""

import io
import warnings
from pathlib import Path

import onnx
import timm
import torch
import torchvision
from torch import Tensor, nn

from tbscan.io.atomic import write_atomically
from tbscan.nets.imagenet import ARCHITECTURES, GRAPHS

TIMM_NAMES = {
    "inceptionv3": "inception_v3.tv_in1k",
    "xception": "legacy_xception.tf_in1k",
    "resnet50": "resnet50.a1_in1k",
    "mobilenet": "mobilenetv2_100.ra_in1k",
    "densenet": "densenet201.tv_in1k",
}
TORCHVISION_MODELS = {
    "alexnet": ("alexnet", {}),
    "googlenet": (
        "googlenet",
        {"aux_logits": False, "transform_input": True, "init_weights": False},
    ),
    "squeezenet": ("squeezenet1_1", {}),
    "shufflenet": ("shufflenet_v2_x1_0", {}),
}
# The layers whose outputs are the maps at strides 8, 16 and 32.
MAPS = {
    "mobilenet": ("blocks.2", "blocks.4", "bn2"),
    "densenet": ("features.denseblock2", "features.denseblock3", "features.norm5"),
}


def untrained(name: str) -> nn.Module:
    """The publisher's own module, whose tensors have the names in the published file."""
    if name in TIMM_NAMES:
        return timm.create_model(TIMM_NAMES[name])
    builder, options = TORCHVISION_MODELS[name]
    return torchvision.models.get_model(builder, **options)


class GreyNetwork(nn.Module):
    """Takes grey pictures from 0 to 255, and gives the logits and then any maps."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.published = untrained(name)
        self.layers = MAPS.get(name, ())
        settings = getattr(self.published, "pretrained_cfg", {})
        self.mean = _channels(settings.get("mean", timm.data.IMAGENET_DEFAULT_MEAN))
        self.deviation = _channels(settings.get("std", timm.data.IMAGENET_DEFAULT_STD))

    def forward(self, grey: Tensor) -> tuple[Tensor, ...]:
        maps: list[Tensor] = []
        hooks = [
            self.published.get_submodule(layer).register_forward_hook(
                lambda _layer, _input, output: maps.append(output)
            )
            for layer in self.layers
        ]
        logits = self.published((grey - self.mean) / self.deviation)
        for hook in hooks:
            hook.remove()
        return logits, *maps


def _channels(shares: tuple[float, ...]) -> Tensor:
    return 255 * torch.tensor(shares).view(1, 3, 1, 1)


def weightless_graph(name: str) -> bytes:
    module, side = GreyNetwork(name).eval(), ARCHITECTURES[name].side
    # The exporter merges tensors of equal value, such as all the ones in fresh batch norms.
    for tensor in module.state_dict().values():
        if tensor.is_floating_point():
            tensor.uniform_(0.001, 0.002)
    free_axes = {0: "n", 2: "height", 3: "width"} if name in MAPS else {0: "n"}
    file = io.BytesIO()
    # The tracing exporter, which warns of its age, is the one that can leave parameters out.
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            module,
            (torch.zeros(1, 1, side, side),),
            file,
            dynamo=False,
            export_params=False,
            do_constant_folding=False,
            opset_version=17,
            input_names=["grey"],
            dynamic_axes={"grey": free_axes},
        )
    model = onnx.load_from_string(file.getvalue())
    _tidy_names(model.graph)
    return bytes(model.SerializeToString())


def _tidy_names(graph: onnx.GraphProto) -> None:
    """Give parameters their published names, and everything else a short one."""
    names = {value.name: value.name.removeprefix("published.") for value in graph.input} | {"": ""}
    for node in graph.node:
        names |= {output: str(len(names) + place) for place, output in enumerate(node.output)}
        node.input[:] = [names[name] for name in node.input]
        node.output[:] = [names[name] for name in node.output]
        node.ClearField("name")
    for value in (*graph.input, *graph.output):
        value.name = names[value.name]


def export_graphs(folder: Path = GRAPHS) -> None:
    for name in ARCHITECTURES:
        write_atomically(folder / f"{name}.onnx", weightless_graph(name))


if __name__ == "__main__":
    export_graphs()
