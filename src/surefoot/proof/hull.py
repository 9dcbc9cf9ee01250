"""The smallest affine set that holds all compatible points, and a point well inside them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.errors import UndecidedError
from surefoot.proof.claims import Tests
from surefoot.proof.forms import ZERO, Form
from surefoot.proof.logic import AtLeast, Clause, Condition, Row, Space, all_of
from surefoot.proof.prover import Prover


class Hull(NamedTuple):
    """The statements again, without the rows that vanish: those are now `equalities`."""

    equalities: list[Form]
    zeros: Bools
    given: list[Row]
    conditions: list[Condition]
    inside: Floats


def hull(prover: Prover) -> Hull | None:
    """None where the set is a union of flat pieces that lie in no common slice."""
    for flat in _guesses(prover):
        if found := _attempt(prover, flat):
            return found
    return None


def _guesses(prover: Prover) -> Iterator[tuple[list[Form], list[Form]]]:
    """Rows and runs of coordinates that are proved to vanish, at rising cost."""
    if prover.convex:
        yield [], []
    rows = [*prover.space.given, *(each for own in prover.conditions for each in own.rows)]
    options = [o for own in prover.conditions for clause in own.clauses for o in clause.options]
    forms = [each.form for each in rows if not each.strict]
    forms += [each.form for option in options for each in option]
    relaxed = Prover(prover.space, [AtLeast(len(rows), tuple(rows))] if rows else [])
    flat = _vanishing(relaxed, forms)
    yield flat, []
    edges = sorted(set(prover.system.edges.tolist()).union(*(form.steps for form in forms)))
    runs = [Form.run(a, b) for a, b in pairwise(edges)]
    yield flat, _vanishing(relaxed, runs)
    if not prover.convex:
        yield _vanishing(prover, forms), _vanishing(prover, runs)


def _vanishing(prover: Prover, forms: Sequence[Form]) -> list[Form]:
    own, zero = np.arange(len(forms)), np.full(len(forms), len(forms))
    tests = Tests.single([*forms, ZERO], np.append(own, zero), np.append(zero, own))
    shown, allowed = (np.logical_or(*each.reshape(2, -1)) for each in tests.decide(prover)[1])
    if (allowed & ~shown).any():
        raise UndecidedError("The time limit passed before the implied ties were found.")
    return [form for form, moves in zip(forms, shown, strict=True) if not moves]


def _attempt(prover: Prover, flat: tuple[list[Form], list[Form]]) -> Hull | None:
    """The hull, if all else can be strictly positive at once."""
    space, (equalities, runs) = prover.space, flat
    gone = set(equalities)

    def kept(rows: Sequence[Row]) -> list[Row]:
        return [each for each in rows if each.form not in gone]

    def trimmed(clause: Clause) -> Clause:
        possible = [o for o in clause.options if not any(r.strict and r.form in gone for r in o)]
        options = [rest for option in possible if (rest := kept(option))]
        return Clause(clause.need - (len(possible) - len(options)), options)

    conditions = [
        Condition(kept(own.rows), [c for c in map(trimmed, own.clauses) if c.need > 0])
        for own in prover.conditions
    ]
    zeros = np.zeros(space.size, bool)
    for run in runs:
        zeros[min(run.steps) : max(run.steps)] = True

    def roomy(rows: Sequence[Row]) -> AtLeast:
        return AtLeast(len(rows), tuple(Row(each.form, True) for each in rows))

    given = kept(space.given)
    pinned = [Row(side, False) for form in equalities + runs for side in (form, -form)]
    claims = [roomy([*given, *(each for own in conditions for each in own.rows)])]
    claims += [
        AtLeast(need, tuple(map(roomy, options)))
        for own in conditions
        for need, options in own.clauses
    ]
    if any(claim.need > len(claim.parts) for claim in claims):
        return None
    cell = Prover(Space(space.blocks, ~zeros, pinned), [all_of(claims)]).cell
    if cell is None:
        return None
    return Hull(equalities, zeros, given, conditions, space.normalised(cell.point.x[0, :-1]))
