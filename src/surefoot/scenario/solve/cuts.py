"""Single rows of scenarios, where a scenario has too many to give the solver all."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.scenario.canon.pieces import Pieces
from surefoot.scenario.canon.problem_data import Form
from surefoot.solvers.cones import inequalities


@dataclass(frozen=True, eq=False)
class Cuts:
    """`matrix @ x - limits` is one `piece` in the scenario that is its `owner`, for each cut.

    The scenarios are `rows`. Each pays for its violation as `counts` of them would.
    """

    rows: Floats
    counts: Ints
    owner: Ints
    piece: Ints
    matrix: sparse.csr_array
    limits: Floats

    @classmethod
    def of(cls, pieces: Pieces, rows: Floats, counts: Ints, owner: Ints, piece: Ints) -> "Cuts":
        return cls(rows, counts, owner, piece, *pieces.inequalities(rows[owner], piece))

    @classmethod
    def every(cls, pieces: Pieces, rows: Floats, counts: Ints) -> "Cuts":
        owner, piece = np.divmod(np.arange(len(rows) * pieces.width), pieces.width)
        return cls.of(pieces, rows, counts, owner, piece)

    def with_scenarios(self, rows: Floats, counts: Ints) -> "Cuts":
        return replace(
            self, rows=np.vstack([self.rows, rows]), counts=np.append(self.counts, counts)
        )

    def with_cuts(self, pieces: Pieces, owner: Ints, piece: Ints) -> "Cuts":
        matrix, limits = pieces.inequalities(self.rows[owner], piece)
        return replace(
            self,
            owner=np.append(self.owner, owner),
            piece=np.append(self.piece, piece),
            matrix=sparse.vstack([self.matrix, matrix], "csr"),
            limits=np.append(self.limits, limits),
        )

    def only(self, scenarios: Bools, cuts: Bools) -> "Cuts":
        """Those `cuts`, all of which belong to those `scenarios`."""
        if scenarios.all() and cuts.all():
            return self
        owner = (np.cumsum(scenarios) - 1)[self.owner[cuts]]
        kept = (self.piece[cuts], self.matrix[cuts], self.limits[cuts])
        return Cuts(self.rows[scenarios], self.counts[scenarios], owner, *kept)

    def form(self) -> Form:
        """One copy, whose last column stands for the violation of each cut's owner."""
        matrix, (count, size) = self.matrix, self.matrix.shape
        ends = matrix.indptr[1:]
        row = np.repeat(np.arange(count), np.diff(matrix.indptr) + 1)
        column, values = np.insert(matrix.indices, ends, size), np.insert(matrix.data, ends, -1.0)
        return Form(row, column, values[None], self.limits[None], inequalities(count), 1)
