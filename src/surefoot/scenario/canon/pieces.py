"""The affine rows of a scenario that has very many, taken a few at a time."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.problem_data import Form
from surefoot.scenario.canon.rewrite import nodes
from surefoot.scenario.canon.tapes.atom_rules import REARRANGING
from surefoot.scenario.canon.tapes.tape import Tape
from surefoot.solvers.cones import inequalities

_LINEAR = {*REARRANGING, "AddExpression", "NegExpression", "Sum", "cumsum", "Trace"}
_PRODUCTS = {"MulExpression", "multiply", "kron", "conv", "convolve"}
_MOST_SECTIONS, _CHUNK_CELLS = 8, 2_000_000
_LEAST_PASSES, _MOST_PASSES, _SAMPLE_ENTRIES = 4, 32, 300


class Pieces:
    """The entries of affine `margins` in `size` variables, which `tape` evaluates.

    `tape_of` makes a tape of some of them, and keeps it under a key.
    """

    def __init__(
        self,
        margins: Sequence[Any],
        tape: Tape,
        tape_of: Callable[[Any, Sequence[Any]], Tape],
        size: int,
    ) -> None:
        self._margins, self._tape_of, self._size = margins, tape_of, size
        self.tape, self.width = tape, tape.width

    @cached_property
    def affine_in_data(self) -> bool:
        """If so, the rows of a mean of scenarios are the mean of their rows."""
        return all(map(_keeps_affine, nodes(self._margins)))

    @cached_property
    def _sections(self) -> list[tuple[int, Tape]]:
        """Tapes of a few constraints each, with their first rows. A gradient needs just one."""
        runs = np.array_split(range(len(self._margins)), min(len(self._margins), _MOST_SECTIONS))
        starts = np.cumsum([0, *(each.size for each in self._margins)])
        sections = {int(starts[run[0]]): [self._margins[at] for at in run] for run in runs}
        if len(sections) == 1:
            return [(0, self.tape)]
        return [(start, self._tape_of(start, some)) for start, some in sections.items()]

    def chosen(self, x: Floats, rows: Floats, pieces: Ints) -> tuple[Floats, Floats]:
        """The value and the gradient of one of the `pieces` in each scenario."""
        values, gradients = np.empty(len(rows)), np.empty((len(rows), len(x)))
        for start, tape in self._sections:
            if len(at := np.flatnonzero((pieces >= start) & (pieces < start + tape.width))):
                values[at], gradients[at] = tape.chosen(x, rows[at], pieces[at] - start)
        return values, gradients

    def inequalities(self, rows: Floats, pieces: Ints) -> tuple[sparse.csr_array, Floats]:
        """The matrix and the limits that keep one of the `pieces` at most 0 in each scenario."""
        zero, length = np.zeros(self._size), _CHUNK_CELLS // self._size + 1
        matrices, limits = [], []
        for start in range(0, max(len(rows), 1), length):
            chunk = slice(start, start + length)
            values, gradients = self.chosen(zero, rows[chunk], pieces[chunk])
            cells = np.flatnonzero(gradients != 0)
            ends = np.searchsorted(cells, self._size * np.arange(len(values) + 1))
            entries = (gradients.ravel()[cells], cells % self._size, ends)
            matrices.append(sparse.csr_array(entries, gradients.shape))
            limits.append(-values)
        matrix = matrices[0] if len(matrices) == 1 else sparse.vstack(matrices, "csr")
        return matrix, np.concatenate(limits)


class RowSample:
    """Some `pieces` that between them hold every variable, to stand for all in choosing units.

    Rows with no variable in common share a pass of the tape (Curtis, Powell and Reid).
    """

    def __init__(self, tape: Tape, size: int, typical: Floats) -> None:
        self._tape, self._size = tape, size
        pattern = _pattern(tape, size, typical)
        colours = _colours(pattern)
        # A form refuses a row with a missing number, so all such rows are in it.
        colours[~(tape.values(np.zeros(size), typical[:1])[0] < np.inf)] = 0
        self.pieces = np.flatnonzero(colours >= 0)
        self._seeds = 1.0 * (colours == np.arange(colours.max() + 1)[:, None])
        # The last column is the violation.
        self._row, self._column = np.nonzero(
            np.pad(pattern[self.pieces], ((0, 0), (0, 1)), constant_values=True)
        )
        self._colour = colours[self.pieces][self._row]

    def form(self, rows: Floats) -> Form:
        zero, passes = np.zeros(self._size), len(self._seeds)
        seeds = np.tile(self._seeds, (len(rows), 1))
        sums = self._tape.weighted(zero, np.repeat(rows, passes, axis=0), seeds)
        sums = np.pad(sums, ((0, 0), (0, 1)), constant_values=-1.0).reshape(len(rows), passes, -1)
        values, limits = sums[:, self._colour, self._column], -self._tape.values(zero, rows)
        cones = inequalities(len(self.pieces))
        return Form(self._row, self._column, values, limits[:, self.pieces], cones, 1)


def _pattern(tape: Tape, size: int, typical: Floats) -> Bools:
    """The variables in each row: those that move it in a scenario without zeros of its own."""
    blend = (1.5 + np.cos(np.arange(len(typical)) ** 2))[None]
    scenario = blend @ typical / blend.sum()
    base, length = tape.values(np.zeros(size), scenario), _CHUNK_CELLS // max(size, tape.width) + 1
    columns = []
    for start in range(0, size, length):
        steps = tol.LARGEST_ENTRY * np.eye(min(length, size - start), size, start)
        moved = tape.values(steps, np.repeat(scenario, len(steps), axis=0))
        with np.errstate(invalid="ignore"):
            columns.append(np.abs(moved - base) > np.abs(base))
    return np.vstack(columns).T


def _colours(pattern: Bools) -> Ints:
    """The pass that takes each row, or -1."""
    masks = [int.from_bytes(each.tobytes()) for each in np.packbits(pattern, axis=1)]
    colours, passes, covered, entries = np.full(len(masks), -1), list[int](), 0, 0
    for row in np.argsort(np.cos(np.arange(len(masks)) ** 2)).tolist():
        mask = masks[row]
        colour = next((at for at, used in enumerate(passes) if not used & mask), len(passes))
        if colour == len(passes):
            wanted = _MOST_PASSES if entries < _SAMPLE_ENTRIES else _LEAST_PASSES
            if colour >= wanted and not mask & ~covered:
                continue
            passes.append(0)
        passes[colour] |= mask
        colours[row], covered, entries = colour, covered | mask, entries + mask.bit_count()
    return colours


def _keeps_affine(node: Any) -> bool:
    """Whether it is affine in the data if its arguments are."""
    name, with_data = type(node).__name__, [bool(each.parameters()) for each in node.args]
    if name in _PRODUCTS:
        return not all(with_data)
    return name in _LINEAR or not any(with_data[name == "DivExpression" :])
