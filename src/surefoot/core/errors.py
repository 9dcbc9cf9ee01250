"""One family of errors. A message says where, what arrived, and what would fix it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class SurefootError(Exception):
    """Base of every error that Surefoot raises on purpose."""

    exit_status = 1


class SolverError(SurefootError):
    """A solver failed. This never means that the problem has no solution."""


class UndecidedError(SolverError):
    """Time ran out before a question was settled either way."""


class InputError(SurefootError, ValueError):
    """The input is malformed, ambiguous or meaningless."""

    exit_status = 2


class LimitError(InputError):
    """The input is past a stated limit."""


class ContradictionError(SurefootError):
    """The evidence contradicts itself; the message holds the conflict."""

    exit_status = 3


class CancelledError(SurefootError):
    """The user stopped the work."""

    exit_status = 130


def suggest(name: object, known: Iterable[object]) -> str:
    """A sentence that names the nearest known name, or lists some of them."""
    names = {str(each).casefold(): str(each) for each in known}
    if close := get_close_matches(str(name).casefold(), names, n=1):
        return f"Did you mean {names[close[0]]!r}?"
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
