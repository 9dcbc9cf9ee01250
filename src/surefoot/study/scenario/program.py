"""From a scenario study to its program, and to the answer."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np

from surefoot.bounds import resolve_beta
from surefoot.core.errors import (
    CancelledError,
    InputError,
    UndecidedError,
    check_limit,
    located,
    suggest,
)
from surefoot.core.result import Result
from surefoot.core.work import working
from surefoot.scenario.program import ScenarioProgram
from surefoot.study.expressions.builder import Expressions
from surefoot.study.expressions.functions import (
    Value,
    check_entries,
    lifted,
    shape_of,
    shape_words,
)
from surefoot.study.expressions.syntax import NAME, parse
from surefoot.study.files.document import Study
from surefoot.study.keys import checked
from surefoot.study.scenario.data import Scenarios, constant, numbers
from surefoot.study.scenario.keys import ScenarioKeys, VariableKeys

MOST_STUDY_CHARACTERS = 500_000
_PRICES = ("rho", "shortfall")


def solve(study: Study, *, seed: int = 0, time_limit: float | None = None) -> Result:
    """The decision, or the sweep. Nothing in it is random, so `seed` changes nothing."""
    problem, late = ScenarioStudy(study), threading.Event()
    if time_limit is None or time_limit > threading.TIMEOUT_MAX:
        return problem.solve()
    timer = threading.Timer(time_limit, late.set)
    timer.start()
    try:
        with working(cancel=late):
            return problem.solve()
    except CancelledError:
        if not late.is_set():
            raise
        raise UndecidedError(
            f"The time limit of {time_limit:g} s ran out, and only an optimum can be certified. "
            "Raise the limit, or leave it out."
        ) from None
    finally:
        timer.cancel()


class ScenarioStudy:
    """A study's `program`, its `variables` by name, and its `data` as `program.solve` takes it."""

    def __init__(self, study: Study) -> None:
        self.keys = keys = checked(ScenarioKeys, study.keys)
        self.beta = resolve_beta(keys.beta, keys.confidence)
        constants, mentioned = {}, dict.fromkeys(_mentioned(keys))
        limits = " ".join(f"{each.min} {each.max}" for each in keys.variables.values())
        for name, given in keys.constants.items():
            # TOML gives every line below a table's heading to that table.
            if name in ScenarioKeys.model_fields.keys() - {*mentioned, *NAME.findall(limits)}:
                raise InputError(f"{name}: this line is below [constants]. Move it above.")
            with located(f"constants.{name}"):
                constants[name] = constant(study, given)
        with located("sweep"):
            self._swept = _sweep_options(keys, constants)
        declared = {*keys.variables, *keys.data, *constants}
        scenarios = Scenarios(study, keys, [name for name in mentioned if name not in declared])
        model = _Model(keys, constants, scenarios)
        self.data = scenarios.read(name for name in scenarios.fields if name in mentioned)
        self.program, self.variables, self.warnings = model.program, model.variables, model.warnings

    def solve(self) -> Result:
        keys = self.keys
        options: dict[str, Any] = {"rho": keys.rho, "shortfall": keys.shortfall}
        options |= {"beta": self.beta, "method": keys.method}
        if not self._swept:
            decision = self.program.solve(self.data, **options)
            return replace(decision, warnings=(*self.warnings, *decision.warnings))
        options["pick"] = keys.pick
        sweep = self.program.sweep(self.data, **options | self._swept, target=keys.target)
        # Without a pick or a target, a value that is both set and swept is the one to present.
        stated: Any = (
            options[sweep.name] if sweep.name in _PRICES else keys.constants.get(sweep.name)
        )
        points = enumerate(sweep.points if keys.pick is None and keys.target is None else ())
        same = (
            at for at, point in points if point.decision and np.array_equal(point.value, stated)
        )
        return replace(
            sweep, chosen=next(same, sweep.chosen), warnings=(*self.warnings, *sweep.warnings)
        )


def _texts(keys: ScenarioKeys, *homes: str) -> Iterator[tuple[str, str]]:
    """The place and text of each expression under the keys `homes`."""
    for home in homes:
        given = getattr(keys, home)
        if isinstance(given, list):
            yield from ((f"{home}[{at + 1}]", text) for at, text in enumerate(given))
        elif given is not None:
            yield home, given


def _mentioned(keys: ScenarioKeys) -> Iterator[str]:
    texts = dict(_texts(keys, "minimize", "maximize", "uncertain", "certain"))
    check_limit("characters of expressions", sum(map(len, texts.values())), MOST_STUDY_CHARACTERS)
    for place, text in texts.items():
        with located(place):
            yield from parse(text).names()


def _sweep_options(keys: ScenarioKeys, constants: dict[str, Value]) -> dict[str, Any]:
    """The arguments of `ScenarioProgram.sweep`. A swept constant becomes a Parameter."""
    if keys.sweep is None:
        return {}
    if len(keys.sweep) != 1:
        raise InputError("give one key: rho, shortfall or the name of a constant.")
    [(name, values)] = keys.sweep.items()
    if name not in (*_PRICES, *constants):
        raise InputError(f"{name!r} is not a constant. {suggest(name, [*_PRICES, *constants])}")
    if name in _PRICES and name in constants:
        raise InputError(f"{name} is also a constant, so this is ambiguous. Rename that one.")
    grid = values if isinstance(values, str) else np.atleast_1d(numbers(values)).tolist()
    if name in _PRICES:
        return {name: grid}
    constants[name] = cp.Parameter(shape_of(constants[name]), name, value=constants[name])
    return {"over": (constants[name], grid)}


class _Model:
    """The cvxpy objects of a study."""

    def __init__(
        self, keys: ScenarioKeys, constants: dict[str, Value], scenarios: Scenarios
    ) -> None:
        self.fields = {
            name: cp.Parameter(field.shape, name=name) for name, field in scenarios.fields.items()
        }
        self.variables, certain = {}, []
        for name, declared in keys.variables.items():
            with located(f"variables.{name}"):
                self.variables[name], limits = _variable(name, declared, constants)
            certain += limits
        self.recourse = [self.variables[name] for name, v in keys.variables.items() if v.recourse]
        names = {**self.variables, **self.fields, **constants}
        self.build = Expressions(names, filter(NAME.fullmatch, scenarios.table.columns))
        objective = self._objective(keys)
        uncertain = self._constraints(keys, "uncertain")
        certain += self._constraints(keys, "certain")
        if not any(self._data_in(each) for each in uncertain + certain):
            raise InputError(
                "uncertain: no constraint uses the scenarios. Name a column of "
                f"{keys.scenarios.file}, or a name under [data]."
            )
        self.warnings = self.build.warnings + [
            f"{name!r} is both declared in the study and a column; the column is not used."
            for name in constants
            if name in scenarios.table.columns
        ]
        parts = (objective, *uncertain, *certain)
        used = {each.name() for part in parts for each in part.variables()}
        self.warnings += [
            f"The variable {name!r} is in no expression, so it gets no value."
            for name in self.variables
            if name not in used
        ]
        if keys.beta is not None and keys.beta > 0.5:
            self.warnings.append(
                f"beta is the chance that the bound is wrong. For {keys.beta:.0%} confidence, "
                f"write confidence = {keys.beta}."
            )
        self.program = ScenarioProgram(
            objective, uncertain=uncertain, certain=certain, recourse=self.recourse
        )

    def _data_in(self, part: Any) -> list[str]:
        return [each.name() for each in part.parameters() if each.name() in self.fields]

    def _objective(self, keys: ScenarioKeys) -> Any:
        [(place, text)] = _texts(keys, "minimize", "maximize")
        with located(place):
            cost = lifted(self.build.value(text))
            if cost.size != 1:
                raise InputError(f"this is {shape_words(cost)}. Make it one number, with sum().")
            if data := self._data_in(cost):
                raise InputError(
                    f"{data[0]} differs from one scenario to the next, so it cannot be in the "
                    f"objective. Add a variable t, {place} t, and bound it under uncertain."
                )
            objective = (cp.Minimize if place == "minimize" else cp.Maximize)(cost)
            if not objective.is_dcp() and not cost.parameters():
                raise InputError("only a convex cost can be minimized, or a concave one maximized.")
        return objective

    def _constraints(self, keys: ScenarioKeys, home: str) -> list[Any]:
        made = []
        recourse = {each.name() for each in self.recourse}
        for place, text in _texts(keys, home):
            with located(place):
                for constraint in self.build.constraints(text):
                    each_scenario = any(each.name() in recourse for each in constraint.variables())
                    if (
                        home == "certain"
                        and not each_scenario
                        and (data := self._data_in(constraint))
                    ):
                        raise InputError(f"{data[0]} is scenario data. Move this to uncertain.")
                    made.append(constraint.set_label(text))
        return made


def _variable(name: str, keys: VariableKeys, constants: dict[str, Value]) -> tuple[Any, list[Any]]:
    """The variable, and the constraints that its `min` and `max` stand for."""
    shape = tuple(keys.size)
    check_entries(shape)
    low, high = (_limit(keys, side, constants) for side in ("min", "max"))
    fixed = not any(isinstance(each, cp.Expression) for each in (low, high))
    if fixed and np.any((low > high) | (low == np.inf) | (high == -np.inf)):
        raise InputError("min is above max, so no value is allowed.")
    # The sign lets cvxpy see that square(norm(x) + y), say, is convex.
    nonnegative = lifted(low).is_nonneg() and not (keys.symmetric or keys.integer)
    variable = cp.Variable(
        shape, name=name, integer=keys.integer, symmetric=keys.symmetric, nonneg=nonnegative
    )
    limits = []
    for limit, sign, label in (
        (low, 1, f"{name} >= {keys.min}"),
        (high, -1, f"{name} <= {keys.max}"),
    ):
        if isinstance(limit, cp.Expression):
            limits.append((sign * (limit - variable) <= 0).set_label(label))
            continue
        limit = np.broadcast_to(limit, shape)
        binding = np.isfinite(limit) & ~(nonnegative & (sign > 0) & (limit == 0))
        if binding.any():
            gap = limit - variable if binding.all() else limit[binding] - variable[binding]
            limits.append((sign * gap <= 0).set_label(label))
    return variable, limits


def _limit(keys: VariableKeys, side: str, constants: dict[str, Value]) -> Value:
    given = getattr(keys, side)
    with located(side):
        if given is None:
            return -np.inf if side == "min" else np.inf
        limit = Expressions(constants).value(given) if isinstance(given, str) else numbers(given)
        if shape_of(limit) not in ((), tuple(keys.size)):
            raise InputError(f"{shape_words(limit)} does not fit a variable of size {keys.size}.")
    return limit
