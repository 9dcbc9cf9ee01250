"""Find which rows bind at an optimum, from a solver's answer or from a neighbouring optimum.

All of this is guessing: only `verify_kkt` accepts an answer.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.work import checkpoint
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.spread import largest
from surefoot.scenario.solve.aggregation import jumps
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.constraint_generation import highest
from surefoot.scenario.solve.restricted import Aggregate
from surefoot.scenario.solve.smoothing import smoothed_newton
from surefoot.scenario.solve.unbounded import NONE
from surefoot.scenario.support.kkt import KKTPoint, saddle, verify_kkt
from surefoot.scenario.support.lagrangian import ZERO, ActiveSet, Common, Linearisation
from surefoot.solvers import tolerances as solver
from surefoot.solvers.guesses.hinges import guess_optimum


@np.errstate(all="ignore")
def polish(problem: CompiledProblem, table: Floats, x: Floats) -> KKTPoint | None:
    """The KKT point for `table` that a solver has placed at x, if it is non-degenerate."""
    if (common := Common.of(problem.model)) is None:
        return None
    # A kink in the cost, as of a 1-norm at a sparse decision, is common and quickly seen.
    if common.curved[0] and jumps(problem, x, lambda point: common.at(point)[1])[0]:
        return None
    margins = problem.margins(x, table)
    band = _band(problem, common, table, margins, _closest(problem, margins, 2 * len(x) + 2))
    tangents, size = band.at(x), problem.scaling.size[: len(x)]
    linear = problem.linear and problem.model.basis is None
    near = np.abs(tangents.subgradients) @ (
        (tol.LINEAR_NEAR if linear else tol.CURVED_NEAR) * size + solver.SUM_ROUNDING * np.abs(x)
    )
    tight = band.equal | (tangents.values >= -near)
    if not np.isfinite(tangents.subgradients.sum() + tangents.gradient.sum()):
        return None
    scaled = (tangents.subgradients[tight] * size).T
    multipliers = np.linalg.lstsq(scaled, -tangents.gradient * size)[0].astype(float)
    active = _narrowed(band, tight, np.zeros(len(tight), bool))
    curvature = active.curvature(x, np.where(active.equal, multipliers, multipliers.clip(0)))
    if (found := verify_kkt(active, x, multipliers, curvature)) or linear:
        return found
    return _search(problem, common, table, x, curvature, close=True)


@np.errstate(all="ignore")
def search_from(problem: CompiledProblem, table: Floats, x: Floats) -> KKTPoint | None:
    """The KKT point for `table`, from a point that is merely near it."""
    if (common := Common.of(problem.model)) is None:
        return None
    band = _band(problem, common, table, problem.margins(x, table), NONE)
    return _search(problem, common, table, x, band.curvature(x, np.zeros(len(band.equal))))


@np.errstate(all="ignore")
def continue_from(problem: CompiledProblem, table: Floats, last: KKTPoint) -> KKTPoint | None:
    """The KKT point for `table`, from that of a neighbouring program."""
    before = last.active
    x, same = last.x, problem.model is before.problem.model
    common = before.common if same else Common.of(problem.model)
    if common is None or len(common.equal) != len(before.common.equal):
        return None
    violated = float(len(last.violated))
    if problem.rho and before.problem.rho:
        violated *= before.problem.rho / problem.rho
    if problem.rho and violated > 2 * len(x) + 20:
        aim = partial(_aim, common, before.certain, last.curvature)
        x = smoothed_newton(problem, table, x, violated, same, aim)
    found = _search(problem, common, table, x, last.curvature)
    # The units are the neighbour's, and suit only a decision of about its size.
    return found if found and 2**-10 < problem.steps(found.x).max() < 2**10 else None


def _aim(common: Common, held: Ints, curvature: Floats, aggregate: Aggregate) -> Floats | None:
    """The best point of a quadratic model, trying first the certain rows that `held` before."""
    assert aggregate.curvature is not None
    x, tight = aggregate.centre, np.zeros(len(common.equal), bool)
    tight[held] = True
    with suppress(np.linalg.LinAlgError):
        for _ in range(3 if common.curved[1:].any() else 1):
            values, subgradients = common.at(x)
            gradient = (
                subgradients[0]
                + aggregate.subgradient
                + aggregate.curvature @ (x - aggregate.centre)
            )
            for _ in range(6):
                matrix = saddle(curvature + aggregate.curvature, subgradients[tight])
                found = np.linalg.solve(matrix, -np.append(gradient, values[tight]))
                step = found[: len(x)]
                wanted = values + subgradients @ step > 0
                wanted[0], wanted[tight] = False, common.equal[tight] | (found[len(x) :] > 0)
                if np.array_equal(tight, tight := wanted):
                    break
            x = x + step
    return None if x is aggregate.centre else x


def _search(
    problem: CompiledProblem,
    common: Common,
    table: Floats,
    x: Floats,
    curvature: Floats,
    close: bool = False,
) -> KKTPoint | None:
    """Solve the tangent program on the closest scenarios, and go on from its answer.

    A start that is known to be `close` gets fewer of them, and fewer rounds.
    """
    count, rounds = (2 * len(x) + 10, 3) if close else (10 * len(x) + 80, 8)
    size, margins = problem.scaling.size[: len(x)], problem.margins(x, table)
    watched, tried = _closest(problem, margins, count), NONE
    for _ in range(rounds):
        checkpoint()
        band = _band(problem, common, table, margins, watched)
        tangents, weights = band.at(x), np.full(len(band.equal), problem.rho or np.inf)
        weights[: len(band.certain)] = np.inf
        cost = tangents.gradient * size + (_nudge(band, tangents, x) if len(tried) else 0)
        scaled = (cost, curvature * np.outer(size, size))
        guess = guess_optimum(
            *scaled, tangents.subgradients * size, tangents.values, weights, band.equal
        )
        if guess is not None:
            moved = x + guess.x * size
            after = problem.margins(moved, table)
            crossed = (largest(after) > 0) != band.aggregated
            crossed[watched] = False
        if guess is None or np.count_nonzero(crossed) > len(watched):
            if len(watched) == len(table) or len(watched) > 50 * count:
                break
            watched = np.union1d(watched, _closest(problem, margins, 3 * len(watched)))
            continue
        if np.count_nonzero(guess.tight) > 2 * len(x) + 2:  # So many ties are always degenerate.
            break
        x, margins = moved, after
        active = _narrowed(band, guess.tight, guess.passed)
        if crossed.any():
            more = np.union1d(np.flatnonzero(crossed), _closest(problem, margins, count // 2))
            watched = np.union1d(watched, more)
        elif found := verify_kkt(active, x, guess.multipliers[guess.tight], curvature):
            return found
        elif np.array_equal(tried, tried := np.r_[0, active.certain, active.places]):
            break
        else:
            watched = _closest(problem, margins, count)
        curvature = active.curvature(x, guess.multipliers[guess.tight])
    return None


def _nudge(band: ActiveSet, tangents: Linearisation, x: Floats) -> Floats:
    """A slight cost on the norm, in the solver's units, to reach the end of a tie."""
    problem, size = band.problem, band.problem.scaling.size[: len(x)]
    pull = problem.model.norm_gradient(x) * size
    usual = np.abs(tangents.subgradients[len(band.certain) :] * size).max(axis=1).mean()
    return np.asarray(tol.TIE_NUDGE * (problem.rho or 0) * usual * pull / (np.abs(pull).max() or 1))


def _closest(problem: CompiledProblem, margins: Floats, count: int) -> Ints:
    """The scenarios whose leading option is nearest to being overtaken."""
    if problem.rho is None:
        return highest(largest(margins), count)
    if margins.shape[1] == 1:
        return highest(-np.abs(margins[:, 0]), count)
    second, first = np.sort(margins, axis=1)[:, -2:].T
    return highest(np.where(first > 0, second.clip(0) - first, first), count)


def _band(
    problem: CompiledProblem, common: Common, table: Floats, margins: Floats, watched: Ints
) -> ActiveSet:
    """All certain rows, and the nearest options of the `watched` scenarios."""
    options = np.column_stack([margins[watched], np.zeros(len(watched))])
    width, every = margins.shape[1], np.arange(len(watched))
    robust = problem.rho is None
    leaders = np.full(len(watched), width) if robust else options.argmax(axis=1)
    gaps = options - options[every, leaders, None]
    gaps[every, leaders] = -np.inf
    chosen = np.zeros(gaps.shape, bool)
    chosen.flat[highest(gaps.ravel(), 2 * len(watched))] = True
    chosen[every, gaps.argmax(axis=1)], chosen[every, leaders] = True, False
    row, option = np.nonzero(chosen)
    aggregated = (largest(margins) > 0) & (not robust)
    aggregated[watched] = False
    option, leader = (np.where(each == width, ZERO, each) for each in (option, leaders[row]))
    certain = np.arange(1, len(common.equal))
    return ActiveSet(problem, common, table, certain, watched[row], option, leader, aggregated)


def _narrowed(band: ActiveSet, tight: Bools, passed: Bools) -> ActiveSet:
    """The `tight` rows alone. An option that has `passed` its leader now leads."""
    shared, scenario = len(band.certain), np.cumsum(band.firsts) - 1
    kept, overtook = tight[shared:], passed[shared:] & (band.problem.rho is not None)
    leaders = band.leaders[band.firsts]
    leaders[scenario[overtook]] = band.options[overtook]
    aggregated = band.aggregated.copy()
    aggregated[band.places[band.firsts]], aggregated[band.places[kept]] = leaders != ZERO, False
    return replace(
        band,
        certain=band.certain[tight[:shared]],
        places=band.places[kept],
        options=band.options[kept],
        leaders=leaders[scenario[kept]],
        aggregated=aggregated,
    )
