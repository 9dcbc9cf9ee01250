"""Repeat a design on fresh draws, to see the true risk beside its bounds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.bounds import certificate, percent
from surefoot.bounds.levels import whole
from surefoot.bounds.testing import binomial_upper
from surefoot.core.arrays import Floats
from surefoot.core.blocks import Cell, Section, Table, Text, counted
from surefoot.core.charts import Coverage
from surefoot.core.errors import InputError
from surefoot.core.result import frame
from surefoot.core.work import progress, settings, spread, working
from surefoot.draw import Pictured
from surefoot.scenario.blackbox.samples import Samples
from surefoot.scenario.canon.identity import IdFloor

if TYPE_CHECKING:
    import pandas as pd

Generate = Callable[[np.random.Generator, int], Any]
_ROUND = 64  # Repeats that are handed to a cluster between reports of progress.


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Pictured):
    """The true risks of repeated designs beside their bounds, as `simulate` returns them.

    Attributes
    ----------
    complexity, risk, lower, upper, cost : array of float
        One entry a repeat; NaN marks what does not exist. ``risk`` is the true one.
    holdout_risk, holdout_upper, holdout_cost : array of float
        The same for a design on half the scenarios, tested on the other half.
    scenarios : int
        The number in each design.
    beta : float
    method : str
        Those of the bounds.
    risk_error : float
        The largest standard error of a true risk: 0 where it is exact.
    seed : int

    References
    ----------
    Garatti and Campi (2022). Risk and complexity in scenario optimization. Mathematical
    Programming 191, 243-279.

    Examples
    --------
    >>> import cvxpy as cp
    >>> import numpy as np
    >>> import surefoot as sf
    >>> stock, demand = cp.Variable(name="stock"), cp.Parameter(name="demand")
    >>> program = sf.ScenarioProgram(cp.Minimize(stock), uncertain=[demand <= stock])
    >>> def draw(rng, count):
    ...     return {demand: rng.uniform(size=count)}
    >>> found = sf.simulate(program, draw, 50, repeats=5, true_risk=lambda d: 1 - d.cost)
    >>> found.to_frame()["complexity"].tolist()
    [1.0, 1.0, 1.0, 1.0, 1.0]
    """

    complexity: Floats
    risk: Floats
    lower: Floats
    upper: Floats
    cost: Floats
    holdout_risk: Floats
    holdout_upper: Floats
    holdout_cost: Floats
    scenarios: int
    beta: float
    method: str
    risk_error: float
    seed: int

    @property
    def misses(self) -> int:
        """The repeats whose true risk lies outside their bounds."""
        return int(np.sum((self.risk > self.upper) | (self.risk < self.lower)))

    @property
    def coverage(self) -> float:
        """The share of the repeats whose true risk lies within their bounds."""
        return 1 - self.misses / len(self.risk)

    def _columns(self) -> dict[str, Floats]:
        return {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}

    def to_frame(self) -> "pd.DataFrame":
        """One row for each repeat."""
        return frame(self._columns()).rename_axis("repeat")

    def to_dict(self) -> dict[str, Any]:
        columns = {
            name: [None if np.isnan(each) else each for each in values.tolist()]
            for name, values in self._columns().items()
        }
        return {**vars(self), **columns, "misses": self.misses, "coverage": self.coverage}

    def describe(self) -> list[Section]:
        repeats = len(self.risk)
        words = (
            f"In {counted(repeats, 'design')} on {counted(self.scenarios, 'scenario')} each, the "
            f"true chance of violation lay outside its bounds {counted(self.misses, 'time')}; the "
            f"theory allows {self.beta * repeats:.2g} on average (seed {self.seed})."
        )
        if self.risk_error:
            words += f" True chances have a standard error of {percent(self.risk_error)} at most."
        means = (
            f"On average it was {percent(self.risk.mean())}, under {percent(self.upper.mean())}."
        )
        shown = Text(means) if np.isnan(self.complexity).any() else self._chart()
        sections = [Section("Coverage", "certainty", [Text(words), shown])]
        if not np.isnan(self.holdout_upper).all():
            sections.append(Section("Averages beside a test set", "evidence", [self._comparison()]))
        return sections

    def _chart(self) -> Coverage:
        margin = max(3, 0.3 * np.ptp(self.complexity))
        ends = np.clip(
            [min(self.complexity) - margin, max(self.complexity) + margin], 0, self.scenarios
        )
        grid = np.unique(np.linspace(ends[0], ends[1], 200).round())
        two_sided = not np.isnan(self.lower).all()
        band = certificate(grid, self.scenarios, self.beta, lower=two_sided, method=self.method)
        lower = np.zeros_like(grid) if band.lower is None else band.lower
        return Coverage(
            "True risk and its bounds", self.complexity, self.risk, grid, lower, band.upper
        )

    def _comparison(self) -> Table:
        def row(way: str, upper: Floats, risk: Floats, cost: Floats) -> list[Cell]:
            shown: list[Cell] = [way, percent(upper.mean()), percent(risk.mean())]
            return [*shown, float(cost.mean())][:width]

        width = 3 if np.isnan(self.cost).any() else 4
        return Table(
            ["Use of the scenarios", "Upper bound", "True chance of violation", "Cost"][:width],
            [
                row("All to design, with the certificate", self.upper, self.risk, self.cost),
                row(
                    "Half to design, half to test",
                    self.holdout_upper,
                    self.holdout_risk,
                    self.holdout_cost,
                ),
            ],
        )


def simulate(
    design: Any,
    generate: Generate,
    scenarios: int,
    repeats: int = 100,
    *,
    true_risk: Callable[[Any], float] | None = None,
    fresh: int = 20_000,
    holdout: bool = True,
    seed: int = 0,
    jobs: int = 1,
    **options: Any,
) -> Simulation:
    """Repeat a design on fresh draws, to see the true risk beside its bounds.

    Parameters
    ----------
    design : ScenarioProgram, VariationalInequality or callable
        A callable takes scenarios, and returns what those, `certify` or `pick_to_learn` return.
    generate : callable
        ``generate(rng, count)`` draws that many scenarios.
    scenarios : int
        The number for each design.
    repeats : int, default 100
    true_risk : callable, optional
        Gives a result's exact risk. Without it, the risk is measured on further draws.
    fresh : int, default 20,000
        The number of those draws.
    holdout : bool, default True
        Whether also to design on half the scenarios and test on the other half, unless the design
        holds scenarios out itself.
    seed : int, default 0
    jobs : int, default 1
        Threads; more than one only if your functions share no state. A Dask cluster that
        `working` has set is used in their place.
    **options
        Passed to the design, such as ``rho`` and ``beta``.

    Returns
    -------
    Simulation

    References
    ----------
    Garatti and Campi (2022). Risk and complexity in scenario optimization. Mathematical
    Programming 191, 243-279.

    Examples
    --------
    >>> import cvxpy as cp
    >>> import numpy as np
    >>> import surefoot as sf
    >>> stock, demand = cp.Variable(name="stock"), cp.Parameter(name="demand")
    >>> program = sf.ScenarioProgram(cp.Minimize(stock), uncertain=[demand <= stock])
    >>> def draw(rng, count):
    ...     return {demand: rng.uniform(size=count)}
    >>> found = sf.simulate(program, draw, 50, repeats=5, true_risk=lambda d: 1 - d.cost)
    >>> found.misses, found.coverage
    (0, 1.0)
    """
    scenarios = whole("scenarios", scenarios, 2 if holdout else 1)
    seeds = np.random.SeedSequence(whole("seed", seed)).spawn(whole("repeats", repeats, 1))
    solve = partial(getattr(design, "solve", design), **options)
    repeat = _Repeat(solve, generate, scenarios, true_risk, whole("fresh", fresh, 1), holdout)
    step = _ROUND if settings().client else 1 if jobs == 1 else 4 * jobs
    outcomes = []
    with working(jobs=jobs), progress("Repeating the design", len(seeds)) as advance:
        for start in range(0, len(seeds), step):
            outcomes += spread(repeat, seeds[start : start + step], advance)
    _, beta, method = outcomes[0]
    columns = {
        name: np.array([each[0][name] for each in outcomes], float) for name in outcomes[0][0]
    }
    risk = columns["risk"]
    error = 0.0 if true_risk else float(np.sqrt((risk * (1 - risk)).max() / fresh))
    return Simulation(
        **columns, scenarios=scenarios, beta=beta, method=method, risk_error=error, seed=seed
    )


@dataclass(frozen=True)
class _Repeat:
    solve: partial[Any]
    generate: Generate
    scenarios: int
    true_risk: Callable[[Any], float] | None
    fresh: int
    holdout: bool
    ids: IdFloor = field(default_factory=IdFloor)

    def __call__(self, seed: np.random.SeedSequence) -> tuple[dict[str, Any], float, str]:
        rng = np.random.default_rng(seed)
        samples = self._draw(rng, self.scenarios)
        fresh = None if self.true_risk else self._draw(rng, self.fresh).given

        def risk(result: Any) -> float:
            return float(self.true_risk(result) if self.true_risk else result.validate(fresh).share)

        whole_design = self.solve(samples.take(np.arange(self.scenarios)))
        if not hasattr(whole_design, "risk"):
            raise InputError("design must return the result of solve, certify or pick_to_learn.")
        bounds = whole_design.risk
        tested = bounds.method == "binomial"
        complexity = None if tested else bounds.complexity
        found = {"complexity": complexity, "lower": bounds.lower, "upper": bounds.upper}
        found |= {"risk": risk(whole_design), "cost": getattr(whole_design, "cost", None)}
        found |= dict.fromkeys(["holdout_risk", "holdout_upper", "holdout_cost"])
        if self.holdout and not tested and self.solve.keywords.get("risk") is None:
            first, second = np.array_split(np.arange(self.scenarios), 2)
            # A higher penalty makes fewer scenarios stand for all, so the same share is violated.
            rho = self.solve.keywords.get("rho")
            price = {} if rho is None else {"rho": rho * self.scenarios / len(first)}
            half = self.solve(samples.take(first), **price)
            violated = half.validate(samples.take(second)).violated
            # One-sided, which is the most that a test set can claim.
            found["holdout_upper"] = binomial_upper(violated, len(second), bounds.beta)
            found |= {"holdout_risk": risk(half), "holdout_cost": getattr(half, "cost", None)}
        return found, bounds.beta, bounds.method

    def _draw(self, rng: np.random.Generator, count: int) -> Samples:
        samples = Samples(self.generate(rng, count))
        if samples.count != count:
            raise InputError(f"generate(rng, {count}) gave {counted(samples.count, 'scenario')}.")
        return samples
