"""A certificate for the user's own consistent decision map."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from surefoot.bounds import certificate, resolve_beta
from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import CancelledError, InputError
from surefoot.core.subsets import irreducible
from surefoot.core.work import progress
from surefoot.scenario.blackbox.compare import Likeness, gaps
from surefoot.scenario.blackbox.result import Certified
from surefoot.scenario.blackbox.samples import Samples, Test, Violations

_CONSISTENT = (
    "The map is consistent: order does not matter, and scenarios that a decision satisfies do not "
    "change it. Tests on these scenarios found no exception, which is evidence and not proof."
)


class InconsistentMapError(InputError):
    """The decision map is not one that the theory covers, so it gets no certificate.

    References
    ----------
    Garatti and Campi (2025). Non-convex scenario optimization. Mathematical Programming 209,
    557-608.

    Examples
    --------
    >>> import numpy as np
    >>> import surefoot as sf
    >>> heights = np.random.default_rng(0).permutation(500)
    >>> try:
    ...     sf.certify(np.mean, lambda wall, height: height > wall, heights)
    ... except sf.InconsistentMapError:
    ...     print("A mean moves with the rows that it satisfies.")
    A mean moves with the rows that it satisfies.
    """


def _inconsistent(finding: str) -> InconsistentMapError:
    return InconsistentMapError(
        f"No certificate: the map is not consistent, since {finding}. pick_to_learn certifies "
        "any deterministic learner. If the change is only a solver's rounding, pass "
        "same=lambda one, other: ... with a wider tolerance."
    )


def certify(
    decide: Callable[[Any], Any],
    violates: Test,
    scenarios: Any,
    beta: float | None = None,
    *,
    confidence: float | None = None,
    same: Callable[[Any, Any], bool] | None = None,
    vectorized: bool | None = None,
    seed: int = 0,
) -> Certified:
    """Bound the risk of your own consistent decision map, by finding its support set.

    Parameters
    ----------
    decide : callable
        It gets subsets of ``scenarios`` in their own container. On too few it may raise, or
        return None.
    violates : callable
        ``violates(decision, scenario)`` gives True or a positive amount for a violation. Amounts
        save calls.
    scenarios : array, DataFrame, list, or a mapping of those
        One scenario along the first axis.
    beta : float, default 1e-6
        The chance, over the draw of the scenarios, that the bounds are wrong.
    confidence : float, optional
        ``1 - beta``, in place of ``beta``.
    same : callable, optional
        Whether two decisions are one. By default their numbers are compared, free of units.
    vectorized : bool, optional
        Whether ``violates`` takes all the scenarios at once. By default this is tried.
    seed : int, default 0
        Draws the subsets on which consistency is tested.

    Returns
    -------
    Certified

    Raises
    ------
    InconsistentMapError
        If order matters to the map, or scenarios that it satisfies do.

    References
    ----------
    Garatti and Campi (2025). Non-convex scenario optimization. Mathematical Programming 209,
    557-608.

    Examples
    --------
    >>> import numpy as np
    >>> import surefoot as sf
    >>> heights = np.random.default_rng(0).permutation(500)
    >>> found = sf.certify(np.max, lambda wall, height: height > wall, heights)
    >>> int(found.decision), found.complexity, round(found.risk.upper, 2)
    (499, 1, 0.04)
    """
    beta, samples = resolve_beta(beta, confidence), Samples(scenarios)
    with progress("Finding the support set") as advance:
        search = _Search(decide, Violations(violates, vectorized), samples, advance)
        rows, others = search.grow()
        same = same or Likeness(search.decision, others)
        search.check_consistency(rows, same, np.random.default_rng(seed))
        support = search.prune(rows, same)
    signs = samples.dependence()
    risk = certificate(
        len(support), samples.count, beta, assumptions=[_CONSISTENT], doubts=signs.doubts
    )
    found = (search.decision, support, len(search.violated), risk, search.calls)
    return Certified(*found, signs.warnings, search.violations, samples.columns, samples.names)


def _without(rows: Ints, unwanted: Sequence[int] | Ints) -> Ints:
    return rows[~np.isin(rows, np.asarray(unwanted, dtype=np.int64))]


class _Search:
    def __init__(
        self,
        decide: Callable[[Any], Any],
        violations: Violations,
        samples: Samples,
        advance: Callable[[float], None],
    ) -> None:
        self._decide, self._advance = decide, advance
        self.violations, self.samples, self.calls = violations, samples, 1
        self._last: Any = None
        self.every = np.arange(samples.count)
        self.decision = deepcopy(decide(samples.take(self.every)))
        if self.decision is None:
            raise InputError("decide returned None for all the scenarios: there is no decision.")
        self._gaps = gaps(self.decision)
        self.violated: list[int] = np.flatnonzero(violations(self.decision, samples) > 0).tolist()

    def decide(self, rows: Sequence[int] | Ints) -> Any:
        """The decision on `rows`, or None where there is none, as when it is unbounded."""
        self._advance(1)
        self.calls += 1
        try:
            # A solver may hand out one buffer, and overwrite it on the next call.
            found = deepcopy(self._decide(self.samples.take(rows)))
        except CancelledError:
            raise
        except Exception:
            return None
        return None if gaps(found) > self._gaps else found

    def amounts(self, decision: Any) -> Floats:
        """How far each scenario is violated. Having no decision violates them all."""
        if decision is None:
            return np.ones(self.samples.count)
        return self.violations(decision, self.samples)

    def grow(self) -> tuple[list[int], list[Any]]:
        """Rows whose decision satisfies all the rest, and different ones met on the way."""
        rows, others = list(self.violated), []
        offences = np.zeros(self.samples.count)
        while True:
            self._last = self.decide(sorted(rows)) if rows else None
            amounts = self.amounts(self._last)
            violated = np.flatnonzero(amounts > 0)
            if self._last is not None and not np.array_equal(violated, self.violated):
                others.append(self._last)
            if not len(violators := _without(violated, rows)):
                return rows, others
            # Without amounts, a frequent offender is the likeliest member of the support set.
            offences[violators] += 1
            priority = offences if np.all(amounts[violators] == 1) else amounts
            most = 1 + (len(rows) - len(self.violated)) // 4
            rows += self.samples.by_priority(violators, priority, most).tolist()

    def check_consistency(
        self, rows: list[int], same: Callable[[Any, Any], bool], rng: np.random.Generator
    ) -> None:
        def expect(decision: Any, found: Any, finding: str) -> None:
            if found is None or not same(decision, found):
                raise _inconsistent(finding)

        changed = "adding scenarios that a decision satisfies changed it"
        shuffled = self.decide(rng.permutation(self.every))
        expect(self.decision, shuffled, "the same scenarios in another order gave another decision")
        expect(self.decision, self._last, changed)
        satisfied = _without(self.every, self.violated)
        extra = rng.choice(satisfied, min(len(satisfied), len(rows) + 8))
        expect(self.decision, self.decide(rng.permutation(np.r_[rows, extra])), changed)
        # The theory needs consistency on every sample, and so on samples of other sizes.
        for size in {min(2 * len(rows) + 2, len(self.every) // 8), len(self.every) // 3} - {0}:
            part = rng.choice(self.every, size, replace=False)
            if (decision := self.decide(part)) is not None:
                satisfied = np.flatnonzero(self.violations(decision, self.samples) <= 0)
                expect(decision, self.decide(np.r_[_without(satisfied, part), part]), changed)

    def prune(self, rows: list[int], same: Callable[[Any, Any], bool]) -> Ints:
        """An irreducible part of `rows`. The violated ones always count."""
        verdicts = {frozenset(rows[len(self.violated) :]): True}

        def suffices(chosen: list[int]) -> bool:
            if (key := frozenset(chosen)) not in verdicts:
                kept = sorted(self.violated + chosen)
                found = self.decide(kept)
                alike = found is not None and same(self.decision, found)
                # No tolerance can fool this test: a scenario that matters is violated without it.
                verdicts[key] = alike and not np.any(np.delete(self.amounts(found), kept) > 0)
            return verdicts[key]

        added = rows[len(self.violated) :][::-1]  # The last to be added bind most often.
        needed = irreducible(added, suffices)
        return np.array(sorted(self.violated + (needed if suffices(needed) else added)), np.int64)
