"""On one convex cell, the sign of the most that each of many differences of forms reaches."""

from contextlib import suppress

import numpy as np

from surefoot.core.arrays import Ints
from surefoot.core.errors import UndecidedError
from surefoot.core.work import progress
from surefoot.proof import simplex
from surefoot.proof.clock import tick
from surefoot.proof.forms import Packed
from surefoot.proof.prover import Cell
from surefoot.proof.simplex import Signs
from surefoot.proof.system import peak

WITNESS_ENTRIES = 10_000_000


def probe(cell: Cell, forms: Packed, witnesses: int) -> simplex.Probe | None:
    """What comparisons of the forms on this cell share; None where floats cannot find a vertex."""
    system = cell.system.extended([])
    system.grow(cell.groups)
    if not system.trusted:
        return None
    witnesses = min(witnesses, WITNESS_ENTRIES // forms.size)
    seen = simplex.Witnesses(
        np.empty((2, forms.size, witnesses)), np.empty((2, witnesses)), np.zeros(1, np.int64)
    )
    floors = system.space.floors
    return simplex.Probe(system.state, system.edges, floors, forms, peak(forms), seen)


def compare(cell: Cell, forms: Packed, left: Ints, right: Ints) -> Signs:
    """One sign for each left form less its right one."""
    signs = np.full(len(left), simplex.OPEN, np.int8)
    # A witness is worth keeping only if it costs less to evaluate than a few pivots.
    system = cell.system
    cheap = len(forms.places) + system.space.size < 4 * (len(system.rows) + 1) * len(system.edges)
    with suppress(UndecidedError):
        shared, done = probe(cell, forms, min(len(left), 256) if cheap else 0), 0
        while shared and done < len(left):
            tick()
            done = simplex.compare(shared, left, right, signs, done)
    return signs


def order(cell: Cell, forms: Packed) -> Signs:
    """The sign for form a less form b, at [a, b]."""
    count = forms.size
    signs = np.full((count, count), simplex.OPEN, np.int8)
    with suppress(UndecidedError), progress("Comparing alternatives", count) as advance:
        if shared := probe(cell, forms, 4 * count):
            ascending, done = _ascending(shared), 0
            while done < count:
                tick()
                before, done = done, simplex.order(shared, ascending, signs, done)
                advance(done - before)
    np.fill_diagonal(signs, 0)
    return signs.T


def _ascending(shared: simplex.Probe) -> Ints:
    """An order that seldom goes against the necessary one: by the mean of a few witnesses."""
    starts, places, levels = shared.forms
    count = shared.forms.size
    left, right = np.random.default_rng(0).integers(count, size=(2, 2 * count))
    simplex.compare(shared, left, right, np.empty(len(left), np.int8), 0)
    values = shared.seen.values[0, :, : shared.seen.found[0]]
    widths = np.ptp(values, axis=0)
    mean = (values[:, widths > 0] / widths[widths > 0]).sum(axis=1)
    totals = np.concatenate([[0], np.cumsum(levels[0] * np.diff(places, append=0))])
    return np.lexsort((np.diff(totals[starts]), mean.round(9)))
