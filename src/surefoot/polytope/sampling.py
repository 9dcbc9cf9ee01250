"""Independent streams of draws from a region."""

from collections.abc import Callable, Iterator

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.work import checkpoint, in_threads
from surefoot.polytope.cone import Cone
from surefoot.polytope.cuts import joined, margin
from surefoot.polytope.density import Density
from surefoot.polytope.mixing import Convex
from surefoot.polytope.region import Cut, Region
from surefoot.polytope.splitting import Population
from surefoot.polytope.walk import LANES

PIECE = 2**20


class Chains:
    """`count` independent streams of draws from the prior restricted to a region."""

    def __init__(self, region: Region, seed: int, count: int = 16) -> None:
        self._cone = cone = Cone(region)
        self._density = Density(cone)
        pilot, *self._randoms = np.random.default_rng(seed).spawn(count + 1)
        self._cut = joined([cone.given, *cone.cuts])
        self.mixed = True
        source = self._rejected
        if cone.sliced or np.mean(margin(self._cut, cone.prior_draws(512, pilot)) > 0) < 0.2:
            self._convex = Convex(self._density, True, pilot)
            self.mixed = self._convex.mixed
            source = self._split if self._cut.choices else self._walked
        self._sources = [source(random) for random in self._randoms]
        self._spare = [np.empty((cone.size, 0))] * count

    def _rejected(self, random: np.random.Generator) -> Iterator[Floats]:
        while True:
            points = self._cone.prior_draws(512, random)
            yield points[:, margin(self._cut, points) > 0]

    def _walked(self, random: np.random.Generator) -> Iterator[Floats]:
        points = self._convex.start(LANES, random)
        while True:
            yield points
            points = self._convex.walk.moved(points, self._convex.sweeps, random)

    def _split(self, random: np.random.Generator) -> Iterator[Floats]:
        while True:
            points = self._convex.start(512, random)
            population = Population(self._density, self._convex.walk.cut, points, 1, random)
            population.enter(Cut(self._cut.rows[:0], self._cut.choices))
            population.regrow()
            yield population.points

    def draw(self, per_chain: int, project: Callable[[Floats], Floats] | None = None) -> Floats:
        """The next draws, as chains x `per_chain` x coordinates, or x what `project` returns."""

        def stream(number: int) -> Floats:
            batches, held = [self._spare[number]], self._spare[number].shape[1]
            while held < per_chain:
                checkpoint()
                batches.append(next(self._sources[number]))
                held += batches[-1].shape[1]
            points = np.concatenate(batches, axis=1)
            points, self._spare[number] = points[:, :per_chain], points[:, per_chain:]
            stride = max(1, PIECE // self._cone.width)
            pieces = (
                self._cone.expanded(points[:, first : first + stride], self._randoms[number])
                for first in range(0, per_chain, stride)
            )
            return np.concatenate([project(piece) if project else piece for piece in pieces])

        return np.stack(in_threads(stream, range(len(self._sources))))
