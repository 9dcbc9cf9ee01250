"""Which scenarios fail a decision, by number: their rows could be too many to hold."""

from dataclasses import dataclass

import numpy as np

from surefoot.core.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Failures:
    """Row numbers in rising order, and for each the groups that it fails."""

    numbers: Ints
    groups: Bools

    def __len__(self) -> int:
        return len(self.numbers)

    def of(self, group: int) -> Ints:
        return self.numbers[self.groups[:, group]]

    @staticmethod
    def joined(parts: "list[Failures]") -> "Failures":
        """No scenario is in two of the parts."""
        numbers = np.concatenate([part.numbers for part in parts])
        order = np.argsort(numbers, kind="stable")
        return Failures(numbers[order], np.vstack([part.groups for part in parts])[order])

    def shared_with(self, other: "Failures") -> "Failures":
        """The scenarios that fail the same groups in both."""
        _, own, theirs = np.intersect1d(self.numbers, other.numbers, True, True)
        same = own[(self.groups[own] == other.groups[theirs]).all(axis=1)]
        return Failures(self.numbers[same], self.groups[same])


def union(one: Ints, other: Ints) -> Ints:
    """Of two rising lists, which a stable sort merges many times sooner than `np.union1d` does."""
    numbers = np.sort(np.concatenate([one, other]), kind="stable")
    return numbers[np.diff(numbers, prepend=-1) > 0]
