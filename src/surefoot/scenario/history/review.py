"""Add names, the check on fresh rows and the walk-forward record to decisions."""

from collections.abc import Sequence
from dataclasses import replace

from surefoot.bounds import Validation, percent
from surefoot.bounds.testing import breaks
from surefoot.core.errors import InputError, located
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.entry_labels import EntryLabels
from surefoot.scenario.canon.model import Statement
from surefoot.scenario.canon.stated_labels import StatedLabels
from surefoot.scenario.data.source import Data, Scenarios
from surefoot.scenario.history.fresh import Fresh
from surefoot.scenario.history.walk import LEAST_ROWS, Refit, Walker, is_history
from surefoot.scenario.results.decision import Decision
from surefoot.scenario.results.walk_forward import WalkForward
from surefoot.scenario.sweep.result import Sweep


class Review:
    """What is added to any decision from these `scenarios`."""

    def __init__(
        self,
        statement: Statement,
        stated: StatedLabels,
        scenarios: Scenarios,
        check: Data | None,
        walk_forward: bool | None,
    ) -> None:
        if walk_forward and scenarios.count < LEAST_ROWS:
            raise InputError(f"A walk-forward record needs at least {LEAST_ROWS} scenarios.")
        self._statement, self._scenarios, self._wanted = statement, scenarios, walk_forward
        self._labels = EntryLabels(statement, scenarios.fields, stated)
        with located("check"):
            self._fresh = None if check is None else Fresh(check, scenarios)
        self._warnings = (*scenarios.names.notes, *(self._fresh.warnings if self._fresh else ()))

    def decision(self, decision: Decision, refit: Refit) -> Decision:
        (record,) = self._records(decision.risk.doubts, refit, 1)
        return self._reviewed(decision, record, 1)

    def sweep(self, sweep: Sweep, refit: Refit) -> Sweep:
        count = len(sweep.points)
        records = self._records(sweep.decisions[0].risk.doubts, refit, count)
        points = tuple(
            replace(
                point, decision=point.decision and self._reviewed(point.decision, record, count)
            )
            for point, record in zip(sweep.points, records, strict=True)
        )
        return replace(sweep, points=points, warnings=(*self._warnings, *sweep.warnings))

    def _records(
        self, doubts: Sequence[str], refit: Refit, count: int
    ) -> Sequence[WalkForward | None]:
        if not (is_history(self._scenarios, doubts) if self._wanted is None else self._wanted):
            return [None] * count
        records = Walker(self._scenarios).records(
            self._statement.leaves("parameters"), refit, count
        )
        if not any(records):
            self._warnings += (
                "There is no walk-forward record: no earlier part of the history gave a decision, "
                "perhaps for want of rows.",
            )
        return records

    def _reviewed(self, decision: Decision, record: WalkForward | None, among: int) -> Decision:
        risk = decision.risk
        check = self._fresh.check(decision) if self._fresh else None
        breaches = _breaches(check, decision, among) if check else []
        broken = breaches or (record and record.broken)
        return replace(
            decision,
            risk=replace(risk, doubts=(*risk.doubts, "broken")) if broken else risk,
            warnings=(*self._warnings, *decision.warnings, *breaches),
            check=check,
            walk_forward=record,
            _names=self._scenarios.names,
            _labels=self._labels,
        )


def _breaches(check: Validation, decision: Decision, among: int) -> list[str]:
    """A warning for each bound that the fresh scenarios break, `among` so many decisions."""
    tests = {f" for {name}": (own, decision.risks[name]) for name, own in check.groups.items()}
    tests[""] = check, decision.risk
    level = tol.FALSE_ALARMS / (among * len(tests))
    return [
        f"The fresh scenarios break the bound{which}: {test.share:.1%} of them are violated, "
        f"against {percent(risk.upper)}. They are unlike those of the decision."
        for which, (test, risk) in tests.items()
        if breaks(test.violated, test.scenarios, risk.upper, level)
    ]
