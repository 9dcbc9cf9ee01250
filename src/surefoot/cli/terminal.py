"""Showing work and results on a terminal."""

import hashlib
import json
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from surefoot.core.errors import InputError
from surefoot.core.render import WIDTH, as_text, printable
from surefoot.core.result import Result
from surefoot.core.version import FORMAT, __version__
from surefoot.core.work import working
from surefoot.report.progress import PATIENCE, Tasks

Answer = TypeVar("Answer")


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"Warning: {printable(warning)}", file=sys.stderr)


def _json_pieces(value: object, depth: int) -> Iterator[str]:
    """Row by row, since a table of all pairs can be too large to hold as one string."""
    if not depth or not isinstance(value, dict) or not value:
        yield json.dumps(value, allow_nan=False)
        return
    for place, (key, own) in enumerate(value.items()):
        yield f"{', ' if place else '{'}{json.dumps(str(key))}: "
        yield from _json_pieces(own, depth - 1)
    yield "}"


def stamp_of(kind: str, **options: object) -> dict[str, Any]:
    """What reproduces a result that comes from no study. It draws nothing, so any seed does."""
    digest = hashlib.sha256(json.dumps([kind, options]).encode()).hexdigest()
    return {"format": FORMAT, "kind": kind, "version": __version__, "seed": 0, "input_hash": digest}


def show(
    result: Result, as_json: bool = False, stamp: dict[str, Any] | None = None, short: bool = False
) -> None:
    warn(getattr(result, "warnings", ()))
    if as_json:
        found = ({**stamp, "warnings": []} if stamp else {}) | result.to_dict()
        sys.stdout.writelines(_json_pieces(found, depth=2))
        print(flush=True)
    else:
        from surefoot.report.outline import in_short

        sections = in_short(result) if short else result.describe()
        say(as_text(sections, min(shutil.get_terminal_size((WIDTH, 0)).columns, WIDTH)))


def watched(
    work: Callable[[], Answer], jobs: int | None = None, scheduler: str | None = None
) -> Answer:
    """Do `work` on another thread, so that this one can draw progress and take Ctrl-C at once."""
    tasks, cancel = Tasks(), threading.Event()
    outcome: Future[Answer] = Future()

    def attempt() -> None:
        try:
            with _cluster(scheduler) as client, working(jobs, client, tasks, cancel):
                answer = work()
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(answer)

    threading.Thread(target=attempt, daemon=True).start()
    try:
        if not wait([outcome], PATIENCE).done and sys.stderr.isatty():
            _draw_progress(tasks, outcome)
        while not wait([outcome], 0.1).done:
            pass
    finally:
        cancel.set()
    return outcome.result()


def _draw_progress(tasks: Tasks, outcome: Future[Any]) -> None:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    began = time.monotonic() - PATIENCE
    with Live(console=Console(stderr=True), transient=True, auto_refresh=False) as live:
        while not wait([outcome], 0.1).done:
            bars = Table.grid(padding=(0, 2))
            for label, share in tasks.shown():
                bar = ProgressBar(None if share is None else 1, share or 0, width=30)
                bars.add_row(Text(printable(label)), bar, "" if share is None else f"{share:.0%}")
            bars.add_row(f"{time.monotonic() - began:.0f} s so far. Ctrl-C stops it.", style="dim")
            live.update(bars, refresh=True)


@contextmanager
def _cluster(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client

        client = Client(address, timeout=10, set_as_default=False)
    except ImportError:
        raise InputError('--scheduler needs an extra: pip install "surefoot[dask]".') from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Check its address."
        ) from None
    with client:
        yield client
