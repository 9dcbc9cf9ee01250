"""A chart of each kind, from seeded numbers."""

import numpy as np

from surefoot.core import charts


def preference_charts(names):
    count, rng = len(names), np.random.default_rng(0)
    table = rng.random((count, 3)) + rng.random((count, 1))
    table = table[np.argsort(-table.sum(1))]
    better = (table[:, None] > table[None]).all(2)
    covers = np.argwhere(better & ~(better.astype(int) @ better > 0))
    values = rng.dirichlet(np.ones(3), 400) @ table.T
    ranks = (values[:, None] > values[:, :, None]).sum(2)
    shares = np.stack([np.bincount(each, minlength=count) for each in ranks.T]) / len(values)
    places = np.arange(count)
    possible = (places >= better.sum(0)[:, None]) & (places < count - better.sum(1)[:, None])
    nodes = [[name] for name in names]
    nodes[1].append("Twin")
    points = np.linspace(0, 50_000, 5)
    curve = np.array([0, 0.05, 0.2, 0.25, 0.4])
    return [
        charts.Hasse("Order", nodes, [(int(a), int(b), (a + b) % 9 == 0) for a, b in covers]),
        charts.Placement("Ranks", names, "Rank", [str(p + 1) for p in places], possible, shares),
        charts.Placement("Classes", names, "Class", names[:3], possible[:, :3], None),
        charts.Strengths("Strengths", names, names[:3], shares[:, :3]),
        charts.PairMatrix(
            "Credibility",
            names,
            (values[:, :, None] >= values[:, None]).mean(0),
            better | better.T | np.eye(count, dtype=bool),
        ),
        charts.Marginals(
            "Marginal values",
            [charts.Curve(name, points, curve, curve / 2, curve * 2) for name in names[:4]]
            + [charts.Curve("Comfort", np.arange(3.0), curve[:3], words=names[:3])],
        ),
        charts.Shrinkage(
            "Volume", [f"{name} > B" for name in names], -np.cumsum(rng.random(count) / 2)
        ),
    ]


def scenario_charts(word):
    rng = np.random.default_rng(0)
    risk = np.array([0.4, 0.25, 0.15, 0.1, 0.06, 0.05, np.nan])
    x, y = rng.normal(size=(2, 3000))
    grid, complexity = np.arange(20.0), rng.integers(3, 17, 200)
    return [
        charts.CostRisk(
            "Cost and risk",
            word,
            0.01 * 2.0 ** np.arange(7),
            word,
            1 / risk,
            risk / 3,
            risk,
            0.2,
            2,
        ),
        charts.ScenarioPoints("Scenarios", word, x, word, y, x + y > 2.9, x + y > 3),
        charts.Entries("Entries", [word, "b", "c"], np.array([1200.0, -0.5, 0.0])),
        charts.Record(
            "Record",
            word,
            np.arange("2020-01", "2020-05", dtype="datetime64[M]"),
            np.array([0.1, np.nan, 0.3]),
            np.array([0.2, np.nan, 0.2]),
        ),
        charts.Coverage(
            "Coverage", complexity, rng.beta(complexity, 200), grid, grid / 900, 0.06 + grid / 120
        ),
    ]
