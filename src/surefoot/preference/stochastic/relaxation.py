"""A region without its spare coordinates, which holds every model that some values complete.

A cell's score is uniform in its range whatever the model, so statements are bilinear in the two,
and no polytope holds them. Here each row has every unknown at its kindest. Random values never
meet a tie, so one that involves an unknown is widened to a `BAND` of the scale of values.
"""

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.polytope.cuts import rewritten, rewritten_penalties
from surefoot.polytope.region import Cut, Region
from surefoot.preference.models.base import Model
from surefoot.proof.forms import dense

BAND = 1 / 200
ROUNDING = 1e-12


class Relaxation:
    """Of a `whole` region, whose spare coordinates run from `first` to `size`.

    `ties` are its equalities that involve them, and `bands` the two rows that stand for each.
    """

    def __init__(self, model: Model, whole: Region) -> None:
        self.size, self.width = len(whole.inside), sum(whole.prior.blocks)
        self.first, self.scale = self.size - model.spare, float(model.span[1] - model.span[0])
        self._ceilings = [own and dense([own], self.size)[0] for own in model.ceilings]
        pinned = whole.zeros[whole.zeros >= self.first]
        ties = np.vstack([whole.equalities, 1.0 * (pinned[:, None] == np.arange(self.size))])
        spared = ties[:, self.first :].any(axis=1)
        self.ties = ties[spared] / abs(ties[spared, self.first :]).max(axis=1, keepdims=True)
        slack = BAND * self.scale * dense([model.unit], self.size)
        self.bands = np.stack([slack + self.ties, slack - self.ties], axis=1)
        bands = _binding(self._eased(self.bands.reshape(-1, self.size)))
        cuts = (rewritten(cut, self._eased) for cut in whole.cuts)
        self.region = Region(
            whole.prior,
            ties[~spared, : self.width],
            whole.zeros[whole.zeros < self.width],
            np.vstack([whole.given[:, : self.width], bands]),
            tuple(Cut(_binding(cut.rows), cut.disjunctions) for cut in cuts),
            whole.inside[: self.width],
            rewritten_penalties(whole.penalties, self._eased),
        )

    def _eased(self, rows: Floats) -> Floats:
        """Each row with every spare coordinate at 0 or at its ceiling, whichever favours it."""
        rows, sizes = rows.copy(), abs(rows).max(axis=1, keepdims=True, initial=0)
        free = np.zeros(len(rows), bool)
        for place, ceiling in reversed(list(enumerate(self._ceilings, self.first))):
            helped = np.flatnonzero(rows[:, place] > ROUNDING * sizes[:, 0])
            if ceiling is None:
                free[helped] = True
            else:
                rows[helped] += rows[helped, place, None] * ceiling
        eased = np.where(abs(rows) > ROUNDING * sizes, rows, 0)[:, : self.width]
        eased[free] = 1
        return eased


def _binding(rows: Floats) -> Floats:
    return rows[(rows < 0).any(axis=1)]
