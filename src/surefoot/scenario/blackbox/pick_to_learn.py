"""Pick-to-Learn (Paccagnan, Campi and Garatti 2023): a certificate for any learner."""

from collections.abc import Callable
from typing import Any

import numpy as np

from surefoot.bounds import certificate, resolve_beta
from surefoot.bounds.levels import whole
from surefoot.core.arrays import Floats
from surefoot.core.errors import CancelledError, InputError
from surefoot.core.work import progress
from surefoot.scenario import tolerances as tol
from surefoot.scenario.blackbox.result import Certified
from surefoot.scenario.blackbox.samples import Samples, Test, Violations

_ASSUMED = (
    "The learner and the violation are deterministic, and know of the scenarios only what they "
    "are passed: no starting point, scale or setting was taken from them."
)


def pick_to_learn(
    fit: Callable[[Any], Any],
    violation: Test,
    scenarios: Any,
    beta: float | None = None,
    *,
    confidence: float | None = None,
    initial: Any = None,
    batch: int = 1,
    vectorized: bool | None = None,
) -> Certified:
    """Certify any deterministic learner, by fitting on the worst scenarios until the rest hold.

    Parameters
    ----------
    fit : callable
        It gets the picked scenarios, in the order of picking, and returns a decision.
    violation : callable
        ``violation(decision, scenario)`` is positive for a violation, and larger for a worse one.
    scenarios : array, DataFrame, list, or a mapping of those
        One scenario along the first axis.
    beta : float, default 1e-6
        The chance, over the draw of the scenarios, that the bounds are wrong.
    confidence : float, optional
        ``1 - beta``, in place of ``beta``.
    initial : object, optional
        The first decision; by default ``fit`` of no scenarios. If that raises or gives None, every
        scenario counts as violated.
    batch : int, default 1
        How many scenarios are picked each round.
    vectorized : bool, optional
        Whether ``violation`` takes all the scenarios at once. By default this is tried.

    Returns
    -------
    Certified

    References
    ----------
    Paccagnan, Campi and Garatti (2023). The Pick-to-Learn algorithm: empowering compression for
    tight generalization bounds and improved post-training performance. NeurIPS 36.

    Examples
    --------
    >>> import numpy as np
    >>> import surefoot as sf
    >>> heights = np.random.default_rng(0).permutation(500)
    >>> found = sf.pick_to_learn(np.max, lambda wall, height: height - wall, heights, initial=0)
    >>> int(found.decision), found.complexity
    (499, 1)
    """
    beta, samples = resolve_beta(beta, confidence), Samples(scenarios)
    batch, violations = whole("batch", batch, 1), Violations(violation, vectorized)
    decision, calls = (_fit_nothing(fit, samples), 1) if initial is None else (initial, 0)
    picked: list[int] = []
    left = np.ones(samples.count, dtype=bool)
    with progress("Picking scenarios") as advance:
        while True:
            amounts = np.ones(samples.count) if decision is None else violations(decision, samples)
            if not len(violators := np.flatnonzero((amounts > 0) & left)):
                break
            picked += samples.by_priority(violators, amounts, batch).tolist()
            left[picked[-batch:]] = False
            decision, calls = fit(samples.take(picked)), calls + 1
            advance(1)
    if decision is None:
        raise InputError("fit returned None for all the scenarios: there is no decision.")
    again = fit(samples.take(picked)) if picked else decision
    _check_repeatable(amounts, violations(again, samples))
    signs = samples.dependence()
    risk = certificate(
        len(picked), samples.count, beta, assumptions=[_ASSUMED], doubts=signs.doubts
    )
    found = (decision, np.array(sorted(picked), np.int64), int(np.sum(amounts > 0)), risk)
    calls += bool(picked)
    return Certified(*found, calls, signs.warnings, violations, samples.columns, samples.names)


def _fit_nothing(fit: Callable[[Any], Any], samples: Samples) -> Any:
    try:
        return fit(samples.take([]))
    except CancelledError:
        raise
    except Exception:
        return None


def _check_repeatable(first: Floats, second: Floats) -> None:
    size = np.abs(first[np.isfinite(first)]).max(initial=0)
    if not np.allclose(first, second, rtol=0, atol=tol.SAME_VIOLATION * size):
        raise InputError(
            "No certificate: fitting the same scenarios again gave other violations. Fix the seeds "
            "of fit and violation, and put a simulator's random inputs into the scenarios."
        )
