"""Models from textbooks and papers, each with seeded data, written for Surefoot and by hand.

A model makes fresh variables. `uncertain(scenario)` is what Surefoot gets. For the plain way,
`margins(rows)` evaluates all scenarios in NumPy, and `picked(rows, entries)` writes one entry of
each of the `rows` as cvxpy constraints. A scenario has `width` entries, and `enough` scenarios
bound the optimum. `loops` are the quickest solvers and batches, of HiGHS and Clarabel with 1, 4, 16
and 64 scenarios a row.
"""

import cvxpy as cp
import numpy as np
from scipy import sparse, special


class Network:
    """Capacities for a routing that is fixed before demand is known (Applegate and Cohen 2003)."""

    title = "Network design with fixed routing, 16 nodes, 20 demands"
    loops = (("HIGHS", 1), ("HIGHS", 4))
    shape, enough = (20,), 1

    def __init__(self):
        generator, nodes = np.random.default_rng(1), 16
        places = generator.uniform(size=(nodes, 2))
        apart = np.linalg.norm(places[:, None] - places, axis=2)
        linked = apart <= np.sort(apart, axis=1)[:, [3]]
        linked[np.arange(nodes), np.roll(np.arange(nodes), 1)] = True
        tails, heads = np.nonzero((linked | linked.T) & (apart > 0))
        ends = np.array([generator.choice(nodes, 2, replace=False) for _ in range(*self.shape)])
        unit, self.width = np.eye(nodes), len(tails)
        self.share = cp.Variable((*self.shape, len(tails)), nonneg=True)
        self.capacity = cp.Variable(len(tails), nonneg=True)
        self.cost = apart[tails, heads] @ self.capacity
        balance = self.share @ (unit[tails] - unit[heads])
        self.certain = [balance == unit[ends[:, 0]] - unit[ends[:, 1]]]

    def draw(self, generator, count):
        noise = 0.3 * generator.normal(size=(count, 20)) + 0.15 * generator.normal(size=(count, 1))
        return np.linspace(5, 40, 20) * np.exp(noise)

    def uncertain(self, demand):
        return [demand @ self.share <= self.capacity]

    def margins(self, rows):
        return rows @ self.share.value - self.capacity.value

    def picked(self, rows, entries):
        loads = cp.sum(cp.multiply(rows.T, self.share[:, entries]), axis=0)
        return [loads <= self.capacity[entries]]


class Inventory:
    """Production as an affine policy of past demand (Ben-Tal and others 2004), over 12 periods."""

    title = "Production and inventory by an affine policy, 3 plants"
    loops = (("CLARABEL", 16),)
    shape, enough, width = (12,), 16, 99

    def __init__(self):
        (periods,), plants = self.shape, 3
        season = 1 + 0.5 * np.sin(2 * np.pi * np.arange(periods) / periods)
        self.usual = 1000 * season
        prices = np.outer([1, 1.5, 2], season).ravel()
        past = np.tile(np.tri(periods, periods + 1), (plants, 1))
        self.policy = cp.multiply(past, cp.Variable(past.shape))
        self.cost, self.certain = prices @ self.policy[:, 0], []
        # The rows are limits on each period's output, on each plant's total, and on the stock.
        stock = np.tile(np.tri(periods), plants)
        totals = np.kron(np.eye(plants), np.ones(periods))
        output = np.eye(len(past))
        self.made = sparse.csr_array(np.vstack([output, -output, totals, stock, -stock]))
        sold = np.vstack([np.zeros((2 * len(past) + plants, periods)), *[np.tri(periods)] * 2])
        self.sold = sold * np.repeat([1, -1], [len(sold) - periods, periods])[:, None]
        sizes = [len(past), len(past), plants, periods, periods]
        self.limits = np.repeat([567, 0, 6800, 1500, 0], sizes) + 0.0
        self.limits[-2 * periods :] += np.repeat([-500, 500], periods)

    def draw(self, generator, count):
        return self.usual * generator.uniform(0.85, 1.15, (count, *self.shape))

    def uncertain(self, demand):
        output = self.policy @ cp.hstack([1, demand - self.usual])
        return [self.made @ output - self.sold @ demand <= self.limits]

    def _known(self, rows):
        return np.column_stack([np.ones(len(rows)), rows - self.usual])

    def margins(self, rows):
        made = self._known(rows) @ (self.made @ self.policy.value).T
        return made - rows @ self.sold.T - self.limits

    def picked(self, rows, entries):
        made = cp.sum(cp.multiply(self.made[entries] @ self.policy, self._known(rows)), axis=1)
        return [made <= self.limits[entries] + (self.sold[entries] * rows).sum(axis=1)]


class Antenna:
    """Weights of rings, each made with an error of 0.1% (Ben-Tal, El Ghaoui, Nemirovski 2009)."""

    title = "Antenna array, 10 rings, 240 angles"
    loops = (("HIGHS", 1), ("HIGHS", 4))
    shape, enough, width = (10,), 1, 240

    def __init__(self):
        angles = np.linspace(0, np.pi / 2, 240)
        radii = np.arange(1, 11) / 10
        self.diagrams = np.pi * special.j0(2 * np.pi * np.outer(np.cos(angles), radii) / 0.25)
        self.target = np.cos(np.minimum(6 * (np.pi / 2 - angles), np.pi / 2))
        self.weights, self.cost, self.certain = cp.Variable(self.shape), cp.Variable(), []

    def draw(self, generator, count):
        return 1 + generator.uniform(-1e-3, 1e-3, (count, *self.shape))

    def uncertain(self, gain):
        return [cp.abs(self.diagrams @ cp.multiply(gain, self.weights) - self.target) <= self.cost]

    def margins(self, rows):
        return abs((rows * self.weights.value) @ self.diagrams.T - self.target) - self.cost.value

    def picked(self, rows, entries):
        missed = (self.diagrams[entries] * rows) @ self.weights - self.target[entries]
        return [missed <= self.cost, -self.cost <= missed]


class Control:
    """One gain that damps every sampled chain of two masses (Calafiore and Campi 2006)."""

    title = "Robust state feedback by a matrix inequality, 4 states"
    loops = (("CLARABEL", 1), ("CLARABEL", 4))
    shape, enough, width = (4, 5), 1, 1

    def __init__(self):
        self.shape_matrix, self.gain = cp.Variable((4, 4), symmetric=True), cp.Variable((1, 4))
        self.cost = cp.trace(self.shape_matrix) + cp.sum_squares(self.gain)
        self.certain = [self.shape_matrix >> np.eye(4)]

    def draw(self, generator, count):
        one, other, spring, damper = generator.uniform(0.85, 1.15, (4, count))
        pull = np.outer(spring, [-1, 1, 0, 0, 0]) + np.outer(0.2 * damper, [0, 0, -1, 1, 0])
        plants = np.tile(np.eye(4, 5, 2), (count, 1, 1))
        plants[:, 2], plants[:, 3] = (pull + np.eye(5)[4]) / one[:, None], -pull / other[:, None]
        return plants

    def uncertain(self, plant):
        half = plant @ cp.vstack([self.shape_matrix, self.gain]) + 0.1 * self.shape_matrix
        return [half + half.T << 0]

    def margins(self, rows):
        shape = self.shape_matrix.value
        half = rows @ np.vstack([shape, self.gain.value]) + 0.1 * shape
        return np.linalg.eigvalsh(half + half.swapaxes(1, 2))[:, -1:]

    def picked(self, rows, _):
        return [each for plant in rows for each in self.uncertain(plant)]


class Beamforming:
    """Least power that gives each user a signal over the interference (Wiesel and others 2006)."""

    title = "Downlink beamforming by cones, 8 antennas, 4 users"
    loops = (("CLARABEL", 4), ("CLARABEL", 16))
    shape, enough, width = (4, 8), 1, 4

    def __init__(self):
        self.beams = cp.Variable((8, 4))
        self.cost, self.certain = cp.sum_squares(self.beams), []

    def draw(self, generator, count):
        usual = np.random.default_rng(2).normal(size=self.shape)
        return usual + 0.05 * generator.normal(size=(count, *self.shape))

    def uncertain(self, channels):
        return self.picked(channels, np.arange(4))

    def margins(self, rows):
        heard = rows @ self.beams.value
        return np.sqrt((heard**2).sum(axis=2) + 1) - 1.2 * heard.diagonal(axis1=1, axis2=2)

    def picked(self, rows, entries):
        heard = (rows[np.arange(len(rows)), entries] if rows.ndim == 3 else rows) @ self.beams
        total = cp.norm(cp.hstack([heard, np.ones((len(entries), 1))]), axis=1)
        return [total <= 1.2 * cp.sum(cp.multiply(heard, np.eye(4)[entries]), axis=1)]


class Predictor:
    """The narrowest band of polynomials about the data (Campi, Calafiore and Garatti 2009)."""

    title = "Interval predictor, two polynomials of degree 7"
    loops = (("CLARABEL", 16), ("HIGHS", 16))
    shape, enough, width = (9,), 50, 2

    def __init__(self):
        self.low, self.high = cp.Variable(8), cp.Variable(8)
        means = np.polynomial.chebyshev.chebvander(np.linspace(-1, 1, 201), 7).mean(axis=0)
        self.cost, self.certain = means @ (self.high - self.low), []

    def draw(self, generator, count):
        place = generator.uniform(-1, 1, count)
        level = np.sin(4 * place) + (0.2 + place**2) * generator.normal(size=count) / 3
        return np.column_stack([np.polynomial.chebyshev.chebvander(place, 7), level])

    def uncertain(self, point):
        return [point[:-1] @ self.low <= point[-1], point[-1] <= point[:-1] @ self.high]

    def margins(self, rows):
        terms, level = rows[:, :-1], rows[:, -1]
        return np.column_stack([terms @ self.low.value - level, level - terms @ self.high.value])

    def picked(self, rows, entries):
        under, over = rows[entries == 0], rows[entries == 1]
        return [under[:, :-1] @ self.low <= under[:, -1], over[:, -1] <= over[:, :-1] @ self.high]


MODELS = (Network, Inventory, Antenna, Control, Beamforming, Predictor)
