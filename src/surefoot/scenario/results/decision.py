"""A decision with its certificate."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import cvxpy as cp
import numpy as np

from surefoot.bounds import Risk, Validation, validation
from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.blocks import Block, Bullets, Section, Table, Text, counted, listed
from surefoot.core.errors import InputError, suggest
from surefoot.core.render import TEXT_ROWS
from surefoot.core.result import frame
from surefoot.draw import Pictured
from surefoot.scenario.canon.averages import Auxiliary, averages_in
from surefoot.scenario.canon.identity import is_same
from surefoot.scenario.canon.labels.entry_labels import EntryLabels
from surefoot.scenario.canon.rewrite import quoted, real_form, with_constants
from surefoot.scenario.data.names import Axes, RowNames, entry_names
from surefoot.scenario.data.pool import Pool
from surefoot.scenario.data.source import Data
from surefoot.scenario.gate.checker import ViolationChecker
from surefoot.scenario.results.diagnostics import Diagnostics
from surefoot.scenario.results.duals import Price, binding, duals_section, price_words, prices_of
from surefoot.scenario.results.evidence import (
    entries_section,
    failing_words,
    scenario_chart,
    support_words,
)
from surefoot.scenario.results.threshold import is_threshold
from surefoot.scenario.results.walk_forward import WalkForward
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.duals import Duals

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Decision(Pictured):
    """A decision with its certificate, as `ScenarioProgram.solve` returns it. It pickles.

    Attributes
    ----------
    cost : float
        The stated objective alone.
    penalty : float
        ``rho`` times the total violation.
    rho, shortfall : float or None
        The cost of a unit of violation, and the level that set it.
    scenarios, violated : int
        How many scenarios there were, and how many of them the decision violates.
    support : array of int
        The 0-based rows that alone give this decision, the violated ones included.
    degenerate : bool
        Whether another such set exists, or may.
    risk : Risk
        The bounds on the chance that a new scenario violates the decision.
    warnings, notes : tuple of str
        Signs that the rows are not independent; and why there is no lower bound.
    diagnostics : Diagnostics
        What the check of the decision measured.
    designed : array of int
        The 0-based rows of the design, where the others were held out to test it. There is then
        no support set, and ``complexity`` is None.
    cost_error : float
        The standard error of a cost that holds `expected` or `shortfall`.
    gap : float or None
        How far from the best objective, as a share of it, a design's integer search stopped.
    check : Validation or None
        The violations among the fresh scenarios that were given as ``check``.
    walk_forward : WalkForward or None
        For rows in time order, how the program did when it was solved on the past alone.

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
    >>> decision = program.solve({demand: [3, 9, 4]})
    >>> decision.values, decision.support.tolist()
    ({'stock': 9.0}, [1])
    >>> decision.violations({demand: [2, 12]}).tolist()
    [0.0, 3.0]
    """

    kind: ClassVar[str] = "scenario"
    cost: float
    penalty: float
    rho: float | None
    shortfall: float | None
    scenarios: int
    violated: int
    support: Ints
    degenerate: bool
    risk: Risk
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    diagnostics: Diagnostics
    _checker: ViolationChecker = field(repr=False)
    _solution: tuple[CompiledProblem, Floats] = field(repr=False)
    _shown: Pool = field(repr=False)
    _duals: Duals = field(repr=False)
    designed: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    cost_error: float = 0.0
    gap: float | None = None
    check: Validation | None = None
    walk_forward: WalkForward | None = None
    _names: RowNames = field(default_factory=RowNames, repr=False)
    _labels: EntryLabels | None = field(default=None, repr=False)

    @property
    def complexity(self) -> int:
        """The number of scenarios in the support set."""
        return len(self.support)

    @property
    def objective(self) -> float:
        """The cost with the penalty, which counts against a maximised objective."""
        return (
            self.cost - self.penalty if self._checker.model.maximises else self.cost + self.penalty
        )

    @property
    def values(self) -> dict[str, Any]:
        """Each variable's value by its name."""
        return {each.name(): self.value(each) for each in self._variables}

    @property
    def risks(self) -> dict[str, Risk]:
        """The bound of each named group of uncertain constraints. All hold at once."""
        any_of = replace(self.risk, lower=None)
        return dict.fromkeys(self._checker.model.statement.groups, any_of)

    @property
    def _variables(self) -> list[Any]:
        return [each for each in self._checker.model.decided if not isinstance(each, Auxiliary)]

    @property
    def labels(self) -> dict[str, Any]:
        """The labels of each variable that has any. A matrix has a list, or None, for each axis."""
        variables = (*self._variables, *self._checker.model.statement.recourse)
        return self._labels_of({each.name(): each for each in variables})

    @property
    def duals(self) -> dict[str, Any]:
        """The `dual` of each named constraint. Several of one name are numbered, as "lines.1"."""
        return {name: self.dual(each) for name, each in self._priced.items()}

    @property
    def _priced(self) -> dict[str, Any]:
        named = self._checker.model.statement.named
        return {name: each for name, each in named.items() if each.id in self._duals}

    @property
    def support_names(self) -> list[str]:
        """The scenarios of the support set, by their date or name and their row in a file."""
        return [self._names.name(each) for each in self.support]

    def value(self, expression: Any, data: Data | None = None) -> Any:
        """Evaluate a variable or any expression at the decision.

        Parameters
        ----------
        expression : cvxpy expression or str
            An expression, or the name of a variable.
        data : mapping or Source, optional
            The scenarios, for an expression of the data or of recourse variables.

        Returns
        -------
        float or array
            With ``data``, one value a scenario along the first axis.
        """
        checker, model = self._checker, self._checker.model
        if isinstance(expression, str):
            known = {each.name(): each for each in (*model.decided, *model.statement.recourse)}
            if expression not in known:
                raise InputError(
                    f"There is no variable {expression!r}. {suggest(expression, known)}"
                )
            expression = known[expression]
        if not isinstance(expression, cp.Expression):
            raise InputError(f"value takes a variable or an expression, not {expression!r}.")
        if data is not None and averages_in([expression]):
            raise InputError(
                "A mean is that of the held-out scenarios. With data, ask for its term."
            )
        own = (*model.decided, *model.statement.recourse)
        if strangers := [
            v.name() for v in expression.variables() if not any(is_same(v, each) for each in own)
        ]:
            raise InputError(f"The decision does not hold {listed(strangers)}.")
        expression, *imaginary = real_form(*with_constants([expression], model.constants))
        if imaginary:
            return self.value(expression, data) + 1j * self.value(imaginary[0], data)
        recourse = any(each.id in model.recourse.slots for each in expression.variables())
        if recourse or {e.id for e in expression.parameters()} & {e.id for e in model.fields}:
            measure = partial(_values, checker, expression, recourse)
            return checker.across(_required(data, expression), measure).reshape(
                -1, *expression.shape
            )
        found = model.value(expression, checker.x)
        return found if found.ndim else float(found)

    def dual(self, constraint: Any) -> Any:
        """Give a constraint's multiplier, such as a price, with cvxpy's sign.

        For an inequality it is what the objective gains for each unit by which the limit is eased.
        For ``a == b`` it is what the objective gains for each unit added to b. A constraint that
        holds in each scenario is eased in all at once. Whole-number variables stay as they are.

        Parameters
        ----------
        constraint : cvxpy constraint or str
            A certain or uncertain one of the program, or its name. It is written with <=, >= or ==.

        Returns
        -------
        float or array
            Where several multipliers fit the decision, one of them.
        """
        statement = self._checker.model.statement
        if (
            isinstance(name := constraint, str)
            and (constraint := statement.named.get(name)) is None
        ):
            raise InputError(f"No constraint is named {name!r}. {suggest(name, statement.named)}")
        known = {each.id for each in (*statement.uncertain, *statement.certain)}
        if not isinstance(constraint, cp.Constraint) or constraint.id not in known:
            raise InputError(f"{quoted(constraint)} is no constraint of the program.")
        if (found := self._duals.get(constraint.id)) is None:
            raise InputError(
                f"{quoted(constraint)} has no dual: only real constraints with <=, >= or == have."
            )
        return found + 0.0 if found.ndim else float(found) + 0.0

    def violates(self, data: Data, group: str | None = None) -> Bools:
        """Say which scenarios violate the decision by more than rounding.

        Parameters
        ----------
        data : mapping or Source
            Each parameter, or its name, with its values: one scenario along the first axis.
        group : str, optional
            The name of the only uncertain constraints to look at.

        Returns
        -------
        array of bool
        """
        if group is not None and group not in (names := self._checker.model.statement.groups):
            raise InputError(f"No constraints are named {group!r}. {suggest(group, set(names))}")
        return np.asarray(self._checker.across(data, partial(self._violated, group=group)))

    def violations(self, data: Data) -> Floats:
        """Measure each scenario's violation: that of its worst row, or 0.

        Parameters
        ----------
        data : mapping or Source
            Each parameter, or its name, with its values: one scenario along the first axis.

        Returns
        -------
        array of float
        """
        return np.asarray(self._checker.across(data, self._checker.violations))

    def validate(
        self, data: Data, beta: float | None = None, *, confidence: float | None = None
    ) -> Validation:
        """Bound the risk anew from fresh scenarios, which the decision never saw.

        Parameters
        ----------
        data : mapping or Source
            Each parameter, or its name, with its values: one scenario along the first axis.
        beta : float, default 1e-6
            The chance, over the draw of the scenarios, that the bounds are wrong.
        confidence : float, optional
            ``1 - beta``, in place of ``beta``.

        Returns
        -------
        Validation
            The count of violations, with its Clopper-Pearson interval.
        """
        violated = self.violates(data)
        return validation(int(violated.sum()), len(violated), beta, confidence=confidence)

    def to_dict(self) -> dict[str, Any]:
        plain = ("cost", "penalty", "objective", "rho", "shortfall", "scenarios", "violated")
        named = {
            "risks": {name: each.to_dict() for name, each in self.risks.items()},
            "duals": {name: np.asarray(each).tolist() for name, each in self.duals.items()},
            "dual_labels": self._labels_of(self._priced),
            "check": self.check and self.check.to_dict(),
            "walk_forward": self.walk_forward and self.walk_forward.to_dict(),
        }
        return {name: getattr(self, name) for name in plain} | {
            "decision": {name: np.asarray(value).tolist() for name, value in self.values.items()},
            "labels": self.labels,
            "complexity": self.complexity,
            "support": self.support.tolist(),
            **self._names.to_dict("support", self.support),
            "degenerate": self.degenerate,
            "risk": self.risk.to_dict(),
            **{key: found for key, found in named.items() if found},
            "warnings": list(self.warnings),
        }

    def to_frame(self) -> "pd.DataFrame":
        """One row for each entry of each variable."""
        return frame(self._entries(), columns=["variable", "value"]).set_index("variable")

    def describe(self) -> list[Section]:
        record = self.walk_forward.describe() if self.walk_forward else []
        certainty, *assumed = self._certainty()
        evidence = self._evidence()
        return [
            *record[:1],
            Section("Decision", "recommendation", self._stated()),
            certainty,
            *(self.check.describe() if self.check else []),
            *self._why(),
            *assumed,
            *duals_section(self._prices()),
            *([Section("Scenarios that decide it", "evidence", evidence)] if evidence else []),
            *entries_section(self.values, self.labels),
            *record[1:],
        ]

    @property
    def _unconstrained(self) -> bool:
        """Whether there is only a mean to optimise, and nothing for a scenario to violate."""
        model = self._checker.model
        return not (model.local or any(each.variables() for each in model.statement.uncertain))

    def _violated(self, rows: Floats, group: str | None = None) -> Bools:
        model = self._checker.model
        entries = np.ones(model.checks.width, bool)
        if group is not None:
            entries[: model.width] = np.array(model.margin_groups) == group
        return self._checker.violates(rows, entries)

    def _certainty(self) -> list[Section]:
        return self.risk.describe()

    def _stated(self) -> list[Block]:
        entries = self._entries()
        if len(entries) > TEXT_ROWS:
            entries.sort(key=lambda entry: entry[1] == 0)
        return [Text(self._summary()), Table(["Variable", "Value"], entries)]

    def _labels_of(self, items: dict[str, Any]) -> dict[str, Any]:
        found = {}
        for name, each in items.items():
            if any(axes := [labels and list(labels) for labels in self._axes(each)]):
                found[name] = axes if len(axes) > 1 else axes[0]
        return found

    def _axes(self, item: Any) -> Axes:
        return self._labels.of(item) if self._labels else ()

    def _entries(self) -> list[tuple[str, float]]:
        """Single numbers first, since a short table shows only its first rows."""
        return [
            entry
            for each in sorted(self._variables, key=lambda each: each.size)
            for entry in zip(
                entry_names(each.name(), each.shape, self._axes(each)),
                np.ravel(self.value(each)).astype(float).tolist(),
                strict=True,
            )
        ]

    def _summary(self) -> str:
        word = "value" if self._checker.model.maximises else "cost"
        total = counted(self.scenarios, "scenario")
        if not self.violated:
            return (
                f"This decision meets the constraints in all {total}, "
                f"at a {word} of {self.cost:.6g}."
            )
        together = (
            f"the objective is {self.objective:.6g}"
            if self.shortfall is None or not self._is_shortfall()
            else f"the expected shortfall at {100 * self.shortfall:.6g}% is {self.objective:.6g}"
        )
        return (
            f"This decision has a {word} of {self.cost:.6g}, and violates the constraints in "
            f"{self.violated:,} of the {total} ({self.violated / self.scenarios:.1%}). With their "
            f"penalty of {self.penalty:.6g} (at {self.rho:.6g} a unit of violation), {together}."
        )

    def _is_shortfall(self) -> bool:
        """Whether the cost is a threshold on the loss, and sits at its quantile."""
        tail = (1 - (self.shortfall or 0)) * self.scenarios
        at_quantile = self.violated <= round(tail, 6) <= self.complexity
        return at_quantile and is_threshold(self._checker, self._shown.rows[:8], self.cost)

    def _prices(self) -> list[Price]:
        prices: list[Price] = []
        for name, each in self._priced.items():
            equality = isinstance(each, cp.constraints.Equality | cp.constraints.Zero)
            prices += prices_of(name, self.dual(each), self._axes(each), equality)
        return binding(prices)

    def _why(self) -> list[Section]:
        reasons = [*price_words(self._prices()), *self._deciding()]
        if self.violated and len(self._shown) == self.scenarios:
            reasons += failing_words(self._checker, self._shown.rows, self._axes)
        return [Section("Why", "certainty", [Bullets(reasons)])] if reasons else []

    def _deciding(self) -> list[str]:
        return [support_words(self.support, self.violated, self._names)]

    def _evidence(self) -> list[Block]:
        if not self.complexity:
            return []
        chart = scenario_chart(
            self._checker, self._shown, self.support, self.scenarios, self._names
        )
        return [*map(Text, self.notes), chart]


def _values(checker: ViolationChecker, expression: Any, recourse: bool, rows: Floats) -> Floats:
    points = checker.points(rows, "stated") if recourse else checker.x
    return checker.model.tape([expression]).values(points, rows)


def _required(data: Data | None, expression: Any) -> Data:
    if data is None:
        raise InputError(f"{quoted(expression)} differs between scenarios: give them as `data`.")
    return data
