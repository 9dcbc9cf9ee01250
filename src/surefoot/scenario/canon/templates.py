"""Conic data by cvxpy's compiler, kept with the model for all data and inputs where it allows."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from surefoot.core.arrays import Floats
from surefoot.scenario.canon.inputs import Input, input_expressions
from surefoot.scenario.canon.model import NO_DATA, Model
from surefoot.scenario.canon.problem_data import ProblemData
from surefoot.scenario.canon.rewrite import rewritten
from surefoot.scenario.canon.variables import stand_in

CVXPY = threading.RLock()  # cvxpy keeps its counters and scopes in global variables.
Swaps = Sequence[tuple[Any, Any]]  # Expressions, each with what is put in its place.


@dataclass(frozen=True, eq=False)
class Written:
    """The shared part of a model, or a scenario's block, over fresh `plain` variables."""

    cost: Any
    constraints: Sequence[Any]
    plain: Sequence[Any]
    violation: Sequence[Any]
    size: int

    @classmethod
    def of(cls, model: Model, block: bool, swaps: Swaps) -> "Written":
        """Inputs that are not swapped are put in as numbers."""
        slots = model.layout.slots | model.recourse.slots
        variables = [*model.variables, *(model.local if block else ())]
        pairs = {each.id: stand_in(each, slots[each.id]) for each in variables}
        by_expression = {id(old): new for old, new in swaps}

        def swap(node: Any) -> Any:
            if isinstance(node, cp.Variable):
                return pairs[node.id][1]
            if isinstance(node, Input) and id(node) not in by_expression:
                return cp.Constant(model.constants[node.id])
            return by_expression.get(id(node))

        plain, parts = [each for each, _ in pairs.values()], rewritten(_parts(model, block), swap)
        if not block:
            return cls(parts[0], parts[1:], plain, [], model.layout.size)
        violation, count = cp.Variable(), len(model.margins)
        bounds = [cp.NonNeg(violation - each) for each in parts[:count]]
        return cls(violation, [*bounds, *parts[count:]], plain, [violation], model.layout.size)

    def is_convex(self, dpp: bool = False) -> bool:
        return all(each.is_dcp(dpp=dpp) for each in (cp.Minimize(self.cost), *self.constraints))

    def compiled(self, parameters: Sequence[Any] = ()) -> ProblemData:
        return ProblemData(
            self.cost, self.constraints, self.plain, self.violation, parameters, self.size
        )


@dataclass(frozen=True, eq=False)
class Template:
    """Conic `data`, if cvxpy's rules for parameters allow. It takes `inputs` after a scenario's."""

    data: ProblemData | None
    convex: bool
    inputs: Floats

    @classmethod
    def of(cls, model: Model, signs: Sequence[int] | None = None) -> "Template":
        """Of a block whose data expressions have those `signs`, or else of the shared part."""
        key = None if signs is None else tuple(signs)
        with CVXPY:
            if key not in model.templates:
                expressions, affine = input_expressions(_parts(model, key is not None))
                kept = _compiled(model, key, expressions) if affine else (None, False)
                model.templates[key] = (*kept, expressions)
            data, convex, expressions = model.templates[key]
            values = model.kept_tape(key, expressions, guarded=False).values(np.zeros(0), NO_DATA)
            if expressions and (data is None or not np.isfinite(values).all()):
                return cls(*_compiled(model, key, []), NO_DATA)
        return cls(data, convex, values)

    def numbers(self, data: Floats) -> Floats:
        """The values of its parameters, from those of the data expressions in some scenarios."""
        return np.hstack([data, self.inputs.repeat(len(data), 0)]) if self.inputs.size else data


def sign_of(expression: Any) -> int:
    return 1 if expression.is_nonneg() else -int(expression.is_nonpos())


def _parts(model: Model, block: bool) -> list[Any]:
    return [*model.margins, *model.hard] if block else [model.cost, *model.shared]


def _compiled(
    model: Model, signs: Sequence[int] | None, inputs: Sequence[Any]
) -> tuple[ProblemData | None, bool]:
    """With parameters for the data expressions and for those `inputs`; and whether it is convex."""
    block = signs is not None
    expressions = [*(model.data_expressions if block else ()), *inputs]
    known = zip(expressions, [*(signs or ()), *map(sign_of, inputs)], strict=True)
    parameters = [cp.Parameter(e.shape, nonneg=sign > 0, nonpos=sign < 0) for e, sign in known]
    for each in parameters:
        each.save_value(np.zeros(each.shape))
    if not parameters and not block:
        return Written.of(model, block, []).compiled(), True
    # Some atoms insist on seeing numbers.
    with suppress(ValueError):
        written = Written.of(model, block, list(zip(expressions, parameters, strict=True)))
        data = written.compiled(parameters) if written.is_convex(dpp=True) else None
        return data, data is not None or written.is_convex()
    return None, False
