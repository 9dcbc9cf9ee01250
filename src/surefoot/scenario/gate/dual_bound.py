"""Weak duality: any multipliers give an affine function that no feasible objective is below.

The multipliers may come from anywhere. Everything else here is the user's program, in the user's
variables and units.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from surefoot.core.arrays import Floats, Ints
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.conic_blocks import Shared
from surefoot.scenario.canon.model import Model
from surefoot.scenario.canon.pieces import Pieces
from surefoot.scenario.canon.problem_data import Form, row_terms
from surefoot.scenario.canon.tapes.tape import Tape
from surefoot.scenario.data.source import evenly
from surefoot.scenario.gate.tolerance import Tolerance
from surefoot.scenario.gate.variation import Variation
from surefoot.solvers.cones import is_linear


@dataclass(frozen=True, eq=False)
class EntryMultipliers:
    """Multipliers on entries of the expressions themselves: the `entries` of the `rows`.

    Where an entry is affine in the data, a row may be the mean of scenarios that share a weight.
    """

    rows: Floats
    entries: Ints
    weights: Floats


@dataclass(frozen=True, eq=False)
class ConeDuals:
    """Multipliers on the rows of a conic form, and the values of each copy's own columns."""

    form: Form
    duals: Floats
    own: Floats


@dataclass(frozen=True, eq=False)
class Multipliers:
    """Either `certain` and `uncertain` tangents, or the conic `shared` part and its `blocks`.

    The `aggregated` scenarios pay the full penalty, on their tangents at `centre`.
    """

    aggregated: Floats
    centre: Floats
    certain: EntryMultipliers | None = None
    uncertain: EntryMultipliers | None = None
    shared: tuple[Shared, ConeDuals] | None = None
    blocks: Sequence[ConeDuals] = ()


@dataclass(eq=False)
class LagrangianBound:
    """The function's `value` at x, and its `subgradient` along each axis and then each direction.

    `forces` is the size of what is summed in each derivative. `scale` is the change in the
    objective that moving each binding row by its spread would make, and `rounding` the error in the
    value. `terms` is the size of the cost and the certain constraints, and `load` the sum of the
    scenarios' multipliers. `room` is what they would charge for a typical scenario's slack.
    `curved` is what they charge for the size of their cones, as for a ball's radius, with the
    quadratic cost. `costly` marks the columns with a linear cost.
    """

    directions: Floats
    value: float = 0.0
    scale: float = 0.0
    rounding: float = 0.0
    terms: float = 0.0
    load: float = 0.0
    room: float = 0.0
    curved: float = 0.0
    subgradient: Floats = field(init=False)
    forces: Floats = field(init=False)
    costly: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.subgradient, self.forces, self.costly = np.zeros((3, sum(self.directions.shape)))

    def along(self, subgradients: Floats) -> Floats:
        return np.hstack([subgradients, subgradients @ self.directions])

    def add_subgradients(self, weights: Floats, subgradients: Floats) -> None:
        along = self.along(subgradients)
        self.subgradient += weights @ along
        self.forces += np.abs(weights) @ np.abs(along)

    def add_form(self, part: ConeDuals, x: Floats, units: Floats | None) -> Floats:
        """Adds the rows' Lagrangian terms, and returns the size of each copy's."""
        form, size = part.form, len(x)
        points = np.hstack([np.broadcast_to(x, (len(part.own), size)), part.own])
        slack, terms = row_terms(form, points)
        weights = form.balanced(part.duals)
        self.value -= float((part.duals * slack).sum())
        self.curved += float((weights * np.abs(slack))[:, ~is_linear(form.cones)].sum())
        if units is not None:
            self.scale += float((weights * np.minimum(units, terms)).sum())
        inside = form.column < size
        row, column, values = form.row[inside], form.column[inside], form.values[:, inside]
        self.subgradient[:size] += np.bincount(
            column, (part.duals[:, row] * values).sum(axis=0), size
        )
        self.forces[:size] += np.bincount(
            column, (weights[:, row] * np.abs(values)).sum(axis=0), size
        )
        for at, direction in enumerate(self.directions.T, size):
            along = form.times(np.append(direction, np.zeros(form.own)))
            self.subgradient[at] += (part.duals * along).sum()
            self.forces[at] += (weights * np.abs(along)).sum()
        return np.asarray((weights * terms).sum(axis=1))


def lagrangian_bound(
    model: Model,
    x: Floats,
    rho: float | None,
    multipliers: Multipliers,
    tolerance: Tolerance,
    variation: Variation,
) -> LagrangianBound:
    bound = LagrangianBound(variation.directions)
    if multipliers.shared is not None:
        _add_shared(bound, *multipliers.shared, x)
    for part in multipliers.blocks:
        _add_block(bound, part, x, variation)
    if multipliers.certain is not None:
        values, subgradients = _add_tangents(bound, model.common, x, multipliers.certain)
        bound.terms += float(
            np.abs(multipliers.certain.weights)
            @ (np.abs(values) + np.abs(subgradients) @ np.abs(x))
        )
        if model.cost.is_affine():
            bound.costly[: len(x)] = subgradients[0]
    if model.measure is None:
        return bound
    if (given := multipliers.uncertain) is not None:
        _add_tangents(bound, model.pieces or model.measure, x, given)
        _add_spread(bound, tolerance, given.entries, given.weights)
    if rho is not None and len(aggregated := multipliers.aggregated):
        values = model.measure.values(centre := multipliers.centre, aggregated)
        subgradient = model.measure.total_subgradient(centre, aggregated)
        entries = values.argmax(axis=1)
        bound.value += rho * (
            values[np.arange(len(values)), entries].sum() + subgradient @ (x - centre)
        )
        bound.add_subgradients(np.array([rho]), subgradient[None])
        few = model.measure.subgradients(centre, aggregated[evenly(len(aggregated), 32)])
        bound.forces += rho * len(aggregated) * np.abs(bound.along(few)).mean(axis=0)
        _add_spread(bound, tolerance, entries, np.full(len(aggregated), rho))
    return bound


def own_residual(
    model: Model, blocks: Sequence[ConeDuals], variation: Variation, scale: float
) -> float:
    """The function is a bound only if it is level in each scenario's own columns too.

    This is the largest derivative there, over all the scenarios, as a share of the forces in it and
    of one that would change the objective by `scale`.
    """
    size, lengths = model.layout.size, variation.own_lengths()
    # Putting in numbers can give a scenario other helper columns than the typical ones have.
    alike = all(part.form.own == len(lengths) for part in blocks)
    if not (count := len(lengths) - 1 if alike else model.recourse.size):
        return 0.0
    residuals, forces = np.zeros((2, count))
    for part in blocks:
        form = part.form
        own = np.flatnonzero((form.column >= size) & (form.column < size + count))
        places = np.arange(len(own)), form.column[own] - size
        by_column = sparse.csr_array((np.ones(len(own)), places), (len(own), count))
        row, values = form.row[own], form.values[:, own]
        residuals += np.abs((part.duals[:, row] * values) @ by_column).sum(axis=0)
        forces += (form.balanced(part.duals)[:, row] * np.abs(values)).sum(axis=0) @ by_column
    residuals[model.recourse.integer], lengths = 0, lengths[:count]
    return float(np.max(residuals * lengths / (forces * lengths + scale + tol.TINY)))


def _add_shared(bound: LagrangianBound, shared: Shared, part: ConeDuals, x: Floats) -> None:
    point = np.concatenate([x, part.own[0]])
    pull = np.zeros(len(point)) if shared.quadratic is None else shared.quadratic @ point
    bound.value += shared.offset + float((shared.cost + pull / 2) @ point)
    bound.terms += float((np.abs(shared.cost) + np.abs(pull)) @ np.abs(point))
    bound.terms += float(bound.add_form(part, x, None).sum())
    bound.curved += float(pull @ point)
    bound.rounding += tol.ROUNDING * abs(shared.offset)
    bound.add_subgradients(np.ones(2), np.array([shared.cost, pull])[:, : len(x)])
    bound.costly[: len(x)] = shared.cost[: len(x)]


def _add_block(bound: LagrangianBound, part: ConeDuals, x: Floats, variation: Variation) -> None:
    form = part.form
    # Putting in numbers can give a scenario other rows than the typical ones have.
    units = np.full(1, np.inf)
    if len(form.cones) == len(variation.units):
        units = variation.units
        bound.room += float(np.abs(part.duals).sum(axis=0) @ np.abs(variation.slack).min(axis=0))
    bound.rounding += tol.ROUNDING * float(bound.add_form(part, x, units).sum())
    bound.load -= float(
        (part.duals * form.times(np.eye(1, len(x) + form.own, len(x) + form.own - 1)[0])).sum()
    )


def _add_tangents(
    bound: LagrangianBound, tape: Tape | Pieces, x: Floats, given: EntryMultipliers
) -> tuple[Floats, Floats]:
    values, subgradients = tape.chosen(x, given.rows, given.entries)
    bound.value += float(given.weights @ values)
    bound.add_subgradients(given.weights, subgradients)
    return values, subgradients


def _add_spread(
    bound: LagrangianBound, tolerance: Tolerance, entries: Ints, weights: Floats
) -> None:
    bound.scale += float(weights @ tolerance.unit[entries])
    bound.rounding += float(weights @ tolerance.noise[entries])
    bound.load += float(weights.sum())
