"""An optimum with its support set, by proof where it is non-degenerate and else by search."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.work import stage
from surefoot.scenario.data.pool import Pool
from surefoot.scenario.gate.checker import ViolationChecker
from surefoot.scenario.gate.dual_bound import EntryMultipliers, Multipliers
from surefoot.scenario.gate.variation import Variation
from surefoot.scenario.gate.verify import Claim
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.cutting import CutSolution
from surefoot.scenario.solve.passes import Optimum
from surefoot.scenario.solve.pilot import WarmStart
from surefoot.scenario.support.by_cuts import CutDeletion
from surefoot.scenario.support.deletion import Deletion
from surefoot.scenario.support.growth import Growth
from surefoot.scenario.support.kkt import KKTPoint
from surefoot.scenario.support.search import Support, SupportSearch, repeats


@dataclass(frozen=True, eq=False)
class Candidate:
    """Not yet through the gate. The support set is in places of the `pool`.

    A neighbour starts from the `near` scenarios.
    """

    problem: CompiledProblem
    pool: Pool
    x: Floats
    support: Support
    multipliers: Multipliers
    near: Pool
    kkt_point: KKTPoint | None = None

    @classmethod
    def by_proof(cls, kkt_point: KKTPoint, pool: Pool, near: Pool | None = None) -> "Candidate":
        violated, tolerance, active = kkt_point.violated, kkt_point.tolerance, kkt_point.active
        members = np.sort(np.concatenate([kkt_point.holding, violated]), kind="stable")
        repeated = repeats(pool.rows, violated, tolerance.scores(kkt_point.margins[violated]))
        support = Support(members, kkt_point.holding, False, 0, repeated)
        certain = np.append(0, active.certain)
        weights = np.append(1.0, kkt_point.multipliers[: len(active.certain)])
        weights = np.where(active.common.equal[certain], weights, weights.clip(0))
        rows, entries, shares = active.weighted(kkt_point.multipliers)
        multipliers = Multipliers(
            active.table.compress(active.aggregated, axis=0),
            active.problem.stated(kkt_point.x),
            EntryMultipliers(np.zeros((len(certain), 0)), certain, weights),
            EntryMultipliers(rows, entries, shares.clip(0)),
        )
        return cls(active.problem, pool, kkt_point.x, support, multipliers, near or pool, kkt_point)

    @classmethod
    @stage("Finding the support set")
    def by_search(cls, optimum: Optimum) -> "Candidate":
        problem, pool, found = optimum.problem, optimum.pool, optimum.found
        support = _search(optimum).run()
        aggregated, centre = np.zeros(0, np.int64), found.x
        if found.restricted.aggregate is not None:
            violated = np.flatnonzero(
                found.tolerance.scores(problem.margins(found.x, pool.rows)) > 1
            )
            aggregated, centre = (
                np.setdiff1d(violated, found.working),
                found.restricted.aggregate.centre,
            )
        shared, blocks, tangents = found.restricted.stated_duals(found)
        multipliers = Multipliers(
            pool.rows[aggregated],
            problem.stated(centre),
            shared=(problem.compiled.shared, shared),
            blocks=blocks,
            uncertain=tangents,
        )
        return cls(problem, pool, found.x, support, multipliers, optimum.nearest or pool)

    def suits(self, problem: CompiledProblem) -> bool:
        """Another model cannot borrow these units, and a warm start does not refine its own."""
        if problem.compiled is self.problem.compiled:
            return True
        plain = all(e.scaling.is_plain and not e.model.basis for e in (problem, self.problem))
        return plain and problem.size == self.problem.size

    def warm_start(self, problem: CompiledProblem) -> tuple[Pool, WarmStart]:
        """For a neighbouring program that this one `suits`."""
        pool, share = self.near, 0.0
        if problem.rho and self.problem.rho:
            share = float((problem.excess(self.x, pool.rows) > 0).mean())
            share *= min(self.problem.rho / problem.rho, 1)
        held = np.flatnonzero(np.isin(pool.numbers, self.pool.numbers[self.support.holding]))
        return pool, WarmStart(self.x, held, share, problem.compiled is self.problem.compiled)

    @property
    def numbers(self) -> Ints:
        return self.pool.numbers[self.support.members]

    @cached_property
    def claim(self) -> Claim:
        problem, model, form = self.problem, self.problem.model, self.problem.sampled
        x, reference = (
            problem.stated(self.x),
            problem.reference(self.pool.rows[self.support.holding]),
        )
        own = [part.own for part in self.multipliers.blocks if part.form.own == form.own]
        point = np.append(x, np.median(np.vstack(own), axis=0) if own else np.zeros(form.own))
        variation = Variation(form, point, len(x), model.basis)
        second = partial(problem.second_stage, self.x)
        screened = problem.screens and not self.kkt_point
        checker = ViolationChecker(
            model.stated, x, reference, problem.polyhedral, second, variation, screened
        )
        return Claim(
            checker,
            problem.rho,
            self.numbers,
            self.kkt_point is not None,
            self.multipliers,
            variation,
            problem.typical,
            problem.linear,
            problem.compiled.shared.form,
        )


def _search(optimum: Optimum) -> SupportSearch:
    if optimum.problem.integer:
        return Growth(optimum)
    if isinstance(found := optimum.found, CutSolution):
        return CutDeletion(optimum, found)
    return Deletion(optimum)
