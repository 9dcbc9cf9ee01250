"""Simulated decision makers and their tables. Nothing here comes from Surefoot's prior."""

from dataclasses import dataclass

import numpy as np

COLUMNS = {
    "even": lambda random, count: random.uniform(10, 100, count).round(1),
    "bell": lambda random, count: random.normal(100, 15, count).round(1),
    "skewed": lambda random, count: (100 * random.lognormal(0, 1, count)).round(1) + 1,
    "five-point": lambda random, count: random.integers(1, 6, count).astype(float),
    "yes/no": lambda random, count: random.integers(1, 3, count).astype(float),
}
HOW_COMMON = (0.3, 0.15, 0.2, 0.2, 0.15)
# Each takes a column as it is written, and the same column stretched to 0..1.
CURVES = {
    "straight": lambda random, raw, unit: unit,
    "logarithmic": lambda random, raw, unit: np.log(raw),
    "saturating": lambda random, raw, unit: np.log1p(random.uniform(5, 50) * unit),
    "convex": lambda random, raw, unit: unit ** random.uniform(1.5, 4),
    "S-shaped": lambda random, raw, unit: np.tanh(
        random.uniform(3, 8) * (unit - random.uniform(0.25, 0.75))
    ),
}
# Dirichlet parameters, from one or two criteria that decide all to nearly equal weights.
EVENNESS = (0.3, 1.0, 3.0, 10.0)


@dataclass(frozen=True)
class Person:
    """`values` are the person's own, in the order of the table's rows a0, a1 and so on."""

    table: dict
    criteria: dict
    values: np.ndarray

    def choice(self, pair, slips, random):
        """The name of the better of two, or with chance `slips` of the other."""
        worse, better = sorted(pair, key=self.value)
        return worse if random.random() < slips else better

    def value(self, name):
        return self.values[int(name[1:])]

    def is_best(self, name):
        return self.value(name) == self.values.max()


def _stretched(column):
    return (column - column.min()) / np.ptp(column)


def person(seed, alternatives=20, criteria=6):
    random = np.random.default_rng([seed, 2718])
    weights = random.dirichlet(np.full(criteria, EVENNESS[seed % len(EVENNESS)]))
    table, directions, values = {}, {}, np.zeros(alternatives)
    for j, weight in enumerate(weights):
        draw, raw = COLUMNS[random.choice(list(COLUMNS), p=HOW_COMMON)], np.zeros(1)
        while not np.ptp(raw):
            raw = draw(random, alternatives)
        curve = _stretched(CURVES[random.choice(list(CURVES))](random, raw, _stretched(raw)))
        directions[f"g{j}"] = str(random.choice(["max", "min"]))
        values += weight * (curve if directions[f"g{j}"] == "max" else 1 - curve)
        table[f"g{j}"] = {f"a{a}": cell for a, cell in enumerate(raw.tolist())}
    return Person(table, directions, values)


def choquet_person(seed, alternatives=20, criteria=5):
    """Marks out of 100, and a 3-additive capacity: a rising cubic of a set's total weight."""
    random = np.random.default_rng([seed, 3141])
    weights = random.dirichlet(np.full(criteria, EVENNESS[seed % len(EVENNESS)]))
    marks, (a, b) = random.uniform(0, 100, (alternatives, criteria)).round(), random.random(2)
    order = np.argsort(-marks, axis=1)
    total = weights[order].cumsum(axis=1)
    capacities = 3 * total * (1 - total) * (a * (1 - total) + b * total) + total**3
    values = (np.diff(capacities, prepend=0) * np.take_along_axis(marks, order, 1)).sum(axis=1)
    table = {
        f"g{j}": {f"a{a}": cell for a, cell in enumerate(own)} for j, own in enumerate(marks.T)
    }
    return Person(table, dict.fromkeys(table, "max"), values)
