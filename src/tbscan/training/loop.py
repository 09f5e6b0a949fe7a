"""The optimisation loop and the ONNX export that all our networks share."""

import io
import warnings
from collections.abc import Callable, Iterable

import numpy as np
import onnx
import torch
from torch import Tensor, nn

Progress = Callable[[Iterable[int]], Iterable[int]]


def optimise(
    network: nn.Module,
    loss_at: Callable[[int], Tensor],
    steps: int,
    rate: float,
    decay: float = 0.01,
    steepest: float | None = None,
    gently: nn.Module | None = None,
    progress: Progress = iter,
) -> None:
    """AdamW over one cycle. `loss_at` draws a batch for a step and returns its loss.

    `steepest` caps the gradient's norm. The part `gently` learns at a third of the rate.
    """
    network.to(memory_format=torch.channels_last).train()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d) and layer.affine and not layer.weight.requires_grad:
            layer.eval()
    learnt = [parameter for parameter in network.parameters() if parameter.requires_grad]
    slow = set(gently.parameters() if gently else ())
    groups = [
        {"params": [parameter for parameter in learnt if parameter not in slow]},
        {"params": [parameter for parameter in learnt if parameter in slow], "lr": rate / 3},
    ]
    optimiser = torch.optim.AdamW(groups, rate, weight_decay=decay, fused=True)
    peaks = [group["lr"] for group in optimiser.param_groups]
    # 16-bit products save a third of the time where the processor has them, and cost elsewhere.
    halves = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    for step in progress(range(steps)):
        done = (step + 0.5) / steps
        for group, peak in zip(optimiser.param_groups, peaks, strict=True):
            group["lr"] = peak * min(done / 0.08, (1 - done) / 0.92)
        optimiser.zero_grad()
        with torch.autocast("cpu", enabled=halves):
            loss = loss_at(step)
        loss.backward()
        if steepest:
            nn.utils.clip_grad_norm_(learnt, steepest)
        optimiser.step()
    network.eval()


def as_batch(images: Iterable[np.ndarray]) -> Tensor:
    """8-bit pictures to (films, 1, rows, columns) from 0 to 1."""
    return torch.from_numpy(np.stack(list(images))[:, None]).float() / 255


def export(network: nn.Module, shape: tuple[int, ...], any_size: bool = False) -> bytes:
    free = {"pictures": {2: "rows", 3: "columns"}} if any_size else None
    graph = io.BytesIO()
    network.to(memory_format=torch.contiguous_format).eval()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor writes source paths into the graph.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (torch.zeros(shape),),
            graph,
            input_names=["pictures"],
            dynamic_axes=free,
            dynamo=False,
            opset_version=17,
        )
    return graph.getvalue()


def halved(graph: bytes) -> bytes:
    """Store the weights in 16 bits. They are widened once, when the graph is loaded."""
    model = onnx.load_from_string(graph)
    for tensor in model.graph.initializer:
        values = onnx.numpy_helper.to_array(tensor)
        if values.dtype == np.float32 and values.size > 1024:
            name, half = tensor.name, f"{tensor.name}.half"
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), half))
            widen = onnx.helper.make_node("Cast", [half], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    return bytes(model.SerializeToString())
