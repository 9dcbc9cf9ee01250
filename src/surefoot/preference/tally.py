"""Compiled loops over draws."""

import numpy as np
from numpy.typing import NDArray

from surefoot.core.arrays import Floats
from surefoot.core.compiled import kernel
from surefoot.proof.forms import Packed

Scores = NDArray[np.int16]


@kernel
def values_at(forms: Packed, points: Floats) -> Floats:
    """Points x forms."""
    starts, places, levels = forms
    values, prefix = np.empty((len(points), len(starts) - 1)), np.zeros(points.shape[1] + 1)
    for draw in range(len(points)):
        for j in range(points.shape[1]):
            prefix[j + 1] = prefix[j] + points[draw, j]
        for k in range(len(starts) - 1):
            total = 0.0
            for piece in range(starts[k], starts[k + 1] - 1):
                total += levels[0, piece] * (prefix[places[piece + 1]] - prefix[places[piece]])
            values[draw, k] = total
    return values


@kernel
def pair_shares(scores: Scores, a: int, rivals: NDArray[np.int64], shares: Floats) -> float:
    """For each rival b, put at [a, b] how often a scores at least as much on every side.

    `scores` is alternatives x chains x sides x draws. Returns the largest standard error.
    """
    _, chains, sides, draws = scores.shape
    worst = 0.0
    for b in rivals:
        total = squares = 0.0
        for chain in range(chains):
            own, other = scores[a, chain, 0], scores[b, chain, 0]
            own_last, other_last = scores[a, chain, sides - 1], scores[b, chain, sides - 1]
            wins = np.int32(0)
            for draw in range(draws):
                won = (own[draw] >= other[draw]) & (own_last[draw] >= other_last[draw])
                wins = np.int32(wins + won)
            total += wins / draws
            squares += (wins / draws) ** 2
        shares[a, b] = total / chains
        worst = max(worst, (squares - total * total / chains) / (chains * (chains - 1)))
    return float(np.sqrt(worst))
