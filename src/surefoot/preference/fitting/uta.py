"""UTA, UTASTAR and UTADIS: the least total error, then the mean of the extremes of each weight."""

from typing import NamedTuple

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError, SolverError
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.fitting.lp import SLACK, Program
from surefoot.preference.inputs.statements import mentioned
from surefoot.preference.models.assignment_rules import Thresholds
from surefoot.preference.models.base import Revalued
from surefoot.preference.models.encoding import Encoding
from surefoot.proof.forms import Form
from surefoot.proof.logic import Row, Space, condition

# Stands in for "more than 0" in a marginal value's step or a gap between thresholds.
LEAST_STEP = 1e-6


class UtaFit(NamedTuple):
    x: Floats
    error: float
    weight_ranges: list[list[float]]


def uta(compatible: CompatibleSet, method: str, tolerance: float) -> UtaFit:
    """The extremes are over models whose error is within `tolerance` times the least."""
    space, error = compatible.space, 0.0
    if cell := compatible.prover.cell:
        program = _program(compatible, space, cell.rows)
        # Rows on ranks and outranking are strict even where there is a margin.
        program.require([each.form for each in cell.rows if each.strict], LEAST_STEP)
    if not cell or program.most(space.unit) is None:
        program, total = _with_errors(compatible, method)
        if (least := program.most(-total)) is None:
            raise InputError(
                f"No errors on the alternatives' values can meet these statements, so {method} "
                'finds no model: they form a cycle, or the weights conflict. Use "regularised".'
            )
        error = max(0.0 - least[0], 0.0)
        program.require([-total], -error * (1 + tolerance) - SLACK)
    points, ranges = [], list[list[float]]()
    for j in range(len(compatible.table.criteria)):
        ranges.append([])
        for sign in (-1, 1):
            weight = compatible.model.weight(j) * sign
            if (extreme := program.most(weight)) is None:
                raise SolverError("The set of best fits is too thin to find its extremes.")
            ranges[-1].append(sign * extreme[0] + 0.0)
            points.append(program.minimum_norm([(weight, extreme[0] - 10 * SLACK)]))
    x = np.mean(points, axis=0)[: space.size]
    if compatible.rule:
        # An example that sits on its lower threshold must not round into the class below.
        first = sum(compatible.model.blocks)
        x[[first, first + compatible.rule.boundaries]] += np.array([-1, 1]) * LEAST_STEP / 10
    return UtaFit(x, error, ranges)


def _program(compatible: CompatibleSet, space: Space, rows: list[Row]) -> Program:
    program = Program(space, rows)
    steps = [Form.run(j, j + 1) for j in np.flatnonzero(compatible.space.positive).tolist()]
    steps += [each.form for each in space.given if each.strict]
    program.require(steps, min(LEAST_STEP, 0.01 / max(len(steps), 1)))
    return program


def _with_errors(compatible: CompatibleSet, method: str) -> tuple[Program, Form]:
    """Each alternative that a statement names gets an error upwards and, but in UTA, one down."""
    values, size = list(compatible.model.row_values), compatible.space.size
    for a in sorted({a for statement in compatible.statements for a in mentioned(statement)}):
        for sign in (1,) if method == "uta" else (1, -1):
            values[compatible.table.row(a)] += Form.run(size, size + 1) * sign
            size += 1
    model = Revalued(compatible.model, values)
    rule = compatible.classes and Thresholds(model, compatible.classes)
    encoding = Encoding(model, rule or None, compatible.stating.gap)
    rows = [r for each in compatible.statements for r in condition(encoding.formula(each)).rows]
    space = Space(compatible.space.blocks, np.zeros(size, bool), compatible.space.given)
    return _program(compatible, space, rows), Form.run(compatible.space.size, size)
