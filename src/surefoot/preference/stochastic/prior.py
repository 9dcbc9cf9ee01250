"""The prior over compatible models: uniform increments, or the balanced prior.

Under the balanced prior the weights are Dirichlet(1), in a tree among siblings. A criterion's shape
is a Dirichlet mixture of fixed ramps and of a Dirichlet process (Ferguson, Ann. Statist. 1, 1973),
all on the criterion's own scale. So a further break point changes the law of no other value. The
ramps make shapes continuous and of every bend, and the process gives each monotone shape some mass.

A capacity with additivity above 2 is mixed in the same way, from minima and maxima of scores.

Class thresholds are expected where values are: a sum over criteria is seldom near either end.
People who grade on a curve put them where the table's alternatives crowd, which a prior that
ignores the table cannot know. So a sorting has more extreme shapes, and is less sure of a class.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.polytope.cone import row_basis
from surefoot.polytope.cuts import rewritten, rewritten_penalties
from surefoot.polytope.region import Prior, Region
from surefoot.preference.models.base import Model, Shape
from surefoot.preference.stochastic.hinges import Hinges, as_hinges
from surefoot.proof.forms import dense

# Where on the scale a ramp starts and ends, and its Dirichlet parameter.
RAMPS = np.array(
    [
        (0, 1, 1.0),
        (0, 1 / 10, 0.3),
        (0, 1 / 3, 0.4),
        (1 / 3, 2 / 3, 0.6),
        (2 / 3, 1, 0.4),
        (9 / 10, 1, 0.3),
    ]
)
# The same for a concave shape; a convex one mirrors them.
CONCAVE_RAMPS = np.array([(0, 1, 1.0), (0, 1 / 10, 0.3), (0, 1 / 3, 0.7), (0, 2 / 3, 1.0)])
CONCENTRATION = 1.0
LEAST_SHAPE = 1e-12
USUAL_VALUES = NormalDist(0.5, 0.27)
THRESHOLD_CONCENTRATION = 12.5
# A sorting's factor on the Dirichlet parameters of the ramps.
SORTING_RAMPS = 0.2


def _gap_shapes(classes: int) -> Floats:
    """For the gaps between thresholds, whose means part the usual values into equal classes."""
    inner = [USUAL_VALUES.inv_cdf(h / classes) for h in range(1, classes)]
    return np.asarray(np.maximum(THRESHOLD_CONCENTRATION * np.diff([0, *inner, 1]), 1))


@dataclass(frozen=True, eq=False)
class _Mixture:
    """The `own` coordinates, as a mix of `ramps`, which each add up to 1, and a free remainder."""

    own: slice
    ramps: Floats
    shapes: Floats

    def lifted(self, rows: Floats) -> Floats:
        own = rows[:, self.own]
        # A row that is level here stays exactly so, which lets the sampler merge its columns.
        return np.hstack([own[:, :1] + (own - own[:, :1]) @ self.ramps.T, own])

    def entered(self, point: Floats) -> Floats:
        """Positive latent coordinates for these increments."""
        own, rises = point[self.own], self.ramps.sum(axis=0)
        each = 0.5 * (own[rises > 0] / rises[rises > 0]).min(initial=1)
        return np.append(np.full(len(self.ramps), each), own - each * rises)


def _curves(shape: Shape, zeros: Bools, factor: float) -> _Mixture:
    """One criterion's mixture, with `factor` on the parameters of the `RAMPS`."""
    own, widths = slice(shape.start, shape.stop), shape.widths
    edges = np.append(0, widths.cumsum())
    low, high, shapes = (CONCAVE_RAMPS if shape.bend else RAMPS).T[..., None]
    low, high = (1 - high, 1 - low) if shape.bend < 0 else (low, high)
    # A width can be too small to show in a difference of edges.
    within = (edges[:-1] >= low) & (edges[1:] <= high + 1e-12)
    overlaps = np.where(within, widths, np.diff(np.clip(edges, low, high)))
    if shape.bend:
        overlaps = as_hinges(shape, overlaps)
        overlaps *= overlaps > 1e-12
    overlaps *= ~zeros[own]
    used = (overlaps.sum(axis=1) > 0) & (len(widths) > 1)
    ramps = overlaps[used] / overlaps[used].sum(axis=1, keepdims=True)
    process = np.maximum(CONCENTRATION * widths, LEAST_SHAPE)
    return _Mixture(own, ramps, np.append(factor * shapes[used], process))


@dataclass(frozen=True, eq=False)
class Latent:
    """A region in the coordinates of its prior, which map linearly to the model's.

    Each of the `mixtures` has the weights of its ramps, then the increments of its process. For
    a shape that bends, those are the weights of its `hinges`.
    """

    region: Region
    mixtures: Sequence[_Mixture] = ()
    hinges: Hinges | None = None

    def increments(self, draws: Floats) -> Floats:
        """Draws x latent coordinates, as draws x the model's."""
        parts, start = [], 0
        for each in self.mixtures:
            middle, stop = start + len(each.ramps), start + len(each.shapes)
            parts.append(draws[:, start:middle] @ each.ramps + draws[:, middle:stop])
            start = stop
        draws = np.hstack([*parts, draws[:, start:]]) if parts else draws
        return self.hinges.increments(draws) if self.hinges else draws


def balanced(region: Region, model: Model, thresholds: bool) -> Latent:
    """The region under the balanced prior. With `thresholds`, the second block is their gaps."""
    size, *blocks = region.prior.blocks
    others = _gap_shapes(blocks[0]) if thresholds else np.ones(sum(blocks))
    if model.dirichlet is not None:
        prior = Prior(region.prior.blocks, shapes=np.append(model.dirichlet, others))
        return Latent(replace(region, prior=prior))
    if model.corners:
        return _with_corners(region, model, others)
    zeros, factor = np.isin(np.arange(size), region.zeros), SORTING_RAMPS if thresholds else 1.0
    mixtures = [_curves(each, zeros, factor) for each in model.shapes if each.stop > each.start]
    groups = tuple(len(each.shapes) for each in mixtures)
    shapes = np.concatenate([*(each.shapes for each in mixtures), others])
    ramps, steps = np.transpose([each.ramps.shape for each in mixtures])

    def lifted(rows: Floats) -> Floats:
        return np.hstack([*(each.lifted(rows) for each in mixtures), rows[:, size:]])

    latent = Region(
        Prior((sum(groups), *blocks), groups, shapes=shapes, nodes=_nodes(model)),
        lifted(region.equalities),
        region.zeros + np.repeat(ramps.cumsum(), steps)[np.minimum(region.zeros, size - 1)],
        lifted(region.given),
        tuple(rewritten(cut, lifted) for cut in region.cuts),
        np.concatenate([*(each.entered(region.inside) for each in mixtures), region.inside[size:]]),
        rewritten_penalties(region.penalties, lifted),
    )
    return Latent(latent, mixtures)


def _nodes(model: Model) -> tuple[tuple[int, ...], ...]:
    """The tree's nodes, as sets of groups. A criterion that does not vary has no group."""
    varied = [j for j, each in enumerate(model.shapes) if each.stop > each.start]
    nodes = model.table.tree.nodes.values()
    return tuple(tuple(k for k, j in enumerate(varied) if j in node) for node in nodes)


def _with_corners(region: Region, model: Model, others: Floats) -> Latent:
    """A mix of each criterion's corners and of a uniform model, which gives every model some mass.

    The uniform one meets the model's own rows by itself. Where the statements pin such a row to
    zero, the corners that would move it are left out.
    """
    size, width = region.prior.blocks[0], len(region.inside)
    limits = np.vstack([dense((each.form for each in model.given), width), np.eye(size, width)])
    pinned = row_basis(np.vstack([region.equalities, np.eye(width)[region.zeros]]))
    tight = abs(limits - limits @ pinned.T @ pinned).max(axis=1) < 1e-9
    kept = [abs(each.models @ limits[tight, :size].T).sum(axis=1) < 1e-9 for each in model.corners]
    models, shapes = (
        np.concatenate(own)[np.concatenate(kept)] for own in zip(*model.corners, strict=True)
    )
    mixture = _Mixture(slice(0, size), models, np.append(shapes, np.ones(size)))

    def lifted(rows: Floats) -> Floats:
        return np.hstack([mixture.lifted(rows), rows[:, size:]])

    def alone(rows: Floats) -> Floats:
        return np.pad(rows, [(0, 0), (len(models), 0)])

    total = np.pad(models.sum(axis=0), (0, width - size))
    share = 0.5 / (limits[~tight] @ total / (limits[~tight] @ region.inside)).max(initial=1)
    groups = (*(int(own.sum()) for own in kept if own.any()), size)
    latent = Region(
        Prior(
            (sum(groups), *region.prior.blocks[1:]),
            groups,
            shapes=np.append(mixture.shapes, others),
        ),
        np.vstack([lifted(region.equalities), alone(limits[tight])]),
        region.zeros + len(models),
        alone(region.given),
        tuple(rewritten(cut, lifted) for cut in region.cuts),
        np.append(np.full(len(models), share), region.inside - share * total),
        rewritten_penalties(region.penalties, lifted),
    )
    return Latent(latent, [mixture])
