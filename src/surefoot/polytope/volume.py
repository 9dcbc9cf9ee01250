"""The share of a slice that its cuts leave."""

from dataclasses import dataclass

import numpy as np

from surefoot.polytope.cone import Cone
from surefoot.polytope.density import Density
from surefoot.polytope.mixing import Convex
from surefoot.polytope.region import Region
from surefoot.polytope.splitting import Population

FAMILIES = 16


@dataclass(frozen=True)
class Volume:
    """`error` is the standard error of `log10`, and `steps` are the cuts' parts of `log10`."""

    log10: float
    error: float
    steps: tuple[float, ...]
    converged: bool


def volume(
    region: Region, seed: int, error: float = 0.05, time_limit: float | None = None
) -> Volume:
    if not region.cuts:
        return Volume(0.0, 0.0, (), True)
    cone = Cone(region)
    density, random = Density(cone), np.random.default_rng(seed)
    convex = Convex(density, False, random) if cone.sliced or len(cone.given.rows) else None
    size = 64
    while True:
        if convex:
            points = np.concatenate([convex.start(size, random) for _ in range(FAMILIES)], axis=1)
        else:
            points = cone.prior_draws(size * FAMILIES, random)
        population = Population(density, cone.given, points, FAMILIES, random)
        means = [0.0]
        for cut in cone.cuts:
            population.enter(cut)
            logs = population.log_shares()
            shares = np.exp(logs - logs.max())
            means.append(float(logs.max() + np.log(shares.mean())) / np.log(10))
        found = float(shares.std(ddof=1) / shares.mean() / np.sqrt(FAMILIES) / np.log(10))
        if found <= error or population.operations > 1e10:
            return Volume(float(means[-1]), found, tuple(np.diff(means).tolist()), found <= error)
        size = 64 * int(np.ceil(size / 64 * 1.5 * (found / error) ** 2))
