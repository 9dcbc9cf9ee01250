"""Power grids with wind farms, and their dispatch as a scenario program."""

import re
from dataclasses import dataclass

import cvxpy as cp
import numpy as np

import surefoot as sf
from benchmarks.harness import ROOT

CASES = ROOT.parent / "shared" / "grids"


@dataclass(frozen=True)
class Grid:
    """In MW. A line's flow is `by_unit @ output + by_farm @ error + base`."""

    by_unit: np.ndarray
    by_farm: np.ndarray
    base: np.ndarray
    limit: np.ndarray
    capacity: np.ndarray
    price: np.ndarray
    reserve_price: np.ndarray
    demand: float
    forecast: np.ndarray

    def errors(self, count, seed=0):
        """Forecast errors, heavy-tailed and with a part that all the farms share."""
        rng = np.random.default_rng(seed)
        own, common = rng.standard_t(12, (count, len(self.forecast))), rng.normal(size=(count, 1))
        return 0.08 * self.forecast * (own + 0.5 * common)


def published_grid(buses, farms, seed=0):
    """A pglib-opf case, read in place."""
    text = re.sub("%.*", "", (CASES / f"case{buses}.m").read_text())
    bus, unit, cost, line = (
        np.loadtxt(
            re.search(rf"mpc\.{name} = \[(.*?)\]", text, re.S)[1].replace(";", "").splitlines()
        )
        for name in ("bus", "gen", "gencost", "branch")
    )
    ends, at = np.searchsorted(bus[:, 0], line[:, :2]), np.searchsorted(bus[:, 0], unit[:, 0])
    shift, rng = _shift_factors(ends, line[:, 3]), np.random.default_rng(seed)
    return _with_wind(shift, line[:, 5], bus[:, 2], at, unit[:, 8], cost[:, 5], farms, rng)


def random_grid(buses, farms, seed=0):
    """A tree with half as many lines again, whose limits lie above an even dispatch's flows."""
    rng, later = np.random.default_rng(seed), np.arange(1, buses)
    tree = np.column_stack([later, (later - rng.integers(1, 8, buses - 1)).clip(0)])
    more = [rng.choice(buses, 2, replace=False) for _ in range(buses // 2)]
    ends = np.vstack([tree, more])
    shift = _shift_factors(ends, rng.uniform(0.02, 0.2, len(ends)))
    load, at = rng.uniform(10, 60, buses), rng.choice(buses, buses // 3, replace=False)
    capacity = rng.uniform(100, 300, len(at))
    flow = shift @ (np.bincount(at, capacity * load.sum() / capacity.sum(), buses) - load)
    price = rng.uniform(10, 50, len(at))
    return _with_wind(shift, 1.2 * abs(flow) + 40, load, at, capacity, price, farms, rng)


def _shift_factors(ends, reactance):
    incidence = np.zeros((len(ends), ends.max() + 1))
    np.put_along_axis(incidence, ends, [1, -1], axis=1)
    flows = incidence[:, 1:] / reactance[:, None]
    shift = np.linalg.solve(incidence[:, 1:].T @ flows, flows.T).T
    return np.pad(shift, ((0, 0), (1, 0)))


def _with_wind(shift, limit, load, at, capacity, price, farms, rng):
    """Farms at buses with much load meet a tenth of all of it."""
    sites = rng.choice(np.argsort(-load)[: 2 * farms], farms, replace=False)
    forecast = 0.1 * load.sum() * load[sites] / load[sites].sum()
    base = shift[:, sites] @ forecast - shift @ load
    reserve_price = 0.2 * price + rng.uniform(1, 3, len(at))
    demand = load.sum() - forecast.sum()
    return Grid(
        shift[:, at], shift[:, sites], base, limit, capacity, price, reserve_price, demand, forecast
    )


class Dispatch:
    """Outputs, reserves, and a `policy` by which the units make up for the errors.

    That is one share of their sum for each unit, or if `affine` one share of each farm's.
    """

    def __init__(self, grid, affine=False, quadratic=False, two_sided=False):
        units, farms = len(grid.price), len(grid.forecast)
        self.grid, self.affine, self.error = grid, affine, cp.Parameter(farms)
        self._two_sided = two_sided
        self.output, self.up, self.down = (cp.Variable(units, nonneg=True) for _ in range(3))
        self.policy = cp.Variable((units, farms) if affine else units, nonneg=True)
        self.cost = grid.price @ self.output + grid.reserve_price @ (self.up + self.down)
        if quadratic:
            self.cost += (grid.price / (4 * grid.capacity.clip(1))) @ cp.square(self.output)
        self.certain = [
            cp.sum(self.output) == grid.demand,
            cp.sum(self.policy, axis=0) == 1,
            self.output + self.up <= grid.capacity,
            self.down <= self.output,
        ]

    def program(self):
        grid, error = self.grid, self.error
        change = -self.policy @ error if self.affine else -self.policy * cp.sum(error)
        flow = grid.by_unit @ (self.output + change) + grid.by_farm @ error + grid.base
        sides = [flow, -flow] if self._two_sided else [cp.abs(flow)]
        lines = [side <= grid.limit for side in sides]
        uncertain = [*lines, change <= self.up, -change <= self.down]
        return sf.ScenarioProgram(cp.Minimize(self.cost), uncertain, self.certain)
