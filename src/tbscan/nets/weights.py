"""Published weight files: where they are kept, their one download, and their checksum."""

import hashlib
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from tbscan.errors import TbscanError


@dataclass(frozen=True)
class WeightFile:
    """`source` is a Hugging Face repository or a web address.

    `sha256` is the file's digest, or as much of its beginning as the publisher states.
    """

    name: str
    source: str
    sha256: str


def weights_folder() -> Path:
    return Path(
        os.environ.get("TBSCAN_WEIGHTS") or platformdirs.user_data_path("tbscan") / "weights"
    )


def read_weights(file: WeightFile, folder: Path, network: str) -> bytes:
    """The checked content of `file`, which is downloaded into `folder` if it is not there."""
    path = folder / file.name
    if path.exists():
        return _checked(path, file, f"Delete {path} to have it downloaded again.")
    if os.environ.get("TBSCAN_OFFLINE"):
        raise _missing(file, folder, network, "TBSCAN_OFFLINE forbids a download")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".download-") as scratch:
        try:
            downloaded = _download(file, Path(scratch))
        # Each library has its own errors for a missing network, and the remedy is the same.
        except Exception as error:
            cause = f"their download failed ({type(error).__name__})"
            raise _missing(file, folder, network, cause) from error
        content = _checked(downloaded, file, "The download went wrong: try again.")
        downloaded.replace(path)
    return content


def _download(file: WeightFile, scratch: Path) -> Path:
    # Imported here, so that a machine that has its weights never loads a network client.
    if "://" in file.source:
        import urllib.request

        path = scratch / file.name
        with urllib.request.urlopen(file.source, timeout=30) as reply, path.open("wb") as copy:
            shutil.copyfileobj(reply, copy)
        return path
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(file.source, "model.safetensors", local_dir=scratch))


def _checked(path: Path, file: WeightFile, remedy: str) -> bytes:
    content = path.read_bytes()
    if not hashlib.sha256(content).hexdigest().startswith(file.sha256):
        raise TbscanError(f"{file.name} is not the published file: its SHA-256 differs. {remedy}")
    return content


def _missing(file: WeightFile, folder: Path, network: str, cause: str) -> TbscanError:
    return TbscanError(
        f"The weights {file.name} (from {file.source}) are not in {folder}, and {cause}. "
        f"On a machine that is online, run `tbscan fetch DIR --network {network}`. "
        "Then copy DIR here, and set TBSCAN_WEIGHTS to it."
    )
