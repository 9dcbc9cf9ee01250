"""Two-stage models, each written once for one scenario and once for a table of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import cvxpy as cp
import numpy as np

from surefoot.core.arrays import Floats

# From the decision, and the data and recourse variables with a leading axis of scenarios or none:
# the running cost, the constraints that may be violated, and those that never are.
Stage = Callable[[Any, list[Any], Any], tuple[Any, list[Any], list[Any]]]


@dataclass(frozen=True)
class TwoStage:
    """Buy `x >= 0` at `prices`, within `limits`. Each scenario then has `own` variables `>= 0`."""

    name: str
    prices: Floats
    own: int
    data: list[Floats]
    stage: Stage
    limits: Callable[[Any], list[Any]] = lambda x: []
    booleans: int = 0

    def decision(self) -> Any:
        """Its first entries are the `booleans`."""
        sizes = cp.Variable(len(self.prices) - self.booleans, nonneg=True)
        return (
            cp.hstack([cp.Variable(self.booleans, boolean=True), sizes]) if self.booleans else sizes
        )


def each(x: Any, like: Any) -> Any:
    """`x` for every scenario of `like`."""
    return x if like.ndim == 1 else np.ones((like.shape[0], 1)) @ x[None]


def generation(seed: int, count: int, shed: bool = True) -> TwoStage:
    """Wind, solar, gas and peaking plant. Load is shed at a price, or else must be served."""
    rng = np.random.default_rng(seed)
    load = rng.gamma(25, 4, (count, 1))
    weather = np.c_[rng.beta(2, 3, count), rng.beta(1, 3, count), np.ones((count, 2))]
    fuel = np.array([0, 0, 35, 90, 1000][: 4 + shed]) * rng.uniform(0.9, 1.1)

    def stage(x: Any, data: list[Any], y: Any) -> Any:
        served = [y @ np.ones((len(fuel), 1)) >= data[0]]
        return y @ fuel, served, [y[..., :4] <= cp.multiply(data[1], each(x, y))]

    prices = np.array([14, 8, 18, 6]) * rng.uniform(0.9, 1.1, 4)
    name = "generation" if shed else "generation that must serve all load"
    return TwoStage(name, prices, len(fuel), [load, weather], stage)


def lossy_generation(seed: int, count: int) -> TwoStage:
    """Each plant loses a share of its output that grows with that output, so the rows are cones."""
    plain = generation(seed, count, shed=False)

    def stage(x: Any, data: list[Any], y: Any) -> Any:
        cost, _, limits = plain.stage(x, data, y)
        return cost, [(y - cp.square(y) / 1000) @ np.ones((4, 1)) >= data[0]], limits

    return replace(plain, name="generation with quadratic losses", stage=stage)


def transport(
    seed: int, count: int, plants: int, customers: int, shed: bool = True, tolls: bool = False
) -> TwoStage:
    """Plants ship to customers. With `tolls`, the cost of each route is random too."""
    rng = np.random.default_rng(seed)
    sites = rng.random((plants, 1, 2)) - rng.random((customers, 2))
    freight = np.append(1 + 10 * np.linalg.norm(sites, axis=2), np.full(customers * shed, 40))
    usual = rng.uniform(20, 80, customers)
    demand = usual * rng.lognormal(0, 0.25, (count, customers)) * rng.lognormal(0, 0.1, (count, 1))
    sent = np.kron(np.eye(plants + shed, plants), np.ones((customers, 1)))
    received = np.tile(np.eye(customers), (plants + shed, 1))

    def stage(x: Any, data: list[Any], y: Any) -> Any:
        cost = cp.sum(cp.multiply(data[1], y), axis=y.ndim - 1) if tolls else y @ freight
        return cost, [y @ received >= data[0]], [y @ sent <= each(x, y)]

    data = [demand] + [freight * rng.uniform(0.7, 1.3, (count, len(freight)))] * tolls
    name = f"transport, {plants} x {customers}" + ", random costs" * tolls
    name += "" if shed else ", all demand met"
    return TwoStage(name, rng.uniform(4, 7, plants), len(freight), data, stage)


def substitution(seed: int, count: int, grades: int = 5) -> TwoStage:
    """A newsvendor who may fill a demand from any better grade."""
    rng = np.random.default_rng(seed)
    stock, sold_as = np.triu_indices(grades)
    price = np.sort(rng.uniform(10, 30, grades))[::-1]
    demand = rng.gamma(6, rng.uniform(5, 20, grades), (count, grades))

    def stage(x: Any, data: list[Any], y: Any) -> Any:
        limits = [y @ np.eye(grades)[stock] <= each(x, y), y @ np.eye(grades)[sold_as] <= data[0]]
        return -y @ (price[sold_as] - 0.5 * (sold_as - stock)), [], limits

    return TwoStage("newsvendor with substitution", 0.5 * price, len(stock), [demand], stage)


def farmer(seed: int, count: int) -> TwoStage:
    """Acres of wheat, corn and beet, whose yields are random. After Birge and Louveaux."""
    rng = np.random.default_rng(seed)
    yields = np.array([2.5, 3, 20]) * rng.uniform(0.8, 1.2, (count, 3))
    # Wheat and corn are bought, and sold; beet is sold within its quota, and beyond it.
    trade = np.array([238, 210, -170, -150, -36, -10])
    gained = np.vstack([np.eye(2, 3), -np.eye(3), -np.eye(3)[2]])

    def stage(x: Any, data: list[Any], y: Any) -> Any:
        left = cp.multiply(data[0], each(x, y)) + y @ gained
        return y @ trade, [], [left >= each(np.array([200, 240, 0]), y), y[..., 4] <= 6000]

    prices = np.array([150, 230, 260])
    return TwoStage("farmer", prices, 6, [yields], stage, lambda x: [cp.sum(x) <= 500])


def supply_chain(seed: int, count: int, shed: bool = True, sites: bool = False) -> TwoStage:
    """Suppliers, plants, warehouses and customers, with two products that share their capacity.

    Supply and demand are random. With `sites`, a plant or a warehouse costs something to open.
    """
    rng, tiers = np.random.default_rng(seed), np.repeat(np.arange(4), [2, 3, 4, 8])
    places = rng.random((len(tiers), 2))
    tail, head = np.nonzero(tiers[:, None] + 1 == tiers)
    leaving, entering = (np.kron(np.eye(2), np.eye(len(tiers))[end]) for end in (tail, head))
    freight = np.outer([1, 1.4], 1 + 6 * np.linalg.norm(places[tail] - places[head], axis=1))
    supplier, customer = (np.tile(tiers == tier, 2) for tier in (0, 3))
    inner, wanted = ~supplier & ~customer, np.count_nonzero(customer)
    usual = rng.uniform(10, 40, wanted)
    demand = usual * rng.lognormal(0, 0.2, (count, wanted)) * rng.lognormal(0, 0.1, (count, 1))
    supply = 0.75 * usual.sum() * rng.uniform(0.7, 1.2, (count, np.count_nonzero(supplier)))
    handled = entering[:, inner] @ np.kron([[1], [1.5]], np.eye(7))
    costs = np.append(freight, np.full(wanted * shed, 60))

    def stage(x: Any, data: list[Any], y: Any) -> Any:
        flow, lost = y[..., : freight.size], y[..., freight.size :] if shed else 0
        certain = [
            flow @ (entering - leaving)[:, inner] == 0,
            flow @ leaving[:, supplier] <= data[1],
            flow @ handled <= each(x[-7:], y),
        ]
        return y @ costs, [flow @ entering[:, customer] + lost >= data[0]], certain

    def limits(x: Any) -> list[Any]:
        return [x[7:] <= 2 * usual.sum() * x[:7]] if sites else []

    prices = np.append(rng.uniform(100, 400, 7 * sites), rng.uniform(1.5, 3, 7))
    name = "supply chain" + ", sites to open" * sites + ("" if shed else ", all demand met")
    return TwoStage(name, prices, len(costs), [demand, supply], stage, limits, 7 * sites)
