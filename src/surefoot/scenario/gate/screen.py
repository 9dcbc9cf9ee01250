"""Many rows in many scenarios, at the cost of one matrix product on the rows that can bind.

At a fixed decision, rows that are affine in the data are known from their values in a few made-up
scenarios. Their slopes also bound each row over all the scenarios, which clears most rows at once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.work import checkpoint
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.pieces import Pieces
from surefoot.scenario.data.source import evenly
from surefoot.scenario.data.spread import typical_size
from surefoot.scenario.gate.tolerance import Tolerance

_MOST_FIELDS = 256  # With more numbers in a scenario, the tape is quicker than the product.
_BLOCK_CELLS = 200_000  # Keeps a block in the processor's cache.


class Screen:
    """A table of scenarios, made ready to be held against many decisions."""

    def __init__(self, pieces: Pieces, rows: Floats) -> None:
        self.pieces, self.rows, fields = pieces, rows, rows.shape[1]
        self.by_slopes = pieces.affine_in_data and fields <= min(_MOST_FIELDS, len(rows) // 2)
        if not self.by_slopes:
            return
        centre = np.median(rows[evenly(len(rows), 33)], axis=0)
        # A column for each scenario: its steps from the centre, of at most 1, and then a 1.
        self.steps = np.ones((fields + 1, len(rows)))
        steps = np.subtract(rows.T, centre[:, None], out=self.steps[:-1])
        reach = np.maximum(steps.max(axis=1), -steps.min(axis=1))
        self.probes = centre + np.eye(fields + 1, fields) * reach
        reach = self.probes.diagonal() - centre
        steps /= np.where(reach > 0, reach, 1)[:, None]
        self.radius = float(np.sqrt(np.einsum("ij,ij->j", steps, steps).max()))

    def at(self, x: Floats) -> "Margins":
        if not self.by_slopes:
            return Margins(self, x, None)
        values = self.pieces.tape.values(x, self.probes)
        with np.errstate(invalid="ignore"):
            values[:-1] -= values[-1]
        # A row with an infinite limit has no slope.
        return Margins(self, x, np.nan_to_num(values.T, copy=False, neginf=-tol.NO_LIMIT))


@dataclass(frozen=True, eq=False)
class Margins:
    """Every piece in every scenario at x. `slopes` has a row for each piece, if the screen can."""

    screen: Screen
    x: Floats
    slopes: Floats | None

    @cached_property
    def swing(self) -> Floats:
        """The most by which each piece differs from its value at the centre."""
        if self.slopes is None:
            return np.full(len(self.screen.pieces.entries), np.inf)
        slopes = np.abs(self.slopes[:, :-1])
        ball = self.screen.radius * np.sqrt(np.einsum("ij,ij->i", slopes, slopes))
        return np.asarray(np.minimum(ball, slopes.sum(axis=1)))

    @property
    def clearly(self) -> Floats | None:
        """For each piece, a value that is more than rounding in all but contrived programs."""
        if self.slopes is None or not (usual := typical_size(self.swing[:, None])[0]):
            return None
        return np.asarray(tol.SCREEN_SHARE * (self.swing + usual))

    def reaching(self, levels: Floats) -> Bools:
        """The pieces that may exceed their `levels` in some scenario."""
        return np.asarray(self.swing + (0 if self.slopes is None else self.slopes[:, -1]) > levels)

    def blocks(self, pieces: Ints) -> Iterator[tuple[slice, Floats]]:
        """Runs of scenarios with their values: a row for each of the `pieces`."""
        screen, slopes = self.screen, None if self.slopes is None else self.slopes[pieces]
        length = _BLOCK_CELLS // max(len(pieces), 1) + 16
        for start in range(0, len(screen.rows) if len(pieces) else 0, length):
            checkpoint()
            run = slice(start, start + length)
            if slopes is None:
                yield run, screen.pieces.tape.values(self.x, screen.rows[run]).T[pieces]
            else:
                yield run, slopes @ screen.steps[:, run]

    def worst(self, pieces: Ints) -> tuple[Ints, Floats]:
        """The scenario in which each of the `pieces` is largest, and its value there."""
        scenarios, most = np.zeros(len(pieces), np.int64), np.full(len(pieces), -np.inf)
        for run, values in self.blocks(pieces):
            at = values.argmax(axis=1)
            top = values[np.arange(len(pieces)), at]
            scenarios, most = np.where(top > most, run.start + at, scenarios), np.maximum(top, most)
        return scenarios, most

    def scores(self, tolerance: Tolerance) -> Floats:
        """Each scenario's worst row in tolerances, of the rows that can come near and that vary."""
        threshold = tolerance.threshold[self.screen.pieces.entries]
        pieces = np.flatnonzero(self.reaching(self._near(threshold, self.swing)))
        scores = np.full(len(self.screen.rows), -np.inf)
        for run, values in self.blocks(pieces):
            with np.errstate(over="ignore"):
                scores[run] = (values / threshold[pieces, None]).max(axis=0)
        return scores

    def stays_flat(self, other: "Margins") -> Bools:
        """The pieces that have one value in all the scenarios, here and at the `other` decision."""
        if self.slopes is None or other.slopes is None:
            return np.zeros(len(self.swing), bool)
        return np.asarray((self.swing == 0) & (self.slopes == other.slopes).all(axis=1))

    def suspects(self, tolerance: Tolerance) -> Ints:
        """The scenarios that may be near the boundary or past it, which only the tape can settle.

        A row that is the same in every scenario, and is not violated, makes none a suspect.
        """
        if self.slopes is None:
            return np.arange(len(self.screen.rows))
        threshold = tolerance.threshold[self.screen.pieces.entries]
        error = tol.SCREEN_SHARE * self.swing + tol.NEAR * self.slopes.shape[1] * threshold
        pieces = np.flatnonzero(self.reaching(self._near(threshold, error)))
        near = np.zeros(len(self.screen.rows), bool)
        for run, values in self.blocks(pieces):
            near[run] = ~(values < -error[pieces, None]).all(axis=0)
        return np.flatnonzero(near)

    def _near(self, threshold: Floats, room: Floats) -> Floats:
        """The level at which a row matters: within `room` of 0, or violated if it does not vary."""
        return np.where(self.swing <= threshold / 4, threshold / 2, -room)
