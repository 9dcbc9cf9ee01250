"""Margins that are affine in the decision, by their mean and deviation over some scenarios."""

from functools import cache

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.conic_blocks import tangent_form
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.solvers.cones import by_row
from surefoot.solvers.conic import Cone
from surefoot.solvers.program import ConeProgram


class AffineRows:
    """In each of the scenarios `points`, margin j is `values[:, row == j] @ x - limits[:, j]`."""

    def __init__(self, problem: CompiledProblem, points: Floats) -> None:
        model, width, size = problem.model, problem.model.width, problem.size
        (form,) = problem.forms(points)
        if form.own > model.recourse.size + 1:  # cvxpy gives even cumsum columns of its own.
            form = tangent_form(model.tape(model.margins), np.zeros(size), points)
        margin = np.full(len(form.cones), -1)
        margin[form.entry_rows[:width]] = np.arange(width)
        entries = np.flatnonzero((margin[form.row] >= 0) & (form.column < size))
        entries = entries[np.argsort(margin[form.row[entries]], kind="stable")]
        self._row, self._column = margin[form.row[entries]], form.column[entries]
        self._starts = np.searchsorted(self._row, np.arange(width + 1))
        self._values = form.values[:, entries]
        self._limits = form.limits[:, form.entry_rows[:width]]
        self._origin, self._size = problem.scaling.origin[:size], problem.scaling.size[:size]
        self._cone = cache(self._scaled)

    def standing(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """How many deviations each margin keeps at x; the deviations; and their unit vectors."""
        shape = (len(self._row), self._limits.shape[1])
        by_margin = sparse.csr_array((x[self._column], (np.arange(shape[0]), self._row)), shape)
        margins = self._values @ by_margin - self._limits
        mean, deviations = margins.mean(axis=0), margins.std(axis=0)
        terms = np.abs(self._values[0]) @ abs(by_margin) + np.abs(self._limits[0])
        live = deviations > tol.TIE * terms
        deviations = np.where(live, deviations, 0.0)
        divisor = np.where(live, deviations, np.inf)
        kept = np.where(live, -mean / divisor, np.where(mean > 0, -np.inf, np.inf))
        return kept, deviations, (margins - mean) / (divisor * np.sqrt(len(margins)))

    def added(
        self, program: ConeProgram, active: Bools, levels: Floats
    ) -> tuple[ConeProgram, Ints, Floats]:
        """With mean + level * deviation <= 0 for each active margin; its row; and its factor."""
        cones, columns, entries, limits, factors = [], [], [], [], []
        for margin in np.flatnonzero(active):
            places, block, factor = self._cone(margin)
            if block[1:, :-1].any():
                block = np.vstack([block[:1], max(levels[margin], tol.LEAST_LEVEL) * block[1:]])
            else:
                room = levels[margin] * np.linalg.norm(block[1:, -1])
                block = block[:1] - room * np.eye(1, block.shape[1], len(places))
            cones.append(Cone("second-order" if len(block) > 1 else "nonnegative", len(block)))
            columns += [places] * len(block)
            entries.append(block[:, :-1].ravel())
            limits.append(block[:, -1])
            factors.append(factor)
        if not cones:
            return program, np.zeros(0, np.int64), np.zeros(0)
        starts = np.cumsum([0, *map(len, columns)])
        shape = (len(columns), len(program.cost))
        matrix = sparse.csr_array((np.concatenate(entries), np.concatenate(columns), starts), shape)
        matrix.eliminate_zeros()
        firsts = len(program.limits) + np.cumsum([0, *(each.rows for each in cones[:-1])])
        wider = program.with_rows(matrix, np.concatenate(limits), by_row(cones))
        return wider, firsts, np.array(factors)

    def _scaled(self, margin: int) -> tuple[Ints, Floats, float]:
        """Its columns; its entries and limit in the solver's units, times a factor; the factor.

        The first row is the mean. The norm of the others, as few as can be, is the deviation.
        """
        span = slice(*self._starts[margin : margin + 2])
        values, places = self._values[:, span], self._column[span]
        limits = self._limits[:, margin] - values @ self._origin[places]
        block = np.column_stack([values * self._size[places], limits])
        mean = block.mean(axis=0)
        varies = np.ptp(block, axis=0) > tol.TIE * np.abs(mean)
        root = np.zeros((0, len(mean)))
        if varies.any():
            centred = (block - mean)[:, varies] / np.sqrt(len(block))
            lengths = np.linalg.norm(centred, axis=0)
            _, sizes, axes = np.linalg.svd(centred / lengths, full_matrices=False)
            rank = int((sizes > tol.DEVIATION_RANK * sizes[0]).sum())
            root = np.zeros((rank, len(mean)))
            root[:, varies] = np.linalg.qr(sizes[:rank, None] * axes[:rank], "r") * lengths
        block = np.vstack([mean, root])
        factor = 1 / (np.abs(block[:, :-1]).max(initial=0) or np.abs(block).max() or 1.0)
        return places, factor * block, float(factor)
