"""DC dispatch with reserves and line limits, beside constraint generation written in cvxpy."""

import sys
from functools import partial

import cvxpy as cp
import numpy as np

from benchmarks.field.grids import CASES, Dispatch, published_grid, random_grid
from benchmarks.harness import Row, same_optimum, timed

BESIDE = "adding each row's worst scenario in a cvxpy loop"
MISS = 1e-6  # In MW: the loop adds no row that is violated by less.
TRAITS = {"affine": "affine policy", "quadratic": "quadratic costs", "two_sided": "two-sided rows"}

# Buses (150: a random grid), farms, scenarios, rho times that count, and the kind of dispatch.
SETTINGS = [
    (118, 10, 2_000, None, {}),
    (118, 20, 20_000, None, {}),
    (300, 10, 2_000, None, {}),
    (300, 30, 20_000, None, {}),
    (150, 20, 5_000, None, {"two_sided": True}),
    (300, 20, 10_000, None, {"quadratic": True}),
    (118, 10, 2_000, 20_000, {}),
    (300, 10, 2_000, 20_000, {}),
    (150, 20, 2_000, 40_000, {}),
    (118, 10, 2_000, None, {"affine": True}),
    (118, 30, 20_000, None, {"affine": True}),
    (300, 10, 5_000, None, {"affine": True}),
]


def ours(grid, errors, rho, **kind):
    dispatch = Dispatch(grid, **kind)
    return dispatch.program().solve({dispatch.error: errors}, rho).objective


def by_loop(grid, errors, rho, **kind):
    """One vectorised constraint holds all the pairs of a row and a scenario that were added.

    It knows the model: it starts with every reserve row in the two most extreme scenarios.
    If relaxed, each round also adds the worst row of the most violated scenarios, ever more.
    """
    model = Dispatch(grid, **kind)
    lines, units = grid.by_unit.shape
    # Each row is `by_output @ output + by_change @ change + by_error @ error - room <= 0`.
    by_change = np.vstack([grid.by_unit, -grid.by_unit, np.eye(units), -np.eye(units)])
    by_output = by_change * (np.arange(len(by_change)) < 2 * lines)[:, None]
    by_error = np.vstack([grid.by_farm, -grid.by_farm, np.zeros((2 * units, errors.shape[1]))])
    room = cp.hstack([grid.limit - grid.base, grid.limit + grid.base, model.up, model.down])
    total = errors.sum(axis=1)
    row = 2 * lines + np.arange(2 * units)
    scenario = np.repeat([total.argmin(), total.argmax()], units)
    while True:
        held, place = np.unique(scenario, return_inverse=True)
        if model.affine:
            change = cp.sum(cp.multiply(by_change[row] @ model.policy, errors[scenario]), axis=1)
        else:
            change = (by_change[row] * total[scenario, None]) @ model.policy
        known = np.einsum("ij,ij->i", by_error[row], errors[scenario])
        excess = by_output[row] @ model.output - change + known - room[row]
        slack = cp.Variable(len(held), nonneg=True)
        cost, cuts = (model.cost + rho * cp.sum(slack), slack[place]) if rho else (model.cost, 0)
        problem = cp.Problem(cp.Minimize(cost), [*model.certain, excess <= cuts])
        problem.solve(cp.CLARABEL if kind.get("quadratic") else cp.HIGHS)
        slopes = by_error - by_change @ model.policy.value.reshape(units, -1)
        margins = slopes @ errors.T
        margins += (by_output @ model.output.value - room.value)[:, None]
        if rho:
            margins[:, held] -= slack.value
        margins[row, scenario] = 0
        worst = margins.argmax(axis=1)
        more = np.flatnonzero(margins[np.arange(len(worst)), worst] > MISS)
        if not len(more):
            return problem.value
        row, scenario = np.append(row, more), np.append(scenario, worst[more])
        if rho:
            excess = margins.max(axis=0)
            most = np.argsort(-excess)[: max(2 * len(held), 50)]
            most = most[excess[most] > MISS]
            row, scenario = (
                np.append(row, margins[:, most].argmax(axis=0)),
                np.append(scenario, most),
            )


def instance(buses, farms, count, load, seed=0):
    grid = (random_grid if buses == 150 else published_grid)(buses, farms, seed)
    return grid, grid.errors(count, seed), load and load / count


def rows():
    for solve in (ours, by_loop):  # Imports.
        solve(*instance(150, 3, 100, None))
    for buses, farms, count, load, kind in SETTINGS:
        if buses != 150 and not CASES.exists():
            print(f"The {buses}-bus case is not beside this checkout: skipped.", file=sys.stderr)
            continue
        given, repeats = instance(buses, farms, count, load), 1 if load or "affine" in kind else 5
        (mine, found), (theirs, expected) = (
            timed(partial(solve, *given, **kind), repeats) for solve in (ours, by_loop)
        )
        same_optimum(found, expected)
        traits = ["relaxed"] * bool(load) + [TRAITS[each] for each in kind]
        work = ", ".join([f"Dispatch, {buses} buses, {farms} farms, N = {count:,}", *traits])
        yield Row(work, BESIDE, mine, theirs, 2)
