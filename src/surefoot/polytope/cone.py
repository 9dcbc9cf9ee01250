"""A region in the coordinates that are walked in, and the way back to its own.

Rows have no constant, so a region is a section of a cone. Under the density exp(-total), where
the total is the first block's sum, coordinates are independent until a row ties them. The other
blocks are held to the same total by equalities.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.compiled import kernel
from surefoot.core.errors import check_limit
from surefoot.polytope.cuts import all_rows, rewritten, rewritten_penalties, simplified
from surefoot.polytope.penalties import Penalties
from surefoot.polytope.region import Cut, Region

MOST_COORDINATES = 15_000
MOST_ENTRIES = 25_000_000
WORTH_MERGING = 5
MOST_UNMERGED = 5000
RANK_TOLERANCE = 1e-12
ROUNDING, DRIFT = 1e-13, 1e-15
# This much of a total of 1 is lost in any sum.
NEGLIGIBLE = 1e-16


class Cone:
    """Zeros are dropped, runs of equal columns are merged, and exchanges become signed.

    A merged coordinate is a sum of the region's, and its Dirichlet parameter in `shapes` is the
    sum of theirs. The cone is `sparse` if the prior has parameters below 1.

    An exchange (p, q, i, j) becomes x[p] - x[q], in place of p, and half its absolute value is
    added to i and j, its `owners`. That map keeps volumes and leaves every row linear. With
    `lifted`, p and q stay apart.
    """

    def __init__(self, region: Region, lifted: bool = False) -> None:
        prior, self.width = region.prior, sum(region.prior.blocks)
        cuts = [simplified(cut, self.width) for cut in (Cut(region.given), *region.cuts)]
        equalities = np.reshape(region.equalities, (-1, self.width))
        live = np.ones(self.width, dtype=bool)
        live[np.asarray(region.zeros, dtype=np.int64)] = False
        exchanges = np.reshape(() if prior.exchanges is None else prior.exchanges, (-1, 4))
        exchanges = exchanges.astype(np.int64)
        exchanges = exchanges[live[exchanges].all(axis=1)]
        block = np.repeat(np.arange(len(prior.blocks)), prior.blocks)
        group = np.full(self.width, -1)
        if prior.groups is not None:
            group[: prior.blocks[0]] = np.repeat(np.arange(len(prior.groups)), prior.groups)
        shapes = np.ones(self.width) if prior.shapes is None else prior.shapes
        self.sparse = bool(shapes.min() < 1)

        apart = np.zeros(self.width, dtype=bool)
        apart[exchanges] = apart[prior.blocks[0] :] = True
        self._exchanges = exchanges[:0] if lifted else exchanges
        live[self._exchanges[:, 1]] = False
        self._live = np.flatnonzero(live)
        matrices = [np.array([block, group]), equalities]
        matrices += [rows for cut in cuts for rows in all_rows(cut)]
        matrices += [each.disjunction.rows for each in region.penalties]
        self._starts = _run_starts(matrices, self._live, apart[live], self.sparse)
        self._columns = self._live[self._starts]
        self.size = len(self._columns)
        check_limit("distinct parameters to sample", self.size, MOST_COORDINATES)
        entries = self.size * sum(map(len, matrices))
        check_limit("conditions times distinct parameters to sample", entries, MOST_ENTRIES)
        self._parts, self._lengths = shapes[live], np.diff(self._starts, append=len(self._live))
        self.shapes: Floats = np.add.reduceat(self._parts, self._starts)
        self.signed: Ints = np.searchsorted(self._columns, self._exchanges[:, 0])
        self.owners: Ints = np.searchsorted(self._columns, self._exchanges[:, 2:])
        self.block, self.group = block[self._columns], group[self._columns]
        self.nodes = _nodes(prior.nodes, self.group)

        sums = self._reduced(1.0 * (block == np.arange(len(prior.blocks))[:, None]))
        self.total: Floats = sums[0]
        stated = row_basis(self._reduced(equalities))
        self.sliced = len(stated) > 0
        self.equalities = row_basis(np.concatenate([stated, sums[1:] - sums[0]]))
        if self.sparse:
            # Conditioning has finite mass if the coordinates that it solves for have no pole at 0.
            solved = _pivots(self.equalities, np.argsort(-self.shapes, kind="stable"))
            self.shapes[solved] = np.maximum(self.shapes[solved], 1)
        self.given, *self.cuts = (rewritten(cut, self._reduced) for cut in cuts)
        self.penalties = Penalties.of(
            rewritten_penalties(region.penalties, self._reduced), self.size
        )
        self.inside = self.normalised(self.entered(np.asarray(region.inside, float)[:, None]))
        self.lifted: Cone = Cone(region, lifted=True) if len(self.signed) else self

    @property
    def dimension(self) -> int:
        """Of the cone, which has one more than the region."""
        return self.size - len(self.equalities)

    def _reduced(self, rows: Floats) -> Floats:
        if self.size == self.width:
            return np.asarray(rows, dtype=float)
        reduced = rows[:, self._columns].astype(float)
        reduced[:, self.signed] -= rows[:, self._exchanges[:, 1]]
        reduced[:, self.signed] /= 2
        return reduced

    def _owned(self, amounts: Floats) -> Floats:
        """For each coordinate, half the sum of `amounts` over the exchanges that it owns."""
        shares = np.zeros((self.size, len(self.signed)))
        np.add.at(shares, (self.owners, np.arange(len(self.signed))[:, None]), 0.5)
        return shares @ amounts

    def entered(self, points: Floats) -> Floats:
        """Points in the region's coordinates, in ours."""
        merged: Floats = np.add.reduceat(points[self._live], self._starts, axis=0)
        if len(self.signed):
            rising, falling = points[self._exchanges[:, 0]], points[self._exchanges[:, 1]]
            merged += self._owned(rising + falling)
            merged[self.signed] = rising - falling
        return merged

    def expanded(self, points: Floats, random: np.random.Generator) -> Floats:
        """Draws x the region's coordinates, with merged coordinates split as the prior does."""
        if self.size == self.width:
            return np.ascontiguousarray(points.T)
        parts = self._slacks(points).T
        if self.size < len(self._live) and (self._parts != 1).any():
            merged, parts = np.ascontiguousarray(parts), np.zeros((len(parts), len(self._live)))
            _break_sticks(merged, self._starts, self._lengths, self._parts, parts, random)
        elif self.size < len(self._live):
            shares = random.standard_exponential((len(parts), len(self._live)))
            sums = np.add.reduceat(shares, self._starts, axis=1)
            shares *= np.repeat(parts / sums, self._lengths, axis=1)
            parts = shares
        if len(self._live) == self.width:
            return parts
        draws = np.zeros((len(parts), self.width))
        draws[:, self._live] = parts
        draws[:, self._exchanges[:, 0]] = np.maximum(points[self.signed], 0).T
        draws[:, self._exchanges[:, 1]] = np.maximum(-points[self.signed], 0).T
        return draws

    def _slacks(self, points: Floats) -> Floats:
        if not len(self.signed):
            return points
        sizes = np.abs(points[self.signed])
        slacks = points - self._owned(sizes)
        slacks[self.signed] = sizes
        return slacks

    def contains(self, points: Floats) -> Bools:
        """Whether each point is in the prior's domain, equalities aside."""
        return np.asarray(self._slacks(points).min(axis=0) >= 0)

    def normalised(self, points: Floats) -> Floats:
        """With a total of 1, and with the rounding errors in the equalities taken out."""
        points = points * (1 / (self.total @ points))
        if len(self.equalities) and abs(off := self.equalities @ points).max(initial=0) > DRIFT:
            points -= self.equalities.T @ off
            points *= 1 / (self.total @ points)
        if self.sparse:
            # Most of a small shape's mass lies nearer to 0 than rounding errors reach.
            np.abs(points, out=points, where=points > -ROUNDING)
        return points

    def prior_draws(self, count: int, random: np.random.Generator) -> Floats:
        """Exact draws from the prior, which ignore stated equalities and given rows."""
        points = random.standard_exponential((self.size, count))
        merged = np.flatnonzero(self.shapes != 1)
        points[merged] = random.standard_gamma(self.shapes[merged, None], (len(merged), count))
        for run in [*runs(self.group), *self.nodes]:
            points[run] *= random.standard_exponential(count) / points[run].sum(axis=0)
        for run in runs(self.block):
            points[run] /= points[run].sum(axis=0)
        if len(self.signed):
            points += self._owned(points[self.signed])
            points[self.signed] *= random.choice((-1.0, 1.0), (len(self.signed), count))
        return points


@kernel
def _break_sticks(
    merged: Floats, starts: Ints, lengths: Ints, shapes: Floats, parts: Floats,
    random: np.random.Generator,
) -> None:  # fmt: skip
    """Share out each of draws x runs among its `parts`, as a Dirichlet with these shapes does."""
    for draw in range(len(merged)):
        for run in range(len(starts)):
            first, stick, total = starts[run], merged[draw, run], 0.0
            last = first + lengths[run] - 1
            for part in range(first, last + 1 if last > first and stick > NEGLIGIBLE else 0):
                total += shapes[part]
            part = first
            while total > 0.0 and stick > NEGLIGIBLE:
                part, spot = first, total * random.random()
                while part < last and spot >= shapes[part]:
                    part, spot = part + 1, spot - shapes[part]
                rest = stick * random.random() ** (1.0 / total)
                parts[draw, part], stick = parts[draw, part] + stick - rest, rest
            parts[draw, part] += stick


def runs(labels: Ints) -> list[slice]:
    """The runs of equal labels, but for the label -1."""
    edges = [0, *(np.flatnonzero(np.diff(labels)) + 1).tolist(), len(labels)]
    return [slice(a, b) for a, b in pairwise(edges) if labels[a] >= 0]


def _nodes(nodes: Sequence[Sequence[int]], group: Ints) -> Bools:
    """Nodes x coordinates, children first. One that holds a single group, or all, says nothing."""
    live = set(group.tolist()) - {-1}
    sets = {tuple(sorted(live.intersection(node))) for node in nodes}
    telling = sorted((len(own), own) for own in sets if 1 < len(own) < len(live))
    return np.array([np.isin(group, own) for _, own in telling], bool).reshape(-1, len(group))


def row_basis(rows: Floats) -> Floats:
    """Orthonormal rows with the same span."""
    lengths = np.linalg.norm(rows, axis=1)
    if not lengths.any():
        return rows[:0]
    scaled = rows[lengths > 0] / lengths[lengths > 0, None]
    _, values, basis = np.linalg.svd(scaled, full_matrices=False)
    return np.asarray(basis[values > RANK_TOLERANCE * values[0]])


def _pivots(rows: Floats, order: Ints) -> list[int]:
    """The earliest columns in `order` that the orthonormal rows can be solved for."""
    left, found = rows[:, order], []
    for _ in rows:
        lengths = np.linalg.norm(left, axis=0)
        first = int(np.argmax(lengths > 1e-6 * lengths.max()))
        unit = left[:, first] / lengths[first]
        left = left - np.outer(unit, unit @ left)
        found.append(int(order[first]))
    return found


def _run_starts(matrices: list[Floats], live: Ints, apart: Bools, always: bool) -> Ints:
    """Where each run of equal live columns starts. Short flat runs are walked faster unmerged."""
    differs = apart[1:] | apart[:-1]
    for rows in matrices:
        kept = rows if len(live) == rows.shape[1] else rows[:, live]
        differs |= (kept[:, 1:] != kept[:, :-1]).any(axis=0)
    starts = np.flatnonzero(np.concatenate([[True], differs]))
    worth = always or WORTH_MERGING * len(starts) <= len(live) or len(live) > MOST_UNMERGED
    return starts if worth else np.arange(len(live))
