"""The model file: one zip of a versioned JSON manifest, arrays and ONNX graphs.

Nothing in it is ever unpickled or run as code.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tbscan.errors import TbscanError
from tbscan.io.atomic import write_atomically

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 2_000_000_000


@dataclass(frozen=True)
class Container:
    """`digest` names the file's content, and is empty until the container is read from one."""

    kind: str
    manifest: Mapping[str, Any]
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    graphs: Mapping[str, bytes] = field(default_factory=dict)
    digest: str = ""


def write_container(path: Path, container: Container) -> None:
    """The same content always gives the same bytes, and so the same digest."""
    header = {"format_version": FORMAT_VERSION, "kind": container.kind, **container.manifest}
    members = {"manifest.json": json.dumps(header, indent=1, allow_nan=False).encode()}
    for name, array in container.arrays.items():
        saved = io.BytesIO()
        np.save(saved, array, allow_pickle=False)
        members[f"{name}.npy"] = saved.getvalue()
    members |= {f"{name}.onnx": graph for name, graph in container.graphs.items()}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    write_atomically(path, packed.getvalue())


@contextmanager
def blaming(path: Path, kind: str) -> Iterator[None]:
    """Report whatever goes wrong while a model file is taken apart as damage to that file."""
    try:
        yield
    except TbscanError:
        raise
    except Exception as error:
        raise TbscanError(
            f"{path} is damaged or is not a tbscan {kind} file ({error}). Copy or train it again."
        ) from error


def read_container(path: Path, kind: str) -> Container:
    if not path.is_file():
        raise TbscanError(f"There is no {kind} file at {path}.")
    content = path.read_bytes()
    with blaming(path, kind), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError("it unpacks to over 2 GB")
        manifest = json.loads(archive.read("manifest.json"))
        if (version := manifest.pop("format_version")) > FORMAT_VERSION:
            raise TbscanError(f"{path} has format version {version}. Upgrade tbscan to open it.")
        if (found := manifest.pop("kind")) != kind:
            raise TbscanError(f"{path} is of the kind '{found}', and '{kind}' is needed here.")
        arrays, graphs = {}, {}
        for name in archive.namelist():
            stem, _, suffix = name.rpartition(".")
            if suffix == "npy":
                arrays[stem] = np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            elif suffix == "onnx":
                graphs[stem] = archive.read(name)
    return Container(kind, manifest, arrays, graphs, hashlib.sha256(content).hexdigest()[:16])
