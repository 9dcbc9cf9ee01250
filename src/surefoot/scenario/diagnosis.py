"""Say why a program has no decision."""

import numpy as np

from surefoot.core.blocks import counted, listed
from surefoot.core.errors import SolverError
from surefoot.scenario.calibration import RESTATE
from surefoot.scenario.conflict import find_conflict
from surefoot.scenario.errors import InfeasibleError, UnboundedError
from surefoot.scenario.passes import Optimum
from surefoot.scenario.source import Scenarios


def infeasibility(optimum: Optimum, scenarios: Scenarios, effort: float) -> InfeasibleError:
    """Raises where the solver's verdict turns out to be wrong."""
    setting = optimum.setting
    conflict = find_conflict(setting, scenarios, optimum.pool[optimum.settled.working], effort)
    if conflict is None:
        raise SolverError(f"The solver could not tell whether the program is feasible. {RESTATE}")
    if not (numbers := conflict.numbers):
        return InfeasibleError(
            "The certain constraints and the variables' bounds contradict each other, whatever "
            "the scenarios are. Loosen one of them."
        )
    named, smallest = (
        listed([str(each) for each in numbers], most=30),
        conflict.least == len(numbers),
    )
    if len(numbers) == 1:
        which = f"scenario {named} (counting from 0)."
    elif smallest:
        which = f"scenarios {named} (counting from 0) at once, and no smaller set conflicts."
    else:
        which = (
            f"scenarios {named} (counting from 0) at once; any {len(numbers) - 1} of them can be "
            "met. The search for a smaller set was cut short"
            + (f", having ruled out any below {conflict.least}." if conflict.least > 1 else ".")
        )
    advice = (
        "Check those rows, or set rho, a price for each unit of violation, so that the worst "
        "scenarios may be given up."
        if setting.price is None
        else "rho relaxes only the uncertain constraints: loosen or move a certain one."
    )
    return InfeasibleError(
        f"No decision meets the constraints in {which} {advice}", numbers, smallest
    )


def unboundedness(optimum: Optimum, count: int) -> UnboundedError:
    setting, model, far = optimum.setting, optimum.setting.model, optimum.settled.found.x
    size = model.size
    steps = setting.steps(far)[:size]
    names = model.layout.names(np.pad(steps > 1e-3 * steps.max(), (0, len(far) - size)))
    advice = f"Bound {'it' if len(names) == 1 else 'them'}, or add a constraint."
    if setting.price is not None:
        advice += (
            f" Or raise rho: at {setting.price:.4g} on {counted(count, 'scenario')}, "
            "violating them may cost less than it gains."
        )
    message = f"The program is unbounded: the objective improves without end along {listed(names)}."
    return UnboundedError(f"{message} {advice}", names)
