import threading
from functools import partial

import numpy as np
import pytest
from scipy import sparse

from surefoot.core.errors import CancelledError, SolverError
from surefoot.core.work import working
from surefoot.solvers.cones import inequalities
from surefoot.solvers.conic import Cone, solve_conic
from surefoot.solvers.highs import LinearProgram
from surefoot.solvers.optima.multipliers import provably_binding
from surefoot.solvers.outcome import Status
from surefoot.solvers.problem import Solution
from surefoot.solvers.program import ConeProgram


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_linear_program_is_edited_and_solved_again(form):
    program = LinearProgram([-1, -2], 0)
    assert program.solve().status is Status.UNBOUNDED
    rows = program.add_rows(form([[2.0, 2.0], [0.0, 1.0]]), upper=[7, 2])
    found = program.solve(time_limit=10)
    assert found.x == pytest.approx([1.5, 2])
    assert found.row_duals == pytest.approx([-0.5, -1])
    program.set_cost([-3, -2])
    assert program.solve().objective == pytest.approx(-10.5)
    program.set_integer([0, 1])
    assert program.solve().x == pytest.approx([3, 0])
    program.set_row_bounds(rows[0], 1, 1)
    assert program.solve().status is Status.INFEASIBLE
    program.delete_rows(rows)
    assert program.solve().status is Status.UNBOUNDED


def test_a_refused_model_is_an_error_and_no_verdict():
    with pytest.raises(SolverError):
        LinearProgram([1.0]).add_rows([[1e30]], upper=1)


def test_projection_onto_a_disc():
    matrix = np.array([[0.0, 0], [-1, 0], [0, -1]])
    cones = [Cone("second-order", 3)]
    found = solve_conic(np.array([-3.0, -4]), matrix, np.array([1.0, 0, 0]), cones, np.eye(2))
    assert found.x == pytest.approx([0.6, 0.8], abs=1e-6)
    empty = solve_conic(np.ones(2), matrix, np.array([-1.0, 0, 0]), cones)
    assert empty.status is Status.INFEASIBLE


@pytest.mark.parametrize("kind", ["linear", "integer", "conic"])
def test_a_long_solve_can_be_cancelled(kind):
    generator, cancel = np.random.default_rng(0), threading.Event()
    rows = generator.normal(size=(200, 60) if kind == "integer" else (2_000, 300))
    program = LinearProgram(rows[0], -5, 5)
    program.add_rows(rows, upper=7)
    program.set_integer(range(60 * (kind == "integer")))
    conic = partial(
        solve_conic, rows[0], rows, np.ones(len(rows)), [Cone("nonnegative", len(rows))]
    )
    threading.Timer(0.05, cancel.set).start()
    with pytest.raises(CancelledError), working(cancel=cancel):
        conic() if kind == "conic" else program.solve()


@pytest.mark.parametrize("seed", range(20))
def test_a_row_is_provably_binding_exactly_where_it_is_in_no_dependence(seed):
    rng = np.random.default_rng(seed)
    general = rng.integers(-2, 3, (rng.integers(1, 5), 6)) * (rng.random(6) < 0.7)
    rows = np.vstack([general[general.any(axis=1)], np.eye(6)[rng.integers(0, 6, 4)]])
    duals, nothing = np.ones(len(rows)), np.zeros(len(rows))
    program = ConeProgram(-duals @ rows, sparse.csr_array(rows), nothing, inequalities(len(rows)))
    firm = provably_binding(program, Solution(Status.OPTIMAL, np.zeros(6), duals, duals > 0))
    ranks = [np.linalg.matrix_rank(np.delete(rows, at, axis=0)) for at in range(len(rows))]
    assert list(firm) == [rank < np.linalg.matrix_rank(rows) for rank in ranks]
