"""Add names, the check on fresh rows and the walk-forward record to decisions."""

from collections.abc import Sequence
from dataclasses import replace

from surefoot.bounds import Validation, percent
from surefoot.bounds.testing import breaks
from surefoot.core.errors import CancelledError, InputError, located
from surefoot.core.work import out_of_time
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.labels.entry_labels import EntryLabels
from surefoot.scenario.canon.labels.stated_labels import StatedLabels
from surefoot.scenario.canon.statement import Statement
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
        self._warnings = (*scenarios.names.warnings, *(self._fresh.warnings if self._fresh else ()))

    def decision(self, decision: Decision, refit: Refit) -> Decision:
        (reviewed,) = self._reviewed([decision], refit)
        assert reviewed is not None
        return reviewed

    def sweep(self, sweep: Sweep, refit: Refit) -> Sweep:
        """`refit` makes each point, and then the stated decision, if the sweep has one."""
        made = [point.decision for point in sweep.points] + [sweep.stated] * bool(sweep.stated)
        made = self._reviewed(made, refit)
        points = tuple(replace(p, decision=d) for p, d in zip(sweep.points, made, strict=False))
        warnings = (*self._warnings, *sweep.warnings)
        return replace(sweep, points=points, stated=sweep.stated and made[-1], warnings=warnings)

    def _reviewed(self, made: list[Decision | None], refit: Refit) -> list[Decision | None]:
        """The records come last, since they alone can be given up when time runs out."""
        checks = [self._fresh.check(each) if each and self._fresh else None for each in made]
        records = self._records(next(filter(None, made)).risk.doubts, refit, len(made))
        return [
            each and self._with(each, check, record, len(made))
            for each, check, record in zip(made, checks, records, strict=True)
        ]

    def _records(
        self, doubts: Sequence[str], refit: Refit, count: int
    ) -> Sequence[WalkForward | None]:
        records: Sequence[WalkForward | None] = [None] * count
        reason = "no earlier part of the history gave a decision, perhaps for want of rows"
        try:
            if not (is_history(self._scenarios, doubts) if self._wanted is None else self._wanted):
                return records
            parameters = self._statement.leaves("parameters")
            records = Walker(self._scenarios).records(parameters, refit, count)
        except CancelledError:
            if not out_of_time():
                raise
            reason = "the time limit ran out. The decision itself was complete by then"
        if not any(records):
            self._warnings += (f"There is no walk-forward record: {reason}.",)
        return records

    def _with(
        self, decision: Decision, check: Validation | None, record: WalkForward | None, among: int
    ) -> Decision:
        risk = decision.risk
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
