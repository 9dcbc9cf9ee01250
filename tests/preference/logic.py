"""Slow, plain answers about linear rows joined by "and" and "or". Nothing here is the product's."""

from fractions import Fraction
from functools import cached_property
from itertools import combinations

import highspy
import numpy as np

ONE = 0
# The tables here hold small whole numbers, so a true slack is far above this.
SLACK = 1e-7
PROVED, DRAWN, ROUNDED = (SLACK, -1e-9), (1e-11, -1e-11), (1e-11, -1e-7)


class Linear(dict):
    """Coefficients by variable; the variable ONE is always 1."""

    def __add__(self, other):
        other = other if isinstance(other, Linear) else {ONE: Fraction(other)}
        return Linear({k: v for k in {*self, *other} if (v := self.get(k, 0) + other.get(k, 0))})

    __radd__ = __add__

    def __mul__(self, factor):
        return Linear({k: v * factor for k, v in self.items() if factor})

    def __sub__(self, other):
        return self + other * -1

    def __ge__(self, other):
        return Row(self - other, False)

    def __gt__(self, other):
        return Row(self - other, True)

    def __le__(self, other):
        return ~(self > other)

    def __lt__(self, other):
        return ~(self >= other)

    def equals(self, other):
        return All([self >= other, self <= other])

    def at(self, points):
        return points[..., list(self)] @ np.array(list(self.values()), float)


def total(parts):
    return sum(parts, Linear())


class Row:
    def __init__(self, form, strict):
        self.form, self.strict = form, strict

    def __invert__(self):
        return Row(self.form * -1, not self.strict)

    @cached_property
    def entries(self):
        return np.array(list(self.form), int), np.array(list(self.form.values()), float)

    def holds(self, points, within=PROVED):
        """`within` is the least lead of a strict row, and the least of any other."""
        places, values = self.entries
        return points[..., places] @ values > within[not self.strict]


class All(list):
    def __invert__(self):
        return Any(~part for part in self)

    def holds(self, points, within=PROVED):
        found = np.ones(points.shape[:-1], bool)
        for part in self:
            found = found & part.holds(points, within)
        return found


class Any(list):
    def __invert__(self):
        return All(~part for part in self)

    def holds(self, points, within=PROVED):
        found = np.zeros(points.shape[:-1], bool)
        for part in self:
            found = found | part.holds(points, within)
        return found


def at_least(count, parts):
    return Any(map(All, combinations(parts, max(count, 0))))


def between(low, high, parts):
    return All([at_least(low, parts), at_least(len(parts) - high, [~part for part in parts])])


def split(formula):
    """The rows that must hold, and the choices that must be made."""
    if isinstance(formula, Row):
        return [formula], []
    if isinstance(formula, Any):
        return ([], [formula]) if len(formula) != 1 else split(formula[0])
    pieces = list(map(split, formula))
    return [r for rows, _ in pieces for r in rows], [c for _, choices in pieces for c in choices]


_highs = highspy.Highs()
_highs.setOptionValue("output_flag", False)
_highs.setOptionValue("presolve", "off")


def solve(rows, size, objective=None):
    """The largest common slack of the strict rows or, on the closure, the largest objective."""
    matrix, cost = np.zeros((len(rows), size + 1)), np.zeros(size + 1)
    for own, row in zip(matrix, rows, strict=True):
        own[row.entries[0]], own[-1] = row.entries[1], -row.strict
    lower, upper = np.full(size + 1, -1e3), np.full(size + 1, 1e3)
    lower[ONE], upper[ONE], lower[-1], upper[-1] = 1, 1, 0, objective is None
    for place, value in ({size: 1} if objective is None else objective).items():
        cost[place] = value
    _highs.clearModel()
    _highs.addVars(size + 1, lower, upper)
    _highs.changeColsCost(size + 1, np.arange(size + 1), -cost)
    owners, columns = matrix.nonzero()
    starts = np.searchsorted(owners, np.arange(len(rows)))
    limits = np.zeros(len(rows)), np.full(len(rows), np.inf)
    _highs.addRows(len(rows), *limits, len(columns), starts, columns, matrix[owners, columns])
    _highs.run()
    if _highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
        return -np.inf, None
    assert _highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    point = np.array(_highs.getSolution().col_value)
    return cost @ point, point[:-1]


def find(formula, size):
    """A point at which the formula holds, or None."""
    rows, choices = split(formula)
    slack, point = solve(rows, size)
    if slack <= 2 * SLACK:
        return None
    broken = [choice for choice in choices if not choice.holds(point)]
    if not broken:
        return point
    choice = min(broken, key=len)
    rest = [*rows, *(each for each in choices if each is not choice)]
    found = (find(All([*rest, option]), size) for option in choice)
    return next((point for point in found if point is not None), None)


def supremum(formula, size, objective, best=-np.inf):
    rows, choices = split(formula)
    value = solve(rows, size, objective)[0]
    if value <= best + 1e-9 or find(formula, size) is None:
        return best
    if not choices:
        return value
    for option in choices[0]:
        best = supremum(All([*rows, *choices[1:], option]), size, objective, best)
    return best


def exactly_feasible(formula):
    """By Fourier-Motzkin elimination, in fractions."""
    rows, choices = split(formula)
    if not _eliminate([(row.form, row.strict) for row in rows]):
        return False
    return not choices or any(
        exactly_feasible(All([*rows, *choices[1:], option])) for option in choices[0]
    )


def _eliminate(rows):
    while True:
        parallel = {}
        for form, strict in rows:
            if set(form) <= {ONE}:
                if form.get(ONE, 0) < 0 or (strict and not form):
                    return False
                continue
            form = form * (1 / abs(Fraction(form[max(form)])))
            parallel.setdefault(frozenset(form.items() - {(ONE, form.get(ONE))}), []).append(
                (form, strict)
            )
        rows = [min(own, key=lambda r: (r[0].get(ONE, 0), not r[1])) for own in parallel.values()]
        if not rows:
            return True
        sides = [
            (k, [r for r in rows if r[0].get(k, 0) > 0], [r for r in rows if r[0].get(k, 0) < 0])
            for k in {k for form, _ in rows for k in form} - {ONE}
        ]
        k, above, below = min(sides, key=lambda side: len(side[1]) * len(side[2]))
        rows = [r for r in rows if k not in r[0]]
        rows += [(a * -b[k] + b * a[k], s or t) for a, s in above for b, t in below]
