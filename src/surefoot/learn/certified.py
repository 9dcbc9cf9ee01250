"""What every certified estimator does: set rows aside, fit along a path, choose and certify."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from surefoot.bounds import Risk, certificate, percent, resolve_beta, scenarios_needed
from surefoot.bounds.holdout import RiskNotMetError, stated_risk
from surefoot.bounds.levels import whole
from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.errors import InputError
from surefoot.core.labels import check_same_row_order
from surefoot.core.work import progress
from surefoot.learn.path import Path
from surefoot.scenario.data.independence import Dependence, dependence

if TYPE_CHECKING:
    from surefoot.draw import Figure

Prices = float | Sequence[float] | Floats | None
PATH_POINTS = 20
NOTHING_EARLIER = (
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


Solve = Callable[[float], Candidate]


class CertifiedEstimator(BaseEstimator):  # type: ignore[misc]
    """Rows that are set aside may settle scales and defaults, and are left out of the count.

    They still train the model: to the counted rows they are a fixed part of the cost.
    """

    _event: ClassVar[str]
    _measure: ClassVar[str]
    _smaller_is_better: ClassVar[bool]

    rho: Prices
    risk: float | str | None
    beta: float | None
    confidence: float | None
    candidates: int
    random_state: Any

    risk_: Risk
    complexity_: int
    support_: Ints
    set_aside_: Ints
    rho_: float
    route_: Literal["all rows", "held out"]
    path_: Path

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "risk_")

    def _training_rows(self, X: Any, *y: Any, **options: Any) -> Any:
        """X, and y if there is one, as arrays."""
        self.__dict__.pop("risk_", None)  # A fit that fails must not leave an earlier certificate.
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

    def _set_aside(self, count: int, wanted: float, designing: bool) -> Bools:
        """Chosen by position alone, so that the rest stay independent draws."""
        aside = np.full(count, designing)
        if wanted and not designing:
            size = max(min(math.ceil(wanted), count // 4), 1)
            aside[check_random_state(self.random_state).permutation(count)[:size]] = True
        return aside

    def _program(
        self, X: Floats, y: Any, designing: bool = False, sharpness: float = 1.0
    ) -> tuple[Solve, Bools]:
        """Settle the scales and defaults. Returns the solver, and the rows that settled them.

        All rows may do so while `designing`. `sharpness` multiplies a kernel's default gamma.
        """
        raise NotImplementedError

    def _sharpnesses(self, features: int, count: int, least: float) -> list[float]:
        """Those that a design may choose among."""
        return [1.0]

    def _keep(self, model: Any) -> None:
        """Make a candidate's model the one that predicts."""
        raise NotImplementedError

    def _default_rho(self, count: int) -> float:
        raise NotImplementedError

    def _rho_grid(self, count: int) -> list[float]:
        """The prices to try for a target."""
        return [self._default_rho(count)]

    def _target(self) -> float | None:
        return None if self.risk is None else stated_risk(self.risk)

    def _beta(self) -> tuple[float, int]:
        """Beta, and the number of models that share it."""
        return resolve_beta(self.beta, self.confidence), whole("candidates", self.candidates, 1)

    def _given_prices(self) -> list[float]:
        if self.rho is None:
            return []
        given = np.ravel(np.array(self.rho, dtype=object)).tolist() or [[]]
        return sorted({positive("rho", each) for each in given})

    def _dependence(self, rows: Floats) -> Dependence:
        signs = dependence(rows, noun="example")
        self.warnings_ = list(signs.warnings)
        return signs

    def _on_all_rows(self, X: Floats, y: Any, share: float = 1.0) -> None:
        """Fit at each rho, choose, and certify by complexity, with that `share` of beta.

        The prices depend on the number of rows, and never on their content.
        """
        (solve, aside), rows, target = self._program(X, y), np.c_[X, y], self._target()
        prices = self._given_prices() or (
            [self._default_rho(len(X))] if target is None else self._rho_grid(len(X))
        )
        (beta, candidates), signs = self._beta(), self._dependence(rows)
        found, risks = [], []
        with progress("Fitting", len(prices)) as advance:
            for rho in prices:
                found.append(each := solve(rho))
                risk = certificate(
                    int(np.count_nonzero(each.counts & ~aside)),
                    int(np.sum(~aside)),
                    share * beta,
                    lower=each.regular and _distinct(rows[each.counts]),
                    method="interval" if target is None else "upper",
                    candidates=candidates * len(prices),
                    event=self._event,
                    noun="example",
                    assumptions=[NOTHING_EARLIER, *signs.warnings],
                )
                # The rest of beta went to another route, and is part of the chance of being wrong.
                risks.append(replace(risk, beta=risk.beta / share, doubts=signs.doubts))
                advance(1)
        sizes = [each.size for each in found]
        chosen = self._choose(sizes, risks, target)
        if len(prices) > 1:
            found[chosen].recheck()
        self.path_ = Path(self._measure, tuple(prices), tuple(sizes), tuple(risks), chosen, target)
        self.route_, self.rho_, self.risk_ = "all rows", prices[chosen], risks[chosen]
        self.support_ = np.flatnonzero(found[chosen].counts & ~aside)
        self.complexity_, self.set_aside_ = len(self.support_), np.flatnonzero(aside)
        self._keep(found[chosen].model)

    def _choose(self, sizes: Sequence[float], risks: Sequence[Risk], target: float | None) -> int:
        """The most informative point within the target; with no target, the safest."""
        safest = int(np.argmin([each.upper for each in risks]))
        if target is None:
            return safest
        if within := [at for at, each in enumerate(risks) if each.upper <= target]:
            return (min if self._smaller_is_better else max)(within, key=sizes.__getitem__)
        best = risks[safest]
        needed = scenarios_needed(target, best.complexity, best.beta, method="upper")
        raise RiskNotMetError(
            f"No rho certifies a risk of {percent(target)}. The best bound is "
            f"{percent(best.upper)}, with {best.complexity:,} of {best.scenarios:,} examples in "
            f"the support. Even if that support did not grow, it would take about {needed or 0:,} "
            "examples. Leave rho out, or raise risk or beta.",
            needed,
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
