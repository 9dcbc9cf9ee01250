"""A normal distribution fitted to few rows, by shrinking towards a plain shape."""

from collections.abc import Sequence

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.scenario.data.source import Field

_LEAST_POOLED = 4  # Fewer estimates gain nothing from each other (Stein 1956).


def sigma_points(rows: Floats, fields: Sequence[Field]) -> Floats:
    """Two rows for each column that varies, whose mean and covariance are the shrunken ones."""
    mean, live = rows.mean(axis=0), np.flatnonzero(np.ptp(rows, axis=0) > 0)
    if not len(live):
        return rows[:2]
    deviations = rows[:, live].std(axis=0, ddof=1)
    scores = (rows[:, live] - mean[live]) / deviations
    for field in fields:
        inside = np.isin(live, field.places)
        if inside.sum() >= _LEAST_POOLED:
            columns = rows[:, live[inside]]
            deviations[inside] = _pooled_deviations(columns, scores[:, inside])
            noise = (columns - columns.mean(axis=1, keepdims=True)).var(axis=0) / len(rows)
            mean[live[inside]] = shrunken(mean[live[inside]], noise)
    sizes, axes = np.linalg.eigh(_correlation(scores))
    steps = np.zeros((len(live), rows.shape[1]))
    steps[:, live] = np.sqrt(len(live) * sizes.clip(0))[:, None] * axes.T * deviations
    return np.vstack([mean + steps, mean - steps])


def shrunken(values: Floats, noise: Floats, covariate: Floats | None = None) -> Floats:
    """Estimates of that variance, drawn to their mean or their line (Efron and Morris 1975)."""
    design = np.column_stack([np.ones(len(values)), *([] if covariate is None else [covariate])])
    plain = design @ np.linalg.lstsq(design, values, rcond=None)[0]
    if (freedom := len(values) - design.shape[1] - 2) <= 0 or not noise.any():
        return values
    real = max(((values - plain) ** 2).sum() / freedom - noise.mean(), noise.mean() / 20)
    return np.asarray(plain + real / (real + noise) * (values - plain))


def _pooled_deviations(columns: Floats, scores: Floats) -> Floats:
    """Larger quantities tend to vary more, so positive ones are pooled along a power law."""
    means, deviations = columns.mean(axis=0), columns.std(axis=0, ddof=1)
    noise = np.full(len(means), (scores**2).var(axis=0).mean() / (4 * len(scores)))
    sized = (means > deviations).all() and len(means) >= 2 * _LEAST_POOLED
    return np.exp(shrunken(np.log(deviations), noise, np.log(means) if sized else None))


def _correlation(scores: Floats) -> Floats:
    """Drawn towards the factors that stand out of the noise (Ledoit and Wolf 2003).

    Noise alone has eigenvalues up to the edge of Marchenko and Pastur's law.
    """
    count, width = scores.shape
    found = scores.T @ scores / (count - 1)
    sizes, axes = np.linalg.eigh(found)
    clear = sizes > (1 + np.sqrt(width / count)) ** 2
    floor = sizes[~clear].mean()
    plain = axes[:, clear] * (sizes[clear] - floor) @ axes[:, clear].T
    own = (1 - np.diag(plain)).clip(0)
    np.fill_diagonal(plain, 1.0)
    noise, distance = (own.sum() ** 2 - own @ own) / count, ((found - plain) ** 2).sum()
    share = min(noise / distance, 1.0) if distance else 0.0
    return np.asarray(share * plain + (1 - share) * found)
