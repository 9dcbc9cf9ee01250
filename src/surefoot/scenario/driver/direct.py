"""Small robust programs by their tangents alone, where setting up a solver is most of the work."""

from collections.abc import Iterator

import numpy as np

from surefoot.scenario.data.pool import Pool
from surefoot.scenario.data.source import Scenarios
from surefoot.scenario.driver.candidate import Candidate
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.passes import nearest
from surefoot.scenario.solve.unbounded import is_far
from surefoot.scenario.support.lagrangian import Common
from surefoot.scenario.support.tangents import guess_binding
from surefoot.solvers.cones import SEMIDEFINITE

_MOST_SIZE, _MOST_SCANS = 64, 3
_MOST_WIDE_CELLS = 50_000  # Beyond these, the screen of a wide program saves more.


def by_tangents(
    problem: CompiledProblem, scenarios: Scenarios, sample: Pool
) -> Iterator[Candidate]:
    """Non-degenerate KKT points for the scenarios that each further scan finds nearest."""
    if not _suits(problem, scenarios.count) or (common := Common.of(problem.model)) is None:
        return
    pool, near, whole = sample, sample, len(sample) == scenarios.count
    guess = guess_binding(problem, common, pool.rows)
    for _ in range(1 if whole else _MOST_SCANS):
        if guess and not whole:
            near = nearest(problem, scenarios, sample, guess.x, problem.tolerance(guess.x))
            held = pool.numbers[guess.active.places]
            pool = near.extended(pool[np.unique(guess.active.places)])
            start = guess.moved(np.searchsorted(pool.numbers, held))
            guess = guess_binding(problem, common, pool.rows, start)
        if not guess or is_far(problem, guess.x) or not (kkt_point := guess.proved()):
            return
        yield Candidate.by_proof(kkt_point, pool, near)


def _suits(problem: CompiledProblem, count: int) -> bool:
    """A matrix inequality often binds where eigenvalues meet, which is a kink."""
    kinds = np.append(problem.sampled.cones["kind"], problem.shared.form.cones["kind"])
    few = not problem.wide or count * problem.model.width <= _MOST_WIDE_CELLS
    return problem.rho is None and problem.size <= _MOST_SIZE and few and SEMIDEFINITE not in kinds
