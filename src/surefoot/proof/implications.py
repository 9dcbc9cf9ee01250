"""Among tests of one weak comparison each: which pass wherever which others do."""

from contextlib import suppress

import numpy as np

from surefoot.core.arrays import Bools, Ints
from surefoot.core.errors import UndecidedError
from surefoot.core.work import progress
from surefoot.proof import signs, simplex
from surefoot.proof.claims import Bounds, Tests
from surefoot.proof.clock import tick
from surefoot.proof.forms import ZERO, pack
from surefoot.proof.logic import Row
from surefoot.proof.prover import Cell

BATCH = 6


def separations(cell: Cell, tests: Tests, chosen: Ints, follows: Bools) -> Bounds:
    """Whether the chosen test a can fail while b passes, at [a, b].

    Each chosen test can pass and can fail. `follows[a, b]` marks where it is already known that a
    passes whenever b does. Tests that pass more easily should come first.
    """
    count = len(chosen)
    leads = [
        tests.forms[a] - tests.forms[b]
        for a, b in zip(tests.left[chosen, 0], tests.right[chosen, 0], strict=True)
    ]
    packed, zero = pack([*leads, ZERO]), np.full(BATCH, count)
    # Transposed, so that all that one test implies is one row.
    implied, apart = follows.T.copy(), np.zeros((count, count), bool)
    system, groups = cell.system, [*cell.groups, cell.system.groups]
    with suppress(UndecidedError), progress("Comparing classes", count) as advance:
        for b, lead in enumerate(leads):
            advance(1)
            waiting = np.flatnonzero(~implied[b] & ~apart[b])[::-1]
            within = Cell(system.extended([[Row(lead, False)]]), groups, cell.point)
            if not len(waiting) or not (probe := signs.probe(within, packed, 64)):
                continue
            while len(waiting := waiting[~implied[b, waiting]]):
                tick()
                batch, found = waiting[:BATCH], np.empty(BATCH, np.int8)
                done = simplex.compare(probe, zero[: len(batch)], batch.copy(), found, 0)
                batch, found, waiting = batch[:done], found[:done], waiting[done:]
                implied[b] |= implied[batch[found <= 0]].any(axis=0)
                apart[b, batch[found == 1]] = True
            apart |= _witnessed(probe.seen)
    return Bounds(apart.T, ~implied.T)


def _witnessed(seen: simplex.Witnesses) -> Bools:
    """At [b, a]: whether some witness has b above zero and a below it."""
    values = seen.values[0, :-1, : seen.found[0]]
    margins = seen.margins[0, : seen.found[0]]
    above, below = (each.astype(np.float32) for each in (values > margins, values < -margins))
    return np.asarray(above @ below.T > 0)
