"""The gate: the one check that stands between any route and a certificate.

It works on the user's own expressions, variables and units. From the solver it takes only claims:
a point, a set of scenarios, and multipliers. That the multipliers have the right signs and ranges
is checked where they are found.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.core.work import in_threads
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.model import NO_DATA, Model
from surefoot.scenario.canon.problem_data import Form
from surefoot.scenario.canon.rewrite import quoted
from surefoot.scenario.canon.tapes.tape import Tape
from surefoot.scenario.data.source import Scenarios
from surefoot.scenario.data.spread import finite, largest
from surefoot.scenario.gate.checker import ViolationChecker
from surefoot.scenario.gate.dual_bound import (
    LagrangianBound,
    Multipliers,
    lagrangian_bound,
    own_residual,
)
from surefoot.scenario.gate.tolerance import argument_sizes, plain_steps, response, term_sizes
from surefoot.scenario.gate.variation import Variation, passed_steps


class RejectedError(SolverError):
    """A claim that the gate did not let through."""


class UnmetError(RejectedError):
    """The point breaks a constraint that it must meet."""


class GapError(RejectedError):
    """The objective is not near enough to its dual bound."""


class UncountedError(RejectedError):
    """A scenario outside the support set is violated, or is on the boundary where none may be."""


@dataclass(frozen=True, eq=False)
class Claim:
    """That the checker's decision is optimal, and that it violates no scenario outside `support`.

    If `exclusive`, no other scenario is on the boundary either. `variation` is that of some
    `typical` scenarios, and `certain` is the conic form of the certain constraints.
    """

    checker: ViolationChecker
    rho: float | None
    support: Ints
    exclusive: bool
    multipliers: Multipliers
    variation: Variation
    typical: Floats
    linear: bool
    certain: Form


@dataclass(frozen=True, eq=False)
class Verified:
    """What the gate found. `violation` is the total amount in the `violated` scenarios."""

    cost: float
    violated: Ints
    violation: float
    certain_residual: float
    scenario_residual: float
    gap: float
    stationarity: float


@dataclass(frozen=True, eq=False)
class _Census:
    """Scenarios by number: those on the boundary or past it, and those past it."""

    near: Ints
    violated: Ints
    violation: float
    residual: float


def verify(claim: Claim, scenarios: Scenarios) -> Verified:
    """Raises `RejectedError` unless the claim holds."""
    (verdict,) = verify_all([claim], scenarios)
    if isinstance(verdict, RejectedError):
        raise verdict
    return verdict


def verify_all(claims: Sequence[Claim], scenarios: Scenarios) -> list[Verified | RejectedError]:
    """Check several claims in one pass over the scenarios."""
    if not claims:
        return []
    parts = scenarios.map(
        partial(_censuses, [each.checker for each in claims]), "Checking scenarios"
    )
    verdicts: list[Verified | RejectedError] = []
    for claim, censuses in zip(claims, zip(*parts, strict=True), strict=True):
        try:
            verdicts.append(_verified(claim, censuses))
        except RejectedError as rejection:
            verdicts.append(rejection)
    return verdicts


def _censuses(checkers: Sequence[ViolationChecker], start: int, rows: Floats) -> list[_Census]:
    def census(checker: ViolationChecker) -> _Census:
        near, margins, scores = checker.near(rows)
        past, worst = scores > 1, largest(margins)
        if checker.model.measure is None:
            worst[past] = checker.excess(rows[near[past]]).clip(0)
        residual = float(worst[~past].max(initial=0))
        return _Census(start + near, start + near[past], float(worst[past].sum()), residual)

    return in_threads(census, checkers)


def _verified(claim: Claim, parts: Sequence[_Census]) -> Verified:
    violated = np.concatenate([part.violated for part in parts])
    if claim.exclusive:
        counted = np.array_equal(np.concatenate([part.near for part in parts]), claim.support)
    else:
        counted = bool(np.isin(violated, claim.support, assume_unique=True).all())
    if not counted:
        raise UncountedError("a scenario outside the support set is not clearly satisfied")
    violation = sum(part.violation for part in parts)
    if len(violated) and (claim.rho is None or not np.isfinite(violation)):
        raise UnmetError(f"scenario {violated[0]} (counting from 0) is not met")
    if claim.variation.blurred:
        raise RejectedError("the differences between the scenarios are lost in rounding")
    responses = claim.variation.responses()
    model, x = claim.checker.model, claim.checker.x
    cost, residual = check_certain(model, x, claim.certain, responses, claim.linear)
    gap, stationarity = _check_optimal(claim, cost, (claim.rho or 0) * violation, responses)
    worst = max(part.residual for part in parts)
    return Verified(cost, violated, violation, residual, worst, gap, stationarity)


def check_certain(
    model: Model, x: Floats, form: Form, responses: Floats, linear: bool
) -> tuple[float, float]:
    """The cost, and the largest violation of a certain constraint or a bound, of that `form`."""
    integers = x[model.layout.integer]
    if not np.isfinite(x).all() or (integers != integers.round()).any():
        raise RejectedError("a variable is undefined, or is not a whole number where it must be")
    values = model.common.values(x, NO_DATA)
    if not np.isfinite(values[0, 0]):
        raise UnmetError("the decision is outside the domain of an atom")
    residuals = np.where(model.equal, np.abs(values[0]), values[0])
    residuals[0] = 0
    if not (residuals <= 0).all():
        allowed = tol.SUM_ROUNDING * term_sizes(model.common, x, NO_DATA, values, trials=6)[0]
        if not (residuals <= allowed).all():
            allowed += _certain_accuracy(model.common, x, form, values, responses, linear)
            if (broken := ~(residuals <= allowed)).any():
                at = int(broken.argmax())
                raise UnmetError(
                    f"{quoted(model.common_origin(at))} is missed by {residuals[at]:.3g}"
                )
    return float(values[0, 0]), float(residuals.max())


def _certain_accuracy(
    tape: Tape, x: Floats, form: Form, values: Floats, responses: Floats, linear: bool
) -> Floats:
    """A small share of what the data's spread and the curved atoms' arguments add to each row."""
    accuracy = tol.LINEAR_CERTAIN if linear else tol.CURVED_CERTAIN
    steps, reached = np.full(len(x) + form.own, np.inf), np.flatnonzero(responses[: len(x)])
    steps[reached] = 1 / responses[reached]
    steps = passed_steps(form, np.ones(len(form.row), bool), np.zeros(len(form.cones)), steps)
    steps = np.where(np.isinf(steps[: len(x)]), plain_steps(x), np.minimum(steps[: len(x)], abs(x)))
    signs = np.cos(np.arange(6 * len(x)) ** 2).reshape(6, -1)
    moved = finite(tape.values(x + accuracy * steps * signs, np.zeros((6, 0))) - values)
    curved = accuracy * argument_sizes(tape, x, NO_DATA, values)[0]
    return np.asarray(np.abs(moved).max(axis=0) + curved)


def _check_optimal(
    claim: Claim, cost: float, penalty: float, responses: Floats
) -> tuple[float, float]:
    """The duality gap, and the largest derivative of the Lagrangian as a share of the forces in it.

    With integer variables, it shows that the others are best for their values.
    """
    checker, variation = claim.checker, claim.variation
    model, x = checker.model, checker.x
    bound = lagrangian_bound(model, x, claim.rho, claim.multipliers, checker.tolerance, variation)
    objective, bound.scale = cost + penalty, bound.scale + penalty
    allowed, gap = (
        _allowed_gap(claim, bound, responses) + tol.ROUNDING * abs(objective),
        objective - bound.value,
    )
    if not model.linear_cost or not abs(gap) <= allowed:
        values = model.common.values(x, NO_DATA)
        allowed += tol.SUM_ROUNDING * term_sizes(model.common, x, NO_DATA, values)[0, 0]
        allowed += tol.TIE * argument_sizes(model.common, x, NO_DATA, values)[0, 0]
    if not abs(gap) <= allowed:
        raise GapError(f"its objective is {gap:.3g} from the dual bound")
    size, forces = len(x), bound.forces + bound.scale * responses
    subgradients = np.abs(bound.subgradient)
    subgradients[size:] -= tol.ROUNDING * bound.forces[:size] @ np.abs(variation.directions)
    # Without a cost, a derivative that gains nothing over the length of its variable is mere noise.
    lengths = np.divide(1, responses, np.zeros(len(subgradients)), where=responses > 0)
    lengths[:size] = np.maximum(lengths[:size], np.abs(x))
    subgradients[(subgradients * lengths <= allowed) & (bound.costly == 0)] = subgradients[
        model.layout.integer
    ] = 0
    subgradients[size:][variation.directions[model.layout.integer].any(axis=0)] = 0
    worst = float(np.max(subgradients / np.where(forces > 0, forces, 1), initial=0))
    if blocks := claim.multipliers.blocks:
        worst = max(worst, own_residual(model, blocks, variation, allowed / tol.GAP))
    # Where the program curves, the rounding of x alone turns the gradient, at no real loss.
    turned = tol.ROUNDING_TURN * bound.rounding / bound.scale if bound.scale else 0.0
    most = tol.CURVED_STATIONARITY + min(turned, tol.MOST_TURN)
    if not worst <= (tol.LINEAR_STATIONARITY if claim.linear else most):
        raise RejectedError(f"its KKT residual is {worst:.3g}")
    return gap, worst


def _allowed_gap(claim: Claim, bound: LagrangianBound, responses: Floats) -> float:
    scale, rounding = bound.scale, 2 * bound.rounding
    if claim.variation.exact or scale <= tol.TIE * bound.terms:
        scale += bound.curved + _step_cost(claim, bound, responses)
    else:
        # Huge multipliers that cancel make a bound too rough to show anything. They excuse no gap.
        rounding = min(rounding, 2 * scale / tol.RESOLUTION)
    floor = tol.GAP_FLOOR * bound.terms
    if floor > tol.MOST_GAP * scale:
        # An offset in the cost excuses only its rounding. A cost that an outlier drove up is real.
        real = tol.MOST_GAP * scale + tol.GAP * bound.room
        floor = min(floor, real + 2 * tol.ROUNDING * bound.terms)
    return tol.GAP * scale + floor + rounding


def _step_cost(claim: Claim, bound: LagrangianBound, responses: Floats) -> float:
    """What it would cost to miss x by the data's spread: the yardstick where x leaves rows none."""
    model, x = claim.checker.model, claim.checker.x
    steps = np.divide(1, responses[: len(x)], plain_steps(x), where=responses[: len(x)] > 0)
    change = abs(model.cost_at(x + tol.GAP * steps) - model.cost_at(x)) / tol.GAP
    total = change if np.isfinite(change) else 0.0
    if model.measure is not None:
        values = model.measure.values(x, claim.typical)
        moved = response(model.measure, x, claim.typical, values, x_step=tol.RESOLUTION * steps)
        total += abs(bound.load) * float(moved.max()) / tol.RESOLUTION
    return total
