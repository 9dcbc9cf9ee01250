"""Keep Ctrl-C and cancelling alive during a long call into a solver."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from surefoot.core.work import checkpoint

Answer = TypeVar("Answer")


def interruptibly(solve: Callable[[], Answer], stop: threading.Event) -> Answer:
    """Run `solve`, which gives up soon after `stop` is set, while this thread waits.

    An exception inside a solver's callback crashes HiGHS and is swallowed by Clarabel, and Python
    raises Ctrl-C wherever the main thread happens to be. So the solver gets a thread of its own.
    """
    stop.clear()
    with ThreadPoolExecutor(1) as pool:
        try:
            future = pool.submit(solve)
            while not wait([future], timeout=0.1).done:
                checkpoint()
            return future.result()
        finally:
            stop.set()
