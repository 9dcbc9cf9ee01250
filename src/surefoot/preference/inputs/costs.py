"""What each kind of error costs in a sorting."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError, located
from surefoot.preference.inputs import checks
from surefoot.preference.inputs.names import Names

_FORM = (
    "Give each true class the cost of each wrong one, as in { bad = { good = 5 } }, or a row for "
    "each true class with a number for each class given, worst first."
)


def read_costs(given: Any, classes: Names) -> Floats:
    """True class x given class. An error that is not listed costs 1, and a right class 0."""
    costs = 1 - np.eye(len(classes))
    with located("costs"):
        for true, row in _by_class(given, classes).items():
            for chosen, cost in _by_class(row, classes).items():
                costs[true, chosen] = checks.number("A cost", cost)
        for true, chosen in np.argwhere(costs <= costs.diagonal()[:, None]).tolist():
            if true != chosen:
                raise InputError(
                    f"to call a case of {classes.all[true]!r} {classes.all[chosen]!r} must cost "
                    "more than to get it right."
                )
    return costs


def _by_class(given: Any, classes: Names) -> dict[int, Any]:
    if isinstance(given, Mapping):
        return {classes.find(name): each for name, each in given.items()}
    if not isinstance(given, list | tuple | np.ndarray) or len(given) != len(classes):
        raise InputError(f"{given!r:.60} does not fit the classes. {_FORM}")
    return dict(enumerate(given))
