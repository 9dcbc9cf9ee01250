"""The time that proofs may take."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from surefoot.core.errors import InputError, UndecidedError
from surefoot.core.work import checkpoint

_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)


@contextmanager
def within(seconds: float | None) -> Iterator[None]:
    """Allow the block this long, or what an enclosing block has left if that is less."""
    if seconds is not None and not seconds >= 0:
        raise InputError(f"time_limit must be a number of seconds, not {seconds}.")
    end = math.inf if seconds is None else time.monotonic() + seconds
    token = _deadline.set(min(end, _deadline.get()))
    try:
        yield
    finally:
        _deadline.reset(token)


def remaining() -> float:
    return max(_deadline.get() - time.monotonic(), 0.0)


def tick() -> None:
    """Raise if the work was cancelled or its time is up."""
    checkpoint()
    if not remaining():
        raise UndecidedError("The time limit passed before this was decided. Allow more time.")
