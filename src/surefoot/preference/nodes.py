"""The multiple criteria hierarchy process: conclusions on each node of a tree of criteria.

A node's value is the sum of its criteria's, so its conclusions are the usual ones on fewer
columns, under all the statements.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.blocks import Block, Cell, Percent, Section, Table, Text, listed
from surefoot.core.charts import Strengths
from surefoot.core.errors import InputError
from surefoot.core.result import frame
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.statements import Comparison
from surefoot.preference.inputs.table import Performance
from surefoot.preference.models.base import Model, Revalued
from surefoot.preference.results import Part, frozen, shown_chance
from surefoot.preference.robust.extreme_ranks import SECONDS, Ranks, ranks
from surefoot.preference.robust.relations import Relations, relations
from surefoot.proof.clock import remaining, within
from surefoot.proof.prover import Prover

if TYPE_CHECKING:
    import pandas as pd

    from surefoot.preference.stochastic.credibility import Credibility

NODE_PARTS = ("relations", "ranks", "credibility", "recommendation")


@dataclass(frozen=True, eq=False)
class _View(CompatibleSet):
    """The models of a `whole` study, each of which ranks by the `criteria` of one node."""

    whole: CompatibleSet | None = None
    criteria: tuple[int, ...] = ()

    @classmethod
    def of(cls, whole: CompatibleSet, criteria: tuple[int, ...]) -> "_View":
        said = [s for s in whole.statements if isinstance(s, Comparison) and s.criteria == criteria]
        own = tuple(each._replace(criteria=()) for each in said)
        settings = replace(whole.settings, flows="net")
        table = replace(whole.table, published=())
        return cls(table, settings, (), own, whole=whole, criteria=criteria)

    @cached_property
    def model(self) -> Model:
        assert self.whole is not None
        return Revalued(self.whole.model, self.whole.model.values_on(self.criteria))

    @cached_property
    def prover(self) -> Prover:
        assert self.whole is not None
        return self.whole.prover


@dataclass(frozen=True)
class Node:
    """One node's criteria and results; a part that was not worked out is None.

    `best` is likeliest to be first on the node, with that `chance`. The `short_list` holds the
    first with a chance of 95%.
    """

    criteria: tuple[str, ...]
    relations: Relations | None = None
    ranks: Ranks | None = None
    credibility: "Credibility | None" = None
    best: str | None = None
    chance: float | None = None
    short_list: tuple[str, ...] = ()

    @property
    def parts(self) -> list[Part]:
        return [each for each in (self.relations, self.ranks, self.credibility) if each]

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {"criteria": list(self.criteria)}
        if self.best is not None:
            lead = {"best": self.best, "chance": self.chance, "short_list": list(self.short_list)}
            found["recommendation"] = lead
        for part in self.parts:
            found |= part.to_dict()
        return found


@dataclass(frozen=True, eq=False, repr=False)
class Nodes(Part):
    """The results on each node of a tree of criteria. ``nodes["quality"]`` is one node's.

    Attributes
    ----------
    nodes : dict
        By name, each with `relations`, `ranks`, `credibility`, `best`, `chance` and `short_list`.
    strengths : ndarray or None
        `names` x `columns`: the mean share of its rivals that an alternative beats, a tie counting
        half. The columns are the nodes, then the criteria that are in none.

    References
    ----------
    Corrente, Greco and Słowiński, "Multiple criteria hierarchy process in robust ordinal
    regression", Decision Support Systems 53 (2012).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7}, "speed": {"A": 8, "B": 7}, "room": {"A": 5, "B": 4}}
    >>> criteria = {"price": "min", "speed": "max", "room": "max"}
    >>> cars = sf.Ranking(table, criteria, tree={"quality": ["speed", "room"]})
    >>> cars.nodes()["quality"].relations.necessary["A"]
    ['A', 'B']
    """

    names: tuple[str, ...]
    nodes: Mapping[str, Node]
    columns: tuple[str, ...]
    strengths: Floats | None

    def __getitem__(self, name: str) -> Node:
        return list(self.nodes.values())[Names("node", self.nodes).find(name)]

    @property
    def warnings(self) -> tuple[str, ...]:
        parts = ((name, part) for name, node in self.nodes.items() for part in node.parts)
        return tuple(f"On {name}: {each}" for name, part in parts for each in part.warnings)

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {"nodes": {name: n.to_dict() for name, n in self.nodes.items()}}
        if self.strengths is not None:
            rows = (dict(zip(self.columns, own, strict=True)) for own in self.strengths.tolist())
            found["strengths"] = dict(zip(self.names, rows, strict=True))
        return found

    def to_frame(self) -> "pd.DataFrame":
        """The `strengths`, as alternatives by nodes."""
        if self.strengths is None:
            raise InputError("Strengths come from the part 'credibility', which was left out.")
        return frame(self.strengths, index=list(self.names), columns=list(self.columns))

    def describe(self) -> list[Section]:
        text = (
            "Each node compares the alternatives on its criteria alone, under all the statements."
        )
        blocks: list[Block] = [Text(text), self._leaders()]
        order = list(range(len(self.names)))
        if self.strengths is not None:
            order = np.argsort(-self.strengths.mean(axis=1), kind="stable").tolist()
        if ranked := {name: node.ranks for name, node in self.nodes.items() if node.ranks}:
            rows = [[self.names[a], *(_span(*r.ends[a]) for r in ranked.values())] for a in order]
            blocks += [Text("Their proved ranks:"), Table(["Alternative", *ranked], rows)]
        if self.strengths is not None:
            title, names = (
                "Where each alternative is strong and weak",
                [self.names[a] for a in order],
            )
            blocks.append(Strengths(title, names, self.columns, self.strengths[order]))
        return [Section("The tree of criteria", "certainty", blocks)]

    def _leaders(self) -> Table:
        rows: list[dict[str, Cell | Percent]] = []
        for name, node in self.nodes.items():
            rows.append({"Node": name, "Criteria": listed(node.criteria, 4)})
            if node.chance is not None:
                rows[-1] |= {"Likeliest best": node.best, "Chance": shown_chance(node.chance)}
            if node.relations:
                first = np.flatnonzero(node.relations.is_necessary.all(axis=1))
                rows[-1]["Proved best"] = listed([self.names[a] for a in first], 3) or "none"
        return Table(list(rows[0]), [list(each.values()) for each in rows])


def _span(best: int, worst: int) -> str:
    return f"{best}" if best == worst else f"{best} to {worst}"


def _columns(table: Performance) -> dict[str, tuple[int, ...]]:
    """The nodes, then the criteria that are in none."""
    alone = sorted(set(range(len(table.criteria))).difference(*table.tree.nodes.values()))
    return table.tree.nodes | {table.criteria[j].name: (j,) for j in alone}


def tree_shares(compatible: CompatibleSet, seed: int, error: float) -> "list[Credibility]":
    """The whole study's, then those of each column of the picture, all from the same draws."""
    from surefoot.preference.stochastic.credibility import credibilities

    views = (_View.of(compatible, own) for own in _columns(compatible.table).values())
    return credibilities(compatible, [compatible, *views], seed, error)


def nodes(
    compatible: CompatibleSet,
    parts: Collection[str],
    seed: int,
    draw: "Callable[[], list[Credibility]]",
    seconds: float | None,
) -> Nodes:
    """The `parts` that a node has. `draw` gives the `tree_shares`; ranks share the `seconds`."""
    table = compatible.table
    if not table.tree:
        raise InputError("This study has no tree of criteria, and so no nodes.")
    views = {name: _View.of(compatible, own) for name, own in table.tree.nodes.items()}
    found: dict[str, dict[str, Any]] = {name: {} for name in views}
    for name, view in views.items() if "relations" in parts else ():
        found[name]["relations"] = relations(view)
    if "recommendation" in parts:
        for name, lead in zip(views, _leads(compatible, seed), strict=True):
            found[name] |= lead
    strengths = None
    if "credibility" in parts:
        shares = draw()[1:]
        for name, own in zip(views, shares, strict=False):
            found[name]["credibility"] = own
        strengths = frozen(np.column_stack([_strength(each.shares) for each in shares]))
    if "ranks" in parts:
        with within(SECONDS if seconds is None else seconds):
            for done, (name, view) in enumerate(views.items()):
                found[name]["ranks"] = ranks(view, remaining() / (len(views) - done))
    names = table.criterion_names.all
    results = {
        name: Node(tuple(names[j] for j in view.criteria), **found[name])
        for name, view in views.items()
    }
    return Nodes(compatible.names, results, tuple(_columns(table)), strengths)


def _strength(shares: Floats) -> Floats:
    leads = (shares.sum(axis=1) - shares.sum(axis=0)) / max(len(shares) - 1, 1)
    return np.asarray((1 + leads) / 2, float)


def _leads(compatible: CompatibleSet, seed: int) -> list[dict[str, Any]]:
    from surefoot.preference.advice.posterior import posterior
    from surefoot.preference.advice.recommendation import covering

    leads, names = [], compatible.names
    for first in posterior(compatible, seed).first_on_nodes.swapaxes(0, 1):
        order = np.argsort(-first.sum(axis=0), kind="stable").tolist()
        tied = [a for a in order if np.array_equal(first[:, a], first[:, order[0]])]
        short_list = tuple(names[a] for a in dict.fromkeys([*tied, *covering(first, order)]))
        chance = float(first[:, order[0]].mean())
        leads.append({"best": names[order[0]], "chance": chance, "short_list": short_list})
    return leads
