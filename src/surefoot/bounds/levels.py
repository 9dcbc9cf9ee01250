"""Chances and counts: how they are checked on the way in and worded on the way out."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from numbers import Real
from typing import Any, Literal

from surefoot.core import checks
from surefoot.core.blocks import Percent, listed
from surefoot.core.errors import InputError, LimitError, check_limit

DEFAULT_BETA = 1e-6
LEAST_BETA = 1e-300
MOST_SCENARIOS = 10**12

Doubt = Literal["resampled", "correlated", "drifting", "broken", "reused"]
_DOUBTS: dict[Doubt, str] = {
    "resampled": "look like copies of fewer ones",
    "correlated": "depend on their neighbours",
    "drifting": "change from first to last",
    "broken": "gave a bound that other rows broke",
    "reused": "repeat those that the decision was made from",
}


def chance(name: str, value: Any) -> float:
    """`value` as a number strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        in_percent = isinstance(value, Real) and 1 < float(value) < 100
        hint = f" For {value}%, write {float(value) / 100:.12g}." if in_percent else ""
        raise InputError(f"{name} must be a number strictly between 0 and 1, not {value!r}.{hint}")
    return float(value)


def whole(name: str, value: Any, least: int = 0) -> int:
    """`value` as a count that the bounds can take."""
    count = checks.whole(name, value, least)
    check_limit(name, count, MOST_SCENARIOS)
    return count


def resolve_beta(beta: float | None = None, confidence: float | None = None) -> float:
    """The chance that a certificate is wrong, given as itself or as `confidence` = 1 - beta."""
    if confidence is not None:
        if beta is not None:
            raise InputError("Give beta or confidence, not both: confidence is 1 - beta.")
        # In floats, 1 - 0.999 is not 0.001.
        return float(1 - Decimal(repr(chance("confidence", confidence))))
    beta = DEFAULT_BETA if beta is None else chance("beta", beta)
    if beta < LEAST_BETA:
        raise LimitError(f"beta = {beta:g} is past the limit of {LEAST_BETA:g}.")
    return beta


def percent(share: float, up: bool = True) -> str:
    """Three significant digits, rounded up or down so that a bound stays true."""
    exact = Decimal(repr(float(share))) * 100
    last_place = Decimal(1).scaleb(exact.adjusted() - 2)
    rounded = exact.quantize(last_place, ROUND_CEILING if up else ROUND_FLOOR).normalize()
    return f"{rounded:{'e' if rounded.adjusted() < -9 else 'f'}}%"


def percent_cell(bound: float, up: bool = True) -> Percent:
    """A bound for a table, where a workbook holds the rounded number."""
    text = percent(bound, up)
    return Percent(float(Decimal(text[:-1]) / 100), text, bar=False)


def confidence_words(beta: float) -> str:
    """Such as "99.9999% confidence"."""
    if beta < 1e-9:
        return f"confidence 1 - {beta:.3g}"
    return f"{((1 - Decimal(f'{beta:.6g}')) * 100).normalize():f}% confidence"


def bound_words(
    event: str,
    lower: float | None,
    upper: float,
    beta: float,
    doubts: Sequence[Doubt] = (),
    noun: str = "scenario",
) -> str:
    """The sentence that every certificate and test reports. With `doubts` it promises nothing."""
    extent = (
        f"between {percent(lower, up=False)} and {percent(upper)}"
        if lower
        else f"at most {percent(upper)}"
    )
    if doubts:
        return (
            f"{doubt_words(doubts, noun)} If they were independent draws, the chance that {event} "
            f"would be {extent}; it may well be higher."
        )
    return f"With {confidence_words(beta)}, the chance that {event} is {extent}."


def doubt_words(doubts: Sequence[Doubt], noun: str = "scenario") -> str:
    return f"There is no guarantee, since the {noun}s {listed([_DOUBTS[each] for each in doubts])}."
