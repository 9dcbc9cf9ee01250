"""Walk forward through a history: solve on the past, and count violations on what followed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from surefoot.core.arrays import Ints
from surefoot.core.errors import ContradictionError, InputError, SolverError, SurefootError
from surefoot.core.work import progress
from surefoot.scenario.data.names import RowNames
from surefoot.scenario.data.source import Scenarios, as_data
from surefoot.scenario.results.decision import Decision
from surefoot.scenario.results.walk_forward import Period, WalkForward

Made = TypeVar("Made")
Outcome = Decision | SurefootError | None
# From earlier data, and the share of all the scenarios that they are, to each decision.
Refit = Callable[[Any, float], Sequence[Outcome]]

LEAST_ROWS = 20
_CUTS = np.arange(1, 5) / 4  # The shares of the history at which it is solved again.
_PERIOD, _MOST_PERIODS = 100, 12  # Periods have at least that many rows; so many to a solve.
_MOST_ROWS, _MOST_ENTRIES = 100_000, 10_000_000  # Of a longer history, the end is walked.


def is_history(scenarios: Scenarios, doubts: Sequence[str]) -> bool:
    """Whether rows have dates, or follow on from each other without having been sorted."""
    if scenarios.count < LEAST_ROWS:
        return False
    if (times := scenarios.names.times) is not None:
        return bool(times.min() < times.max())
    if not {"correlated", "drifting"} & set(doubts) or "resampled" in doubts:
        return False
    steps = np.diff(scenarios.rows(_latest(scenarios)), axis=0)
    return not ((steps > 0).any(axis=0) ^ (steps < 0).any(axis=0)).any()


def outcome_of(fit: Callable[[], Made]) -> Made | SurefootError:
    """What a fit on earlier rows makes, or why it makes nothing."""
    try:
        return fit()
    except (ContradictionError, InputError, SolverError) as error:
        return error


def several(decision: Decision) -> list[str]:
    """The names of the groups of uncertain constraints, if there is more than one."""
    return list(decision.risks) if len(decision.risks) > 1 else []


class Walker:
    """Holds the end of a history, in time order."""

    def __init__(self, scenarios: Scenarios) -> None:
        self._scenarios, self._numbers = scenarios, _latest(scenarios)
        self._rows, times = scenarios.rows(self._numbers), scenarios.names.times
        self._times = None if times is None else times[self._numbers]
        cuts = _between_dates(np.round(_CUTS * len(self._rows)).astype(int), self._times)
        self._spans = [self._period_ends(*each) for each in pairwise(cuts)]

    def records(
        self, parameters: Sequence[Any], refit: Refit, count: int
    ) -> list[WalkForward | None]:
        """Of each of the `count` decisions that `refit` makes."""
        keys, made = {each.id: each for each in parameters}, []
        with progress("Walking forward", len(self._spans)) as advance:
            for start, *_ in self._spans:
                past = as_data(self._scenarios.fields, self._rows[:start], RowNames())
                data = {keys[field.id]: values for field, values in past.items()}
                found = outcome_of(partial(refit, data, start / self._scenarios.count))
                made.append([found] * count if isinstance(found, SurefootError) else found)
                advance(1)
        return [self._whole([each[at] for each in made]) for at in range(count)]

    def _period_ends(self, start: int, end: int) -> list[int]:
        parts = np.clip((end - start) // _PERIOD, 1, _MOST_PERIODS)
        return _between_dates(np.linspace(start, end, parts + 1).astype(int), self._times)

    def _whole(self, outcomes: list[Outcome]) -> WalkForward | None:
        decisions = [each if isinstance(each, Decision) else None for each in outcomes]
        errors = [str(each) for each in outcomes if isinstance(each, SurefootError)]
        if (some := next(filter(None, decisions), None)) is None:
            return None
        groups = {name: self._record(decisions, name) for name in several(some)}
        return replace(
            self._record(decisions, None), groups=groups, refusal=errors[-1] if errors else ""
        )

    def _record(self, decisions: list[Decision | None], group: str | None) -> WalkForward:
        periods = tuple(
            self._period(decision, group, ends[0], start, end)
            for decision, ends in zip(decisions, self._spans, strict=True)
            for start, end in pairwise(ends)
        )
        edges = [*(start for ends in self._spans for start in ends[:-1]), len(self._rows) - 1]
        along = self._numbers if self._times is None else self._times
        return WalkForward(periods, self._times is not None, along[edges])

    def _period(
        self, decision: Decision | None, group: str | None, fitted_on: int, start: int, end: int
    ) -> Period:
        first, last = map(self._scenarios.names.label, self._numbers[[start, end - 1]])
        if decision is None:
            return Period(first, last, fitted_on, end - start, None, None)
        violated = int(decision._violated(self._rows[start:end], group).sum())
        risk = decision.risk if group is None else decision.risks[group]
        return Period(first, last, fitted_on, end - start, violated, risk.upper)


def _latest(scenarios: Scenarios) -> Ints:
    width = sum(each.places.size for each in scenarios.fields)
    first = max(scenarios.count - min(_MOST_ROWS, _MOST_ENTRIES // width), 0)
    return scenarios.names.in_time_order(np.arange(first, scenarios.count))


def _between_dates(cuts: Ints, times: Any) -> list[int]:
    """Moved back to where a date begins, so that no row is fitted on others of its own date."""
    if times is not None:
        cuts = np.append(
            np.searchsorted(times, times[cuts[:-1].clip(max=len(times) - 1)]), cuts[-1]
        )
    return sorted(set(cuts.tolist()) - {0})
