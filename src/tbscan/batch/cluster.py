"""The same worker processes, started by the workers of a Dask cluster.

A decoder that crashes or hangs so takes down neither a Dask worker nor its other tasks.
"""

import pickle
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any

from tbscan import __version__
from tbscan.batch.pool import WorkerPool
from tbscan.batch.run import Executor
from tbscan.errors import InputError, TbscanError

try:
    import distributed
except ImportError as error:
    raise TbscanError("--scheduler needs Dask: pip install 'tbscan[cluster]'") from error

_WAIT_FOR_WORKERS = 60
_GONE = "The Dask scheduler went away. Continue with --resume."


class _PoolOnEachWorker(distributed.WorkerPlugin):
    """Dask sends a plugin to each worker once, also to those that join later."""

    def __init__(self, work: bytes, timeout: float) -> None:
        self.work, self.timeout, self.version = work, timeout, __version__

    def setup(self, worker: Any) -> None:
        self.pool = WorkerPool(self.work, self.timeout)

    def teardown(self, worker: Any) -> None:
        self.pool.close()


class _EndPoolsWithClient(distributed.SchedulerPlugin):
    """Frees the workers' memory however the client ends, a kill included."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self.client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.name)


@contextmanager
def cluster_executor(work: Callable, address: str, timeout: float) -> Iterator[Executor]:
    name = f"tbscan-{uuid.uuid4().hex}"
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise TbscanError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS)
            client.register_plugin(_EndPoolsWithClient(name, client.id), name=name)
            client.register_plugin(_PoolOnEachWorker(pickle.dumps(work), timeout), name=name)
        except Exception as error:
            raise TbscanError(
                f"The cluster at {address} is not ready ({error}). It needs a worker, and "
                f"tbscan {__version__} on the scheduler and on every worker."
            ) from error
        tasks = client.get_executor(pure=False)

        def submit(item: Any) -> Future:
            if client.status != "running":
                raise TbscanError(_GONE)
            return tasks.submit(_run_item, name, pickle.dumps(item))

        yield Executor(
            submit,
            window=max(64, 4 * sum(client.nthreads().values())),
            collect=_collect,
        )


def _run_item(name: str, item: bytes) -> Any:
    """Failures are returned, not raised: Dask would log them with the item, which names a file."""
    plugin = distributed.get_worker().plugins[name]
    if plugin.version != __version__:
        return TbscanError(f"A Dask worker has tbscan {__version__}, not {plugin.version}.")
    try:
        return plugin.pool(pickle.loads(item))
    except InputError as error:
        return error
    except TbscanError as error:
        if plugin.pool.closed:
            raise distributed.Reschedule from None
        return error


def _collect(future: Future) -> Any:
    try:
        result = future.result()
    except distributed.KilledWorker:
        raise InputError("Dask workers kept dying on this input") from None
    except CancelledError:
        raise TbscanError(_GONE) from None
    if isinstance(result, TbscanError):
        raise result
    return result
