"""Random tables of alternatives, plain or with a planted row, and what the reader makes of them.

`python -m tests.study.tables.random_tables SEED COUNT` prints the shares that docs give.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from surefoot import InputError
from surefoot.study.keys import TableSource
from surefoot.study.tables.reading import read_table

NAMES = ["Ash", "Elm", "Fir", "Oak", "Yew", "Pine", "Teak", "Lime", "Pear", "Plum", "Box", "Bay"]
COLUMNS = ["price", "speed", "comfort", "size", "noise", "grip"]
SCALES = [
    lambda rng, n: np.round(
        10 ** rng.uniform(1, 5) * rng.lognormal(0, rng.choice([0.1, 0.3, 1]), n)
    ),
    lambda rng, n: rng.integers(1, 6, n),
    lambda rng, n: rng.integers(0, 11, n),
    lambda rng, n: rng.integers(0, 101, n),
    lambda rng, n: 5 * rng.integers(1, 21, n),
    lambda rng, n: np.round(rng.random(n), 1),
    lambda rng, n: np.round(rng.random(n), 2),
    lambda rng, n: np.round(rng.normal(size=n), 1),
    lambda rng, n: rng.integers(-2, 3, n),
    lambda rng, n: rng.integers(0, 2, n),
    lambda rng, n: np.round(rng.lognormal(3, 2, n), 1),
]


def shares(rng, count, parts):
    return (1 + rng.multinomial(parts - count, rng.dirichlet(np.full(count, 3)))) / parts


PLANTED = {
    "weights of sum 1": lambda rng, x: [shares(rng, x.shape[1], rng.choice([10, 20, 100]))],
    "weights of sum 100": lambda rng, x: [100 * shares(rng, x.shape[1], 20)],
    "1 and -1": lambda rng, x: [rng.permutation([-1, 1, *rng.choice([-1, 1], x.shape[1] - 2)])],
    "points from 1 to 5": lambda rng, x: [rng.integers(1, 6, x.shape[1])],
    "two thresholds": lambda rng, x: [
        [float(f"{share * own:.1g}") for own in np.ptp(x, axis=0)] for share in (0.08, 0.25)
    ],
}


def plain_values(rng, least=1):
    """From 2 to 12 rows on 1 to 6 columns, which share one scale in two tables of five."""
    rows = rng.choice([n for n in (2, 3, 3, 4, 4, 5, 6, 8, 12) if n >= least])
    columns = rng.choice([m for m in (1, 2, 2, 3, 3, 4, 6) if m >= least])
    kinds = rng.integers(len(SCALES), size=columns)
    kinds = kinds[[0] * columns] if rng.random() < 0.4 else kinds
    return np.array([SCALES[kind](rng, rows) for kind in kinds], float).T


def outcome(folder, values, planted=(), top=False):
    """One of stops, asks (`init` does), right and wrong. Planted rows have meaningless names."""
    rows = [*zip(NAMES, values, strict=False)]
    others = [*zip(["Qqq", "Zzz"], planted, strict=False)]
    header = COLUMNS[: values.shape[1]]
    lines = [
        [name, *(f"{x:g}" for x in row)] for name, row in (others + rows if top else rows + others)
    ]
    (path := folder / "t.csv").write_text("\n".join(map(",".join, [["name", *header], *lines])))
    try:
        table = read_table(path, TableSource(file=path.name), header)
        table.numbers(header)
    except InputError:
        return "stops"
    if table.names() == NAMES[: len(values)]:
        return "asks" if table.doubts else "right"
    return "asks" if table.doubts and len(table) > len(values) else "wrong"


def tally(folder, seed, count, kind=None):
    rng, found = np.random.default_rng(seed), Counter()
    for _ in range(count):
        values = plain_values(rng, 3 if kind else 1)
        planted = PLANTED[kind](rng, values) if kind else ()
        found[outcome(folder, values, planted, rng.random() < 0.5)] += 1
    return found


if __name__ == "__main__":
    seed, count = map(int, sys.argv[1:])
    with tempfile.TemporaryDirectory() as name:
        for kind in (None, *PLANTED):
            print(
                kind or "plain", dict(tally(Path(name), seed, count // (10 if kind else 1), kind))
            )
