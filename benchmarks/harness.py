"""What every benchmark shares. A benchmark module defines `rows()`, which yields `Row`s."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Answer = TypeVar("Answer")

RELEASE = "7b68c3c"
ROOT = Path(__file__).resolve().parents[1]
# On a busy machine, CPU time gives steadier ratios.
clock = time.process_time if os.environ.get("BENCH_CLOCK") == "cpu" else time.perf_counter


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
    """The least time of `repeats` calls, and the last answer."""
    times = []
    for _ in range(repeats):
        start = clock()
        answer = work()
        times.append(clock() - start)
    return min(times), answer


def same_optimum(ours: float, theirs: float, tolerance: float = 1e-6) -> None:
    """Stop the benchmark unless both sides reached the same objective."""
    if not abs(ours - theirs) <= tolerance * abs(theirs):
        raise AssertionError(f"the optima differ: {ours!r} beside {theirs!r}")


@contextmanager
def released() -> Iterator[dict[str, str]]:
    """An environment in which Python imports the last release, with no kernel compiled yet."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE, "src"])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield {**os.environ, "PYTHONPATH": f"{folder}/src", "NUMBA_CACHE_DIR": f"{folder}/kernels"}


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
