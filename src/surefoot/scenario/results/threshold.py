"""Whether an objective can be called an expected shortfall."""

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.spread import finite
from surefoot.scenario.gate.checker import ViolationChecker


def is_threshold(checker: ViolationChecker, rows: Floats, cost: float) -> bool:
    """Whether the cost is a lone variable, each unit of which eases every margin by one."""
    model = checker.model
    if not model.cost.is_affine():
        return False
    tape = model.tape([model.cost])
    (offset,), (subgradient,) = tape.chosen(0 * checker.x, np.zeros((1, 0)), None)
    if offset or np.count_nonzero(subgradient) != 1 or np.abs(subgradient).max() != 1:
        return False
    step = 1 + abs(cost)
    points = checker.x if model.measure else finite(checker.points(rows, "stated"))
    move = np.append(step * subgradient, np.zeros(model.recourse.size))
    change = model.checks.values(points, rows) - model.checks.values(points + move, rows)
    return np.allclose(
        change / step, np.arange(model.checks.width) < model.width, atol=tol.UNIT_SLOPE
    )
