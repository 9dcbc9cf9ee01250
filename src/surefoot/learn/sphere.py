"""Outlier detection with a bound on the chance of a false alarm."""

import math
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.svm import OneClassSVM
from sklearn.utils.validation import validate_data

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import check_limit
from surefoot.learn.certified import Candidate
from surefoot.learn.features import KernelEstimator
from surefoot.learn.hinge import Hinge
from surefoot.learn.kernels import Kernel
from surefoot.learn.machine import Boundary, Machine, level_range

MOST_MATRIX_ROWS = 15_000


class SphereDetector(OutlierMixin, KernelEstimator):  # type: ignore[misc]
    """Minimise g + rho sum xi, where |u - c|^2 - g <= xi and g, xi >= 0.

    `risk_` bounds the chance that a new ordinary example lies outside `radius_`, which is the
    square root of g, in the kernel's space.
    """

    _event = "a new ordinary example is flagged as an outlier"
    _measure = "radius"
    _smaller_is_better = True

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        kernel, points, aside = self._prepare(X, self.rho)
        sphere = _Sphere(kernel, points, self.tol)

        def solve(rho: float) -> Candidate:
            fit = sphere.solve(rho)
            return Candidate(fit, fit.size, fit.counts, fit.regular)

        self._fit = self._certify(solve, X, aside)
        self.radius_ = self._fit.size
        # Rounding should not flag the rows that lie on the sphere.
        self.offset_ = -(self.radius_**2 + self._fit.doubt * sphere.unit / 2)
        return self

    def _gamma(self, aside: Floats, features: int) -> float:
        # On a single feature the usual default puts nearly every row on the sphere.
        return super()._gamma(aside, features) / (4 if self.gamma is None and features == 1 else 1)

    def score_samples(self, X: Any) -> Floats:
        """Minus the squared distance from the centre."""
        inputs = self._inputs(X)
        centre = self._fit.function
        scores: Floats = 2 * centre(inputs) - centre.kernel.diagonal(inputs) - self._fit.offset
        return scores

    def decision_function(self, X: Any) -> Floats:
        scores: Floats = self.score_samples(X) - self.offset_
        return scores

    def predict(self, X: Any) -> Ints:
        """1 for an ordinary row and -1 for an outlier."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    @property
    def center_(self) -> Floats:
        self._require_linear()
        centre: Floats = self._origin + self._fit.function.direction * self._unit
        return centre


class _Sphere(Machine):
    """w is the centre and the offset its squared length. Excess is measured in `unit`s."""

    def __init__(self, kernel: Kernel, points: Floats, tolerance: float | None) -> None:
        super().__init__(kernel, points, tolerance)
        self.diagonal = kernel.diagonal(points)
        self.unit = float(self.diagonal.mean()) or 1.0

    def multipliers(self, rows: Ints, rho: float) -> Floats:
        if rho * len(rows) <= 1 + 1e-9:
            return np.full(len(rows), 1 / len(rows))
        matrix = None
        if self.kernel.name != "rbf":
            # libsvm solves this program where the diagonal is constant, as it is for distances.
            check_limit("rows for a sphere with this kernel", len(rows), MOST_MATRIX_ROWS)
            matrix = self.kernel(self.points[rows], self.points[rows])
            matrix -= self.diagonal[rows] / 2
            matrix -= self.diagonal[rows, None] / 2
            matrix /= self.unit
        model = OneClassSVM(nu=1 / (rho * len(rows)), tol=self.tolerance / (2 * rho))
        return rho * self.libsvm(model, rows, None, matrix)

    def spread(self) -> Floats:
        return np.full(self.points.shape[1], self.unit**-0.5)

    def hinge(self, spread: Floats) -> Hinge:
        """The variables are c and g - |c|^2, in which the constraints are linear."""
        sides = np.c_[-2 * self.points * spread, -np.ones(len(self.points))]
        ridge, size = np.r_[np.ones_like(spread), 0], len(spread) + 1
        return Hinge(
            ridge, 1 - ridge, sides[None], -self.diagonal[None] / self.unit, np.zeros((0, size))
        )

    def is_primal(self, rho: float) -> bool:
        return super().is_primal(rho) and rho * len(self.points) > 1 + 1e-9

    def boundary(self, values: Floats, square: float, rho: float) -> Boundary:
        distances = self.diagonal - 2 * values + square
        low, high = level_range(np.r_[distances, 0], min(1 / rho, len(values) + 1))
        return Boundary(square, math.sqrt(max(low + high, 0) / 2), (distances - low) / self.unit)
