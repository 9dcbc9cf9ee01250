"""Which rows of which scenarios the solver holds, with the basis that it ended on."""

from copy import copy

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.scenario.canon.conic_blocks import Shared
from surefoot.scenario.gate.screen import Margins, Screen
from surefoot.scenario.solve.cuts import Cuts
from surefoot.scenario.solve.unbounded import NONE
from surefoot.solvers.program import ConeProgram, Simplex

NOBODY = -1  # The group of a scenario that the solver does not see.


class WorkingSet:
    """The `cuts` are on the means of groups of a screen's scenarios; a group may be one scenario.

    `idle` counts the rounds in which each cut has had no multiplier.
    """

    def __init__(self, screen: Screen) -> None:
        self.screen, self.group = screen, np.full(len(screen.rows), NOBODY)
        self.cuts, self.idle = Cuts.every(screen.pieces, screen.rows[:0], NONE), np.zeros(0)
        self._cut_keys = self._group_keys = NONE
        self._serial = 0
        self._simplex: Simplex | None = None

    def simplex(self, shared: Shared, program: ConeProgram) -> Simplex | None:
        """The last one, moved on to the `program` of the `shared` part and these cuts."""
        if program.quadratic is not None or len(program.integer):
            return None
        rows = np.append(np.arange(-len(shared.form.cones), 0), self._cut_keys)
        columns = np.append(np.arange(-len(shared.cost), 0), self._group_keys)[: len(program.cost)]
        self._simplex = Simplex.following(self._simplex, program, rows, columns)
        return self._simplex

    def firsts(self) -> Ints:
        """The first member of each group."""
        inside, first = (
            np.flatnonzero(self.group >= 0),
            np.full(len(self.cuts.rows), len(self.group)),
        )
        np.minimum.at(first, self.group[inside], inside)
        return first

    def members(self, groups: Bools) -> Ints:
        return np.flatnonzero(np.append(groups, False)[self.group])

    def holds(self, scenarios: Ints, pieces: Ints) -> Bools:
        width, cuts = self.screen.pieces.width, self.cuts
        return np.isin(self.group[scenarios] * width + pieces, cuts.owner * width + cuts.piece)

    def add_worst(self, margins: Margins, levels: Floats) -> Ints:
        """Each piece in its worst scenario, if above its level there. Returns the new ones."""
        pieces = np.flatnonzero(margins.reaching(levels))
        scenarios, values = margins.worst(pieces)
        new = np.flatnonzero(values > levels[pieces])
        new = new[~self.holds(scenarios[new], pieces[new])]
        fresh = np.unique(scenarios[new][self.group[scenarios[new]] == NOBODY])
        self.add_groups(fresh, np.arange(len(fresh)))
        self.add_cuts(self.group[scenarios[new]], pieces[new])
        return pieces[new]

    def add_groups(self, scenarios: Ints, labels: Ints) -> None:
        """`labels` number the new groups from 0, without gaps."""
        if len(scenarios):
            self.group[scenarios] = len(self.cuts.rows) + labels
            means, counts = _means(self.screen.rows[scenarios], labels)
            self.cuts = self.cuts.with_scenarios(means, counts)
            self._group_keys = np.append(self._group_keys, self._keys(len(counts)))

    def add_cuts(self, groups: Ints, pieces: Ints) -> None:
        if len(pieces):
            self.cuts = self.cuts.with_cuts(self.screen.pieces, groups, pieces)
            self._cut_keys = np.append(self._cut_keys, self._keys(len(pieces)))
            self.idle = np.append(self.idle, np.zeros(len(pieces)))

    def keep(self, groups: Bools, cuts: Bools) -> None:
        self.cuts, self.idle = self.cuts.only(groups, cuts), self.idle[cuts]
        self._group_keys, self._cut_keys = self._group_keys[groups], self._cut_keys[cuts]
        self.group = np.append(np.where(groups, np.cumsum(groups) - 1, NOBODY), NOBODY)[self.group]

    def on(self, places: Ints) -> "WorkingSet":
        """A working set for those scenarios alone. It starts from the same basis."""
        other, cuts, group = copy(self), self.cuts, self.group[places]
        other.screen, other.group = Screen(self.screen.pieces, self.screen.rows[places]), group
        other._simplex = self._simplex and self._simplex.copy()
        left = np.bincount(group + 1, minlength=len(cuts.rows) + 1)[1:]
        whole, thinned = left == cuts.counts, (left > 0) & (left < cuts.counts)
        moving, renewed = other.members(thinned), thinned[cuts.owner]
        other.keep(whole, whole[cuts.owner])
        label = np.cumsum(thinned) - 1
        other.add_groups(moving, label[group[moving]])
        other.add_cuts(whole.sum() + label[cuts.owner[renewed]], cuts.piece[renewed])
        return other

    def _keys(self, count: int) -> Ints:
        self._serial += count
        return np.arange(self._serial - count, self._serial)


def _means(rows: Floats, labels: Ints) -> tuple[Floats, Ints]:
    """About the first of each label, so that a column in which all of them agree stays exact."""
    counts = np.bincount(labels)
    rows, starts = rows[np.argsort(labels, kind="stable")], np.cumsum(counts) - counts
    steps = np.add.reduceat(rows - np.repeat(rows[starts], counts, axis=0), starts)
    return rows[starts] + steps / counts[:, None], counts
