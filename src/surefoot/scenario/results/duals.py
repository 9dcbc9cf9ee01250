"""The duals of the constraints that have a name."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from surefoot.core.blocks import Section, Table, Text
from surefoot.scenario.data.names import Axes, entry_names

_NEGLIGIBLE = 1e-9  # Of the largest dual: an interior-point solver leaves no exact zeros.
_MEANING = (
    "A dual is what the objective gains for each unit by which a limit is eased, or that is added "
    "to the right side of an equality."
)


def duals_section(duals: Mapping[str, Any], axes: Mapping[str, Axes]) -> list[Section]:
    least = _NEGLIGIBLE * max((np.abs(each).max() for each in duals.values()), default=0)
    rows = [
        (entry, float(value))
        for name, dual in duals.items()
        for entry, value in zip(
            entry_names(name, np.shape(dual), axes[name]), np.ravel(dual), strict=True
        )
        if abs(value) > least
    ]
    if not rows:
        return []
    rest = " Any that is not listed is 0, or nearly." * (
        len(rows) < sum(map(np.size, duals.values()))
    )
    blocks = Text(_MEANING + rest), Table(["Constraint", "Dual"], rows)
    return [Section("Prices of the named constraints", "evidence", blocks)]
