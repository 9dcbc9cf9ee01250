"""The progress of an integer search: how far its gap has closed, or its time has run."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from surefoot.core.work import progress

_MOST_DECADES = 4  # A search for the exact optimum seldom lasts once its gap has fallen so far.


@contextmanager
def showing_gap(highs: Any) -> Iterator[None]:
    """For one run of a `highspy.Highs`."""
    aim, seconds = (highs.getOptionValue(name)[1] for name in ("mip_rel_gap", "time_limit"))
    aim, done = min(max(aim, 0.1**_MOST_DECADES), 0.5), 0.0

    with progress("Searching whole numbers", 1.0) as advance:

        def report(call: Any) -> None:
            nonlocal done
            closed = math.log(min(max(call.data_out.mip_gap, aim), 1), aim)
            reached = min(max(closed, call.data_out.running_time / (seconds or math.inf)), 1)
            if reached > done + 0.01:
                advance(reached - done)
                done = reached

        highs.cbMipInterrupt.subscribe(report)
        try:
            yield
        finally:
            highs.cbMipInterrupt.unsubscribe(report)
