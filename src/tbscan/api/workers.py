"""Work that is of use only if all of it succeeds, spread over processes or a cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NoReturn, TypeVar

from tbscan.api.progress import logged
from tbscan.batch import run_batch
from tbscan.errors import TbscanError

Item = TypeVar("Item")
Result = TypeVar("Result")

_LONGEST_SECONDS = 24 * 3600


def _stop(_: object, reason: str) -> NoReturn:
    raise TbscanError(f"A worker failed: {reason}")


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    scheduler: str | None = None

    def map(
        self,
        work: Callable[[Item], Result],
        items: Sequence[Item],
        what: str,
        on_failure: Callable[[Item, str], Result] = _stop,
    ) -> Iterator[Result]:
        """The results in the items' order."""
        results = run_batch(
            work,
            items,
            on_failure,
            jobs=self.jobs,
            scheduler=self.scheduler,
            timeout=_LONGEST_SECONDS,
            ordered=True,
        )
        return logged(results, what, len(items))
