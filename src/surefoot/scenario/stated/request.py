"""What the user asked of a held-out solve, checked."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from surefoot.bounds.holdout import stated_risk
from surefoot.core.arrays import Bools
from surefoot.core.blocks import listed
from surefoot.core.errors import InputError, suggest
from surefoot.scenario.canon.model import Model
from surefoot.solvers.named import checked_name

StatedRisk = float | str | Mapping[str, float | str]


@dataclass(frozen=True, eq=False)
class Group:
    """Some `entries` of the margins, with the chance that any of them may be violated."""

    name: str
    entries: Bools
    risk: float | None


@dataclass(frozen=True)
class Effort:
    """How long an integer search may take, how near it must come, and who solves."""

    time_limit: float | None = None
    gap: float | None = None
    solver: str | None = None

    @property
    def limited(self) -> bool:
        return self.time_limit is not None or self.gap is not None

    def for_refit(self, share: float) -> "Effort":
        """For a solve on that share of a history. All those together take under half the time."""
        if share == 1 or self.time_limit is None:
            return self
        return replace(self, time_limit=self.time_limit * share / 6)


@dataclass(frozen=True, eq=False)
class Request:
    """The `groups` run from the strictest. Without a risk there is one, and `rho` prices it."""

    groups: list[Group]
    beta: float
    seed: int
    effort: Effort
    rho: float | None = None
    shortfall: float | None = None

    @property
    def strictest(self) -> float | None:
        return self.groups[0].risk

    def holds_out(self, model: Model) -> bool:
        """Whether it asks for something that a support set cannot certify."""
        stopped = self.effort.limited and len(model.integers)
        return bool(self.strictest or model.statement.averages or self.effort.solver or stopped)


def groups_of(model: Model, risk: StatedRisk | None) -> list[Group]:
    if not isinstance(risk, Mapping):
        return [Group("", np.ones(model.width, bool), None if risk is None else stated_risk(risk))]
    if not (names := list(dict.fromkeys(model.statement.groups))):
        raise InputError(
            'A risk for each name needs named constraints: uncertain={"lines": [...], ...}.'
        )
    for name in risk:
        if name not in names:
            raise InputError(f"No uncertain constraints are named {name!r}. {suggest(name, names)}")
    if missing := [name for name in names if name not in risk]:
        raise InputError(f"Give a risk for {listed(missing)} too.")
    owners = np.array(model.margin_groups)
    groups = [Group(n, owners == n, stated_risk(risk[n], f"The risk of {n}")) for n in names]
    if empty := [each.name for each in groups if not each.entries.any()]:
        raise InputError(f"The constraints of {listed(empty)} are empty.")
    return sorted(groups, key=lambda each: each.risk or 0)


def effort_of(time_limit: Any, gap: Any, solver: Any) -> Effort:
    if time_limit is not None and not (_is_number(time_limit) and time_limit > 0):
        raise InputError(f"time_limit must be a positive number of seconds, not {time_limit!r}.")
    if gap is not None and not (_is_number(gap) and 0 <= gap < 1):
        raise InputError(f"gap must be a share from 0 to below 1, such as 0.01, not {gap!r}.")
    seconds = None if time_limit in (None, math.inf) else float(time_limit)
    limited = seconds is not None or gap is not None
    name = None if solver is None else checked_name(solver, limited)
    return Effort(seconds, None if gap is None else float(gap), name)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
