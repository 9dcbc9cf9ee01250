"""The other route to a stated risk: the relaxed program on all the scenarios, at a chosen price."""

from dataclasses import replace

from surefoot.bounds.risk import independence
from surefoot.core.errors import SolverError
from surefoot.scenario.canon.model import Model
from surefoot.scenario.data.source import Scenarios
from surefoot.scenario.errors import InfeasibleError, UnboundedError
from surefoot.scenario.results.certificate import CertificateSpec
from surefoot.scenario.results.decision import Decision
from surefoot.scenario.stated.designs.base import cells
from surefoot.scenario.stated.request import Request
from surefoot.scenario.sweep.axes import PenaltyAxis
from surefoot.scenario.sweep.run import run_sweep

# With more, the design rows are plenty, and the held-out route loses next to nothing.
_MOST_CELLS = 60_000


def suits(model: Model, request: Request, count: int) -> bool:
    """It needs a support set, and a quick way to one. No scenario may have a say in this."""
    plain = not (model.local or model.statement.averages or len(model.integers))
    alone = len(request.groups) == 1 and request.effort.solver is None
    return plain and alone and count * cells(model) <= _MOST_CELLS


def decisions(model: Model, scenarios: Scenarios, request: Request, share: float) -> list[Decision]:
    """The cheapest that meets the risk with that `share` of beta, if any does."""
    spec = CertificateSpec(share * request.beta, "upper")
    try:
        axis = PenaltyAxis(model, scenarios, "rho", {"rho": None, "shortfall": None})
        found = run_sweep(axis, None, spec, request.strictest).cheapest()
    except (InfeasibleError, UnboundedError, SolverError):
        return []
    if found is None:
        return []
    risk = replace(found.risk, beta=request.beta, candidates=1)
    note = (
        "All the scenarios served both to make this decision and to bound its risk, as that did "
        "better than holding some out. The bound allows for that choice and for the price."
    )
    return [
        replace(found, risk=replace(risk, assumptions=(independence(risk.noun),)), notes=(note,))
    ]
