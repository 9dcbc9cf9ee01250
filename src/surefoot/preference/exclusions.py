"""The record of who was excluded and why, and of what became of the gaps."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from surefoot.core.blocks import Block, Section, Table, Text, counted, listed
from surefoot.core.result import frame
from surefoot.preference.inputs.settings import Missing, Settings
from surefoot.preference.inputs.table import Flag, Record
from surefoot.preference.results import Part

if TYPE_CHECKING:
    import pandas as pd

_FATES = {
    "unknown": "Each may lie anywhere in its criterion's range.",
    "worst": "Each takes the worst value of its criterion's range.",
    "drop": "Those alternatives are left out.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Screening(Part):
    """Who was excluded and why, and what became of the gaps.

    Attributes
    ----------
    excluded : dict
        For each alternative that fails any requirement, all that it fails.
    straddling : dict
        For each that stays in although a range or a gap may fail a requirement, those that it may.
    gaps : dict
        For each alternative that passed and has gaps, their columns.
    dropped : list of str
        Those left out for their gaps.

    References
    ----------
    Fishburn, "Lexicographic orders, utilities and decision rules: a survey", Management Science
    20 (1974).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": "7..9", "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, require=["price <= 8"])
    >>> cars.screening().excluded, cars.screening().straddling
    ({'A': ['price <= 8']}, {'B': ['price <= 8']})
    """

    record: Record
    requirements: tuple[str, ...]
    missing: Missing

    @property
    def excluded(self) -> dict[str, list[str]]:
        return _grouped(flag[:2] for flag in self.record.failed)

    @property
    def straddling(self) -> dict[str, list[str]]:
        return _grouped(flag[:2] for flag in self.record.undecided)

    @property
    def gaps(self) -> dict[str, list[str]]:
        return _grouped(self.record.gaps)

    @property
    def dropped(self) -> list[str]:
        return list(self.gaps) if self.missing == "drop" else []

    @property
    def warnings(self) -> tuple[str, ...]:
        cases = [
            f"{flag.alternative} may fail {flag.requirement!r} ({_figure(flag)})"
            for flag in self.record.undecided
        ]
        said = (
            f"{listed(cases, 12)}. A range or a gap that straddles a limit settles nothing, so "
            f"{'it stays' if len(self.straddling) == 1 else 'they stay'} in: find out the figure "
            "before you decide."
        )
        return (said,) if cases else ()

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        if self.requirements:
            found |= {"excluded": self.excluded, "straddling": self.straddling}
        if self.missing != "stop":
            found |= {"gaps": self.gaps, "dropped": self.dropped}
        return found

    def to_frame(self) -> "pd.DataFrame":
        """One row for each requirement that an alternative fails or may fail."""
        return frame(self._rows(), columns=["alternative", "requirement", "figure", "verdict"])

    def headline(self) -> str:
        """Who is out, and how many gaps there are."""
        said = []
        if self.requirements:
            out = f"{counted(len(self.excluded), 'alternative')}: {listed([*self.excluded])}"
            said.append(f"The requirements exclude {out if self.excluded else 'no alternative'}.")
        if self.gaps:
            places = [f"{name} ({', '.join(own)})" for name, own in self.gaps.items()]
            count = counted(len(self.record.gaps), "gap")
            said.append(f"The table has {count}: {listed(places)}. {_FATES[self.missing]}")
        return " ".join(said)

    def describe(self) -> list[Section]:
        blocks: list[Block] = [Text(self.headline() or "Every alternative takes part.")]
        if rows := self._rows():
            blocks.append(Table(["Alternative", "Requirement", "Its figure", "Verdict"], rows))
        title = "Requirements" if self.requirements else "Gaps"
        return [Section(title, "recommendation", blocks)]

    def _rows(self) -> list[list[str]]:
        kinds = {"may fail; stays in": self.record.undecided, "excluded": self.record.failed}
        return [
            [flag.alternative, flag.requirement, _figure(flag), verdict]
            for verdict, flags in kinds.items()
            for flag in flags
        ]


def _figure(flag: Flag) -> str:
    return "not known" if flag.figure is None else flag.figure


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, each in pairs:
        found.setdefault(name, []).append(each)
    return found


def screening(record: Record, settings: Settings) -> Screening:
    return Screening(record, settings.require, settings.missing)
