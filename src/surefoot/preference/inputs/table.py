"""The table of alternatives, checked and turned into scores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError, check_limit, located
from surefoot.preference.inputs.cells import is_empty, read_interval
from surefoot.preference.inputs.checks import Interval, exact
from surefoot.preference.inputs.criteria import Criterion, worded
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.tree import Tree

MOST_ALTERNATIVES = 10_000
# Statements number the alternatives that were screened out from here on.
OUTSIDE = 1_000_000


class Flag(NamedTuple):
    """A requirement that an alternative fails or may fail, and its figure (None for a gap)."""

    alternative: str
    requirement: str
    figure: str | None


@dataclass(frozen=True)
class Record:
    """What the requirements and the rule for gaps did. A gap is (alternative, column)."""

    failed: tuple[Flag, ...] = ()
    undecided: tuple[Flag, ...] = ()
    gaps: tuple[tuple[str, str], ...] = ()

    def __add__(self, other: "Record") -> "Record":
        return Record(
            self.failed + other.failed, self.undecided + other.undecided, self.gaps + other.gaps
        )


class NewAlternatives(NamedTuple):
    names: tuple[str, ...]
    scores: Floats
    ends: Floats | None = None


@dataclass(frozen=True, eq=False)
class Performance:
    """`scores` has a row for each name, then one for each new alternative.

    A new alternative, or an improved copy of one, is valued like the others, but sets no range and
    counts in no rank or class size. The same goes for those `outside`, which were screened out, if
    a statement has `cited` them; but no result is about those.

    Where cells are ranges, `ends` holds the worst scores and the best, and `scores` the midpoints.
    A new row shares the unknown values of the row that is its `original`.
    """

    names: Names
    criteria: tuple[Criterion, ...]
    scores: Floats
    ends: Floats | None = None
    tree: Tree = field(default_factory=Tree)
    record: Record = field(default_factory=Record)
    outside: NewAlternatives | None = None
    cited: tuple[int, ...] = ()
    original: int | None = None
    spans: tuple[Interval, ...] = ()
    published: tuple[int | None, ...] = ()

    @property
    def count(self) -> int:
        return len(self.names)

    @cached_property
    def criterion_names(self) -> Names:
        return Names("criterion", (each.name for each in self.criteria))

    @property
    def low(self) -> Floats:
        return self.scores if self.ends is None else self.ends[0]

    @property
    def high(self) -> Floats:
        return self.scores if self.ends is None else self.ends[1]

    @cached_property
    def valued(self) -> Floats:
        """The worst and the best scores of all rows that a model values, the cited ones last."""
        own = np.stack([self.low, self.high])
        if not self.outside or not self.cited:
            return own
        cited = [a - OUTSIDE for a in self.cited]
        return np.concatenate([own, _ends(*self.outside[1:])[:, cited]], axis=1)

    @cached_property
    def unknowns(self) -> list[tuple[int, int]]:
        """Each range's row of `valued` and criterion, but for those shared with an original."""
        cells = np.argwhere(self.valued[0] < self.valued[1]).tolist()
        return [(a, j) for a, j in cells if self.original is None or a != self.count]

    @property
    def has_ranges(self) -> bool:
        return bool(self.unknowns)

    def is_outside(self, a: int) -> bool:
        return a >= OUTSIDE

    def row(self, a: int) -> int:
        """The place in `valued` of an alternative in a statement; from the end, if it is cited."""
        return self.cited.index(a) - len(self.cited) if a >= OUTSIDE else a

    def name(self, a: int) -> str:
        return (
            self.outside.names[a - OUTSIDE] if self.outside and a >= OUTSIDE else self.names.all[a]
        )

    def shown(self, a: int, j: int) -> float | str:
        """A cell as the user would write it."""
        criterion, low, high = self.criteria[j], self.low[a, j], self.high[a, j]
        if low == high:
            return criterion.shown(low)
        low, high = (criterion.figure(criterion.sign * end + 0.0) for end in (low, high))
        return worded(low, high, criterion.levels)

    def with_new(
        self, scores: Floats, ends: Floats | None = None, original: int | None = None
    ) -> "Performance":
        own = _ends(self.scores, self.ends)[:, : self.count]
        both = np.concatenate([own, _ends(scores, ends)], axis=1)
        scores = np.vstack([self.scores[: self.count], scores])
        return replace(self, scores=scores, ends=ranged(both), original=original)

    def citing(self, alternatives: Iterable[int]) -> "Performance":
        """With those of the alternatives that are outside among the cited."""
        cited = {*self.cited, *filter(self.is_outside, alternatives)}
        return self if len(cited) == len(self.cited) else replace(self, cited=tuple(sorted(cited)))

    def central(self) -> "Performance":
        """With each range at its midpoint, on the same scales."""
        if not self.has_ranges:
            return self
        spans = tuple(map(self.span, range(len(self.criteria))))
        outside = self.outside and self.outside._replace(ends=None)
        return replace(self, spans=spans, ends=None, outside=outside)

    def span(self, j: int) -> Interval:
        """The worst and the best score of the scale.

        Where all that passed are alike, those outside still give the criterion a scale to weigh.
        """
        criterion, own = self.criteria[j], [self.low[: self.count, j], self.high[: self.count, j]]
        if stated := criterion.range or (self.spans and self.spans[j]):
            return stated
        listed = criterion.breakpoints if isinstance(criterion.breakpoints, tuple) else ()
        ends = {*_extremes(own), *listed}
        if len(ends) < 2 and self.outside:
            ends.update(_extremes(_ends(*self.outside[1:])[..., j]))
        return min(ends, default=exact(0)), max(ends, default=exact(0))

    def content(self) -> tuple[object, ...]:
        """Plain values that are equal only for tables of one study."""
        criteria = [(replace(c, levels=None), c.levels and c.levels.all) for c in self.criteria]
        spans = [*map(self.span, range(len(criteria)))]
        return self.names.all, criteria, spans, self.valued.tobytes(), self.cited, self.tree


def _ends(scores: Floats, ends: Floats | None) -> Floats:
    return np.stack([scores, scores]) if ends is None else ends


def _extremes(scores: Any) -> list[Any]:
    known = np.asarray(scores)[~np.isnan(scores)]
    return [exact(known.min()), exact(known.max())] if known.size else []


def ranged(ends: Floats) -> Floats | None:
    """None where no cell is a range."""
    return None if np.array_equal(*ends) else ends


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


def read_names(frame: Any, criteria: Sequence[Criterion]) -> Names:
    labels = column(frame, criteria[0].name)[0]
    check_limit("alternatives", len(labels), MOST_ALTERNATIVES)
    if not labels or any(map(is_empty, labels)):
        raise InputError("The table needs at least one row, and each row needs a name.")
    return Names("alternative", labels)


def cells_of(frame: Any, name: str, criteria: Sequence[Criterion]) -> list[Any]:
    """A column that has the rows of the first criterion."""
    own, cells = column(frame, name)
    if own != column(frame, criteria[0].name)[0]:
        raise InputError(f"The column {name!r} lists other alternatives.")
    return cells


def cell_place(alternative: str, name: str) -> str:
    return f"Alternative {alternative!r}, column {name!r}"


def read_ends(frame: Any, criteria: Sequence[Criterion]) -> tuple[Names, Floats]:
    """The worst and the best score of each cell, as 2 x rows x criteria; NaN for a gap."""
    names = read_names(frame, criteria)
    ends = np.empty((2, len(names), len(criteria)))
    for j, criterion in enumerate(criteria):
        cells, read = cells_of(frame, criterion.name, criteria), []
        try:
            for cell in cells:
                read.append(read_interval(cell, criterion.levels))
        except InputError:
            with located(cell_place(names.all[len(read)], criterion.name)):
                raise
        ends[..., j] = criterion.sign * np.transpose(read)[:: criterion.sign] + 0.0
    return names, ends


def read_scores(frame: Any, criteria: Sequence[Criterion]) -> tuple[Names, Floats]:
    """For a table in which every cell must be one value."""
    names, (low, high) = read_ends(frame, criteria)
    for a, j in np.argwhere(low != high).tolist():
        fault = "is a range" if low[a, j] < high[a, j] else "is empty"
        place = cell_place(names.all[a], criteria[j].name)
        raise InputError(f"{place}: the cell {fault}, and one value is needed here.")
    return names, low
