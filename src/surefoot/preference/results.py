"""What the results of a preference study share."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from surefoot.core.arrays import Bools
from surefoot.draw import Pictured

Entry = TypeVar("Entry", bound=np.generic)


class Part(Pictured):
    """One part of the findings."""

    @property
    def warnings(self) -> tuple[str, ...]:
        return ()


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
