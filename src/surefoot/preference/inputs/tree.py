"""A hierarchy of criteria."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from surefoot.core.errors import InputError, check_limit, located
from surefoot.preference.inputs import checks
from surefoot.preference.inputs.names import Names, as_name

MOST_NODES = 200


@dataclass(frozen=True)
class Tree:
    """`nodes` has the criteria under each node, at any depth, and `children` those next below it.

    Whatever is in no node hangs from the root, which has no name. A node comes before its children.
    """

    nodes: dict[str, tuple[int, ...]] = field(default_factory=dict)
    children: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.nodes)

    def even_weights(self, live: Sequence[bool]) -> list[float]:
        """Each criterion's weight where siblings weigh the same, and only the `live` ones count."""
        weights = list(map(float, live))
        sets = {frozenset(j for j in node if live[j]) for node in self.nodes.values()}
        for node in [*sorted(sets, key=len), range(len(live))]:
            total = sum(weights[j] for j in node)
            for j in node:
                weights[j] /= total
        return weights


def read_tree(given: Any, criteria: Names) -> Tree:
    if given is None:
        return Tree()
    if not isinstance(given, Mapping):
        raise InputError(
            'tree must list what is under each node, such as ride = ["noise", "seats"].'
        )
    check_limit("nodes in a tree", len(given), MOST_NODES)
    for name in map(as_name, given):
        if name in criteria:
            raise InputError(f"tree.{name}: a criterion has this name. Give the node another.")
    names = Names("criterion or node", [*criteria.all, *given])
    children, parents = dict[str, tuple[str, ...]](), dict[str, str]()
    for name, listed in zip(names.all[len(criteria) :], given.values(), strict=True):
        with located(f"tree.{name}"):
            children[name] = tuple(names.all[names.find(c)] for c in checks.sequence("It", listed))
            if not children[name]:
                raise InputError("The node is empty. List its criteria, or remove it.")
            for child in children[name]:
                if child in parents:
                    raise InputError(
                        f"{child!r} is under {parents[child]!r} already, and would count twice. "
                        "List it once."
                    )
                parents[child] = name
    nodes: dict[str, tuple[int, ...]] = {}

    def leaves(name: str) -> tuple[int, ...]:
        if name not in children:
            return (criteria.find(name),)
        nodes[name] = ()
        nodes[name] = tuple(sorted(j for child in children[name] for j in leaves(child)))
        return nodes[name]

    for top in (name for name in children if name not in parents):
        leaves(top)
    for name in (name for name in children if name not in nodes):
        raise InputError(f"tree.{name}: it lies on or under a circle of nodes. Break the circle.")
    return Tree(nodes, children)
