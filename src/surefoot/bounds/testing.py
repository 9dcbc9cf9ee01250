"""The risk of a fixed decision, measured on fresh scenarios."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from surefoot.bounds.levels import Doubt, bound_words, resolve_beta, whole
from surefoot.bounds.risk import VIOLATION
from surefoot.core.blocks import Section, Table, Text, counted
from surefoot.core.errors import InputError
from surefoot.core.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Result):
    """A decision's violations on fresh scenarios. A result's ``validate`` method makes one.

    Attributes
    ----------
    violated, scenarios : int
        How many of the fresh scenarios were violated, and how many there were.
    lower, upper : float
        The Clopper-Pearson interval for the chance of violation, rounded outwards.
    beta : float
        The chance that the interval misses, half of it on each side.
    event, noun : str
        The words for a violation and for a scenario, in the printed result.
    doubts : tuple of str
        The signs that the fresh scenarios are not independent draws, as in `Risk`.
    groups : mapping of str to Validation
        The same for each named group of constraints, where there are several.

    References
    ----------
    Clopper and Pearson (1934). The use of confidence or fiducial limits illustrated in the case
    of the binomial. Biometrika 26, 404-413.

    Examples
    --------
    >>> import numpy as np
    >>> import surefoot as sf
    >>> limit = sf.certify(np.max, lambda limit, x: x - limit, np.arange(100.0))
    >>> check = limit.validate(np.arange(1.0, 101.0), confidence=0.95)
    >>> check.violated, check.share, round(check.upper, 3)
    (1, 0.01, 0.054)
    """

    violated: int
    scenarios: int
    lower: float
    upper: float
    beta: float
    event: str = VIOLATION
    noun: str = "scenario"
    doubts: tuple[Doubt, ...] = ()
    groups: Mapping[str, "Validation"] = field(default_factory=dict)

    @property
    def share(self) -> float:
        """The share of the fresh scenarios that were violated."""
        return self.violated / self.scenarios

    def to_dict(self) -> dict[str, Any]:
        names = ("violated", "scenarios", "share", "lower", "upper", "beta")
        numbers = {name: getattr(self, name) for name in names}
        if self.groups:
            numbers["groups"] = {name: each.to_dict() for name, each in self.groups.items()}
        return numbers | {"method": "clopper-pearson", "doubts": list(self.doubts)}

    def describe(self) -> list[Section]:
        fresh = f"fresh {self.noun}"
        words = (
            f"Violated: {self.violated:,} of {counted(self.scenarios, fresh)} ({self.share:.2%}). "
            + bound_words(self.event, self.lower, self.upper, self.beta, self.doubts, fresh)
        )
        if not self.doubts:
            words += " This holds if they are independent and played no part in the decision."
        rows = [(name, each.violated, f"{each.share:.2%}") for name, each in self.groups.items()]
        table = [Table(["Constraints", "Violated", "Share"], rows)] if rows else []
        return [Section("Test on fresh data", "certainty", [Text(words), *table])]


def validation(
    violated: int,
    scenarios: int,
    beta: float | None = None,
    *,
    confidence: float | None = None,
    event: str = VIOLATION,
    noun: str = "scenario",
) -> Validation:
    """Bound a risk from `violated` of `scenarios` draws that the decision never saw."""
    from surefoot.bounds.binomial import lower_chance, upper_chance

    beta = resolve_beta(beta, confidence)
    violated, scenarios = whole("violated", violated), whole("scenarios", scenarios, 1)
    if violated > scenarios:
        raise InputError(f"{violated:,} violations are more than the {scenarios:,} {noun}s.")
    lower, upper = (
        end(violated, scenarios, math.log(beta / 2)) for end in (lower_chance, upper_chance)
    )
    return Validation(violated, scenarios, lower, upper, beta, event, noun)


def breaks(violated: int, scenarios: int, bound: float, level: float) -> bool:
    """Whether a risk within `bound` gives so many violations with a chance below `level`."""
    from surefoot.bounds.binomial import lower_chance

    return lower_chance(violated, scenarios, math.log(level)) > bound


def binomial_upper(count: int, trials: int, beta: float) -> float:
    """The chance at which `count` or fewer hits in `trials` have probability `beta`."""
    from surefoot.bounds.binomial import upper_chance

    return upper_chance(count, trials, math.log(beta))
