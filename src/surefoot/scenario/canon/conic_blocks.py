"""The conic form of a model: its shared part, and a block of rows for each scenario."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.constraints import Equality, Inequality

from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError
from surefoot.core.work import checkpoint
from surefoot.scenario.canon.model import HINT, NO_DATA, Model
from surefoot.scenario.canon.problem_data import Form, ProblemData, dense_form
from surefoot.scenario.canon.rewrite import quoted, rewritten
from surefoot.scenario.canon.tape import Tape
from surefoot.scenario.canon.variables import stand_in
from surefoot.solvers.cones import NONNEGATIVE, by_row, inequalities, is_linear
from surefoot.solvers.conic import Cone

_DENSE_CELLS, _FEW_ROWS = 100_000, 8
_CVXPY = threading.RLock()  # cvxpy keeps its counters and scopes in global variables.


class Shared:
    """The objective and the constraints that do not depend on the scenarios."""

    @classmethod
    def of(cls, model: Model) -> "Shared":
        return _affine_shared(model) or _conic_shared(model)

    def __init__(self, form: Form, cost: Floats, offset: float, quadratic: Any) -> None:
        self.form, self.cost, self.offset, self.quadratic = form, cost, offset, quadratic
        size = len(cost) - form.own
        self.lower, self.upper = np.full((2, size), [[-np.inf], [np.inf]])
        alone = (np.bincount(form.row) == 1)[form.row] & (form.column < size)
        alone &= (form.cones["kind"] == NONNEGATIVE)[form.row] & (form.values[0] != 0)
        column, entry = form.column[alone], form.values[0, alone]
        bound = form.limits[0, form.row[alone]] / entry
        np.maximum.at(self.lower, column[entry < 0], bound[entry < 0])
        np.minimum.at(self.upper, column[entry > 0], bound[entry > 0])


def _conic_shared(model: Model) -> Shared:
    with _CVXPY:
        writer = _Writer(model, model.variables)
        cost, *constraints = writer.write([model.cost, *model.shared])
        problem_data = ProblemData(cost, constraints, writer.plain, [], [], model.layout.size)
    return Shared(
        problem_data.form(NO_DATA), problem_data.cost, problem_data.offset, problem_data.quadratic
    )


def _affine_shared(model: Model) -> Shared | None:
    if not all(isinstance(each, Inequality | Equality) for each in model.shared):
        return None
    size = model.layout.size
    if not _is_small_affine([part for part, _ in model.common_parts], size):
        return None
    if not model.common.differentiable:
        return None
    kinds = [
        Cone("zero" if isinstance(each, Equality) else "nonnegative", each.size)
        for each in model.shared
    ]
    values, matrix = model.common.tangents(np.zeros(size), NO_DATA)
    form = dense_form(matrix[:, 1:], -values[:, 1:], by_row(kinds), 0)
    return Shared(form, matrix[0, 0], float(values[0, 0]), None)


def _is_small_affine(expressions: Sequence[Any], size: int) -> bool:
    """Whether subgradients give the rows sooner than cvxpy's compiler, which takes milliseconds."""
    height = sum(each.size for each in expressions)
    return height * (height + size) <= _DENSE_CELLS and all(e.is_affine() for e in expressions)


class Blocks:
    """Makes the rows of any scenarios.

    A few affine rows come from their subgradients. Others come from one template where cvxpy's
    rules for parameters allow, and else from putting in each scenario's numbers.
    """

    def __init__(self, model: Model, least: Floats, most: Floats) -> None:
        """`least` and `most` are the extremes of the data expressions, where they are known."""
        self._model = model
        self._known: dict[bytes, Form] = {}
        self._ends = np.cumsum([each.size for each in model.data_expressions])
        self.convex, self._template, self._affine = model.convex, None, None
        tape = model.measure
        if (
            tape
            and tape.differentiable
            and tape.width <= _FEW_ROWS
            and _is_small_affine(model.margins, model.layout.size)
        ):
            self._affine = tape
            return
        with _CVXPY:
            parameters = self._parameters(least, most)
            # Some atoms insist on seeing numbers.
            with suppress(ValueError):
                violation, constraints, plain = self._write(parameters)
                self.convex = self.convex or all(each.is_dcp() for each in constraints)
                if all(each.is_dcp(dpp=True) for each in constraints):
                    size = model.layout.size
                    self._template = ProblemData(
                        violation, constraints, plain, [violation], parameters, size
                    )

    @property
    def quick(self) -> bool:
        """Whether a scenario's rows come without a call to cvxpy."""
        return self._affine is not None or self._template is not None

    def forms(self, rows: Floats) -> list[Form]:
        if not len(rows):
            return []
        if self._affine is not None:
            return [tangent_form(self._affine, np.zeros(self._model.layout.size), rows)]
        data = self._model.data_values(rows)
        if self._template is not None:
            return [self._template.form(data)]
        return [self._substituted(each) for each in data]

    def _parameters(self, least: Floats, most: Floats) -> list[Any]:
        """A parameter for each data expression, with the sign that it has in every scenario."""
        parameters = []
        for expression, end in zip(self._model.data_expressions, self._ends, strict=True):
            entries, seen = slice(end - expression.size, end), len(least) > 0
            positive = expression.is_nonneg() or (seen and bool(least[entries].min() >= 0))
            negative = expression.is_nonpos() or (seen and bool(most[entries].max() <= 0))
            parameter = cp.Parameter(
                expression.shape, nonneg=positive, nonpos=negative and not positive
            )
            parameter.save_value(np.zeros(expression.shape))
            parameters.append(parameter)
        return parameters

    def _write(self, data: Sequence[Any]) -> tuple[Any, list[Any], list[Any]]:
        model, violation = self._model, cp.Variable()
        writer = _Writer(model, [*model.variables, *model.local], data)
        written = writer.write([*model.margins, *model.hard])
        count = len(model.margins)
        constraints = [cp.NonNeg(violation - each) for each in written[:count]]
        return violation, [*constraints, *written[count:]], writer.plain

    def _substituted(self, data: Floats) -> Form:
        if (key := data.tobytes()) not in self._known:
            checkpoint()
            pieces = zip(np.split(data, self._ends[:-1]), self._model.data_expressions, strict=True)
            with _CVXPY:
                numbers = [cp.Constant(piece.reshape(node.shape)) for piece, node in pieces]
                try:
                    violation, constraints, plain = self._write(numbers)
                except ValueError as error:
                    raise InputError(f"A scenario does not fit the constraints: {error}") from None
                self._check_convex(constraints)
                problem_data = ProblemData(
                    violation, constraints, plain, [violation], [], self._model.layout.size
                )
            self._known[key] = problem_data.form(NO_DATA)
        return self._known[key]

    def _check_convex(self, constraints: Sequence[Any]) -> None:
        model = self._model
        for written, stated in zip(constraints, model.margin_origins + model.hard, strict=True):
            if not written.is_dcp():
                raise InputError(
                    f"The constraint {quoted(stated)} is not convex in every scenario.{HINT}"
                )


class _Writer:
    """Rewrites parts of a model over fresh plain variables, and with `data` for the data."""

    def __init__(self, model: Model, variables: Sequence[Any], data: Sequence[Any] = ()) -> None:
        slots = model.layout.slots | model.recourse.slots
        pairs = {each.id: stand_in(each, slots[each.id]) for each in variables}
        self.plain = [plain for plain, _ in pairs.values()]
        by_expression = dict(zip(map(id, model.data_expressions), data, strict=False))
        self._swap: Callable[[Any], Any] = lambda node: (
            pairs[node.id][1] if isinstance(node, cp.Variable) else by_expression.get(id(node))
        )

    def write(self, items: Sequence[Any]) -> list[Any]:
        return rewritten(items, self._swap)


def tangent_form(margins: Tape, x: Floats, rows: Floats) -> Form:
    """The blocks that bound the violation of each of `rows` by its margins' tangents at x."""
    values, subgradients = margins.tangents(x, rows)
    matrix = np.concatenate([subgradients, np.full((*values.shape, 1), -1.0)], axis=2)
    return dense_form(matrix, subgradients @ x - values, inequalities(margins.width), 1)


def is_polyhedral(forms: Sequence[Form]) -> bool:
    return all(is_linear(form.cones).all() for form in forms)
