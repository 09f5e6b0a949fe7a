"""Work for the batch tests. Workers have to import it, so it is not in a test module."""

import errno
import os
import time
from pathlib import Path

from tbscan.errors import InputError, TbscanError


def square_or_misbehave(item):
    match item:
        case "die":
            os.abort()
        case "hang":
            time.sleep(600)
        case "bad":
            raise InputError("cut short")
        case "bug":
            raise KeyError("oops")
        case "greedy":
            bytes(2**62)
        case "fatal":
            raise TbscanError("no weights")
        case "full":
            raise OSError(errno.ENOSPC, "No space left on device")
        case "threads":
            return os.environ["OMP_NUM_THREADS"]
        case Path():
            # Says that it has begun, then waits: the test kills a worker at a known moment.
            if not item.exists():
                item.with_suffix(".new").write_text(str(os.getppid()))
                item.with_suffix(".new").rename(item)
                time.sleep(600)
            return "second attempt"
    print("a decoder's chatter on standard output", flush=True)
    return item * item


class Counter:
    calls = 0

    def __call__(self, item):
        self.calls += 1
        return self.calls


def failed(item, reason):
    return f"{item}: {reason}"
