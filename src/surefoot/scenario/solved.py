"""An optimum with its support set, by proof where it is regular and else by search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.work import in_threads
from surefoot.scenario.calibration import check_sound, recentred
from surefoot.scenario.diagnosis import infeasibility, unboundedness
from surefoot.scenario.flight import faded
from surefoot.scenario.following import sharpen
from surefoot.scenario.gauge import Gauge, largest
from surefoot.scenario.passes import Neighbour, Optimum
from surefoot.scenario.regular import Regular
from surefoot.scenario.setting import Setting
from surefoot.scenario.source import Scenarios
from surefoot.scenario.support import Support, find_support, repeats
from surefoot.scenario.survey import Pool
from surefoot.solvers.outcome import Status


@dataclass(frozen=True, eq=False)
class Solved:
    """The support set is in places of the `pool`. A neighbour starts from the `near` scenarios."""

    setting: Setting
    pool: Pool
    x: Floats
    support: Support
    near: Pool
    regular: Regular | None = None

    @classmethod
    def of(cls, regular: Regular, pool: Pool) -> "Solved":
        violated, gauge = regular.violated, regular.gauge
        members = np.sort(np.concatenate([regular.holding, violated]), kind="stable")
        margins = regular.margins[violated]
        repeated = repeats(pool.rows, violated, gauge.scores(margins))
        violation = float(largest(margins).sum())
        support = Support(members, violated, violation, gauge, False, 0, repeated)
        return cls(regular.outline.setting, pool, regular.x, support, pool, regular)

    def neighbour(self, pool: Pool) -> Neighbour:
        holding = np.setdiff1d(self.support.members, self.support.violated, assume_unique=True)
        return Neighbour(self.setting, pool, self.x, self.pool.numbers[holding])

    @property
    def claim(self) -> "Claim":
        return Claim(self.setting, self.x, self.support.gauge, len(self.support.members))


@dataclass(frozen=True, eq=False)
class Claim:
    """That just `count` of all the scenarios are on the boundary at x, or past it."""

    setting: Setting
    x: Floats
    gauge: Gauge
    count: int


def conclude(optimum: Optimum, scenarios: Scenarios, effort: float) -> Solved:
    """Raises if the optimum says that the program is unbounded or infeasible."""
    setting, pool, found = optimum.setting, optimum.pool, optimum.settled.found
    if found.status is Status.INFEASIBLE:
        raise infeasibility(optimum, scenarios, effort)
    if found.status is Status.UNBOUNDED:
        raise unboundedness(optimum, scenarios.count)
    near, regular = optimum.nearest or pool, sharpen(setting, pool.rows, found.x)
    if not regular and (finer := recentred(found)):
        regular = sharpen(finer.priced(setting.price), pool.rows, found.x)
    if regular:
        solved, size = Solved.of(regular, pool), setting.scaling.size[: setting.size]
        stayed = (np.abs(regular.x - found.x) <= 1e-13 * (size + np.abs(found.x))).all()
        if stayed or len(pool) == scenarios.count or upheld([solved.claim], scenarios)[0]:
            return replace(solved, near=near)
    if flight := faded(optimum, scenarios):
        raise unboundedness(flight, scenarios.count)
    check_sound(found)
    return Solved(setting, pool, found.x, find_support(optimum), near)


def upheld(claims: Sequence[Claim], scenarios: Scenarios) -> list[bool]:
    """Test all the claims in one pass."""
    if not claims:
        return []
    counts = np.sum(scenarios.map(partial(_counts, claims), "Scanning scenarios"), axis=0)
    return [bool(count == claim.count) for count, claim in zip(counts, claims, strict=True)]


def _counts(claims: Sequence[Claim], _: int, rows: Floats) -> list[int]:
    def count(claim: Claim) -> int:
        scores = claim.gauge.scores(claim.setting.margins(claim.x, rows))
        return int(np.count_nonzero(scores >= -1))

    return in_threads(count, claims)
