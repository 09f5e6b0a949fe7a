"""The program inside a worker process: receive the work once, then answer one item at a time."""

import errno
import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable
from typing import IO, Any

from tbscan.errors import InputError, TbscanError

_LENGTH_BYTES = 8
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES))
    pipe.write(message)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    length = int.from_bytes(pipe.read(_LENGTH_BYTES))
    message = pipe.read(length)
    if not message or len(message) < length:
        raise EOFError
    return message


def main() -> None:
    # Decoders print to standard output, so the replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()

    sys.path[:] = pickle.loads(inbox.get())
    try:
        work = pickle.loads(inbox.get())
    except Exception as error:
        inbox.get()
        send(replies, pickle.dumps(TbscanError(f"A worker could not start: {error!r}")))
        return
    while True:
        send(replies, _answer(work, inbox.get()))


def _listen(requests: IO[bytes], inbox: queue.SimpleQueue[bytes]) -> None:
    """Runs beside the work, so that a busy worker too ends when its parent is killed."""
    try:
        while True:
            inbox.put(receive(requests))
    finally:
        os._exit(0)


def _answer(work: Callable[[Any], Any], request: bytes) -> bytes:
    try:
        return pickle.dumps(work(pickle.loads(request)))
    except InputError as error:
        return pickle.dumps(InputError(str(error)))
    except TbscanError as error:
        return pickle.dumps(TbscanError(str(error)))
    except MemoryError:
        return pickle.dumps(InputError("too large for this computer's free memory"))
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _DISK_FULL:
            return pickle.dumps(TbscanError("The disk is full. Free some space, then continue."))
        return pickle.dumps(InputError(f"could not be processed: {type(error).__name__}: {error}"))
