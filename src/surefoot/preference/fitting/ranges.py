"""The least and the greatest value of each weight, and of each marginal value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.blocks import Block, Section, Table, Text
from surefoot.core.charts import Curve, Marginals
from surefoot.core.errors import SolverError
from surefoot.core.result import frame
from surefoot.core.work import progress
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.fitting.lp import GAIN, above
from surefoot.preference.fitting.value_function import curve, curve_points, labelled, unwrapped
from surefoot.preference.results import Part
from surefoot.proof.clock import tick
from surefoot.proof.forms import Form, dense, pack
from surefoot.proof.prover import Cell
from surefoot.solvers.highs import LinearProgram
from surefoot.solvers.outcome import Status

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Ranges(Part):
    """[least, greatest] over the compatible models; an end may be approached but not reached.

    Attributes
    ----------
    weights : dict
        For each criterion.
    parameters : dict
        The weights and any other parameters, by JSON key and name.
    curves : tuple of Curve
        The band of each marginal value function.

    References
    ----------
    Jacquet-Lagrèze and Siskos, "Assessing a set of additive utility functions for multicriteria
    decision-making, the UTA method", European Journal of Operational Research 10 (1982).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> list(cars.ranges().weights)
    ['price', 'speed']
    """

    parameters: dict[str, dict[str, list[float]]]
    curves: tuple[Curve, ...]

    @property
    def weights(self) -> dict[str, list[float]]:
        return self.parameters["weights"]

    def to_dict(self) -> dict[str, Any]:
        marginals = {
            each.name: {
                "points": curve_points(each),
                "low": np.asarray(each.low).tolist(),
                "high": np.asarray(each.high).tolist(),
            }
            for each in self.curves
        }
        return {"ranges": unwrapped(self.parameters) | {"marginals": marginals}}

    def to_frame(self) -> "pd.DataFrame":
        """The least and the greatest value of each parameter."""
        labels, ends = zip(*labelled(self.parameters), strict=True)
        return frame(list(ends), index=list(labels), columns=["least", "greatest"])

    def describe(self) -> list[Section]:
        rows = [
            [label, *(round(e, 4) + 0.0 for e in ends)] for label, ends in labelled(self.parameters)
        ]
        blocks: list[Block] = [
            Text("The limits within which the statements keep each parameter."),
            Table(["Parameter", "Least", "Greatest"], rows),
        ]
        blocks += (
            [Marginals("The range of each marginal value", self.curves)] if self.curves else []
        )
        return [Section("Ranges of the weights", "evidence", blocks)]


class _Peaks:
    """The most that forms reach on a cell. Of coordinates that its rows treat alike, one serves."""

    def __init__(self, cell: Cell) -> None:
        space = cell.system.space
        packed = pack(each.form for each in [*space.rows, *cell.rows])
        edges = np.union1d(packed.places, [0, space.size])
        self._starts, self._known = edges[:-1], dict[bytes, float]()
        # The last gains that were solved for, their most, and the point that reached it.
        self._last: tuple[Floats, float, Floats] | None = None
        self._program = LinearProgram(np.zeros(len(self._starts)), 0, simplex_strategy=4)
        matrix = packed.dense(edges)
        self._program.add_rows(matrix[0], 1, 1)
        self._program.add_rows(matrix[1:], 0)

    def most(self, coefficients: Floats) -> float:
        gains = np.maximum.reduceat(coefficients, self._starts)
        if self._last:
            higher, most, x = self._last
            if (gains <= higher).all() and not (higher - gains) @ x:
                return most
        if (key := gains.tobytes()) not in self._known:
            tick()
            self._program.set_cost(-gains)
            outcome = self._program.solve()
            if outcome.status is not Status.OPTIMAL:
                raise SolverError("The compatible set is too thin to find the ranges in.")
            self._known[key] = 0.0 - outcome.objective
            self._last = gains, self._known[key], outcome.x
        return self._known[key]


def ranges(compatible: CompatibleSet) -> Ranges:
    prover, shapes = compatible.prover, compatible.model.shapes
    assert prover.cell is not None and prover.relaxation is not None
    cells = [_Peaks(prover.cell)]
    outer = cells[0] if prover.convex else _Peaks(prover.relaxation)

    def most(form: Form) -> float:
        [coefficients] = dense([form], prover.space.size)
        ceiling, best = outer.most(coefficients), -np.inf
        for peaks in reversed(cells):
            if (best := max(best, peaks.most(coefficients))) >= ceiling - GAIN:
                return best
        while cell := prover.find(above(prover.space, [form], best + GAIN * max(1, abs(best)))):
            cells.append(_Peaks(cell))
            best = max(best + GAIN, cells[-1].most(coefficients))
        return best

    total = sum(map(len, compatible.parameters.values())) + sum(len(s.points) for s in shapes)
    with progress("Ranges of the weights", 2 * total) as advance:

        def ends(forms: Sequence[Form]) -> Floats:
            found = np.zeros((2, len(forms)))
            for side, sign in enumerate((-1, 1)):
                # Along a curve the objectives then fall, and one optimum often serves many.
                found[side, ::-sign] = [sign * most(form * sign) + 0.0 for form in forms[::-sign]]
                advance(len(forms))
            return found

        parameters = {
            key: dict(zip(own, ends(list(own.values())).T.tolist(), strict=True))
            for key, own in compatible.parameters.items()
            if key != "moebius"
        }
        bands = [ends(shape.forms) for shape in shapes]
    curves = (curve(compatible, j, low=low, high=high) for j, (low, high) in enumerate(bands))
    return Ranges(parameters, tuple(curves))
