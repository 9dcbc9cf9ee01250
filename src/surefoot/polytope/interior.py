"""Points deep inside a convex set, found without walking."""

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.work import checkpoint
from surefoot.polytope.cone import Cone
from surefoot.polytope.cuts import TooThinError, margin
from surefoot.polytope.region import Cut
from surefoot.polytope.tableau import Tableau

MOST_NEWTON_STEPS = 500
# A lighter barrier would leave its coordinate too near 0 for Newton steps.
LEAST_WEIGHT = 0.1
# In standard deviations.
NEAR = 3.5


class Interior:
    """The analytic centre of `cut`: the slice's rows, and if asked the plain rows of every cut."""

    def __init__(self, cone: Cone, with_cuts: bool) -> None:
        self._cone, lifted = cone, cone.lifted
        own, rows = (
            np.concatenate([each.given.rows, *(cut.rows for cut in each.cuts if with_cuts)])
            for each in (cone, lifted)
        )
        self.cut = Cut(own)
        shapes = np.maximum(lifted.shapes, LEAST_WEIGHT)
        self._weights = np.concatenate([shapes, np.ones(len(rows)), [0]])
        rows = np.concatenate([rows, lifted.total[None]])
        inside = np.maximum(lifted.inside[:, 0], 1e-30)
        # A margin lost to rounding is put back; the Newton steps then dwarf what was added.
        values = np.concatenate([inside, np.maximum(rows @ inside, 1e-16 * np.abs(rows) @ inside)])
        tableau = Tableau(rows, lifted.equalities, np.append(values[:-1], np.inf))
        self._centre, self._newton = _centre(tableau, values, self._weights)

    def points(self, count: int, random: np.random.Generator) -> Floats:
        """Scattered points: a Newton step towards the centre under random weights, drawn out.

        In a bare simplex that step is a uniform draw. It is stretched towards the boundary,
        since many rows would otherwise average out.
        """
        cone, size = self._cone, self._cone.lifted.size
        weights, centre = self._weights[:, None], self._centre[:, None]
        noise = random.standard_gamma(weights, (len(weights), count)) - weights
        changes = self._newton.change(noise / centre)
        longest = 2 * np.sqrt(len(weights) / size)
        lengths = 1 / np.maximum(-(changes / centre).min(axis=0) / 0.9, 1 / longest)
        points = centre[:size] + lengths * changes[:size]
        if cone.lifted is not cone:
            points = cone.entered(cone.lifted.expanded(points, random).T)
        points = cone.normalised(points)
        if not (cone.contains(points) & (margin(self.cut, points) > 0)).all():
            raise TooThinError
        return points

    def rates(self) -> Floats:
        """Rates under which the centre is a typical point of the slice. Not for exchanges."""
        cone = self._cone
        pulls = self._weights / self._centre
        given = pulls[cone.size : cone.size + len(cone.given.rows)]
        return np.asarray(pulls[: cone.size] + given @ cone.given.rows)

    def walls(self) -> Floats:
        """The rows that points under `rates` come near, each times its force at the centre."""
        cone, given = self._cone, len(self._cone.given.rows)
        rows = self.cut.rows[given:] / self._centre[cone.size + given : -1, None]
        variances = (cone.block == 0) * self._centre[: cone.size] ** 2 / cone.shapes
        return np.asarray(rows[NEAR**2 * (rows**2 @ variances) > 1])

    def depth(self) -> float:
        """The log-likelihood of the centre's coordinates, which falls as it moves into a tail."""
        size = self._cone.lifted.size
        return float(self._weights[:size] @ np.log(self._centre[:size] / self._centre[-1]))


class _Newton:
    """The curvature of weights @ log(values), in a basis that keeps it well conditioned."""

    def __init__(self, tableau: Tableau, values: Floats, weights: Floats) -> None:
        scales = np.append(values[:-1] / np.sqrt(weights[:-1]), np.inf)
        tableau.rebase(scales)
        self._tableau, self._units = tableau, scales[tableau.free, None]
        self._scaled = scaled = tableau.scaled(scales)
        # With few rows the inverse comes from the smaller side (Woodbury's identity).
        self._wide = len(scaled) < scaled.shape[1]
        gram = scaled @ scaled.T if self._wide else scaled.T @ scaled
        self._inverse = np.linalg.inv(gram + np.eye(len(gram)))

    def change(self, slopes: Floats) -> Floats:
        """The step in every form for each column of `slopes`, a gradient over the forms."""
        free, basic, entries = self._tableau.free, self._tableau.basic, self._tableau.entries
        step = (slopes[free] + entries.T @ slopes[basic]) * self._units
        if self._wide:
            step -= self._scaled.T @ (self._inverse @ (self._scaled @ step))
        else:
            step = self._inverse @ step
        change = np.empty_like(slopes)
        change[free] = step = step * self._units
        change[basic] = entries @ step
        return change


def _centre(tableau: Tableau, values: Floats, weights: Floats) -> tuple[Floats, _Newton]:
    """The maximum of weights @ log(values) - total, by damped Newton steps from `values`.

    The total is the last form, and has no weight. All `values` are positive, and stay so.
    """
    values = values * (weights.sum() / values[-1])
    for _ in range(MOST_NEWTON_STEPS):
        checkpoint()
        newton, slopes = _Newton(tableau, values, weights), weights / values
        slopes[-1] = -1
        change = newton.change(slopes[:, None])[:, 0]
        if slopes @ change < 0.1:
            break
        ratios = change / values
        lengths = min(4.0, 0.95 / max(-ratios.min(), 1e-9)) * 0.6 ** np.arange(8)
        gains = np.log1p(lengths[:, None] * ratios) @ weights - lengths * change[-1]
        values = values + lengths[gains.argmax()] * change
    return values, newton
