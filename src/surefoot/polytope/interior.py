"""Points deep inside a convex set, found without walking."""

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import SolverError
from surefoot.core.work import checkpoint
from surefoot.polytope.cone import Cone
from surefoot.polytope.cuts import margin
from surefoot.polytope.region import Cut
from surefoot.polytope.tableau import Tableau


class Interior:
    """The analytic centre of `cut`: the slice's rows, and if asked the plain rows of every cut."""

    def __init__(self, cone: Cone, with_cuts: bool) -> None:
        self._cone, lifted = cone, cone.lifted
        own, rows = (
            np.concatenate([each.given.rows, *(cut.rows for cut in each.cuts if with_cuts)])
            for each in (cone, lifted)
        )
        self.cut = Cut(own)
        self._weights = np.concatenate([lifted.shapes, np.ones(len(rows)), [0]])
        rows = np.concatenate([rows, lifted.total[None]])
        inside = np.maximum(lifted.inside[:, 0], 1e-30)
        # A margin lost to rounding is put back; the Newton steps then dwarf what was added.
        values = np.concatenate([inside, np.maximum(rows @ inside, 1e-16 * np.abs(rows) @ inside)])
        self._tableau = Tableau(rows, lifted.equalities, np.append(values[:-1], np.inf))
        self._centre = _centre(self._tableau, values, self._weights, 200, rebase=True)

    def point(self, random: np.random.Generator) -> Floats:
        """The centre under random weights: in a simplex, that would be a uniform draw."""
        # Many rows would average their weights out, so theirs vary the more.
        shapes, size = self._weights.copy(), self._cone.lifted.size
        shapes[size:] = min(1.0, size / (len(shapes) - size))
        weights = self._weights * (random.standard_gamma(shapes) / shapes + 0.05)
        values = _centre(self._tableau, self._centre, weights, 3, rebase=False)
        cone, point = self._cone, values[:size, None]
        if cone.lifted is not cone:
            point = cone.entered(cone.lifted.expanded(point, random).T)
        point = cone.normalised(point)
        if not (cone.contains(point) & (margin(self.cut, point) > 0)).all():
            raise SolverError(
                "The compatible models form a set too thin to sample in floating point. "
                "State near-ties as ties, or round the data."
            )
        return point

    def rates(self) -> Floats:
        """Rates under which the centre is a typical point of the slice. Not for exchanges."""
        cone = self._cone
        pulls = self._weights / self._centre
        given = pulls[cone.size : cone.size + len(cone.given.rows)]
        return np.asarray(pulls[: cone.size] + given @ cone.given.rows)

    def depth(self) -> float:
        """Roughly the log of the density with which the coordinates' means lie near the centre."""
        size = self._cone.lifted.size
        return float(self._weights[:size] @ np.log(self._centre[:size] / self._centre[-1]))


def _centre(tableau: Tableau, values: Floats, weights: Floats, steps: int, rebase: bool) -> Floats:
    """Damped Newton steps from `values` towards the maximum of weights @ log(values) - total.

    The total is the last form, and has no weight. All `values` are positive, and stay so.
    """
    values = values * (weights.sum() / values[-1])
    roots = np.sqrt(weights)
    for _ in range(steps):
        checkpoint()
        with np.errstate(divide="ignore"):
            scales = values / roots
        if rebase:
            tableau.rebase(scales)
        slopes = weights / values
        slopes[-1] = -1
        free, basic, scaled = tableau.free, tableau.basic, tableau.scaled(scales)
        gradient = (slopes[free] + slopes[basic] @ tableau.entries) * scales[free]
        if len(basic) < len(free):
            inner = np.eye(len(basic)) + scaled @ scaled.T
            newton = gradient - np.linalg.solve(inner, scaled @ gradient) @ scaled
        else:
            newton = np.linalg.solve(np.eye(len(free)) + scaled.T @ scaled, gradient)
        if gradient @ newton < 0.1:
            break
        change = np.empty_like(values)
        change[free] = newton * scales[free]
        change[basic] = tableau.entries @ change[free]
        ratios = change / values
        lengths = min(4.0, 0.95 / max(-ratios.min(), 1e-9)) * 0.6 ** np.arange(8)
        gains = np.log1p(lengths[:, None] * ratios) @ weights - lengths * change[-1]
        values = values + lengths[gains.argmax()] * change
    return values
