"""Plain descriptions of pictures; `surefoot.draw` turns them into figures."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from surefoot.core.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class Chart:
    title: str


@dataclass(frozen=True, eq=False)
class Hasse(Chart):
    """An acyclic graph. A node lists tied names; an edge is (better, worse, stated)."""

    nodes: Sequence[Sequence[str]]
    edges: Sequence[tuple[int, int, bool]]

    def above(self, names: Container[str], title: str) -> "Hasse":
        """The part that holds `names` and all that lies above them."""
        kept = {at for at, node in enumerate(self.nodes) if any(name in names for name in node)}
        while more := {better for better, worse, _ in self.edges if worse in kept} - kept:
            kept |= more
        place = {node: at for at, node in enumerate(sorted(kept))}
        edges = [(place[a], place[b], stated) for a, b, stated in self.edges if b in kept]
        return Hasse(title, [self.nodes[node] for node in place], edges)


@dataclass(frozen=True, eq=False)
class Placement(Chart):
    """Where each alternative can be: ranks or classes. Arrays are names x places."""

    names: Sequence[str]
    axis: str
    places: Sequence[str]
    possible: Bools | None
    shares: Floats | None


@dataclass(frozen=True, eq=False)
class PairMatrix(Chart):
    """The share of models in which the row is at least as good as the column."""

    names: Sequence[str]
    shares: Floats
    proved: Bools


@dataclass(frozen=True, eq=False)
class Strengths(Chart):
    """Names x columns: the share of its rivals that each alternative beats."""

    names: Sequence[str]
    columns: Sequence[str]
    shares: Floats


@dataclass(frozen=True, eq=False)
class Curve:
    """One criterion's marginal value at its break points, with a band, a line, or both."""

    name: str
    points: Floats
    value: Floats | None = None
    low: Floats | None = None
    high: Floats | None = None
    words: Sequence[str] | None = None
    percent: bool = False


@dataclass(frozen=True, eq=False)
class Marginals(Chart):
    curves: Sequence[Curve]


@dataclass(frozen=True, eq=False)
class Shrinkage(Chart):
    """log10 of the share of models that is left after each statement."""

    statements: Sequence[str]
    log10: Floats


@dataclass(frozen=True, eq=False)
class CostRisk(Chart):
    """A cost beside its risk band along a swept value. NaN marks what does not exist.

    Without a `value_label`, the `values` are the points' numbers.
    """

    value_label: str
    values: Floats
    cost_label: str
    costs: Floats
    lower: Floats
    upper: Floats
    target: float | None = None
    chosen: int | None = None


@dataclass(frozen=True, eq=False)
class ScenarioPoints(Chart):
    """Scenarios in two coordinates, with the support set and the violated ones marked.

    `x` may hold dates. `names` are those of a few points, by their place.
    """

    x_label: str
    x: NDArray[Any]
    y_label: str
    y: Floats
    support: Bools
    violated: Bools
    names: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Entries(Chart):
    """The entries of one variable, by name."""

    names: Sequence[str]
    values: Floats


@dataclass(frozen=True, eq=False)
class Record(Chart):
    """The share that was violated in each period, and its bound. `edges` are dates or numbers."""

    x_label: str
    edges: NDArray[Any]
    shares: Floats
    bounds: Floats


@dataclass(frozen=True, eq=False)
class Coverage(Chart):
    """True risk against complexity over repeated designs, inside the bounds at each `grid` k."""

    complexity: Floats
    risk: Floats
    grid: Floats
    lower: Floats
    upper: Floats
