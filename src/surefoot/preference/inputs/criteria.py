"""What a study says about one criterion."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any, Literal

from surefoot.core.blocks import Percentage
from surefoot.core.checks import whole
from surefoot.core.errors import InputError, check_limit, located
from surefoot.preference.inputs import checks
from surefoot.preference.inputs.checks import Interval
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.thresholds import THRESHOLDS, Threshold, read_thresholds

MOST_CRITERIA = 200
MOST_BREAKPOINTS = 5_000
SHAPES = ("linear", "concave", "convex")
# The direction of a criterion that nobody has given one, or whose levels are in no order yet.
UNSTATED = "?"
# A direction, or the keys of a criterion in a study file.
Criteria = Mapping[str, Literal["min", "max"] | Mapping[str, Any]]


@dataclass(frozen=True)
class Criterion:
    """Values are *scores*: as given for a gain, negated for a cost, and positions for words.

    `range` and a list of `breakpoints` are scores too, so that more is better everywhere.
    A linear `shape` comes with two break points.
    """

    name: str
    sign: int = 1
    levels: Names | None = None
    range: Interval | None = None
    breakpoints: int | tuple[Fraction, ...] | None = None
    indifference: Threshold | None = None
    preference: Threshold | None = None
    veto: Threshold | None = None
    shape: str | None = None
    percent: bool = False

    @property
    def shaped(self) -> bool:
        """Whether more than monotony is known of its marginal value."""
        return bool(self.breakpoints or self.shape)

    def shown(self, score: float | Fraction) -> float | str:
        """A score as the user would write it."""
        if self.levels and score == int(score):
            return self.levels.all[int(score)]
        return self.figure(float(self.sign * score) + 0.0)

    def figure(self, value: float) -> float:
        """A value, or a difference between two, that reads as the table writes it."""
        return Percentage(value) if self.percent else value


def worded(low: float, high: float, levels: Names | None) -> str:
    """A value or a range, such as "1,200 to 1,450" or "fair to good"."""
    ends = sorted({low, high})
    return " to ".join(levels.all[int(end)] if levels else in_figures(end) for end in ends)


def in_figures(value: float) -> str:
    return str(value) if isinstance(value, Percentage) else f"{value:,.12g}"


def spelt_out(criterion: Any) -> dict[str, Any]:
    """A criterion's keys, also where it is given as a bare direction."""
    return dict(criterion) if isinstance(criterion, Mapping) else {"direction": criterion}


def read_criteria(criteria: Any) -> tuple[Criterion, ...]:
    if not isinstance(criteria, Mapping) or not criteria:
        raise InputError('criteria must give each criterion a direction, such as price = "min".')
    check_limit("criteria", len(criteria), MOST_CRITERIA)
    refuse_unstated(criteria)
    read = []
    for name, keys in criteria.items():
        with located(f"criteria.{name}"):
            given = spelt_out(keys)
            read.append(_criterion(str(name), {k: v for k, v in given.items() if v is not None}))
    return tuple(read)


def refuse_unstated(criteria: Mapping[str, Any]) -> None:
    """One error for all the criteria whose direction is still "?"."""
    numbers: list[str] = []
    words: list[str] = []
    for name, keys in criteria.items():
        given = spelt_out(keys)
        if str(given.get("direction")) == UNSTATED:
            (words if given.get("levels") is not None else numbers).append(repr(name))
    faults = []
    if numbers:
        faults.append(
            f'no direction is given for {", ".join(numbers)}. Replace each "?" with "max" if more '
            'is better, or "min" if less is.'
        )
    if words:
        faults.append(
            f"no order is given for the words of {', '.join(words)}. List the levels worst "
            'first, then remove direction = "?".'
        )
    if faults:
        raise InputError(f"criteria: {' Also, '.join(faults)}")


def _criterion(name: str, keys: Mapping[str, Any]) -> Criterion:
    checks.known_keys(
        keys, ("direction", "levels", "range", "breakpoints", "shape", "percent", *THRESHOLDS)
    )
    if "direction" not in keys and "levels" not in keys:
        raise InputError('Say whether more is better: direction = "max" or "min".')
    direction = checks.one_of("direction", keys.get("direction", "max"), ("max", "min"))
    sign, levels, span = (1 if direction == "max" else -1), None, None
    if "levels" in keys:
        levels = Names("level", checks.sequence("levels", keys["levels"]))
        if len(levels) < 2 or sign < 0 or "range" in keys:
            raise InputError('List two or more levels, worst first, with no "min" and no range.')
        span = Fraction(0), Fraction(len(levels) - 1)
    if "range" in keys:
        low, high = sorted(sign * end for end in checks.interval("range", keys["range"]))
        if low == high:
            raise InputError(f"range must be [low, high] with low below high, not {keys['range']}.")
        span = low, high
    thresholds = read_thresholds(keys, sign)
    points = _breakpoints(keys["breakpoints"], sign, span) if "breakpoints" in keys else None
    shape = checks.one_of("shape", keys["shape"], SHAPES) if "shape" in keys else None
    if shape == "linear":
        if points not in (None, 2):
            raise InputError("A linear shape has no break points. Remove one of the two keys.")
        points = 2
    if not isinstance(percent := keys.get("percent", False), bool):
        raise InputError(f"percent must be true or false, not {percent!r}.")
    return Criterion(name, sign, levels, span, points, shape=shape, percent=percent, **thresholds)


def _breakpoints(given: Any, sign: int, span: Interval | None) -> int | tuple[Fraction, ...]:
    if isinstance(given, Real | str):
        count = whole("breakpoints", given, 2)
        check_limit("break points", count, MOST_BREAKPOINTS)
        return count
    listed = checks.sequence("breakpoints", given)
    check_limit("break points", len(listed), MOST_BREAKPOINTS)
    points = sorted({sign * checks.number("A break point", each) for each in listed})
    if not points or (span and not span[0] <= points[0] <= points[-1] <= span[1]):
        raise InputError(f"breakpoints must be a count, or values within the range, not {given}.")
    return tuple(points)
