"""Signs that rows are not independent draws: copies, drift, and correlation between neighbours.

The last two tests look at each column's level and at its spread. Columns are clipped first, so
heavy tails raise no alarm.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np

from surefoot.bounds.levels import Doubt
from surefoot.core.arrays import Floats, Ints
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.resampling import copied_from

_RUNS, _RUN_LENGTH = 16, 256
_LEAST_ROWS, _MOST_COLUMNS = 20, 128
_HEAD_ROWS, _HEAD_ENTRIES = 50_000, 2_500_000


def sampled_rows(count: int) -> Ints:
    """The rows worth testing: all of a small set, else evenly spread runs of neighbours."""
    if count <= _RUNS * _RUN_LENGTH:
        return np.arange(count)
    starts = np.linspace(0, count - _RUN_LENGTH, _RUNS).astype(np.int64)
    return (starts[:, None] + np.arange(_RUN_LENGTH)).ravel()


def head_length(width: int) -> int:
    """How many of the first rows are searched for copies."""
    return min(_HEAD_ROWS, _HEAD_ENTRIES // width + 1)


@dataclass(frozen=True)
class Dependence:
    """The signs that were found, each with its warning."""

    found: Mapping[Doubt, str] = field(default_factory=dict)

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        return tuple(self.found)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(self.found.values())


def dependence(head: Floats, runs: Floats | None = None, noun: str = "scenario") -> Dependence:
    """From all the rows in their order; or from the first ones, and the `sampled_rows`."""
    runs = head[sampled_rows(len(head))] if runs is None else runs
    if not runs.size:
        return Dependence()
    head, runs = head.reshape(len(head), -1), runs.reshape(len(runs), -1)
    head = np.asarray(head[: head_length(head.shape[1])], float)
    return Dependence(_copies(head, noun) | _order(runs, noun))


def _copies(head: Floats, noun: str) -> dict[Doubt, str]:
    if not (distinct := copied_from(head)):
        return {}
    return {
        "resampled": f"The {noun}s look resampled: {len(head):,} of them are copies of just "
        f"{distinct:,} different ones. Copies add no evidence, so the bound is too low for "
        "anything new: use the original rows, once each. It stands only if nothing but these "
        "rows can ever occur."
    }


def _order(values: Floats, noun: str) -> dict[Doubt, str]:
    if len(values) < _LEAST_ROWS:
        return {}
    series = _standardised(values[:, :: math.ceil(values.shape[1] / _MOST_COLUMNS)])
    if not len(series):
        return {}
    level = tol.FALSE_ALARMS / (2 * len(series))
    found: dict[Doubt, str] = {}
    if correlation := _serial_correlation(series, level):
        found["correlated"] = (
            f"Neighbouring {noun}s are related (serial correlation {correlation:.2f} in a column's "
            "level or spread), and the bound assumes independent ones. If the rows are in time "
            "order, make each block of them one scenario, or test the result on later data."
        )
    if _drifts(series, level):
        found["drifting"] = (
            f"The {noun}s drift: early rows differ from late ones. Unless they were merely sorted, "
            "future ones may differ too, and the bound does not cover that."
        )
    return found


def _standardised(values: Floats) -> Floats:
    """One row for each varying column's level and one for its spread, at mean 0, variance 1."""
    columns = np.ascontiguousarray(values.T, dtype=float)
    ordered = np.sort(columns[:, :: (len(values) // 256) | 1], axis=1)
    edge = ordered.shape[1] // 20
    low, middle, high = (ordered[:, [at]] for at in (edge, ordered.shape[1] // 2, -1 - edge))
    varying = (np.isfinite(high - low) & (high > low))[:, 0]
    levels = (columns.clip(low, high) - middle)[varying] / (high - low)[varying]
    series = np.concatenate([levels, np.abs(levels)])
    series -= series.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", series, series) / len(values))
    standardised: Floats = (
        series[spread > tol.CONSTANT_COLUMN] / spread[spread > tol.CONSTANT_COLUMN, None]
    )
    return standardised


def _serial_correlation(series: Floats, level: float) -> float:
    """The strongest lag-one correlation that chance does not explain, or 0."""
    count = series.shape[1]
    correlation = np.einsum("ij,ij->i", series[:, 1:], series[:, :-1]) / count
    normal = -NormalDist().inv_cdf(level / 2)
    suspect = np.abs(correlation + 1 / count) > normal / math.sqrt(count)
    series, correlation = series[suspect], correlation[suspect]
    # A lopsided column gives the statistic a long right tail (Cornish-Fisher).
    skew = (np.einsum("ij,ij,ij->i", series, series, series) / count) ** 2 / math.sqrt(count)
    limit = (normal + skew * (normal**2 - 1) / 6) / math.sqrt(count)
    found = np.where(np.abs(correlation + 1 / count) > limit, correlation, 0.0)
    return float(max(found, key=abs, default=0))


def _drifts(series: Floats, level: float) -> bool:
    """Whether a running sum strays further than a Brownian bridge would (Kolmogorov)."""
    count = series.shape[1]
    sums = np.add.reduceat(series, np.arange(0, count, math.ceil(count / 64)), axis=1)
    return bool(np.abs(sums.cumsum(axis=1)).max() > math.sqrt(count * math.log(2 / level) / 2))
