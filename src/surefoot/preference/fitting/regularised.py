"""Fits for noisy evidence, which draw each marginal value towards a straight line.

The parameters keep no fixed total here: a larger one means more confidence in the evidence.
"""

import logging
from collections.abc import Sequence

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit

from surefoot.core.active_set import HingeProgram, minimise
from surefoot.core.arrays import Bools, Floats
from surefoot.core.errors import InputError, SolverError, check_limit
from surefoot.core.kkt import ROUNDING, Conditions, verify
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.inputs.statements import Example, Importance
from surefoot.preference.scoring.grading import Noise
from surefoot.proof.clock import tick
from surefoot.proof.forms import Form, dense
from surefoot.proof.logic import Formula, condition
from surefoot.proof.prover import Prover
from surefoot.solvers.conic import Cone, solve_conic
from surefoot.solvers.outcome import Outcome, Status

_log = logging.getLogger(__name__)

MOST_PARAMETERS = 3_000
# Precisions of the prior, on the scale of log-odds: those tried for a bend, and of any parameter.
STRAIGHTNESSES, RIDGE = (50.0, 5.0, 0.5), 0.01
# A prior that allows more bending must make the evidence this much likelier, in log-odds.
CONVINCING = 3.0
LEAST_GAP = 1e-6


class _Fitting:
    """What does not depend on the evidence: the penalty, and the rows that must hold."""

    def __init__(self, compatible: CompatibleSet, hard: Sequence[Formula] = ()) -> None:
        space, (low, high) = compatible.space, compatible.model.span
        check_limit("parameters in a fit to noisy evidence", space.size, MOST_PARAMETERS)
        self.size, self.span = space.size, float(high - low)
        if (cell := Prover(space, hard).cell) is None:
            raise InputError("The statements on weights and interactions conflict. Withdraw one.")
        self.start = space.normalised(cell.point.x[0, :-1])
        unit = dense([space.unit], self.size)
        self.equal, self.unit = dense(space.ties, self.size), sparse.csr_array(unit)
        given = dense((each.form for each in [*space.given, *cell.rows]), self.size)
        least = 1e-6 * space.positive[:, None] * unit
        self.above = sparse.csr_array(np.vstack([np.eye(self.size) - least, given]))
        self._bends = np.zeros((self.size, self.size))
        for shape in compatible.model.shapes:
            if shape.stop > shape.start:
                own = slice(shape.start, shape.stop)
                self._bends[own, own] = np.diag(1 / shape.widths) - 1
        if (exchanges := compatible.model.exchanges) is not None:
            self._bends[exchanges[:, :2], exchanges[:, :2]] = 1

    def penalty(self, straightness: float) -> Floats:
        return RIDGE * np.eye(self.size) + straightness * self._bends

    def rows(self, forms: Sequence[Form]) -> Floats:
        return dense(forms, self.size) / self.span

    def solve(self, quadratic: Floats, cost: Floats) -> Outcome:
        """The unit is at least 1."""
        tick()
        matrix = sparse.vstack([sparse.csr_array(self.equal), self.unit, self.above], "csr")
        fixed, floors = len(self.equal), np.zeros(matrix.shape[0])
        floors[fixed] = 1
        cones = [Cone("zero", fixed), Cone("nonnegative", len(floors) - fixed)]
        outcome = solve_conic(cost, -matrix, -floors, cones, quadratic, accept=1e-8)
        if outcome.status is not Status.OPTIMAL:
            raise SolverError(f"The fit failed: its program is {outcome.status.value}.")
        return outcome


def map_estimate(compatible: CompatibleSet) -> Floats:
    """Ordinal logistic regression over the model; only statements on weights are exact."""
    paired = list(zip(compatible.statements, compatible.prover.conditions, strict=True))
    hard = [
        f
        for s, f in zip(compatible.statements, compatible.formulas, strict=True)
        if isinstance(s, Importance)
    ]
    fitting, forms, widths = _Fitting(compatible, hard), [], []
    for statement, own in paired:
        if isinstance(statement, Example):
            rows = condition(compatible.concluding.formula(statement)).rows
            forms += [each.form for each in rows]
            widths += [rows[0].form + rows[1].form] if len(rows) == 2 else []
        elif not isinstance(statement, Importance):
            forms += [each.form for each in own.rows]
    leads, gaps = fitting.rows(forms), fitting.rows(widths)
    x, best = fitting.start, -np.inf
    for straightness in STRAIGHTNESSES:
        trial, evidence = _newton(fitting, leads, gaps, fitting.penalty(straightness), x)
        if evidence > best + CONVINCING:
            x, best = trial, evidence
    return compatible.space.normalised(_modal(compatible, np.maximum(x, 0)))


def _newton(
    fitting: _Fitting, leads: Floats, gaps: Floats, penalty: Floats, x: Floats
) -> tuple[Floats, float]:
    """The MAP estimate under one prior, and Laplace's estimate of that prior's log evidence.

    A lead should be positive; a gap is the width of a class that holds an example.
    """

    def loss(x: Floats) -> float:
        if (gaps @ x <= 0).any():
            return np.inf
        inside = -np.log(-np.expm1(-gaps @ x)).sum()
        return float(np.logaddexp(0, -leads @ x).sum() + inside + x @ penalty @ x / 2)

    for _ in range(100):
        wrong, odds = expit(-leads @ x), 1 / np.expm1(gaps @ x)
        slope = penalty @ x - wrong @ leads - odds @ gaps
        bend = (
            penalty + (leads.T * wrong * (1 - wrong)) @ leads + (gaps.T * odds * (1 + odds)) @ gaps
        )
        step, before = fitting.solve(bend, slope - bend @ x).x - x, loss(x)
        while loss(x + step) > before and abs(step).max() > 1e-12:
            step /= 2
        x = x + step
        if before - loss(x) < 1e-8 * (1 + before):
            break
    return x, float(np.linalg.slogdet(penalty)[1] - np.linalg.slogdet(bend)[1]) / 2 - loss(x)


def _modal(compatible: CompatibleSet, x: Floats) -> Floats:
    """Move each threshold to where the likeliest class changes, which is right most often."""
    if not compatible.rule:
        return x
    own = slice(sum(compatible.model.blocks), sum(compatible.space.blocks))
    total = x[own].sum()
    moved = np.clip(Noise(1.0, x[own].cumsum()[:-1]).thresholds(None), 0, total)
    gaps = np.diff(moved, prepend=0, append=total) + LEAST_GAP * total
    x[own] = total * gaps / gaps.sum()
    return x


def with_slacks(compatible: CompatibleSet) -> tuple[Floats, Bools]:
    """The relaxed program, with one slack a statement; and the statements that it rests on.

    The penalty is strictly convex, so the answer is unique. The unit is scaled to a margin of 1.
    """
    fitting = _Fitting(compatible)
    assert compatible.settings.margin is not None
    total = fitting.span / float(compatible.settings.margin)
    program = _relaxed(compatible, fitting, total)
    x, multipliers = minimise(program, 1.0, total * fitting.start, _guess(program))
    model = compatible.space.normalised(np.maximum(x, 0))
    return model, _resting(program, total * model, multipliers)[~program.hard]


def _relaxed(compatible: CompatibleSet, fitting: _Fitting, total: float) -> HingeProgram:
    """One row a statement, whose sides are the leads that it needs; then the model's own rows."""
    stated = [condition(compatible.concluding.formula(each)).rows for each in compatible.statements]
    places = [(side, k) for k, own in enumerate(stated) for side in range(len(own))]
    sides, owners = np.array(places, np.int64).reshape(-1, 2).T
    shape = sides.max(initial=0) + 1, len(stated)
    normals, limits = np.zeros((*shape, fitting.size)), np.full(shape, np.inf)
    normals[sides, owners] = -fitting.rows([each.form for own in stated for each in own])
    limits[sides, owners] = -1
    cost, hard = np.zeros(fitting.size), np.zeros(len(stated), bool)
    equal = np.vstack([fitting.equal, fitting.unit.toarray()])
    levels, above = np.append(np.zeros(len(fitting.equal)), total), fitting.above.toarray()
    return HingeProgram(fitting.penalty(1.0), cost, normals, limits, hard).with_constraints(
        np.vstack([equal, -equal, -above]), np.r_[levels, -levels, np.zeros(len(above))]
    )


def _guess(program: HingeProgram) -> Floats | None:
    """Clarabel's answer, which saves the active-set method most of its steps."""
    tick()
    sides, rows = np.nonzero(np.isfinite(program.limits))
    slacks = -sparse.eye_array(len(program.hard), format="csr")[:, ~program.hard]
    count = slacks.shape[1]
    blocks = [[program.normals[sides, rows], slacks[rows]], [None, -sparse.eye_array(count)]]
    limits = np.append(program.limits[sides, rows], np.zeros(count))
    cost = np.append(program.cost, np.ones(count))
    quadratic = sparse.block_diag([program.hessian, sparse.csr_array((count, count))])
    cones = [Cone("nonnegative", len(limits))]
    try:
        found = solve_conic(cost, sparse.block_array(blocks), limits, cones, quadratic)
    except SolverError as error:
        _log.info("%s The fit starts without a guess.", error)
        return None
    return found.x[: len(program.cost)] if found.status is Status.OPTIMAL else None


def _resting(program: HingeProgram, x: Floats, multipliers: Floats) -> Bools:
    """Check the model that is returned against the statements; the rows that it may rest on."""
    conditions = Conditions(
        price=1.0,
        excess=program.excess(x),
        multipliers=multipliers,
        normals=program.normals[:, multipliers.sum(axis=0) > 0],
        gradient=program.hessian @ x,
        curvature=linalg.cholesky(program.hessian),
        hard=program.hard,
        rounding=ROUNDING * abs(x).sum(),
        least_cost=float(x @ program.hessian @ x) / 2,
    )
    return verify(conditions).counts
