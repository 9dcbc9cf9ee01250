"""Groups of rows that can be switched on and off: which hold together, and where."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import check_limit
from surefoot.proof import simplex
from surefoot.proof.clock import tick
from surefoot.proof.exact import ExactTableau
from surefoot.proof.forms import PRIME, Form, Packed, images, pack
from surefoot.proof.logic import Row, Space

MOST_ENTRIES = 20_000_000


class Point(NamedTuple):
    """A point up to scale: floats over residues, then a spare column; and its total error."""

    x: Floats
    error: float

    def values(self, forms: Packed) -> tuple[Floats, float]:
        """The forms' values over their residues, and how far two equal values can lie apart."""
        values, x = np.empty((2, forms.size)), self.x.copy()
        simplex.evaluate(forms, x, values, float(PRIME))
        return values, peak(forms) * (simplex.SAFETY * self.error + simplex.RESIDUAL * x[0, -1])


def peak(forms: Packed) -> float:
    return 2 * float(np.abs(forms.levels[0]).max(initial=0))


class Growth(NamedTuple):
    """The groups that were passed over, each first in a core: groups that cannot all hold.

    `point` satisfies all the other groups, and is None where a hard group could not be held.
    """

    cores: list[list[int]]
    point: Point | None


class System:
    """Group 0 is the space's own rows. Coordinates that all rows treat alike share a column."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.rows: list[Row] = []
        self.starts, self.owners = np.zeros(1, np.int64), np.zeros(0, np.int64)
        self.edges = np.array([0, space.size])
        self._floors = space.floors.tolist()
        self.state = simplex.empty(float(PRIME))
        # Whether `state` is a checked vertex of the groups that the last `grow` held.
        self.trusted = False
        self._append([space.rows])

    @property
    def groups(self) -> int:
        return len(self.starts) - 1

    def dense(self) -> Floats:
        """Layers x rows x columns, with the constants last."""
        forms, columns = self.state.forms, np.arange(len(self.edges))
        layers = [forms.dense(columns, layer) for layer in range(2)]
        return np.concatenate([layers, self.state.rows[:, 0, :-1, None]], axis=2)

    def extended(self, groups: Sequence[Sequence[Row]]) -> "System":
        """A copy with further groups, which starts from the present basis."""
        system = copy(self)
        system._append(groups)
        return system

    def grow(self, hard: Sequence[int], soft: Sequence[int] = ()) -> Growth:
        """Hold the space's rows, all `hard` groups, and each `soft` one in turn that then can."""
        order = np.array([0, *hard, *soft])
        for _ in range(2):
            if growth := self._grow_quickly(order, 1 + len(hard)):
                self.trusted = growth.point is not None
                return growth
            simplex.refresh(self.state, False)
        self.trusted = False
        return self._grow_exactly(order.tolist(), 1 + len(hard))

    def _append(self, groups: Sequence[Sequence[Row]]) -> None:
        rows = [each for group in groups for each in group]
        sizes = np.array([len(group) for group in groups], np.int64)
        self.owners = np.concatenate(
            [self.owners, self.groups + np.arange(len(sizes)).repeat(sizes)]
        )
        self.starts = np.concatenate([self.starts, len(self.rows) + sizes.cumsum()])
        self.rows = self.rows + rows
        forms, constants = [], np.empty((2, len(rows)))
        for r, (form, strict) in enumerate(rows):
            scale = max(map(abs, form.plateaus()[1]), default=1)
            forms.append(Form(form.steps, scale))
            constant = form.weigh(self._floors) - strict * scale
            (constants[0, r],), (constants[1, r],) = images([constant], scale)
        packed = pack(forms)
        before, self.edges = self.edges, np.union1d(self.edges, packed.places)
        check_limit(
            "pairs of an inequality and a parameter that it tells apart",
            len(self.rows) * len(self.edges),
            MOST_ENTRIES,
        )
        self.state = simplex.extend(self.state, before, self.edges, packed, constants)
        self.trusted = False

    def _grow_quickly(self, order: Ints, hard: int) -> Growth | None:
        status, place = simplex.PAUSED, 0
        cores: list[list[int]] = []
        while status == simplex.PAUSED:
            tick()
            status, place, flat = simplex.grow(
                self.state, self.starts, self.owners, order, hard, place
            )
            start = 0
            while start < len(flat):
                stop = flat.index(-1, start)
                cores.append(list(dict.fromkeys(flat[start:stop])))
                start = stop + 1
        if status != simplex.REACHED:
            return Growth(cores, None) if status == simplex.TOP else None
        merged = np.empty((2, len(self.state.nonbasic)))
        if (error := simplex.vertex(self.state, merged)) < 0:
            return None
        x = np.zeros((2, self.space.size + 1))
        x[:, :-1] = self.space.positive
        used = slice(1, self.state.width[0])
        x[:, self.edges[self.state.loaded[used]]] += merged[:, used]
        return Growth(cores, Point(x, error))

    def _grow_exactly(self, order: list[int], hard: int) -> Growth:
        groups = [self.rows[self.starts[group] : self.starts[group + 1]] for group in order]
        owners = [group for group, rows in zip(order, groups, strict=True) for _ in rows]
        tableau = ExactTableau(self.space, [each for rows in groups for each in rows])
        cores, start = [], 0
        for place, (group, rows) in enumerate(zip(order, groups, strict=True)):
            if (used := tableau.hold(range(start, start := start + len(rows)))) is not None:
                cores.append(list(dict.fromkeys([group, *(owners[r] for r in used)])))
                if place < hard:
                    return Growth(cores, None)
        x = [*tableau.point(), 0]
        total = sum(x)
        layers = [[each / total for each in x], [each % PRIME for each in x]]
        return Growth(cores, Point(np.array(layers, float), 0.0))
