"""From an optimum to a certified decision."""

from dataclasses import dataclass

import numpy as np

from surefoot.bounds import certificate
from surefoot.core.blocks import counted
from surefoot.scenario.data.first_pass import FirstPass
from surefoot.scenario.data.pool import Pool
from surefoot.scenario.data.source import evenly
from surefoot.scenario.driver.loop import VerifiedSolution
from surefoot.scenario.results.decision import Decision
from surefoot.scenario.results.diagnostics import Diagnostics
from surefoot.scenario.solve.duals import duals_of
from surefoot.scenario.support.search import Support

SHOWN = 2500  # Scenarios kept for the picture.


@dataclass(frozen=True)
class CertificateSpec:
    """What the certificate is to say: its beta, shared among `candidates`, and its method."""

    beta: float
    method: str
    candidates: int = 1


def decide(
    solution: VerifiedSolution,
    first_pass: FirstPass,
    count: int,
    spec: CertificateSpec,
    shortfall: float | None,
) -> Decision:
    candidate, verified = solution.candidate, solution.verified
    problem, pool, support, checker = (
        candidate.problem,
        candidate.pool,
        candidate.support,
        candidate.claim.checker,
    )
    reason = _why_no_lower_bound(support, problem.integer)
    assumptions = (
        ["The bound is on the chance of a loss past the threshold, not on the shortfall itself."]
        if shortfall is not None
        else []
    )
    risk = certificate(
        len(support.members),
        count,
        spec.beta,
        lower=reason is None,
        method=spec.method,
        candidates=spec.candidates,
        assumptions=assumptions,
        doubts=first_pass.dependence.doubts,
    )
    share = min(SHOWN / count, 1.0)
    ordinary = first_pass.sample[evenly(len(first_pass.sample), SHOWN)]
    violated = verified.violated
    some = np.searchsorted(
        pool.numbers, violated[evenly(len(violated), max(int(share * len(violated)), 50))]
    )
    shown = Pool.merged([ordinary, pool[support.holding[:SHOWN]], pool[some]])
    numbers = candidate.numbers
    numbers.setflags(write=False)
    cost = verified.cost
    diagnostics = Diagnostics(
        verified.certain_residual,
        verified.scenario_residual,
        float(checker.tolerance.threshold.max()),
        verified.gap,
        verified.stationarity,
        "kkt" if candidate.kkt_point else "re-solve",
        support.doubtful,
        problem.model.basis is not None,
        solution.retries,
    )
    return Decision(
        cost=(-cost if problem.model.maximises else cost) + 0.0,
        penalty=float((problem.rho or 0.0) * verified.violation),
        rho=problem.rho,
        shortfall=shortfall,
        scenarios=count,
        violated=len(violated),
        support=numbers,
        degenerate=support.degenerate,
        risk=risk,
        warnings=first_pass.dependence.warnings,
        notes=() if reason is None else (f"There is no lower bound on the risk: {reason}.",),
        diagnostics=diagnostics,
        _checker=checker,
        _solution=(problem, candidate.x),
        _shown=shown,
        _duals=duals_of(problem.model.stated, candidate.multipliers, problem.rho),
    )


def _why_no_lower_bound(support: Support, integer: bool) -> str | None:
    if integer:
        return "it does not hold for whole-number decisions"
    if support.doubtful:
        return f"{counted(support.doubtful, 'scenario')} counted without proof of being needed"
    if support.degenerate:
        return "because of ties, another set of scenarios gives the same decision"
    return "some of these scenarios repeat or act alike" if support.repeated else None
