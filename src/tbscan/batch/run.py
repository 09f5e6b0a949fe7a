"""One function over many inputs, in bounded memory."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from tbscan.batch.pool import WorkerPool
from tbscan.errors import InputError, TbscanError

Item = TypeVar("Item")
Result = TypeVar("Result")

DEFAULT_TIMEOUT = 600.0


@dataclass(frozen=True)
class Executor:
    """`window` is how many items may be under way. `collect` raises as WorkerPool does."""

    submit: Callable[[Any], Future]
    window: int
    collect: Callable[[Future], Any] = Future.result


def run_batch(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    on_failure: Callable[[Item, str], Result],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    ordered: bool = False,
) -> Generator[Result, None, None]:
    """Yield `work(item)` for every item, as each finishes or, if `ordered`, in the items' order.

    `work` is pickled and sent to each worker once, so it can keep a model between items (in a
    `cached_property`). It must be importable: not a lambda, and not defined in `__main__`.

    If `work` raises, kills its process or takes over `timeout` seconds, the item's result is
    `on_failure(item, reason)`, called in this process. A full disk, or a TbscanError that is not
    an InputError, stops the batch.

    `jobs` defaults to all cores. `scheduler` is the address of a Dask scheduler. Its workers have
    their own working directories, so paths in `work` and in the items should be absolute.
    """
    if jobs is not None and jobs < 1:
        raise TbscanError(f"The number of jobs must be 1 or more, not {jobs}.")
    if scheduler:
        from tbscan.batch.cluster import cluster_executor

        opening = cluster_executor(work, scheduler, timeout)
    else:
        opening = _local_executor(work, jobs or usable_cores(), timeout)
    waiting = iter(items)
    running: dict[Future, Item] = {}
    with opening as executor:
        while True:
            for item in islice(waiting, executor.window - len(running)):
                running[executor.submit(item)] = item
            if not running:
                return
            watched = list(islice(running, 1 if ordered else None))
            wait(watched, return_when=FIRST_COMPLETED)
            for future in filter(Future.done, watched):
                item = running.pop(future)
                try:
                    result = executor.collect(future)
                except InputError as error:
                    result = on_failure(item, str(error))
                yield result


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def _local_executor(work: Callable, jobs: int, timeout: float) -> Iterator[Executor]:
    # The pool closes first, which ends whatever the threads are waiting for.
    with ThreadPoolExecutor(jobs) as threads, closing(WorkerPool(work, timeout)) as pool:
        yield Executor(lambda item: threads.submit(pool, item), window=4 * jobs)
