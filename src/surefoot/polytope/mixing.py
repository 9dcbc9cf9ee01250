"""Starting a walk in a convex set, and measuring how soon it forgets where it was."""

import math
from typing import NamedTuple

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.polytope.atoms import AtomWalk
from surefoot.polytope.density import Density
from surefoot.polytope.interior import Interior
from surefoot.polytope.screening import FEWEST_SCREENED
from surefoot.polytope.walk import LANES, Mover, Walk

FORGOTTEN = 0.25
FIRST_SWEEPS = 8
PILOT = 2 * LANES
SPACING_OPERATIONS = 3e7
MOST_SWEEPS = 2000
MOST_SWEEPS_AMONG_PIECES = 24
MANY_COORDINATES, CHEAP_SPACING = 450, 1.5e5


def memory(walk: Mover, before: Floats, after: Floats) -> float:
    """The correlation between points and their successors, in the slowest family of probes.

    The distances of a family's probes from their means are a family too. A family's root mean
    square is steady enough to be read from a hundred points.
    """
    count, worst = before.shape[1], 0.0
    for probes in walk.probes(np.concatenate([before, after], axis=1)):
        means = probes.mean(axis=1, keepdims=True)
        probes = probes - means
        probes = probes[np.abs(probes).max(axis=1) > 1e-13 * np.abs(means[:, 0]) + 1e-15]
        for _ in range(2 if len(probes) else 0):
            products = np.einsum("ij,ij->i", probes[:, :count], probes[:, count:])
            squares = np.einsum("ij,ij->i", probes, probes)
            # Chance alone gives a squared correlation of 1 / count.
            worst = max(worst, float(np.mean((2 * products / (squares + 1e-300)) ** 2)) - 1 / count)
            probes = np.abs(probes)
            probes -= probes.mean(axis=1, keepdims=True)
    return math.sqrt(worst)


def spacing(
    walk: Mover,
    points: Floats,
    sweeps: int,
    random: np.random.Generator,
    goal: float = FORGOTTEN,
    limit: float = math.inf,
) -> tuple[int, Floats, bool]:
    """The sweeps, from `sweeps` up, that forget `points`; where they led; and whether they did.

    Points may never forget which of several pieces they are in. So with disjunctions the search
    ends early, once they have stopped spreading.
    """
    most = max(2, int(min(limit, MOST_SWEEPS, SPACING_OPERATIONS / walk.cost)))
    sweeps, pieces = min(sweeps, most), bool(walk.cut.disjunctions)
    if pieces:
        most = min(most, max(sweeps, MOST_SWEEPS_AMONG_PIECES))
    moved = walk.moved(points, sweeps, random)
    remembered = memory(walk, points, moved)
    while remembered > goal and sweeps < most:
        doubled = remembered > 0.6 or (pieces and sweeps >= 4)
        more = min(most - sweeps, sweeps if doubled else max(1, sweeps // 2))
        moved, sweeps, before = walk.moved(moved, more, random), sweeps + more, remembered
        remembered = memory(walk, points, moved)
        if pieces and sweeps >= 8 and 1 - remembered < 1.15 * (1 - before):
            return sweeps // 2, moved, False
    return sweeps, moved, remembered <= goal


class Tuned(NamedTuple):
    walk: Mover
    sweeps: int
    mixed: bool

    @property
    def cost(self) -> int:
        return self.sweeps * self.walk.cost


def tuned(
    kind: type[Walk | AtomWalk], density: Density, interior: Interior, random: np.random.Generator
) -> Tuned:
    # From one start, a direction in which nothing moves would go unnoticed.
    cut, points = interior.cut, interior.points(PILOT, random)
    # The first tuning is to points that are far from typical, so it is not worth measuring.
    points = kind(density, cut, points, screened=False).moved(points, FIRST_SWEEPS, random)
    for limit in (16, 64, 256):
        walk = kind(density, cut, points, screened=False)
        sweeps, points, mixed = spacing(walk, points, 1, random, limit=limit)
        if mixed:
            break
        points = walk.moved(points, sweeps, random)
    if sweeps > 4 or not mixed or len(cut.rows) >= FEWEST_SCREENED:
        points = walk.moved(points, 2 * sweeps, random)
        walk = kind(density, cut, points)
        sweeps, _, mixed = spacing(walk, points, 1, random)
    return Tuned(walk, sweeps, mixed)


class Convex:
    """A walk tuned to the slice, or to all the rows of its cuts too, and starts for it.

    Gibbs steps do best on few coordinates or among thin slabs, and atoms on many coordinates. The
    likelier kind has the first pilot, and the other has one only if it might do better.
    """

    def __init__(self, density: Density, with_cuts: bool, random: np.random.Generator) -> None:
        self.interior = Interior(density.cone, with_cuts)
        kinds: list[type[Walk | AtomWalk]] = [Walk]
        if with_cuts and AtomWalk.suits(density):
            kinds.insert(density.cone.size < MANY_COORDINATES, AtomWalk)
        pilots = []
        for kind in kinds:
            pilots.append(last := tuned(kind, density, self.interior, random))
            if last.mixed and (kind is AtomWalk or last.cost < CHEAP_SPACING):
                break
        self.walk, self.sweeps, self.mixed = min(pilots, key=lambda own: (not own.mixed, own.cost))
        self.start_cost = Mover.burn_in * self.sweeps * self.walk.cost

    def start(self, count: int, random: np.random.Generator) -> Floats:
        """Burnt-in points that all come from one scattered start of their own."""
        points = np.repeat(self.interior.points(1, random), count, axis=1)
        # A move that ends beyond a screened row is undone, so those moves are kept short.
        moves = Mover.burn_in if self.walk.screened else 1
        for _ in range(moves):
            points = self.walk.moved(points, self.sweeps * Mover.burn_in // moves, random)
        return points
