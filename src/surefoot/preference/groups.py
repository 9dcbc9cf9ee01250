"""What the members of a group agree on, and where they conflict."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.core.arrays import Bools
from surefoot.core.blocks import (
    Block,
    Bullets,
    Percent,
    Section,
    Table,
    Text,
    listed,
    sampled_share,
)
from surefoot.core.result import frame
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.findings import Findings
from surefoot.preference.results import Lead, frozen, named
from surefoot.preference.robust.assignments import Classes
from surefoot.preference.robust.conflicts import Subsets, minimal_conflicts
from surefoot.preference.robust.relations import Relations

if TYPE_CHECKING:
    import pandas as pd

    from surefoot.preference.advice.compromise import ClassCompromise, Compromise

COMMON = "everyone"


@dataclass(frozen=True)
class Agreement:
    """`agreement` is 1 where two members pull the same way, 0.5 if unrelated, and 0 if opposed.

    It is None where one has said nothing of their own, or no recommendation was worked out.
    `shared` is the share of the certainties of either that both hold, and `compatible` says that
    one model fits both.
    """

    members: tuple[str, str]
    compatible: bool
    agreement: float | None
    shared: float


@dataclass(frozen=True, eq=False, repr=False)
class Group(Lead):
    """What the members of a group agree on, and where they conflict.

    Attributes
    ----------
    recommendation : Compromise, ClassCompromise or None
        None where that part was not worked out.
    tables : dict of ndarray
        What is necessary and possible, for all and for some, each as `names` x `columns`.
    conflicts : tuple
        Minimal lists of (member, statement) that no one model meets.
    agreements : tuple of Agreement
        One for each two members.
    members, pooled
        The `Findings` of each member, and of all their statements together.

    References
    ----------
    Greco, Kadziński, Mousseau and Słowiński, "Robust ordinal regression for multiple criteria group
    decision: UTA-GMS-GROUP and UTADIS-GMS-GROUP", Decision Support Systems 52 (2012).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> members = {"ann": ["B > A > C"], "bo": ["B > C > A"]}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, members=members)
    >>> cars.group().conflicts
    ((('ann', 'B > A > C'), ('bo', 'B > C > A')),)
    """

    names: tuple[str, ...]
    columns: tuple[str, ...]
    sorting: bool
    tables: dict[str, Bools]
    conflicts: tuple[tuple[tuple[str, str], ...], ...]
    agreements: tuple[Agreement, ...]
    members: Mapping[str, Findings]
    pooled: Findings
    recommendation: "Compromise | ClassCompromise | None"

    @property
    def warnings(self) -> tuple[str, ...]:
        everyone = {**self.members, "Pooled statements": self.pooled}
        return tuple(f"{name}: {each}" for name, own in everyone.items() for each in own.warnings)

    def to_dict(self) -> dict[str, Any]:
        group = {key: named(self.names, self.columns, own) for key, own in self.tables.items()}
        advice = self.recommendation.to_dict() if self.recommendation else {}
        return {
            "group": advice
            | group
            | {
                "conflicts": [[text for _, text in each] for each in self.conflicts],
                "conflict_members": [[member for member, _ in each] for each in self.conflicts],
                "agreement": [vars(a) | {"members": list(a.members)} for a in self.agreements],
                "pooled": self.pooled.to_dict(),
            },
            "members": {name: own.to_dict() for name, own in self.members.items()},
        }

    def to_frame(self) -> "pd.DataFrame":
        """The strongest of the four results that holds in each cell."""
        words = [key.replace("_", " ") for key in self.tables]
        cells = np.select(list(self.tables.values()), words, "impossible")
        return frame(cells, index=list(self.names), columns=list(self.columns))

    def headline(self) -> str:
        if self.recommendation:
            return self.recommendation.headline()
        if self.conflicts:
            return "No one model fits all members: their statements conflict."
        return (
            f"One model can fit all members. With their statements pooled: {self.pooled.headline()}"
        )

    def lead(self) -> list[Block]:
        return self.recommendation.lead() if self.recommendation else super().lead()

    def details(self) -> list[Section]:
        keys = ["necessary_for_all", "necessary_for_some"] + ["possible_for_all"] * self.sorting
        others = np.ones((1, 1), bool) if self.sorting else ~np.eye(len(self.names), dtype=bool)
        lists = [named(self.names, self.columns, self.tables[key] & others) for key in keys]
        order = sorted(self.names, key=lambda name: [-len(own[name]) for own in lists[:2]])
        what = (
            "The classes that each alternative is proved to have"
            if self.sorting
            else "Those that each alternative is proved at least as good as"
        )
        proved: list[Block] = [
            Text(f"{what}: for every member, and for at least one."),
            Table(
                ["Alternative", *(key.replace("_", " ").capitalize() for key in keys)],
                [[name, *(listed(own[name], 4) or "none" for own in lists)] for name in order],
            ),
        ]
        blocks: list[Block] = [
            Bullets([f"{name}: {own.headline()}" for name, own in self.members.items()])
        ]
        if self.agreements:
            rows = [
                [
                    " and ".join(each.members),
                    "yes" if each.compatible else "no",
                    None
                    if each.agreement is None
                    else Percent(each.agreement, f"{each.agreement:.0%}"),
                    sampled_share(each.shared, each.shared in (0, 1)),
                ]
                for each in self.agreements
            ]
            heads = ["Members", "One model fits both", "Agreement", "Certainties shared"]
            key = (
                "Agreement is 100% where two members' own statements pull the result the same way, "
                "50% where they are unrelated, and 0% where they are opposed. A certainty is "
                "shared where both prove the same."
            )
            blocks += [Text(key), Table(heads, rows)]
        if self.conflicts:
            lines = ["; ".join(f"{text} ({who})" for who, text in own) for own in self.conflicts]
            blocks += [Text("No model fits all the statements on any one line:"), Bullets(lines)]
        return [
            Section("The group", "certainty", blocks),
            Section("What is proved for the members", "certainty", proved),
        ]


def group(
    pooled: CompatibleSet,
    owners: list[str | None],
    members: Mapping[str, Findings],
    together: Findings,
    common: Findings,
    seed: int,
) -> Group:
    """`owners` gives the member behind each pooled statement, or None for a common one."""
    own: list[Classes | Relations] = [
        each.parts["classes"] if pooled.classes else each.parts["relations"]
        for each in members.values()
    ]
    necessary = np.array([each.is_necessary for each in own])
    possible = np.array([each.is_possible for each in own])
    tables = {
        "necessary_for_all": necessary.all(axis=0),
        "necessary_for_some": necessary.any(axis=0),
        "possible_for_all": possible.all(axis=0),
        "possible_for_some": possible.any(axis=0),
    }
    subsets = Subsets(pooled.prover)
    # Every alternative is as good as itself, which is no sign of agreement.
    counted = np.ones(necessary.shape[1:], bool)
    counted &= ~np.eye(len(counted), dtype=bool) if not pooled.classes else True
    certain = (necessary.astype(np.int8) - ~possible)[:, counted]
    agreements = []
    advice = {name: own.parts.get("recommendation") for name, own in members.items()}
    recommendation, concord = _advised(pooled, common.parts.get("recommendation"), advice, seed)
    for (i, first), (k, second) in combinations(enumerate(members), 2):
        both = [place for place, owner in enumerate(owners) if owner in (None, first, second)]
        joint, either = certain[i] * certain[k], ((certain[i] != 0) | (certain[k] != 0)).sum()
        agreements.append(
            Agreement(
                (first, second),
                subsets.core(both) is None,
                concord(first, second),
                float((joint > 0).sum() / either) if either else 1.0,
            )
        )
    conflicts = tuple(
        tuple((owners[k] or COMMON, pooled.texts[k]) for k in each)
        for each in minimal_conflicts(subsets)[0]
    )
    return Group(
        own[0].names,
        pooled.classes.all if pooled.classes else pooled.names,
        bool(pooled.classes),
        {key: frozen(np.asarray(table)) for key, table in tables.items()},
        conflicts,
        tuple(agreements),
        members,
        together,
        recommendation,
    )


def _advised(
    compatible: CompatibleSet, common: Any, members: Mapping[str, Any], seed: int
) -> tuple["Compromise | ClassCompromise | None", Callable[[str, str], float | None]]:
    """The group's recommendation and two members' agreement, where all have their own advice."""
    if not all(members.values()):
        return None, lambda first, second: None
    from surefoot.preference.advice.compromise import class_compromise, compromise, concord

    names = compatible.names
    found = (
        class_compromise(names, members) if compatible.rule else compromise(names, members, seed)
    )
    return found, lambda first, second: common and concord(common, members[first], members[second])
