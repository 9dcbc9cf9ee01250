"""Plain descriptions of findings. One description serves terminal, notebook, report and page.

Every string here is plain text, never markup: each renderer escapes it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from surefoot.core.charts import Chart

Cell = str | int | float | None
Role = Literal["recommendation", "inputs", "certainty", "evidence", "assumptions", "reproduction"]


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Percent:
    """A share between 0 and 1, with the words that show it (such as "> 99.9%").

    Without a `bar`, it may be any number that has its own spelling, such as a price.
    """

    value: float
    text: str
    bar: bool = True


class Percentage(float):
    """A figure that its table writes in percent: it is 0.009, and reads as 0.9%."""

    def __str__(self) -> str:
        return f"{100 * self + 0.0:,.12g}%"


@dataclass(frozen=True)
class Table:
    """A table, most important rows first: the terminal shows only the first few."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell | Percent]]


Block = Text | Bullets | Table | Chart


@dataclass(frozen=True)
class Section:
    """Titled blocks. Reports order sections by `role`."""

    title: str
    role: Role
    blocks: Sequence[Block]


def sampled_share(share: float, proved: bool = False) -> Percent:
    """A share in words. Only a proof reads as 0% or 100%."""
    if proved:
        return Percent(share, f"{share:.0%}")
    if share > 0.999:
        return Percent(share, "> 99.9%")
    return Percent(share, "< 0.1%" if share < 0.001 else f"{share:.1%}")


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "1 scenario" or "1,200 scenarios"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 8, word: str = "and") -> str:
    """Such as "A, B and C", or "A, B and 12 more"."""
    names = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most + 1 else names
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else "".join(names)
