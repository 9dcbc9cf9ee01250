"""Support vector classification with a bound on the chance of a wrong label."""

import math
from functools import partial
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.svm import SVC

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.learn.certified import PATH_POINTS, Candidate, ScoredInOrder, Solve
from surefoot.learn.classifier import CertifiedClassifier
from surefoot.learn.features import KernelEstimator
from surefoot.learn.gate import Fit, Gate, Program, Reading
from surefoot.learn.kernels import Expansion, Gram, Kernel
from surefoot.learn.machine import PRECOMPUTED_ROWS, Boundary, Machine, level_range

_MERGED_FROM = 1000  # With fewer rows, merging the clearly violated costs more than it saves.


class MarginClassifier(ScoredInOrder, ClassifierMixin, CertifiedClassifier, KernelEstimator):  # type: ignore[misc]
    """A support vector classifier with a bound on its chance of a wrong label.

    For each pair of classes it minimises ``|w|^2 + rho sum(xi)`` under
    ``1 - y (<w, u> - b) <= xi`` and ``xi >= 0``, where u is the example in the kernel's space.

    Parameters
    ----------
    rho : float or list of float, optional
        The price of a violation, or prices to choose among. It is twice scikit-learn's C. The
        default is 20 with the linear kernel, and otherwise 200.
    risk : float or str, optional
        A target for ``risk_.upper``, as 0.2 or "20%". Some rows design the model, with rho
        chosen by cross-validation, and its wrong labels on the others give the bound.
    kernel : {"rbf", "linear", "poly"}, default "rbf"
        As in scikit-learn.
    gamma : float, "scale" or "auto", optional
        As in scikit-learn. For d standardised features, the RBF kernel's default is 1 / d**2.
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
    margin_ : float
        The least ``1 / |w|`` of any pair; infinite where one class is predicted for everything.
    classes_ : ndarray
        The labels, sorted.
    risk_ : surefoot.Risk
        Bounds on the chance of a wrong label. From all rows, it is the larger chance of falling
        inside or beyond a margin that is bounded.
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
    >>> from surefoot.learn import MarginClassifier
    >>> X = np.random.default_rng(0).normal(size=(1000, 2))
    >>> model = MarginClassifier(kernel="linear").fit(X, np.where(X[:, 0] > X[:, 1], "a", "b"))
    >>> model.predict([[2, 0], [0, 2]]).tolist(), model.risk_.upper < 0.12
    (['a', 'b'], True)
    >>> noisy = X[:, 0] + np.random.default_rng(1).normal(0, 0.4, 1000) > 0
    >>> MarginClassifier(risk="25%", kernel="linear").fit(X, noisy).risk_.upper < 0.2
    True
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model, check it on these rows, and certify it.

        Parameters
        ----------
        X : array or DataFrame of shape (N, d)
            Independent examples, on which no earlier step was fitted.
        y : array of shape (N,)
            Labels of two or more classes.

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
        X, y = self._training_rows(X, y)
        return self._fit_rows(X, self._encoded(y))

    def _program(
        self, X: Floats, y: Ints, designing: bool = False, sharpness: float = 1.0
    ) -> tuple[Solve, Bools]:
        kernel, points, aside = self._prepare(X, self.rho, designing, sharpness)
        pairs, seen = [], np.bincount(y, minlength=len(self.classes_)) > 0
        for first, second in combinations(range(len(seen)), 2):
            rows = np.flatnonzero((y == first) | (y == second))
            if seen[first] and seen[second]:
                signs = np.where(y[rows] == second, 1.0, -1.0)
                pairs.append((rows, _solver(kernel, points[rows], self.tol, signs)))
            else:
                pairs.append((rows, partial(_walkover, kernel, points[rows], seen[second])))

        def solve(rho: float) -> Candidate:
            found, counts = [solver(rho) for _, solver in pairs], np.zeros_like(aside)
            for (rows, _), each in zip(pairs, found, strict=True):
                counts[rows] |= each.counts
            fits, size = [each.model[0] for each in found], min(each.size for each in found)
            return Candidate(fits, size, counts, recheck=lambda: [c.recheck() for c in found])

        return solve, aside

    def _keep(self, model: list[Fit]) -> None:
        self._fits, self.margin_ = model, min(fit.size for fit in model)

    def decision_function(self, X: Any) -> Floats:
        """For two classes <w, u> - b; for more, each class's worst score against any other."""
        scores = self._scores(self._new_rows(X))
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each row of X."""
        places = self._places(self._new_rows(X))
        return self.classes_[places]

    def _places(self, X: Floats) -> Ints:
        places: Ints = self._scores(X).argmax(axis=1)
        return places

    def _scores(self, X: Floats) -> Floats:
        inputs = self._transformed(X)
        scores = np.full((len(inputs), len(self.classes_)), np.inf)
        for (first, second), fit in zip(
            combinations(range(scores.shape[1]), 2), self._fits, strict=True
        ):
            value = fit.function(inputs) + fit.offset
            scores[:, [first, second]] = np.minimum(
                scores[:, [first, second]], np.c_[-value, value]
            )
        return scores

    @property
    def coef_(self) -> Floats:
        """One row for each pair of classes; a positive score speaks for the later one."""
        self._require_linear()
        slopes: Floats = np.array([fit.function.direction for fit in self._fits]) / self._unit
        return slopes

    @property
    def intercept_(self) -> Floats:
        """The score at X = 0, for each pair of classes. Linear kernel only."""
        return np.subtract(
            [fit.offset for fit in self._fits], self.coef_ @ self._origin, dtype=float
        )

    def _default_rho(self, count: int) -> float:
        return 20.0 if self.kernel == "linear" else 200.0

    def _rho_grid(self, count: int) -> list[float]:
        return list(map(float, self._default_rho(count) * np.geomspace(1e-4, 10, PATH_POINTS)))


def _solver(kernel: Kernel, points: Floats, tolerance: float | None, signs: Floats) -> Solve:
    machine = _Margin(kernel, points, tolerance, signs)
    gate = Gate(machine.program, points, partial(_shortfalls, signs), tolerance)
    return lambda rho: gate.first_passing(machine.methods(), rho)


def _walkover(kernel: Kernel, points: Floats, second_wins: bool, rho: float) -> Candidate:
    """A class that the design rows lack loses everywhere."""
    nothing = Expansion(kernel, points[:0], np.zeros(0))
    fit = Fit(nothing, math.inf if second_wins else -math.inf, math.inf)
    return Candidate((fit, 0.0), math.inf, np.zeros(len(points), bool))


def _shortfalls(signs: Floats, fit: Fit, values: Floats) -> Reading:
    return Reading(1 - signs[None] * (values + fit.offset))


class _Margin(Machine):
    """The offset is -b."""

    dense_rows = 1500  # Its support is usually a large share of the rows.

    def __init__(
        self, kernel: Kernel, points: Floats, tolerance: float | None, signs: Floats
    ) -> None:
        limits = np.full((1, len(signs)), -1.0)
        program = Program(1.0, np.zeros(1), -signs[None], -signs[None, :, None], limits)
        super().__init__(program, kernel, points, tolerance)
        self.signs = signs

    def multipliers(self, rows: Ints, rho: float) -> Floats:
        if self._gram and self._last and len(rows) > _MERGED_FROM:
            deep = _deep(self.boundary(*self._last[:2], rho).excess[rows])
            while deep.any() and np.sum(~deep) <= PRECOMPUTED_ROWS:
                weights = self._merged(self._gram, rows, deep, rho)
                values = self._gram.times(rows[weights != 0], weights[weights != 0])
                excess = self.boundary(values, 0.0, rho).excess[rows]
                if np.all(excess[deep] > 0):
                    return weights
                deep &= _deep(excess)
        return self.libsvm(SVC(C=rho / 2, tol=self.tolerance), rows, self.signs[rows])

    def _merged(self, gram: Gram, rows: Ints, deep: Bools, rho: float) -> Floats:
        """Solve with each class's `deep` rows as one heavy point at their mean.

        That is exact while all of them stay violated, where the penalty is linear.
        """
        near, signs = rows[~deep], self.signs[rows]
        groups = [group for sign in (-1, 1) if (group := deep & (signs == sign)).any()]
        shares = np.array([group / group.sum() for group in groups])
        means = np.array([gram.times(rows[share > 0], share[share > 0]) for share in shares])
        inner = self.kernel(self.points[near], self.points[near])
        matrix = np.block([[inner, means[:, near].T], [means[:, near], means[:, rows] @ shares.T]])
        labels = np.r_[signs[~deep], np.sign(shares @ signs)]
        counts = np.r_[np.ones(len(near)), np.sum(groups, axis=1)]
        found = self.libsvm(SVC(C=rho / 2, tol=self.tolerance), near, labels, matrix, counts)
        weights: Floats = found[len(near) :] @ shares
        weights[~deep] = found[: len(near)]
        return weights

    def boundary(self, values: Floats, square: float, rho: float) -> Boundary:
        kinks = self.signs - values
        low, high = level_range(kinks, int(np.sum(self.signs < 0)))
        excess = np.where(self.signs > 0, kinks - low, high - kinks)
        flat = np.ptp(values) <= 10 * self.tolerance  # w = 0: one class for everything.
        return Boundary((low + high) / 2, math.inf if flat or not square else square**-0.5, excess)


def _deep(excess: Floats) -> Bools:
    """The violated rows, but for those nearest to the boundary."""
    violated = np.sort(excess[excess > 0])
    spared = 40 + len(violated) // 5
    return excess > (float(violated[spared]) if spared < len(violated) else math.inf)
