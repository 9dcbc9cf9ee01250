"""Say why a program has no decision."""

import numpy as np

from surefoot.core.blocks import counted, listed
from surefoot.core.errors import SolverError
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.rewrite import quoted
from surefoot.scenario.data.source import Scenarios
from surefoot.scenario.driver.conflict import conflicting_limits, find_conflict
from surefoot.scenario.errors import InfeasibleError, UnboundedError
from surefoot.scenario.solve.passes import Optimum


def infeasibility(optimum: Optimum, scenarios: Scenarios, effort: float) -> InfeasibleError:
    """Raises where the solver's verdict turns out to be wrong."""
    problem = optimum.problem
    conflict = find_conflict(problem, scenarios, optimum.pool[optimum.found.working], effort)
    if conflict is None:
        raise SolverError("The solver could not tell whether the program is feasible.")
    numbers, limits = (
        conflict.numbers,
        [quoted(each) for each in conflicting_limits(problem, conflict.rows, effort)],
    )
    if not numbers:
        return contradiction(limits)
    named, smallest = scenarios.names.phrase(numbers), conflict.least == len(numbers)
    if len(numbers) == 1:
        which = f"{named}."
    elif smallest:
        which = f"{named} at once, and no smaller set conflicts."
    else:
        which = (
            f"{named} at once; any {len(numbers) - 1} of them can be "
            "met. The search for a smaller set was cut short"
            + (f", having ruled out any below {conflict.least}." if conflict.least > 1 else ".")
        )
    advice = (
        "Check those rows, or set rho, a price for each unit of violation, so that the worst "
        "scenarios may be given up."
        if problem.rho is None
        else "rho relaxes only the uncertain constraints: loosen or move a certain one."
    )
    if limits:
        which += f" What stands in the way is {listed(limits, most=30)}."
    message = f"No decision meets the constraints in {which} {advice}"
    return InfeasibleError(message, numbers, smallest, [each.strip("`") for each in limits])


def contradiction(limits: list[str]) -> InfeasibleError:
    """The error for quoted certain constraints that no decision meets."""
    which = listed(limits, most=30) or "The certain constraints and the variables' bounds"
    message = f"{which} contradict each other, whatever the scenarios are. Loosen one of them."
    if len(limits) == 1:
        message = f"No decision meets {which}, whatever the scenarios are. Loosen it."
    return InfeasibleError(message, constraints=[each.strip("`") for each in limits])


def unboundedness(optimum: Optimum, count: int) -> UnboundedError:
    problem, model, far = optimum.problem, optimum.problem.model, optimum.found.x
    size = model.size
    steps = problem.steps(far) * (np.arange(len(far)) < size)
    running = steps > tol.RUNNING * steps.max()
    names = model.layout.names(
        running if model.basis is None else abs(model.basis.matrix) @ running > 0
    )
    advice = f"Bound {'it' if len(names) == 1 else 'them'}, or add a constraint."
    if problem.rho is not None:
        advice += (
            f" Or raise rho: at {problem.rho:.4g} on {counted(count, 'scenario')}, "
            "violating them may cost less than it gains."
        )
    message = f"The program is unbounded: the objective improves without end along {listed(names)}."
    return UnboundedError(f"{message} {advice}", names)
