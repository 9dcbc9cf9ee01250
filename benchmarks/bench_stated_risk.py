"""The cost of a decision at a stated risk, above the true optimum, beside fit-and-calibrate.

The rival fits on 30% of the rows, and calibrates one number on the rest with the binomial bound.
Where it has a choice of fits, it gets whichever did best in that setting. Its rows to fit on start
with ours, which are drawn by position, so that both sides meet much the same luck in their tests.
"""

from itertools import product

import cvxpy as cp
import numpy as np
from scipy import optimize, stats

import surefoot as sf
from benchmarks.harness import Row

RISK, SEEDS = 0.05, {500: 48, 5_000: 24, 50_000: 12}
SIZES, BETAS = (5, 20, 100), (1e-6, 0.01)
FITTED, MOST_TAIL_ROWS = 0.3, 1_500


def calibrated(scores, beta):
    """The least limit that the scores certify."""
    allowed = int(stats.binom.ppf(beta, len(scores), RISK)) - 1
    return np.sort(scores)[-allowed - 1] if allowed >= 0 else np.nan


class LossLimit:
    """The least limit on the loss of a long-only portfolio, with two factors in its returns."""

    def __init__(self, size, random):
        self.mean = random.uniform(0, 0.002, size)
        factors = [random.uniform(0.004, 0.014, size), random.normal(0, 0.004, size)]
        self.root = np.vstack([factors, np.diag(random.uniform(0.01, 0.03, size))])
        self.w, self.t, self.r = cp.Variable(size, nonneg=True), cp.Variable(), cp.Parameter(size)
        self.optimum = self._normal(self.mean, self.root)[0]

    def draw(self, count, random):
        return self.mean + random.normal(size=(count, len(self.root))) @ self.root

    def ours(self, rows, beta):
        w, t, r = self.w, self.t, self.r
        program = sf.ScenarioProgram(cp.Minimize(t), [-r @ w <= t], [cp.sum(w) == 1])
        return program.solve({r: rows}, risk=RISK, beta=beta)

    def rivals(self, fit, rest):
        """The scores of the other rows, and the cost of a limit on them, for each way to fit."""
        root = np.linalg.qr(fit - fit.mean(axis=0), "r") / np.sqrt(len(fit))
        mixes = [self._normal(mean, root)[1] for mean in (fit.mean(axis=0), 0 * self.mean)]
        for level in (0.7, 0.95) * (len(fit) <= MOST_TAIL_ROWS):
            tail = cp.mean(cp.pos(-fit @ self.w - self.t)) / (1 - level)
            mixes.append(self._least(self.t + tail)[1])
        return [(-rest @ w, lambda limit: limit) for w in mixes]

    def _normal(self, mean, root):
        return self._least(stats.norm.isf(RISK) * cp.norm(root @ self.w) - mean @ self.w)

    def _least(self, cost):
        problem = cp.Problem(cp.Minimize(cost), [cp.sum(self.w) == 1])
        return problem.solve(cp.CLARABEL), self.w.value


class Stocks:
    """The cheapest safety stocks that cover all sites at once. Demands share one factor."""

    def __init__(self, size, random):
        self.mean, self.spread = random.uniform(50, 150, size), random.uniform(5, 30, size)
        self.prices, self.shared = random.uniform(1, 3, size), random.choice([0, 0.2, 0.5])
        weights, start = self.prices * self.spread, np.full(size, stats.norm.isf(RISK / size))
        safe = optimize.NonlinearConstraint(
            lambda k: self._safe(k)[0], 1 - RISK, 1, lambda k: self._safe(k)[1]
        )
        slope = weights / weights.sum()
        found = optimize.minimize(
            lambda k: slope @ k,
            start,
            jac=lambda _: slope,
            constraints=safe,
            tol=1e-10,
            method="SLSQP",
            options={"maxiter": 1000},
        )
        assert found.success
        self.optimum = weights @ found.x

    def _safe(self, levels):
        """The chance that no site runs out, and its gradient, by quadrature over the factor."""
        factor, weights = np.polynomial.hermite_e.hermegauss(80)
        own = (levels - self.shared**0.5 * factor[:, None]) / (1 - self.shared) ** 0.5
        logs = stats.norm.logcdf(own)
        joint = weights / weights.sum() * np.exp(logs.sum(axis=1))
        return joint.sum(), joint @ np.exp(stats.norm.logpdf(own) - logs) / (1 - self.shared) ** 0.5

    def draw(self, count, random):
        common, own = random.normal(size=(count, 1)), random.normal(size=(count, len(self.mean)))
        return self.mean + self.spread * (
            self.shared**0.5 * common + (1 - self.shared) ** 0.5 * own
        )

    def ours(self, rows, beta):
        stock, demand = cp.Variable(len(self.mean)), cp.Parameter(len(self.mean))
        program = sf.ScenarioProgram(
            cp.Minimize(self.prices @ (stock - self.mean)), [demand <= stock]
        )
        return program.solve({demand: rows}, risk=RISK, beta=beta)

    def rivals(self, fit, rest):
        mean, spread = fit.mean(axis=0), fit.std(axis=0, ddof=1)
        scores = ((rest - mean) / spread).max(axis=1)
        return [(scores, lambda level: self.prices @ (mean + level * spread - self.mean))]


def excesses(kind, size, count, beta, seed):
    """Our cost above the optimum, and then each rival's, as shares of it."""
    random = np.random.default_rng([seed, size, count])
    problem = kind(size, random)
    decision = problem.ours(rows := problem.draw(count, random), beta)
    rows = np.vstack([rows[decision.designed], np.delete(rows, decision.designed, axis=0)])
    rivals = problem.rivals(*np.split(rows, [int(FITTED * count)]))
    costs = [decision.cost, *(cost(calibrated(scores, beta)) for scores, cost in rivals)]
    return np.array(costs) / problem.optimum - 1


def rows():
    kinds, pairs = {"Loss limit": LossLimit, "Safety stocks": Stocks}, []
    for name, size, count, beta in product(kinds, SIZES, SEEDS, BETAS):
        found = [excesses(kinds[name], size, count, beta, seed) for seed in range(SEEDS[count])]
        ours, *theirs = 100 * np.mean(found, axis=0)
        pairs.append((ours, min(theirs)))
        work = f"{name}, {size} variables, N = {count:,}, beta = {beta:g}"
        yield Row(work, "fit and calibrate", *pairs[-1], 1 / 1.15, "%")
    work = f"Cost above the optimum, geometric mean of {len(pairs)} settings"
    yield Row(work, "fit and calibrate", *stats.gmean(pairs), 1 / 0.9, "%")
