"""The prior's density on a cone."""

from copy import copy
from itertools import combinations, islice

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.polytope.cone import Cone, runs
from surefoot.polytope.penalties import Penalties

MOST_SUBSETS = 20_000


class Density:
    """exp(-rates @ x), times each coordinate to its shape less 1, times `sums` to their `powers`.

    The prior's `rates` give the total; others tilt it. They are the first of the `sums`, and the
    rest are the totals of the groups and the nodes under a balanced prior. Along any ray, `rates @
    x` follows a Gamma law of shape `degree`. `penalties` are none, unless the density is
    `penalised`.
    """

    def __init__(self, cone: Cone) -> None:
        self.cone, self.groups = cone, runs(cone.group)
        labels = cone.group[[run.start for run in self.groups]]
        parts, count = np.vstack([cone.group == labels[:, None], cone.nodes]), len(labels)
        self.sums, self.rates = np.vstack([cone.total, parts]), cone.total
        # Each part's total is to be exponential, whatever the shapes and the parts inside it.
        powers = 1 - parts @ cone.shapes
        for k, below in enumerate(_inside(parts)[count:], count):
            powers[k] -= powers[:k] @ below[:k]
        absorbed = _absorbed(cone, parts, count)
        self.absorbed, self.powers = absorbed[:count], np.append(0, powers + absorbed)
        degree = cone.dimension + np.sum(cone.shapes - 1) + self.powers.sum()
        # Any power of the total leaves the region's measure as it is.
        self.powers[0] = max(0.0, 1 - degree)
        self.degree = float(degree + self.powers[0])
        self.penalties = Penalties.of((), cone.size)

    def penalised(self, power: float = 1.0) -> "Density":
        """Times the cone's likelihood, raised to `power`."""
        other = copy(self)
        other.penalties = self.cone.penalties.tempered(power)
        return other

    def tilted(self, rates: Floats) -> "Density":
        other = copy(self)
        other.rates, other.sums = rates, np.vstack([rates, self.sums[1:]])
        return other


def _absorbed(cone: Cone, parts: Bools, groups: int) -> Floats:
    """How many equalities are read as conditions on each part's shares and not on its total.

    The parts are the groups, then the nodes. Where k of them alone carry k equalities, plain
    conditioning would put infinite mass where all their totals vanish. Those equalities are then
    taken relative to the totals.
    """
    absorbed, count = np.zeros(len(parts)), len(cone.equalities)
    if not cone.sliced or not groups:
        return absorbed
    grams = np.array([cone.equalities[:, own] @ cone.equalities[:, own].T for own in parts])
    inside = _inside(parts)
    for size in range(1, min(count, groups - 1) + 1):
        subsets = np.array(list(islice(combinations(range(len(parts)), size), MOST_SUBSETS)))
        members = np.zeros((len(subsets), len(parts)))
        np.put_along_axis(members, subsets, 1, axis=1)
        apart = (members @ inside).max(axis=1) <= 1
        subsets, members = subsets[apart], members[apart]
        within = np.sum(np.linalg.eigvalsh(np.tensordot(members, grams, 1)) > 1 - 1e-12, axis=1)
        for subset, carried in zip(subsets[within >= size], within[within >= size], strict=True):
            left = carried - absorbed[inside[subset].any(axis=0)].sum()
            if left > size - 1e-9 and (subset[-1] < groups or _can_vanish(cone, parts[subset])):
                absorbed[subset] += left / size
    return absorbed


def _inside(parts: Bools) -> Bools:
    """At [a, b]: whether part a holds all of part b."""
    return np.asarray(1.0 * ~parts @ parts.T == 0)


def _can_vanish(cone: Cone, parts: Bools) -> bool:
    """Whether the equalities leave the other coordinates any total, once these parts have none."""
    rest = ~parts.any(axis=0)
    _, sizes, basis = np.linalg.svd(cone.equalities[:, rest], full_matrices=False)
    basis, total = basis[sizes > 1e-9], cone.total[rest]
    return bool(abs(total - total @ basis.T @ basis).max(initial=0) > 1e-9)
