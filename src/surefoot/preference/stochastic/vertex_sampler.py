"""The recipe of Greco, Siskos and Słowiński: maximise a random weighting of the increments.

It finds only vertices of the set of models, so it does not measure volume.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.errors import InputError, SolverError
from surefoot.core.work import checkpoint, in_threads
from surefoot.polytope.volume import Volume
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.proof.forms import dense
from surefoot.proof.logic import Row

# A linear program cannot keep "more than" without a gap; this is at most what it asks.
GAP = 1e-4


def _matrix(compatible: CompatibleSet, rows: list[Row]) -> tuple[Floats, Bools]:
    model, strictly = compatible.model, compatible.settings.monotone == "strict"
    if compatible.rule or not compatible.prover.convex or strictly or model.spare or model.given:
        raise InputError(
            'sampler = "vertices" serves rankings with weakly monotone values of any bend, single '
            "values in the cells, and no rank statements. Remove it to sample uniformly."
        )
    strict = np.array([each.strict for each in rows], bool)
    return dense((each.form for each in rows), compatible.space.size), strict


def volume(compatible: CompatibleSet) -> Volume:
    """Without statements, each single step is as likely to win; so count those that fit."""
    fits, shares = np.ones(compatible.space.size, bool), [1.0]
    for own in compatible.prover.conditions:
        matrix, strict = _matrix(compatible, own.rows)
        fits &= ((matrix > 0) | ((matrix == 0) & ~strict[:, None])).all(axis=0)
        shares.append(float(fits.mean()))
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log10(shares)
        return Volume(float(logs[-1]), 0.0, tuple(np.diff(logs).tolist()), True)


class Vertices:
    """Independent streams of optimal vertices, drawn like `polytope.sampling.Chains`."""

    mixed = True

    def __init__(self, compatible: CompatibleSet, seed: int, count: int) -> None:
        self.count = count
        rows = [each for own in compatible.prover.conditions for each in own.rows]
        self._rows, strict = _matrix(compatible, rows)
        assert compatible.prover.cell is not None
        inside = compatible.space.normalised(compatible.prover.cell.point.x[0, :-1])
        self._floors = strict * min(GAP, (self._rows[strict] @ inside).min(initial=1) / 2)
        self._generators = np.random.default_rng(seed).spawn(count)

    def draw(self, per_chain: int, project: Callable[[Floats], Any]) -> Any:
        return np.stack(in_threads(lambda g: project(self._solve(g, per_chain)), self._generators))

    def _solve(self, generator: np.random.Generator, count: int) -> Floats:
        from surefoot.solvers.highs import LinearProgram

        size = self._rows.shape[1]
        program = LinearProgram(np.zeros(size), 0)
        program.add_rows(np.ones(size), 1, 1)
        program.add_rows(self._rows, self._floors)
        points = []
        for weights in generator.dirichlet(np.ones(size), count):
            checkpoint()
            program.set_cost(-weights * size)
            if not len(point := program.solve().x):
                raise SolverError("The compatible set is too thin for the vertex sampler.")
            points.append(point)
        return np.array(points)
