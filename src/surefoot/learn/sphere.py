"""Outlier detection with a bound on the chance of a false alarm."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.svm import OneClassSVM

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.errors import check_limit
from surefoot.core.kkt import EXACT, ROUNDING
from surefoot.learn.certified import Candidate, Solve
from surefoot.learn.features import KernelEstimator, middle
from surefoot.learn.gate import Answer, Fit, Gate, Program, Reading
from surefoot.learn.held_out import Test, calibrated
from surefoot.learn.kernels import Kernel
from surefoot.learn.machine import Boundary, Machine, level_range

MOST_MATRIX_ROWS = 15_000
_ALL_VIOLATED = 1e-9  # With rho N no further above 1, the centre is the mean.


class SphereDetector(OutlierMixin, KernelEstimator):  # type: ignore[misc]
    """An outlier detector with a bound on its chance of a false alarm.

    This is support vector data description. It minimises ``g + rho sum(xi)`` under
    ``|u - c|^2 - g <= xi`` and ``g, xi >= 0``, where u is the example in the kernel's space.

    Parameters
    ----------
    rho : float or list of float, optional
        The price of a violation, or prices to choose among. At most 1 / rho rows lie outside the
        sphere; the default allows 5%.
    risk : float or str, optional
        A target for ``risk_.upper``, as 0.05 or "5%". Some rows design the centre, and the
        others set the least radius that meets it. With ``rho``, all rows are fitted at
        each price instead, and the least that meets the target is kept.
    kernel : {"rbf", "linear", "poly"}, default "rbf"
        As in scikit-learn.
    gamma : float, "scale" or "auto", optional
        As in scikit-learn. For d standardised features, the RBF kernel's default is 1 / d**2,
        or 1 / 4 for a single feature.
    degree : int, default 3
        The polynomial kernel's degree.
    coef0 : float, default 0
        The polynomial kernel's constant.
    scale : bool or "auto", default "auto"
        Whether to standardise X. "auto" does, unless you gave a setting in its units: ``gamma``,
        or ``rho`` with the linear kernel.
    beta : float, default 1e-6
        The chance, over the draw of the examples, that the bounds are wrong.
    confidence : float, optional
        ``1 - beta``, in place of ``beta``.
    candidates : int, default 1
        How many models an outside search chooses among. They share beta too.
    tol : float, optional
        libsvm's tolerance. By default 1e-6, or 1e-3 where that takes too many steps.
    random_state : int, RandomState or None, default 0
        Picks the rows that are set aside to settle scales and defaults, or to design on.

    Attributes
    ----------
    radius_ : float
        The square root of g, in the kernel's space.
    offset_ : float
        The value of `score_samples` below which a row is an outlier.
    risk_ : surefoot.Risk
        Bounds on the chance that a new ordinary example is flagged as an outlier.
    route_ : {"all rows", "held out"}
        Whether the bound comes from the complexity, or from a binomial test on held-out rows.
    complexity_ : int
        The number of rows in ``support_``.
    support_, set_aside_ : ndarray of int
        The counted rows of X that the model rests on (held out: those on its boundary or past
        it), and those that were left out of the count (held out: the design rows).
    rho_ : float
        The price that was chosen.
    path_ : Path
        The size and the bounds at each price.
    warnings_ : sequence of str
        Signs of drift or serial correlation in the rows.

    References
    ----------
    Campi and Garatti (2021). A theory of the risk for optimization with relaxation and its
    application to support vector machines. Journal of Machine Learning Research 22(288), 1-38.

    Examples
    --------
    >>> import numpy as np
    >>> from surefoot.learn import SphereDetector
    >>> sphere = SphereDetector().fit(np.random.default_rng(0).normal(size=(1000, 2)))
    >>> sphere.predict([[0, 0], [5, 5]]).tolist(), sphere.risk_.upper < 0.12
    ([1, -1], True)
    """

    _event = "a new ordinary example is flagged as an outlier"
    _measure = "radius"
    _smaller_is_better = True

    radius_: float
    offset_: float

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the model, check it on these rows, and certify it.

        Parameters
        ----------
        X : array or DataFrame of shape (N, d)
            Independent examples, on which no earlier step was fitted.
        y : None
            Ignored.

        Returns
        -------
        self

        Raises
        ------
        surefoot.RiskNotMetError
            If ``risk`` cannot be certified. The message says what it would take.
        surefoot.SolverError
            If no solver's answer passes the check.
        """
        X = self._training_rows(X)
        return self._fit_rows(X, np.zeros((len(X), 0)))

    def _program(
        self, X: Floats, y: Any, designing: bool = False, sharpness: float = 1.0
    ) -> tuple[Solve, Bools]:
        kernel, points, aside = self._prepare(X, self.rho, designing, sharpness)
        sphere = _Sphere(kernel, points, self.tol)

        def solve(rho: float) -> Candidate:
            # Where violating every row is cheap, g = 0 and its multiplier bears part of the cost.
            share = min(rho * len(X), 1.0)
            program = replace(sphere.program, ridge=share, cost=np.array([share]))

            def read(fit: Fit, values: Floats) -> Reading:
                excess = _distances(fit, values, points) - fit.size**2
                constraint = fit.size**2 if share < 1 - EXACT else -math.inf
                return Reading(excess[None], constraint, ROUNDING * fit.offset)

            methods = sphere.methods() if rho * len(X) > 1 + _ALL_VIOLATED else [sphere.mean]
            return Gate(program, points, read, self.tol).first_passing(methods, rho)

        return solve, aside

    def _keep(self, model: tuple[Fit, float]) -> None:
        self._fit, doubt = model
        self.radius_ = self._fit.size
        # Rounding should not flag the rows that lie on the sphere.
        self.offset_ = -(self.radius_**2 + doubt / 2)

    def _design(self, X: Floats, y: Any) -> float:
        self._keep(self._program(X, y, True)[0](1 / (self._design_share() * len(X))).model)
        return 0

    def _test(self, X: Floats, y: Any, allowed: int) -> Test:
        inputs, fit = self._transformed(X), self._fit
        squares = _distances(fit, fit.function(inputs), inputs).clip(0)
        rounding = 2 * fit.function.rounding(inputs) + 4 * ROUNDING * (squares + fit.offset)
        test = calibrated(np.sqrt(squares + rounding), allowed)
        self._keep((replace(fit, size=test.size), 0))
        return test

    def _gamma(self, aside: Floats, features: int) -> float:
        # On a single feature the usual default puts nearly every row on the sphere.
        return super()._gamma(aside, features) / (4 if self.gamma is None and features == 1 else 1)

    def score_samples(self, X: Any) -> Floats:
        """Minus the squared distance from the centre."""
        inputs = self._inputs(X)
        return -_distances(self._fit, self._fit.function(inputs), inputs)

    def decision_function(self, X: Any) -> Floats:
        """The squared radius less each row's squared distance: negative for an outlier."""
        scores: Floats = self.score_samples(X) - self.offset_
        return scores

    def predict(self, X: Any) -> Ints:
        """1 for an ordinary row and -1 for an outlier."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    @property
    def center_(self) -> Floats:
        """The centre, in the data's units. Linear kernel only."""
        self._require_linear()
        centre: Floats = self._origin + self._fit.function.direction * self._unit
        return centre


def _distances(fit: Fit, values: Floats, inputs: Floats) -> Floats:
    """The squared distances from the centre, given its inner `values` with the inputs."""
    return fit.function.kernel.diagonal(inputs) - 2 * values + fit.offset


class _Sphere(Machine):
    """w is the centre c. The program's offset is g - |c|^2, and a fit's is |c|^2."""

    def __init__(self, kernel: Kernel, points: Floats, tolerance: float | None) -> None:
        self.diagonal, ones = kernel.diagonal(points), np.ones((1, len(points)))
        squares = self.diagonal
        if kernel.name == "poly":  # The other kernels' rows are centred already.
            centre = middle(points)[None]
            squares = squares - 2 * kernel(centre, points)[0] + kernel.diagonal(centre)
        unit = max(float(squares.mean()), 0) or 1.0
        program = Program(1.0, np.ones(1), -2 * ones, -ones[..., None], -self.diagonal[None], unit)
        super().__init__(program, kernel, points, tolerance)

    def mean(self, rho: float) -> Answer:
        count = len(self.points)
        return self.expanded(np.arange(count), np.full(count, 1 / count), rho)

    def multipliers(self, rows: Ints, rho: float) -> Floats:
        if rho * len(rows) <= 1 + _ALL_VIOLATED:
            return np.full(len(rows), 1 / len(rows))
        matrix = None
        if self.kernel.name != "rbf":
            # libsvm solves this program where the diagonal is constant, as it is for distances.
            check_limit("rows for a sphere with this kernel", len(rows), MOST_MATRIX_ROWS)
            matrix = self.kernel(self.points[rows], self.points[rows])
            matrix -= self.diagonal[rows] / 2
            matrix -= self.diagonal[rows, None] / 2
            matrix /= self.program.spread
        model = OneClassSVM(nu=1 / (rho * len(rows)), tol=self.tolerance / (2 * rho))
        return rho * self.libsvm(model, rows, None, matrix)

    def boundary(self, values: Floats, square: float, rho: float) -> Boundary:
        distances = self.diagonal - 2 * values + square
        low, high = level_range(np.append(distances, 0), min(1 / rho, len(values) + 1))
        return Boundary(square, math.sqrt(max(low + high, 0) / 2), distances - low)
