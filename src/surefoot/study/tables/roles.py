"""What a row is, judged by what it holds beside the entries: directions, weights and the like."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.study.tables.cells import Amount, filled, folded, is_gap, tidy
from surefoot.study.tables.grid import Row, cell_at
from surefoot.study.tables.measures import is_figure, measure
from surefoot.study.tables.series import common_shape, shape
from surefoot.study.tables.vocabulary import direction_of, is_unit, named_role

THRESHOLDS = ("indifference", "preference", "veto")
UNKNOWN = "weights or thresholds"


class Verdict(NamedTuple):
    """A `sure` row is set aside, a `doubtful` one stops the run, and a `possible` one warns."""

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
        return next((text for text in texts if not is_figure(text)), "".join(texts[:1]))

    @cached_property
    def values(self) -> Floats:
        """Its number in each column, or NaN."""
        return np.array([rough_value(self.cells.get(place, "")) for place in self.columns])

    @cached_property
    def numbers(self) -> Floats:
        """Its numbers, where it holds nothing else."""
        given = self.values[~np.isnan(self.values)]
        return given if len(given) == sum(not is_gap(c) for c in self.cells.values()) else given[:0]

    @cached_property
    def named(self) -> tuple[str | None, bool]:
        return named_role(self.label)

    @property
    def is_signs(self) -> bool:
        return len(self.numbers) == len(self.columns) and set(self.numbers) in ({-1}, {-1, 1})

    @cached_property
    def total(self) -> int | None:
        """1 or 100, where its numbers are shares that add up to that, but for rounding."""
        given = self.numbers
        if len(given) < 2 or (given < 0).any() or np.count_nonzero(given) < 2:
            return None
        for total in (1, 100):
            percents = np.round(given / total * 100, 9)
            step = 0.1 if (percents % 1).any() else 1 if (percents % 5).any() else 0
            if abs(percents.sum() - 100) <= step * min(len(given) / 2, 2) + 1e-9:
                return total
        return None


def rough_value(cell: object) -> float:
    """A figure's size, without settling the decimal mark or the unit."""
    found = measure(cell) if is_figure(cell) else None
    values = Amount(found.ends[0]).values if found else {}
    return min(values.values(), key=abs) if values else math.nan


def wordy_role(row: Candidate, series: str | None) -> Verdict | None:
    """The role of a row without figures. `series` is the shape of the entries' labels, if any."""
    cells = list(row.cells.values())
    if not cells or any(map(_is_data, cells)) or (row.label and all(map(is_figure, cells))):
        return None
    said = [cell for cell in cells if not is_gap(cell)]
    ways = [cell for cell in said if direction_of(cell)]
    odd = not row.label or (series is not None and shape(row.label) != series)
    if series is not None and not odd:
        return None
    if ways and len(ways) == len(said) and (odd or 2 * len(cells) > len(row.columns)):
        return Verdict("directions", "sure")
    if row.named == ("directions", True) and (said or set(map(tidy, cells)) == {"-"}):
        return Verdict("directions", "sure")
    if 2 * len(ways) >= len(said) > 1 and len(set(map(folded, said))) == 2 and not is_unit(ways[0]):
        return Verdict("directions", "sure")
    if any(map(is_unit, said)):
        return Verdict("units", "sure")
    # In a single column, a word is more likely a gap than a heading.
    return Verdict("headings", "sure") if odd and said and len(row.row) > 1 else None


def _is_data(cell: object) -> bool:
    """`1-10` may be the unit of a score."""
    return is_figure(cell) and (bool(Amount(cell).values) or not is_unit(cell))


class Entries:
    """The rows that are plainly data, against which a row of numbers is judged."""

    def __init__(self, rows: Sequence[Candidate]) -> None:
        self.rows = rows
        self.series = common_shape([row.label for row in rows])
        self.values = np.array([row.values for row in rows])
        known = ~np.isnan(self.values)
        self.low = np.where(known, self.values, np.inf).min(axis=0)
        self.high = np.where(known, self.values, -np.inf).max(axis=0)
        self.whole = (~known | (self.values % 1 == 0)).all(axis=0)

    def below(self, row: Candidate, factor: float) -> float:
        """The share of the row's columns in which every entry is `factor` times as large."""
        given = ~np.isnan(row.values)
        return float(((row.values > 0) & (row.values * factor < self.low))[given].mean())

    def off_scale(self, row: Candidate) -> float:
        """The share of the row's columns in which it would be an outlier."""
        given, spread = ~np.isnan(row.values), self.high - self.low
        far = (row.values < self.low - spread) | (row.values > self.high + spread)
        return float((far | (3 * row.values < self.low) | self.fractions(row))[given].mean())

    def fractions(self, row: Candidate) -> np.ndarray:
        return np.asarray(self.whole & (row.values > 0) & (row.values < 1) & (self.low >= 1))

    def dwarfs(self, row: Candidate) -> bool:
        """Whether in some column it is further below the entries than they are from each other."""
        with np.errstate(all="ignore"):
            gap = np.where(row.values != 0, self.low / abs(row.values), 0)
            return bool((gap > np.maximum(10, self.high / self.low)).any())

    def shares_total(self, row: Candidate) -> bool:
        return 4 * sum(own.total == row.total for own in self.rows) > len(self.rows)


def numeric_role(row: Candidate, entries: Entries, apart: bool, beside: bool) -> Verdict | None:
    """The role of a row of numbers at the table's edge.

    It may stand `apart` from the entries, or `beside` another row that is none.
    """
    if not len(row.numbers) or (entries.series and shape(row.label) == entries.series):
        return None
    role, only = row.named
    unnamed = not row.label and any(own.label for own in entries.rows)
    odd = bool(role or apart or unnamed or entries.series)
    if row.is_signs or (role == "directions" and only and set(row.numbers) <= {-1, 0, 1}):
        return _signs(row, entries, odd)
    if role not in (None, "directions") and (verdict := _named(row, entries, beside)):
        return verdict
    if row.total and not entries.shares_total(row) and (verdict := _shares(row, entries, odd)):
        return verdict
    return _small(row, entries, odd)


def _signs(row: Candidate, entries: Entries, odd: bool) -> Verdict | None:
    if row.named == ("directions", True):
        return Verdict("directions", "sure")
    if set(np.unique(entries.values)) in ({-1, 1}, {-1, 0, 1}, {-1, 0}):
        return Verdict("directions", "doubtful") if odd else None
    foreign = bool((entries.low[row.values < 0] >= 0).all())
    if len(row.columns) > 1 and (entries.dwarfs(row) or (foreign and odd)):
        return Verdict("directions", "sure")
    unlike = foreign or odd or entries.off_scale(row) or not entries.whole.any()
    return Verdict("directions", "doubtful") if unlike else None


def _named(row: Candidate, entries: Entries, beside: bool) -> Verdict | None:
    role, only = str(row.named[0]), row.named[1]
    letter = not only and len(row.label) <= 3
    if (row.numbers < 0).any() or (role == "weights" and (row.numbers > 100).any()):
        return None
    off = entries.off_scale(row)
    shares = role == "weights" and row.total and not entries.shares_total(row)
    if (only and (off or beside or shares)) or (letter and (beside or shares or 2 * off > 1)):
        return Verdict(role, "sure")
    lower_case = letter and row.label.islower() and not any(o.label.islower() for o in entries.rows)
    return Verdict(role, "doubtful") if only or lower_case or shares or (letter and off) else None


def _shares(row: Candidate, entries: Entries, odd: bool) -> Verdict | None:
    off = entries.off_scale(row)
    if row.total == 100:
        round_numbers = not (row.numbers % 5).any()
        if 2 * off > 1 or (odd and (off or round_numbers)) or (off and round_numbers):
            return Verdict("weights", "doubtful")
        return None
    foreign = entries.dwarfs(row) or entries.fractions(row).any()
    if 2 * off > 1 and (foreign or odd):
        return Verdict("weights", "sure")
    return Verdict("weights", "doubtful" if foreign or odd or 2 * off >= 1 else "possible")


def _small(row: Candidate, entries: Entries, odd: bool) -> Verdict | None:
    """Points for importance and thresholds are small beside the entries. So may an entry be."""
    if (row.numbers < 0).any() or len(row.columns) < 2:
        return None
    several = len(row.numbers) > 2 or np.ptp(row.numbers) > 0
    points = several and entries.dwarfs(row) and (row.numbers <= 10).all()
    tiny = entries.below(row, 1) == 1 and 2 * entries.below(row, 5) > 1
    if points or tiny or (odd and 2 * entries.below(row, 2) >= 1):
        return Verdict(UNKNOWN, "doubtful")
    return Verdict(UNKNOWN, "possible") if entries.below(row, 2) == 1 else None
