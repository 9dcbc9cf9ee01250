"""How a method did over a history: fitted on the past, and counted on what followed."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from surefoot.bounds import percent
from surefoot.bounds.testing import breaks
from surefoot.core.blocks import Block, Bullets, Section, Table, Text, counted
from surefoot.core.charts import Record
from surefoot.core.result import frame
from surefoot.draw import Pictured
from surefoot.scenario import tolerances as tol

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Period:
    """The `scenarios` from `first` to `last`, under a decision from `fitted_on` earlier ones.

    `violated` and `bound` are None where those gave no decision.
    """

    first: str
    last: str
    fitted_on: int
    scenarios: int
    violated: int | None
    bound: float | None

    @property
    def share(self) -> float | None:
        return None if self.violated is None else self.violated / self.scenarios


@dataclass(frozen=True, eq=False, repr=False)
class WalkForward(Pictured):
    """The record of a program that was solved on the past alone, and tested on what followed.

    It is a count, and assumes nothing about the rows.

    Attributes
    ----------
    periods : tuple
        In time order, each with its ``first`` and ``last`` scenario by name, the number that it
        was ``fitted_on``, its own number of ``scenarios``, how many were ``violated``, and the
        ``bound`` that was claimed. The last two are None where the past gave no decision.
    dated : bool
        Whether dates gave the order. If not, it is that of the rows.
    groups : mapping of str to WalkForward
        The record of each named group of constraints, where there are several.
    refusal : str
        Why the latest past that gave no decision gave none.

    Examples
    --------
    >>> import cvxpy as cp
    >>> import numpy as np
    >>> import surefoot as sf
    >>> stock, demand = cp.Variable(name="stock"), cp.Parameter(name="demand")
    >>> program = sf.ScenarioProgram(cp.Minimize(stock), uncertain=[demand <= stock])
    >>> record = program.solve({demand: np.arange(700)}, walk_forward=True).walk_forward
    >>> record.violated, record.scenarios, record.broken
    (525, 525, True)
    """

    periods: tuple[Period, ...]
    dated: bool
    _edges: NDArray[Any] = field(repr=False)
    groups: Mapping[str, "WalkForward"] = field(default_factory=dict)
    refusal: str = ""

    @property
    def scenarios(self) -> int:
        """How many scenarios met a decision that was made before them."""
        return sum(each.scenarios for each in self.periods if each.violated is not None)

    @property
    def violated(self) -> int:
        """How many of those were violated."""
        return sum(each.violated or 0 for each in self.periods)

    @property
    def share(self) -> float:
        """The share of them that were violated."""
        return self.violated / self.scenarios

    @property
    def above(self) -> int:
        """The number of periods whose share was above their bound."""
        return sum((each.share or 0) > (each.bound or 0) for each in self.periods)

    @property
    def broken(self) -> bool:
        """Whether it, or a group, went further above its bound than chance explains."""
        return self._beyond_chance() or any(each.broken for each in self.groups.values())

    def _beyond_chance(self) -> bool:
        """In a period, or in all of them together."""
        tests = [(p.violated or 0, p.scenarios, p.bound) for p in self.periods if p.bound]
        usual = sum(count * bound for _, count, bound in tests) / self.scenarios
        tests.append((self.violated, self.scenarios, usual))
        return any(breaks(*each, tol.FALSE_ALARMS / len(tests)) for each in tests)

    def to_dict(self) -> dict[str, Any]:
        names = ("scenarios", "violated", "share", "above", "broken", "dated", "refusal")
        periods = [asdict(each) for each in self.periods]
        groups = {name: each.to_dict() for name, each in self.groups.items()}
        found = {name: getattr(self, name) for name in names} | {"periods": periods}
        return found | ({"groups": groups} if groups else {})

    def to_frame(self) -> "pd.DataFrame":
        """One row for each period."""
        rows = [asdict(each) | {"share": each.share} for each in self.periods]
        return frame(rows).set_index("first")

    def describe(self) -> list[Section]:
        lead: list[Block] = [Text(f"{self._count()} {self._verdict()}")]
        if self.groups:
            own = self.groups.items()
            lead.append(Bullets([f"{k}: {v.share:.1%} failed. {v._verdict()}" for k, v in own]))
        lead.append(
            self._chart("Walk-forward record: fitted on the past, counted on what followed")
        )
        why = [Text(f"Where the past gave no decision: {self.refusal}")] if self.refusal else []
        charts = [each._chart(f"The record of {name}") for name, each in self.groups.items()]
        return [
            Section("Walk-forward record", "recommendation", lead),
            Section("The record, period by period", "evidence", [self._table(), *why, *charts]),
        ]

    def _count(self) -> str:
        tested = [each for each in self.periods if each.violated is not None]
        order = "" if self.dated else "The rows are taken to be in time order. "
        return (
            f"{order}Fitted on the past and counted on what followed, this method failed in "
            f"{self.violated:,} of {counted(self.scenarios, 'scenario')} ({self.share:.1%}), from "
            f"{tested[0].first} to {tested[-1].last}."
        )

    def _verdict(self) -> str:
        tested = [each for each in self.periods if each.violated is not None]
        total = counted(len(tested), "period")
        text = f"It stayed within its bound in {len(tested):,} of {total}."
        if self.above:
            worst = max(tested, key=lambda each: (each.share or 0) / (each.bound or 1))
            text = (
                f"It went above its bound in {self.above:,} of {total}, "
                f"by {'' if self._beyond_chance() else 'no '}more than chance explains: "
                f"from {worst.first} to {worst.last}, {worst.share:.1%} failed against a bound of "
                f"{percent(worst.bound or 0)}."
            )
        if missing := len(self.periods) - len(tested):
            text += f" For {counted(missing, 'other period')}, the past gave no decision."
        return text

    def _table(self) -> Table:
        rows = [
            (
                *(each.first, each.last, each.fitted_on, each.scenarios, each.violated),
                None if each.share is None else f"{each.share:.1%}",
                None if each.bound is None else percent(each.bound),
            )
            for each in self.periods
        ]
        return Table(["From", "To", "Fitted on", "Scenarios", "Violated", "Share", "Bound"], rows)

    def _chart(self, title: str) -> Record:
        shares, bounds = np.array([(p.share, p.bound) for p in self.periods], float).T
        return Record(title, "" if self.dated else "Scenario", self._edges, shares, bounds)
