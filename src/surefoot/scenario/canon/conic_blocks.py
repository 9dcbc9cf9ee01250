"""The conic form of a model: its shared part, and a block of rows for each scenario."""

from collections.abc import Sequence
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.constraints import Equality, Inequality

from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError
from surefoot.core.work import checkpoint
from surefoot.scenario.canon.model import HINT, NO_DATA, Model
from surefoot.scenario.canon.problem_data import Form, dense_form
from surefoot.scenario.canon.rewrite import quoted
from surefoot.scenario.canon.tapes.tape import Tape
from surefoot.scenario.canon.templates import CVXPY, Template, Written, sign_of
from surefoot.solvers.cones import NONNEGATIVE, by_row, inequalities, is_linear
from surefoot.solvers.conic import Cone

_DENSE_CELLS, _FEW_ROWS = 400_000, 8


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
    template = Template.of(model)
    assert template.data is not None
    return Shared(template.data.form(template.inputs), *template.data.objective(template.inputs))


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
        self.convex, self._affine = model.convex, None
        tape = model.measure
        if (
            tape
            and tape.differentiable
            and tape.width <= _FEW_ROWS
            and _is_small_affine(model.margins, model.layout.size)
        ):
            self._affine = tape
            return
        self._template = Template.of(model, self._signs(least, most))
        self.convex = self.convex or self._template.convex

    @property
    def quick(self) -> bool:
        """Whether a scenario's rows come without a call to cvxpy."""
        return self._affine is not None or self._template.data is not None

    def forms(self, rows: Floats) -> list[Form]:
        if not len(rows):
            return []
        if self._affine is not None:
            return [tangent_form(self._affine, np.zeros(self._model.layout.size), rows)]
        data = self._model.data_values(rows)
        if self._template.data is not None:
            return [self._template.data.form(self._template.numbers(data))]
        return [self._substituted(each) for each in data]

    def _signs(self, least: Floats, most: Floats) -> list[int]:
        """The sign that each data expression has in every scenario, or 0."""
        signs = []
        for expression, end in zip(self._model.data_expressions, self._ends, strict=True):
            entries, sign = slice(end - expression.size, end), sign_of(expression)
            if not sign and len(least):
                sign = 1 if least[entries].min() >= 0 else -int(most[entries].max() <= 0)
            signs.append(sign)
        return signs

    def _substituted(self, data: Floats) -> Form:
        if (key := data.tobytes()) not in self._known:
            checkpoint()
            pieces = zip(np.split(data, self._ends[:-1]), self._model.data_expressions, strict=True)
            with CVXPY:
                numbers = [(node, cp.Constant(piece.reshape(node.shape))) for piece, node in pieces]
                try:
                    written = Written.of(self._model, True, numbers)
                except ValueError as error:
                    raise InputError(f"A scenario does not fit the constraints: {error}") from None
                self._check_convex(written.constraints)
                self._known[key] = written.compiled().form(NO_DATA)
        return self._known[key]

    def _check_convex(self, constraints: Sequence[Any]) -> None:
        model = self._model
        for written, stated in zip(constraints, model.margin_origins + model.hard, strict=True):
            if not written.is_dcp():
                raise InputError(
                    f"The constraint {quoted(stated)} is not convex in every scenario.{HINT}"
                )


def tangent_form(margins: Tape, x: Floats, rows: Floats) -> Form:
    """The blocks that bound the violation of each of `rows` by its margins' tangents at x."""
    values, subgradients = margins.tangents(x, rows)
    matrix = np.concatenate([subgradients, np.full((*values.shape, 1), -1.0)], axis=2)
    return dense_form(matrix, subgradients @ x - values, inequalities(margins.width), 1)


def is_polyhedral(forms: Sequence[Form]) -> bool:
    return all(is_linear(form.cones).all() for form in forms)
