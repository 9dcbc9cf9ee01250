"""Multipliers, gathered by the user's constraints."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.scenario.canon.model import Model, is_equality
from surefoot.scenario.canon.problem_data import Form
from surefoot.scenario.canon.rewrite import is_entrywise
from surefoot.scenario.gate.dual_bound import Multipliers

Duals = dict[int, Floats]  # By cvxpy's id of the constraint.


def by_entry(form: Form, duals: Floats) -> Floats:
    """The multiplier of each entry of the form's constraints, summed over its copies."""
    return np.append(duals.sum(axis=0), 0.0)[form.entry_rows]


def duals_of(model: Model, multipliers: Multipliers, rho: float | None) -> Duals:
    block = np.zeros(model.width + sum(each.size for each in model.hard))
    for part in multipliers.blocks:
        block += by_entry(part.form, part.duals)
    if (given := multipliers.uncertain) is not None:
        np.add.at(block, given.entries, given.weights)
    if rho is not None and model.measure is not None and len(paying := multipliers.aggregated):
        if model.width == 1:
            block[0] += rho * len(paying)
        else:
            np.add.at(block, model.measure.values(multipliers.centre, paying).argmax(axis=1), rho)
    if multipliers.shared is not None:
        part = multipliers.shared[1]
        return by_constraint(model, by_entry(part.form, part.duals), block)
    assert multipliers.certain is not None
    weights = np.zeros(len(model.equal))
    np.add.at(weights, multipliers.certain.entries, multipliers.certain.weights)
    pieces = _pieces(weights, [part.size for part, _ in model.common_parts])
    found = {
        origin.id: piece.reshape(origin.shape)
        for (_, origin), piece in zip(model.common_parts, pieces, strict=True)
        if is_entrywise(origin)
    }
    return found | _of_block(model, block)


def by_constraint(model: Model, shared: Floats, block: Floats) -> Duals:
    """From the entries of the shared constraints, and those of the margins and the hard ones."""
    found = _entrywise(model.shared, shared)
    return found | {key: dual + found.get(key, 0) for key, dual in _of_block(model, block).items()}


def _of_block(model: Model, block: Floats) -> Duals:
    found = _entrywise(model.hard, block[model.width :])
    pieces = _pieces(block, [each.size for each in model.margins])
    for origin, entries, piece in zip(
        model.margin_origins, model.margin_entries, pieces, strict=True
    ):
        if is_entrywise(origin):
            dual = np.bincount(entries, piece, origin.size).reshape(origin.shape)
            # An equality has a second margin, of the other sign.
            sign = -1 if is_equality(origin) and origin.id in found else 1
            found[origin.id] = found.get(origin.id, 0.0) + sign * dual
    return found


def _entrywise(constraints: Sequence[Any], entries: Floats) -> Duals:
    pieces = _pieces(entries, [each.size for each in constraints])
    return {
        each.id: piece.reshape(each.shape)
        for each, piece in zip(constraints, pieces, strict=True)
        if is_entrywise(each)
    }


def _pieces(entries: Floats, sizes: Sequence[int]) -> list[Floats]:
    return np.split(entries, np.cumsum(sizes, dtype=np.int64))[:-1]
