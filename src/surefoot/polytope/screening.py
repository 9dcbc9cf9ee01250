"""The parts of a cut that a sample comes near. A walk need check the others only after a move."""

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.polytope.cuts import option_margins
from surefoot.polytope.region import Choice, Cut

FEWEST_SCREENED = 24
# In standard deviations, between a row's zero and the sample's nearest point.
DISTANT = 1.2


def nearby(cut: Cut, sample: Floats) -> Cut:
    """A cut that everything in `cut` passes, and that differs only far from the sample."""
    few = len(cut.rows) < FEWEST_SCREENED
    choices = (_near_options(choice, sample) for choice in cut.choices)
    rows = cut.rows if few else cut.rows[~_distant(cut.rows @ sample)]
    return Cut(rows, tuple(choice for choice in choices if choice))


def _distant(margins: Floats) -> Bools:
    """For each row of margins at a sample, whether a move is unlikely to bring it below zero."""
    return np.asarray(margins.min(axis=-1) > DISTANT * margins.std(axis=-1))


def _near_options(choice: Choice, sample: Floats) -> Choice | None:
    """The choice with the options that hold by far taken as met, or None if it holds by far."""
    margins = option_margins(choice, sample)
    if _distant(np.partition(margins, -choice.count, axis=0)[-choice.count]):
        return None
    near, lengths = ~_distant(margins), np.diff(choice.starts)
    count = choice.count - int(np.count_nonzero(~near))
    rows = choice.rows[np.repeat(near, lengths)]
    return Choice(count, rows, np.append(0, np.cumsum(lengths[near]))) if count > 0 else None
