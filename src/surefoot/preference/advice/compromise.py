"""A committee's recommendation, from each member's own, and how far two members agree."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from statistics import median_low
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.core.blocks import Block, Cell, Percent, Table, Text, listed
from surefoot.core.result import frame
from surefoot.preference.advice.likely_classes import Assignment
from surefoot.preference.advice.recommendation import Recommendation, covering
from surefoot.preference.results import Advice, Lead, chance_in_words, class_sizes, shown_chance

if TYPE_CHECKING:
    import pandas as pd

RULE = (
    "The rule: choose what costs the worst-off member least. A member's cost is the mean value "
    "that they give up beside their own favourite, so a favourite that all share always wins."
)
CLASS_RULE = "The rule: the median of the members' likeliest classes, the lower of two."
# A member's shift counts once its square is this many times what sampling error alone would give.
CLEAR_SHIFT = 10.0


@dataclass(frozen=True)
class Stake:
    """A member's `favourite` and its `chance`, and the compromise's `cost` and median `rank`."""

    favourite: str
    chance: float
    cost: float
    rank: int


@dataclass(frozen=True, eq=False, repr=False)
class Compromise(Lead):
    """A committee's choice, by minimax regret.

    Attributes
    ----------
    best : str
        The alternative that costs the worst-off member least.
    chance : float
        How often the rule picks it once each member's model is drawn.
    short_list : tuple of str
        The alternatives that hold the rule's pick in 95% of such draws.
    members : dict of Stake
        Each member's favourite, and what the choice costs them.

    References
    ----------
    Greco, Kadziński, Mousseau and Słowiński, "Robust ordinal regression for multiple criteria group
    decision: UTA-GMS-GROUP and UTADIS-GMS-GROUP", Decision Support Systems 52 (2012).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> members = {"ann": ["B > A > C"], "bo": ["B > C > A"]}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, members=members)
    >>> choice = cars.recommendation()
    >>> choice.best, choice.members["ann"].cost
    ('B', 0.0)
    """

    best: str
    chance: float
    short_list: tuple[str, ...]
    members: dict[str, Stake]

    def to_dict(self) -> dict[str, Any]:
        found = {"best": self.best, "chance": self.chance, "short_list": list(self.short_list)}
        members = {name: asdict(own) for name, own in self.members.items()}
        return {"recommendation": found | {"rule": RULE, "members": members}}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each member: their favourite, and what the compromise means for them."""
        return frame([asdict(own) for own in self.members.values()], index=list(self.members))

    def headline(self) -> str:
        shared = all(own.favourite == self.best for own in self.members.values())
        what = "every member's favourite" if shared else "the best compromise"
        rest = f" Keep {listed(self.short_list)} on the short list." * (len(self.short_list) > 1)
        return (
            f"{self.best} is {what}. Its chance of staying the group's choice, were every "
            f"member's preferences known in full, is {chance_in_words(self.chance)}.{rest}"
        )

    def lead(self) -> list[Block]:
        rows: list[list[Cell | Percent]] = [
            [name, own.favourite, shown_chance(own.chance), round(own.cost, 3), own.rank]
            for name, own in self.members.items()
        ]
        heads = ["Member", "Favourite", "Its chance", "Cost of the choice", "Its median rank"]
        return [Text(self.headline()), Text(RULE), Table(heads, rows)]


@dataclass(frozen=True, eq=False, repr=False)
class ClassCompromise(Lead):
    """A committee's classes: the median of the members' likeliest ones.

    Attributes
    ----------
    classes : dict
        For each alternative.
    members : dict
        For each member, the alternatives that they would class otherwise, and how.

    References
    ----------
    Greco, Kadziński, Mousseau and Słowiński, "Robust ordinal regression for multiple criteria group
    decision: UTA-GMS-GROUP and UTADIS-GMS-GROUP", Decision Support Systems 52 (2012).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> members = {"ann": ["A in 2"], "bo": ["A in 2"], "cy": ["A in 1"]}
    >>> cars = sf.Sorting(table, {"price": "min", "speed": "max"}, [1, 2], members=members)
    >>> cars.recommendation().members["cy"]["A"]
    '1'
    """

    labels: tuple[str, ...]
    classes: dict[str, str]
    members: dict[str, dict[str, str]]

    def to_dict(self) -> dict[str, Any]:
        found = {"classes": self.classes, "rule": CLASS_RULE, "members": self.members}
        return {"recommendation": found}

    def to_frame(self) -> "pd.DataFrame":
        """Each alternative's class, for the group and for each member."""
        own = {name: self.classes | changes for name, changes in self.members.items()}
        return frame([self.classes, *own.values()], index=["group", *own]).T

    def headline(self) -> str:
        return f"The members' likeliest classes put {class_sizes(self.classes, self.labels)}."

    def lead(self) -> list[Block]:
        rows = [
            [
                name,
                label,
                listed([f"{m}: {own[name]}" for m, own in self.members.items() if name in own]),
            ]
            for name, label in self.classes.items()
        ]
        table = Table(["Alternative", "Class", "Members who differ"], rows)
        return [Text(self.headline()), Text(CLASS_RULE), table]


def compromise(
    names: tuple[str, ...], members: Mapping[str, Recommendation], seed: int
) -> Compromise:
    advice = list(members.values())
    losses = np.array([[own.values[own.best] - own.values[a] for a in names] for own in advice])
    costs = np.maximum(losses, 0)
    fans = [sum(own.best == name for own in advice) for name in names]
    best = int(np.lexsort((losses.sum(axis=0), np.negative(fans), costs.max(axis=0)))[0])
    # Members share a seed, so their draws are shuffled to make them independent.
    random, draws = np.random.default_rng(seed), min(len(own.regrets) for own in advice)
    worst = np.zeros((draws, len(names)))
    for own in advice:
        np.maximum(worst, own.regrets[random.permutation(draws)], out=worst)
    picked = worst <= worst.min(axis=1, keepdims=True) + 1e-9
    order = [best, *(a for a in np.argsort(-picked.sum(axis=0), kind="stable") if a != best)]
    stakes = {
        member: Stake(own.best, own.chance, float(cost), own.ranks[names[best]][1])
        for (member, own), cost in zip(members.items(), costs[:, best], strict=True)
    }
    short_list = tuple(names[a] for a in covering(picked, order))
    return Compromise(names[best], float(picked[:, best].mean()), short_list, stakes)


def class_compromise(names: tuple[str, ...], members: Mapping[str, Assignment]) -> ClassCompromise:
    labels = next(iter(members.values())).labels
    levels = {
        name: median_low(labels.index(own.classes[name]) for own in members.values())
        for name in names
    }
    classes = {name: labels[levels[name]] for name in sorted(names, key=lambda n: -levels[n])}
    changes = {
        member: {name: own.classes[name] for name in classes if own.classes[name] != classes[name]}
        for member, own in members.items()
    }
    return ClassCompromise(labels, classes, changes)


def concord(common: Advice, first: Advice, second: Advice) -> float | None:
    """(1 + cosine) / 2 between the ways that two members' own statements shift the expectations.

    What the table and the common statements settle is no sign of agreement, so it is taken out.
    None where one of the two has shifted nothing that sampling can tell.
    """
    shifts = [own.expected - common.expected for own in (first, second)]
    squares = [float(each @ each) for each in shifts]
    for own, square in zip((first, second), squares, strict=True):
        if square <= CLEAR_SHIFT * (own.variance + common.variance) + 1e-20:
            return None
    return float(np.clip((1 + shifts[0] @ shifts[1] / np.sqrt(np.prod(squares))) / 2, 0, 1))
