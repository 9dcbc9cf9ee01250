"""How likely a row's numbers are: as one more entry, and as each kind of row about the entries.

Each figure is the probability of just these numbers, to the digits that they have, so that any two
can be compared.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from surefoot.study.tables.layout.roles import Candidate

SIGNS, FLAGS, SHARES, PERCENTS = "signs", "flags", "shares", "percents"
POINTS, SMALL, LIMITS, STATISTIC = "points", "small", "limits", "statistic"


class Form(NamedTuple):
    """A kind of row, or for points one scale of that kind, and how `common` the scale is."""

    kind: str
    common: float = 1
    step: float = 0
    top: float = 0


_MARKS = [
    Form(POINTS, *scale)
    for scale in ((0.48, 1, 5), (0.25, 1, 10), (0.05, 0.5, 10), (0.01, 5, 100), (0.01, 1, 100),
                  (0.1, 0.1, 1), (0.03, 0.05, 1), (0.05, 0.01, 1), (0.02, 0.001, 1))
]  # fmt: skip
# Steps of shares, and how common each is.
_SHARE_STEPS = {0.1: 0.3, 0.05: 0.3, 0.01: 0.2, 0.001: 0.1, 0.0001: 0.1}
_STATISTICS: Sequence[Callable[[list[float]], Any]] = (
    *(sum, fmean, np.ptp, np.linalg.norm, np.std),
    lambda seen: np.std(seen, ddof=len(seen) > 1),
)
_NEVER = 1e-300

# A row's number in one column, and those of the entries.
Column = tuple[float, list[float]]


@lru_cache(maxsize=8192)
def _step(value: float) -> float:
    """The largest of ... 10, 5, 1, 0.5 ... that the number is a multiple of."""
    digits, _, power = f"{value:.9e}".partition("e")
    digits = digits.rstrip("0")
    step = 10.0 ** (int(power) - len(digits.partition(".")[2]))
    return 5 * step if digits.rstrip(".").endswith("5") else step


def _on_grid(value: float, step: float) -> bool:
    return not value or _step(value) > 0.9 * step


def _student(value: float, seen: Sequence[float], least: float) -> float:
    """Student's predictive density, with one more deviation of size `least` than was seen."""
    count, mean = len(seen), fmean(seen)
    spread = math.hypot(least, *(own - mean for own in seen)) * math.sqrt(count + 1) / count
    height = math.exp(math.lgamma((count + 1) / 2) - math.lgamma(count / 2))
    tail = math.hypot(1, (value - mean) / spread / math.sqrt(count)) ** -(count + 1)
    return float(height * tail / (spread * math.sqrt(count * math.pi)))


def _next_in_column(value: float, seen: Sequence[float], table: Sequence[float]) -> float:
    """A mixture of repeats, zeros, and numbers that are near those `seen` or far from them.

    `table` has the ends of all the columns.
    """
    count, steps = len(seen), [_step(own) for own in seen if own] or [1]
    chance = 0.03 * (value == 0) + 0.04 * table.count(value) / len(table)
    density = 0.5 * _student(value, seen, step := min(steps))
    if value:
        size, sizes = math.log(abs(value)), [math.log(abs(own)) for own in seen if own] or [0]
        near = fmean(math.exp(-abs(size - own) / 0.5) for own in sizes)
        far = fmean(math.exp(-abs(size - own) / 1.5) / 3 for own in sizes)
        sign = (sum(own * value > 0 for own in seen) + 0.1) / (len(sizes) + 0.2)
        density += (
            sign * (0.27 * _student(size, sizes, 0.3) + 0.13 * near + 0.03 * far) / abs(value)
        )
        # The number may have the digits of the whole column, or those of a few of its numbers.
        alike = sum(math.isclose(own, _step(value)) for own in steps) + 0.5
        own_step = min(_step(value), abs(value) / 2) * alike / (count + 1)
        step = max(step * _on_grid(value, step), own_step)
    # A few rows show little of a column's scale, which starts at 0 and which others may share.
    ends = [0, *(end for end in table if abs(end) <= 3 * max(map(abs, seen)))]
    anywhere, span = 1.2 / (count + 2), max(ends) - min(ends) + step
    density += anywhere * ((min(ends) <= value <= max(ends) + step) / span - density)
    repeats = max(0.15, (count - len(set(seen))) / (count + 1))
    return repeats * seen.count(value) / count + (1 - repeats) * (chance + density * step)


def _far_below(value: float, seen: Sequence[float]) -> float:
    """Down to a hundredth of the least seen, with fractions only where others have them."""
    step = min([1, *(_step(own) for own in seen if own)])
    fits = min(seen) / 100 < value < min(seen) and _on_grid(value, step)
    return min(step / value, 0.7) / math.log(100) if fits else 0


def _as_entry(columns: Sequence[Column]) -> float:
    """The log probability. One entry in twenty is of a smaller sort, as a bicycle among cars."""
    table = [end(seen) for _, seen in columns for end in (min, max)]
    usual = np.array([_next_in_column(*column, table) for column in columns]) + _NEVER
    small = 0.3 * usual + 0.7 * np.array([_far_below(*column) for column in columns])
    chance = np.logaddexp(np.log(usual).sum(), np.log(small).sum() + math.log(0.05))
    first_negative = min(value for value, _ in columns) < 0 <= min(table)
    return float(chance) - first_negative * math.log(sum(len(seen) for _, seen in columns) + 1)


def _threshold(value: float, seen: Sequence[float]) -> float:
    """A threshold is a round number, and some fraction of its column's spread."""
    if value <= 0 or value > 2 * max(map(abs, seen)):
        return 0.1 * (value == 0)
    spread = (max(seen) - min(seen)) or abs(seen[0]) or 1
    density = math.exp(-((math.log(5 * value / spread) / 1.4) ** 2) / 2) / 3.5
    # One step of a rough number is a large part of it. Few thresholds have more than two digits.
    width = min(_step(value) / value, 0.5)
    return density * width * (0.7 if width > 0.045 else 0.05)


def _limit(value: float, seen: Sequence[float]) -> float:
    """A top mark or a demand is a round number at an end of its column, or a little beyond."""
    end, side = (max(seen), 0.6) if value >= max(seen) else (min(seen), 0.2)
    reach = max(max(seen) - min(seen), abs(end) / 4) or 1
    width = min(_step(value) / reach, 1) if value else 1
    fits = width > 0.05 and not min(seen) < value < max(seen)
    return side * width * math.exp(-abs(value - end) / reach) * fits


def _statistic(columns: Sequence[Column]) -> float:
    """The probability as each column's best or worst, or as one statistic of them all."""
    if len(columns) > 2 and all(value in (min(seen), max(seen)) for value, seen in columns):
        return 0.5 ** len(columns)
    exact = any(
        all(value and abs(value - of(seen)) <= min(_step(value), 1, 0.02 * abs(value)) / 2
            for value, seen in columns)
        for of in (_STATISTICS if len(columns) > 2 else (sum,))
    )  # fmt: skip
    return 0.2 * exact


def _size_spread(columns: Sequence[Column]) -> float:
    """The standard deviation of the part of the entries' logs that their columns share."""
    count = max(len(seen) for _, seen in columns)
    logs = np.log([seen for _, seen in columns if len(seen) == count and min(seen) > 0])
    if len(logs) < max(len(columns) / 2, 2) or count < 2:
        return 0
    shared = np.quantile(np.cov(logs)[np.triu_indices(len(logs), 1)], 0.25)
    return math.sqrt(max(shared, 0))


def columns_of(row: Candidate, entries: Sequence[Candidate]) -> list[Column]:
    """Empty where the row has a number that no entry has one to compare with."""
    columns = [
        (value, [own.figures[place] for own in entries if place in own.figures])
        for place, value in row.figures.items()
    ]
    return columns if all(seen for _, seen in columns) else []


def _forms(row: Candidate) -> Iterator[tuple[Form, float]]:
    """The forms that fit the row, with its log probability if all rows of a form are as likely."""
    count, values = len(row.figures), set(row.figures.values())
    # Nobody writes down that two criteria count the same, or are both gains.
    if not any(values) or (count == 2 and len(values) == 1 and min(values) > 0 and not row.called):
        return
    if count == len(row.columns) and values <= {-1, 0, 1}:
        yield Form(SIGNS if row.is_signs else FLAGS), -count * math.log(max(len(values), 2))
    # Some programs take the direction as the sign of the weight.
    sizes = list(map(abs, row.figures.values()))
    signed = -(count * math.log(2) + 4) * (min(values) < 0)
    if row.total:
        shares = [size / row.total for size in sizes]
        fits = (step for step in _SHARE_STEPS if all(_on_grid(own, step) for own in shares))
        step = next(fits, min(_SHARE_STEPS))
        finer = sum(math.log(min(_step(own) / step, 1)) for own in shares[1:] if own)
        ways = math.comb(round(1 / step) + count - 1, count - 1)
        rounded = 0 if math.isclose(sum(shares), 1) else math.log(0.1)
        chance = math.log(_SHARE_STEPS[step]) - math.log(ways) + finer + rounded + signed
        yield Form(SHARES if row.total == 1 else PERCENTS), chance
    for form in _MARKS:
        if all(0 < size <= form.top and _on_grid(size, form.step) for size in sizes):
            yield form, count * math.log(form.step / form.top) + signed


def likelihood_ratios(
    row: Candidate, entries: Sequence[Candidate], columns: Sequence[Column]
) -> dict[str, float]:
    """The log of how much likelier each kind that fits makes the numbers than an entry does."""
    entry, ratios = _as_entry(columns), dict[str, float]()
    chances = dict(_forms(row))
    theirs = [dict(_forms(own)) for own in entries[:12]] if chances else []
    for form, chance in chances.items():
        # Where the entries are shares, signs or marks themselves, one more is no surprise.
        alike = sum(form in own for own in theirs)
        most = 2 * math.log((len(theirs) + 1) / alike) if alike else math.inf
        ratio = min((chance - entry) * min(1, 8 / len(columns)), most) + math.log(form.common)
        ratios[form.kind] = max(ratio, ratios.get(form.kind, ratio))
    # An entry that is small or best in one column tends to be so in all, so each counts for less.
    for kind, log in (
        (SMALL, sum(math.log(_threshold(*column) + _NEVER) for column in columns)),
        (LIMITS, sum(math.log(_limit(*column) + _NEVER) for column in columns)),
        (STATISTIC, math.log(_statistic(columns) + _NEVER)),
    ):
        ratios[kind] = (log - entry) * min(1, 3 / len(columns))
    # Where the entries differ in size as countries do, a row's size says little.
    spread = 0 if row.called else _size_spread(columns)
    for kind in {SMALL, LIMITS, POINTS} & ratios.keys():
        ratios[kind] = min(ratios[kind], ratios[kind] / (1 + (spread / 0.7) ** 2))
    # Two or three entries give a rough picture of the next, so a surprise counts for less too.
    return {kind: min(own, own * (1 - 1 / len(entries) ** 1.5)) for kind, own in ratios.items()}
