"""A convex or mixed-integer linear program whose constraints hold in sampled scenarios."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from numbers import Real
from typing import Any

import cvxpy as cp
import numpy as np

from surefoot.bounds import resolve_beta
from surefoot.bounds.levels import chance
from surefoot.bounds.risk import check_method
from surefoot.core.errors import InputError, SolverError
from surefoot.scenario import grids
from surefoot.scenario.atoms import dense
from surefoot.scenario.deciding import Promise, decide
from surefoot.scenario.decision import Decision
from surefoot.scenario.model import Model, Statement
from surefoot.scenario.passes import optimise
from surefoot.scenario.setting import Setting
from surefoot.scenario.source import Data, Scenarios, Source, evenly, fields_of
from surefoot.scenario.subproblem import Subproblem
from surefoot.scenario.survey import Survey, survey
from surefoot.scenario.sweep import Sweep
from surefoot.scenario.sweeping import Route, Stop

# The scenarios, how to compile the program for one value, and how to choose the values.
_Axis = tuple[Scenarios, Callable[[Any], Stop], Callable[[], list[float]]]


class ScenarioProgram:
    """Optimise a cvxpy `objective` under constraints that are written for ONE scenario.

    `uncertain` constraints hold in each scenario, whose values are cvxpy parameters; `rho` relaxes
    them. `certain` ones are never relaxed. A `recourse` variable is chosen anew in each scenario,
    and a certain constraint that names one holds in each. Solving changes no cvxpy object.
    """

    def __init__(
        self,
        objective: Any,
        uncertain: Iterable[Any],
        certain: Iterable[Any] = (),
        recourse: Iterable[Any] = (),
    ) -> None:
        if not isinstance(objective, cp.Minimize | cp.Maximize):
            raise InputError("The objective must be cp.Minimize(...) or cp.Maximize(...).")
        statement = Statement(
            objective,
            _listed("uncertain", uncertain, cp.Constraint),
            _listed("certain", certain, cp.Constraint),
            _listed("recourse", recourse, cp.Variable),
        )
        if not statement.uncertain:
            raise InputError("There is no uncertain constraint, so the scenarios decide nothing.")
        used = {each.id: each.name() for each in statement.leaves("variables")}
        for each in statement.recourse:
            if used.pop(each.id, None) is None:
                raise InputError(
                    f"The recourse variable {each.name()} is in no constraint, or is listed twice."
                )
        if not used:
            raise InputError("There is nothing to decide: add a variable that is not for recourse.")
        if len(set(names := list(used.values()))) < len(names):
            raise InputError(f"Two variables are called {max(names, key=names.count)}. Rename one.")
        self._statement = statement

    def solve(
        self,
        data: Data,
        rho: float | None = None,
        *,
        shortfall: float | None = None,
        beta: float | None = None,
        confidence: float | None = None,
        method: str = "interval",
        constants: Mapping[Any, Any] | None = None,
    ) -> Decision:
        """The best decision for the scenarios in `data`, with bounds on its chance of violation.

        `data` maps each parameter to its values, one scenario a row, or is a `Source`. Any other
        parameter is a constant, from `constants` or its own value. Without `rho`, every scenario
        must hold. With it, each unit by which a scenario is violated costs rho. `shortfall=a` sets
        rho to 1 / ((1 - a) N), which makes the least bound on a loss its expected shortfall.
        """
        check_method(method)
        promise = Promise(resolve_beta(beta, confidence), method)
        model = self._model(data, constants or {})
        scenarios = Scenarios(data, model.fields)
        price = price_of(rho, shortfall, scenarios.count)
        looked = survey(model, scenarios)
        optimum = optimise(Setting.compile(model, looked, price), scenarios, looked.sample)
        return decide(optimum, looked, scenarios.count, promise, shortfall)

    def sweep(
        self,
        data: Data,
        rho: Any = None,
        *,
        shortfall: Any = None,
        over: tuple[Any, Any] | None = None,
        target: float | None = None,
        beta: float | None = None,
        confidence: float | None = None,
        method: str = "interval",
        constants: Mapping[Any, Any] | None = None,
    ) -> Sweep:
        """Solve for several values of `rho`, of `shortfall`, or `over=(parameter, values)`.

        "auto" in place of the values chooses them, and with nothing to sweep, rho is swept that way.
        The bounds share beta, so they hold whichever point is picked. With a `target` for the risk,
        the result names the cheapest point that meets it.
        """
        check_method(method)
        target = None if target is None else chance("target", target)
        levers = {"rho": rho, "shortfall": shortfall}
        name, values = _swept(levers, over)
        constants = dict(constants or {})
        if over is None:
            scenarios, stop, automatic = self._along_price(data, constants, name, levers)
        else:
            scenarios, stop, automatic = self._along_constant(data, constants, over[0], levers)
        on_ladder = isinstance(values, str) and (over is not None or name == "rho")
        values = automatic() if isinstance(values, str) else values
        candidates = len(grids.LADDER if on_ladder else values)
        route = Route(
            name, stop, scenarios, Promise(resolve_beta(beta, confidence), method, candidates)
        )
        sweep = route.sweep(values, target)
        return route.refined(sweep) if on_ladder and target is not None else sweep

    def _along_price(
        self, data: Data, constants: Mapping[Any, Any], name: str, levers: Mapping[str, Any]
    ) -> _Axis:
        model = self._model(data, constants)
        scenarios = Scenarios(data, model.fields)
        looked, count = survey(model, scenarios), scenarios.count
        setting = Setting.compile(model, looked, 1.0)

        def stop(value: Any) -> Stop:
            chosen = {**levers, name: value}
            price = price_of(chosen["rho"], chosen["shortfall"], count)
            return Stop(value, setting.priced(price), looked, chosen["shortfall"])

        if name == "rho":
            return scenarios, stop, lambda: grids.prices(setting, looked.sample.rows, count)
        return scenarios, stop, lambda: grids.shortfall_levels(count)

    def _along_constant(
        self, data: Data, constants: Mapping[Any, Any], key: Any, levers: Mapping[str, Any]
    ) -> _Axis:
        parameters = self._statement.leaves("parameters")
        (swept,) = (each for each in parameters if each.id in _by_id({key: 0}, parameters, "sweep"))
        given = _by_id(constants, parameters, "constants").get(swept.id, swept.value)
        others = {k: v for k, v in constants.items() if k is not swept and str(k) != swept.name()}
        first = self._model(data, others | {swept: 1.0 if given is None else given})
        scenarios = Scenarios(data, first.fields)
        price = price_of(levers["rho"], levers["shortfall"], scenarios.count)
        surveys: list[Survey] = []

        def stop(value: Any) -> Stop:
            values = {**first.constants, swept.id: _constant(swept, value)}
            model = Model(self._statement, first.fields, values)
            if model.risky_features or not surveys:
                surveys[:] = [survey(model, scenarios)]
            setting = Setting.compile(model, surveys[0], price)
            return Stop(value, setting, surveys[0], levers["shortfall"])

        def automatic() -> list[float]:
            if swept.size > 1:
                raise InputError(f"{swept.name()} is not a single number: list its values.")
            cost = partial(_rough_cost, stop, scenarios.count)
            return grids.constants(cost, 1.0 if given is None else float(np.ravel(given)[0]))

        return scenarios, stop, automatic

    def _model(self, data: Data, constants: Mapping[Any, Any]) -> Model:
        parameters = self._statement.leaves("parameters")
        fixed = _by_id(constants, parameters, "constants")
        if isinstance(data, Source):
            names = data.read(0) if len(data.sizes) else {}
            given = {each.id for each in parameters if each.name() in names}
        elif isinstance(data, Mapping):
            given = set(_by_id(data, parameters, "data"))
        else:
            raise InputError("Give the scenarios as {parameter: values}, one scenario a row.")
        if not given:
            raise InputError("The data gives no parameter of the program.")
        values = {}
        for each in parameters:
            if each.id in given and each.id in fixed:
                raise InputError(f"{each.name()} is given both as data and as a constant.")
            if each.id not in given:
                values[each.id] = _constant(each, fixed.get(each.id, each.value))
        return Model(self._statement, fields_of([p for p in parameters if p.id in given]), values)


def _swept(levers: Mapping[str, Any], over: Any) -> tuple[str, Any]:
    """The name of the one thing to sweep, and its list of values or "auto"."""
    several = [
        (name, v)
        for name, v in levers.items()
        if isinstance(v, Iterable) and np.shape(v) != () or isinstance(v, str | Iterator)
    ]
    if over is not None:
        if not isinstance(over, tuple | list) or len(over) != 2:
            raise InputError("over must be a pair: (parameter, values).")
        several.append(
            (over[0].name() if isinstance(over[0], cp.Parameter) else str(over[0]), over[1])
        )
    if not several and all(value is None for value in levers.values()):
        return "rho", "auto"
    if len(several) != 1:
        raise InputError(
            'Give a list of values, or "auto", for just one of rho, shortfall and over.'
        )
    name, values = several[0]
    if isinstance(values, str) and values == "auto":
        return name, values
    if isinstance(values, str) or not isinstance(values, Iterable) or not (values := list(values)):
        raise InputError(
            f'The values of {name} must be a list of numbers or "auto", not {values!r}.'
        )
    return name, values


def _rough_cost(stop: Callable[[Any], Stop], count: int, value: float) -> float:
    """The cost on a few scenarios, or NaN."""
    point = stop(value)
    rows = point.survey.sample.rows[evenly(len(point.survey.sample), 200)]
    try:
        found = Subproblem(point.setting.weighted(count / len(rows)), rows).solve()
    except SolverError:
        return math.nan
    return point.setting.model.cost_at(found.x) if found.optimal else math.nan


def price_of(rho: Any, shortfall: Any, count: int) -> float | None:
    if shortfall is not None:
        if rho is not None:
            raise InputError("Give rho or shortfall, not both: shortfall sets rho.")
        return 1 / ((1 - chance("shortfall", shortfall)) * count)
    if rho is None or rho == math.inf:
        return None
    if isinstance(rho, bool) or not isinstance(rho, Real) or not float(rho) > 0:
        raise InputError(
            f"rho must be a positive number, not {rho!r}. Leave it out to allow no violation."
        )
    return float(rho)


def _listed(name: str, items: Any, kind: type) -> tuple[Any, ...]:
    found = (items,) if isinstance(items, kind) or not isinstance(items, Iterable) else tuple(items)
    for each in found:
        if not isinstance(each, kind):
            raise InputError(f"{name} must list cvxpy {kind.__name__.lower()}s, not {each!r}.")
    return found


def _by_id(given: Mapping[Any, Any], parameters: list[Any], what: str) -> dict[int, Any]:
    """Values that are keyed by parameter or by its name."""
    known = {key: each.id for each in parameters for key in (each.id, each.name())}
    found = {}
    for key, value in given.items():
        label = key.id if isinstance(key, cp.Parameter) else key if isinstance(key, str) else None
        if label not in known:
            raise InputError(f"{key} is given in the {what}, but is no parameter of the program.")
        found[known[label]] = value
    return found


def _constant(parameter: Any, value: Any) -> Any:
    if value is None:
        raise InputError(
            f"{parameter.name()} has neither scenarios nor a value. Give it one of them."
        )
    try:
        return np.broadcast_to(dense(value), parameter.shape).copy()
    except (TypeError, ValueError):
        raise InputError(
            f"The constant {parameter.name()} must be numbers of shape {parameter.shape}, not {value!r}."
        ) from None
