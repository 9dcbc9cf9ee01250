"""Check what a user hands to a scenario program."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.constraints import Inequality

from surefoot.bounds.levels import chance
from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError
from surefoot.scenario.canon.averages import Auxiliary, averages_in, replaced
from surefoot.scenario.canon.identity import is_same
from surefoot.scenario.canon.model import Model
from surefoot.scenario.canon.rewrite import quoted
from surefoot.scenario.canon.statement import Statement
from surefoot.scenario.canon.supported import check_supported
from surefoot.scenario.canon.tapes.atom_rules import dense
from surefoot.scenario.data.labels import in_entry_order
from surefoot.scenario.data.source import HOW_TO_GIVE, Data, Field, Source, fields_of


def statement_of(objective: Any, uncertain: Any, certain: Any, recourse: Any) -> Statement:
    if not isinstance(objective, cp.Minimize | cp.Maximize):
        raise InputError("The objective must be cp.Minimize(...) or cp.Maximize(...).")
    has_names = isinstance(uncertain, Mapping)
    grouped, fixed = _grouped("uncertain", uncertain), _grouped("certain", certain)
    named = _by_name(fixed, grouped)
    limits = [each for _, each in grouped if averages_in([each])]
    grouped = [(name, each) for name, each in grouped if not averages_in([each])]
    statement = Statement(
        objective,
        tuple(each for _, each in grouped),
        (*(each for _, each in fixed), *limits),
        _listed("recourse", recourse, cp.Variable),
        tuple(name for name, _ in grouped) if has_names else (),
        named=named,
    )
    _check_limits(statement)
    if not statement.uncertain:
        statement = replace(statement, uncertain=_implied(statement), implied=True)
    terms = [each.term for each in statement.averages]
    check_supported([objective, *terms], [*statement.uncertain, *statement.certain])
    variables = [each for each in statement.leaves("variables") if not isinstance(each, Auxiliary)]
    used = {each.id: each.name() for each in variables}
    for each in statement.recourse:
        if used.pop(each.id, None) is None:
            raise InputError(
                f"The recourse variable {each.name()} is in no constraint, or is listed twice."
            )
    if not used:
        raise InputError("There is nothing to decide: add a variable that is not for recourse.")
    if len(set(names := list(used.values()))) < len(names):
        raise InputError(f"Two variables are called {max(names, key=names.count)}. Rename one.")
    return statement


def _grouped(home: str, given: Any) -> list[tuple[str, Any]]:
    """Each constraint after the name of its group, which is empty in a plain list."""
    return [
        (str(name), each)
        for name, group in (given.items() if isinstance(given, Mapping) else [("", given)])
        for each in _listed(home, group, cp.Constraint)
    ]


def _by_name(certain: list[tuple[str, Any]], uncertain: list[tuple[str, Any]]) -> dict[str, Any]:
    """Several constraints under one name are numbered, as in "lines.1"."""
    if both := {name for name, _ in certain if name} & {name for name, _ in uncertain}:
        raise InputError(f"{min(both)!r} names both certain and uncertain constraints. Rename one.")
    groups = defaultdict(list)
    for name, each in (*certain, *uncertain):
        groups[name].append(each)
    return {
        name if len(group) == 1 else f"{name}.{at}": each
        for name, group in groups.items()
        for at, each in enumerate(group, 1)
        if name
    }


def _check_limits(statement: Statement) -> None:
    local = {each.id for each in statement.recourse}
    for each in statement.certain:
        if averages_in([each]) and (
            not isinstance(each, Inequality) or local & {v.id for v in each.variables()}
        ):
            raise InputError(
                f"A mean over the scenarios can be limited only by <= or >=, with any recourse "
                f"variables inside it. Restate {quoted(each)}."
            )


def _implied(statement: Statement) -> tuple[Any, ...]:
    """The events to count: a loss past the limit on its shortfall; or else only failed recourse."""
    if not statement.averages:
        raise InputError("There is no uncertain constraint, so the scenarios decide nothing.")
    events = []
    for each in statement.certain:
        if (found := averages_in([each])) and all(average.level for average in found):
            for average in found:
                (each,) = replaced([each], average, average.term)
            events.append(each)  # It keeps the limit's id, and so adds to its dual.
    return tuple(events) or (cp.Constant(-1.0) <= 0,)


def model_of(
    statement: Statement, data: Data, constants: Mapping[Any, Any], last: Model | None = None
) -> Model:
    """What can be kept of the statement's `last` model is not compiled again."""
    parameters = statement.leaves("parameters")
    fixed = {named(key, parameters).id: value for key, value in constants.items()}
    if isinstance(data, Mapping):
        given = {named(key, parameters).id: values for key, values in data.items()}
    elif isinstance(data, Source):
        first = data.read(0) if len(data.sizes) else {}
        names = getattr(data, "names", None) or first
        given = {each.id: first.get(each.name()) for each in parameters if each.name() in names}
    else:
        raise InputError(HOW_TO_GIVE)
    if not given:
        raise InputError("The data gives no parameter of the program.")
    fields, values = fields_of([each for each in parameters if each.id in given], given), {}
    for each in parameters:
        if each.id in given and each.id in fixed:
            raise InputError(f"{each.name()} is given both as data and as a constant.")
        if each.id not in given:
            values[each.id] = constant_of(each, fixed.get(each.id, each.value), fields)
    if last is not None and last.constants.keys() == values.keys():
        return last.with_constants(fields, values)
    return Model(statement, fields, values)


def named(key: Any, parameters: Sequence[Any]) -> Any:
    """The parameter that `key` is, or names."""
    if isinstance(key, cp.Parameter):
        found = [each for each in parameters if is_same(each, key)]
    else:
        found = [each for each in parameters if isinstance(key, str) and each.name() == key]
    if len(found) != 1:
        fault = "the name of several parameters" if found else "no parameter"
        raise InputError(f"{key} is given a value, but is {fault} of the program.")
    return found[0]


def constant_of(parameter: Any, value: Any, fields: Sequence[Field]) -> Floats:
    name, shape = parameter.name(), parameter.shape
    if value is None:
        raise InputError(f"{name} has neither scenarios nor a value. Give it one of them.")
    try:
        ordered = dense(in_entry_order(value, [field.labels for field in fields]))
        numbers = np.broadcast_to(ordered, shape).copy()
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if np.isnan(numbers).any():
        raise InputError(
            f"The constant {name} must be real numbers of shape {shape}, not {value!r}."
        )
    return numbers


def rho_of(rho: Any, shortfall: Any, count: int) -> float | None:
    """The penalty on a unit of violation among `count` scenarios; None for the robust program."""
    if shortfall is not None:
        if rho is not None:
            raise InputError("Give rho or shortfall, not both: shortfall sets rho.")
        return 1 / ((1 - chance("shortfall", shortfall)) * count)
    if rho is not None and (
        isinstance(rho, bool) or not isinstance(rho, Real) or not float(rho) > 0
    ):
        raise InputError(
            f"rho must be a positive number, not {rho!r}. Leave it out to allow no violation."
        )
    return None if rho is None or rho == math.inf else float(rho)


def _listed(name: str, items: Any, kind: type) -> tuple[Any, ...]:
    found = (items,) if isinstance(items, kind) or not isinstance(items, Iterable) else tuple(items)
    for each in found:
        if not isinstance(each, kind):
            raise InputError(f"{name} must list cvxpy {kind.__name__.lower()}s, not {each!r}.")
    return found
