"""A criterion's outranking thresholds: numbers, intervals, or lines in the value."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from surefoot.core.errors import InputError, located
from surefoot.preference.inputs import checks

THRESHOLDS = ("indifference", "preference", "veto")


class Threshold(NamedTuple):
    """Between `low` and `high`, plus `slope` times the worse of the two scores compared."""

    low: Fraction
    high: Fraction
    slope: Fraction = Fraction(0)

    def at(self, score: Fraction) -> checks.Interval:
        return self.low + self.slope * score, self.high + self.slope * score


def read_thresholds(keys: Mapping[str, Any], sign: int) -> dict[str, Threshold]:
    return {key: _threshold(key, keys, sign) for key in THRESHOLDS if key in keys}


def _threshold(key: str, keys: Mapping[str, Any], sign: int) -> Threshold:
    if isinstance(keys[key], Mapping):
        with located(key):
            threshold = _linear(keys[key], sign)
    else:
        threshold = Threshold(*checks.interval(key, keys[key]))
    if threshold.slope and "levels" in keys:
        raise InputError(f"{key} has a slope, but words have no size. Give a number of steps.")
    if threshold.low < 0 and not threshold.slope:
        raise InputError("A threshold is a difference between two values, so it is not negative.")
    return threshold


def _linear(keys: Mapping[str, Any], sign: int) -> Threshold:
    """An inverse threshold, a line in the better value, becomes the direct one that it implies."""
    checks.known_keys(keys, ("slope", "intercept", "of"))
    if "slope" not in keys:
        raise InputError("Give the slope, as in { slope = 0.05, intercept = 10 }.")
    slope = sign * checks.number("slope", keys["slope"])
    intercept = checks.number("intercept", keys.get("intercept", 0))
    inverse = checks.one_of("of", keys.get("of", "worse"), ("worse", "better")) == "better"
    if slope >= 1 if inverse else slope <= -1:
        raise InputError(
            f"With a slope of {keys['slope']}, the threshold changes faster than the value does. "
            "For 5% of the value, write slope = 0.05."
        )
    scale = 1 - slope if inverse else 1
    return Threshold(intercept / scale, intercept / scale, slope / scale)
