"""Other processes compile the kernels that a first run is about to need, and fill the cache.

Numba compiles on one thread at a time. Only the command line allows this, since in someone else's
program `sys.executable` need not be Python. A process that fails only costs time.
"""

import atexit
import gc
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from surefoot.core.work import settings

_plan: str | None = None


def allow(plan: str) -> None:
    """Name a module whose `BATCHES` each map kernels to their signatures, for one process."""
    global _plan
    _plan = plan


def wait_for(kernel: Any) -> None:
    """Start the processes, if that is not done, and return once none has `kernel` still to do."""
    if _plan is None or kernel.__module__ not in _modules(_plan):
        return
    for process, remaining in _processes(_plan):
        while kernel in remaining and process.stdout and process.stdout.readline():
            del remaining[0]


def _modules(plan: str) -> set[str]:
    """A kernel from elsewhere is no sign that the run will need those of the plan."""
    return {kernel.__module__ for batch in import_module(plan).BATCHES for kernel in batch}


@cache
def _processes(plan: str) -> list[tuple["subprocess.Popen[bytes]", list[Any]]]:
    started = []
    for number, batch in enumerate(import_module(plan).BATCHES[: settings().jobs - 1]):
        # -P keeps the modules of the current folder out.
        command = [sys.executable, "-P", "-m", __name__, plan, str(number)]
        quiet = subprocess.DEVNULL
        with suppress(OSError):
            process = subprocess.Popen(command, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet)
            atexit.register(_stop, process)
            started.append((process, list(batch)))
    return started


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.communicate()


def _compile(plan: str, number: int) -> None:
    """Print a line as each kernel reaches the cache."""
    gc.disable()
    for kernel, signature in import_module(plan).BATCHES[number].items():
        kernel.compile(signature)
        print(flush=True)


if __name__ == "__main__":
    _compile(sys.argv[1], int(sys.argv[2]))
