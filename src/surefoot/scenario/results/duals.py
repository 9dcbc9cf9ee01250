"""The duals of the constraints that have a name."""

from typing import Any, NamedTuple

import numpy as np

from surefoot.core.blocks import Section, Table, Text, counted
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.names import Axes, entry_names

_MOST_TOLD = 3
_MEANING = (
    "A dual is what the objective gains for each unit by which a limit is eased, or that is added "
    "to the right side of an equality. Any that is not listed is 0, or nearly."
)


class Price(NamedTuple):
    """The dual of one entry of a constraint."""

    entry: str
    dual: float
    equality: bool

    def sentence(self) -> str:
        if not self.equality:
            return (
                f"The limit {self.entry} binds: easing it improves the objective by "
                f"{self.dual:.6g} a unit."
            )
        way = "improves" if self.dual > 0 else "worsens"
        return (
            f"Adding to the right side of {self.entry} {way} the objective by "
            f"{abs(self.dual):.6g} a unit."
        )


def prices_of(name: str, dual: Any, axes: Axes, equality: bool) -> list[Price]:
    entries = zip(entry_names(name, np.shape(dual), axes), np.ravel(dual), strict=True)
    return [Price(entry, float(value), equality) for entry, value in entries]


def binding(prices: list[Price]) -> list[Price]:
    least = tol.NEGLIGIBLE_DUAL * max((abs(each.dual) for each in prices), default=0)
    return [each for each in prices if (abs(each.dual) if each.equality else each.dual) > least]


def price_words(prices: list[Price]) -> list[str]:
    """The highest few, with limits before equalities, which always bind."""
    highest = sorted(prices, key=lambda each: (each.equality, -abs(each.dual)))[:_MOST_TOLD]
    words = [each.sentence() for each in highest]
    if more := len(prices) - len(highest):
        words.append(f"The full findings give {counted(more, 'more price')}.")
    return words


def duals_section(prices: list[Price]) -> list[Section]:
    """All of them, where `price_words` leaves some out."""
    if len(prices) <= _MOST_TOLD:
        return []
    table = Table(["Constraint", "Dual"], [each[:2] for each in prices])
    return [Section("Prices of the named constraints", "evidence", [Text(_MEANING), table])]
