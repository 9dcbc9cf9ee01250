"""Textbook models with their certificates, beside a loop that adds the worst scenarios by hand.

Both sides build their model inside the timing. The loop gets its quickest solver and batch.
"""

import itertools
from functools import partial

import cvxpy as cp
import numpy as np

import surefoot as sf
from benchmarks.field.textbook import MODELS
from benchmarks.harness import Row, same_optimum, timed

COUNTS = (1_000, 10_000)
MET = 1e-6


def ours(kind, rows):
    model, scenario = kind(), cp.Parameter(kind.shape)
    program = sf.ScenarioProgram(cp.Minimize(model.cost), model.uncertain(scenario), model.certain)
    return program.solve({scenario: rows}).objective


def by_loop(kind, rows, solver, batch):
    """Add, for each row of the constraints, its `batch` most violated scenarios."""
    model = kind()
    chosen = np.zeros((len(rows), model.width), bool)
    chosen[: max(batch, model.enough)] = True
    while True:
        at, entries = np.nonzero(chosen)
        constraints = [*model.picked(rows[at], entries), *model.certain]
        problem = cp.Problem(cp.Minimize(model.cost), constraints)
        problem.solve(solver)
        margins = np.where(chosen, 0, model.margins(rows))
        worst = np.argpartition(margins, -batch, axis=0)[-batch:]
        added = np.take_along_axis(margins, worst, axis=0) > MET
        if not added.any():
            return problem.value
        chosen[worst[added], np.nonzero(added)[1]] = True


def compare(kind, count):
    rows = kind().draw(np.random.default_rng(count), count)
    tries = {loop: timed(partial(by_loop, kind, rows, *loop), 2) for loop in kind.loops}
    (solver, batch), (slow, expected) = min(tries.items(), key=lambda each: each[1])
    fast, found = timed(lambda: ours(kind, rows), 3)
    same_optimum(found, expected, 1e-5)
    beside = f"a loop that adds each row's worst {batch} ({solver})"
    return Row(f"{kind.title}, N = {count:,}", beside, fast, slow, 2)


def rows():
    for kind, count in itertools.product(MODELS, COUNTS):
        yield compare(kind, count)
