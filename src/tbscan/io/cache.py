"""The training feature cache. Screening never uses it."""

import hashlib
import io
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from tbscan.io.atomic import write_atomically


def cache_folder() -> Path:
    return Path(os.environ.get("TBSCAN_CACHE") or user_cache_path("tbscan") / "features")


def content_key(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()[:32]


def cached(folder: Path, extractor: str, key: str, compute: Callable[[], np.ndarray]) -> Path:
    """The .npy file of what `compute` gives, which is called only if no whole file is there."""
    path = folder / extractor / f"{key}.npy"
    try:
        np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        # Features of a patient's film are patient data.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        saved = io.BytesIO()
        np.save(saved, compute(), allow_pickle=False)
        write_atomically(path, saved.getvalue(), durable=False)
    return path
