"""A stated risk: design on some rows by any means, and take the binomial test on the others."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils import check_random_state

from surefoot.bounds import percent
from surefoot.bounds.holdout import (
    LEAST_DESIGN,
    RiskNotMetError,
    allowed_failures,
    design_size,
    held_out_risk,
    trials_needed,
)
from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.learn.certified import NOTHING_EARLIER, CertifiedEstimator
from surefoot.learn.path import Path

MOST_DESIGN = 10_000  # Past this, more rows improve a design by less than they slow it.


class Test(NamedTuple):
    """How the model did on the held-out rows. `counts` marks those on its boundary or past it.

    `allowed` is set where the same rows chose its size: the bound is then of that many failures.
    """

    rho: float
    size: float
    violated: int
    counts: Bools
    allowed: int | None = None


class HeldOutEstimator(CertifiedEstimator):
    """The route depends on the settings alone, and the split on N, d, beta and the design rows."""

    def _design(self, X: Floats, y: Any) -> float:
        """Fit on these rows alone. Returns any `design_size` difficulty that they showed, or 0."""
        raise NotImplementedError

    def _test(self, X: Floats, y: Any, allowed: int) -> Test:
        raise NotImplementedError

    def _difficulty(self, features: int) -> float:
        return features + 1

    def _fit_rows(self, X: Floats, y: Any) -> Self:
        if (target := self._target()) is None:
            self._on_all_rows(X, y)
        else:
            self._at_risk(X, y, target)
        return self

    def _at_risk(self, X: Floats, y: Any, target: float) -> None:
        """A price is one for the program on all the rows, so giving one picks that route."""
        if self.rho is None:
            self._hold_out(X, y, target)
        else:
            self._on_all_rows(X, y)

    def _hold_out(self, X: Floats, y: Any, target: float, share: float = 1.0) -> Test:
        """With that `share` of beta. Where the test fails, `risk_` is above the target."""
        beta, candidates = self._beta()
        design, held = self._designed(X, y, target, share * beta / candidates)
        allowed = allowed_failures(len(held), target, share * beta / candidates)
        test, signs = self._test(X[held], y[held], allowed), self._dependence(np.c_[X, y])
        risk = held_out_risk(
            test.violated,
            len(held),
            beta / candidates,
            allowed=test.allowed,
            share=share,
            event=self._event,
            noun="example",
            assumptions=[NOTHING_EARLIER, *signs.warnings],
            doubts=signs.doubts,
        )
        self.support_, self.complexity_ = held[test.counts], int(test.counts.sum())
        self.risk_ = replace(risk, candidates=candidates, complexity=self.complexity_)
        self.route_, self.rho_, self.set_aside_ = "held out", test.rho, design
        self.path_ = Path(self._measure, (test.rho,), (test.size,), (self.risk_,), 0, target)
        return test

    def _designed(self, X: Floats, y: Any, target: float, beta: float) -> tuple[Ints, Ints]:
        """Design on the first rows of a random order, and on more if those show a need.

        Whatever they show, the rows that are left are still independent draws.
        """
        count, order = len(X), check_random_state(self.random_state).permutation(len(X))
        size = design_size(count, target, beta, self._difficulty(X.shape[1]), MOST_DESIGN)
        if size is None or size < LEAST_DESIGN:
            raise _too_few(count, target, beta)
        shown = self._design(X[order[:size]], y[order[:size]])
        if shown and (more := design_size(count, target, beta, shown, MOST_DESIGN) or 0) > size:
            size = more
            self._design(X[order[:size]], y[order[:size]])
        return np.sort(order[:size]), np.sort(order[size:])


def calibrated(scores: Floats, allowed: int) -> Test:
    """The least size that at most `allowed` scores exceed: the end of a fixed-sequence walk.

    It minimises ``size + rho sum(xi)`` on these rows, for the rho that is returned.
    """
    size = float(np.partition(scores, -1 - allowed)[-1 - allowed])
    violated = int(np.count_nonzero(scores > size))
    return Test(1 / (allowed + 0.5), size, violated, scores >= size, allowed)


def _too_few(count: int, target: float, beta: float) -> RiskNotMetError:
    trials = trials_needed(target, beta)
    needed = trials and trials + LEAST_DESIGN
    takes = f"at least {needed:,}" if needed else "more than any table holds"
    return RiskNotMetError(
        f"{count:,} examples are too few to certify a risk of {percent(target)}. Even if none "
        f"failed, it would take {takes}. Add examples, or raise risk or beta.",
        needed,
    )
