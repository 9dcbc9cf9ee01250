"""Prediction intervals with a learnt width."""

import math
from functools import lru_cache
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.svm import NuSVR
from sklearn.utils.validation import validate_data

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.learn.certified import Candidate, positive
from surefoot.learn.features import KernelEstimator, middle, spread
from surefoot.learn.hinge import Hinge
from surefoot.learn.kernels import Kernel
from surefoot.learn.machine import Boundary, Machine, level_range


class TubeRegressor(RegressorMixin, KernelEstimator):  # type: ignore[misc]
    """Minimise g + tau |w|^2 + rho sum xi, where |y - <w, u> - b| - g <= xi and g, xi >= 0.

    `risk_` bounds the chance that a new y lies more than `half_width_` from its prediction.
    """

    _event = "a new example falls outside its interval"
    _measure = "half-width"
    _smaller_is_better = True

    def __init__(
        self,
        tau: float | None = None,
        rho: Any = None,
        *,
        risk: float | None = None,
        kernel: str = "rbf",
        gamma: float | str | None = None,
        degree: int = 3,
        coef0: float = 0.0,
        scale: bool | str = "auto",
        beta: float | None = None,
        confidence: float | None = None,
        candidates: int = 1,
        tol: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.tau = tau
        super().__init__(
            rho, risk=risk, kernel=kernel, gamma=gamma, degree=degree, coef0=coef0, scale=scale,
            beta=beta, confidence=confidence, candidates=candidates, tol=tol,
            random_state=random_state,
        )  # fmt: skip

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        y, scales = y.astype(float), self._scales(self.tau)
        kernel, points, aside = self._prepare(X, self.tau, needs_rows=scales)
        tau = 0.02 / math.sqrt(len(X)) if self.tau is None else positive("tau", self.tau)
        tau /= float(spread(y[aside])) if scales else 1.0
        # The same program in units of y's spread, so that tol means the same for any data.
        centre, self._y_unit = float(middle(y)), _bulk_spread(y)
        targets, stiffer = (y - centre) / self._y_unit, self._stiffer_end(aside)

        @lru_cache(maxsize=1)
        def tube(tau: float) -> _Tube:
            return _Tube(kernel, points, self.tol, targets, tau * self._y_unit)

        def solve(rho: float) -> Candidate:
            fit = tube(tau * stiffer.get(rho, 1)).solve(rho)
            return Candidate(fit, fit.size * self._y_unit, fit.counts, fit.regular)

        fit = self._certify(solve, np.c_[X, y], aside)
        self.tau_ = tau * stiffer.get(self.rho_, 1)
        self._function, self._offset = fit.function, centre + fit.offset * self._y_unit
        self.half_width_ = fit.size * self._y_unit
        return self

    def _stiffer_end(self, aside: Bools) -> dict[float, float]:
        """Factors on the default tau at the safe end of an automatic path, by rho.

        A flexible model touches too many rows to meet a strict target, whatever rho is.
        """
        if self.tau is not None or self.rho is not None or self.risk is None:
            return {}
        return {rho: 3.0 ** (at + 1) for at, rho in enumerate(self._prices(aside)[-6:])}

    def predict(self, X: Any, return_interval: bool = False) -> Any:
        """The predictions; or those and an array with the low and high end for each row."""
        inputs = self._inputs(X)
        centres = self._function(inputs) * self._y_unit + self._offset
        if return_interval:
            return centres, np.c_[centres - self.half_width_, centres + self.half_width_]
        return centres

    @property
    def coef_(self) -> Floats:
        self._require_linear()
        slopes: Floats = self._function.direction * self._y_unit / self._unit
        return slopes

    @property
    def intercept_(self) -> float:
        return float(-self.coef_ @ self._origin + self._offset)


def _bulk_spread(y: Floats) -> float:
    """The standard deviation, unless a few wild values raise it past the range of the others."""
    ordered, edge = np.sort(y), len(y) // 50
    deviation, bulk = float(spread(y)), float(ordered[-1 - edge] - ordered[edge])
    return min(deviation, bulk) if bulk > 1e-14 * abs(ordered[edge]) else deviation


class _Tube(Machine):
    def __init__(
        self, kernel: Kernel, points: Floats, tolerance: float | None, targets: Floats, tau: float
    ) -> None:
        super().__init__(kernel, points, tolerance)
        self.targets, self.tau = targets, tau

    def multipliers(self, rows: Ints, rho: float) -> Floats:
        nu = min(1 / (rho * len(rows)), 1.0)
        model = NuSVR(C=rho / (2 * self.tau), nu=nu, tol=self.tolerance)
        return self.libsvm(model, rows, self.targets[rows])

    def hinge(self, spread: Floats) -> Hinge:
        """The variables are w, b and g."""
        standard = self.points / spread
        ones, width = np.ones(len(self.points)), np.r_[0 * spread, 0, 1]
        sides = np.array([np.c_[standard, ones, -ones], np.c_[-standard, -ones, -ones]])
        limits = np.array([self.targets, -self.targets])
        return Hinge(np.r_[self.tau / spread**2, 0, 0], width, sides, limits, width[None])

    def boundary(self, values: Floats, square: float, rho: float) -> Boundary:
        residuals, each_side = self.targets - values, min(1 / rho, len(values)) / 2
        top, bottom = level_range(residuals, each_side), level_range(-residuals, each_side)
        excess = np.maximum(residuals - top[0], -residuals - bottom[0])
        return Boundary((sum(top) - sum(bottom)) / 4, max(sum(top) + sum(bottom), 0) / 4, excess)
