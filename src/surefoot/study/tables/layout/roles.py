"""A row that may be about the entries, and what its own cells show it to be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from surefoot.study.tables.cells import Amount, filled, folded, is_gap, tidy
from surefoot.study.tables.grid import Row, cell_at
from surefoot.study.tables.measures import is_figure, measure
from surefoot.study.tables.series import shape
from surefoot.study.tables.vocabulary import (
    UNITS_ROW,
    direction_of,
    is_unit,
    named_role,
    plain,
    yes_or_no,
)

THRESHOLDS = ("indifference", "preference", "veto")


def role_in_words(role: str) -> str:
    return f"{role} thresholds" if role in THRESHOLDS else role


class Verdict(NamedTuple):
    """A `sure` row is set aside, and a `doubtful` one stops any run.

    A `possible` one is more likely an entry. No new study is written until the user says which.
    """

    role: str
    how: Literal["sure", "doubtful", "possible"]


@dataclass(frozen=True)
class Candidate:
    """A row, seen through the table's columns of figures. `first` holds the labels, if any does."""

    row: Row
    columns: Sequence[int]
    first: int

    @cached_property
    def cells(self) -> dict[int, object]:
        """Its filled cells in those columns. A word in the first is the row's name."""
        cells = {p: self.row[p] for p in self.columns if tidy(cell_at(self.row, p))}
        own = cells.get(self.first)
        if own and len(cells) > 1 and not (is_figure(own) or direction_of(own) or is_unit(own)):
            del cells[self.first]
        return cells

    @cached_property
    def label(self) -> str:
        """Its name: the first word outside those columns, or else a date or a number there."""
        texts = [tidy(self.row[place]) for place in filled(self.row) if place not in self.cells]
        if not tidy(cell_at(self.row, self.first)) or self.first in self.cells:
            texts = [text for text in texts if not direction_of(text)]
        # A fraction there is the weight of a column of words.
        texts = [text for text in texts if not 0 < rough_value(text) < 1]
        words = [text for text in texts if not is_figure(text)] or texts
        return next((word for word in words if not direction_of(word)), "".join(words[:1]))

    @cached_property
    def figures(self) -> dict[int, float]:
        """Its number in each of those columns, where it holds nothing else but gaps."""
        sizes = {place: rough_value(cell) for place, cell in self.cells.items() if not is_gap(cell)}
        return {} if any(map(math.isnan, sizes.values())) else sizes

    @cached_property
    def named(self) -> tuple[str | None, bool]:
        return named_role(self.label)

    @property
    def called(self) -> str | None:
        """The role that its name gives it, with nothing else or by a letter."""
        return self.named[0] if self.named[1] or len(self.label) <= 3 else None

    @property
    def is_signs(self) -> bool:
        whole = len(self.figures) == len(self.columns)
        return whole and set(self.figures.values()) in ({-1}, {-1, 1})

    def is_graded_with(self, other: "Candidate") -> bool:
        """Whether one of two rows without a known name has the larger number in every column."""
        steps = [own - other.figures.get(place, own) for place, own in self.figures.items()]
        return len(steps) > 2 and not other.called and (min(steps) > 0 or max(steps) < 0)

    @property
    def is_scales(self) -> bool:
        """Whether it gives each column's scale, such as `1-10`. Those are ranges too."""
        return len(self.cells) > 1 and all(map(is_unit, self.cells.values())) and not self.named[1]

    @cached_property
    def total(self) -> int | None:
        """1 or 100, where its numbers are shares that add up to that, but for rounding."""
        # Columns of words have their weights too. A whole number in the first is a label.
        beside = {
            p: rough_value(self.row[p]) for p in filled(self.row[:200]) if p not in self.cells
        }
        shares = [own for p, own in beside.items() if own < (1 if p == self.first else math.inf)]
        given = abs(np.array([*self.figures.values(), *shares]))
        if not self.figures or np.count_nonzero(given) < 2:
            return None
        for total in (1, 100):
            percents = np.round(given / total * 100, 9)
            step = 0.1 if (percents % 1).any() else 1 if (percents % 5).any() else 0
            if abs(percents.sum() - 100) <= step * min(len(given) / 2, 2) + 1e-9:
                return total
        return None


def rough_value(cell: object) -> float:
    """A figure's size, without settling the decimal mark or the unit."""
    if not (values := Amount(cell).values) and is_figure(cell) and (found := measure(cell)):
        values = Amount(found.ends[0]).values
    size = min(values.values(), key=abs, default=math.nan)
    return 0 if abs(size) < 1e-100 else math.copysign(min(abs(size), 1e100), size)


def wordy_role(row: Candidate, series: str | None) -> Verdict | None:
    """The role of a row without figures. `series` is the shape of the entries' labels, if any."""
    cells = list(row.cells.values())
    if not cells or any(map(_is_data, cells)) or (row.label and all(map(is_figure, cells))):
        return None
    said = [cell for cell in cells if not is_gap(cell)]
    # In a table without names, a row that lacks its first cell has a gap there.
    unnamed = not row.label and (row.first not in row.columns or row.first in row.cells)
    odd = unnamed or (series is not None and shape(row.label) != series)
    if series is not None and not odd:
        return None
    kinds = len(set(map(folded, said)))
    if kinds > 1 and row.named == ("weights", True):
        return Verdict("weights", "sure")
    if _gives_directions(row, said, odd):
        return Verdict("directions", "sure")
    known = any(map(is_unit, said)) and (odd or len(said) > 1)
    if known or (said and UNITS_ROW.fullmatch(plain(row.label))):
        return Verdict("units", "sure")
    if len(said) > 2 and kinds == 2:
        return Verdict("directions", "sure")  # In words that we do not know.
    # In a single column, a word is more likely a gap than a heading.
    return Verdict("headings", "sure") if (odd and said and len(row.row) > 1) or kinds > 4 else None


def _gives_directions(row: Candidate, said: Sequence[object], odd: bool) -> bool:
    """`said` are its cells but for gaps. `odd` is whether its label is unlike an entry's."""
    if row.named == ("directions", True):
        return bool(said) or set(map(tidy, row.cells.values())) == {"-"}
    if said and all(map(direction_of, said)):
        several = len(row.cells) > 1 or folded(said[0]) in ("min", "max")
        return odd or (several and 2 * len(row.cells) > len(row.columns))
    return len(said) > 1 and None not in map(yes_or_no, said)


def _is_data(cell: object) -> bool:
    """`1-10` may be the unit of a score."""
    return is_figure(cell) and (bool(Amount(cell).values) or not is_unit(cell))


def role_above(row: Candidate) -> str | None:
    """Rows above the header are never entries, so all that matters is what they say."""
    role, verdict = row.named[0], wordy_role(row, None)
    if verdict and verdict.role in ("directions", "units"):
        return verdict.role if 2 * len(row.cells) > len(row.columns) else None
    if not row.figures:
        return None
    if row.is_signs or role == "directions":
        return "directions" if set(row.figures.values()) <= {-1, 0, 1} else None
    if row.called:
        return role
    if row.total:
        return "weights"
    return "numbers" if len(row.figures) == len(row.columns) > 1 else None
