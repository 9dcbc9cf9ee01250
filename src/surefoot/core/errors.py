"""One family of errors. A message says where, what arrived, and what would fix it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class SurefootError(Exception):
    """The base of every error that Surefoot raises on purpose.

    Attributes
    ----------
    exit_status : int
        What the command line exits with.

    Examples
    --------
    >>> import surefoot as sf
    >>> try:
    ...     sf.plan(risk=0.05)
    ... except sf.SurefootError as error:
    ...     print(type(error).__name__, error.exit_status)
    InputError 2
    """

    exit_status = 1


class SolverError(SurefootError):
    """A solver failed, or its answer failed a check. Exit status 1.

    This never means that the problem has no solution, so it is no `ContradictionError`.

    Examples
    --------
    >>> import numpy as np
    >>> import surefoot as sf
    >>> from surefoot.learn import MarginClassifier
    >>> X = np.random.default_rng(0).normal(size=(100, 2))
    >>> try:
    ...     MarginClassifier(rho=1e30).fit(X[:, :1], X[:, 1] > 0)  # Far too high for noise.
    ... except sf.SolverError:
    ...     print("No answer passed the check.")
    No answer passed the check.
    """


class UndecidedError(SolverError):
    """Time ran out before a question was settled either way. Exit status 1.

    Examples
    --------
    >>> import surefoot as sf
    >>> from surefoot.cli import main
    >>> _ = main(["example", "portfolio"])
    Copied portfolio ...
    >>> try:
    ...     sf.run("portfolio/study.toml", time_limit=0)
    ... except sf.UndecidedError:
    ...     print("Allow more time.")
    Allow more time.
    """


class InputError(SurefootError, ValueError):
    """The input is malformed, ambiguous or meaningless. Exit status 2.

    It is also a `ValueError`. The message says where, what arrived, and what would fix it.

    Examples
    --------
    >>> import surefoot as sf
    >>> try:
    ...     sf.plan(risk=5, variables=10)
    ... except sf.InputError as error:
    ...     print(error)
    risk must be a number strictly between 0 and 1, not 5. For 5%, write 0.05.
    """

    exit_status = 2


class LimitError(InputError):
    """The input is past a stated limit. Exit status 2.

    Examples
    --------
    >>> import surefoot as sf
    >>> try:
    ...     sf.plan(risk=1e-13, variables=10)
    ... except sf.LimitError as error:
    ...     print(error)
    That risk needs more than the limit of 1,000,000,000,000 scenarios.
    """


class ContradictionError(SurefootError):
    """The evidence contradicts itself, and the message holds the conflict. Exit status 3.

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 20, "B": 30}, "speed": {"A": 150, "B": 190}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["A > B", "B > A"])
    >>> try:
    ...     cars.relations()
    ... except sf.ContradictionError as error:
    ...     print("A > B" in str(error))
    True
    """

    exit_status = 3


class CancelledError(SurefootError):
    """The work was stopped through the ``cancel`` event of `working`. Exit status 130.

    Examples
    --------
    >>> import threading
    >>> import surefoot as sf
    >>> stop = threading.Event()
    >>> stop.set()  # Usually from another thread, while the work runs.
    >>> try:
    ...     with sf.working(cancel=stop):
    ...         sf.certify(max, lambda limit, x: x - limit, [1.0, 3.0, 2.0])
    ... except sf.CancelledError as error:
    ...     print(error)
    Cancelled.
    """

    exit_status = 130


def suggest(name: object, known: Iterable[object]) -> str:
    """A sentence that names the nearest known name, or lists some of them."""
    names = {str(each).casefold(): str(each) for each in known}
    if close := get_close_matches(str(name).casefold(), names, n=1):
        unseen = "It holds a no-break space. " * any(mark in str(name) for mark in "\xa0\u202f")
        return f"{unseen}Did you mean {names[close[0]]!r}?"
    shown = ", ".join(map(repr, list(names.values())[:8]))
    return f"Choose from {shown}{', ...' if len(names) > 8 else '.'}" if names else ""


def check_limit(what: str, size: int, limit: int) -> None:
    """Refuse `size` of `what` (a plural noun phrase) where that is past `limit`."""
    if size > limit:
        raise LimitError(f"{size:,} {what} are past the limit of {limit:,}.")


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` (a file, a key, a statement) before any input error raised inside."""
    try:
        yield
    except InputError as error:
        error.args = (f"{place}: {error}",)
        raise
