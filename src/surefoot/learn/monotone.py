"""An additive, monotone sorting model with a bound on the chance of a wrong class."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from surefoot.bounds.levels import whole
from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.charts import Curve, Marginals
from surefoot.core.errors import InputError, check_limit, located, suggest
from surefoot.core.kkt import verify
from surefoot.learn.certified import (
    PATH_POINTS,
    Candidate,
    Prices,
    ScoredInOrder,
    Solve,
)
from surefoot.learn.classifier import CertifiedClassifier
from surefoot.learn.hinge import Hinge

if TYPE_CHECKING:
    from surefoot.draw import Figure

Direction = Literal["max", "min", 1, -1] | None
Breakpoints = int | Sequence[float] | Floats

MOST_PARAMETERS = 2_000
_THRESHOLD_RIDGE = 0.01  # Enough to make the thresholds unique.
_FLAT = 1e-8  # Increments with a smaller total are the solver's rounding of w = 0.
_SIGNS = {"max": 1, "min": -1}


class MonotoneClassifier(ScoredInOrder, ClassifierMixin, CertifiedClassifier):  # type: ignore[misc]
    """A readable sorting model with a bound on its chance of a wrong class.

    A row's value U is a sum of monotone, piecewise-linear values, one for each feature, and
    ordered thresholds part the classes, as in UTADIS. The fit minimises
    ``|w|^2 + 0.01 |t|^2 + rho sum(xi)`` over the increments ``w >= 0`` and the thresholds t, where
    each example lies ``1 - xi`` inside its class. The result is rescaled so that U runs from 0
    to 1.

    Parameters
    ----------
    rho : float or list of float, optional
        The price of a violation, or prices to choose among. The default is 100.
    risk : float or str, optional
        A target for ``risk_.upper``, as 0.2 or "20%". Some rows design the model, with rho
        chosen by cross-validation, and its wrong labels on the others give the bound.
    directions : "max", "min", None, or a list or dict of those
        For all features, for each in turn, or by name. None, the default, learns a direction from
        the rows that are set aside, which can mislead.
    breakpoints : int, list or dict, default 4
        A count for all features; or for each, in turn or by name, a count or a list of points.
        Counts are placed at quantiles of the rows that are set aside.
    classes : sequence, optional
        Worst first. By default an ordered categorical's order, or else sorted order.
    beta : float, default 1e-6
        The chance, over the draw of the examples, that the bounds are wrong.
    confidence : float, optional
        ``1 - beta``, in place of ``beta``.
    candidates : int, default 1
        How many models an outside search chooses among. They share beta too.
    random_state : int, RandomState or None, default 0
        Picks the rows that are set aside to settle scales and defaults, or to design on.

    Attributes
    ----------
    weights_ : ndarray
        The most that each feature adds to U.
    marginals_ : dict
        Each feature's break points, and its values there.
    thresholds_ : ndarray
        The least U of each class but the worst.
    directions_ : list of str
        Each feature's direction, given or learnt.
    classes_, order_ : ndarray
        The labels, sorted; and worst first.
    margin_ : float
        The margin around each threshold, in units of U.
    risk_ : surefoot.Risk
        Bounds on the chance of a wrong class. From all rows, it is the larger chance of falling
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
    >>> from surefoot.learn import MonotoneClassifier
    >>> X = np.random.default_rng(0).random((1000, 2))
    >>> grade = np.where(X[:, 0] > X[:, 1], "good", "poor")
    >>> model = MonotoneClassifier(directions=["max", "min"], classes=["poor", "good"])
    >>> model.fit(X, grade).predict([[0.9, 0.2], [0.2, 0.9]]).tolist()
    ['good', 'poor']
    >>> model.weights_.round(1)
    array([0.5, 0.5])
    """

    weights_: Floats
    thresholds_: Floats
    marginals_: dict[str, tuple[Floats, Floats]]
    order_: NDArray[Any]

    def __init__(
        self,
        rho: Prices = None,
        *,
        risk: float | str | None = None,
        directions: Direction | Sequence[Direction] | Mapping[str, Direction] = None,
        breakpoints: int | Sequence[Breakpoints] | Mapping[str, Breakpoints] = 4,
        classes: Sequence[Any] | None = None,
        beta: float | None = None,
        confidence: float | None = None,
        candidates: int = 1,
        random_state: Any = 0,
    ) -> None:
        self.rho, self.risk, self.random_state = rho, risk, random_state
        self.directions, self.breakpoints, self.classes = directions, breakpoints, classes
        self.beta, self.confidence, self.candidates = beta, confidence, candidates

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model, check it on these rows, and certify it.

        Parameters
        ----------
        X : array or DataFrame of shape (N, d)
            Independent examples, on which no earlier step was fitted.
        y : array of shape (N,)
            Labels of two or more ordered classes.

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
        kind: Any = getattr(y, "dtype", None)
        order = kind.categories if getattr(kind, "ordered", False) else None
        X, y = self._training_rows(X, y)
        labels = self._encoded(y)
        self.order_, ranks = self._ranked(labels, order if self.classes is None else self.classes)
        return self._fit_rows(X, ranks)

    def _program(
        self, X: Floats, y: Ints, designing: bool = False, sharpness: float = 1.0
    ) -> tuple[Solve, Bools]:
        seen, ranks = np.unique(y, return_inverse=True)
        aside = self._settle_features(X, ranks, designing)
        ramps, last = self._ramps(X), None
        hinge = _hinge(ramps - 0.5, ranks, len(seen))
        # A class that the design rows lack gets no range of values.
        edges = np.searchsorted(seen, np.arange(1, len(self.order_)))

        def solve(rho: float) -> Candidate:
            nonlocal last
            model, counts = _Model(np.zeros(ramps.shape[1]), np.zeros(0), math.inf), aside
            if len(seen) > 1:
                last, multipliers = hinge.solve(rho, last)
                model = _rescaled(last, ramps.shape[1], _FLAT * min(rho * len(X), 1))
                counts = _checked(model, ramps, ranks, hinge, multipliers, rho)
            model = model._replace(thresholds=np.r_[-np.inf, model.thresholds, np.inf][edges])
            return Candidate(model, model.margin, _with_each_class(counts, ranks, aside))

        return solve, aside

    def _ranked(self, labels: Ints, order: Any) -> tuple[Any, Ints]:
        """The classes that occur, worst first, and each row's place among them."""
        known = self.classes_.tolist()
        order = known if order is None else list(order)
        if missing := [each for each in known if each not in order]:
            raise InputError(f"classes lacks {missing[0]!r}, which y holds. List all, worst first.")
        places = np.argsort([order.index(each) for each in known])
        return self.classes_[places], np.argsort(places)[labels]

    def _settle_features(self, X: Floats, ranks: Ints, designing: bool) -> Bools:
        """Set each feature's direction and break points, from set-aside rows where not given."""
        default = [f"x{column}" for column in range(X.shape[1])]
        self._names = list(getattr(self, "feature_names_in_", default))
        directions = _per_feature("directions", self.directions, self._names, None)
        counts = _per_feature("breakpoints", self.breakpoints, self._names, 4)
        open_ended = None in directions or any(np.ndim(each) == 0 for each in counts)
        aside = self._set_aside(
            len(X), (3 if None in directions else 1.5) * len(X) ** 0.5 * open_ended, designing
        )
        self.directions_, self._points = [], []
        for name, values, direction, given in zip(
            self._names, X[aside].T, directions, counts, strict=True
        ):
            with located(name):
                self.directions_.append(_direction(direction, values, ranks[aside]))
                self._points.append(_break_points(given, values))
        parameters = sum(map(len, self._points)) + len(self.order_)
        check_limit("break points and classes", parameters, MOST_PARAMETERS)
        return aside

    def _ramps(self, X: Floats) -> Floats:
        """How far along each segment, from its worse end to its better, each row is."""
        blocks = []
        for values, points, direction in zip(X.T, self._points, self.directions_, strict=True):
            along = np.clip((values[:, None] - points[:-1]) / np.diff(points), 0, 1)
            blocks.append(along if direction == "max" else 1 - along)
        return np.hstack(blocks)

    def _keep(self, model: "_Model") -> None:
        self._increments, self.thresholds_, self.margin_ = model
        ends = np.cumsum([len(points) - 1 for points in self._points])
        pieces = np.split(self._increments, ends[:-1])
        self.weights_ = np.array([piece.sum() for piece in pieces])
        self.marginals_ = {}
        for name, points, way, piece in zip(
            self._names, self._points, self.directions_, pieces, strict=True
        ):
            rising = np.r_[0, piece.cumsum()]
            self.marginals_[name] = (points, rising if way == "max" else rising[-1] - rising)

    def value(self, X: Any) -> Floats:
        """U of each row, from 0 to 1."""
        values: Floats = self._ramps(self._new_rows(X)) @ self._increments
        return values

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row of X: the highest whose threshold its value reaches."""
        places = self._places(self._new_rows(X))
        return self.order_[places]

    def _places(self, X: Floats) -> Ints:
        return np.searchsorted(self.thresholds_, self._ramps(X) @ self._increments, side="right")

    def plot_marginals(self) -> "Figure":
        """What each level of each feature adds to U."""
        from surefoot.draw.figures import figure

        check_is_fitted(self)
        curves = [Curve(name, *curve) for name, curve in self.marginals_.items()]
        return figure(Marginals("Marginal values", curves))

    def _default_rho(self, count: int) -> float:
        return 100.0

    def _rho_grid(self, count: int) -> list[float]:
        return list(map(float, np.geomspace(0.03, 3000, PATH_POINTS)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # Classes with no order cannot be sorted well.
        return tags


def _per_feature(key: str, given: Any, names: Sequence[str], default: Any) -> list[Any]:
    """A setting for all features, a list with one each, or a dict or Series by name."""
    if hasattr(given, "iloc") and given.index.inferred_type == "string":
        given = given.to_dict()
    if isinstance(given, Mapping):
        if unknown := [name for name in given if name not in names]:
            raise InputError(
                f"{key}: no feature is named {unknown[0]!r}. {suggest(unknown[0], names)}"
            )
        return [given.get(name, default) for name in names]
    if isinstance(given, str) or not hasattr(given, "__len__"):
        return [given] * len(names)
    if len(given) != len(names):
        raise InputError(f"{key} has {len(given)} entries for {len(names)} features.")
    return list(given)


def _direction(given: Any, values: Floats, ranks: Ints) -> str:
    if given is None:
        return "max" if rankdata(values) @ (ranks - ranks.mean()) >= -1e-9 else "min"
    for word, sign in _SIGNS.items():
        if given in (word, sign):
            return word
    raise InputError(f'a direction is "max", "min" or None (to learn it), not {given!r}.')


def _break_points(given: Any, values: Floats) -> Floats:
    if np.ndim(given):
        points = np.unique(np.asarray(given, dtype=float))
        if len(points) < 2 or not np.isfinite(points).all():
            raise InputError(f"break points must be two or more finite numbers, not {given!r}.")
        return points
    count = whole("breakpoints", given, 2)
    check_limit("break points", count, MOST_PARAMETERS)
    return np.unique(np.quantile(values, np.linspace(0, 1, count), method="nearest"))


def _hinge(ramps: Floats, ranks: Ints, classes: int) -> Hinge:
    """The variables are the increments, then the thresholds."""
    size, steps = ramps.shape[1], np.eye(classes)
    above_lower = np.c_[-ramps, steps[ranks, 1:]]
    below_upper = np.c_[ramps, -steps[ranks, :-1]]
    limits = np.where([ranks > 0, ranks < classes - 1], -1.0, np.inf)
    variables = np.eye(size + classes - 1)
    floors = np.r_[variables[:size], np.diff(variables[size:], axis=0)]
    ridge = np.r_[np.ones(size), np.full(classes - 1, _THRESHOLD_RIDGE)]
    return Hinge(ridge, np.zeros_like(ridge), np.array([above_lower, below_upper]), limits, floors)


class _Model(NamedTuple):
    """U runs from 0 to 1. The margin is infinite where w = 0: one class for everything."""

    increments: Floats
    thresholds: Floats
    margin: float


def _rescaled(x: Floats, size: int, least_total: float) -> _Model:
    increments, thresholds = np.maximum(x[:size], 0), np.maximum.accumulate(x[size:])
    if (total := float(increments.sum())) <= least_total:
        return _Model(0 * increments, thresholds, math.inf)
    return _Model(increments / total, thresholds / total + 0.5, 1 / total)


def _checked(
    model: _Model, ramps: Floats, ranks: Ints, hinge: Hinge, multipliers: Floats, rho: float
) -> Bools:
    """Check the model as `predict` uses it; the rows that it may rest on."""
    total, program = 1 / model.margin or 1.0, hinge.program
    values, edges = ramps @ model.increments, np.r_[-np.inf, model.thresholds, np.inf]
    x = total * np.r_[model.increments, model.thresholds - model.increments.sum() / 2]
    excess = np.full(program.limits.shape, -np.inf)
    excess[:, ~program.hard] = 1 + total * np.array(
        [edges[ranks] - values, values - edges[ranks + 1]]
    )
    excess[0, program.hard] = -hinge.floors @ x
    # However small rho is, errors are judged beside the cost of a threshold at one margin.
    conditions = replace(hinge.conditions(rho, x, excess, multipliers), least_cost=_THRESHOLD_RIDGE)
    return verify(conditions).counts[~program.hard]


def _with_each_class(counts: Bools, ranks: Ints, aside: Bools) -> Bools:
    """The program depends on which classes occur, so the support needs an example of each."""
    firsts = np.unique(ranks, return_index=True)[1]
    counts[firsts[~np.isin(ranks[firsts], ranks[counts | aside])]] = True
    return counts
