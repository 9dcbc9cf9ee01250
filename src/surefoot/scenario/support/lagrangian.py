"""A program as smooth functions of the decision: values, gradients and Hessian at a point."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.model import Model
from surefoot.scenario.canon.tapes.tape import Tape
from surefoot.scenario.data.source import evenly
from surefoot.scenario.numerics.hessian import hessian
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.unbounded import NONE

ZERO = -1  # The option of a scenario that pays nothing, beside the entries of its margins.
_MOST_SIZE, _MOST_CELLS = 250, 1_000_000  # All matrices here are dense.
_MOST_CURVED = 400  # Violated scenarios whose curvature stands for that of all.
_NOTHING = np.zeros((1, 0))


class Common:
    """The cost as entry 0, and then the certain constraints: at most 0, or `equal` to it."""

    def __init__(self, model: Model) -> None:
        parts = [part for part, _ in model.common_parts]
        self.equal, self._size = model.equal, model.layout.size
        self.curved = np.repeat([not part.is_affine() for part in parts], [p.size for p in parts])
        self._whole, self.tape = model.common, model.curved_common

    @staticmethod
    def of(model: Model) -> "Common | None":
        """None unless the whole program is differentiable, and is small enough."""
        size, measure = model.layout.size, model.measure
        height = sum(each.size for each in model.shared)
        if size > _MOST_SIZE or height * (height + size) > _MOST_CELLS or len(model.layout.integer):
            return None
        if (
            measure is None
            or not model.convex
            or not all(part.is_convex() for part, _ in model.common_parts)
        ):
            return None
        common = Common(model)
        tapes = (measure, model.common)
        return common if all(t.differentiable and not t.has_domain for t in tapes) else None

    @cached_property
    def affine(self) -> tuple[Floats, Floats]:
        """The value at 0 and the subgradient of each entry, or zeros where it is curved."""
        values, subgradients = np.zeros(len(self.equal)), np.zeros((len(self.equal), self._size))
        flat = np.flatnonzero(~self.curved)
        at_zero = self._whole.chosen(np.zeros(self._size), np.zeros((len(flat), 0)), flat)
        values[flat], subgradients[flat] = at_zero
        return values, subgradients

    def values(self, x: Floats) -> Floats:
        return np.asarray(self._whole.values(x, _NOTHING)[0])

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        """The value and the subgradient of each entry."""
        values, subgradients = self.affine
        values = values + subgradients @ x
        if self.tape.width:
            subgradients = subgradients.copy()
            values[self.curved], subgradients[self.curved] = (
                each[0] for each in self.tape.tangents(x, _NOTHING)
            )
        return values, subgradients


@dataclass(frozen=True, eq=False)
class Linearisation:
    """The objective's gradient, with the size of the `terms` in it; the rows' tangents."""

    gradient: Floats
    terms: Floats
    values: Floats
    subgradients: Floats


@dataclass(frozen=True, eq=False)
class ActiveSet:
    """The program about one point: the `certain` entries, and then some rows of scenarios.

    A scenario pays for the largest of its options, which are its margins and ZERO. In a robust
    program it pays for ZERO. A row says that an `option` of the scenario at a place in `table` is
    at most the one that leads it. Scenarios without rows are `aggregated` into the cost, or left
    out.
    """

    problem: CompiledProblem
    common: Common
    table: Floats
    certain: Ints
    places: Ints
    options: Ints
    leaders: Ints
    aggregated: Bools

    @cached_property
    def equal(self) -> Bools:
        return np.concatenate([self.common.equal[self.certain], np.zeros(len(self.places), bool)])

    @cached_property
    def firsts(self) -> Bools:
        """The first row of each scenario. Places do not fall."""
        first = np.ones(len(self.places), bool)
        first[1:] = self.places[1:] != self.places[:-1]
        return first

    @property
    def affine(self) -> bool:
        return self._straight and not self.common.tape.width

    @property
    def _straight(self) -> bool:
        """Whether the scenarios' part is affine. One that pays can change its leading entry."""
        return self.problem.model.affine if self.problem.rho is None else self.problem.model.flat

    @property
    def curved(self) -> bool:
        return not self.problem.model.piecewise or bool(self.common.tape.width)

    def at(self, x: Floats) -> Linearisation:
        values, subgradients = self.common.at(x)
        own = self._own_at(x)
        return Linearisation(
            subgradients[0] + own.gradient,
            np.abs(subgradients[0]) + own.terms,
            np.concatenate([values[self.certain], own.values]),
            np.concatenate([subgradients[self.certain], own.subgradients]),
        )

    def _own_at(self, x: Floats) -> Linearisation:
        """The scenarios' part."""
        if self._straight:
            return replace(self._flat, values=self._flat.values + self._flat.subgradients @ x)
        return self._measured(x)

    @cached_property
    def _flat(self) -> Linearisation:
        return self._measured(np.zeros(self.problem.size))

    def _measured(self, x: Floats) -> Linearisation:
        problem, count = self.problem, len(self.places)
        entries = np.concatenate([self.options, self.leaders])
        values, subgradients = np.zeros(2 * count), np.zeros((2 * count, len(x)))
        real = np.flatnonzero(entries != ZERO)
        rows = self.table[self.places[real % max(count, 1)]]
        values[real], subgradients[real] = _measure(problem).chosen(x, rows, entries[real])
        gradient = terms = np.zeros(len(x))
        if problem.rho is not None:
            paid = problem.penalty_subgradient(x, *self._paying)
            gradient = paid + problem.rho * (self.firsts @ subgradients[count:])
            usual = np.abs(subgradients).sum(axis=0) / max(len(real), 1)
            terms = np.abs(paid) + problem.rho * (np.count_nonzero(self.aggregated) + count) * usual
        return Linearisation(
            gradient,
            terms,
            values[:count] - values[count:],
            subgradients[:count] - subgradients[count:],
        )

    @cached_property
    def _paying(self) -> tuple[Floats, Floats | float]:
        """The aggregated scenarios. A copy of them pays off only if they are measured again."""
        if self.problem.model.flat:
            return self.table, self.aggregated.astype(float)
        return self.table.compress(self.aggregated, axis=0), 1.0

    @cached_property
    def weighing(self) -> tuple[Floats, Floats, Bools]:
        """A matrix and an offset that turn multipliers into weights, which must not be negative.

        Each inequality has one, and then each leader that pays: the rest of its scenario's penalty.
        The last array marks the weights of scenarios.
        """
        shared, rows, rho = len(self.certain), np.eye(len(self.equal)), self.problem.rho
        rests = -np.add.reduceat(rows[shared:], np.flatnonzero(self.firsts) if rho else NONE)
        matrix = np.vstack([rows[~self.equal], rests])
        offset = np.where(np.arange(len(matrix)) < len(matrix) - len(rests), 0.0, rho or 0.0)
        return matrix, offset, np.count_nonzero(matrix[:, :shared], axis=1) == 0

    def weighted(self, multipliers: Floats) -> tuple[Floats, Ints, Floats]:
        """The scenario, entry and weight of each margin in the Lagrangian, if not aggregated."""
        firsts = self.firsts & (self.problem.rho is not None)
        entries = np.concatenate([self.options, self.leaders[firsts]])
        real, (matrix, offset, own) = entries != ZERO, self.weighing
        rows = self.table[np.concatenate([self.places, self.places[firsts]])[real]]
        return rows, entries[real], (matrix @ multipliers + offset)[own][real]

    def lengths(self, x: Floats) -> Floats:
        """The size of each entry, but enough that a small share of it is not lost in rounding."""
        return self.problem.scaling.size[: len(x)] + tol.OFFSET_LENGTH * np.abs(x)

    def curvature(
        self, x: Floats, multipliers: Floats, step: float = tol.DIFFERENCE_STEP
    ) -> Floats:
        """The Lagrangian's Hessian, by differences over that share of each size."""
        problem, common, total = self.problem, self.common, np.zeros((len(x), len(x)))
        steps = (x + step * self.lengths(x)) - x
        if common.tape.width:
            weights = np.zeros(len(common.equal))
            weights[0], weights[self.certain] = 1, multipliers[: len(self.certain)]
            weights = weights[common.curved]
            entries = np.flatnonzero(weights)
            rows = np.zeros((len(entries), 0))
            total += hessian(common.tape, x, steps, rows, entries, weights[entries])
        if not problem.model.piecewise:
            measure = _measure(problem)
            total += hessian(measure, x, steps, *self.weighted(multipliers))
            paying = self._paying[0]
            if len(few := paying[evenly(len(paying), _MOST_CURVED)]):
                weights = np.full(len(few), (problem.rho or 0) * len(paying) / len(few))
                entries = measure.values(x, few).argmax(axis=1)
                total += hessian(measure, x, steps, few, entries, weights)
        return (total + total.T) / 2


def _measure(problem: CompiledProblem) -> Tape:
    assert problem.model.measure is not None
    return problem.model.measure
