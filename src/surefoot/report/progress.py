"""The work that is under way, for the terminal, the page and Python."""

import itertools
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from surefoot.core.work import working

# Work that ends sooner than this many seconds is not shown.
PATIENCE = 0.7
_MOST_SHOWN = 3


@dataclass
class _Task:
    label: str
    total: float | None
    began: float
    done: float = 0

    def shown(self) -> tuple[str, float | None]:
        if self.total:
            return self.label, min(self.done / self.total, 1)
        return f"{self.label}, step {self.done:,.0f}" if self.done else self.label, None


class Tasks:
    """A `Watcher` that only keeps count; whoever draws the bars asks when it likes."""

    def __init__(self) -> None:
        self._tasks: dict[int, _Task] = {}
        self._numbers = itertools.count()
        self._lock = threading.Lock()

    def start(self, label: str, total: float | None) -> int:
        with self._lock:
            task = next(self._numbers)
            self._tasks[task] = _Task(label, total, time.monotonic())
        return task

    def advance(self, task: int, amount: float) -> None:
        with self._lock:
            self._tasks[task].done += amount

    def finish(self, task: int) -> None:
        with self._lock:
            del self._tasks[task]

    def shown(self) -> list[tuple[str, float | None]]:
        """The outermost task and the innermost ones, each with its share done where that is known.

        Brief ones would only flicker, and one stands for all the threads that do the same.
        """
        lasting: dict[str, _Task] = {}
        with self._lock:
            for task in self._tasks.values():
                if not lasting or time.monotonic() - task.began > PATIENCE / 2:
                    lasting.setdefault(task.label, task)
        shown = [task.shown() for task in lasting.values()] or [("Working", None)]
        return [shown[0], *shown[1:][1 - _MOST_SHOWN :]]

    def summary(self) -> tuple[str, float | None]:
        """All in one line, and the outermost share that is known."""
        shown = self.shown()
        words = [label if share is None else f"{label} ({share:.0%})" for label, share in shown]
        return " > ".join(words), next((share for _, share in shown if share is not None), None)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Keep one line on standard error that says what the work inside a ``with`` block is doing.

    It appears after a moment, in a terminal or a notebook, and is erased at the end. For a display
    of your own, give `working` a ``watcher``.

    Returns
    -------
    context manager
        It yields nothing.

    Examples
    --------
    >>> import numpy as np
    >>> import surefoot as sf
    >>> with sf.showing_progress():
    ...     limit = sf.certify(np.max, lambda limit, x: x - limit, np.arange(100.0))
    >>> limit.complexity
    1
    """
    tasks, finished = Tasks(), threading.Event()
    writer = threading.Thread(target=_keep_line, args=(tasks, finished), daemon=True)
    writer.start()
    try:
        with working(watcher=tasks):
            yield
    finally:
        finished.set()
        writer.join()


def _keep_line(tasks: Tasks, finished: threading.Event) -> None:
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        return
    began, width = time.monotonic(), 0
    while not finished.wait(0.2 if width else PATIENCE):
        line = f"{time.monotonic() - began:.0f} s  {tasks.summary()[0]}"
        line = line[: shutil.get_terminal_size((120, 0)).columns - 1]
        print(f"\r{line:{width}}", end="", file=sys.stderr, flush=True)
        width = len(line)
    if width:
        print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)
