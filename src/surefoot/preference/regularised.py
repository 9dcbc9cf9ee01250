"""Fits for noisy evidence, which draw each marginal value towards a straight line.

The parameters keep no fixed total here: a larger one means more confidence in the evidence.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from surefoot.core.arrays import Bools, Floats
from surefoot.core.errors import InputError, SolverError, check_limit
from surefoot.preference.engine import Engine
from surefoot.preference.statements import Example, Importance
from surefoot.proof.clock import tick
from surefoot.proof.forms import Form, dense
from surefoot.proof.logic import FALSE, Formula, condition
from surefoot.proof.prover import Prover
from surefoot.solvers.conic import Cone, solve_conic
from surefoot.solvers.outcome import Outcome, Status

MOST_PARAMETERS = 3_000
# Precisions of the prior, on the scale of log-odds: those tried for a bend, and of any parameter.
STRAIGHTNESSES, RIDGE = (50.0, 5.0, 0.5), 0.01
# A prior that allows more bending must make the evidence this much likelier, in log-odds.
CONVINCING = 3.0
# A statement this close to its margin counts as on it.
NEAR = 1e-3


class _Fitting:
    """What does not depend on the evidence: the penalty, and the rows that must hold."""

    def __init__(self, engine: Engine, hard: Sequence[Formula] = ()) -> None:
        space, (low, high) = engine.space, engine.model.span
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
        for shape in engine.model.shapes:
            if shape.stop > shape.start:
                own = slice(shape.start, shape.stop)
                self._bends[own, own] = np.diag(1 / shape.widths) - 1
        if (exchanges := engine.model.exchanges) is not None:
            self._bends[exchanges[:, :2], exchanges[:, :2]] = 1

    def penalty(self, straightness: float) -> Floats:
        return RIDGE * np.eye(self.size) + straightness * self._bends

    def rows(self, forms: Sequence[Form]) -> Floats:
        return dense(forms, self.size) / self.span

    def solve(self, quadratic: Any, cost: Floats, more: Any = None, total: float = 0) -> Outcome:
        """`more` is further rows and their floors; the unit is `total`, or else at least 1."""
        tick()
        matrix = sparse.vstack([sparse.csr_array(self.equal), self.unit, self.above], "csr")
        matrix.resize(matrix.shape[0], len(cost))
        floors = np.zeros(matrix.shape[0])
        floors[len(self.equal)] = total or 1
        if more is not None:
            matrix, floors = sparse.vstack([matrix, more[0]]), np.append(floors, more[1])
        fixed = len(self.equal) + bool(total)
        cones = [Cone("zero", fixed), Cone("nonnegative", len(floors) - fixed)]
        outcome = solve_conic(cost, -matrix, -floors, cones, quadratic, accept=1e-8)
        if outcome.status is not Status.OPTIMAL:
            raise SolverError(f"The fit failed: its program is {outcome.status.value}.")
        return outcome


def likeliest(engine: Engine) -> Floats:
    """Ordinal logistic regression over the model; only statements on weights are exact."""
    paired = list(zip(engine.statements, engine.prover.conditions, strict=True))
    hard = [
        f
        for s, f in zip(engine.statements, engine.formulas, strict=True)
        if isinstance(s, Importance)
    ]
    fitting, forms, widths = _Fitting(engine, hard), [], []
    for statement, own in paired:
        if isinstance(statement, Example):
            rows = condition(engine.concluding.formula(statement)).rows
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
    return engine.space.normalised(_modal(engine, np.maximum(x, 0)))


def _newton(
    fitting: _Fitting, leads: Floats, gaps: Floats, penalty: Floats, x: Floats
) -> tuple[Floats, float]:
    """The likeliest model under one prior, and Laplace's estimate of that prior's log evidence.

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


def _modal(engine: Engine, x: Floats) -> Floats:
    """Move each threshold to where the likeliest class changes, which is right most often."""
    if not engine.rule:
        return x
    own = slice(sum(engine.model.blocks), sum(engine.space.blocks))
    total = x[own].sum()
    grid = np.linspace(0, total, 20_001)[1:-1]
    beyond = expit(grid[:, None] - x[own].cumsum()[:-1])
    likeliest = -np.diff(beyond, axis=1, prepend=1, append=0)
    shares = np.bincount(likeliest.argmax(axis=1), minlength=beyond.shape[1] + 1) + 0.01
    x[own] = total * shares / shares.sum()
    return x


def with_slacks(engine: Engine) -> tuple[Floats, Bools]:
    """The relaxed program, with one slack a statement; and the statements that it rests on.

    The penalty is strictly convex, so the answer is unique. The unit is scaled to a margin of 1.
    """
    fitting = _Fitting(engine)
    formulas = [engine.concluding.formula(each) for each in engine.statements]
    rows = [(k, r.form) for k, own in enumerate(formulas) for r in condition(own).rows]
    owners, count = np.array([k for k, _ in rows], np.int64), len(formulas)
    leads = fitting.rows([form for _, form in rows])
    slacks = sparse.eye_array(count, format="csr")
    more = sparse.block_array([[None, slacks], [sparse.csr_array(leads), slacks[owners]]])
    assert engine.settings.margin is not None
    outcome = fitting.solve(
        sparse.block_diag([fitting.penalty(1.0), sparse.csr_array((count, count))]),
        np.append(np.zeros(fitting.size), np.ones(count)),
        (more, np.append(np.zeros(count), np.ones(len(rows)))),
        fitting.span / float(engine.settings.margin),
    )
    x, duals = outcome.x[: fitting.size], outcome.row_duals[len(outcome.row_duals) - len(rows) :]
    resting = np.array([own is FALSE for own in formulas], bool)
    resting[owners[(leads @ x <= 1 + NEAR) | (duals > NEAR**2)]] = True
    return engine.space.normalised(np.maximum(x, 0)), resting
