"""Wall time and peak memory of a command, with all its worker processes."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float | None = None


@dataclass(frozen=True)
class Line:
    """`baseline` is the seconds that `against` takes for the same work."""

    case: str
    interface: str
    ours: Timing
    baseline: float | None = None
    against: str = ""

    def __str__(self) -> str:
        memory = f"{self.ours.megabytes:,.0f}" if self.ours.megabytes else ""
        other = f"{self.against}: {self.baseline:.4g}" if self.baseline else ""
        ratio = f"{self.baseline / self.ours.seconds:.3g}x" if self.baseline else ""
        cells = (self.case, self.interface, f"{self.ours.seconds:.4g}", memory, other, ratio)
        return f"| {' | '.join(cells)} |"


HEADER = "| Case | Through | Seconds | Peak MB | Baseline, seconds | Speed |\n" + "|---" * 6 + "|"


def command(*arguments: object, repeats: int = 1) -> Timing:
    return _median([_run("-m", "tbscan", *arguments) for _ in range(repeats)])


def script(code: str, *arguments: object, repeats: int = 1) -> Timing:
    return _median([_run("-c", code, *arguments) for _ in range(repeats)])


def _median(timings: list[Timing]) -> Timing:
    return sorted(timings, key=lambda timing: timing.seconds)[len(timings) // 2]


def _run(*arguments: object) -> Timing:
    with tempfile.TemporaryFile() as messages:
        start, peak = time.perf_counter(), 0
        line = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=messages)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [psutil.Process(process.pid)]
                family += family[0].children(recursive=True)
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(subprocess.TimeoutExpired):
                # Looking takes time from the two cores, so long runs are looked at less often.
                process.wait(min(0.5, 0.05 + (time.perf_counter() - start) / 50))
        seconds = time.perf_counter() - start
        messages.seek(0)
        said = messages.read().decode()
    if process.returncode not in (0, 1) or "Traceback" in said:
        raise RuntimeError(f"{line} failed:\n{said}")
    return Timing(seconds, peak / 1e6)
