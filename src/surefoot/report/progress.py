"""The work that is under way, for the terminal's and the page's progress bars."""

import itertools
import threading
from dataclasses import dataclass


@dataclass
class _Task:
    label: str
    total: float | None
    done: float = 0


class Tasks:
    """A `Watcher` that only keeps count; whoever draws the bars asks when it likes."""

    def __init__(self) -> None:
        self._tasks: dict[int, _Task] = {}
        self._numbers = itertools.count()
        self._lock = threading.Lock()

    def start(self, label: str, total: float | None) -> int:
        with self._lock:
            task = next(self._numbers)
            self._tasks[task] = _Task(label, total)
        return task

    def advance(self, task: int, amount: float) -> None:
        with self._lock:
            self._tasks[task].done += amount

    def finish(self, task: int) -> None:
        with self._lock:
            del self._tasks[task]

    def shown(self) -> list[tuple[str, float | None]]:
        """The outermost tasks, each with the share that is done where that is known."""
        with self._lock:
            tasks = list(self._tasks.values())[:3]
        shares = [(t.label, min(t.done / t.total, 1) if t.total else None) for t in tasks]
        return shares or [("Working", None)]
