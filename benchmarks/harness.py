"""What every benchmark shares. A benchmark module defines `rows()`, which yields `Row`s."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Row:
    """Two costs measured in one run; lower is better. The goal is for `theirs / ours`."""

    work: str
    beside: str
    ours: float
    theirs: float
    goal: float
    unit: str = "s"


def timed(work: Callable[[], Answer], repeats: int = 1) -> tuple[float, Answer]:
    """The least wall time of `repeats` calls, and the last answer."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return min(times), answer


# Linux hands a parent's peak on to its children, so the process reads its own high-water mark.
_MEASURED = """
import json, re, sys, time
prepare, work, path = sys.argv[1:]
exec(prepare)
start = time.perf_counter()
exec(work)
seconds = time.perf_counter() - start
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000
print(json.dumps([seconds, peak]))
"""


def in_fresh_process(prepare: str, work: str, path: object) -> list[float]:
    """The seconds that the code `work` takes on `path`, and the process's peak memory in MB."""
    command = [sys.executable, "-c", _MEASURED, prepare, work, str(path)]
    return json.loads(subprocess.check_output(command))
