"""The parts of a cut that a sample comes near. A walk need check the others only after a move."""

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.polytope.cuts import option_margins
from surefoot.polytope.region import Cut, Disjunction

FEWEST_SCREENED = 24
# In standard deviations, between a row's zero and the sample's nearest point.
DISTANT = 1.2


def nearby(cut: Cut, sample: Floats) -> Cut:
    """A cut that everything in `cut` passes, and that differs only far from the sample."""
    disjunctions = (_near_options(disjunction, sample) for disjunction in cut.disjunctions)
    rows = cut.rows[~far(cut.rows, sample)]
    return Cut(rows, tuple(disjunction for disjunction in disjunctions if disjunction))


def far(rows: Floats, sample: Floats) -> Bools:
    """The rows to leave out; none of a few."""
    return _distant(rows @ sample) & (len(rows) >= FEWEST_SCREENED)


def _distant(margins: Floats) -> Bools:
    """For each row of margins at a sample, whether a move is unlikely to bring it below zero."""
    return np.asarray(margins.min(axis=-1) > DISTANT * margins.std(axis=-1))


def _near_options(disjunction: Disjunction, sample: Floats) -> Disjunction | None:
    """The disjunction with options that hold by far taken as met; None if it holds by far."""
    margins = option_margins(disjunction, sample)
    if _distant(np.partition(margins, -disjunction.count, axis=0)[-disjunction.count]):
        return None
    near, lengths = ~_distant(margins), np.diff(disjunction.starts)
    count = disjunction.count - int(np.count_nonzero(~near))
    rows = disjunction.rows[np.repeat(near, lengths)]
    return Disjunction(count, rows, np.append(0, np.cumsum(lengths[near]))) if count > 0 else None
