"""Rows that one other row implies, such as most of many class examples."""

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.compiled import kernel


def needed(rows: Floats) -> Bools:
    """False for a row that is nowhere below another, needed one. Layer 1 holds residues.

    The floats are correctly rounded, so a larger one stands for a larger number.
    """
    # Neighbouring columns are alike, so in a shuffled order a difference shows far sooner.
    return _needed(rows.take(np.random.default_rng(0).permutation(rows.shape[2]), axis=2))


@kernel
def _needed(rows: Floats) -> Bools:
    count, width = rows.shape[1:]
    keep = np.ones(count, np.bool_)
    for r in range(count - 1, -1, -1):
        for other in range(count):
            j = 0 if keep[other] and other != r else -1
            while 0 <= j < width and (
                rows[0, r, j] > rows[0, other, j]
                or (rows[0, r, j] == rows[0, other, j] and rows[1, r, j] == rows[1, other, j])
            ):
                j += 1
            if j == width:
                keep[r] = False
                break
    return keep
