"""Scenarios that are set aside to check a decision."""

from dataclasses import replace
from functools import partial

import numpy as np

from surefoot.bounds import Validation, validation
from surefoot.core.arrays import Floats
from surefoot.core.blocks import counted
from surefoot.scenario.data.independence import dependence, head_length, sampled_rows
from surefoot.scenario.data.source import Data, Scenarios, check_finite, distinct
from surefoot.scenario.history.walk import several
from surefoot.scenario.results.decision import Decision


class Fresh:
    """It is read before anything is solved, so that a fault in it costs no time."""

    def __init__(self, data: Data, used: Scenarios) -> None:
        self._data, own = data, Scenarios(data, used.fields)
        own.map(partial(check_finite, own.fields, own.names), "Checking scenarios")
        head = _head(own)
        runs = own.rows(own.names.in_time_order(sampled_rows(own.count)))
        self._doubts = dependence(head, runs).doubts
        self.warnings = [f"check: {note}" for note in own.names.notes]
        if shared := _shared(_head(used), head):
            self._doubts = ("reused", *self._doubts)
            self.warnings.append(
                f"check repeats {counted(shared, 'scenario')} that the decision was made from, "
                "so its count is too kind. Keep only rows that played no part."
            )

    def check(self, decision: Decision) -> Validation:
        def test(group: str | None) -> Validation:
            violated = decision.violates(self._data, group)
            found = validation(int(violated.sum()), len(violated), decision.risk.beta)
            return replace(found, doubts=self._doubts)

        return replace(test(None), groups={name: test(name) for name in several(decision)})


def _head(scenarios: Scenarios) -> Floats:
    width = sum(each.places.size for each in scenarios.fields)
    return scenarios.rows(np.arange(min(scenarios.count, head_length(width))))


def _shared(used: Floats, fresh: Floats) -> int:
    """How many `fresh` rows are among the `used` ones, if far more than repeat within those."""
    _, group, _ = distinct(np.vstack([used, fresh]))
    counts = np.bincount(group[: len(used)], minlength=group.max() + 1)
    shared = int(np.count_nonzero(counts[group[len(used) :]]))
    # Good and Turing: a new row repeats an old one about as often as the old ones repeat.
    repeats = np.count_nonzero(counts[group[: len(used)]] > 1)
    return shared if shared > 3 * len(fresh) * (repeats + 2 * bool(repeats)) / len(used) + 4 else 0
