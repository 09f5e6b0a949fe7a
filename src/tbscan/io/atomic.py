"""Writing files so that a crash leaves the old content or the new, never a part."""

import os
import uuid
from pathlib import Path

from tbscan.errors import TbscanError


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> None:
    """`durable` waits for the disk, so that the file also survives a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def refuse_to_replace(*paths: Path, overwrite: bool) -> None:
    """Call before the work starts, so that nobody waits an hour for this message."""
    for path in paths:
        if path.exists() and not overwrite:
            raise TbscanError(f"{path} exists. Choose another name, or add --overwrite.")
