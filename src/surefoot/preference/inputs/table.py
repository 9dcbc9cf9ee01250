"""The table of alternatives, checked and turned into scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError, check_limit, located
from surefoot.preference.inputs.cells import is_empty
from surefoot.preference.inputs.checks import Interval, exact
from surefoot.preference.inputs.criteria import Criterion
from surefoot.preference.inputs.names import Names

MOST_ALTERNATIVES = 10_000


class NewAlternatives(NamedTuple):
    names: tuple[str, ...]
    scores: Floats


@dataclass(frozen=True, eq=False)
class Performance:
    """`scores` has a row for each name, then one for each new alternative.

    A new alternative, or an improved copy of one, is valued like the others, but sets no range and
    counts in no rank or class size.
    """

    names: Names
    criteria: tuple[Criterion, ...]
    scores: Floats

    @property
    def count(self) -> int:
        return len(self.names)

    @cached_property
    def criterion_names(self) -> Names:
        return Names("criterion", (each.name for each in self.criteria))

    def with_new(self, scores: Floats) -> "Performance":
        return replace(self, scores=np.vstack([self.scores[: self.count], scores]))

    def span(self, j: int) -> Interval:
        """The worst and the best score of the scale."""
        criterion, own = self.criteria[j], self.scores[: self.count, j]
        listed = criterion.breakpoints if isinstance(criterion.breakpoints, tuple) else ()
        ends = [exact(own.min()), exact(own.max()), *listed]
        return criterion.range or (min(ends), max(ends))


def column(frame: Any, name: str) -> tuple[list[Any], list[Any]]:
    """The row names and the cells of a column of a DataFrame, or of its `to_dict()`."""
    if not hasattr(frame, "keys"):
        raise InputError(f"The table must be a DataFrame, not {type(frame).__name__}.")
    keys = list(frame.keys())
    headers = Names("column", dict.fromkeys(keys))
    key = list(dict.fromkeys(keys))[headers.find(name)]
    if keys.count(key) > 1:
        raise InputError(f"Two columns are called {name!r}. Give each its own name.")
    cells = frame[key]
    if isinstance(cells, Mapping):
        return list(cells), list(cells.values())
    if not hasattr(cells, "tolist") or not hasattr(cells, "index"):
        raise InputError(f"The column {name!r} must map each alternative's name to its value.")
    if cells.hasnans:
        cells = cells.astype(object).where(cells.notna(), None)
    if cells.dtype == np.float32:
        # Widened in binary, 1.1 would become 1.10000002 and pass a threshold that it only meets.
        cells = cells.astype(str).astype(float)
    return cells.index.tolist(), cells.tolist()


def read_scores(frame: Any, criteria: Sequence[Criterion]) -> tuple[Names, Floats]:
    labels = column(frame, criteria[0].name)[0]
    check_limit("alternatives", len(labels), MOST_ALTERNATIVES)
    if not labels or any(map(is_empty, labels)):
        raise InputError("The table needs at least one row, and each row needs a name.")
    names, scores = Names("alternative", labels), np.empty((len(labels), len(criteria)))
    for j, criterion in enumerate(criteria):
        own, cells = column(frame, criterion.name)
        if own != labels:
            raise InputError(f"The column {criterion.name!r} lists other alternatives.")
        read: list[float] = []
        try:
            for cell in cells:
                read.append(_score(cell, criterion))
        except InputError:
            with located(f"Alternative {names.all[len(read)]!r}, column {criterion.name!r}"):
                raise
        scores[:, j] = read
    return names, scores


def read_performance(frame: Any, criteria: tuple[Criterion, ...]) -> Performance:
    names, scores = read_scores(frame, criteria)
    for own, criterion in zip(scores.T, criteria, strict=True):
        for a in (own.argmin(), own.argmax()) if criterion.range else ():
            assert criterion.range is not None
            if not criterion.range[0] <= exact(own[a]) <= criterion.range[1]:
                raise InputError(
                    f"Alternative {names.all[a]!r}, column {criterion.name!r}: "
                    f"{criterion.shown(own[a])} lies outside the stated range. Widen the range."
                )
    return Performance(names, criteria, scores)


def _score(cell: Any, criterion: Criterion) -> float:
    if is_empty(cell):
        raise InputError("the cell is empty. Fill it in, or remove the row.")
    if criterion.levels:
        return criterion.levels.find(cell)
    try:
        value = math.nan if isinstance(cell, str) else float(cell)
    except (TypeError, OverflowError):
        value = math.nan
    if not abs(value) < 1e100 or 0 < abs(value) < 1e-100:
        raise InputError(
            f"{cell!r} is not a number of ordinary size. For words, give the criterion `levels`."
        )
    if isinstance(cell, int) and exact(value) != cell:
        raise InputError(f"{cell} has more digits than can be told apart. Subtract a constant.")
    return criterion.sign * value + 0.0
