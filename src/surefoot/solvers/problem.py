"""A cone program as data, and the arithmetic that checks any solver's claim about it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.solvers import tolerances as tol
from surefoot.solvers.cones import ZERO, Cones, inequalities, is_linear, largest_in_cone
from surefoot.solvers.membership import in_cones
from surefoot.solvers.outcome import Status


@dataclass(frozen=True, eq=False)
class Solution:
    """`binding` marks the cones whose multipliers are not zero; `unique` is a proof, if true.

    An unbounded program has its ray in `x`. `bound` is an integer search's best objective, and
    `settled` says that its whole numbers need no tie-break.
    """

    status: Status
    x: Floats = field(default_factory=lambda: np.zeros(0))
    duals: Floats = field(default_factory=lambda: np.zeros(0))
    binding: Bools = field(default_factory=lambda: np.zeros(0, bool))
    unique: bool = False
    bound: float = -np.inf
    settled: bool = False


@dataclass(eq=False)
class Meter:
    """The work of integer searches, in simplex iterations. Unlike time, it is the same in each run.

    A search that would go far past the `limit` fails.
    """

    spent: float = 0
    limit: float = np.inf


@dataclass(frozen=True, eq=False)
class ConeData:
    """Minimise x @ quadratic @ x / 2 + cost @ x with `limits - matrix @ x` in the cones.

    `matrix` is in compressed rows and stores no zeros. Integer columns need a linear program.
    The numbers should be near 1. Programs that are derived from this one share its `meter`.
    `lazy` has inequalities, scenarios by their rows, most of which an integer search will not need.
    """

    cost: Floats
    matrix: Any
    limits: Floats
    cones: Cones
    quadratic: Any = None
    integer: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    meter: Meter = field(default_factory=Meter)
    lazy: Ints = field(default_factory=lambda: np.zeros((0, 0), np.int64))

    @cached_property
    def polyhedral(self) -> bool:
        return bool(is_linear(self.cones).all())

    def objective(self, x: Floats) -> float:
        curved = 0.0 if self.quadratic is None else x @ (self.quadratic @ x) / 2
        return float(self.cost @ x + curved)

    def with_rows(self, matrix: Any, limits: Floats, cones: Cones | None = None) -> Self:
        cones = inequalities(len(limits)) if cones is None else cones
        return replace(
            self,
            matrix=sparse.vstack([self.matrix, sparse.csr_array(matrix)], "csr"),
            limits=np.concatenate([self.limits, limits]),
            cones=np.concatenate([self.cones, cones]),
        )

    def with_bounds(self, columns: Ints, lower: Any, upper: Any) -> Self:
        """Infinite bounds are left out."""
        unit = sparse.eye_array(len(self.cost), format="csr")[columns]
        limits = np.concatenate([np.full(len(columns), each, float) for each in (upper, -lower)])
        finite = np.isfinite(limits)
        return self.with_rows(sparse.vstack([unit, -unit], "csr")[finite], limits[finite])

    def only_rows(self, kept: Ints) -> Self:
        matrix, limits, cones = self.matrix[kept], self.limits[kept], self.cones[kept]
        return replace(self, matrix=matrix, limits=limits, cones=cones, lazy=self.lazy[:0])

    def relaxation(self) -> Self:
        return replace(self, integer=np.zeros(0, np.int64))

    def pinned(self, values: Floats) -> Self:
        """The continuous program that is left where the integer columns have those values."""
        return self.relaxation().with_bounds(self.integer, values, values)

    def opened(self) -> Self:
        """With each equality as two inequalities, the second ones last."""
        equal = self.cones["kind"] == ZERO
        one_way = replace(self, cones=np.where(equal, inequalities(1), self.cones))
        return one_way.with_rows(-self.matrix[equal], -self.limits[equal])

    def admits(self, x: Floats, accuracy: float) -> bool:
        """Whether x is feasible, to that share of the largest entry of x or of each cone."""
        slack = self.limits - self.matrix @ x
        reach = 1 + np.abs(np.delete(x, self.integer) if len(self.integer) else x).max(initial=0)
        return in_cones(self.cones, slack, accuracy * (reach + largest_in_cone(self.cones, slack)))

    def is_optimal(self, x: Floats, duals: Floats, accuracy: float) -> bool:
        """The KKT conditions: primal and dual feasibility, stationarity and no duality gap."""
        gradient = self.cost if self.quadratic is None else self.cost + self.quadratic @ x
        force = 1 + max(np.abs(each).max(initial=0) for each in (self.cost, gradient, duals))
        residual = gradient + self._transposed(duals)
        gap = duals @ (self.limits - self.matrix @ x)
        return bool(
            (np.abs(residual) <= accuracy * force).all()
            and abs(gap)
            <= accuracy
            * (1 + np.abs(duals) @ np.abs(self.limits) + force * np.abs(x).max(initial=0))
            and in_cones(self.cones, duals, np.full(len(duals), accuracy * force), dual=True)
            and self.admits(x, accuracy)
        )

    def is_ray(self, ray: Floats) -> bool:
        """Whether the constraints allow any step along `ray`, and the cost falls along it."""
        if len(ray) != len(self.cost) or not (gain := -float(self.cost @ ray)) > 0:
            return False
        allowed = tol.CONE_ACCEPT * gain / np.abs(self.cost).max()
        reach = largest_in_cone(self.cones, abs(self.matrix) @ np.ones(len(ray)))
        flat = self.quadratic is None or np.abs(self.quadratic @ ray).max() <= allowed
        return flat and in_cones(self.cones, -(self.matrix @ ray), allowed * np.minimum(reach, 1))

    def is_refuted_by(self, duals: Floats) -> bool:
        """Farkas's lemma, for `duals` in the dual cones: they add the rows up to 0 <= -1.

        Each column must cancel in its own terms, or a point far away might be feasible.
        """
        margin, residual = -float(duals @ self.limits), np.abs(self._transposed(duals))
        terms = largest_in_cone(self.cones, duals) @ abs(self.matrix)
        cancels = (residual <= tol.CONE_CHECK * terms) | (
            terms <= tol.CONE_NEGLIGIBLE * terms.max()
        )
        return bool(cancels.all() and tol.FARKAS_REACH * residual.sum() < margin)

    def _transposed(self, duals: Floats) -> Floats:
        """`duals @ matrix`, without SciPy's making a matrix for it."""
        rows = self.matrix
        weights = np.repeat(duals, np.diff(rows.indptr)) * rows.data
        return np.bincount(rows.indices, weights, len(self.cost)).astype(float)
