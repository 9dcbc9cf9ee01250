"""What every benchmark shares. A benchmark module defines `rows()`, which yields `Row`s."""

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
