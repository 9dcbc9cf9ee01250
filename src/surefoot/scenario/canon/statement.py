"""A scenario program before it has data or constants."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from surefoot.scenario.canon.averages import Average, averages_in
from surefoot.scenario.canon.identity import IdFloor


@dataclass(frozen=True, eq=False)
class Statement:
    """The program as the user wrote it.

    `groups` has the name of each uncertain constraint's group, if they have names. Where the user
    wrote no uncertain constraint, those here are `implied`: counted, but held only to a risk.
    `named` holds each constraint that has a name, certain or not.
    """

    objective: Any
    uncertain: tuple[Any, ...]
    certain: tuple[Any, ...]
    recourse: tuple[Any, ...]
    groups: tuple[str, ...] = ()
    implied: bool = False
    named: Mapping[str, Any] = field(default_factory=dict)
    ids: IdFloor = field(default_factory=IdFloor)

    @cached_property
    def averages(self) -> list[Average]:
        return averages_in([self.objective, *self.certain])

    def leaves(self, kind: str) -> list[Any]:
        """The distinct "variables" or "parameters", in reading order."""
        return list(self._leaves[kind])

    @cached_property
    def _leaves(self) -> dict[str, list[Any]]:
        items = (self.objective, *self.uncertain, *self.certain)
        items += tuple(part for each in self.averages for part in each.parts)
        return {
            kind: list({e.id: e for item in items for e in getattr(item, kind)()}.values())
            for kind in ("variables", "parameters")
        }
