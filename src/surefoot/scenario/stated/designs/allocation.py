"""Share a joint risk among normal margins, each of which keeps some deviations from its limit."""

from contextlib import suppress

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from surefoot.core.arrays import Floats
from surefoot.scenario import tolerances as tol
from surefoot.scenario.stated.designs.base import Brief

FARTHEST, _LONGEST_MOVE = 8.0, 0.5  # In standard deviations.
_IRRELEVANT = 3.0  # A margin with so much more room than the tightest adds no risk.
_DRAWS, _FEWEST_DRAWS = 2_000, 4
_GRADIENT_CELLS = 3_000_000


class Allocation:
    """About a decision with those `levels`. A slack margin keeps its floor, whatever its level.

    `prices` is what one more deviation costs in each.
    """

    def __init__(
        self, brief: Brief, levels: Floats, floors: Floats, directions: Floats, prices: Floats
    ) -> None:
        self._floors, self.prices, self._groups = floors, prices, []
        kept = np.maximum(levels, floors)
        for group, aim in zip(brief.request.groups, brief.aims, strict=True):
            live = group.entries & directions.any(axis=0)
            if not live.any():
                continue
            near = np.flatnonzero(live & (kept < kept[live].min() + _IRRELEVANT))
            self._groups.append((group.entries, near, Union(directions[:, near]), aim))

    def aimed(self, levels: Floats) -> Floats:
        """`levels`, moved together in each group until its risk is the aim."""
        aimed = levels.copy()
        for entries, near, union, aim in self._groups:
            given = (union, levels[near], self._floors[near], aim)
            with suppress(ValueError):  # No move reaches the aim where nothing binds.
                aimed[entries] += brentq(_room, -2, FARTHEST / 2, given, tol.LEAST_LEVEL)
        return aimed

    def allocated(self, levels: Floats) -> Floats:
        """At the optimum, the risk that a deviation removes is in proportion to its price."""
        moved = levels.copy()
        for _, near, union, _ in self._groups:
            if not (paying := self.prices[near] > 0).any():
                continue
            paid, alone = near[paying], union.alone(np.maximum(levels, self._floors)[near])[paying]
            worth = np.log(alone / self.prices[paid]) - levels[paid] ** 2 / 2
            steps = (worth - np.average(worth, weights=self.prices[paid])) / levels[paid].clip(1)
            moved[near] += _LONGEST_MOVE  # Costs nothing where there is no price.
            moved[paid] = levels[paid] + steps.clip(-_LONGEST_MOVE, _LONGEST_MOVE)
        return moved


def _room(move: float, union: "Union", levels: Floats, floors: Floats, aim: float) -> float:
    """On the normal scale, where it is nearly straight."""
    chance = union.chance(np.maximum(levels + move, floors).clip(max=FARTHEST))
    return float(-ndtri(min(chance, 0.99)) - aim)


class Union:
    """That any of some correlated standard normal variables exceeds its level.

    `directions` has a unit column for each variable. Fixed draws keep the answers smooth.
    """

    def __init__(self, directions: Floats) -> None:
        count, generator = directions.shape[1], np.random.default_rng(0)
        each = max(_DRAWS // count, _FEWEST_DRAWS)
        self._correlation = directions.T @ directions
        root = np.linalg.qr(directions, "r")
        self._free = generator.standard_normal((each * count, len(root))) @ root
        self._owner = np.tile(np.arange(count), each)
        self._places = (np.repeat(np.arange(each), count) + generator.random(each * count)) / each

    def chance(self, levels: Floats) -> float:
        """Each variable in turn is drawn past its level, and shares that with the others that are.

        The relative error stays small for the rarest events (Owen, Maximov and Chertkov 2019).
        """
        owner, chances = self._owner, ndtr(-levels)[self._owner]
        pushed = -ndtri(self._places * chances) - self._free[np.arange(len(owner)), owner]
        past = self._free + pushed[:, None] * self._correlation[owner] > levels
        return float(len(levels) * (chances / past.sum(axis=1).clip(1)).mean())

    def alone(self, levels: Floats) -> Floats:
        """For each variable on its level, the chance that no other is past its own.

        Times its density, that is the slope of `chance`.
        """
        free, found = self._free[: max(_GRADIENT_CELLS // len(levels) ** 2, 16)], []
        for at, level in enumerate(levels):
            others = free + np.outer(level - free[:, at], self._correlation[at]) - levels
            others[:, at] = 0
            found.append(np.count_nonzero(others.max(axis=1) <= 0))
        return np.asarray((np.array(found) + 1) / (len(free) + 1))
