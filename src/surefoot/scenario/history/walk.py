"""Walk forward through a history: solve on the past, and count violations on what followed."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.errors import ContradictionError, InputError, SolverError, UndecidedError
from surefoot.core.work import progress
from surefoot.scenario.data.names import RowNames
from surefoot.scenario.data.source import Scenarios, as_data
from surefoot.scenario.results.decision import Decision
from surefoot.scenario.results.walk_forward import Period, WalkForward

# From earlier data, and the share of all the scenarios that they are, to each decision.
Refit = Callable[[Any, float], Sequence[Decision | None]]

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


def walk(
    scenarios: Scenarios, parameters: Sequence[Any], refit: Refit, count: int
) -> list[WalkForward | None]:
    """The record of each of the `count` decisions that `refit` makes."""
    numbers = _latest(scenarios)
    rows, names = scenarios.rows(numbers), scenarios.names
    times = None if names.times is None else names.times[numbers]
    cuts = _between_dates(np.round(_CUTS * len(rows)).astype(int), times)
    keys = {each.id: each for each in parameters}
    periods: list[list[Period]] = [[] for _ in range(count)]
    edges = list(cuts[:1])
    with progress("Walking forward", len(cuts) - 1) as advance:
        for start, end in pairwise(cuts):
            past = as_data(scenarios.fields, rows[:start], RowNames())
            try:
                found = refit({keys[f.id]: v for f, v in past.items()}, start / scenarios.count)
            except (ContradictionError, InputError, SolverError, UndecidedError):
                found = [None] * count
            parts = np.clip((end - start) // _PERIOD, 1, _MOST_PERIODS)
            ends = _between_dates(np.linspace(start, end, parts + 1).astype(int), times)
            edges += ends[1:]
            for own, decision in zip(periods, found, strict=True):
                own += _periods(decision, rows, numbers, names, ends)
            advance(1)
    places = np.minimum(edges, len(rows) - 1)
    along = numbers[places] if times is None else times[places]
    records = [WalkForward(tuple(each), times is not None, along) for each in periods]
    return [record if record.scenarios else None for record in records]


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


def _periods(
    decision: Decision | None, rows: Floats, numbers: Ints, names: RowNames, ends: list[int]
) -> list[Period]:
    periods = []
    for start, end in pairwise(ends):
        failed: Bools | None = decision._checker.violates(rows[start:end]) if decision else None
        periods.append(
            Period(
                first=names.label(numbers[start]),
                last=names.label(numbers[end - 1]),
                fitted_on=ends[0],
                scenarios=end - start,
                violated=None if failed is None else int(failed.sum()),
                bound=decision.risk.upper if decision else None,
            )
        )
    return periods
