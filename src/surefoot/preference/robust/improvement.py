"""Post factum analysis: how much better one criterion must get to reach a rank or a class."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surefoot.core.blocks import Percentage, Section, Text
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.results import Part
from surefoot.proof.logic import at_least, negation, row

# A continuous scale is searched to this share of its range.
STEPS = 2**24


@dataclass(frozen=True, eq=False, repr=False)
class Improvement(Part):
    """How much better an alternative must get on one criterion to reach a target.

    Attributes
    ----------
    value : float, str or None
        The least that is enough, or None where not even the best of the scale is.
    current, change
        The value now, and how far it must move.
    beyond : bool
        Whether the value itself is not enough, but anything better is.
    fitted : bool
        Whether it is about the fitted model, as where no model fits all the statements.

    References
    ----------
    Kadziński, Ciomek, Rychły and Słowiński, "Post factum analysis for robust multiple criteria
    ranking and sorting", Journal of Global Optimization 65 (2016).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> cars.improvement("B", "speed", rank=1).change
    0.0
    """

    alternative: str
    criterion: str
    target: str
    necessarily: bool
    current: float | str
    value: float | str | None
    change: float | None
    beyond: bool
    fitted: bool = False

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def describe(self) -> list[Section]:
        models = "every compatible model" if self.necessarily else "some compatible model"
        models = "the fitted model" if self.fitted else models
        aim = f"{self.alternative} reaches {self.target} in {models}"
        value, now = map(_in_full, (self.value, self.current))
        if self.value is None:
            text = f"There is no value on the scale of {self.criterion} at which {aim}."
        elif self.change or self.beyond:
            text = f"{aim} once its {self.criterion}, now {now}, is "
            text += f"better than {value}." if self.beyond else f"{value} or better."
        else:
            text = f"{aim} already."
        return [Section("The least improvement", "recommendation", [Text(text)])]


def _in_full(figure: float | str | None) -> str:
    """Rounded further, a least value might not be enough."""
    if isinstance(figure, Percentage):
        return f"{100 * figure:.12g}%"
    return f"{figure:.12g}" if isinstance(figure, float) else str(figure)


def target(compatible: CompatibleSet, rank: int | None, level: int) -> str:
    return (
        f"class {compatible.classes.all[level]}"
        if compatible.classes and not rank
        else f"rank {rank}"
    )


def improvement(
    compatible: CompatibleSet, a: int, j: int, rank: int | None, level: int, necessarily: bool
) -> Improvement:
    """The statements stay about the alternative as it is; an improved copy stands in for it.

    Where the cell is a range, the search starts from its worse end.
    """
    table, criterion = compatible.table, compatible.table.criteria[j]
    now, best = float(table.low[a, j]), float(table.span(j)[1])
    if not compatible.model.marginal and (table.low[a] < table.high[a]).any():
        compatible.model.refuse("The least improvement of an alternative that has a range")

    def enough(score: float) -> bool:
        ends = table.valued[:, [a]]
        ends[:, 0, j] = score
        other = replace(compatible, table=table.with_new(ends.mean(axis=0), ends, original=a))
        if rank is None:
            assert other.rule is not None
            claim = other.rule.reaches(
                table.count, level, 0 if necessarily else other.rule.sides - 1
            )
        else:
            rivals = other.model.in_place_of(a, table.count)
            own = rivals.pop(a)
            claim = at_least(table.count - rank, (row(own - rival) for rival in rivals))
        if necessarily:
            return other.prover.find(negation(claim)) is None
        return other.prover.find(claim) is not None

    beyond, found = False, None
    if criterion.levels or (compatible.model.marginal and not criterion.shaped):
        points = np.arange(best + 1) if criterion.levels else [*table.valued[..., j].flat, best]
        scores = [each for each in np.unique(points).tolist() if each >= now]
        if (k := bisect_left(scores, True, key=enough)) < len(scores):
            # Any monotone shape may rise at once past a break point.
            beyond = k > 0 and not criterion.levels and enough((scores[k - 1] + scores[k]) / 2)
            found = scores[k - beyond]
    else:
        step = (best - now) / STEPS
        k = bisect_left(range(STEPS + 1), True, key=lambda k: enough(min(now + k * step, best)))
        found = min(now + k * step, best) if k <= STEPS else None
        if found is not None and k > 0:
            # The true limit is often a threshold or a rival's value, and so a short decimal.
            short = round(found, -math.ceil(math.log10(100 * step)))
            if found - 2 * step <= short <= found and enough(math.nextafter(short, math.inf)):
                found, beyond = short, not enough(short)
    return Improvement(
        compatible.names[a],
        criterion.name,
        target(compatible, rank, level),
        necessarily,
        criterion.shown(now),
        None if found is None else criterion.shown(found),
        None if found is None else found - now,
        beyond,
    )
