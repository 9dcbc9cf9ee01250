"""What the support vector programs share: how each is solved, and which rows count.

The weights w are unique, but the offsets may fill an interval. The certificate treats that whole
set as the decision, which needs no tie-break: a row counts if it is active for any member. The
estimator reports the middle one, as libsvm does.
"""

import math
import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import config_context

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.core.work import checkpoint
from surefoot.learn.hinge import Hinge
from surefoot.learn.kernels import Expansion, Gram, Kernel

_PRIMAL_FEATURES = 60  # Up to here a linear program is quicker in w than in its multipliers.
PRECOMPUTED_ROWS = 5_000
_TIGHT, _LOOSE = 1e-6, 1e-3
_MOST_STEPS = 50_000_000
_DOUBT = 10  # A row this many tolerances from the boundary may be on it.


@dataclass(frozen=True, eq=False)
class Boundary:
    """The offsets that go with some weights, and each row's largest excess over them."""

    offset: float
    size: float
    excess: Floats


@dataclass(frozen=True, eq=False)
class Fit:
    """`regular` says that the rows which count are, to all appearances, the only support set."""

    function: Expansion
    offset: float
    size: float
    counts: Bools
    regular: bool
    doubt: float


class Machine(ABC):
    """One program on fixed rows. Each solve starts from the one before."""

    dense_rows = 400  # Up to here even a first solve is quicker with the whole kernel matrix.

    def __init__(self, kernel: Kernel, points: Floats, tolerance: float | None) -> None:
        """With no `tolerance`, aim at a tight one, and settle for libsvm's own where it crawls."""
        self.kernel, self.points = kernel, points
        self.tolerance, self._may_loosen = tolerance or _TIGHT, tolerance is None
        self._gram: Gram | None = None
        self._x: Floats | None = None
        self._block: tuple[Ints, Floats] = np.zeros(0, np.int64), np.zeros(0)
        self._last: tuple[Floats, float, Bools] | None = None

    @abstractmethod
    def multipliers(self, rows: Ints, rho: float) -> Floats:
        """The weight of each of `rows` in the optimum on those rows alone."""

    @abstractmethod
    def hinge(self, spread: Floats) -> Hinge:
        """The linear program, whose first variables are w times `spread`."""

    @abstractmethod
    def boundary(self, values: Floats, square: float, rho: float) -> Boundary:
        """The best offsets, given <w, u> for each row and |w|^2."""

    def solve(self, rho: float) -> Fit:
        linear, features = self.kernel.name == "linear", self.points.shape[1]
        function, boundary, active = (self._primal if self.is_primal(rho) else self._dual)(rho)
        # Beyond its tolerance, the solver shows its true error where it breaks complementarity.
        error = max(
            -boundary.excess[active].min(initial=0), boundary.excess[~active].max(initial=0)
        )
        doubt = max(_DOUBT * self.tolerance, 2 * error)
        counts = active | (boundary.excess >= -doubt)
        touching = np.sum(np.abs(boundary.excess) <= doubt)
        independent = self.kernel.name == "rbf" or (linear and touching <= features + 2)
        regular = independent and np.array_equal(counts, active) and not counts.all()
        return Fit(function, boundary.offset, boundary.size, counts, bool(regular), doubt)

    def is_primal(self, rho: float) -> bool:
        return self.kernel.name == "linear" and self.points.shape[1] <= _PRIMAL_FEATURES

    @cached_property
    def _hinge(self) -> tuple[Hinge, Floats]:
        spread = self.spread()
        return self.hinge(spread), spread

    def spread(self) -> Floats:
        """A change of variables that conditions the linear program and leaves its optimum."""
        spread: Floats = np.abs(self.points).max(axis=0)
        return np.where(spread > 0, spread, 1.0)

    def _primal(self, rho: float) -> tuple[Expansion, Boundary, Bools]:
        hinge, spread = self._hinge
        self._x, active = hinge.solve(rho, self._x)
        w = self._x[: len(spread)] / spread
        function = Expansion(self.kernel, w[None], np.ones(1))
        return function, self.boundary(self.points @ w, float(w @ w), rho), active

    def _dual(self, rho: float) -> tuple[Expansion, Boundary, Bools]:
        """libsvm, which has no warm start, on the rows that were near the last boundary."""
        working = np.ones(len(self.points), dtype=bool)
        if self._last:
            if self._gram is None and self.kernel.name != "linear":
                self._gram = Gram(self.kernel, self.points)  # Only a path repays the memory.
            values, square, active = self._last
            working = _widened(active, self.boundary(values, square, rho).excess, active.sum())
            known = np.isin(np.arange(len(working)), self._block[0], kind="table")
            if known[active].all() and working.sum() < known.sum() < 1.15 * working.sum():
                working = known  # A few spare rows cost less than a new kernel matrix.
        while True:
            checkpoint()
            rows = np.flatnonzero(working)
            weights = self.multipliers(rows, rho)
            rows, weights = rows[weights != 0], weights[weights != 0]
            function = Expansion(self.kernel, self.points[rows], weights)
            values = self._gram.times(rows, weights) if self._gram else function(self.points)
            square = max(float(weights @ values[rows]), 0.0)
            boundary, active = self.boundary(values, square, rho), np.zeros_like(working)
            active[rows] = True
            if not np.any(boundary.excess[~working] >= 0):
                self._last = values, square, active
                return function, boundary, active
            working = _widened(working, boundary.excess, len(rows))

    def libsvm(
        self,
        model: Any,
        rows: Ints,
        targets: Floats | None,
        matrix: Floats | None = None,
        counts: Floats | None = None,
    ) -> Floats:
        """The dual coefficients of scikit-learn's `model` on `rows`, given their kernel or not."""
        inputs, kernel = self.points[rows], self.kernel
        # With few support vectors among the rows, libsvm needs only a few columns of the matrix.
        if matrix is None and len(rows) <= (PRECOMPUTED_ROWS if self._last else self.dense_rows):
            if not np.array_equal(rows, self._block[0]):
                self._block = rows, kernel(inputs, inputs)
            matrix = self._block[1]
        # set_params inspects the signature on each call, which shows in a small fit.
        model.kernel = kernel.name if matrix is None else "precomputed"
        model.gamma, model.degree, model.coef0 = kernel.gamma, kernel.degree, kernel.coef0
        given = (inputs if matrix is None else matrix, targets, counts)
        if not _converges(
            model, given, 300_000 + 50 * len(rows) if self._may_loosen else _MOST_STEPS
        ):
            model.tol *= _LOOSE / _TIGHT
            if not (self._may_loosen and _converges(model, given, _MOST_STEPS)):
                raise SolverError(
                    "libsvm did not converge. Pass scale=True, a larger tol or a smaller rho."
                )
            self.tolerance, self._may_loosen = _LOOSE, False
        return np.bincount(model.support_, model.dual_coef_[0], len(given[0])).astype(float)


def _converges(model: Any, given: tuple[Floats | None, ...], steps: int) -> bool:
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore"),
    ):
        model.max_iter = steps
        try:
            return not model.fit(*given).fit_status_
        except ValueError as error:
            raise SolverError(f"libsvm failed: {error} Try scale=True.") from None


def _widened(working: Bools, excess: Floats, support: int) -> Bools:
    """`working`, with every violated row and the nearest of the others."""
    on_or_beyond = int(np.sum(excess >= 0))
    wanted = max(on_or_beyond, support) + int(0.25 * support) + 50
    if wanted >= len(excess):
        return np.ones_like(working)
    return working | (excess >= float(np.partition(excess, -wanted)[-wanted]))


def level_range(values: Floats, above: float) -> tuple[float, float]:
    """The least and greatest t that minimise `above` t + sum of max(0, values - t)."""
    if math.isclose(above, round(above), rel_tol=1e-9):
        above = round(above)
    places = [
        len(values) - min(at, len(values)) for at in (math.floor(above) + 1, math.ceil(above))
    ]
    low, high = np.partition(values, places)[places]
    return float(low), float(high)
