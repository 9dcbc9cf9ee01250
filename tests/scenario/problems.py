"""One problem of each class, with a plain full cvxpy solve as the independent reference."""

from collections.abc import Callable
from dataclasses import dataclass, field

import cvxpy as cp
import numpy as np

from surefoot.scenario.program import ScenarioProgram


@dataclass
class Problem:
    """`uncertain(d, y)` and `hard(d, y)` are for one scenario d, and its own variables y."""

    shape: tuple
    cost: object
    uncertain: Callable
    certain: list = field(default_factory=list)
    draw: Callable = None
    own: Callable = lambda: None
    hard: Callable = lambda d, y: []
    load: float = 1.0  # About the price of violation times the count of violated scenarios.
    tolerance: float = 1e-7
    degree: int = 0  # Where set, the cost is homogeneous of this degree in the data.

    def __post_init__(self):
        self.parameter, self.recourse = cp.Parameter(self.shape, name="d"), self.own()

    def sample(self, count, seed=0):
        return (self.draw or np.random.Generator.normal)(
            np.random.default_rng(seed), size=(count, *self.shape)
        )

    def solve(self, rows, rho=None, offset=0.0, unit=1.0, **options):
        d, y = self.parameter, self.recourse
        program = ScenarioProgram(
            cp.Minimize(unit * self.cost + offset),
            self.uncertain(d, y),
            self.certain + self.hard(d, y),
            [] if y is None else [y],
        )
        return program.solve({d: rows}, rho and rho * unit, **options)

    def reference(self, rows, rho=None):
        slack = cp.Variable(len(rows), nonneg=True) if rho else np.zeros(len(rows))
        constraints = list(self.certain)
        for at, row in enumerate(rows):
            y = self.own()
            constraints += self.hard(row, y)
            for each in self.uncertain(row, y):
                if isinstance(each, cp.constraints.PSD):
                    constraints.append(each.expr + slack[at] * np.eye(each.shape[0]) >> 0)
                elif isinstance(each, cp.constraints.Equality):
                    constraints.append(cp.abs(each.expr) <= slack[at])
                else:
                    constraints.append(each.expr <= slack[at])
        full = cp.Problem(cp.Minimize(self.cost + (rho or 0) * cp.sum(slack)), constraints)
        if full.is_mixed_integer():
            return full.solve(cp.HIGHS, mip_rel_gap=0, mip_feasibility_tolerance=1e-9)
        return full.solve(cp.CLARABEL)


def uniform(generator, size):
    return generator.uniform(0.5, 1.5, size)


def portfolio():
    w, t = cp.Variable(4, nonneg=True, name="w"), cp.Variable(name="t")
    return Problem((4,), t, lambda d, _: [-d @ w <= t], [cp.sum(w) == 1], degree=1)


def interval():
    c, h = cp.Variable(name="c"), cp.Variable(name="h")
    return Problem((), h, lambda d, _: [cp.abs(d - c) <= h], degree=1)


def envelope():
    top = cp.Variable(3, name="top")
    return Problem((3,), cp.sum(top), lambda d, _: [d <= top], load=3, degree=1)


def tied():
    """Many optima: the cost ignores the centre, and only the widest direction holds it."""
    c, h = cp.Variable(3, name="c"), cp.Variable(name="h")
    return Problem((3,), h, lambda d, _: [cp.max(cp.abs(d - c)) <= h], draw=uniform, degree=1)


def quadratic():
    x = cp.Variable(3, name="x")
    cost = cp.sum_squares(x - 2)
    return Problem((3,), cost, lambda d, _: [d @ x <= 1], draw=uniform, load=3)


def ball():
    c, r = cp.Variable(3, name="c"), cp.Variable(name="r")
    return Problem((3,), r, lambda d, _: [cp.norm(d - c) <= r], tolerance=1e-4, degree=1)


def squared_ball():
    c, r = cp.Variable(2, name="c"), cp.Variable(name="r")
    return Problem((2,), r, lambda d, _: [cp.sum_squares(d - c) <= r], tolerance=1e-4, degree=2)


def tied_cone():
    c, r, free = cp.Variable(2, name="c"), cp.Variable(name="r"), cp.Variable(name="free")
    rules = lambda d, _: [cp.norm(d[:2] - c) <= r, d[2] <= free]  # noqa: E731
    return Problem((3,), r, rules, tolerance=1e-4, degree=1)


def shared_norm():
    w, t = cp.Variable(3, name="w"), cp.Variable(name="t")
    rules = lambda d, _: [d @ w + 0.3 * cp.norm(w) <= t]  # noqa: E731
    return Problem((3,), t, rules, [cp.sum(w) == 1], tolerance=1e-4)


def exponential():
    x, t = cp.Variable(3, name="x"), cp.Variable(name="t")
    rules = lambda d, _: [cp.log_sum_exp(d + x) <= t]  # noqa: E731
    return Problem((3,), t, rules, [cp.sum(x) == 0], tolerance=1e-4)


def matrix_inequality():
    shape = cp.Variable((2, 2), symmetric=True, name="shape")
    rules = lambda d, _: [shape >> d @ d.T]  # noqa: E731
    return Problem((2, 2), cp.trace(shape), rules, load=2, tolerance=2e-3, degree=2)


def not_dpp():
    x = cp.Variable(2, name="x")
    rules = lambda d, _: [d[2] * (d[:2] @ x + cp.norm(x)) <= 1]  # noqa: E731
    return Problem((3,), -x[0] - 2 * x[1], rules, draw=uniform, load=0.5, tolerance=1e-4)


def knapsack():
    take, extra = cp.Variable(5, boolean=True, name="take"), cp.Variable(name="extra", nonneg=True)
    cost = 1.5 * extra - np.array([3, 3, 2, 2, 1]) @ take
    return Problem((5,), cost, lambda d, _: [d @ take <= 3 + extra], draw=uniform, load=1)


def recourse():
    capacity = cp.Variable(2, nonneg=True, name="capacity")
    return Problem(
        (2,),
        np.array([1, 1.5]) @ capacity,
        lambda d, y: [d[0] <= y[0] + y[1], d[1] <= y[2]],
        own=lambda: cp.Variable(3, nonneg=True, name="flow"),
        hard=lambda d, y: [y[0] <= capacity[0], y[1] + y[2] <= capacity[1]],
        draw=uniform,
        load=1.5,
        degree=1,
    )


def balanced_recourse():
    """An equality keeps every satisfied scenario's margin at exactly 0."""
    capacity = cp.Variable(2, nonneg=True, name="capacity")
    return Problem(
        (3,),
        np.array([1, 1.1]) @ capacity,
        lambda d, y: [cp.sum(y) == d[2], y <= cp.multiply(d[:2], capacity)],
        own=lambda: cp.Variable(2, nonneg=True, name="output"),
        draw=uniform,
        load=3,
    )


def conic_recourse():
    reach, c = cp.Variable(name="reach"), cp.Variable(2, name="c")
    return Problem(
        (2,),
        reach,
        lambda d, y: [cp.norm(d - c - y) <= reach],
        own=lambda: cp.Variable(2, name="move"),
        hard=lambda d, y: [cp.abs(y) <= 0.3],
        tolerance=1e-4,
    )


CLASSES = [
    *(portfolio, interval, envelope, tied, quadratic, ball, squared_ball, tied_cone, shared_norm),
    *(exponential, matrix_inequality, not_dpp, knapsack, recourse, balanced_recourse),
    conic_recourse,
]
# Those with one optimum, at which all slopes exist.
SMOOTH = [portfolio, interval, envelope, quadratic, ball, squared_ball, shared_norm, exponential]
