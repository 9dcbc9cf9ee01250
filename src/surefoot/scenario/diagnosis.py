"""Say why a program has no decision."""

import numpy as np

from surefoot.core.blocks import counted, listed
from surefoot.core.subsets import irreducible
from surefoot.scenario.errors import InfeasibleError, UnboundedError
from surefoot.scenario.passes import Optimum
from surefoot.scenario.subproblem import Subproblem

_MOST_SINGLES = 300


def infeasibility(optimum: Optimum) -> InfeasibleError:
    setting, suspects = optimum.setting, optimum.pool[optimum.settled.working]

    def conflict(some: list[int]) -> bool:
        return not Subproblem(setting, suspects.rows[some]).feasible()

    places = irreducible(range(len(suspects)), conflict)
    if not places:
        return InfeasibleError(
            "The certain constraints and the variables' bounds contradict each other, whatever "
            "the scenarios are. Loosen one of them."
        )
    if len(places) > 1:
        singles = ([at] for at in range(min(len(suspects), _MOST_SINGLES)))
        places = next(filter(conflict, singles), places)
    numbers = sorted(suspects.numbers[places].tolist())
    named = listed([str(each) for each in numbers], most=30)
    conflicting = (
        f"No decision meets the constraints in scenario {named} (counting from 0)."
        if len(numbers) == 1
        else f"No decision meets the constraints in scenarios {named} (counting from 0) at once; "
        f"any {len(numbers) - 1} of them can be met."
    )
    advice = (
        "Check those rows, or set rho, a price for each unit of violation, so that the worst "
        "scenarios may be given up."
        if setting.price is None
        else "rho relaxes only the uncertain constraints: loosen or move a certain one."
    )
    return InfeasibleError(f"{conflicting} {advice}", numbers)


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
