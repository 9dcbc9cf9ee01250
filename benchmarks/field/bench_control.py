"""Steps of scenario MPC, beside one parametrised cvxpy problem on its quickest solver.

Each step has a new state and new disturbances. Both sides compile before the timing. cvxpy gets
the predictions as matrices, also where Surefoot gets a loop over the horizon.
"""

import cvxpy as cp
import numpy as np

import surefoot as sf
from benchmarks.harness import Row, same_optimum, timed

COUNT, HORIZON, STEPS = 200, 10, 20
PLANT = np.array([[0.7, -0.2], [-0.3, 0.9]])  # Schildbach, Fagiano, Frei and Morari (2014).
POWERS = [np.linalg.matrix_power(PLANT, k) for k in range(HORIZON + 1)]
FREE = np.vstack(POWERS[1:])
FORCED = np.block([[POWERS[abs(i - j)] * (j <= i) for j in range(HORIZON)] for i in range(HORIZON)])


def compare(work, size, solvers, looped=False):
    inputs, start = cp.Variable(2 * HORIZON), cp.Parameter(2)
    noise, table = cp.Parameter(2 * HORIZON), cp.Parameter((COUNT, 2 * HORIZON))
    nominal = FREE @ start + FORCED @ inputs
    cost, limits = cp.Minimize(size(nominal) + 0.1 * size(inputs)), [cp.abs(inputs) <= 5]
    states = [nominal + FORCED @ noise]
    if looped:
        states, state = [], start
        for at in range(0, 2 * HORIZON, 2):
            states.append(state := PLANT @ state + inputs[at : at + 2] + noise[at : at + 2])
    program = sf.ScenarioProgram(cost, [state >= 1 for state in states], limits)
    plain = cp.Problem(cost, [nominal[None, :] + table @ FORCED.T >= 1, *limits])
    generator = np.random.default_rng(0)
    steps = [
        (generator.normal(1.5, 0.2, 2), generator.normal(0, 0.1, table.shape)) for _ in range(STEPS)
    ]

    def ours():
        return [program.solve({noise: rows}, constants={start: now}).cost for now, rows in steps]

    def theirs(solver):
        costs = []
        for start.value, table.value in steps:
            costs.append(plain.solve(solver))
        return costs

    tries = {solver: timed(lambda solver=solver: theirs(solver), 2) for solver in solvers}
    solver = min(tries, key=lambda each: tries[each][0])
    fast, found = timed(ours, 3)
    for one, other in zip(found, tries[solver][1], strict=True):
        same_optimum(one, other, 1e-4)
    beside = f"a parametrised cvxpy problem ({solver})"
    work = f"A step of MPC, 20 variables, N = {COUNT}, {work}"
    return Row(work, beside, fast / STEPS, tries[solver][0] / STEPS, 2)


def rows():
    yield compare("quadratic cost", cp.sum_squares, ["CLARABEL", "OSQP"])
    yield compare("written as a loop", cp.sum_squares, ["CLARABEL", "OSQP"], looped=True)
    yield compare("1-norm cost", cp.norm1, ["CLARABEL", "HIGHS"])
