"""A full run of a tender with a tree and ranges, beside the same table without either."""

import time

import numpy as np

import surefoot as sf
from benchmarks.harness import Row

BIDS, CRITERIA, STATEMENTS = 30, 15, 10
TREE = {
    "cost": ["c0", "c1", "c2"],
    "quality": ["build", "c6", "c7"],
    "build": ["c3", "c4", "c5"],
    "service": ["c8", "c9", "c10", "c11"],
    "risk": ["c12", "c13", "c14"],
}


def tender(seed, levels):
    """The columns are continuous; with `levels`, two thirds of them are scored from 1 to that."""
    rng = np.random.default_rng(seed)
    scores = rng.uniform(10, 100, (BIDS, CRITERIA)).round(1)
    widths = rng.uniform(2, 20, scores.shape).round(1)
    if levels:
        scored = np.arange(CRITERIA) % 3 > 0
        scores[:, scored], widths[:, scored] = rng.integers(1, levels + 1, (BIDS, scored.sum())), 1
    values = (scores / scores.max(axis=0)) ** 0.7 @ rng.dirichlet(np.ones(CRITERIA))
    pairs = (
        sorted(rng.choice(BIDS, 2, replace=False), key=values.__getitem__)
        for _ in range(STATEMENTS)
    )
    statements = [f"b{better} > b{worse}" for worse, better in pairs]
    ranged = scores.astype(object)
    for cell in rng.choice(scores.size, scores.size // 10, replace=False):
        ranged.flat[cell] = scores.flat[cell], round(scores.flat[cell] + widths.flat[cell], 1)
    tables = (
        {f"c{j}": {f"b{a}": cells[a, j] for a in range(BIDS)} for j in range(CRITERIA)}
        for cells in (scores, ranged)
    )
    return *tables, statements


def cpu_seconds(table, statements, **keys):
    start = time.process_time()
    with sf.working(jobs=1):
        found = sf.Ranking(table, dict.fromkeys(table, "max"), statements, **keys).analyse()
    assert not found.warnings, found.warnings
    return time.process_time() - start


def rows():
    warm = {"x": {"A": 1, "B": (2, 3), "C": 4}, "y": {"A": 3, "B": 2, "C": 1}}
    cpu_seconds(warm, ["B > A", "A > C"])
    for work, levels in (("continuous", 0), ("mostly scored 1 to 5", 5)):
        ours = theirs = 0
        for seed in range(3):
            plain, ranged, statements = tender(seed, levels)
            theirs += cpu_seconds(plain, statements)
            ours += cpu_seconds(ranged, statements, tree=TREE)
        work = f"Three full runs, 30 x 15 {work}, with 5 nodes and 10% ranges"
        yield Row(work, "the plain table", ours, theirs, 1 / 3, "CPU s")
