"""Batches of small programs, against SciPy's solver on one at a time."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

from surefoot.solvers.cones import ZERO, by_row
from surefoot.solvers.conic import Cone
from surefoot.solvers.two_stage import batch as module
from surefoot.solvers.two_stage.batch import Batch


def random_batch(seed, count=8, whole=0):
    """Small whole entries make ties. Some columns are free, and some programs infeasible."""
    rng = np.random.default_rng(seed)
    size, equal, height = rng.integers(3, 8), rng.integers(0, 2), rng.integers(1, 8)
    rows = rng.integers(-3, 4, (height, size)) * (rng.random((height, size)) < 0.6)
    sides = rng.random(2 * size) < 0.8
    sides[:whole] = sides[size : size + whole] = True
    bounds = np.vstack([np.eye(size), -2 * np.eye(size)])[sides]
    matrices = np.tile(np.vstack([rows, bounds]), (count, 1, 1))
    matrices *= rng.integers(0, 3, matrices.shape) ** (seed % 3 == 0 and not whole)
    limits = rng.integers(-1, 7, matrices.shape[:2]) + seed % 2 * rng.random(matrices.shape[:2])
    cones = by_row([Cone("zero", equal), Cone("nonnegative", matrices.shape[1] - equal)])
    row, column = np.nonzero(matrices.any(axis=0))
    batch = Batch(row, column, matrices[:, row, column], limits, cones, size, np.arange(whole))
    return batch, matrices, rng.integers(-2, 3, (2, size)).astype(float)


def reference(batch, matrix, limits, costs):
    """The least of each cost in turn: inf if there is no point, and -inf if there is no end."""
    rows = [
        LinearConstraint(matrix, np.where(batch.cones["kind"] == ZERO, limits, -np.inf), limits)
    ]
    whole, least = np.isin(np.arange(batch.size), batch.integer), []
    for cost in (np.zeros(batch.size), *costs):
        found = milp(
            cost,
            integrality=whole,
            bounds=(-np.inf, np.inf),
            constraints=rows,
            options={"presolve": False},
        )
        if not found.success:
            return np.full(len(costs), -np.inf if least else np.inf)
        least.append(found.fun)
        rows.append(LinearConstraint(cost, ub=found.fun + 1e-9))
    return np.array(least[1:])


@pytest.mark.parametrize("seed", range(24))
def test_multipliers_prove_each_verdict(seed):
    batch, matrices, costs = random_batch(seed, 40)
    found = batch.vertices(costs[None, :1])
    slack = batch.limits - matrices @ found.points[..., None] @ np.ones(1)
    pull, value = (
        np.einsum("sr,src->sc", found.duals, matrices),
        (found.duals * batch.limits).sum(1),
    )
    equal, best, none = batch.cones["kind"] == ZERO, found.optimal, found.infeasible
    assert (found.duals[:, ~equal] > -1e-9).all()
    assert (slack[best] > -1e-9).all() and np.allclose(slack[best][:, equal], 0)
    assert np.allclose(pull[best], -costs[0])
    assert np.allclose(-value[best], found.points[best] @ costs[0])
    assert np.allclose(pull[none], 0) and (value[none] < 0).all()
    for at in np.flatnonzero(~best & ~none)[:2]:
        assert reference(batch, matrices[at], batch.limits[at], costs[:1])[0] == -np.inf


@pytest.mark.parametrize("whole", [0, 3])
@pytest.mark.parametrize(
    "seeds", [range(6), pytest.param(range(6, 220), marks=pytest.mark.long)], ids=["few", "many"]
)
def test_costs_are_least_in_turn(seeds, whole):
    for seed in seeds:
        batch, matrices, costs = random_batch(seed, 5, whole)
        found = batch.vertices(costs[None])
        for at, matrix in enumerate(matrices):
            least = reference(batch, matrix, batch.limits[at], costs)
            if found.optimal[at]:
                assert costs @ found.points[at] == pytest.approx(least, abs=1e-4)
            elif found.infeasible[at]:
                assert least[0] == np.inf
            else:
                relaxed = replace(batch, integer=batch.integer[:0])
                assert reference(relaxed, matrix, batch.limits[at], costs)[0] == -np.inf


def test_large_programs_get_the_same_costs_from_highs(monkeypatch):
    batch, _, costs = random_batch(1, 60)
    batch = batch[batch.vertices(costs[None]).optimal]
    expected = batch.minimise(costs) @ costs.T
    monkeypatch.setattr(module, "_MOST_GENERAL", -1)
    assert len(batch) > 10 and not batch.small
    assert batch.minimise(costs) @ costs.T == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("big", [1e3, 1e6, 1e9])
def test_a_big_m_does_not_leak(big):
    """Least z with need <= y <= big z."""
    need = np.array([0, 1e-3, 1, 0, 50])
    values = np.tile([1, -big, -1, -1, 1], (5, 1))
    limits = np.c_[0 * need, -need, 0 * need, np.ones(5)]
    pattern = np.array([0, 0, 1, 2, 3]), np.array([0, 1, 0, 1, 1])
    batch = Batch(*pattern, values, limits, by_row([Cone("nonnegative", 4)]), 2, np.array([1]))
    assert batch.minimise(np.array([[0.0, 1]]))[:, 1].tolist() == [0, 1, 1, 0, 1]
