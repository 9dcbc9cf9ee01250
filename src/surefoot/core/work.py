"""How long work runs: threads or a cluster, progress, and cancellation."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

from surefoot.core.errors import CancelledError, InputError

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Advance = Callable[[float], None]


class Watcher(Protocol):
    """Shows progress. It may be called from any thread."""

    def start(self, label: str, total: float | None) -> int: ...
    def advance(self, task: int, amount: float) -> None: ...
    def finish(self, task: int) -> None: ...


@dataclass(frozen=True)
class Settings:
    jobs: int = field(default_factory=lambda: os.cpu_count() or 1)
    client: Any = None
    watcher: Watcher | None = None
    stops: tuple[threading.Event, ...] = ()


_settings: ContextVar[Settings | None] = ContextVar("settings", default=None)
_stages: ContextVar[tuple[Advance, ...]] = ContextVar("stages", default=())


def settings() -> Settings:
    return _settings.get() or Settings()


@contextmanager
def working(
    jobs: int | None = None,
    client: Any = None,
    watcher: Watcher | None = None,
    cancel: threading.Event | None = None,
) -> Iterator[None]:
    """Choose where the work inside a ``with`` block runs, and how it is watched and stopped.

    Results depend on neither the threads nor the cluster. Blocks nest: what an inner one leaves
    out comes from the outer one.

    Parameters
    ----------
    jobs : int, optional
        The number of threads; one for each core by default.
    client : dask.distributed.Client, optional
        Shares passes over data, sweeps, simulations and a group's members with a cluster.
    watcher : object, optional
        Is told of progress, from any thread. ``start(label, total)`` returns a number for the
        task, which ``advance(task, amount)`` and ``finish(task)`` are then given.
    cancel : threading.Event, optional
        Once it is set, the work soon raises `CancelledError`.

    Returns
    -------
    context manager
        It yields nothing.

    Examples
    --------
    >>> import numpy as np
    >>> import surefoot as sf
    >>> with sf.working(jobs=1):
    ...     limit = sf.certify(np.max, lambda limit, x: x - limit, np.arange(100.0))
    >>> limit.complexity
    1
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}.")
    now = settings()
    stops = now.stops if cancel is None else (*now.stops, cancel)
    with _using(Settings(jobs or now.jobs, client or now.client, watcher or now.watcher, stops)):
        yield


class _Alarm(threading.Event):
    """Set by the clock, and not by the user."""


@contextmanager
def time_limited(seconds: float) -> Iterator[None]:
    """Cancel the work inside after that long."""
    timer = threading.Timer(seconds, (alarm := _Alarm()).set)
    timer.start()
    try:
        with working(cancel=alarm):
            yield
    finally:
        timer.cancel()


def out_of_time() -> bool:
    """Whether a time limit, and nothing else, has cancelled the work."""
    causes = [stop for stop in settings().stops if stop.is_set()]
    return bool(causes) and all(isinstance(stop, _Alarm) for stop in causes)


@contextmanager
def _using(chosen: Settings) -> Iterator[None]:
    token = _settings.set(chosen)
    try:
        yield
    finally:
        _settings.reset(token)


def checkpoint() -> None:
    """Raise if the work was cancelled. Long loops call this every fraction of a second."""
    if (now := _settings.get()) and any(stop.is_set() for stop in now.stops):
        raise CancelledError("Cancelled.")


@contextmanager
def progress(label: str, total: float | None = None) -> Iterator[Advance]:
    """Yield `advance(amount)`, which is also a checkpoint."""
    watcher = now.watcher if (now := _settings.get()) else None
    task = watcher.start(label, total) if watcher else 0

    def advance(amount: float) -> None:
        checkpoint()
        if watcher:
            watcher.advance(task, amount)

    try:
        yield advance
    finally:
        if watcher:
            watcher.finish(task)


@contextmanager
def stage(label: str) -> Iterator[None]:
    """Work of unknown length, which counts each `step` inside it. It also serves as a decorator."""
    with progress(label) as advance:
        token = _stages.set((*_stages.get(), advance))
        try:
            yield
        finally:
            _stages.reset(token)


def step() -> None:
    """One more step of each `stage` under way. Every run of a solver is one."""
    for advance in _stages.get():
        advance(1)


def in_threads(function: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """Map in order on this machine's threads. An error or Ctrl-C cancels the other calls."""
    items, now = list(items), settings()
    if now.jobs == 1 or len(items) < 2:
        return [function(item) for item in items]
    stop = threading.Event()
    inner = replace(now, jobs=1, client=None, stops=(*now.stops, stop))
    with _using(inner), ThreadPoolExecutor(min(now.jobs, len(items))) as pool:
        futures = [pool.submit(copy_context().run, function, item) for item in items]
        try:
            return [future.result() for future in futures]
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def spread(
    function: Callable[[Item], Answer],
    items: Iterable[Item],
    advance: Advance = lambda amount: checkpoint(),
    here: bool = False,
) -> list[Answer]:
    """Like `in_threads`, but on the Dask cluster where one is set; so all must pickle.

    `advance` hears of each answer. Work that must stay `here` keeps to threads.
    """

    def reported(item: Item) -> Answer:
        answer = function(item)
        advance(1)
        return answer

    if here or (client := settings().client) is None:
        return in_threads(reported, items)
    futures = [client.submit(_alone, function, [item], pure=False) for item in items]
    try:
        return [_awaited(future, advance) for future in futures]
    finally:
        client.cancel(futures)


def _awaited(future: Any, advance: Advance) -> Any:
    finished = threading.Event()
    future.add_done_callback(lambda _: finished.set())
    while not finished.wait(0.1):
        checkpoint()
    advance(1)
    return future.result()


def _alone(function: Callable[[Item], Answer], boxed: list[Item]) -> Answer:
    with _using(Settings(jobs=1)):
        return function(boxed[0])
