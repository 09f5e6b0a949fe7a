"""Reads a PyTorch state dictionary into NumPy arrays, without PyTorch and without running code."""

import io
import pickle
import zipfile
from collections import OrderedDict
from typing import IO, Any

import numpy as np

STORAGE_TYPES = {"FloatStorage": np.dtype("<f4"), "LongStorage": np.dtype("<i8")}


def read_checkpoint(content: bytes) -> dict[str, np.ndarray]:
    """Takes both of `torch.save`'s layouts: the zip, and the stream of pickles before it."""
    stream = io.BytesIO(content)
    if content.startswith(b"PK"):
        with zipfile.ZipFile(stream) as archive:
            root = archive.namelist()[0].split("/")[0]
            reader = _Reader(io.BytesIO(archive.read(f"{root}/data.pkl")))
            tensors = reader.load()
            for key, storage in reader.storages.items():
                storage[:] = np.frombuffer(archive.read(f"{root}/data/{key}"), storage.dtype)
    else:
        for _header in ("magic number", "protocol", "platform"):
            _Reader(stream).load()
        reader = _Reader(stream)
        tensors = reader.load()
        for key in _Reader(stream).load():
            stream.read(8)  # The element count, which the pickle has already given.
            storage = reader.storages[key]
            storage[:] = np.frombuffer(stream.read(storage.nbytes), storage.dtype)
    return dict(tensors)


class _Reader(pickle.Unpickler):
    """Knows dictionaries and tensors only. Tensors are views of storages that are filled later."""

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream, encoding="latin1")
        self.storages: dict[str, np.ndarray] = {}

    def find_class(self, module: str, name: str) -> Any:
        known = STORAGE_TYPES | {
            "OrderedDict": OrderedDict,
            "_rebuild_tensor": _view,
            "_rebuild_tensor_v2": _view,
            "_rebuild_parameter": lambda tensor, *_: tensor,
        }
        if name not in known:
            raise pickle.UnpicklingError(f"{module}.{name} has no place in a file of weights")
        return known[name]

    def persistent_load(self, reference: Any) -> np.ndarray:
        _, dtype, key, _, count, *_ = reference
        return self.storages.setdefault(key, np.zeros(count, dtype))


def _view(storage: np.ndarray, offset: int, shape: tuple, strides: tuple, *_: object) -> np.ndarray:
    # Unlike as_strided, this constructor checks that the view stays inside the storage.
    size = storage.itemsize
    return np.ndarray(shape, storage.dtype, storage, offset * size, [size * s for s in strides])
