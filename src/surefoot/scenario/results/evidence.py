"""A decision's entries, and the scenarios that decide it, in words and in pictures."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surefoot.core.arrays import Floats, Ints
from surefoot.core.blocks import Section, counted, listed
from surefoot.core.charts import Entries, ScenarioPoints
from surefoot.scenario.data.names import Axes, RowNames
from surefoot.scenario.data.pool import Pool
from surefoot.scenario.gate.checker import ViolationChecker

_MOST_NAMED, _MOST_BARS = 12, 40


def support_words(support: Ints, violated: int, names: RowNames) -> str:
    if not len(support):
        return "No scenario affects the decision: it would be the same without them."
    kinds = f" {violated:,} of them are violated." if violated > 1 else ""
    which = names.phrase(support, _MOST_NAMED)
    which = which if names.known else which.partition(" ")[2]
    return (
        f"Solving with only {counted(len(support), 'scenario')} gives the same decision: "
        f"{which}.{kinds}"
    )


def failing_words(
    checker: ViolationChecker, rows: Floats, axes_of: Callable[[Any], Axes]
) -> list[str]:
    """In how many of the `rows` each labelled entry of the uncertain constraints fails."""
    model, labels = checker.model, list[str]()
    if model.local:
        return []
    for places, origin in zip(model.margin_entries, model.margin_origins, strict=True):
        own = axes[0] if len(axes := axes_of(origin)) == 1 else None
        names = own if own and places.max() + 1 == len(own) else [""] * (places.max() + 1)
        labels += [names[at] for at in places]
    entries = np.array(labels + [""] * (model.checks.width - len(labels)))
    if not 1 < len(named := [each for each in dict.fromkeys(labels) if each]) <= _MOST_BARS:
        return []
    counts = {each: int(checker.violates(rows, entries == each).sum()) for each in named}
    failing = sorted(filter(counts.get, counts), key=lambda each: -counts[each])
    told = [f"{each} in {counted(counts[each], 'scenario')}" for each in failing]
    return [f"It fails for {listed(told, 5)}."] * bool(told)


def scenario_chart(
    checker: ViolationChecker, shown: Pool, support: Ints, count: int, names: RowNames
) -> ScenarioPoints:
    """`shown` are some of the `count` scenarios."""
    supporting, violated = np.isin(shown.numbers, support), checker.violates(shown.rows)
    columns = [name for each in checker.model.fields for name in each.entries()]
    x_label, x = _position(names, shown.numbers)
    if len(columns) == 2:
        x_label, x = columns[0], shown.rows[:, 0]
    if len(columns) <= 2:
        y_label, y = columns[-1], shown.rows[:, -1]
    else:
        y_label, y = "Violation (below 0: room to spare)", checker.excess(shown.rows)
    marked = np.flatnonzero(supporting | violated)[: None if names.known else 0]
    marked = marked[np.argsort(-np.abs(y[marked] - np.median(y)))][:_MOST_NAMED]
    named = {int(at): names.label(shown.numbers[at]) for at in marked}
    some = "The scenarios" if len(shown) == count else "A sample of the scenarios"
    title = f"{some}, and those that decide"
    return ScenarioPoints(title, x_label, x, y_label, y, supporting, violated, named)


def entries_section(values: Mapping[str, Any], labels: Mapping[str, Any]) -> list[Section]:
    """A picture of each of the first few labelled vectors."""
    vectors = [name for name in values if name in labels and np.ndim(values[name]) == 1]
    charts = [_entries_chart(name, labels[name], values[name]) for name in vectors[:3]]
    return [Section("The decision, entry by entry", "evidence", charts)] if charts else []


def _entries_chart(name: str, labels: Sequence[str], values: Floats) -> Entries:
    shown = np.sort(np.argsort(-np.abs(values), kind="stable")[:_MOST_BARS])
    which = "entries" if len(shown) == len(values) else f"{len(shown)} largest entries"
    return Entries(f"The {which} of {name}", [labels[at] for at in shown], values[shown])


def _position(names: RowNames, numbers: Ints) -> tuple[str, NDArray[Any]]:
    if names.times is not None:
        return "", names.times[numbers]
    if names.lines is not None:
        return "Row", np.asarray(names.lines, float)[numbers]
    return "Scenario", numbers.astype(float)
