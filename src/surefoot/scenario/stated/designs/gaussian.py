"""A design for rows that are affine in the decision: each keeps some deviations from its limit.

Only the shape of the decision rests on the normal fit, and never its certificate.
"""

from contextlib import suppress

import numpy as np
from scipy.special import ndtr

from surefoot.core.arrays import Floats
from surefoot.core.errors import SolverError
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.source import evenly
from surefoot.scenario.stated.designs.affine_rows import AffineRows
from surefoot.scenario.stated.designs.allocation import FARTHEST, Allocation
from surefoot.scenario.stated.designs.base import (
    Brief,
    Design,
    NoOptimumError,
    held_rows,
    optimal,
    with_signs_of,
)
from surefoot.scenario.stated.designs.formulation import Formulation, Knot
from surefoot.scenario.stated.designs.moments import shrunken, sigma_points
from surefoot.scenario.stated.designs.optimiser import Optimiser
from surefoot.solvers.outcome import Status

_ROUNDS = 4
_FEW_ROWS = 128  # With more, a row joins the program only when it is violated.
_MOST_COLUMNS = 500  # Wider data is used as it is.
_TELLING_FAILURES = 5
_MEAN_STEPS = 4.0  # By which limits on means are eased where step 0 has no knot.
_PLAIN_SIGN, _SLIGHT_SIGN = 3.5, 1.5  # Standard errors of skewness or kurtosis.


class GaussianDesign(Design):
    """Row j keeps `levels[j]` deviations. A group's risk is allocated where it saves most."""

    def __init__(self, brief: Brief, optimiser: Optimiser, skewed: bool = False) -> None:
        super().__init__(brief, optimiser)
        model, rows, self._skewed = brief.problem.model, brief.rows, skewed
        linear = not model.has_nonlinear_data and rows.shape[1] <= _MOST_COLUMNS
        points = sigma_points(rows, model.fields) if linear else rows
        self._rows = AffineRows(brief.problem, points)
        count = held_rows(brief.problem) * bool(brief.means.averages)
        some = rows[evenly(len(rows), count)]
        if count:
            some = with_signs_of(rows, some - some.mean(axis=0) + points.mean(axis=0))
        self._formulation = Formulation(brief.problem, brief.means, some, False)
        self._levels, self._skews = brief.aims[self._owner], np.zeros(model.width)
        self._active = np.full(model.width, model.width <= _FEW_ROWS)

    def knot(self, step: float, rough: bool = False) -> Knot:
        return self._solved(self._levels + step * self.brief.noise[self._owner], step, rough)[0]

    def calibrate(self) -> Knot:
        try:
            knot, duals = self._solved(self._levels, 0.0, True)
        except NoOptimumError:  # The rows may yet bear out a decision that the fit does not.
            return self._solved(self._levels / 2, -_MEAN_STEPS, True)[0]
        self._spreads = knot.spreads
        if self._skewed:
            skews, count = (self._scores(knot) ** 3).mean(axis=0), len(self.brief.rows)
            self._skews = shrunken(skews, np.full(len(skews), 15 / count)).clip(-0.5, 2)
        with suppress(SolverError):
            if len(self._levels) > len(self.brief.aims):
                self._allocate(knot, duals)
            for _ in range(2 * (self._skewed and len(self.brief.aims) > 1)):
                self._levels = self._levels + self._misses(self.knot(0.0, True))[self._owner]
        return knot

    def _allocate(self, knot: Knot, duals: Floats) -> None:
        """Each round is scored by its cost, corrected to first order for missing the aims."""
        levels, best = self._levels, np.inf
        for done in range(_ROUNDS):
            if done:
                knot, duals = self._solved(levels, 0.0, True)
            standing = self._standing(knot, levels, duals)
            fair = standing.aimed(levels)
            cost = self.brief.problem.model.cost_at(knot.x) + standing.prices @ (fair - levels)
            # The first round is too far from its aim to be scored.
            if cost < best - tol.ALLOCATION_NOISE * standing.prices.sum():
                self._levels, best = fair, cost if done else np.inf
            levels = standing.aimed(standing.allocated(fair)) if 0 < done < _ROUNDS - 1 else fair

    def _misses(self, knot: Knot) -> Floats:
        """By how many deviations each group falls short of its aim, where the design rows tell."""
        kept, misses = self._rows.standing(knot.x)[0], np.zeros(len(self.brief.aims))
        past = self._scores(knot) - kept.clip(-FARTHEST, FARTHEST)
        for at, chance in enumerate(ndtr(-self.brief.aims)):
            if chance * len(past) >= _TELLING_FAILURES:
                misses[at] = np.quantile(past[:, self._owner == at].max(axis=1), 1 - chance)
        return misses.clip(-1, 1)

    def fits(self, knot: Knot) -> bool:
        """Whether the design rows' margins, where they matter, look normal.

        With one risk, symmetric heavy tails will do: they change its level, and not the shape.
        """
        kept = self._rows.standing(knot.x)[0]
        near = np.isfinite(kept) & (kept < np.maximum(self._levels, kept.min()) + 1)
        scores = self._scores(knot)[:, near]
        if not scores.size:
            return True
        # Hermite polynomials, averaged over the rows, have mean 0 however those are correlated.
        terms = np.array([scores**3 - 3 * scores, scores**4 - 6 * scores**2 + 3]).mean(axis=2)
        correlation = scores.T @ scores / len(scores)
        variances = np.array([6 * (correlation**3).mean(), 24 * (correlation**4).mean()])
        bias = np.array([0, -6 / len(scores)])
        errors = np.sqrt(variances.clip(0) / len(scores))
        skewness, kurtosis = (terms.mean(axis=1) - bias) / errors.clip(tol.TINY)
        if kurtosis > _PLAIN_SIGN and len(self.brief.aims) == 1:
            odd = np.array([terms[0], np.sign(scores).mean(axis=1)])
            errors = odd.std(axis=1) / np.sqrt(len(scores))
            return bool((np.abs(odd.mean(axis=1)) < _SLIGHT_SIGN * errors).all())
        return bool(max(abs(skewness), abs(kurtosis)) <= _PLAIN_SIGN)

    def _scores(self, knot: Knot) -> Floats:
        """The design rows' margins, in deviations from their mean."""
        model, live = self.brief.problem.model, self._rows.standing(knot.x)[1] > 0
        values = model.tape(model.margins).values(knot.x, self.brief.rows)
        spreads = values.std(axis=0) * live
        return np.asarray((values - values.mean(axis=0)) / np.where(spreads > 0, spreads, np.inf))

    def _solved(self, levels: Floats, step: float, rough: bool) -> tuple[Knot, Floats]:
        """With the multiplier of each row. Skewed rows take Cornish and Fisher's quantile."""
        levels = levels + self._skews * (levels.clip(0) ** 2 - 1) / 6
        base = self._formulation.linked(self._shifts(step))
        while True:
            program, firsts, factors = self._rows.added(base, self._active, levels)
            solution = self.optimiser.solve(program, rough)
            if solution.status is Status.UNBOUNDED and not self._active.all():
                self._active[:] = True
                continue
            duals = np.zeros(len(levels))
            multipliers = (optimal(solution).duals * solution.binding)[firsts]
            duals[self._active] = self._formulation.unit * multipliers * factors
            knot = self._formulation.knot(solution, duals)
            if not (violated := ~self._active & (self._rows.standing(knot.x)[0] < levels)).any():
                return knot, duals
            self._active |= violated

    def _standing(self, knot: Knot, levels: Floats, duals: Floats) -> Allocation:
        kept, deviations, directions = self._rows.standing(knot.x)
        kept = kept.clip(-FARTHEST, FARTHEST)
        kept /= 1 + self._skews.clip(0) * kept.clip(0) / 8  # About their normal quantiles.
        floors = np.where(duals > 0, -np.inf, np.maximum(kept, levels))
        return Allocation(self.brief, levels, floors, directions, duals * deviations)
