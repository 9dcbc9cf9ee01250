"""A decision that was designed on some of the scenarios, and tested on the others."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from surefoot.bounds import Risk, percent
from surefoot.bounds.holdout import HeldOutRisk
from surefoot.core.arrays import Bools, Floats
from surefoot.core.blocks import Block, Cell, Section, Table, Text, counted
from surefoot.scenario.canon.averages import Average
from surefoot.scenario.data.names import entry_names
from surefoot.scenario.gate.checker import ViolationChecker
from surefoot.scenario.results.decision import Decision
from surefoot.scenario.results.evidence import scenario_chart


@dataclass(frozen=True, eq=False)
class Mean:
    """What the held-out scenarios show of an average, with its standard error."""

    average: Average
    value: Floats
    error: Floats


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HeldOutDecision(Decision):
    """`undefined` held-out scenarios have no recourse at all, and so no running cost.

    `at_limit` says that some group has all the failures that its test allowed.
    """

    seed: int
    means: tuple[Mean, ...]
    undefined: int
    at_limit: bool
    _groups: dict[str, tuple[HeldOutRisk, ViolationChecker, Bools]] = field(repr=False)

    @property
    def complexity(self) -> None:  # type: ignore[override]
        return None

    @property
    def risks(self) -> dict[str, Risk]:
        doubts = self.risk.doubts
        named = {name: replace(each[0], doubts=doubts) for name, each in self._groups.items()}
        return {name: named.get(name, risk) for name, risk in super().risks.items()}

    def to_dict(self) -> dict[str, Any]:
        means = {
            each.average.name(): {"value": each.value.tolist(), "error": each.error.tolist()}
            for each in self.means
        }
        found = super().to_dict() | {"designed_on": len(self.designed), "gap": self.gap}
        return found | ({"cost_error": self.cost_error, "means": means} if means else {})

    def _violated(self, rows: Floats, group: str | None = None) -> Bools:
        if group is None or group not in self._groups:
            return super()._violated(rows, group)
        _, checker, entries = self._groups[group]
        return checker.violates(rows, entries)

    def _stated(self) -> list[Block]:
        rows: list[list[Cell]] = [
            [name, float(value), float(f"{error:.2g}")]
            for each in self.means
            for name, value, error in zip(
                entry_names(each.average.name(), each.average.shape, self._axes(each.average)),
                np.ravel(each.value),
                np.ravel(each.error),
                strict=True,
            )
        ]
        table = Table(["On held-out scenarios", "Estimate", "Standard error"], rows)
        if not rows:
            return super()._stated()
        return [*super()._stated(), table, *map(Text, self._counting())]

    def _counting(self) -> list[str]:
        """How the means treat scenarios that fail."""
        words = []
        if self._checker.model.local and not self._checker.model.statement.implied:
            words.append(
                "A violated scenario counts at the cost of running with the least violation, and "
                "the violation itself costs nothing."
            )
        if self.undefined:
            words.append(
                f"The means leave out {counted(self.undefined, 'scenario')} in which they are "
                "undefined, or no recourse meets the certain constraints."
            )
        return words

    def _split(self) -> str:
        return (
            f"{len(self.designed):,} of the {counted(self.scenarios, 'scenario')}, drawn at random "
            f"(seed {self.seed}), shaped the decision. The other {self.risk.scenarios:,} were held "
            "out to test it."
        )

    def _summary(self) -> str:
        word = "value" if self._checker.model.maximises else "cost"
        text = f"This decision has a {word} of {self.cost:.6g}"
        if self.cost_error:
            text = (
                f"This decision has an expected {word} of {self.cost:.6g}, give or take "
                f"{self.cost_error:.2g} (one standard error)"
            )
        if not self._unconstrained:
            text += (
                f". It violates the constraints in {self.violated:,} of the "
                f"{counted(self.scenarios, 'scenario')} ({self.violated / self.scenarios:.1%})"
            )
        text += "."
        if self.rho:
            text += (
                f" With their penalty of {self.penalty:.6g}, the objective is {self.objective:.6g}."
            )
        if self.gap and round(self.gap, 3):
            text += f" The search for whole numbers stopped within {self.gap:.1%} of the best."
        return text

    def _certainty(self) -> list[Section]:
        first, *rest = super()._certainty()
        if self._unconstrained:
            text = "No constraint must hold in each scenario, so there is no such chance to bound."
            return [replace(first, blocks=[Text(f"{text} {self._split()}")])]
        first = replace(first, blocks=[*first.blocks, Text(self._split())])
        if not self._groups:
            return [first, *rest]
        rows: list[list[Cell]] = [
            [name, percent(risk.upper), risk.violated, f"{risk.violated / risk.scenarios:.2%}"]
            for name, (risk, *_) in self._groups.items()
        ]
        table = Table(["Constraints", "Chance at most", "Held-out failures", "Share"], rows)
        lead = (
            "By name, they would be:" if self.risk.doubts else "These bounds hold at the same time:"
        )
        blocks = [*first.blocks, Text(lead), table]
        return [replace(first, blocks=blocks), *rest]

    def _deciding(self) -> list[str]:
        if self._unconstrained:
            return []
        shown = self._shown
        if not (failed := self._checker.violates(shown.rows)).any():
            return []
        best = "good" if self._checker.model.maximises else "cheap"
        limit = (
            f"It is as {best} as the test allows: with one more failure among the held-out "
            "scenarios, the risk could not be certified."
        )
        worst = np.argsort(-self._checker.excess(shown.rows[failed]), kind="stable")[:5]
        which = "The worst failures" if failed.sum() == self.violated else "Some bad failures"
        failures = f"{which}: {self._names.phrase(shown.numbers[failed][worst])}."
        return [limit, failures] if self.at_limit and not self.risk.doubts else [failures]

    def _evidence(self) -> list[Block]:
        if self._unconstrained:
            return [Text("The means are estimated on the held-out scenarios alone.")]
        chart = scenario_chart(
            self._checker, self._shown, self.support, self.scenarios, self._names
        )
        return [
            Text("The bound rests on the held-out scenarios alone."),
            replace(chart, title=chart.title.replace("decide", "fail")),
        ]
