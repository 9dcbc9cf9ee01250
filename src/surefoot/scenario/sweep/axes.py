"""What a sweep can vary: the penalty on violation, or a constant of the program."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Protocol

from surefoot.core.errors import InputError, SolverError, check_limit
from surefoot.scenario.canon.arguments import constant_of, model_of, named, rho_of
from surefoot.scenario.canon.model import Model
from surefoot.scenario.canon.statement import Statement
from surefoot.scenario.data.first_pass import FirstPass, first_pass
from surefoot.scenario.data.source import Data, Scenarios, evenly
from surefoot.scenario.solve.compiled import CompiledProblem, ConicData
from surefoot.scenario.solve.pilot import any_optimum
from surefoot.scenario.sweep import grids

MOST_POINTS = 1_000


@dataclass(frozen=True, eq=False)
class Stop:
    """One point. Those that differ only in their penalty share a `base` problem."""

    value: Any
    model: Model
    first_pass: FirstPass
    rho: float | None
    shortfall: float | None
    base: CompiledProblem | None = None

    def problem(self) -> CompiledProblem:
        if self.base is not None:
            return self.base.with_rho(self.rho)
        return CompiledProblem.compile(self.model, self.first_pass, self.rho)

    def like(self, other: CompiledProblem) -> CompiledProblem:
        """The problem in the units of a neighbouring point, which saves compiling it."""
        if self.model is other.model.stated:
            return replace(other, rho=self.rho, tangent_point=None)
        compiled = ConicData(self.model, self.first_pass.least, self.first_pass.most)
        model = self.model.in_basis(other.model.basis)
        return replace(other, model=model, compiled=compiled, rho=self.rho, tangent_point=None)


class Axis(Protocol):
    """`on_ladder`: automatic values depend on the scenarios, and so come from the ladder."""

    name: str
    scenarios: Scenarios
    on_ladder: bool

    def stop(self, value: Any) -> Stop: ...
    def automatic(self) -> list[float]: ...


def axis_of(
    statement: Statement,
    data: Data,
    constants: Mapping[Any, Any],
    penalties: Mapping[str, Any],
    over: Any,
) -> tuple[Axis, Sequence[Any] | None]:
    """The one thing that is swept, and its values unless they are to be chosen."""
    if statement.averages:
        raise InputError(
            f"A sweep cannot hold `{statement.averages[0].name()}`. Solve with risk instead."
        )
    several = {
        name: given for name, given in penalties.items() if not isinstance(given, Real | None)
    }
    if over is None and all(given is None for given in penalties.values()):
        several = {"rho": "auto"}
    if len(several) + (over is not None) != 1:
        raise InputError(
            'Give a list of values, or "auto", for just one of rho, shortfall and over.'
        )
    if over is None:
        [(name, given)] = several.items()
        values = _values(name, given)
        model = model_of(statement, data, constants)
        return PenaltyAxis(model, Scenarios(data, model.fields), name, penalties), values
    if not isinstance(over, tuple | list) or len(over) != 2:
        raise InputError("over must be a pair: (parameter, values).")
    swept = named(over[0], statement.leaves("parameters"))
    values = _values(swept.name(), over[1])
    return _Constant(statement, data, constants, swept, penalties), values


def _values(name: str, given: Any) -> list[Any] | None:
    if isinstance(given, str) and given == "auto":
        return None
    if isinstance(given, str) or not isinstance(given, Iterable) or not (values := list(given)):
        raise InputError(
            f'The values of {name} must be a list of numbers or "auto", not {given!r}.'
        )
    check_limit("points in a sweep", len(values), MOST_POINTS)
    return values


class PenaltyAxis:
    def __init__(
        self, model: Model, scenarios: Scenarios, name: str, penalties: Mapping[str, Any]
    ) -> None:
        self.name, self.on_ladder, self._penalties = name, name == "rho", penalties
        self.scenarios = scenarios
        self._first_pass = first_pass(model, self.scenarios)
        self._problem = CompiledProblem.compile(model, self._first_pass, 1.0)

    def stop(self, value: Any) -> Stop:
        chosen = {**self._penalties, self.name: value}
        rho = rho_of(chosen["rho"], chosen["shortfall"], self.scenarios.count)
        return Stop(
            value,
            self._problem.model.stated,
            self._first_pass,
            rho,
            chosen["shortfall"],
            self._problem,
        )

    def automatic(self) -> list[float]:
        if self.name == "shortfall":
            return grids.shortfall_levels(self.scenarios.count)
        return grids.rho_values(self._problem, self._first_pass.sample.rows, self.scenarios.count)


class _Constant:
    on_ladder = True

    def __init__(
        self,
        statement: Statement,
        data: Data,
        constants: Mapping[Any, Any],
        swept: Any,
        penalties: Mapping[str, Any],
    ) -> None:
        parameters = statement.leaves("parameters")
        given = {named(key, parameters): value for key, value in constants.items()}
        given.setdefault(swept, 1.0 if swept.value is None else swept.value)
        self.name, self._swept, self._shortfall = swept.name(), swept, penalties["shortfall"]
        self._model = model_of(statement, data, given)
        self._stated = self._model.constants[swept.id]
        self.scenarios = Scenarios(data, self._model.fields)
        self._rho = rho_of(penalties["rho"], penalties["shortfall"], self.scenarios.count)
        self._first_pass: FirstPass | None = None

    def stop(self, value: Any) -> Stop:
        given = constant_of(self._swept, value, self._model.fields)
        values = {**self._model.constants, self._swept.id: given}
        self._model = model = self._model.with_constants(self._model.fields, values)
        if model.has_nonlinear_data or self._first_pass is None:
            self._first_pass = first_pass(model, self.scenarios)
        return Stop(value, model, self._first_pass, self._rho, self._shortfall)

    def automatic(self) -> list[float]:
        if self._swept.size > 1:
            raise InputError(f"{self.name} is not a single number: list its values.")
        return grids.constants(self._rough_cost, self._stated.item())

    def _rough_cost(self, value: float) -> float:
        stop = self.stop(value)
        rows = stop.first_pass.sample.rows[evenly(len(stop.first_pass.sample), 200)]
        problem = stop.problem().weighted(self.scenarios.count / len(rows))
        try:
            found = any_optimum(problem, rows)
        except SolverError:
            return math.nan
        return problem.model.cost_at(found.x) if found.optimal else math.nan
