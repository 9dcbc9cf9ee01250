"""Means and expected shortfalls over the scenarios.

Each is a variable that the design ties to its sample, and that held-out rows then estimate.
"""

from collections.abc import Sequence
from typing import Any

import cvxpy as cp
import numpy as np

from surefoot.bounds.levels import chance
from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError
from surefoot.scenario.canon.rewrite import quoted, rewritten


class Auxiliary(cp.Variable):  # type: ignore[misc]
    """A variable that is no part of the user's decision."""


class Average(Auxiliary):
    """The mean of `term` over its worst `1 - level` of the scenarios.

    In each scenario of a design, `outcome` is the term, and `summand` is what is averaged
    (Rockafellar and Uryasev 2000).
    """

    def __init__(self, term: Any, level: float) -> None:
        term = cp.Expression.cast_to_const(term)
        text = quoted(term).strip("`")
        name = f"shortfall({text}, {level:g})" if level else f"expected({text})"
        if any(isinstance(each, Average) for each in term.variables()):
            raise InputError(f"`{name}` holds another mean over the scenarios. Move that one out.")
        super().__init__(term.shape, name=name)
        self.term, self.level, self.outcome = term, level, Auxiliary(term.shape)
        self.threshold = Auxiliary(term.shape) if level else None
        self.summand = Auxiliary(term.shape) if level else self.outcome

    def rename(self, text: str) -> None:
        """Call it as the user wrote it."""
        self._name = text

    @property
    def parts(self) -> list[Any]:
        """What the decision must hold for it."""
        return [self.term] if self.threshold is None else [self.term, self.threshold]

    @property
    def local(self) -> list[Any]:
        """Its variables in each scenario."""
        return [self.outcome, self.summand] if self.level else [self.outcome]

    def definition(self, sense: int) -> list[Any]:
        """The constraints in each scenario, where a lower mean is better (1), or a higher (-1)."""
        term, outcome = self.term, self.outcome
        if self.level and sense != 1:
            raise InputError(f"`{self.name()}` is convex: minimise it, or limit it from above.")
        if not term.is_affine() and not sense:
            raise InputError(f"`{self.name()}` is curved, so it can be pushed only one way.")
        tie = term == outcome if term.is_affine() else sense * term <= sense * outcome
        if self.threshold is None:
            return [tie]
        beyond = self.threshold + (outcome - self.threshold) / (1 - self.level)
        return [tie, self.summand >= self.threshold, self.summand >= beyond]

    def cutoff(self, outcomes: Floats) -> Floats:
        """Where the worst scenarios begin."""
        if not self.level:
            return np.full(self.size, -np.inf)
        return np.asarray(np.quantile(outcomes, self.level, axis=0, method="inverted_cdf"))

    def summands(self, outcomes: Floats, cutoff: Floats) -> Floats:
        """One number a scenario, whose mean and standard error are the estimate's."""
        if not self.level:
            return outcomes
        return np.asarray(cutoff + (outcomes - cutoff).clip(0) / (1 - self.level))


def expected(term: Any) -> Any:
    """The mean over the scenarios, for the objective or a certain inequality.

    The decision is then designed on some of the scenarios. The others estimate the mean.

    Parameters
    ----------
    term : cvxpy expression
        It may hold the data, recourse variables and the decision.

    Returns
    -------
    cvxpy expression
        It has a meaning only in a `ScenarioProgram`.

    Examples
    --------
    >>> import cvxpy as cp
    >>> import numpy as np
    >>> import surefoot as sf
    >>> size, run, load = cp.Variable(), cp.Variable(nonneg=True), cp.Parameter()
    >>> cost = cp.Minimize(10 * size + sf.expected(2 * run))
    >>> plant = sf.ScenarioProgram(cost, [load <= run], [run <= size], recourse=[run])
    >>> decision = plant.solve({load: np.random.default_rng(0).random(2000)}, risk=0.1)
    >>> round(decision.cost), decision.cost_error < 0.02
    (10, True)
    """
    return Average(term, 0.0)


def shortfall(loss: Any, level: float) -> Any:
    """The expected shortfall: the mean of a loss over its worst scenarios.

    Minimise it, or limit it from above. A limit is met on held-out scenarios with two standard
    errors to spare. That is an estimate, since no sample bounds the mean of an unbounded loss.

    Parameters
    ----------
    loss : cvxpy expression
        It may hold the data, recourse variables and the decision.
    level : float
        0.95 takes the worst 5% of the scenarios.

    Returns
    -------
    cvxpy expression
        It has a meaning only in a `ScenarioProgram`.

    References
    ----------
    Rockafellar and Uryasev (2000). Optimization of conditional value-at-risk. Journal of Risk 2,
    21-41.

    Examples
    --------
    >>> import cvxpy as cp
    >>> import numpy as np
    >>> import surefoot as sf
    >>> stake, loss = cp.Variable(nonneg=True), cp.Parameter()
    >>> program = sf.ScenarioProgram(cp.Maximize(stake), [sf.shortfall(stake * loss, 0.8) <= 9])
    >>> round(program.solve({loss: np.random.default_rng(0).random(2000)}).cost)
    10
    """
    return Average(loss, chance("level", level))


def averages_in(items: Sequence[Any]) -> list[Average]:
    found = {v.id: v for item in items for v in item.variables() if isinstance(v, Average)}
    return list(found.values())


def replaced(items: Sequence[Any], average: Average, other: Any) -> list[Any]:
    return rewritten(items, lambda n: other if getattr(n, "id", None) == average.id else None)


def sense_of(average: Average, uses: Sequence[Any]) -> int:
    """1 if a lower mean is better in all its `uses`, -1 if a higher one is, and else 0."""
    for sense, curved in ((1, cp.maximum(average, 0)), (-1, cp.minimum(average, 0))):
        if all(each.is_dcp() for each in replaced(uses, average, curved - sense * 1.0)):
            return sense
    return 0
