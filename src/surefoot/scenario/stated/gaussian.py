"""A design for rows that are affine in the decision: each keeps some deviations from its limit.

Only the shape of the decision rests on the normal fit, and never its certificate.
"""

from contextlib import suppress

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from surefoot.core.arrays import Bools, Floats
from surefoot.core.errors import SolverError
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.source import evenly
from surefoot.scenario.stated.affine_rows import AffineRows
from surefoot.scenario.stated.design import Brief, Design, cells, optimal, with_signs_of
from surefoot.scenario.stated.formulation import Formulation, Knot
from surefoot.scenario.stated.moments import shrunken, sigma_points
from surefoot.scenario.stated.optimiser import Optimiser
from surefoot.solvers.outcome import Status

_ROUNDS = 4
_FEW_ROWS = 128  # With more, a row joins the program only when it is violated.
_MOST_COLUMNS = 500  # Wider data is used as it is.
_MEAN_CELLS = 100_000
_LONGEST_MOVE, _FARTHEST = 0.5, 8.0  # In standard deviations.
_OVERLAP_CELLS = 4_000_000
_PLAIN_SIGN = 3.5  # Standard errors of skewness or kurtosis.


class GaussianDesign(Design):
    """Row j keeps `levels[j]` deviations. A group's risk is allocated where it saves most."""

    def __init__(self, brief: Brief, optimiser: Optimiser, skewed: bool = False) -> None:
        super().__init__(brief, optimiser)
        model, rows, self._skewed = brief.problem.model, brief.rows, skewed
        linear = not model.has_nonlinear_data and rows.shape[1] <= _MOST_COLUMNS
        points = sigma_points(rows, model.fields) if linear else rows
        self._rows = AffineRows(brief.problem, points)
        count = max(_MEAN_CELLS // cells(model) // model.width, 32) * bool(brief.means.averages)
        some = rows[evenly(len(rows), count)]
        if count:
            some = with_signs_of(rows, some - some.mean(axis=0) + points.mean(axis=0))
        self._formulation = Formulation(brief.problem, brief.means, some, False)
        self._owner = np.argmax([group.entries for group in brief.request.groups], axis=0)
        self._levels, self._skews = brief.aims[self._owner], np.zeros(model.width)
        self._active = np.full(model.width, model.width <= _FEW_ROWS)

    def knot(self, step: float, rough: bool = False) -> Knot:
        return self._solved(self._levels + step * self.brief.noise[self._owner], step, rough)[0]

    def calibrate(self) -> Knot:
        """Each round is scored by its cost, corrected to first order for missing the aims."""
        knot, duals = self._solved(levels := self._levels, 0.0, True)
        self._spreads, best = knot.spreads, np.inf
        if self._skewed:
            skews, count = (self._scores(knot) ** 3).mean(axis=0), len(self.brief.rows)
            self._skews = shrunken(skews, np.full(len(skews), 15 / count)).clip(-0.5, 2)
        for round_number in range(_ROUNDS if len(levels) > len(self.brief.aims) else 0):
            kept, deviations, directions = self._rows.standing(knot.x)
            kept = np.where(duals > 0, levels, np.maximum(self._plain(kept), levels))
            overlap, prices = self._overlap(kept, directions), duals * deviations
            fair = self._aimed(levels, kept, overlap, duals > 0)
            score = self.brief.problem.model.cost_at(knot.x) + prices @ (fair - levels)
            if round_number == 0 or score < best:
                self._levels, best = fair, score if round_number else np.inf
            moved = self._allocated(fair, overlap, prices) if round_number else fair
            levels = self._aimed(moved, kept, overlap, duals > 0)
            if round_number == _ROUNDS - 1:
                break
            try:
                knot, duals = self._solved(levels, 0.0, True)
            except SolverError:
                break
        return knot

    def fits(self, knot: Knot) -> bool:
        """Whether the design rows' margins, where they matter, look normal."""
        kept = self._rows.standing(knot.x)[0]
        scores = self._scores(knot)[:, kept < np.maximum(self._levels, kept.min()) + 1]
        if not scores.size:
            return True
        # Hermite polynomials, averaged over the rows, have mean 0 however those are correlated.
        terms = np.array([scores**3 - 3 * scores, scores**4 - 6 * scores**2 + 3]).mean(axis=2)
        correlation = scores.T @ scores / len(scores)
        variances = np.array([6 * (correlation**3).mean(), 24 * (correlation**4).mean()])
        bias = np.array([0, -6 / len(scores)])
        errors = np.sqrt(variances.clip(0) / len(scores))
        return bool((np.abs(terms.mean(axis=1) - bias) <= _PLAIN_SIGN * errors).all())

    def _scores(self, knot: Knot) -> Floats:
        """The design rows' margins, in deviations from their mean."""
        model = self.brief.problem.model
        values = model.tape(model.margins).values(knot.x, self.brief.rows)
        values -= values.mean(axis=0)
        return np.asarray(values / values.std(axis=0).clip(tol.TINY))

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

    def _plain(self, kept: Floats) -> Floats:
        """The normal quantiles that skewed rows' deviations stand for."""
        kept = kept.clip(-_FARTHEST, _FARTHEST)
        return np.asarray(kept / (1 + self._skews.clip(0) * kept.clip(0) / 8))

    def _overlap(self, kept: Floats, directions: Floats) -> Floats:
        """The mean of 1 / (its group's violated rows), given that each row is violated.

        The chance of a union is the sum of the rows' chances times these (Owen and others 2019).
        """
        overlap, generator = np.ones(len(kept)), np.random.default_rng(0)
        for group in self.brief.request.groups:
            near = np.flatnonzero(group.entries & (kept < kept[group.entries].min() + 2))
            axes, levels = directions[:, near], kept[near]
            draws = int(np.clip(_OVERLAP_CELLS // len(near) ** 2, 16, 1024))
            free = generator.standard_normal((draws, len(axes))) @ axes
            chances = (np.arange(draws) + 0.5) / draws
            for at, row in enumerate(near):
                pushed = -ndtri(chances * ndtr(-levels[at])) - free[:, at]
                given = free + np.outer(pushed, axes[:, at] @ axes)
                overlap[row] = (1 / (given > levels).sum(axis=1).clip(1)).mean()
        return overlap

    def _aimed(self, levels: Floats, kept: Floats, overlap: Floats, binding: Bools) -> Floats:
        """`levels`, moved together in each group until its risk is the aim. Slack rows stay put."""
        aimed, floor = levels.copy(), np.where(binding, -np.inf, kept)
        for group, aim in zip(self.brief.request.groups, self.brief.aims, strict=True):
            rows = group.entries

            def excess(move: float, rows: Bools = rows, aim: float = aim) -> float:
                chances = ndtr(-np.maximum(levels + move, floor)[rows])
                return float(overlap[rows] @ chances - ndtr(-aim))

            with suppress(ValueError):  # No move reaches the aim where nothing binds.
                aimed[rows] += brentq(excess, -_FARTHEST, _FARTHEST)
        return aimed

    def _allocated(self, levels: Floats, overlap: Floats, prices: Floats) -> Floats:
        """At the optimum, the risk that a deviation removes is in proportion to its price."""
        moved = levels.copy()
        for group in self.brief.request.groups:
            if (paid := group.entries & (prices > 0)).any():
                worth = np.log(overlap[paid] / prices[paid]) - levels[paid] ** 2 / 2
                usual = np.average(worth, weights=prices[paid])
                moved[group.entries] += _LONGEST_MOVE
                steps = (worth - usual) / levels[paid].clip(1)
                moved[paid] = levels[paid] + steps.clip(-_LONGEST_MOVE, _LONGEST_MOVE)
        return moved
