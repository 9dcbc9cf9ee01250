"""The odds that a row of numbers is no entry, from what it holds, its name and its place.

The odds are a product: how common a kind of row is, how much better that kind explains the numbers
than the other entries do, and a factor for each further sign. All sums here are of their logs.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from surefoot.study.tables.cells import filled, is_gap, tidy
from surefoot.study.tables.grid import cell_at
from surefoot.study.tables.layout.likelihood import (
    FLAGS,
    LIMITS,
    PERCENTS,
    POINTS,
    SHARES,
    SIGNS,
    SMALL,
    STATISTIC,
    columns_of,
    likelihood_ratios,
)
from surefoot.study.tables.layout.roles import THRESHOLDS, Candidate, Verdict
from surefoot.study.tables.measures import unit_of
from surefoot.study.tables.series import shape, usual_shape
from surefoot.study.tables.vocabulary import AIM, BASELINE, BOUND, plain, sounds_like_weights

UNKNOWN, ABOUT = "weights or thresholds", "figures about the columns"
# How often a row at a table's edge is of each kind, under a name that tells nothing; what its
# numbers alone show it to be; and the names that speak for it.
_KINDS = {
    SIGNS: (5e-3, "directions", ("directions",)),
    FLAGS: (2e-3, "directions", ("directions",)),
    SHARES: (2e-2, "weights", ("weights",)),
    PERCENTS: (3e-3, "weights", ("weights",)),
    POINTS: (2e-3, UNKNOWN, ("weights",)),
    SMALL: (6e-4, UNKNOWN, ("thresholds", *THRESHOLDS)),
    LIMITS: (6e-4, ABOUT, ()),
    STATISTIC: (1.5e-3, "a statistic that sums up the others", ()),
}
_OTHER = 3e-4
# Thresholds come in twos and threes, so a second is far commoner than a first.
_PAIRED = 0.2
# The factors of a name that says the role and no more, and of one that only hints at it.
_NAMED, _HINTED = 1e7, 1e4
# Those of its place.
_APART, _BESIDE, _AMID = 50, 8, 0.001
# The odds from which a row is set aside, stops any run, and stops a new study.
_SURE, _DOUBTFUL, _POSSIBLE = math.log(1e3), math.log(3), math.log(0.1)
# Below these odds, the rows further in are not looked at.
HOPELESS = math.log(1e-5)


class Place(NamedTuple):
    """A row may stand `apart` from the entries, `beside` a row that is none, or `amid` them.

    It is `paired` where it and the outermost row differ one way in every column, as thresholds do.
    """

    apart: bool = False
    beside: bool = False
    amid: bool = False
    paired: bool = False


class Odds(NamedTuple):
    """`role` is the likeliest kind's. It is `known` unless other rows have such numbers too."""

    log: float
    role: str
    known: bool = False

    def verdict(self) -> Verdict | None:
        if self.known and self.log > _SURE:
            return Verdict(self.role, "sure")
        if self.log > _DOUBTFUL:
            return Verdict(self.role, "doubtful")
        return Verdict(self.role, "possible") if self.log > _POSSIBLE else None


NEVER = Odds(-math.inf, UNKNOWN)


def odds_of(row: Candidate, entries: Sequence[Candidate], place: Place) -> Odds:
    """The odds against the row's being one more of the `entries`."""
    columns = columns_of(row, entries)
    if len(entries) < 2 - row.named[1] or len(columns) < 2 - bool(row.called or row.total):
        return NEVER
    ratios = likelihood_ratios(row, entries, columns)
    lowest = 2 * sum(value < min(seen) for value, seen in columns) >= len(columns)
    # Other figures about the columns may be anything, so only their name and place tell.
    hinted = _by_name(row, SMALL, entries) == _NAMED or AIM.fullmatch(plain(row.label))
    other = _OTHER * _BESIDE**place.beside * (_HINTED / 5 if hinted else 1)
    found = [Odds(math.log(other), ABOUT) if row.label else NEVER]
    for kind, ratio in ratios.items():
        common, role, names = _KINDS[kind]
        common = _PAIRED if kind == SMALL and place.paired and lowest else common
        common *= _BESIDE if place.beside and kind != LIMITS else 1
        role = str(row.called) if row.called in names else role
        # A currency may be called Peso, so a name alone sets no row aside.
        known = (row.called in names or kind in (SIGNS, SHARES)) and (ratio > 1 or place.beside)
        known &= role == "directions" or min(row.figures.values()) >= 0
        found.append(Odds(ratio + math.log(common * _by_name(row, kind, entries)), role, known))
    by_place = _APART**place.apart * _AMID**place.amid
    signs = math.log(_by_label(row, entries) * by_place) + _by_form(row, entries)
    return max(found)._replace(log=max(found).log + signs)


def _by_name(row: Candidate, kind: str, entries: Sequence[Candidate]) -> float:
    (named, only), label, names = row.named, row.label, _KINDS[kind][2]
    if not names:
        return _NAMED if BOUND.fullmatch(plain(label)) else 1
    if named not in names or any(own.named[0] == named for own in entries):
        return _HINTED if "weights" in names and sounds_like_weights(label) else 1
    if only or (row.called and label.islower() and not entries[0].label.islower()):
        return _NAMED
    return _HINTED


def _by_label(row: Candidate, entries: Sequence[Candidate]) -> float:
    """Whether the row is labelled as the entries are. Some are small for a reason, as Free is."""
    labels = [own.label for own in entries]
    series = usual_shape(labels)
    if BASELINE.fullmatch(plain(row.label)) or (series and shape(row.label) == series):
        return 1e-9 if row.label else 1
    if not row.label:
        return 1e4 if any(labels) else 1
    return 25 * min(len(labels), 8) if series else 1


def _by_form(row: Candidate, entries: Sequence[Candidate]) -> float:
    """Where every entry has a word or a unit, so has one more entry, and other rows seldom do."""

    def form(own: Candidate, place: int) -> str | None:
        return "" if is_gap(cell := cell_at(own.row, place)) else unit_of(cell)

    first, factors = entries[0], set[float]()
    for place in filled(first.row[:200]):
        usual = form(first, place)
        if usual in ("", "%") or tidy(cell_at(row.row, place)) == row.label != "":
            continue
        if all(form(own, place) == usual for own in entries):
            differs = 2 * len(entries) if is_gap(cell_at(row.row, place)) else 200
            factors.add(0.05 if form(row, place) == usual else differs)
    # Several such cells have one cause.
    return sum(map(math.log, factors))
