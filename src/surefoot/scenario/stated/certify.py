"""From the end of a walk to a decision. The gate recounts it on every held-out scenario."""

import math
from dataclasses import replace

import numpy as np

from surefoot.bounds.holdout import HeldOutRisk, held_out_risk
from surefoot.bounds.risk import VIOLATION
from surefoot.core.blocks import listed
from surefoot.scenario.canon.rewrite import quoted
from surefoot.scenario.data.first_pass import FirstPass
from surefoot.scenario.data.pool import Pool
from surefoot.scenario.data.source import evenly
from surefoot.scenario.gate.verify import RejectedError
from surefoot.scenario.results.certificate import SHOWN
from surefoot.scenario.results.diagnostics import Diagnostics
from surefoot.scenario.results.held_out import HeldOutDecision, Mean
from surefoot.scenario.stated.designs.formulation import Knot
from surefoot.scenario.stated.failures import Failures, union
from surefoot.scenario.stated.trials import Estimate, Tester
from surefoot.scenario.stated.walk import Walk


def certified(
    knot: Knot, walk: Walk, tester: Tester, designed: Pool, looked: FirstPass, share: float
) -> HeldOutDecision:
    """The walk had that `share` of beta."""
    design, model = walk.path.design, tester.model
    request, count = design.brief.request, tester.scenarios.count
    estimate = tester.estimate(knot) if tester.means.averages else None
    checker, failures = (
        tester.checker(knot, estimate.x if estimate else None),
        tester.failures(knot),
    )
    cost, residual = tester.check_certain(knot, checker.x)
    risks = _risks(walk, tester, failures, looked, share)
    failed = union(failures.numbers, tester.failures(knot, designed).numbers)
    some = failed[evenly(len(failed), max(SHOWN * len(failed) // count, 50))]
    shown = [looked.sample[evenly(len(looked.sample), SHOWN)]]
    shown += [Pool(some, tester.scenarios.rows(some))] if len(some) else []
    tolerance, whitened = float(checker.tolerance.threshold.max()), tester.problem.model.basis
    unknown = math.nan
    return HeldOutDecision(
        cost=(-cost if model.maximises else cost) + 0.0,
        penalty=request.rho * tester.total_violation(checker, failed) if request.rho else 0.0,
        rho=request.rho,
        shortfall=request.shortfall,
        scenarios=count,
        violated=len(failed),
        support=designed.numbers[:0],
        degenerate=False,
        risk=risks[0] if len(risks) == 1 else _joint(risks, len(failures)),
        warnings=looked.dependence.warnings,
        notes=(),
        diagnostics=Diagnostics(
            residual, unknown, tolerance, unknown, unknown, "held-out", 0, bool(whitened), ()
        ),
        _checker=checker,
        _solution=(tester.problem, knot.x),
        _shown=Pool.merged(shown),
        _duals=knot.duals,
        designed=designed.numbers,
        cost_error=float(estimate.errors[0]) if estimate else 0.0,
        gap=design.optimiser.gap,
        seed=request.seed,
        means=_means(tester, estimate) if estimate else (),
        undefined=estimate.undefined if estimate else 0,
        at_limit=request.strictest is not None
        and any(r.violated == most for r, most in zip(risks, design.brief.allowed, strict=True)),
        _groups={
            group.name: (risk, *test)
            for group, risk, test in zip(request.groups, risks, tester.tests(knot), strict=True)
            if group.name
        },
    )


def _risks(
    walk: Walk, tester: Tester, failures: Failures, looked: FirstPass, share: float
) -> list[HeldOutRisk]:
    """One beta serves all the groups: the walk ends where any one of them fails."""
    brief, statement, risks = walk.path.design.brief, tester.model.statement, []
    for at, (group, allowed) in enumerate(zip(brief.request.groups, brief.allowed, strict=True)):
        violated, event = len(failures.of(at)), VIOLATION
        if group.risk is not None and violated > allowed:
            raise RejectedError("A recount of the held-out scenarios differs from their test.")
        if group.name:
            event = f"a new scenario violates {group.name}"
        elif statement.implied and statement.uncertain[0].variables():
            event = f"a new scenario breaks {listed([quoted(e) for e in statement.uncertain])}"
        risks.append(
            held_out_risk(
                violated,
                brief.trials,
                brief.request.beta,
                allowed=allowed if group.risk else None,
                # Without a test to stop it, the walk chose by the rows that now count.
                share=share if group.risk else share / walk.points,
                event=event,
                doubts=looked.dependence.doubts,
            )
        )
    return risks


def _joint(risks: list[HeldOutRisk], violated: int) -> HeldOutRisk:
    upper = min(float(np.nextafter(math.fsum(each.upper for each in risks), 2)), 1.0)
    return replace(risks[0], upper=upper, violated=violated, event=VIOLATION)


def _means(tester: Tester, estimate: Estimate) -> tuple[Mean, ...]:
    slots = tester.model.layout.slots
    return tuple(
        Mean(each, *(entries[slots[each.id].places] for entries in (estimate.x, estimate.x_errors)))
        for each in tester.means.averages
    )
