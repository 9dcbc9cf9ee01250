"""Many rows in many scenarios, at the cost of one matrix product on the rows that can bind.

At a fixed decision, rows that are affine in the data are known from their values in a few made-up
scenarios. Their slopes also bound each row over all the scenarios, which clears most rows at once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.work import checkpoint
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.pieces import Pieces
from surefoot.scenario.data.source import evenly
from surefoot.scenario.data.spread import typical_size
from surefoot.scenario.gate.tolerance import Tolerance

_MOST_FIELDS = 256  # With more numbers in a scenario, the tape is quicker than the product.
_SPARSE = 20  # A sparse product pays where fewer than one slope in so many is not 0.
_BLOCK_CELLS = 100_000


class Screen:
    """A table of scenarios, made ready to be held against many decisions."""

    def __init__(self, pieces: Pieces, rows: Floats) -> None:
        self.pieces, self.rows, fields = pieces, rows, rows.shape[1]
        self.by_slopes = pieces.affine_in_data and fields <= min(_MOST_FIELDS, len(rows) // 2)
        if not self.by_slopes:
            return
        self.centre = centre = np.median(rows[evenly(len(rows), 33)], axis=0)
        reach = np.maximum(rows.max(axis=0) - centre, centre - rows.min(axis=0))
        self._probes = centre + np.eye(fields + 1, fields) * reach
        reach = self._probes.diagonal() - centre
        self.reach = np.where(reach > 0, reach, 1)
        lengths = (
            np.square((rows[run] - centre) / self.reach) @ np.ones(fields) for run in self.runs(0)
        )
        self.radius = float(np.sqrt(max(each.max() for each in lengths)))

    def runs(self, width: int) -> Iterator[slice]:
        """Of scenarios, few enough for so many values of each to stay in the processor's cache."""
        length = _BLOCK_CELLS // max(width, self.rows.shape[1]) + 16
        return (slice(start, start + length) for start in range(0, len(self.rows), length))

    def at(self, x: Floats) -> "Margins":
        if not self.by_slopes:
            return Margins(self, x, None)
        values = self.pieces.tape.values(x, self._probes)
        with np.errstate(invalid="ignore"):
            values[:-1] -= values[-1]
        # A row with an infinite limit has no slope.
        return Margins(self, x, np.nan_to_num(values.T, copy=False, neginf=-tol.NO_LIMIT))


@dataclass(frozen=True, eq=False)
class Margins:
    """Every piece in every scenario at x.

    `slopes`, if the screen can give them, has a row for each piece: its change over the `reach` of
    each number in a scenario, and last its value at the `centre`.
    """

    screen: Screen
    x: Floats
    slopes: Floats | None

    @cached_property
    def swing(self) -> Floats:
        """The most by which each piece differs from its value at the centre."""
        if self.slopes is None:
            return np.full(self.screen.pieces.width, np.inf)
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
        screen, slopes = self.screen, None
        if self.slopes is not None:
            slopes = self.slopes[pieces] / np.append(screen.reach, 1)
            slopes = (
                sparse.csr_array(slopes)
                if _SPARSE * np.count_nonzero(slopes) < slopes.size
                else slopes
            )
        for run in screen.runs(len(pieces)) if len(pieces) else ():
            checkpoint()
            if slopes is None:
                yield run, screen.pieces.tape.values(self.x, screen.rows[run]).T[pieces]
                continue
            steps = np.ones((slopes.shape[1], len(rows := screen.rows[run])))
            np.subtract(rows.T, screen.centre[:, None], out=steps[:-1])
            yield run, slopes @ steps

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
        threshold = tolerance.threshold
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
        threshold = tolerance.threshold
        error = tol.SCREEN_SHARE * self.swing + tol.NEAR * self.slopes.shape[1] * threshold
        pieces = np.flatnonzero(self.reaching(self._near(threshold, error)))
        near = np.zeros(len(self.screen.rows), bool)
        for run, values in self.blocks(pieces):
            near[run] = ~(values < -error[pieces, None]).all(axis=0)
        return np.flatnonzero(near)

    def _near(self, threshold: Floats, room: Floats) -> Floats:
        """The level at which a row matters: within `room` of 0, or violated if it does not vary."""
        return np.where(self.swing <= threshold / 4, threshold / 2, -room)
