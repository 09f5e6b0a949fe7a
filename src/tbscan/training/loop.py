"""The optimisation loop and the ONNX export that all our networks share."""

import io
import warnings
from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch import Tensor, nn

Progress = Callable[[Iterable[int]], Iterable[int]]


def optimise(
    network: nn.Module,
    loss_at: Callable[[int], Tensor],
    steps: int,
    rate: float,
    decay: float = 0.01,
    progress: Progress = iter,
) -> None:
    """AdamW over one cycle. `loss_at` draws a batch for a step and returns its loss."""
    network.to(memory_format=torch.channels_last).train()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d) and not layer.weight.requires_grad:
            layer.eval()
    learnt = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(learnt, rate, weight_decay=decay, fused=True)
    for step in progress(range(steps)):
        done = (step + 0.5) / steps
        optimiser.param_groups[0]["lr"] = rate * min(done / 0.08, (1 - done) / 0.92)
        optimiser.zero_grad()
        loss_at(step).backward()
        optimiser.step()
    network.eval()


def as_batch(images: Iterable[np.ndarray]) -> Tensor:
    """8-bit pictures to (films, 1, rows, columns) from 0 to 1."""
    return torch.from_numpy(np.stack(list(images))[:, None]).float() / 255


def export(network: nn.Module, shape: tuple[int, ...]) -> bytes:
    graph = io.BytesIO()
    network.to(memory_format=torch.contiguous_format).eval()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor writes source paths into the graph.
        warnings.simplefilter("ignore")
        torch.onnx.export(network, (torch.zeros(shape),), graph, dynamo=False, opset_version=17)
    return graph.getvalue()
