"""Worker processes that may die or hang without harm to their caller.

They are plain subprocesses. `multiprocessing` would run the caller's script again in each of them,
and its pools lose every pending item when one worker dies.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tbscan.batch.worker import receive, send
from tbscan.errors import InputError, TbscanError

_ONE_THREAD = dict.fromkeys(
    [
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "OPENCV_FOR_THREADS_NUM",
    ],
    "1",
)
# Ctrl-C reaches the whole process group, and only the parent should act on it.
_PROGRAM = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "sys.path.append(sys.argv[1]); from tbscan.batch.worker import main; main()"
)
_PACKAGE_PARENT = str(Path(__file__).parents[2])


class WorkerPool:
    """Runs `work` in one process for each thread that calls at the same time."""

    def __init__(self, work: Callable[[Any], Any] | bytes, timeout: float) -> None:
        """`work` may be pickled already. `timeout` is in seconds an item."""
        self._work = work if isinstance(work, bytes) else pickle.dumps(work)
        self._timeout = timeout
        self._lock = threading.Lock()
        self._idle: list[subprocess.Popen[bytes]] = []
        self._busy: set[subprocess.Popen[bytes]] = set()
        self.closed = False

    def __call__(self, item: Any) -> Any:
        """Raises InputError if this item failed, and TbscanError if every item would."""
        request = pickle.dumps(item)
        process, greeting = self._take()
        assert process.stdin
        assert process.stdout
        overdue = threading.Event()

        def give_up() -> None:
            overdue.set()
            process.kill()

        watchdog = threading.Timer(self._timeout, give_up)
        watchdog.daemon = True
        watchdog.start()
        try:
            for message in (*greeting, request):
                send(process.stdin, message)
            reply = pickle.loads(receive(process.stdout))
        except (EOFError, OSError):
            _stop(process)
            if self.closed:
                raise TbscanError("The workers were stopped.") from None
            if overdue.is_set():
                raise InputError(f"took over {self._timeout:g} s and was stopped") from None
            raise InputError(
                f"the worker process died on this input (exit status {process.returncode})"
            ) from None
        finally:
            watchdog.cancel()
            self._give_back(process)
        if isinstance(reply, TbscanError):
            raise reply
        return reply

    def close(self) -> None:
        with self._lock:
            self.closed = True
            for process in self._busy:
                process.kill()
            while self._idle:
                _stop(self._idle.pop())

    def _take(self) -> tuple[subprocess.Popen[bytes], tuple[bytes, ...]]:
        """A live process, and what it has to be sent before its next item."""
        with self._lock:
            if self.closed:
                raise TbscanError("The workers were stopped.")
            while self._idle and self._idle[-1].poll() is not None:
                _stop(self._idle.pop())
            greeting = () if self._idle else (pickle.dumps(sys.path), self._work)
            process = self._idle.pop() if self._idle else _start()
            self._busy.add(process)
            return process, greeting

    def _give_back(self, process: subprocess.Popen[bytes]) -> None:
        with self._lock:
            self._busy.remove(process)
            if self.closed:
                _stop(process)
            else:
                self._idle.append(process)


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        # -P: a folder of inputs that holds a Python file must not shadow a module.
        [sys.executable, "-P", "-c", _PROGRAM, _PACKAGE_PARENT],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # Libraries' warnings quote header values, which may name a patient.
        stderr=subprocess.DEVNULL,
        env=os.environ | _ONE_THREAD,
    )


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()
