"""Runs ONNX graphs on one thread, with onnxruntime's telemetry off."""

import os

import numpy as np

# The library reads this as it loads, so it has to precede the import in every process.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime


class Network:
    """A graph with one float32 input. Parallelism comes from worker processes, not threads."""

    def __init__(self, graph: bytes) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name

    def __call__(self, batch: np.ndarray) -> list[np.ndarray]:
        outputs: list[np.ndarray] = self._session.run(
            None, {self._input: np.ascontiguousarray(batch, np.float32)}
        )
        return outputs
