"""The base install has no PyTorch, so `tbscan.training` is imported only where it is used."""

from collections.abc import Iterator
from contextlib import contextmanager

from tbscan.errors import TbscanError


@contextmanager
def needing_torch() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise TbscanError(
            f"Training a network needs {error.name}. Install tbscan with its train extra."
        ) from error
