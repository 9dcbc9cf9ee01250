"""Signs that rows are copies of fewer ones, as in a bootstrap.

Discrete data repeat too, but where their values lie thick on a grid, or with unequal chances.
Copies repeat about equally often, even where no other row is a step away.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from surefoot.core.arrays import Floats, Ints

_LEAST_DISTINCT, _LEAST_ISOLATED = 30, 15
_MOST_PROBES, _MOST_COLUMNS = 1_000, 12
# The share of isolated rows that can repeat by chance on a thinly filled grid.
_BY_CHANCE = 0.2


def copied_from(rows: Floats) -> int:
    """The number of distinct rows, if the others seem to be copies of them; or else 0."""
    most = (1 - _BY_CHANCE) * len(rows)
    if np.count_nonzero(np.diff(np.sort(rows[:, 0]))) > most:
        return 0
    _, first, counts = np.unique(_hashes(rows), return_index=True, return_counts=True)
    if not _LEAST_DISTINCT <= len(counts) <= most or not np.isfinite(rows[first]).all():
        return 0
    isolated = counts[_isolated(rows[first])]
    if len(isolated) < _LEAST_ISOLATED:
        return 0
    error = math.sqrt(_BY_CHANCE * (1 - _BY_CHANCE) / len(isolated))
    repeated = np.mean(isolated > 1) > _BY_CHANCE + 3.5 * error
    return len(counts) if repeated and _about_equal(isolated) else 0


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
