"""A stated risk, certified on rows that played no part in the design.

Candidates are ordered from safe to cheap on the design rows alone. Each in turn takes the exact
binomial test on the held-out rows, until one fails. To pass any candidate that is too risky, the
walk must pass the first such, so one test's beta pays for all (fixed-sequence testing; Angelopoulos
and others, Learn then Test, 2025).
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np

from surefoot.bounds.levels import Doubt, chance
from surefoot.bounds.planning import least_count
from surefoot.bounds.risk import VIOLATION, Risk, independence
from surefoot.bounds.testing import binomial_upper
from surefoot.core.blocks import counted
from surefoot.core.errors import InputError

LEAST_DESIGN = 8


class RiskNotMetError(InputError):
    """No decision could be certified to the stated risk.

    Parameters
    ----------
    message : str
    needed : int, optional
        How many scenarios would be needed, where more would help.

    Examples
    --------
    >>> import cvxpy as cp
    >>> import surefoot as sf
    >>> x, need = cp.Variable(name="x"), cp.Parameter()
    >>> try:
    ...     sf.ScenarioProgram(cp.Minimize(x), [need <= x]).solve({need: [1, 8]}, risk=0.05)
    ... except sf.RiskNotMetError as error:
    ...     print(error.needed)
    278
    """

    def __init__(self, message: str, needed: int | None = None) -> None:
        super().__init__(message)
        self.needed = needed


@dataclass(frozen=True, eq=False, repr=False)
class HeldOutRisk(Risk[float, int]):
    """A `Risk` from a binomial test: `violated` of the held-out `scenarios` failed."""

    violated: int = 0

    def basis(self) -> str:
        return (
            f"It failed in {self.violated:,} of {counted(self.scenarios, self.noun)} "
            "that played no part in the design."
        )

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"complexity": None, "violated": self.violated}


def stated_risk(value: Any, name: str = "risk") -> float:
    """A chance given as 0.05, or as text such as "5%"."""
    if isinstance(value, str) and value.strip().endswith("%"):
        try:
            value = float(f"{value.strip()[:-1].strip().replace(',', '.')}e-2")
        except ValueError:
            raise InputError(f'{name} must be such as 0.05 or "5%", not {value!r}.') from None
    return chance(name, value)


@lru_cache(maxsize=4096)
def allowed_failures(trials: int, risk: float, beta: float) -> int:
    """The most failures in `trials` that certify `risk`; -1 if even none would not."""
    counts = range(math.ceil(risk * trials) + 1)
    return bisect_right(counts, risk, key=lambda count: binomial_upper(count, trials, beta)) - 1


def trials_needed(risk: float, beta: float, failures: int = 0, share: float = 0.0) -> int | None:
    """The fewest trials that certify `risk` with that many failures, plus that share of them."""

    def promised(trials: int) -> float:
        return binomial_upper(failures + math.ceil(share * trials), trials, beta)

    return least_count(promised, risk, failures + 1) if share < risk else None


def design_size(
    count: int, risk: float, beta: float, difficulty: float, most: int | None = None
) -> int | None:
    """How many of `count` rows to design on, or None where too few would be left to test.

    In standard deviations of a normal loss, a design on n rows is taken to lose `difficulty / n`,
    and a test loses the margin that it demands. The rows to test are just enough for their
    allowed failures, since more would buy nothing.
    """
    if (top := allowed_failures(max(count - LEAST_DESIGN, 1), risk, beta)) < 0:
        return None
    least = max(allowed_failures(max(count // 2, count - (most or count), 1), risk, beta), 0)
    fewer = np.unique(np.geomspace(1, max(top - least, 0) + 1, 24).round()) - 1

    def loss(failures: int) -> tuple[float, int]:
        trials = trials_needed(risk, beta, failures) or count
        margin = -NormalDist().inv_cdf((failures + 0.6) / (trials + 0.2))
        return margin + difficulty / (count - trials), count - trials

    return min(min(loss(top - int(each)) for each in fewer)[1], most or count)


def held_out_risk(
    violated: int,
    trials: int,
    beta: float,
    *,
    allowed: int | None = None,
    share: float = 1.0,
    event: str = VIOLATION,
    noun: str = "scenario",
    assumptions: Sequence[str] = (),
    doubts: Sequence[Doubt] = (),
) -> HeldOutRisk:
    """The bound of a test that had that `share` of `beta`; other candidates had the rest.

    After a walk it is the bound of the `allowed` failures. That of the count found is not valid,
    since the candidate was chosen by the same rows.
    """
    upper = binomial_upper(violated if allowed is None else allowed, trials, share * beta)
    stated = (independence(noun), *assumptions)
    words = (event, noun, stated, tuple(doubts))
    return HeldOutRisk(None, upper, beta, 0, trials, "binomial", 1, *words, violated)
