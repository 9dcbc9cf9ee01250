"""Judging a row of numbers by its size beside the entries: weights, thresholds and signs."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from surefoot.core.arrays import Floats
from surefoot.study.tables.layout.roles import Candidate, Verdict
from surefoot.study.tables.series import common_shape, shape
from surefoot.study.tables.vocabulary import BASELINE, BOUND, plain, sounds_like_weights

UNKNOWN, ABOUT = "weights or thresholds", "figures about the columns"
# An entry's numbers add up to 1 by chance less often than this, or the row stays one.
_RARE = 0.001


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

    def fractions(self, row: Candidate) -> NDArray[np.bool_]:
        return np.asarray(self.whole & (row.values > 0) & (row.values < 1) & (self.low >= 1))

    def dwarfs(self, row: Candidate) -> bool:
        """Whether in some column it is further below the entries than they are from each other."""
        with np.errstate(all="ignore"):
            gap = np.where(row.values != 0, self.low / abs(row.values), 0)
            return bool(((gap > np.maximum(10, self.high / self.low)) & (self.low > 5)).any())

    def shares_total(self, row: Candidate) -> bool:
        return 4 * sum(own.total == row.total for own in self.rows) > len(self.rows)

    def chance_of_one(self, row: Candidate) -> float:
        """How likely a further entry is to add up to 1, in numbers as round as the row's.

        The sum follows Student's predictive distribution, from the entries' sums.
        """
        sums, own = np.nansum(self.values, axis=1), _step(row.numbers)
        step = min(own, _step(self.values))
        spread = max(sums.std(ddof=1), step) * math.sqrt(1 + 1 / len(sums))
        half = step / 2 + abs(row.numbers.sum() - 1)
        low, high = stdtr(len(sums) - 1, (np.array([1 - half, 1 + half]) - sums.mean()) / spread)
        return float((high - low) * (step / own) ** (len(row.numbers) - 1))

    def bounded_by(self, row: Candidate) -> bool:
        """Whether the row is the best or the worst, or further out, in every column."""
        return bool(((row.values <= self.low) | (row.values >= self.high)).all())


def _step(values: Floats) -> float:
    """The coarsest grid that the numbers lie on."""
    fitting = (step for step in (0.1, 0.05, 0.01) if not (np.round(values / step, 9) % 1 > 0).any())
    return next(fitting, 0.001)


def numeric_role(row: Candidate, entries: Entries, apart: bool, beside: bool) -> Verdict | None:
    """The role of a row of numbers at the table's edge.

    It may stand `apart` from the entries, or `beside` another row that is none.
    """
    if not len(row.numbers) or (entries.series and shape(row.label) == entries.series):
        return None
    if BASELINE.fullmatch(plain(row.label)):
        return None
    role, only = row.named
    unnamed = not row.label and any(own.label for own in entries.rows)
    odd = bool(role or apart or unnamed or entries.series)
    if row.is_signs or (role == "directions" and only and set(row.numbers) <= {-1, 0, 1}):
        return _signs(row, entries, odd)
    flags = set(row.numbers) == {0, 1} and len(row.numbers) > 2 and len(entries.rows) > 2
    if flags and (entries.low >= 1).all() and not row.total:
        return Verdict("directions", "doubtful")
    if role not in (None, "directions") and (verdict := _named(row, entries, beside)):
        return verdict
    if row.total and not entries.shares_total(row) and (verdict := _shares(row, entries, odd)):
        return verdict
    if _are_points(row) and (role == "weights" or sounds_like_weights(row.label)):
        return Verdict("weights", "doubtful")
    if verdict := _small(row, entries, odd):
        return verdict
    # An ideal or a limit lies at the end of every scale, where it would win.
    lone = apart and len(entries.rows) > 2 and len(row.columns) > 1
    limit = (lone or BOUND.fullmatch(plain(row.label))) and entries.bounded_by(row)
    return Verdict(ABOUT, "doubtful") if limit else None


def _are_points(row: Candidate) -> bool:
    """Whether the row could be marks of importance: up to 10, in halves."""
    several = len(row.numbers) > 2 or np.ptp(row.numbers) > 0
    return bool(several and set(2 * row.numbers) <= set(range(1, 21)))


def _signs(row: Candidate, entries: Entries, odd: bool) -> Verdict | None:
    if row.named == ("directions", True):
        return Verdict("directions", "sure")
    # Two signs say little where -1 is just the next mark down.
    next_down = len(row.columns) == 2 and (entries.whole & (entries.low == 0))[row.values < 0].all()
    foreign, several = (entries.low >= 0).all() and not next_down, len(row.columns) > 1
    dwarfed = entries.dwarfs(row)
    if several and ((foreign and (odd or dwarfed)) or (dwarfed and odd)):
        return Verdict("directions", "sure")
    rare = len(row.columns) > 2 and not entries.whole.any()
    unlike = odd or dwarfed or rare or (several and foreign and len(entries.rows) > 2)
    return Verdict("directions", "doubtful") if unlike else None


def _named(row: Candidate, entries: Entries, beside: bool) -> Verdict | None:
    role, only = str(row.named[0]), row.named[1]
    letter = not only and len(row.label) <= 3
    if (row.numbers < 0).any() or (role == "weights" and (row.numbers > 100).any()):
        unlike = entries.dwarfs(row) or entries.fractions(row).any() or entries.off_scale(row) == 1
        return Verdict(role, "doubtful") if only and unlike else None
    off = entries.off_scale(row)
    shares = role == "weights" and row.total and not entries.shares_total(row)
    lower_case = letter and row.label.islower() and not any(o.label.islower() for o in entries.rows)
    marked = 2 * off > 1 or (beside and lower_case)
    # A currency may be called Peso, so the name needs numbers that are out of place.
    foreign = off and (role != "weights" or entries.dwarfs(row) or entries.fractions(row).any())
    if (only and (foreign or beside or shares)) or (letter and (shares or marked)):
        return Verdict(role, "sure")
    return Verdict(role, "doubtful") if only or lower_case or shares or (letter and off) else None


def _shares(row: Candidate, entries: Entries, odd: bool) -> Verdict | None:
    """An entry's own numbers add up to 1 or to 100 now and then, so that alone is not enough."""
    off, foreign = entries.off_scale(row), entries.dwarfs(row) or entries.fractions(row).any()
    if row.total == 100:
        rounder = not (row.numbers % 5).any() and (entries.values % 5 > 0).any()
        several = len(row.numbers) > 2
        if (off and (odd or (rounder and (several or foreign)) or (foreign and 2 * off > 1))) or (
            odd and rounder
        ):
            return Verdict("weights", "doubtful")
        return Verdict("weights", "possible") if several and (rounder or 2 * off > 1) else None
    if 2 * off > 1 and (foreign or odd):
        return Verdict("weights", "sure")
    rare = len(row.numbers) > 2 and len(entries.rows) > 1 and entries.chance_of_one(row) < _RARE
    named = sounds_like_weights(row.label)
    return Verdict("weights", "doubtful" if foreign or odd or rare or named else "possible")


def _small(row: Candidate, entries: Entries, odd: bool) -> Verdict | None:
    """Points for importance and thresholds are small beside the entries. So may an entry be."""
    if (row.numbers < 0).any() or len(row.columns) < 2:
        return None
    several = len(row.numbers) > 2 or np.ptp(row.numbers) > 0
    points = _are_points(row) or (several and set(row.numbers) <= {0, 1})
    tiny = several and entries.below(row, 1) == 1 and 2 * entries.below(row, 5) > 1
    small = (points or tiny) and entries.dwarfs(row)
    # Two entries on two criteria show too little of their scales.
    if (small and row.label and entries.values.size > 4) or (
        odd and 2 * entries.below(row, 2) >= 1
    ):
        return Verdict(UNKNOWN, "doubtful")
    lowest = entries.below(row, 1) == 1 and 2 * entries.below(row, 2) > 1 and len(entries.rows) > 2
    return Verdict(UNKNOWN, "possible") if small or lowest else None


def are_thresholds(rows: Sequence[Candidate], entries: Entries) -> bool:
    """Thresholds come in twos and threes, each of which hides how small the next one is."""
    if any(len(row.numbers) < 2 or shape(row.label) in ("", entries.series) for row in rows):
        return False
    small = all(2 * entries.below(row, 2) > 1 for row in rows)
    lowest = entries.series or all(entries.below(row, 1) == 1 for row in rows)
    steps = np.diff([row.values for row in rows], axis=0)
    graded = len(rows[0].numbers) > 2 and not ((steps <= 0).any() and (steps >= 0).any())
    far = any(entries.dwarfs(row) or (graded and entries.below(row, 5)) for row in rows)
    return bool(small and lowest and far)
