"""Cost against risk: decisions along one changing value, with bounds that hold all at once."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from surefoot.bounds import percent, scenarios_needed
from surefoot.bounds.holdout import RiskNotMetError
from surefoot.bounds.levels import chance, confidence_words, doubt_words, percent_cell
from surefoot.core.blocks import (
    Block,
    Bullets,
    Cell,
    Percent,
    Percentage,
    Section,
    Table,
    Text,
    counted,
)
from surefoot.core.charts import CostRisk
from surefoot.core.errors import InputError, SolverError, SurefootError
from surefoot.core.result import frame
from surefoot.draw import Pictured
from surefoot.scenario.errors import InfeasibleError, UnboundedError
from surefoot.scenario.results.decision import Decision

if TYPE_CHECKING:
    import pandas as pd

PointStatus = Literal["optimal", "unbounded", "infeasible", "failed"]
_NUMBERS = ("cost", "penalty", "objective", "violated", "complexity")
_TESTS = {"walk_forward": "Walk-forward", "check": "On fresh rows"}


@dataclass(frozen=True, eq=False)
class Point:
    """One value of a sweep, and what came of it.

    Attributes
    ----------
    value : float or array
        The value of what was swept.
    status : {"optimal", "unbounded", "infeasible", "failed"}
    decision : Decision or None
        Present where the status is "optimal".
    error : SurefootError or None
        Present otherwise.

    Examples
    --------
    >>> import cvxpy as cp
    >>> import numpy as np
    >>> import surefoot as sf
    >>> stock, demand = cp.Variable(name="stock"), cp.Parameter(name="demand")
    >>> program = sf.ScenarioProgram(cp.Minimize(stock), uncertain=[demand <= stock])
    >>> [point.status for point in program.sweep({demand: [3, 9, 4]}, rho=[0.1, 2]).points]
    ['unbounded', 'optimal']
    """

    value: Any
    status: PointStatus
    decision: Decision | None = None
    error: SurefootError | None = None

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values: those of the decision, or the error's message."""
        value = np.asarray(self.value).tolist()
        rest = self.decision.to_dict() if self.decision else {"message": str(self.error)}
        return {"value": None if value == math.inf else value, "status": self.status} | rest


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Pictured):
    """Cost against risk, as `ScenarioProgram.sweep` returns it. All its bounds hold at once.

    Attributes
    ----------
    name : str
        What was swept.
    points : tuple of Point
        One for each value. At least one has a decision.
    maximises : bool
        Whether a higher cost is better.
    target : float or None
        The highest chance of violation that is accepted.
    warnings : tuple of str
        Signs that the rows are not independent.
    chosen : int or None
        The point to present first: by default the cheapest that meets ``target``.
    stated : Decision or None
        A decision that was made for ``target`` itself, where that is cheaper than any such point.
    picked : bool
        Whether ``chosen`` is your own ``pick``.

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
    >>> days = {demand: np.random.default_rng(0).permutation(1000) + 1}
    >>> sweep = program.sweep(days, shortfall=[0.8, 0.99])
    >>> [each.cost for each in sweep.decisions], sweep.cheapest(0.05).cost
    ([800.0, 990.0], 990.0)
    """

    kind: ClassVar[str] = "scenario"
    name: str
    points: tuple[Point, ...]
    maximises: bool
    target: float | None
    warnings: tuple[str, ...]
    chosen: int | None = None
    stated: Decision | None = None
    picked: bool = False
    _needed: int | None = None

    @property
    def decisions(self) -> list[Decision]:
        """The decisions of the points that have one."""
        return [point.decision for point in self.points if point.decision]

    @property
    def presented(self) -> Decision | None:
        """The decision that the sweep leads with: the picked one, or that for the target."""
        if self.stated and not self.picked:
            return self.stated
        return None if self.chosen is None else self.points[self.chosen].decision

    def cheapest(self, target: float | None = None) -> Decision | None:
        """Pick the best decision whose risk is certified to be at most a target.

        Parameters
        ----------
        target : float, optional
            The highest chance of violation that you accept; by default the sweep's own.

        Returns
        -------
        Decision or None
        """
        goal, sign = self._target(target), -1 if self.maximises else 1
        chosen = self.choice(goal)
        offered = [None if chosen is None else self.points[chosen].decision, self.stated]
        meeting = [each for each in offered if each and each.risk.upper <= goal]
        return min(meeting, key=lambda each: sign * each.cost, default=None)

    def scenarios_needed(self, target: float | None = None) -> int | None:
        """Estimate how many scenarios would let some point meet a target.

        It supposes that a point keeps its share of violated scenarios, and its count of the others.

        Parameters
        ----------
        target : float, optional
            The highest chance of violation that you accept; by default the sweep's own.

        Returns
        -------
        int or None
            None if no number would.
        """
        goal, needs = self._target(target), []
        for each in self.decisions:
            share, risk = each.violated / each.scenarios, each.risk
            holding = each.complexity - each.violated
            needs.append(
                scenarios_needed(goal, holding, risk.beta, share=share, method=risk.method)
            )
        needs.append(self._needed if goal == self.target else None)
        return min(filter(None, needs), default=None)

    def _with_stated(self, solve: Callable[[], Decision]) -> "Sweep":
        """With the decision for the target, which had as much of beta as all the points."""
        try:
            found = solve()
        except RiskNotMetError as error:
            return replace(self, _needed=error.needed)
        except (InfeasibleError, UnboundedError, SolverError):
            return self
        offered = replace(self, stated=replace(found, risk=replace(found.risk, candidates=2)))
        return offered if offered.cheapest() is offered.stated else self

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {"swept": self.name, "sweep": [p.to_dict() for p in self.points]}
        if self.target is not None:
            missed = self.cheapest() is None
            found |= {
                "stated": self.stated.to_dict() if self.stated else None,
                "target": self.target,
                "scenarios_needed": self.scenarios_needed() if missed else None,
            }
        return found | {"chosen": self.chosen, "warnings": list(self.warnings)}

    def to_frame(self) -> "pd.DataFrame":
        """One row for each point: its status, cost, counts and bounds."""
        rows: list[dict[str, Any]] = [
            {self.name: _label(point.value), "status": point.status} for point in self.points
        ]
        for row, point in zip(rows, self.points, strict=True):
            if each := point.decision:
                row |= {name: getattr(each, name) for name in _NUMBERS}
                row |= {"lower": each.risk.lower, "upper": each.risk.upper}
                row |= {name: test.share for name, test in _tests(each).items()}
        return frame(rows).set_index(self.name)

    def describe(self) -> list[Section]:
        risk = self.decisions[0].risk
        chosen = None if self.presented is self.stated else self.chosen
        opening = (
            f"Each {self._noun} gives a decision from the same "
            f"{counted(risk.scenarios, 'scenario')}. "
        )
        if doubts := list(dict.fromkeys(d for each in self.decisions for d in each.risk.doubts)):
            opening += f"{doubt_words(doubts)} The bounds are those of independent draws."
        else:
            opening += (
                f"With {confidence_words(risk.beta * risk.candidates)}, all the bounds on their "
                "chances of violation hold at once, so you may choose after seeing them."
            )
        if risk.candidates > len(self.points):
            opening += " These values were picked from a fixed ladder."
        blocks: list[Block] = [Text(opening), self._table(), self._chart(chosen)]
        if missing := [p for p in self.points if p.error]:
            blocks.append(Bullets([f"At {self._at(p)}: {p.error}" for p in missing[:3]]))
        stated = dict.fromkeys(text for each in self.decisions for text in each.risk.assumptions)
        leading = [*self._chosen_section(), *self._missed_section()]
        return [
            *leading,
            Section("Cost against risk", "certainty" if leading else "recommendation", blocks),
            self._method_section(),
            Section("What the bounds assume", "assumptions", [Bullets(list(stated))]),
        ]

    def _target(self, target: float | None) -> float:
        if target is None and self.target is None:
            raise InputError("Give a target: the highest chance of violation that you accept.")
        return chance("target", self.target if target is None else target)

    def choice(self, target: float) -> int | None:
        """Find the number of the cheapest point within a target.

        Parameters
        ----------
        target : float
            The highest chance of violation that you accept.

        Returns
        -------
        int or None
        """
        sign = -1 if self.maximises else 1
        meeting = [
            (sign * each.cost, each.risk.upper, at)
            for at, point in enumerate(self.points)
            if (each := point.decision) and each.risk.upper <= target
        ]
        return min(meeting)[2] if meeting else None

    @property
    def _is_price(self) -> bool:
        """A price is a means to other risks, so its values are left to the method."""
        return self.name == "rho"

    @property
    def _noun(self) -> str:
        return "price of violation" if self._is_price else f"value of {self.name}"

    def _at(self, point: Point) -> str:
        if self._is_price:
            return f"point {self.points.index(point) + 1}"
        label = _label(point.value)
        return f"{self.name} = {label if isinstance(label, str) else format(label, '.6g')}"

    def _chosen_section(self) -> list[Section]:
        if (decision := self.presented) is None:
            return []
        if decision is self.stated:
            return [each for each in decision.describe() if each.role != "assumptions"]
        assert self.chosen is not None
        text = f"It is the chosen point of the sweep ({self._at(self.points[self.chosen])})."
        if self.target is not None and self.choice(self.target) == self.chosen:
            claim = "bound is" if decision.risk.doubts else "chance of violation is certified to be"
            best = "best" if self.maximises else "cheapest"
            text += f" It is the {best} whose {claim} at most {percent(self.target)}."
        summary, *entries = decision._stated()
        blocks = [summary, Text(decision.risk.sentence()), *entries, Text(text)]
        record = decision.walk_forward.describe() if decision.walk_forward else []
        checked = decision.check.describe() if decision.check else []
        return [
            *record[:1],
            Section("Decision", "recommendation", blocks),
            *checked,
            *decision._why(),
        ]

    def _missed_section(self) -> list[Section]:
        if self.target is None or self.cheapest() is not None:
            return []
        goal = f"a chance of violation of at most {percent(self.target)}"
        safest, needed = min(each.risk.upper for each in self.decisions), self.scenarios_needed()
        remedy = (
            f"About {float(f'{needed:.2g}'):,.0f} scenarios would be enough."
            if needed
            else "More scenarios would not help, as every point violates too many of these: "
            f"try a safer {self._noun}."
        )
        text = f"No point is certified to have {goal}: the lowest bound is {percent(safest)}."
        return [
            Section("No decision meets the target", "recommendation", [Text(f"{text} {remedy}")])
        ]

    def _table(self) -> Table:
        rows: list[list[Cell | Percent]] = []
        for number, point in enumerate(self.points, 1):
            label = number if self._is_price else _label(point.value)
            rows.append([label, point.status, None, None, None])
            if each := point.decision:
                lower = None if each.risk.lower is None else percent_cell(each.risk.lower, False)
                rows[-1][1:] = (each.cost, each.violated, lower, percent_cell(each.risk.upper))
        word = "Value" if self.maximises else "Cost"
        first = "Point" if self._is_price else self.name
        columns = [first, word, "Violated", "Risk at least", "Risk at most"]
        tests = [_tests(point.decision) if point.decision else {} for point in self.points]
        for name in dict.fromkeys(name for each in tests for name in each):
            columns.append(_TESTS[name])
            for row, own in zip(rows, tests, strict=True):
                row.append(Percentage(round(own[name].share, 3)) if name in own else None)
        return Table(columns, rows)

    def _method_section(self) -> Section:
        rows = [
            [number, _label(point.value), point.decision.complexity if point.decision else None]
            for number, point in enumerate(self.points, 1)
        ]
        table = Table(["Point", self.name, "Complexity"], rows)
        return Section("What each point rests on", "evidence", [table])

    def _chart(self, chosen: int | None) -> CostRisk:
        labels = [_label(point.value) for point in self.points]
        numeric = not (self._is_price or any(isinstance(each, str) for each in labels))
        values = np.array(labels if numeric else range(1, len(labels) + 1), float)
        table = np.full((len(labels), 3), np.nan)
        for row, point in zip(table, self.points, strict=True):
            if each := point.decision:
                row[:] = np.array([each.cost, each.risk.lower, each.risk.upper], float)
        axis = self.name if numeric else ""
        word = "Value" if self.maximises else "Cost"
        costs, lower, upper = table.T
        return CostRisk(
            "Cost against risk", axis, values, word, costs, lower, upper, self.target, chosen
        )


def _tests(decision: Decision) -> dict[str, Any]:
    return {name: test for name in _TESTS if (test := getattr(decision, name))}


def _label(value: Any) -> float | str:
    if np.ndim(value):
        return np.array2string(np.asarray(value), threshold=6, separator=", ")
    return "robust" if value is None or value == math.inf else float(value)
