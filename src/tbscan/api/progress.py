"""Long jobs say how far they are through the `tbscan` logger."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

log = logging.getLogger("tbscan")
_SECONDS_BETWEEN_LINES = 15

Item = TypeVar("Item")


def logged(items: Iterable[Item], what: str, total: int) -> Iterator[Item]:
    said = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - said > _SECONDS_BETWEEN_LINES:
            log.info("%s: %d of %d", what, done, total)
            said = time.monotonic()
        yield item
