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
from surefoot.core.work import out_of_time, time_limited
from surefoot.study.expressions.functions import (
    Value,
    shape_of,
)
from surefoot.study.expressions.syntax import NAME, parse
from surefoot.study.files.document import Study
from surefoot.study.keys import checked
from surefoot.study.scenario.data import Scenarios, constant, numbers
from surefoot.study.scenario.keys import RESERVED, ScenarioKeys
from surefoot.study.scenario.model import Model

MOST_STUDY_CHARACTERS = 500_000
_PRICES = ("rho", "shortfall")


def solve(study: Study, *, seed: int = 0, time_limit: float | None = None) -> Result:
    """The decision, or the sweep. A search for whole numbers stops in time; other work fails."""
    problem = ScenarioStudy(study)
    time_limit = problem.keys.time_limit if time_limit is None else time_limit
    if time_limit is None or time_limit > threading.TIMEOUT_MAX:
        return problem.solve(seed)
    if problem.keys.sweep is None and any(each.integer for each in problem.keys.variables.values()):
        return problem.solve(seed, time_limit)
    with time_limited(time_limit):
        try:
            return problem.solve(seed)
        except CancelledError:
            if not out_of_time():
                raise
    raise UndecidedError(
        f"The time limit of {time_limit:g} s ran out, and only a search for whole numbers can "
        "stop early. Raise the limit, or leave it out."
    )


class ScenarioStudy:
    """A study's `program`, its `variables` by name, and its `data` as `program.solve` takes it."""

    def __init__(self, study: Study) -> None:
        self.keys = keys = checked(ScenarioKeys, study.keys)
        self.beta = resolve_beta(keys.beta, keys.confidence)
        mentioned = dict.fromkeys(_mentioned(keys))
        limits = " ".join(f"{each.min} {each.max}" for each in keys.variables.values())
        likened = [name for each in keys.variables.values() for name in each.like]
        used = {*mentioned, *NAME.findall(limits), *likened}
        constants, slips = _constants(study, keys, used)
        with located("sweep"):
            self._swept = _sweep_options(keys, constants)
        declared = {*keys.variables, *keys.data, *constants}
        plain = [name for name in dict.fromkeys([*mentioned, *likened]) if name not in declared]
        wanted = [name for each in keys.data.values() for name in each.named()] + plain
        with located("scenarios"):
            scenarios = Scenarios(study, keys.scenarios, wanted, keys.block, keys.missing == "drop")
        scenarios.find(keys.data, plain)
        fields = {name: field for name, field in scenarios.fields.items() if name in mentioned}
        self.data = scenarios.read(fields) if fields else {}
        self.check = None
        if keys.check is not None and fields:
            with located("check"):
                columns = [column for field in fields.values() for column in field.columns]
                later = Scenarios(study, keys.check, columns, keys.block, keys.missing == "drop")
                self.check = later.read(fields)
        model = Model(keys, constants, scenarios.layout(self.data), scenarios.table.columns)
        self.program, self.variables = model.program, model.variables
        self.warnings = [*slips, *model.warnings]

    def solve(self, seed: int = 0, time_limit: float | None = None) -> Result:
        keys = self.keys
        options: dict[str, Any] = {"rho": keys.rho, "shortfall": keys.shortfall}
        options |= {"beta": self.beta, "method": keys.method}
        options |= {"check": self.check, "walk_forward": keys.walk_forward, "seed": seed}
        if not self._swept:
            options |= {"risk": keys.risk, "gap": keys.gap, "solver": keys.solver}
            decision = self.program.solve(self.data, **options, time_limit=time_limit)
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


def _constants(
    study: Study, keys: ScenarioKeys, used: set[str]
) -> tuple[dict[str, Value], list[str]]:
    """With warnings. TOML gives every line below `[constants]` to it, a study's own keys too."""
    constants, slips = {}, []
    for name, given in keys.constants.items():
        idle = name in ScenarioKeys.model_fields and name not in used
        misplaced = InputError(f"{name}: this line is below [constants]. Move it above.")
        if idle and name in RESERVED:
            raise misplaced
        try:
            with located(f"constants.{name}"):
                constants[name] = constant(study, given)
        except InputError as error:
            raise (misplaced if idle else error) from None
        if idle:
            slips.append(
                f"{name} is below [constants], so it is a constant that nothing uses, and has no "
                "effect. To set the study's key of that name, move the line above."
            )
    return constants, slips


def _mentioned(keys: ScenarioKeys) -> Iterator[str]:
    written = keys.texts("minimize", "maximize", "uncertain", "certain")
    length = sum(len(each.text) for each in written)
    check_limit("characters of expressions", length, MOST_STUDY_CHARACTERS)
    for place, _, text in written:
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
