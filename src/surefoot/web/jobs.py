"""Long work that the page can watch and cancel."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from surefoot.core.work import checkpoint, working
from surefoot.report.progress import Tasks

_MOST_KEPT = 500


class Jobs:
    """The page names each job, so a cancellation may arrive before the job does."""

    def __init__(self) -> None:
        self._jobs: dict[str, tuple[Tasks, threading.Event]] = {}
        self._lock = threading.Lock()

    def _job(self, name: str) -> tuple[Tasks, threading.Event]:
        with self._lock:
            if name not in self._jobs and len(self._jobs) >= _MOST_KEPT:
                del self._jobs[next(iter(self._jobs))]
            return self._jobs.setdefault(name, (Tasks(), threading.Event()))

    @contextmanager
    def running(self, name: str) -> Iterator[None]:
        tasks, cancel = self._job(name)
        with working(watcher=tasks, cancel=cancel):
            checkpoint()
            yield

    def cancel(self, name: str) -> None:
        self._job(name)[1].set()

    def progress(self, name: str) -> tuple[str, float | None]:
        return self._job(name)[0].summary()
