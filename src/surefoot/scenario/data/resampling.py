"""Signs that rows are copies of fewer ones, as in a bootstrap.

Discrete data repeat too, but where their values lie thick on a grid, or with unequal chances.
Copies repeat about equally often, even where no other row is a step away.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from surefoot.core.arrays import Floats, Ints

_LEAST_DISTINCT, _LEAST_ISOLATED, _OFTEN = 30, 2, 10
_MOST_PROBES, _MOST_COLUMNS = 1_000, 12
# How many rows can be both isolated and repeated by chance: as a share of the isolated ones on a
# thinly filled grid, and as a share of all on any grid (for Poisson counts it peaks below 0.09).
_OF_ISOLATED, _OF_ALL = 0.2, 0.09


def copied_from(rows: Floats) -> int:
    """The number of distinct rows, if the others seem to be copies of them; or else 0."""
    most = (1 - _OF_ISOLATED) * len(rows)
    if np.count_nonzero(np.diff(np.sort(rows[:, 0]))) > most:
        return 0
    _, first, counts = np.unique(_hashes(rows), return_index=True, return_counts=True)
    if not _LEAST_DISTINCT <= len(counts) <= most or not np.isfinite(rows[first]).all():
        return 0
    isolated = counts[_isolated(rows[first])]
    if len(isolated) < _LEAST_ISOLATED or not _about_equal(isolated):
        return 0
    # The thin edges of discrete data hold rare rows. Among many copies of each, none is rare.
    none_rare = _OFTEN <= np.median(isolated) <= _OFTEN * counts.min() / 2
    repeated, probes = int(np.sum(isolated > 1)), min(len(counts), _MOST_PROBES)
    many = _exceeds(repeated, len(isolated), _OF_ISOLATED) and _exceeds(repeated, probes, _OF_ALL)
    return len(counts) if none_rare or (many and repeated >= _LEAST_DISTINCT) else 0


def _exceeds(count: int, trials: int, share: float) -> bool:
    return count > trials * share + 3.5 * math.sqrt(trials * share * (1 - share))


def _hashes(rows: Floats) -> Ints:
    mixed = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        mixed ^= (column + 0.0).view(np.uint64)
        mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return mixed.view(np.int64)


def _isolated(distinct: Floats) -> Ints:
    """Those of the first rows that have no other within one step in every column."""
    from scipy.spatial import KDTree

    columns = distinct.T[:: math.ceil(distinct.shape[1] / _MOST_COLUMNS)]
    places = np.column_stack([_steps(column) for column in columns])
    nearest, _ = KDTree(places).query(
        places[:_MOST_PROBES], [2], p=np.inf, distance_upper_bound=1.5
    )
    return np.flatnonzero(np.isinf(nearest))


def _steps(column: Floats) -> Ints:
    """Each value's place on its grid, which may be uneven. A wider gap counts as two steps."""
    values, places = np.unique(column, return_inverse=True)
    if len(gaps := np.diff(values)) < 2:
        return places
    nearby = sliding_window_view(np.pad(gaps, 3, "edge"), 7).min(axis=1)
    steps: Ints = np.append(0, np.cumsum(1 + (gaps > 1.5 * nearby)))
    return steps[places]


def _about_equal(counts: Ints) -> bool:
    """Whether most are Poisson counts of one mean, and hardly any is far above it."""
    usual = float(np.median(counts))
    noise = 2.5 * math.sqrt(usual)
    near = np.mean(np.abs(counts - usual) <= noise) >= 0.75
    return bool(near and np.quantile(counts, 0.98) <= 3 * usual + noise)
