"""The compatible set as a region to measure and to draw from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import SolverError, check_limit
from surefoot.polytope.region import Cut, Disjunction, Penalty, Prior, Region
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.inputs.settings import PriorName
from surefoot.preference.inputs.statements import Example
from surefoot.preference.models.assignment_rules import Examples
from surefoot.preference.stochastic.completion import Completion
from surefoot.preference.stochastic.hinges import Hinges
from surefoot.preference.stochastic.prior import Latent, balanced
from surefoot.proof.forms import dense, pack
from surefoot.proof.hull import Hull, hull
from surefoot.proof.logic import TRUE, Clause, Formula, Row, Space, disjunctive, row
from surefoot.proof.prover import Prover

MOST_ENTRIES = 50_000_000


class Measured(NamedTuple):
    """`dimension` is the region's, and `lost` is how many dimensions ties have taken from it.

    Where the model has spare coordinates, the region leaves them to its `completion`.
    """

    latent: Latent
    dimension: int
    lost: int
    completion: Completion | None


def measured(
    compatible: CompatibleSet, prior: PriorName, soft: Sequence[tuple[Formula, float]] = ()
) -> Measured:
    """Under the named prior. A model pays the weight of each `soft` formula that it fails."""
    prover = _without_spares(compatible)
    found, size = hull(prover), prover.space.size
    if found is None:
        raise SolverError(
            "The statements can be met only through ties, and through different ties in different "
            "models, so the compatible set has no one volume. State one of the ties outright."
        )
    count = sum(
        len(own.rows) + sum(len(c.options) for c in own.clauses) for own in found.conditions
    )
    check_limit("pairs of an inequality and a parameter to sample", count * size, MOST_ENTRIES)

    def matrix(rows: Sequence[Row]) -> Floats:
        return dense((each.form for each in rows), size)

    def disjunction(clause: Clause) -> Disjunction:
        starts = np.cumsum([0, *map(len, clause.options)])
        return Disjunction(clause.need, matrix([r for o in clause.options for r in o]), starts)

    def binding(rows: Sequence[Row]) -> Floats:
        return matrix([each for each in rows if row(each.form) is not TRUE])

    model = compatible.model
    by_construction = {each.form for each in model.spare_rows + model.given * model.marginal}
    cuts = tuple(Cut(binding(rows), tuple(map(disjunction, own))) for rows, own in found.conditions)
    region = Region(
        Prior(compatible.space.blocks, exchanges=compatible.model.exchanges),
        dense(found.equalities, size),
        np.flatnonzero(found.zeros),
        binding([each for each in found.given if each.form not in by_construction]),
        cuts,
        found.inside,
        tuple(Penalty(disjunction(Clause(1, disjunctive(each))), weight) for each, weight in soft),
    )
    completion = None
    if compatible.model.spare:
        completion = Completion(compatible, region, found.conditions, soft)
        region = completion.relaxation.region
    hinges = Hinges(model.shapes)
    latent = Latent(region := hinges.region(region))
    if prior == "balanced":
        latent = balanced(
            region, compatible.model, bool(compatible.rule and compatible.rule.blocks)
        )
    dimension = _dimension(compatible, prover.space, found)
    whole = hull(Prover(prover.space, [])) if found.equalities or found.zeros.any() else found
    assert whole is not None
    lost = _dimension(compatible, prover.space, whole) - dimension
    idle = size - sum(prover.space.blocks) - compatible.model.spare
    return Measured(replace(latent, hinges=hinges), dimension - idle, lost, completion)


def _without_spares(compatible: CompatibleSet) -> Prover:
    """Under the rule by examples, thresholds are no part of a model and must not be measured."""
    if not isinstance(rule := compatible.rule, Examples):
        return compatible.prover
    formulas, earlier = list(compatible.formulas), list[Example]()
    for k, statement in enumerate(compatible.statements):
        if isinstance(statement, Example):
            formulas[k] = rule.in_order(statement, earlier, compatible.stating.gap)
            earlier.append(statement)
    space = compatible.space
    # Where the model's own spare coordinates follow, those of the thresholds stay, and lie idle.
    size = space.size if compatible.model.spare else sum(space.blocks)
    return Prover(Space(space.blocks, space.positive[:size], space.given), formulas)


def _dimension(compatible: CompatibleSet, space: Space, found: Hull) -> int:
    packed = pack([space.unit, *space.ties, *found.equalities])
    edges = np.union1d(packed.places, [0, *np.flatnonzero(np.diff(found.zeros)) + 1, space.size])
    rows = packed.dense(edges)[:, ~found.zeros[edges[:-1]]]
    scales = abs(rows).max(axis=1, keepdims=True)
    rank = np.linalg.matrix_rank(rows / np.where(scales > 0, scales, 1))
    dimension = int((~found.zeros).sum() - rank)
    if (exchanges := compatible.model.exchanges) is not None:
        # Moving weight along an exchange changes no model, where the zeros allow such a move.
        moves = np.zeros((len(exchanges), space.size))
        np.put_along_axis(moves, exchanges, [[1, 1, -1, -1]], axis=1)
        blocked = np.linalg.matrix_rank(moves[:, found.zeros]) if found.zeros.any() else 0
        dimension -= len(exchanges) - int(blocked)
    return dimension
