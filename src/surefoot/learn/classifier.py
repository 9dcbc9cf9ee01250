"""What the classifiers share: their labels, and a stated risk on wrong labels themselves."""

import math
from contextlib import suppress
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets

from surefoot.bounds import percent
from surefoot.bounds.holdout import RiskNotMetError, trials_needed
from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import InputError, SolverError
from surefoot.learn.held_out import HeldOutEstimator, Test

_ALL_ROWS_SHARE = 0.05  # Of beta.
_FOLDS, _MOST_FOLDED = 3, 1_500
_PRICE_FACTORS = (0.1, 1, 0.01, 0.001)  # On the default rho. A tie goes to the earlier.


class CertifiedClassifier(HeldOutEstimator):
    """Inside, y holds each row's place among the classes."""

    _event = "a new example is put in the wrong class"
    _measure = "margin"
    _smaller_is_better = False

    margin_: float
    classes_: NDArray[Any]

    def _places(self, X: Floats) -> Ints:
        """The place of each row's predicted class."""
        raise NotImplementedError

    def _encoded(self, y: Any) -> Ints:
        """Set the classes, in sorted order, and return each row's place among them."""
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(
                f"y holds only one class, {self.classes_[0]!r}. It needs at least two."
            )
        return labels

    def _difficulty(self, features: int) -> float:
        return 4 * (features + 1)

    def _at_risk(self, X: Floats, y: Ints, target: float) -> None:
        """Held out. Failing that, classes that nearly part may have few enough support vectors."""
        test = self._hold_out(X, y, target, 1 - _ALL_ROWS_SHARE)
        if self.risk_.upper <= target:
            return None
        refusal = self._refusal(target, test.violated)
        del self.risk_
        if refusal.needed:
            with suppress(RiskNotMetError, SolverError):
                return self._on_all_rows(X, y, _ALL_ROWS_SHARE)
        raise refusal

    def _design(self, X: Floats, y: Ints) -> float:
        """Cross-validation chooses the price, and the kernel's width where that is left open."""
        default = self._default_rho(len(X))
        prices = self._given_prices() or [default * each for each in _PRICE_FACTORS]
        sharpnesses = self._sharpnesses(X.shape[1], 2, least=1)
        errors = np.zeros((len(sharpnesses), len(prices)))
        folds = np.arange(min(len(X), _MOST_FOLDED)) % _FOLDS
        for row, sharpness in enumerate(sharpnesses if errors.size > 1 else ()):
            for fold in range(_FOLDS):
                fitted, tried = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
                solve, _ = (trial := copy(self))._program(X[fitted], y[fitted], True, sharpness)
                for column, rho in enumerate(prices):
                    try:
                        trial._keep(solve(rho).model)
                        errors[row, column] += np.sum(trial._places(X[tried]) != y[tried])
                    except SolverError:
                        errors[row, column] = math.inf
        row, column = divmod(int(errors.argmin()), len(prices))
        self._design_rho = prices[column]
        self._keep(self._program(X, y, True, sharpnesses[row])[0](self._design_rho).model)
        return 0

    def _test(self, X: Floats, y: Ints, allowed: int) -> Test:
        """One model takes the test, so its own count of errors gives the bound."""
        wrong = self._places(X) != y
        return Test(self._design_rho, self.margin_, int(wrong.sum()), wrong)

    def _refusal(self, target: float, wrong: int) -> RiskNotMetError:
        risk, designed = self.risk_, len(self.set_aside_)
        rate = wrong / risk.scenarios
        trials = trials_needed(target, (1 - _ALL_ROWS_SHARE) * risk.beta, share=rate)
        needed = trials and trials + designed
        advice = (
            f"At that rate it would take about {needed:,} examples, or a higher risk or beta."
            if needed
            else "That rate is itself too high. Raise risk, or improve the model with other "
            "features, other settings or more examples."
        )
        return RiskNotMetError(
            f"A risk of {percent(target)} cannot be certified. The model is wrong on {wrong:,} of "
            f"{risk.scenarios:,} held-out examples ({percent(rate)}), so the best bound is "
            f"{percent(risk.upper)}. {advice}",
            needed,
        )
