"""Risk bounds beside scalar bisection on incomplete beta functions."""

import numpy as np
from scipy.special import betainc

from benchmarks.harness import Row, timed
from surefoot.bounds import risk_bounds


def bisection(k, n, beta):
    """Both roots of the "interval-4n" equation to 1e-10, with three function calls a step."""

    def inside(risk):
        near = betainc(k + 1, n - k, risk)
        point = betainc(k, n - k + 1, risk) - near
        far = betainc(k + 1, 4 * n + 1 - k, risk)
        return n * risk * point > beta * (near / 2 + (far - near - risk * point) / 6)

    def root(inner, outer):
        while abs(inner - outer) > 1e-10:
            middle = (inner + outer) / 2
            inner, outer = (middle, outer) if inside(middle) else (inner, middle)
        return outer

    return root(k / n, 0.0), root(k / n, 1.0)


def rows():
    n, beta = 10_000, 1e-6
    theirs, expected = timed(lambda: [bisection(k, n, beta) for k in range(n + 1)])
    for method in ("interval", "interval-4n"):
        ours, found = timed(lambda m=method: risk_bounds(np.arange(n + 1), n, beta, method=m), 5)
        work = f"Bounds for every k at N = 10,000 ({method})"
        yield Row(work, "scalar bisection on incomplete beta functions", ours, theirs, 50)
    assert np.allclose(np.c_[found.lower, found.upper], expected, rtol=0, atol=1e-6)
