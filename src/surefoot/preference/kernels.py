"""Compiled loops over draws."""

import numpy as np
from numpy.typing import NDArray

from surefoot.core.arrays import Bools, Floats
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
def pair_shares(
    scores: Scores, ends: Scores, proved: Bools, start: int, stop: int, shares: Floats
) -> float:
    """Put at [a, b] and [b, a] how often the first scores at least as much on every side.

    a runs from `start` to `stop`, and b > a. `scores` is alternatives x chains x sides x draws,
    and `ends` holds each alternative's least and greatest. Returns the largest standard error.
    """
    count, chains, sides, draws = scores.shape
    worst, runs = 0.0, np.empty((2, chains))
    for b in range(start + 1, count):
        for a in range(start, min(stop, b)):
            if ends[0, a] > ends[1, b] or ends[0, b] > ends[1, a]:
                shares[a, b], shares[b, a] = ends[0, a] > ends[1, b], ends[0, b] > ends[1, a]
            elif not (proved[a, b] and proved[b, a]):
                for chain in range(chains):
                    wins, losses = np.int32(0), np.int32(0)
                    for draw in range(draws):
                        own, other = scores[a, chain, 0, draw], scores[b, chain, 0, draw]
                        won, lost = own >= other, own <= other
                        if sides == 2:
                            own, other = scores[a, chain, 1, draw], scores[b, chain, 1, draw]
                            won, lost = won & (own >= other), lost & (own <= other)
                        wins, losses = np.int32(wins + won), np.int32(losses + lost)
                    runs[0, chain], runs[1, chain] = wins / draws, losses / draws
                for way in range(2):
                    mean, squares = runs[way].sum() / chains, 0.0
                    for chain in range(chains):
                        squares += (runs[way, chain] - mean) ** 2
                    shares[b if way else a, a if way else b] = mean
                    worst = max(worst, squares / (chains * (chains - 1)))
    return float(np.sqrt(worst))
