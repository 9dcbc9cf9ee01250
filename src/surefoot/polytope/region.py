"""The sets that are sampled and measured, and the measure on them."""

from dataclasses import dataclass

from surefoot.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Prior:
    """A measure on a product of simplices: uniform, unless more than `blocks` is given.

    Coordinates are non-negative, and each run of `blocks[k]` of them sums to 1.

    `shapes` are the coordinates' Dirichlet parameters, 1 each by default.

    `groups` splits the first block into runs of these lengths. The runs' totals are then uniform,
    and `shapes` govern only the shares inside each run.

    `nodes` are sets of groups, any two of them nested or apart. The totals are then uniform among
    siblings in that tree (a Dirichlet tree), and no longer among all the groups.

    A row (p, q, i, j) of `exchanges` says that at most one of x[p] and x[q] is non-zero, either
    being as likely, so that x[p] - x[q] is one signed parameter. In every row of a region,
    columns p and q add up to columns i and j. All four lie in the first block.
    """

    blocks: tuple[int, ...]
    groups: tuple[int, ...] | None = None
    exchanges: Ints | None = None
    shapes: Floats | None = None
    nodes: tuple[tuple[int, ...], ...] = ()


@dataclass(frozen=True, eq=False)
class Disjunction:
    """At least `count` options hold. Option k is `rows[starts[k]:starts[k + 1]] @ x >= 0`."""

    count: int
    rows: Floats
    starts: Ints


@dataclass(frozen=True, eq=False)
class Cut:
    """What one statement asks: `rows @ x >= 0` and every disjunction. Either may be empty."""

    rows: Floats
    disjunctions: tuple[Disjunction, ...] = ()


@dataclass(frozen=True, eq=False)
class Penalty:
    """A soft condition: where the disjunction fails, the density is exp(-weight) times as high."""

    disjunction: Disjunction
    weight: float


@dataclass(frozen=True, eq=False)
class Region:
    """The points of a slice that pass every cut.

    The slice is the prior's domain with `equalities @ x == 0` (these rows may be dependent),
    `x[zeros] == 0` and `given @ x >= 0`. Volume is the share of the slice that the cuts leave.

    Rows have no constant: c stands as c times the sum of the first block. No row is zero
    throughout the slice. `inside` is a point of the slice that passes every cut with room to
    spare and is positive off `zeros`, though it may lie close to the boundary and may have both
    coordinates of an exchange positive.

    `penalties` weigh the draws, and leave the volume alone.
    """

    prior: Prior
    equalities: Floats
    zeros: Ints
    given: Floats
    cuts: tuple[Cut, ...]
    inside: Floats
    penalties: tuple[Penalty, ...] = ()
