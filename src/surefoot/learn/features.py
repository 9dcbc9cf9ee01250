"""The settings that the kernel estimators share, and the scaling of their inputs."""

import math
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from sklearn.utils.validation import check_is_fitted

from surefoot.bounds.levels import whole
from surefoot.core.arrays import Bools, Floats
from surefoot.core.errors import InputError, suggest
from surefoot.learn.certified import Prices, positive
from surefoot.learn.held_out import HeldOutEstimator
from surefoot.learn.kernels import KERNELS, PRIMAL_FEATURES, Kernel, KernelName
from surefoot.learn.primal import MOST_RANK

Gamma = float | Literal["scale", "auto"] | None
Scale = bool | Literal["auto"]

DEFAULT_SHARE = 0.05
_FAR_FROM_ZERO = 3  # In ranges. A cubic kernel then loses three of libsvm's seven digits.


class KernelEstimator(HeldOutEstimator):
    """The settings are described in each public subclass."""

    def __init__(
        self,
        rho: Prices = None,
        *,
        risk: float | str | None = None,
        kernel: KernelName = "rbf",
        gamma: Gamma = None,
        degree: int = 3,
        coef0: float = 0.0,
        scale: Scale = "auto",
        beta: float | None = None,
        confidence: float | None = None,
        candidates: int = 1,
        tol: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.rho, self.risk, self.scale, self.tol = rho, risk, scale, tol
        self.kernel, self.gamma, self.degree, self.coef0 = kernel, gamma, degree, coef0
        self.beta, self.confidence, self.candidates = beta, confidence, candidates
        self.random_state = random_state

    def _scales(self, fixed_by: Any) -> bool:
        """Whether to scale something whose units the setting `fixed_by` would depend on."""
        if self.scale not in (True, False, "auto"):
            raise InputError(f'scale must be True, False or "auto", not {self.scale!r}.')
        return fixed_by is None if self.scale == "auto" else bool(self.scale)

    def _prepare(
        self,
        X: Floats,
        linear_setting: Any,
        designing: bool,
        sharpness: float,
        needs_rows: bool = False,
    ) -> tuple[Kernel, Floats, Bools]:
        """The kernel, its inputs, and the rows that were set aside to settle them."""
        if self.kernel not in KERNELS:
            raise InputError(f"There is no kernel {self.kernel!r}. {suggest(self.kernel, KERNELS)}")
        if self.tol is not None:
            positive("tol", self.tol)
        linear, open_gamma = self.kernel == "linear", self.gamma in (None, "scale")
        scales = self._scales(linear_setting if linear else None if open_gamma else self.gamma)
        needs_rows = needs_rows or scales or (open_gamma and not linear)
        aside = self._set_aside(len(X), 1.5 * math.sqrt(len(X)) * needs_rows, designing)
        self._unit = spread(X[aside]) if scales else np.ones(X.shape[1])
        if self.kernel == "poly":
            self._origin = X[aside].mean(axis=0) if scales else np.zeros(X.shape[1])
        else:
            self._origin = middle(X)  # It changes only rounding: these programs ignore a shift.
        points = self._standardised(X)
        self.gamma_ = 1.0 if linear else sharpness * self._gamma(points[aside], X.shape[1])
        coef0 = self.coef0 and positive("coef0", self.coef0)
        kernel = Kernel(self.kernel, self.gamma_, whole("degree", self.degree, 1), coef0)
        self._polynomial = None
        if self.kernel == "poly" and kernel.count_monomials(X.shape[1]) <= _most_monomials(points):
            self._polynomial = kernel, middle(kernel.monomials(points))
            kernel, points = replace(kernel, name="linear"), self._transformed(X)
        if not np.isfinite(kernel.diagonal(points)).all():
            raise InputError("X is too large for this kernel: its values overflow. Rescale X.")
        return kernel, points, aside

    def _gamma(self, aside: Floats, features: int) -> float:
        if self.gamma == "auto":
            return 1 / features
        if self.gamma not in (None, "scale"):
            return positive("gamma", self.gamma)
        # Smoother than scikit-learn's default, because every support vector weakens the bound.
        smooth = self.gamma is None and self.kernel == "rbf"
        return (1 / features if smooth else 1) / (float(aside.var(axis=0).sum()) or 1.0)

    def _sharpnesses(self, features: int, count: int, least: float) -> list[float]:
        """A held-out bound pays nothing for support vectors, so a design may be less smooth."""
        if self.kernel != "rbf" or self.gamma is not None:
            return [1.0]
        return list(map(float, np.geomspace(least, max(2**count, features), count)))

    def _inputs(self, X: Any) -> Floats:
        return self._transformed(self._new_rows(X))

    def _standardised(self, X: Floats) -> Floats:
        return (X - self._origin) / self._unit

    def _transformed(self, X: Floats) -> Floats:
        if self._polynomial is None:
            return self._standardised(X)
        kernel, origin = self._polynomial
        return kernel.monomials(self._standardised(X)) - origin

    def _require_linear(self) -> None:
        check_is_fitted(self)
        if self.kernel != "linear":
            raise AttributeError('This attribute exists only for kernel="linear".')

    def _default_rho(self, count: int) -> float:
        return 1 / (DEFAULT_SHARE * count)

    def _design_share(self) -> float:
        """The share of the design rows to leave outside a tube or a sphere."""
        return max(self._target() or 0, DEFAULT_SHARE)


def _most_monomials(points: Floats) -> int:
    """Explicit coordinates are quicker where they are few, and the only accurate way far from 0."""
    far = abs(middle(points)) > _FAR_FROM_ZERO * np.ptp(points, axis=0)
    return MOST_RANK if far.any() else PRIMAL_FEATURES


def middle(values: Floats) -> Floats:
    """A row near the median, so that one wild value costs the others no digits.

    Each column's own median would leave collinear columns a constant, collinear with the offset.
    """
    some = values[:: len(values) // 64 + 1]
    away = abs(some - np.sort(some, axis=0)[len(some) // 2])
    return np.array(some[away.reshape(len(some), -1).sum(axis=1).argmin()])


def spread(values: Floats) -> Floats:
    """The standard deviation down the rows; for a constant its size, and for zeros 1."""
    size, deviation = np.abs(values).max(axis=0), values.std(axis=0)
    return np.where(deviation > 1e-14 * size, deviation, np.where(size > 0, size, 1.0))
