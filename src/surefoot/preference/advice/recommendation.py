"""What to choose, how likely that is to be right, and why.

The rank acceptabilities and central weights are those of SMAA-2: Lahdelma and Salminen,
Operations Research 49 (2001).
"""

from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.blocks import Block, Cell, Percent, Section, Table, Text, listed
from surefoot.core.errors import InputError, UndecidedError
from surefoot.core.render import cell_text
from surefoot.core.result import frame
from surefoot.preference.advice.answers import answered
from surefoot.preference.advice.posterior import (
    FEWEST_DRAWS,
    SURE,
    Posterior,
    posterior,
)
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.results import Advice, chance_in_words, frozen, shown_chance
from surefoot.proof.logic import negation

if TYPE_CHECKING:
    import pandas as pd

# An alternative that wins in fewer draws has no central weights worth showing.
FEWEST_WINS = 10
MOST_REASONS = 3
MOST_WEIGHT_COLUMNS = 6


@dataclass(frozen=True)
class Reason:
    """One criterion on which the best and the runner-up differ, in the table's own figures.

    `worth` is what that adds to the best one's lead in the mean model, where it can be told apart.
    """

    criterion: str
    best: float | str
    runner_up: float | str
    better: bool
    worth: float | None


@dataclass(frozen=True, eq=False, repr=False)
class Recommendation(Advice):
    """What to choose, how likely that is to be right, and why.

    Attributes
    ----------
    best : str
        The alternative with the highest first-rank acceptability.
    chance, error : float
        That acceptability with slips allowed for, and its standard error.
    short_list : tuple of str
        The likeliest alternatives that hold the best one with a chance of 95%.
    proved : bool
        Whether it is at least as good as all others in every compatible model.
    reasons : tuple of Reason
        The criteria on which it differs from the `runner_up`.
    values, weights : dict
        Of the mean model; the values come best first.
    ranks : dict
        Each alternative's 5% quantile, median and 95% quantile.
    central_weights : dict
        For each likely winner, the mean weights of the models that it wins in.

    References
    ----------
    Lahdelma and Salminen, "SMAA-2: stochastic multicriteria acceptability analysis for group
    decision making", Operations Research 49 (2001).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> advice = cars.add("weight(price) <= 0.6").recommendation()
    >>> advice.runner_up, advice.proved
    ('C', False)
    """

    best: str
    chance: float
    error: float
    short_list: tuple[str, ...]
    tied: tuple[str, ...]
    proved: bool
    runner_up: str | None
    reasons: tuple[Reason, ...]
    chances: dict[str, float]
    values: dict[str, float]
    weights: dict[str, float]
    ranks: dict[str, tuple[int, int, int]]
    central_weights: dict[str, dict[str, float]]
    answers: int
    valued: bool
    # Draws x alternatives: how far each falls short of the best. A committee weighs these up.
    regrets: Floats

    @property
    def order(self) -> list[str]:
        """The alternatives by their mean value, best first."""
        return list(self.values)

    def to_dict(self) -> dict[str, Any]:
        keys = "best", "chance", "error", "proved", "runner_up", "chances", "values", "weights"
        found = {key: getattr(self, key) for key in keys} | {
            "short_list": list(self.short_list),
            "tied": list(self.tied),
            "reasons": [asdict(each) for each in self.reasons],
            "order": self.order,
            "median_rank": {name: own[1] for name, own in self.ranks.items()},
            "rank_interval": {name: list(own[::2]) for name, own in self.ranks.items()},
            "central_weights": self.central_weights,
        }
        return {"recommendation": found}

    def to_frame(self) -> "pd.DataFrame":
        """Each alternative's mean value, chance of being first, and quantiles of its rank."""
        rows = [[self.values[name], self.chances[name], *self.ranks[name]] for name in self.values]
        columns = ["value", "chance", "rank 5%", "median rank", "rank 95%"]
        return frame(rows, index=self.order, columns=columns)

    def headline(self) -> str:
        best = self.best + f" (tied with {listed(self.tied, 3)})" * bool(self.tied)
        if self.proved and not self.answers:
            return f"Choose {best}: it is proved at least as good as all others."
        chance = f"its chance of being the best is {chance_in_words(self.chance)}"
        if self.chance >= SURE:
            return f"Choose {best}: {chance}."
        return (
            f"{best} leads: {chance}. That is short of {SURE:.0%}, so keep "
            f"{listed(self.short_list)} on the short list."
        )

    def lead(self) -> list[Block]:
        status = "This is an estimate, not a proof."
        if self.proved:
            status = "If every answer that is kept is right, it is proved." * bool(self.answers)
        if not self.valued:
            status += " Best means outranking the most others, less those that outrank it."
        blocks: list[Block] = [Text(f"{self.headline()} {status}".strip())]
        return blocks + (self._reasons() if self.reasons else [])

    def _reasons(self) -> list[Block]:
        def told(better: bool) -> str:
            own = [each for each in self.reasons if each.better == better]
            figures = [
                f"{each.criterion} ({cell_text(each.best)} against {cell_text(each.runner_up)})"
                for each in own
            ]
            return f"{'better' if better else 'worse'} on {listed(figures, MOST_REASONS)}" * bool(
                own
            )

        sides = ", and ".join(filter(None, map(told, (True, False))))
        return [Text(f"Beside the runner-up, {self.runner_up}, it is {sides}.")]

    def details(self) -> list[Section]:
        rows: list[list[Cell | Percent]] = [
            [
                name,
                round(value, 3) + 0.0,
                shown_chance(self.chances[name]),
                self.ranks[name][1],
                "{0} to {2}".format(*self.ranks[name]),
            ]
            for name, value in self.values.items()
        ]
        worth = "Mean value" if self.valued else "Net share outranked"
        heads = ["Alternative", worth, "Chance of first", "Median rank", "Rank, 90% sure"]
        order: list[Block] = [
            Text("By the mean of the models that fit what was said. These are estimates."),
            Table(heads, rows),
        ]
        return [
            Section("The likely order", "certainty", order),
            Section("What matters", "evidence", self._weights()),
        ]

    def _weights(self) -> list[Block]:
        winners = list(self.central_weights)[:MOST_WEIGHT_COLUMNS]
        rows: list[list[Cell | Percent]] = [
            [name, *(Percent(w, f"{w:.0%}") for w in own)]
            for name, weight in sorted(self.weights.items(), key=lambda each: -each[1])
            for own in [[weight, *(self.central_weights[each][name] for each in winners)]]
        ]
        text = (
            "The mean weight of each criterion. Under an alternative's name are the mean weights "
            "of the models that put it first: what one must value to pick it."
        )
        return [Text(text), Table(["Criterion", "Mean weight", *winners], rows)]


def covering(first: Bools, order: list[int]) -> list[int]:
    """The leading alternatives of `order` that hold a winner in 95% of the draws."""
    covered, found = np.zeros(len(first), bool), list[int]()
    for a in order:
        if covered.mean() < SURE and (not found or (first[:, a] & ~covered).any()):
            found.append(a)
            covered |= first[:, a]
    return found


def recommendation(compatible: CompatibleSet, seed: int) -> Recommendation:
    drawn, names = posterior(compatible, seed), compatible.names
    first, (best, *rivals) = drawn.first, drawn.favourites
    tied = [a for a in rivals if np.array_equal(drawn.scores[:, a], drawn.scores[:, best])]
    means, chances = drawn.values.mean(axis=0), first.mean(axis=0)
    order = np.argsort(-means, kind="stable").tolist()
    _, *contenders = covering(first, drawn.favourites)
    runner_up = next((a for a in [*contenders, *order] if a not in (best, *tied)), None)
    ranks = np.quantile(len(names) - drawn.scores, [0.05, 0.5, 0.95], axis=0, method="inverted_cdf")
    criteria, some = compatible.table.criterion_names.all, drawn.values[:FEWEST_DRAWS]
    answers = len(answered(compatible))

    def by_criterion(weights: Floats) -> dict[str, float]:
        return dict(zip(criteria, weights.mean(axis=0).tolist(), strict=True))

    return Recommendation(
        expected=frozen(means - means.mean()),
        variance=float(drawn.values.var(axis=0).sum() / drawn.draws),
        set_aside=compatible.set_aside_texts,
        notes=drawn.notes(compatible),
        best=names[best],
        chance=float(chances[best]),
        error=drawn.error(first[:, best]),
        short_list=tuple(names[a] for a in [best, *tied, *contenders]),
        tied=tuple(names[a] for a in tied),
        proved=bool(answers or chances[best] == 1) and _proved(compatible, best, rivals),
        runner_up=None if runner_up is None else names[runner_up],
        reasons=() if runner_up is None else _reasons(drawn, best, runner_up),
        chances={names[a]: float(chances[a]) for a in drawn.favourites},
        values={names[a]: float(means[a]) for a in order},
        weights=by_criterion(drawn.weights),
        ranks={names[a]: tuple(ranks[:, a].tolist()) for a in order},
        central_weights={
            names[a]: by_criterion(drawn.weights[first[:, a]])
            for a in drawn.favourites
            if first[:, a].sum() >= FEWEST_WINS
        },
        answers=answers,
        valued=compatible.model.valued,
        regrets=frozen((some.max(axis=1, keepdims=True) - some).astype(np.float32)),
    )


def _proved(compatible: CompatibleSet, best: int, rivals: list[int]) -> bool:
    """The likeliest rivals come first, so a refutation comes early. Outranking proves no rank."""
    claims = (negation(compatible.concluding.at_least_as_good(best, a)) for a in rivals)
    with suppress(UndecidedError):
        return compatible.model.valued and not any(map(compatible.prover.find, claims))
    return False


def _reasons(drawn: Posterior, best: int, other: int) -> tuple[Reason, ...]:
    """The weightiest first. Where value is no sum over criteria, weight times gap orders them.

    Where ranges overlap, neither is known to be better, so that is no reason.
    """
    table, model, found = drawn.compatible.table, drawn.compatible.model, []
    for j, (criterion, weight) in enumerate(
        zip(table.criteria, drawn.weights.mean(axis=0), strict=True)
    ):
        own, others = table.scores[[best, other], j].tolist()
        overlapping = (table.low[[best, other], j] < table.high[[other, best], j]).all()
        if own == others or overlapping:
            continue
        worth, size = None, weight * (own - others) / np.ptp(table.scores[:, j])
        with suppress(InputError):
            worth = size = (model.partial(best, j) - model.partial(other, j)).at(drawn.mean)
        shown = table.shown(best, j), table.shown(other, j)
        found.append((-abs(size), Reason(criterion.name, *shown, own > others, worth)))
    return tuple(reason for _, reason in sorted(found, key=lambda each: each[0]))
