"""How many scenarios a risk target needs, and what risk a number of scenarios can promise."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from surefoot.bounds.levels import MOST_SCENARIOS, bound_words, chance, resolve_beta, whole
from surefoot.bounds.risk import VIOLATION, BoundMethod, certificate, check_method
from surefoot.core.blocks import Bullets, Section, Text, counted
from surefoot.core.errors import InputError, LimitError
from surefoot.core.result import Result

_Basis = Literal[BoundMethod, "a-priori", "discarding"]


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Result):
    """A number of scenarios, and the chance of violation that they promise. `plan` makes one.

    Attributes
    ----------
    scenarios : int
        How many independent scenarios to draw.
    risk : float
        The chance of violation is then at most this, with confidence ``1 - beta``.
    beta : float
        The chance that the promise fails.
    method : str
        "a-priori" or "discarding" for a plan by ``variables``; otherwise the bound's method.
    variables, complexity : int or None
        Whichever of the two was given.
    discarded : int
        How many scenarios may be dropped.

    References
    ----------
    Campi and Garatti (2008). The exact feasibility of randomized solutions of uncertain convex
    programs. SIAM Journal on Optimization 19, 1211-1230.

    Examples
    --------
    >>> import surefoot as sf
    >>> found = sf.plan(scenarios=2000, variables=5, discarded=50, beta=1e-10)
    >>> found.method, round(found.risk, 4)
    ('discarding', 0.0675)
    """

    scenarios: int
    risk: float
    beta: float
    method: _Basis
    variables: int | None
    complexity: int | None
    discarded: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def describe(self) -> list[Section]:
        promise = bound_words(VIOLATION, None, self.risk, self.beta)
        assumed = ["The scenarios are independent draws from the same distribution as future ones."]
        if self.variables is None:
            assumed.append(
                f"The decision turns out to rest on at most {self.complexity:,} of them."
            )
        else:
            size = counted(self.variables, "decision variable")
            assumed.append(f"The program is convex and robust, with {size} and one optimum.")
        if self.discarded:
            assumed.append(f"The decision violates the {self.discarded:,} that are discarded.")
        advice = Text(f"Use {counted(self.scenarios, 'scenario')}. {promise}")
        return [
            Section("Plan", "recommendation", [advice]),
            Section("What the plan assumes", "assumptions", [Bullets(assumed)]),
        ]


def plan(
    risk: float | None = None,
    *,
    variables: int | None = None,
    complexity: int | None = None,
    scenarios: int | None = None,
    discarded: int = 0,
    beta: float | None = None,
    confidence: float | None = None,
    method: BoundMethod = "interval",
) -> Plan:
    """Find the scenarios that a risk needs, or the risk that some scenarios promise.

    Give one of ``risk`` and ``scenarios``, and one of ``variables`` and ``complexity``.

    Parameters
    ----------
    risk : float, optional
        The highest acceptable chance of violation.
    variables : int, optional
        The size of a robust convex program with one optimum. The promise then holds before any
        data are seen.
    complexity : int, optional
        How many scenarios you expect the decision to rest on. The promise is then the certificate
        that such a decision would get.
    scenarios : int, optional
        The number of scenarios at hand.
    discarded : int, default 0
        With ``variables``: how many scenarios are dropped, which the decision then violates.
    beta : float, default 1e-6
        The chance, over the draw of the scenarios, that the promise is wrong.
    confidence : float, optional
        ``1 - beta``, in place of ``beta``.
    method : {"interval", "interval-4n", "upper"}, default "interval"
        With ``complexity``: as in `risk_bounds`.

    Returns
    -------
    Plan
        With the least ``scenarios`` that suffice, or the ``risk`` rounded up.

    Raises
    ------
    LimitError
        If the risk needs more than 1e12 scenarios.

    References
    ----------
    Campi and Garatti (2008). The exact feasibility of randomized solutions of uncertain convex
    programs. SIAM Journal on Optimization 19, 1211-1230.

    Campi and Garatti (2011). A sampling-and-discarding approach to chance-constrained
    optimization: feasibility and optimality. Journal of Optimization Theory and Applications 148,
    257-280.

    Examples
    --------
    >>> import surefoot as sf
    >>> sf.plan(risk=0.05, variables=10, beta=1e-5).scenarios
    581
    """
    beta, discarded = resolve_beta(beta, confidence), whole("discarded", discarded)
    check_method(method)
    if (risk is None) == (scenarios is None):
        raise InputError("Give either risk (to get the scenarios) or scenarios (to get the risk).")
    if (variables is None) == (complexity is None):
        raise InputError(
            "Give either variables (the size of a convex program) or complexity (the number of "
            "scenarios that you expect the decision to rest on)."
        )
    if scenarios is not None:
        scenarios = whole("scenarios", scenarios, 1)
    if risk is not None:
        risk = chance("risk", risk)
    if variables is None:
        if discarded:
            raise InputError("discarded goes with variables; a complexity counts those already.")
        complexity = whole("complexity", complexity)
        scenarios = (
            scenarios if risk is None else scenarios_needed(risk, complexity, beta, method=method)
        )
        if scenarios and risk is None:
            risk = certificate(complexity, scenarios, beta, method=method).upper
    else:
        variables = whole("variables", variables, 1)
        promised = _prior_bound(variables, discarded, beta)
        scenarios = (
            scenarios if risk is None else least_count(promised, risk, variables + discarded)
        )
        if scenarios and risk is None:
            risk = promised(scenarios)
    if scenarios is None or risk is None:
        raise LimitError(f"That risk needs more than the limit of {MOST_SCENARIOS:,} scenarios.")
    used: _Basis = method if variables is None else "discarding" if discarded else "a-priori"
    return Plan(scenarios, risk, beta, used, variables, complexity, discarded)


def scenarios_needed(
    risk: float, complexity: int, beta: float, *, share: float = 0.0, method: str = "interval"
) -> int | None:
    """The least N that certifies `risk` at a complexity of `complexity` + `share` N, if any.

    A relaxed program keeps violating about the same `share` of the scenarios as N grows.
    """

    def promised(count: int) -> float:
        expected = min(complexity + math.ceil(share * count), count)
        return float(certificate(expected, count, beta, method=method).upper)

    return least_count(promised, risk, complexity + 1) if share < risk else None


def least_count(promised: Callable[[int], float], risk: float, start: int) -> int | None:
    """The least count from `start` on at which the `promised` bound meets `risk`."""
    too_few, enough = start - 1, start
    while enough > MOST_SCENARIOS or promised(enough) > risk:
        if enough >= MOST_SCENARIOS:
            return None
        too_few, enough = enough, min(2 * enough, MOST_SCENARIOS)
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (middle, enough) if promised(middle) > risk else (too_few, middle)
    return enough


def _prior_bound(variables: int, discarded: int, beta: float) -> Callable[[int], float]:
    """N -> the risk at which C(r + d - 1, r) P{Binomial(N, risk) < r + d} = beta."""
    from surefoot.bounds.binomial import upper_chance
    from surefoot.bounds.roots import log_choose

    most = variables + discarded - 1
    log_level = math.log(beta) - (float(log_choose(most, discarded)) if discarded else 0.0)

    return lambda count: upper_chance(most, count, log_level)
