"""What the results of a preference study share."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from surefoot.core.arrays import Bools, Floats
from surefoot.core.blocks import Block, Percent, Section, Text, listed
from surefoot.draw import Pictured

Entry = TypeVar("Entry", bound=np.generic)


class Part(Pictured):
    """One part of the findings."""

    @property
    def warnings(self) -> tuple[str, ...]:
        """What a reader must know before relying on this result, in sentences."""
        return ()


class Lead(Part):
    """A part that can open the findings."""

    @abstractmethod
    def headline(self) -> str:
        """The recommendation in a sentence or two."""

    def lead(self) -> list[Block]:
        """The blocks that open the findings."""
        return [Text(self.headline())]

    def details(self) -> list[Section]:
        """The sections that support the recommendation."""
        return []

    def describe(self) -> list[Section]:
        return [Section("Recommendation", "recommendation", self.lead()), *self.details()]


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Lead):
    """One decision maker's recommendation. `set_aside` holds the answers that clashed.

    `expected` is each alternative's mean standing, and `variance` the total of its squared errors.
    """

    expected: Floats
    variance: float
    set_aside: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.notes


def named(rows: Sequence[str], columns: Sequence[str], table: Bools) -> dict[str, list[str]]:
    """For each row, the columns that are set."""
    labels = np.array(columns, object)
    return {name: labels[own].tolist() for name, own in zip(rows, table, strict=True)}


def frozen(array: NDArray[Entry]) -> NDArray[Entry]:
    """A view that cannot be written to, so that a result cannot change a study's caches."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


def verdicts(necessary: Bools, possible: Bools, undecided: Bools) -> Any:
    words = np.array(["impossible", "possible", "necessary", "undecided"], object)
    return words[np.where(undecided, 3, possible.astype(np.int8) + necessary)]


def chance_in_words(chance: float) -> str:
    """Rounded down, so that "95%" is never shown short of 95%. Only a proof reads as 100%."""
    return "> 99%" if chance > 0.99 else "< 1%" if chance < 0.01 else f"{int(100 * chance + 1e-9)}%"


def shown_chance(chance: float) -> Percent:
    return Percent(chance, chance_in_words(chance))


def class_sizes(classes: Mapping[str, str], labels: tuple[str, ...]) -> str:
    """Such as "3 in good and 7 in poor"."""
    sizes = Counter(classes.values())
    return listed([f"{sizes[label]:,} in {label}" for label in labels[::-1] if sizes[label]])
