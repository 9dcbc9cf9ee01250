"""Coordinates in which concave and convex shapes need no rows.

A concave function is a mix of hinges, each of which rises straight to one break point and then
stays level; a convex one mirrors that. The map is linear, so a uniform measure stays uniform. On
the increments themselves, the rows between neighbouring slopes cut a sliver that no walk crosses.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.polytope.cuts import rewritten, rewritten_penalties
from surefoot.polytope.region import Region
from surefoot.preference.models.base import Shape

# Of a row's largest entry. Widths are differences of floats, so slopes cancel no better.
NOISE = 1e-7


def basis(shape: Shape) -> Floats:
    """Hinges x increments; each hinge rises by 1 in all."""
    ones = np.ones((len(shape.widths),) * 2)
    rises = (np.tril(ones) if shape.bend > 0 else np.triu(ones)) * shape.widths
    return np.asarray(rises / rises.sum(axis=1, keepdims=True))


def as_hinges(shape: Shape, increments: Floats) -> Floats:
    """The mix of hinges behind each row of increments."""
    widths, slopes = shape.widths[:: shape.bend], (increments / shape.widths)[..., :: shape.bend]
    return np.asarray((-np.diff(slopes, append=0) * widths.cumsum())[..., :: shape.bend])


class Hinges:
    """The change of coordinates for those of the `shapes` that bend."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self._bent = [
            (each, basis(each)) for each in shapes if each.bend and each.stop > each.start
        ]

    def region(self, region: Region) -> Region:
        """The rows between slopes must be left out of `given`: they are the signs of the hinges."""
        if not self._bent:
            return region
        equalities, inside = self._lifted(region.equalities), region.inside.copy()
        equalities[abs(equalities) < NOISE * abs(equalities).max(axis=1, keepdims=True)] = 0
        # Such a tie, as of a joint that must be straight, leaves none of its hinges any weight.
        one_sided = (equalities >= 0).all(axis=1) | (equalities <= 0).all(axis=1)
        zeros = np.union1d(region.zeros, np.flatnonzero(equalities[one_sided].any(axis=0)))
        for shape, _ in self._bent:
            own = slice(shape.start, shape.stop)
            inside[own] = abs(as_hinges(shape, inside[own]))
        inside[zeros] = 0
        return replace(
            region,
            equalities=equalities[~one_sided],
            zeros=zeros,
            given=self._lifted(region.given),
            cuts=tuple(rewritten(cut, self._lifted) for cut in region.cuts),
            inside=inside,
            penalties=rewritten_penalties(region.penalties, self._lifted),
        )

    def increments(self, draws: Floats) -> Floats:
        draws = draws.copy() if self._bent else draws
        for shape, hinges in self._bent:
            draws[:, shape.start : shape.stop] = draws[:, shape.start : shape.stop] @ hinges
        return draws

    def _lifted(self, rows: Floats) -> Floats:
        rows = rows.copy()
        for shape, hinges in self._bent:
            own = rows[:, shape.start : shape.stop]
            # A row that is level here stays exactly so, which lets the sampler merge its columns.
            own[:] = own[:, :1] + (own - own[:, :1]) @ hinges.T
        return rows
