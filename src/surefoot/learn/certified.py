"""What every certified estimator does: set rows aside, fit along a path, choose and certify."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from surefoot.bounds import Risk, certificate, percent, resolve_beta, scenarios_needed
from surefoot.bounds.levels import chance, whole
from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.errors import InputError
from surefoot.core.labels import check_same_row_order
from surefoot.core.work import progress
from surefoot.learn.path import Path
from surefoot.scenario.data.independence import dependence

if TYPE_CHECKING:
    from surefoot.draw import Figure

Prices = float | Sequence[float] | Floats | None
PATH_POINTS = 20
_NOTHING_EARLIER = (
    "No earlier step (scaling, imputing, choosing features or settings) was fitted on these same "
    "rows, beyond a search among the number of candidates that was declared."
)


@dataclass(frozen=True, eq=False)
class Candidate:
    """The model at one rho. `counts` marks its support; `regular` allows a lower bound.

    `recheck` checks the model again without the kernel values that a path keeps between fits.
    """

    model: Any
    size: float
    counts: Bools
    regular: bool = False
    recheck: Callable[[], object] = tuple


class CertifiedEstimator(BaseEstimator):  # type: ignore[misc]
    """Rows that are set aside may settle scales and defaults, and are left out of the count.

    They still train the model: to the counted rows they are a fixed part of the cost.
    """

    _event: ClassVar[str]
    _measure: ClassVar[str]
    _smaller_is_better: ClassVar[bool]

    rho: Prices
    risk: float | None
    beta: float | None
    confidence: float | None
    candidates: int
    random_state: Any

    risk_: Risk
    complexity_: int
    support_: Ints
    set_aside_: Ints
    rho_: float
    path_: Path

    def _training_rows(self, X: Any, *y: Any, **options: Any) -> Any:
        """X, and y if there is one, as arrays."""
        check_same_row_order(dict(zip("Xy", (X, *y), strict=False)))
        self._columns = list(getattr(X, "columns", ()))
        return validate_data(self, X, *y, dtype=np.float64, ensure_min_samples=2, **options)

    def _new_rows(self, X: Any) -> Floats:
        check_is_fitted(self)
        rows: Floats = validate_data(self, X, dtype=np.float64, reset=False)
        # scikit-learn compares only labels that are all strings, and so not years or tuples.
        for label, fitted in zip(getattr(X, "columns", ()), self._columns, strict=False):
            if label != fitted and label in self._columns:
                raise InputError(
                    f"X has column {label!r} where the fitted X had {fitted!r}. Put the columns "
                    "in the same order."
                )
        return rows

    def _set_aside(self, count: int, wanted: float) -> Bools:
        """Chosen by position alone, so that the rest stay independent draws."""
        aside = np.zeros(count, dtype=bool)
        if wanted:
            size = max(min(math.ceil(wanted), count // 4), 1)
            aside[check_random_state(self.random_state).permutation(count)[:size]] = True
        return aside

    def _default_rho(self, count: int) -> float:
        raise NotImplementedError

    def _rho_grid(self, count: int, most_violated: float) -> Floats:
        raise NotImplementedError

    def _prices(self, aside: Bools) -> list[float]:
        """The values of rho, which depend on the number of rows and never on their content."""
        if self.risk is not None:
            chance("risk", self.risk)
        if self.rho is not None:
            given = np.ravel(np.array(self.rho, dtype=object)).tolist() or [[]]
            return sorted({positive("rho", each) for each in given})
        if self.risk is None:
            return [self._default_rho(len(aside))]
        counted = int(np.sum(~aside))
        counts = np.unique(np.linspace(0, self.risk * counted, 200).astype(int))
        within = counts[self._certificate(counts, counted, PATH_POINTS).upper <= self.risk]
        most = within.max(initial=0) * len(aside) / counted
        return sorted(set(self._rho_grid(len(aside), most).tolist()))

    def _certificate(
        self,
        complexity: Any,
        counted: int,
        points: int,
        lower: bool = False,
        notes: Sequence[str] = (),
    ) -> Risk[Any, Any]:
        return certificate(
            complexity,
            counted,
            resolve_beta(self.beta, self.confidence),
            lower=lower,
            candidates=whole("candidates", self.candidates, 1) * points,
            event=self._event,
            noun="example",
            assumptions=[_NOTHING_EARLIER, *notes],
        )

    def _certify(self, solve: Callable[[float], Candidate], rows: Floats, aside: Bools) -> Any:
        """Fit at each rho, set the attributes of the certificate, and return the chosen model."""
        prices, counted = self._prices(aside), int(np.sum(~aside))
        self._certificate(0, counted, len(prices))  # Bad settings fail before the work.
        signs = dependence(rows, noun="example")
        self.warnings_ = list(signs.warnings)
        found, risks = [], []
        with progress("Fitting", len(prices)) as advance:
            for rho in prices:
                found.append(each := solve(rho))
                lower = each.regular and _distinct(rows[each.counts])
                complexity = int(np.count_nonzero(each.counts & ~aside))
                risk = self._certificate(complexity, counted, len(prices), lower, self.warnings_)
                risks.append(replace(risk, doubts=signs.doubts))
                advance(1)
        sizes = [each.size for each in found]
        chosen = self._choose(sizes, risks)
        if len(prices) > 1:
            found[chosen].recheck()
        self.path_ = Path(
            self._measure, tuple(prices), tuple(sizes), tuple(risks), chosen, self.risk
        )
        self.rho_, self.risk_ = prices[chosen], risks[chosen]
        self.support_ = np.flatnonzero(found[chosen].counts & ~aside)
        self.complexity_, self.set_aside_ = len(self.support_), np.flatnonzero(aside)
        return found[chosen].model

    def _choose(self, sizes: Sequence[float], risks: Sequence[Risk]) -> int:
        """The most informative point within the target; with no target, the safest."""
        safest = int(np.argmin([each.upper for each in risks]))
        if self.risk is None:
            return safest
        if within := [at for at, each in enumerate(risks) if each.upper <= self.risk]:
            return (min if self._smaller_is_better else max)(within, key=sizes.__getitem__)
        best = risks[safest]
        needed = scenarios_needed(self.risk, best.complexity, best.beta)
        raise InputError(
            f"No rho certifies a risk of {percent(self.risk)}. The best bound is "
            f"{percent(best.upper)}, with {best.complexity:,} of {best.scenarios:,} examples in "
            f"the support. Even if that support did not grow, it would take about {needed or 0:,} "
            "examples. Raise risk or beta, or choose a smoother model."
        )

    def plot(self) -> "Figure":
        """The model's size beside its risk band, at each rho that was fitted."""
        check_is_fitted(self)
        return self.path_.plot()


class ScoredInOrder:
    """Goes before scikit-learn's mixin, whose `score` ignores the labels of rows."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared for a regressor, and the share of right labels for a classifier."""
        check_same_row_order({"X": X, "y": y, "sample_weight": sample_weight})
        return float(super().score(X, y, sample_weight))  # type: ignore[misc]


def positive(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}.")
    return float(value)


def _distinct(rows: Floats) -> bool:
    if np.diff(np.sort(rows[:, 0])).all():
        return True
    return len({row.tobytes() for row in rows + 0.0}) == len(rows)
