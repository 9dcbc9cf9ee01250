"""The roots that bound the risk (Garatti and Campi), for one complexity or an array of them.

With T(n) = P{Binomial(n, risk) > k} and p = P{Binomial(N, risk) = k}, every method solves

    N risk p = beta (inner T(N) + outer (T(reach N + 1) - T(N + 1))).

In s = -log(1 - risk), the log of right over left is a log-sum-exp, hence convex. So Newton's
method needs no bracket, and each of its steps ends outside the interval: the safe side.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc, gammaln, xlog1py, xlogy

from surefoot.core.errors import SolverError

Numbers = Any  # A NumPy scalar or a flat array: scalars cost a tenth of one-element arrays.


class Weights(NamedTuple):
    inner: float
    outer: float = 0.0
    reach: int = 1


_TWO_SIDED = Weights(1 / 2, 1 / 6, 4)
UPPER = {"interval": Weights(1 / 2), "interval-4n": _TWO_SIDED, "upper": Weights(1.0)}
LOWER = {"interval": Weights(0.0, 1 / 2, 2), "interval-4n": _TWO_SIDED}

_SETTLED = 3e-6  # Newton's method squares this residual in its last step.
_UNDERFLOW = 1e-280


def log_choose(n: Numbers, k: Numbers) -> Numbers:
    """log C(n, k) to full relative precision, which a difference of log-gammas loses."""
    k = np.minimum(k, n - k)
    entropy = -xlogy(k, k / n) - xlog1py(n - k, -k / n)
    return entropy + _stirling_rest(n) - _stirling_rest(k) - _stirling_rest(n - k)


def _stirling_rest(n: Numbers) -> Numbers:
    """log n! - (n log n - n)."""
    large = n + 30.0 * (n < 30)
    square = 1 / (large * large)
    series = (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square / 1680))) / large
    return _pick(n < 30, gammaln(n + 1) - xlogy(n, n) + n, np.log(2 * np.pi * large) / 2 + series)


def _pick(condition: Numbers, yes: Numbers, no: Numbers) -> Numbers:
    if isinstance(condition, np.ndarray):
        return np.where(condition, yes, no)
    return yes if condition else no


def _every(condition: Numbers) -> bool:
    return bool(condition.all() if isinstance(condition, np.ndarray) else condition)


def _log_tail(k: Numbers, n: float, risk: Numbers, log_point: Numbers) -> Numbers:
    """log T(n), from its series where T(n) itself would underflow."""
    tail = betainc(k + 1, n - k, risk)
    if _every(tail > _UNDERFLOW):
        return np.log(tail)
    term, total = 1.0, 0.0
    for step in range(80):
        term = term * (n - k - step) / (k + 1 + step) * risk / (1 - risk)
        total = total + term
    return _pick(tail > _UNDERFLOW, np.log(tail), log_point + np.log(total))


class _Equation(NamedTuple):
    k: Numbers
    choose: Numbers
    choose_far: Numbers
    n: float
    log_scale: float
    weights: Weights

    def residual(self, s: Numbers) -> tuple[Numbers, Numbers]:
        """log(right / left) and its slope in s."""
        k, n, (inner, outer, reach) = self.k, self.n, self.weights
        risk, safe = -np.expm1(-s), np.exp(-s)
        log_risk = np.log(risk)
        log_point = self.choose + k * log_risk - (n - k) * s
        if outer:
            far = reach * n + 1
            log_far = self.choose_far + k * log_risk - (far - k) * s
            unit = _log_tail(k, far, risk, log_far)
            point = np.exp(log_point - unit)
            near = _pick(k < n, np.exp(_log_tail(k, n, risk, log_point) - unit), 0.0)
            mass = inner * near + outer * (1 - near - risk * point)
            growth = (inner * (n - k) - outer * (n + 1) * safe) * point
            growth = growth + outer * (far - k) * np.exp(log_far - unit)
        else:
            unit = 0.0
            mass = inner * betainc(k + 1, n - k, risk)
            growth = inner * (n - k) * np.exp(log_point)
        value = self.log_scale + unit + np.log(mass) - log_risk - log_point
        return value, growth / mass - (k + 1) * safe / risk + (n - k)

    def guess(self, upper: bool) -> Numbers:
        """The root if every T were 0 or 1, which for a small beta is all but exact."""
        k, n = self.k, self.n
        hits, misses = k + 1, np.maximum(n - k, 1e-9)
        weight = self.weights.inner if upper else self.weights.outer
        level = self.log_scale + np.log(weight) - self.choose
        peak = hits / (hits + misses)
        peak_s = np.log1p(hits / misses)
        drop = np.maximum(hits * np.log(peak) - misses * peak_s - level, 0.5)
        # By symmetry one iteration serves both: on -log(1 - risk) above, on -log(risk) below.
        own, other, x = (misses, hits, peak_s) if upper else (hits, misses, -np.log(peak))
        x = x + (np.sqrt(2 * drop * own * other / (n + 1)) + drop) / own
        level = hits * np.log(peak) - misses * peak_s - drop
        for _ in range(3):
            rest = -np.expm1(-x)
            x = x - (other * np.log(rest) - own * x - level) / (other * (1 - rest) / rest - own)
        return x if upper else -np.log1p(-np.exp(-x))

    def solve(self, s: Numbers, upper: bool, steps: int = 200) -> Numbers:
        """The root next to `s`, moved outwards by more than rounding can have moved it in."""
        floor = min(1e-10, 1e-4 / self.n)  # A lower root below this is reported as 0.
        s = np.maximum(s, floor)
        value, slope = self.residual(s)
        noise = 1e-11 + 4e-15 * (self.choose + (self.n - self.k) * s)
        settled = abs(value) < _SETTLED + noise
        if upper:
            moved = s + (settled * noise - value) / slope
        else:
            rootless = (s <= floor) & (value <= 0)
            moved = _pick((slope < 0) & ~rootless, s + (settled * noise - value) / slope, 0.0)
            settled = settled | rootless
        if _every(settled):
            return moved
        if not steps:
            raise SolverError("The equation of the risk bound did not converge.")
        if not isinstance(moved, np.ndarray):
            return self.solve(moved, upper, steps - 1)
        rest = self._replace(
            k=self.k[~settled], choose=self.choose[~settled], choose_far=self.choose_far[~settled]
        )
        moved[~settled] = rest.solve(moved[~settled], upper, steps - 1)
        return moved


def _root(k: Numbers, n: float, beta: float, weights: Weights, upper: bool) -> Numbers:
    with np.errstate(all="ignore"):  # Both branches of each _pick are computed.
        choose = log_choose(n, k)
        far = log_choose(weights.reach * n + 1, k) if weights.outer else choose
        equation = _Equation(k, choose, far, n, np.log(beta) - np.log(n), weights)
        return -np.expm1(-equation.solve(equation.guess(upper), upper))


def upper_root(k: Numbers, n: float, beta: float, method: str) -> Numbers:
    risk = _root(np.minimum(k, n - 1), n, beta, UPPER[method], upper=True)
    return _pick(k < n, np.minimum(risk * (1 + 1e-15), 1.0), 1.0)


def lower_root(k: Numbers, n: float, beta: float, method: str) -> Numbers:
    return np.maximum(_root(k, n, beta, LOWER[method], upper=False) * (1 - 1e-15), 0.0)
