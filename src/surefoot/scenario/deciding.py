"""From an optimum to a certified decision."""

from dataclasses import dataclass

import numpy as np

from surefoot.bounds import certificate
from surefoot.core.blocks import counted
from surefoot.scenario.decision import Decision, Judge
from surefoot.scenario.solved import Solved
from surefoot.scenario.source import evenly
from surefoot.scenario.support import Support
from surefoot.scenario.survey import Pool, Survey

_SHOWN = 2500  # Scenarios kept for the picture.


@dataclass(frozen=True)
class Promise:
    """What the certificate is to say: its beta, shared among `candidates`, and its method."""

    beta: float
    method: str
    candidates: int = 1


def decide(
    solved: Solved, survey: Survey, count: int, promise: Promise, shortfall: float | None
) -> Decision:
    setting, pool, support = solved.setting, solved.pool, solved.support
    reason = _why_no_lower_bound(support, setting.integer)
    assumptions = (
        ["The bound is on the chance of a loss past the threshold, not on the shortfall itself."]
        if shortfall is not None
        else []
    )
    risk = certificate(
        len(support.members),
        count,
        promise.beta,
        lower=reason is None,
        method=promise.method,
        candidates=promise.candidates,
        assumptions=assumptions,
    )
    share = min(_SHOWN / count, 1.0)
    ordinary = survey.sample[evenly(len(survey.sample), _SHOWN)]
    holding = np.setdiff1d(support.members, support.violated, assume_unique=True)
    violated = support.violated[
        evenly(len(support.violated), max(int(share * len(support.violated)), 50))
    ]
    shown = Pool.merged([ordinary, pool[holding[:_SHOWN]], pool[violated]])
    numbers = pool.numbers[support.members]
    numbers.setflags(write=False)
    cost = setting.model.cost_at(solved.x)
    return Decision(
        cost=(-cost if setting.model.maximises else cost) + 0.0,
        penalty=float((setting.price or 0.0) * support.violation),
        rho=setting.price,
        shortfall=shortfall,
        scenarios=count,
        violated=len(support.violated),
        support=numbers,
        degenerate=support.degenerate,
        risk=risk,
        warnings=tuple(survey.warnings),
        notes=() if reason is None else (f"There is no lower bound on the risk: {reason}.",),
        _judge=Judge(setting, solved.x, support.gauge),
        _shown=shown,
    )


def _why_no_lower_bound(support: Support, integer: bool) -> str | None:
    if integer:
        return "it does not hold for whole-number decisions"
    if support.doubtful:
        return f"{counted(support.doubtful, 'scenario')} counted without proof of being needed"
    if support.degenerate:
        return "because of ties, another set of scenarios gives the same decision"
    return "some of these scenarios repeat or act alike" if support.repeated else None
