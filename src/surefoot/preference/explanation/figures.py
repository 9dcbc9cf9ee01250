"""How two alternatives differ, in the table's own figures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from surefoot.core.blocks import Cell, Table, listed
from surefoot.core.render import cell_text
from surefoot.preference.inputs.checks import exact
from surefoot.preference.inputs.table import Performance

MOST_TOLD = 6
_MONEY = re.compile(r"(?<![a-z])(price|cost|fee|rent)s?(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Difference:
    """One criterion on which two alternatives differ, with the figures of both.

    `better` says whether the first is, and is None where ranges overlap. `by` is the least gap
    between numbers, and `worth` what the criterion adds to the first one's lead in one model.
    """

    criterion: str
    first: float | str
    second: float | str
    better: bool | None
    by: float | None
    worth: float | None = None


class Contrast:
    """Row a beside row b."""

    def __init__(self, table: Performance, a: int, b: int) -> None:
        self.names, self._criteria = (table.names.all[a], table.names.all[b]), len(table.criteria)
        self.differences: list[Difference] = []
        self._words: list[str] = []
        money = [each for each in table.criteria if each.sign < 0 and _MONEY.search(each.name)]
        for j, criterion in enumerate(table.criteria):
            lead = exact(table.low[a, j]) - exact(table.high[b, j])
            lag = exact(table.low[b, j]) - exact(table.high[a, j])
            if lead == lag == 0:
                continue
            better, gap = (None if max(lead, lag) < 0 else lead > lag), float(max(lead, lag))
            figures = table.shown(a, j), table.shown(b, j)
            by = None if better is None or criterion.levels else gap
            self.differences.append(Difference(criterion.name, *figures, better, by))
            words = "cheaper" if criterion in money else "better"
            words = words if gap else "no worse"
            words += f" on {criterion.name}" * (money != [criterion] or not gap)
            if by:
                size = f"{100 * by:,.12g} percentage points" if criterion.percent else f"{by:,.12g}"
                words += f" by {'at least ' * (lead != -lag)}{size}"
            else:
                words += " ({} against {})".format(*map(cell_text, figures[:: 1 if better else -1]))
            self._words.append(words)

    def valued(self, worths: dict[str, float]) -> None:
        self.differences = [replace(d, worth=worths.get(d.criterion)) for d in self.differences]

    @property
    def dominates(self) -> bool:
        """Whether the first is no worse on any criterion, whatever the values in any ranges."""
        return all(each.better for each in self.differences)

    def sentence(self) -> str:
        first, second = self.names
        ahead, behind = (self._told(better) for better in (True, False))
        unclear = [each.criterion for each in self.differences if each.better is None]
        rest = ", and no worse on the rest" * (len(self.differences) < self._criteria)
        if not self.differences:
            return f"{first} and {second} have the same figures on every criterion."
        if not unclear and not behind:
            return f"{first} is {ahead}{rest}."
        if not unclear and not ahead:
            return f"{first} is better on nothing: {second} is {behind}{rest}."
        sides = [f"{first} is {ahead}"] * bool(ahead) + [f"{second} is {behind}"] * bool(behind)
        overlap = f"The ranges leave open which is better on {listed(unclear)}." * bool(unclear)
        return f"{'; '.join(sides)}{'.' * bool(sides)} {overlap}".strip()

    def table(self) -> Table:
        """With a model's `worth` in hundredths of a value."""
        valued = any(each.worth is not None for each in self.differences)
        rows: list[Sequence[Cell]] = [
            [
                each.criterion,
                cell_text(each.first),
                cell_text(each.second),
                "either" if each.better is None else self.names[not each.better],
                *[round(100 * (each.worth or 0), 1) + 0.0] * valued,
            ]
            for each in self.differences
        ]
        heads = ["Criterion", *self.names, "Better", *[f"Points to {self.names[0]}"] * valued]
        return Table(heads, rows)

    def _told(self, better: bool) -> str:
        own = zip(self._words, self.differences, strict=True)
        told = [words for words, each in own if each.better is better]
        # "Better on a by 1, and on b by 2" need not say "better" twice.
        told[1:] = [
            words.removeprefix("better ") if before.startswith("better ") else words
            for before, words in pairwise(told)
        ]
        return listed(told, MOST_TOLD)


def weights_in_words(weights: dict[str, float]) -> str:
    """Such as "price 62% and speed 38%", the weightiest first."""
    ordered = sorted(weights, key=lambda name: -weights[name])
    return listed([f"{name} {abs(weights[name]):.0%}" for name in ordered], 12)
