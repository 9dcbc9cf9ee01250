"""Prediction intervals with a learnt width."""

import math
from dataclasses import replace
from typing import Any, Literal, Self, overload

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.svm import NuSVR

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.learn.certified import Prices, ScoredInOrder, Solve, positive
from surefoot.learn.features import Gamma, KernelEstimator, Scale, middle, spread
from surefoot.learn.gate import Fit, Gate, Program, Reading
from surefoot.learn.held_out import Test, calibrated
from surefoot.learn.kernels import Kernel, KernelName
from surefoot.learn.machine import Boundary, Machine, level_range
from surefoot.learn.ridge import best_shift, fit_ridge


class TubeRegressor(ScoredInOrder, RegressorMixin, KernelEstimator):  # type: ignore[misc]
    """Support vector regression with a prediction interval, and a bound on how often it misses.

    It minimises ``g + tau |w|^2 + rho sum(xi)`` under ``|y - <w, u> - b| - g <= xi`` and
    ``g, xi >= 0``, where u is the example in the kernel's space.

    Parameters
    ----------
    tau : float, optional
        The weight on ``|w|^2``. By default 0.02 / sqrt(N) for a standardised y. With ``risk``
        alone, the middle is a ridge regression, whose weight is cross-validated.
    rho : float or list of float, optional
        The price of a violation, or prices to choose among. At most 1 / rho rows lie outside the
        tube; the default allows 5%.
    risk : float or str, optional
        A target for ``risk_.upper``, as 0.05 or "5%". Some rows design the middle, and the
        others set the least half-width that meets it. With ``rho``, all rows are fitted at
        each price instead, and the least that meets the target is kept.
    kernel : {"rbf", "linear", "poly"}, default "rbf"
        As in scikit-learn.
    gamma : float, "scale" or "auto", optional
        As in scikit-learn. For d standardised features, the RBF kernel's default is 1 / d**2.
    degree : int, default 3
        The polynomial kernel's degree.
    coef0 : float, default 0
        The polynomial kernel's constant.
    scale : bool or "auto", default "auto"
        Whether to standardise X and y. "auto" does, unless you gave a setting in their units:
        ``tau`` for y; ``gamma``, or ``tau`` with the linear kernel, for X.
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
    half_width_ : float
        The distance g from a prediction to each end of its interval.
    tau_ : float
        The weight that was used: in the units of y, or a ridge regression's on squared errors.
    risk_ : surefoot.Risk
        Bounds on the chance that a new y lies outside its interval.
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
    >>> from surefoot.learn import TubeRegressor
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(-3, 3, (1000, 1))
    >>> tube = TubeRegressor().fit(X, np.sin(X[:, 0]) + rng.normal(0, 0.1, 1000))
    >>> round(tube.half_width_, 1), tube.risk_.upper < 0.12
    (0.2, True)
    >>> middle, ends = tube.predict([[0.0]], return_interval=True)
    >>> ends.round(1)
    array([[-0.2,  0.2]])
    >>> tube = TubeRegressor(risk="10%").fit(X, np.sin(X[:, 0]) + rng.normal(0, 0.1, 1000))
    >>> tube.route_, tube.risk_.upper <= 0.1
    ('held out', True)
    """

    _event = "a new example falls outside its interval"
    _measure = "half-width"
    _smaller_is_better = True

    half_width_: float
    tau_: float

    def __init__(
        self,
        tau: float | None = None,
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
        self.tau = tau
        super().__init__(
            rho, risk=risk, kernel=kernel, gamma=gamma, degree=degree, coef0=coef0, scale=scale,
            beta=beta, confidence=confidence, candidates=candidates, tol=tol,
            random_state=random_state,
        )  # fmt: skip

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model, check it on these rows, and certify it.

        Parameters
        ----------
        X : array or DataFrame of shape (N, d)
            Independent examples, on which no earlier step was fitted.
        y : array of shape (N,)
            The numbers to predict.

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
        X, y = self._training_rows(X, y, y_numeric=True)
        return self._fit_rows(X, y.astype(float))

    def _program(
        self, X: Floats, y: Floats, designing: bool = False, sharpness: float = 1.0
    ) -> tuple[Solve, Bools]:
        scales = self._scales(self.tau)
        kernel, points, aside = self._prepare(X, self.tau, designing, sharpness, scales)
        tau = 0.02 / math.sqrt(len(X)) if self.tau is None else positive("tau", self.tau)
        self.tau_ = tau / (float(spread(y[aside])) if scales else 1.0)
        rounding = 2 * np.spacing(abs(y))  # Of a prediction, on each side of the tube.

        def read(fit: Fit, values: Floats) -> Reading:
            errors = values + fit.offset - y
            return Reading(np.array([errors, -errors]) - fit.size, -fit.size, rounding)

        machine = _Tube(kernel, points, self.tol, y, self.tau_)
        gate = Gate(machine.program, points, read, self.tol)
        return lambda rho: gate.first_passing(machine.methods(), rho), aside

    def _keep(self, model: tuple[Fit, float]) -> None:
        self._fit, self.half_width_ = model[0], model[0].size

    def _design(self, X: Floats, y: Floats) -> float:
        if self.tau is not None:
            self._keep(self._program(X, y, True)[0](1 / (self._design_share() * len(X))).model)
            return 0
        outside = (self._target() or 0) / 2  # The test allows fewer than the target.
        fits = [
            fit_ridge(*self._prepare(X, None, True, sharpness)[:2], y, outside)
            for sharpness in self._sharpnesses(X.shape[1], 4, least=0.25)
        ]
        ridge = min(fits, key=lambda each: each.loss)
        self.gamma_, self.tau_ = ridge.function.kernel.gamma, ridge.penalty
        self._fit = Fit(ridge.function, ridge.offset + best_shift(ridge.errors, outside), math.inf)
        return 2 * len(X) * ridge.optimism

    def _test(self, X: Floats, y: Floats, allowed: int) -> Test:
        inputs, fit = self._transformed(X), self._fit
        errors = np.abs(fit.function(inputs) + fit.offset - y)
        # Rounding must not put the copies of a row on the boundary outside it.
        rounding = fit.function.rounding(inputs) + 4 * np.spacing(abs(y) + abs(fit.offset) + errors)
        test = calibrated(errors + rounding, allowed)
        self._keep((replace(fit, size=test.size), 0))
        return test

    @overload
    def predict(self, X: Any, return_interval: Literal[False] = False) -> Floats: ...
    @overload
    def predict(self, X: Any, return_interval: Literal[True]) -> tuple[Floats, Floats]: ...
    @overload
    def predict(self, X: Any, return_interval: bool) -> Floats | tuple[Floats, Floats]: ...
    def predict(self, X: Any, return_interval: bool = False) -> Floats | tuple[Floats, Floats]:
        """Predict y for each row.

        Parameters
        ----------
        X : array or DataFrame of shape (n, d)
            With the columns that were fitted, in that order.
        return_interval : bool, default False
            Whether to return the intervals too.

        Returns
        -------
        predictions : ndarray of shape (n,)
            The middle of the tube.
        ends : ndarray of shape (n, 2)
            With ``return_interval`` only: each interval's low and high end.
        """
        inputs = self._inputs(X)
        centres: Floats = self._fit.function(inputs) + self._fit.offset
        if return_interval:
            return centres, np.c_[centres - self.half_width_, centres + self.half_width_]
        return centres

    @property
    def coef_(self) -> Floats:
        """The slopes, in the data's units. Linear kernel only."""
        self._require_linear()
        slopes: Floats = self._fit.function.direction / self._unit
        return slopes

    @property
    def intercept_(self) -> float:
        """The prediction at X = 0. Linear kernel only."""
        return float(-self.coef_ @ self._origin + self._fit.offset)


def _bulk_spread(y: Floats) -> float:
    """The standard deviation, unless a few wild values raise it past the range of the others."""
    if not np.ptp(y):
        return min(float(spread(y)), 1.0)
    ordered, edge = np.sort(y), len(y) // 50
    deviation, bulk = float(spread(y)), float(ordered[-1 - edge] - ordered[edge])
    return min(deviation, bulk) if bulk > 1e-14 * abs(ordered[edge]) else deviation


class _Tube(Machine):
    """The offsets are b and g. libsvm works in units of y's spread, so tol suits any data."""

    def __init__(
        self, kernel: Kernel, points: Floats, tolerance: float | None, y: Floats, tau: float
    ) -> None:
        self.centre = float(middle(y))
        self.targets = y - self.centre
        signs = np.broadcast_to([[1.0], [-1.0]], (2, len(y)))
        slopes = np.broadcast_to([[[1.0, -1.0]], [[-1.0, -1.0]]], (2, len(y), 2))
        cost, limits = np.array([0.0, 1.0]), signs * self.targets
        program = Program(tau, cost, signs, slopes, limits, _bulk_spread(y), floored=True)
        super().__init__(program, kernel, points, tolerance)

    def multipliers(self, rows: Ints, rho: float) -> Floats:
        nu, unit = min(1 / (rho * len(rows)), 1.0), self.program.spread
        model = NuSVR(C=rho / (2 * self.program.ridge * unit), nu=nu, tol=self.tolerance)
        return unit * self.libsvm(model, rows, self.targets[rows] / unit)

    def boundary(self, values: Floats, square: float, rho: float) -> Boundary:
        residuals, each_side = self.targets - values, min(1 / rho, len(values)) / 2
        top, bottom = level_range(residuals, each_side), level_range(-residuals, each_side)
        excess = np.maximum(residuals - top[0], -residuals - bottom[0])
        offset = self.centre + (sum(top) - sum(bottom)) / 4
        return Boundary(offset, max(sum(top) + sum(bottom), 0) / 4, excess)
