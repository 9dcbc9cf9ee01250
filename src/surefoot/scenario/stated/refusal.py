"""Say why no decision could be certified, and what would help."""

from collections.abc import Sequence

from surefoot.bounds import percent
from surefoot.bounds.holdout import LEAST_DESIGN, RiskNotMetError, trials_needed
from surefoot.bounds.levels import confidence_words
from surefoot.core.blocks import counted, listed
from surefoot.core.errors import SolverError, SurefootError
from surefoot.scenario.canon.model import Model
from surefoot.scenario.canon.rewrite import quoted
from surefoot.scenario.data.first_pass import first_pass
from surefoot.scenario.data.source import Scenarios
from surefoot.scenario.driver.conflict import conflicting_limits
from surefoot.scenario.driver.no_optimum import contradiction
from surefoot.scenario.errors import InfeasibleError, UnboundedError
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.restricted import RestrictedProblem
from surefoot.scenario.stated.designs.base import NoOptimumError
from surefoot.scenario.stated.request import Request
from surefoot.scenario.stated.walk import Trial, Walk
from surefoot.solvers.outcome import Status

_OUT_OF_REACH = (
    "On the scenarios of the design, no decision reaches the stated risk. Loosen a constraint, or "
    "accept a higher risk."
)


def too_few(count: int, risk: float | None, beta: float) -> RiskNotMetError:
    have = f"and there {'is' if count == 1 else 'are'} {count:,}"
    if risk is None:
        message = f"A design and its test need at least {2 * LEAST_DESIGN} scenarios, {have}."
        return RiskNotMetError(message, 2 * LEAST_DESIGN)
    trials = trials_needed(risk, beta)
    needed = None if trials is None else trials + LEAST_DESIGN
    return RiskNotMetError(
        f"A chance of violation of at most {percent(risk)}, with {confidence_words(beta)}, needs "
        f"{f'at least {needed:,}' if needed else 'more than a million million'} scenarios, {have}. "
        "Add scenarios, accept a higher risk, or ask for less confidence.",
        needed,
    )


def refusal(
    model: Model,
    scenarios: Scenarios,
    request: Request,
    walks: Sequence[Walk],
    failures: Sequence[SolverError],
) -> SurefootError:
    if tried := [(walk, walk.first) for walk in walks if walk.first]:
        return _not_met(*min(tried, key=lambda each: len(each[1].failures)), scenarios.count)
    failure = [*failures, *(walk.path.failure for walk in walks if walk.path.failure)][-1]
    status = failure.status if isinstance(failure, NoOptimumError) else None
    if status is Status.UNBOUNDED:
        advice = " Or raise rho." if request.rho else ""
        return UnboundedError(
            "The program is unbounded: on the scenarios of the design, the objective improves "
            f"without end. Bound the variables, or add a constraint.{advice}"
        )
    if status is Status.TIME_LIMIT:
        return SolverError("No whole-number decision was found in time. Raise time_limit.")
    return _infeasible(model, scenarios, request) if status is Status.INFEASIBLE else failure


def _infeasible(model: Model, scenarios: Scenarios, request: Request) -> SurefootError:
    looked = first_pass(model, scenarios)
    problem, nobody = CompiledProblem.compile(model, looked, None, True), looked.sample.rows[:0]
    if not RestrictedProblem(problem, nobody).program.relaxation().feasible():
        return contradiction([quoted(each) for each in conflicting_limits(problem, nobody, 1.0)])
    if request.strictest is None:
        return InfeasibleError(
            "No decision meets the constraints in all the scenarios of the design, and any limits "
            "on their means. Loosen a limit, or state the risk that you accept."
        )
    return RiskNotMetError(_OUT_OF_REACH)


def _not_met(walk: Walk, safest: Trial, count: int) -> RiskNotMetError:
    brief = walk.path.design.brief
    if safest.step < 0 and len(brief.allowed) > 1:  # All groups were eased, whichever is at fault.
        return RiskNotMetError(_OUT_OF_REACH)
    for at, (group, allowed) in enumerate(zip(brief.request.groups, brief.allowed, strict=True)):
        if group.risk is None or (failed := len(safest.failures.of(at))) <= allowed:
            continue
        share = failed / brief.trials
        trials = trials_needed(group.risk, brief.request.beta, share=share)
        needed = trials and max(trials * count // brief.trials, count + count // 10)
        remedy = (
            f"At that rate, about {float(f'{needed:.2g}'):,.0f} scenarios would be enough."
            if needed
            else "Loosen a certain constraint, or accept a higher risk."
        )
        return RiskNotMetError(
            f"No decision is certified to a chance of violation of at most {percent(group.risk)}"
            f"{f' for {group.name}' if group.name else ''}. The safest one found fails in "
            f"{failed:,} of the {counted(brief.trials, 'scenario')} that test it ({share:.1%}), "
            f"and at most {allowed:,} may. {remedy}",
            needed,
        )
    limits = listed([quoted(each) for each in walk.limits])
    return RiskNotMetError(
        f"No decision was found that clearly keeps {limits} on the held-out scenarios. Loosen the "
        "limit, or add scenarios."
    )
