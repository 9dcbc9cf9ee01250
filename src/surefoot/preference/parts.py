"""The parts of a study's findings: when each runs by default, and how.

Modules that load a sampler or SciPy are imported only when their part is run.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.inputs import checks
from surefoot.preference.inputs.table import NewAlternatives
from surefoot.preference.nodes import NODE_PARTS, nodes, tree_shares
from surefoot.preference.results import Part
from surefoot.preference.robust.assignments import Classes, classes
from surefoot.preference.robust.extreme_ranks import ranks
from surefoot.preference.robust.relations import relations
from surefoot.proof.clock import remaining, within

if TYPE_CHECKING:
    from surefoot.preference.advice.likely_classes import Assignment
    from surefoot.preference.advice.recommendation import Recommendation
    from surefoot.preference.fitting.fit import Fit
    from surefoot.preference.stochastic.credibility import Credibility

PartName = Literal[
    "relations", "outranking", "classes", "recommendation", "volume", "credibility", "ranks",
    "ranges", "representative", "fit", "certificate", "unknowns", "nodes",
]  # fmt: skip
VOLUME_ERROR, SHARE_ERROR, FIT_TOLERANCE = 0.05, 0.005, 0.05
# Past this many alternatives, the slower parts run only when they are asked for.
MOST_BY_DEFAULT = 300
DEFAULT_SECONDS, BRIEF_SECONDS = 15.0, 2.0
# With thousands of parameters, nearly every rank is possible, and a long search adds little.
RANKS_WORK = 6e8


@dataclass(frozen=True, eq=False)
class Request:
    """`last` says that no other part waits for what is left of the time limit.

    `on_nodes` are the parts to work out for each node of a tree. `shares` keeps what one set of
    draws says about a study and its nodes, which two parts need.
    """

    only: tuple[PartName, ...] | None
    seed: int
    time_limit: float | None
    new: NewAlternatives | None
    last: bool = False
    on_nodes: tuple[str, ...] = NODE_PARTS
    shares: "dict[CompatibleSet, list[Credibility]]" = field(default_factory=dict)

    @property
    def patience(self) -> float | None:
        """The seconds for a part that nobody asked for, where there is no time limit."""
        return DEFAULT_SECONDS if self.time_limit is None and not self.only else None


def all_classes(compatible: CompatibleSet, new: NewAlternatives | None) -> Classes:
    if not compatible.rule:
        compatible.model.refuse("A class, in a ranking,", 'Use kind = "sorting".')
    own = classes(compatible)
    return own.joined(classes(compatible.with_new(new), new.names)) if new else own


def advice(
    compatible: CompatibleSet, seed: int, new: NewAlternatives | None = None
) -> "Recommendation | Assignment":
    from surefoot.preference.advice.likely_classes import assignment
    from surefoot.preference.advice.recommendation import recommendation

    if compatible.fit_leads:
        from surefoot.preference.advice import fitted

        return fitted.assignment(own_fit(compatible, new))
    if compatible.rule:
        return assignment(compatible, seed, new)
    return recommendation(compatible, seed)


def own_fit(compatible: CompatibleSet, new: NewAlternatives | None) -> "Fit":
    """By the study's own method."""
    from surefoot.preference.fitting.fit import fit

    return fit(compatible, compatible.settings.method, FIT_TOLERANCE, new)


def shares(compatible: CompatibleSet, seed: int, error: float) -> "Credibility":
    """Of the compatible models or, where there is none, from the fitted one."""
    if not compatible.consistent:
        from surefoot.preference.advice import fitted

        return fitted.credibility(own_fit(compatible, None), seed)
    from surefoot.preference.stochastic.credibility import credibility

    return credibility(compatible, seed, error)


def _volume(compatible: CompatibleSet, request: Request) -> Part:
    from surefoot.preference.stochastic.volume import volume

    return volume(compatible, request.seed, VOLUME_ERROR)


def _credibility(compatible: CompatibleSet, request: Request) -> Part:
    if compatible.table.tree and compatible.consistent:
        return _tree_shares(compatible, request)[0]
    return shares(compatible, request.seed, SHARE_ERROR)


def _tree_shares(compatible: CompatibleSet, request: Request) -> "list[Credibility]":
    if compatible not in request.shares:
        request.shares[compatible] = tree_shares(compatible, request.seed, SHARE_ERROR)
    return request.shares[compatible]


def _ranks(compatible: CompatibleSet, request: Request) -> Part:
    if request.time_limit is not None:
        return ranks(compatible, remaining() / (1 if request.last else 2))
    if not request.patience:
        return ranks(compatible)
    return ranks(compatible, None if _small(compatible) else BRIEF_SECONDS, RANKS_WORK)


def _ranges(compatible: CompatibleSet, request: Request) -> Part:
    from surefoot.preference.fitting.ranges import ranges

    with within(request.patience):
        return ranges(compatible)


def _representative(compatible: CompatibleSet, request: Request) -> Part:
    from surefoot.preference.fitting.representative import representative

    with within(request.patience):
        return representative(compatible)


def _certificate(compatible: CompatibleSet, request: Request) -> Part:
    from surefoot.preference.certificate import certificate

    return certificate(compatible, None, None)


def _unknowns(compatible: CompatibleSet, request: Request) -> Part:
    from surefoot.preference.advice.unknowns import unknowns

    return unknowns(compatible, request.seed, request.new)


def _nodes(compatible: CompatibleSet, request: Request) -> Part:
    seconds = BRIEF_SECONDS if request.patience and not _small(compatible) else request.time_limit
    draw = partial(_tree_shares, compatible, request)
    return nodes(compatible, request.on_nodes, request.seed, draw, seconds)


def _small(compatible: CompatibleSet) -> bool:
    return compatible.table.count <= MOST_BY_DEFAULT


class Recipe(NamedTuple):
    """`place` orders the parts in the output. One that is not `printed` by default is in JSON."""

    place: int
    run: Callable[[CompatibleSet, Request], Part]
    by_default: Callable[[CompatibleSet], bool] = lambda compatible: True
    printed: bool = True


# In the order in which they run, so that a time limit reaches the proofs last.
PARTS: dict[PartName, Recipe] = {
    "relations": Recipe(7, lambda c, _: relations(c), lambda c: _small(c) or not c.rule),
    "outranking": Recipe(
        8, lambda c, _: relations(c, True), lambda c: c.model.valued and c.model.pairwise
    ),
    "classes": Recipe(4, lambda c, request: all_classes(c, request.new), lambda c: bool(c.rule)),
    "recommendation": Recipe(1, lambda c, request: advice(c, request.seed, request.new)),
    "unknowns": Recipe(3, _unknowns, lambda c: c.table.has_ranges),
    "volume": Recipe(9, _volume),
    "credibility": Recipe(5, _credibility),
    "ranks": Recipe(6, _ranks, lambda c: c.model.valued and not c.rule),
    "nodes": Recipe(6, _nodes, lambda c: False),
    "ranges": Recipe(10, _ranges, _small),
    "representative": Recipe(11, _representative, _small, printed=False),
    "fit": Recipe(
        2,
        lambda c, request: own_fit(c, request.new),
        lambda c: c.settings.errors == "fit" or c.settings.method != "auto",
    ),
    "certificate": Recipe(3, _certificate, lambda c: c.settings.sampled),
}


def chosen_parts(only: Iterable[str] | str | None) -> tuple[PartName, ...] | None:
    asked = [only] if isinstance(only, str) else [] if only is None else list(only)
    return tuple(cast(PartName, checks.one_of("A part", each, PARTS)) for each in asked) or None
