"""The value of information: which range or gap is most worth finding out."""

import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.blocks import Block, Cell, Percent, Section, Table, Text, counted
from surefoot.core.result import frame
from surefoot.preference.advice.posterior import Posterior, posterior
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.inputs.table import NewAlternatives
from surefoot.preference.results import Part, chance_in_words, shown_chance

if TYPE_CHECKING:
    import pandas as pd

QUARTERS = 4
# Less than this, in bits, is within the noise of a few thousand draws.
NEGLIGIBLE = 0.01
MOST_SHOWN, MOST_CONTENDERS = 10, 20


@dataclass(frozen=True)
class Unknown:
    """One cell, and the `bits` that its figure is expected to say about the result.

    The `event` is what hangs most on it. `if_worse` and `if_better` are its chances, should the
    figure lie in the worst and in the best quarter of its `range`.
    """

    alternative: str
    criterion: str
    range: str
    bits: float
    event: str
    if_worse: float
    if_better: float


@dataclass(frozen=True, eq=False, repr=False)
class Unknowns(Part):
    """The ranges and gaps, by how much it is worth to find out their figures.

    Attributes
    ----------
    cells : tuple of Unknown
        The most telling first: about the winner or, in a sorting, the alternative's own class.

    References
    ----------
    Lindley, "On a measure of the information provided by an experiment", Annals of Mathematical
    Statistics 27 (1956).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": "5..9", "C": 5}, "speed": {"A": 8, "B": 7, "C": "4..5"}}
    >>> first = sf.Ranking(table, {"price": "min", "speed": "max"}).unknowns().cells[0]
    >>> first.alternative, first.criterion
    ('B', 'price')
    """

    cells: tuple[Unknown, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"unknowns": [asdict(each) for each in self.cells]}

    def to_frame(self) -> "pd.DataFrame":
        """One row for each range or gap."""
        return frame(self.to_dict()["unknowns"])

    def headline(self) -> str:
        """The figure that is most worth finding out, and what hangs on it."""
        if not self.cells:
            return "No figure is missing."
        first = self.cells[0]
        if first.bits < NEGLIGIBLE:
            count = counted(len(self.cells), "range or gap", "ranges and gaps")
            return f"No one figure is worth finding out: the result hardly moves with the {count}."
        return (
            f"Most worth finding out is the {first.criterion} of {first.alternative} "
            f"({first.range}). The chance that {first.event} is {chance_in_words(first.if_worse)} "
            f"near the worse end, and {chance_in_words(first.if_better)} near the better."
        )

    def describe(self) -> list[Section]:
        rows: list[list[Cell | Percent]] = [
            [
                *(each.alternative, each.criterion, each.range, each.event),
                *map(shown_chance, (each.if_worse, each.if_better)),
            ]
            for each in self.cells[:MOST_SHOWN]
            if each.bits >= NEGLIGIBLE
        ]
        heads = ["Alternative", "Criterion", "Range", "Chance that", "If worse", "If better"]
        blocks: list[Block] = [Text(self.headline()), *[Table(heads, rows)] * (len(rows) > 1)]
        return [Section("What to find out", "recommendation", blocks)]


def unknowns(compatible: CompatibleSet, seed: int, new: NewAlternatives | None) -> Unknowns:
    compatible, names = compatible.with_new(new), compatible.names + (new.names if new else ())
    table, cells = compatible.table, []
    if not table.has_ranges:
        return Unknowns(())
    drawn = posterior(compatible, seed)
    for (a, j), places in zip(table.unknowns, drawn.places.T, strict=True):
        if a < len(names):
            low, high = table.low[a, j], table.high[a, j]
            shares = (places - low) / (high - low + bool(table.criteria[j].levels))
            quarters = np.unique((QUARTERS * shares).astype(int), return_inverse=True)[1]
            outcomes, events, holds = _outcomes(drawn, a, names[a])
            counts = np.zeros((quarters.max() + 1, outcomes.max() + 1))
            np.add.at(counts, (quarters, outcomes), 1)
            worse, better = (holds[quarters == k].mean(axis=0) for k in (0, quarters.max()))
            # The first event is the likeliest winner, or the lowest class; another must move more.
            k = int(np.argmax(abs(better - worse) >= 0.9 * abs(better - worse).max()))
            cell = names[a], table.criteria[j].name, str(table.shown(a, j))
            chances = float(worse[k]), float(better[k])
            cells.append(Unknown(*cell, _information(counts), events[k], *chances))
    return Unknowns(tuple(sorted(cells, key=lambda each: -each.bits)))


def _outcomes(drawn: Posterior, a: int, name: str) -> tuple[Ints, list[str], Floats]:
    """What each draw decides; then the events that may hang on a's cell, and draws x events."""
    if classes := drawn.compatible.classes:
        (low, high), levels = drawn.levels[:, a, [0, -1]].T[..., None], np.arange(len(classes))
        shares = ((low <= levels) & (levels <= high)) / (high - low + 1)
        return (
            np.ravel(low + high),
            [f"{name} is in {each}" for each in classes.all],
            np.asarray(shares),
        )
    contenders = [b for b in drawn.favourites[:MOST_CONTENDERS] if drawn.first[:, b].any()]
    first = drawn.first[:, contenders]
    winners = np.where(first.any(axis=1), first.argmax(axis=1), len(contenders))
    return (
        winners,
        [f"{drawn.compatible.names[b]} is the best" for b in contenders],
        first.astype(float),
    )


def _information(counts: Floats) -> float:
    """The mutual information of a table of counts in bits, less its bias (Miller and Madow)."""
    seen, total = counts > 0, counts.sum()
    apart = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / total
    freedom = seen.sum() - seen.any(axis=0).sum() - seen.any(axis=1).sum() + 1
    nats = counts[seen] @ np.log(counts[seen] / apart[seen]) - freedom / 2
    return max(float(nats / total / math.log(2)), 0.0)
