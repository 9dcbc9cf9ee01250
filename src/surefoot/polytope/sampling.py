"""Independent streams of draws from a region."""

from collections.abc import Callable, Iterator
from threading import Lock

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.blas import one_blas_thread
from surefoot.core.work import checkpoint, in_threads
from surefoot.polytope.cone import Cone
from surefoot.polytope.cuts import joined, margin
from surefoot.polytope.density import Density
from surefoot.polytope.mixing import Convex
from surefoot.polytope.particle_mh import ParticleMH
from surefoot.polytope.region import Cut, Region
from surefoot.polytope.splitting import Budget
from surefoot.polytope.tempering import PARTICLES, tempered
from surefoot.polytope.walk import Walk

NUMBERS_A_PIECE = 2**19
BATCH = 512
LARGE_SHARE = 0.15
LARGE_SHARE_OF_DISJUNCTIONS = 0.02
OPERATIONS_TO_ENTER = 3e10

Batches = Iterator[Floats]


class Chains:
    """`count` independent streams of draws from the prior, restricted to and weighed by a region.

    There are `most` of them where further ones cost little, as when each is a single chain.
    They share only the tuning of their walk. `exact` says that all draws are independent.
    `mixed` is false if a walk reached its work limit before it forgot where it had been.
    `time_limit` is a last resort for the search for a way into the region.
    """

    @one_blas_thread()
    def __init__(
        self,
        region: Region,
        seed: int,
        count: int = 16,
        time_limit: float | None = None,
        most: int = 0,
    ) -> None:
        self._cone = cone = Cone(region)
        self._cut = joined([cone.given, *cone.cuts])
        self._disjunctions = Cut(self._cut.rows[:0], self._cut.disjunctions)
        pilot, *randoms = np.random.default_rng(seed).spawn(max(count, most) + 1)
        self.exact = self.mixed = True
        self._sweeps = 1
        budget = Budget.within(OPERATIONS_TO_ENTER, time_limit)
        self._sources = list(self._plan(pilot, randoms, count, budget))
        self.count = count = len(self._sources)
        # Splitting merged coordinates has its own randomness, so that draws do not depend on how
        # they are asked for.
        self._splitters = pilot.spawn(count) if (cone.shapes != 1).any() else randoms
        self._spare = [np.empty((cone.size, 0))] * count
        if region.penalties:
            self._temper(pilot.spawn(count))

    def _temper(self, randoms: list[np.random.Generator]) -> None:
        """Hand each stream's first draws to a population of its own, which takes its place."""
        starts = in_threads(lambda number: self._next(number, PARTICLES), range(len(randoms)))
        walk = Walk(Density(self._cone).penalised(), self._cut, starts[0], screened=False)
        self._sources = [
            tempered(walk, points, self._sweeps, random)
            for points, random in zip(starts, randoms, strict=True)
        ]
        self._spare, self.exact = [starts[0][:, :0]] * len(randoms), False

    def _plan(
        self,
        pilot: np.random.Generator,
        randoms: list[np.random.Generator],
        count: int,
        budget: Budget,
    ) -> Iterator[Batches]:
        """The most exact source that is affordable. Rejection weighs separate pieces exactly."""
        large = LARGE_SHARE_OF_DISJUNCTIONS if self._cut.disjunctions else LARGE_SHARE
        if not self._cone.sliced and next(self._from_prior(pilot)).shape[1] >= large * BATCH:
            return map(self._from_prior, randoms[:count])
        self._convex = Convex(Density(self._cone), True, pilot)
        self.exact, self.mixed, self._sweeps = False, self._convex.mixed, self._convex.sweeps
        single = self._convex.walk.chains == 1 and not self._cut.disjunctions
        randoms = randoms if single and not self._cone.penalties.disjunctions else randoms[:count]
        starts = self._convex.interior.points(len(randoms), pilot).T
        if not self._cut.disjunctions:
            return map(self._walked, starts, randoms)
        points = self._convex.start(BATCH, pilot)
        if np.mean(margin(self._disjunctions, points) > 0) >= large:
            return map(self._sifted, starts, randoms)
        return map(
            ParticleMH(self._convex, self._disjunctions, points, budget, pilot).batches, randoms
        )

    def expect_thinning(self, share: float) -> None:
        """Only this share of the later draws will be kept, so the walk may space them closer."""
        if not self.exact and not self._cut.disjunctions and not self._cone.penalties.disjunctions:
            self._convex.sweeps = min(self._sweeps, max(2, round(share * self._sweeps)))

    def _from_prior(self, random: np.random.Generator) -> Batches:
        while True:
            points = self._cone.prior_draws(BATCH, random)
            yield points[:, margin(self._cut, points) > 0]

    def _walked(self, start: Floats, random: np.random.Generator, breadth: int = 1) -> Batches:
        """Points that pass every row, whatever the disjunctions say."""
        walk = self._convex.walk
        points = np.repeat(start[:, None], lanes := breadth * walk.chains, axis=1)
        # Small problems take several stops a call, or Python would cost more than the walk.
        stops, skipped = max(1, walk.lanes // lanes), walk.burn_in - 1
        while True:
            points = walk.trail(points[:, -lanes:], self._convex.sweeps, stops, random, skipped)
            skipped = 0
            yield points

    def _sifted(self, start: Floats, random: np.random.Generator) -> Batches:
        for points in self._walked(start, random, 2):
            yield points[:, margin(self._disjunctions, points) > 0]

    @one_blas_thread()
    def draw(self, per_chain: int, project: Callable[[Floats], Floats] | None = None) -> Floats:
        """The next draws, as chains x `per_chain` x coordinates.

        `project` maps draws x coordinates to draws x m, which then stands in their place. It is
        called in the worker threads, on a few megabytes at a time.
        """
        stride = max(1, NUMBERS_A_PIECE // self._cone.width)
        shape, allocating = (len(self._sources), per_chain), Lock()
        # The first piece tells what `project` makes, and all are then written in place.
        found: list[Floats] = []

        def stream(number: int) -> None:
            for done in range(0, max(1, per_chain), stride):
                points = self._next(number, min(stride, per_chain - done))
                draws = self._cone.expanded(points, self._splitters[number])
                piece = project(draws) if project else draws
                with allocating:
                    if not found:
                        found.append(np.empty(shape + piece.shape[1:], piece.dtype))
                found[0][number, done : done + stride] = piece

        in_threads(stream, range(len(self._sources)))
        return found[0]

    def _next(self, number: int, count: int) -> Floats:
        checkpoint()
        batches, held = [self._spare[number]], self._spare[number].shape[1]
        while held < count:
            checkpoint()
            batches.append(next(self._sources[number]))
            held += batches[-1].shape[1]
        batches = [each for each in batches if each.size] or batches
        points = np.concatenate(batches, axis=1) if len(batches) > 1 else batches[0]
        self._spare[number] = points[:, count:]
        return points[:, :count]
