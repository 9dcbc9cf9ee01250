"""The middle of a tube that is designed apart from its width: robust kernel ridge regression."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from surefoot.core.arrays import Floats
from surefoot.core.kkt import ROUNDING
from surefoot.core.work import checkpoint
from surefoot.learn.kernels import Expansion, Kernel

_LANDMARKS = 400
_LEAST_EIGENVALUE = (
    1e-10  # Of a kernel matrix's largest. Below it, weights would lose their digits.
)
_PENALTIES, _ROUNDS = 30, 4
_REACH = 1.5  # In half-widths: a row further out pulls no harder, as in Huber's loss.


@dataclass(frozen=True, eq=False)
class Ridge:
    """It minimises the squared errors plus `penalty` |w|^2.

    `errors` are the rows' own when each is left out, `loss` is their root mean square within
    reach, and `optimism` the share by which that exceeds the fitted errors'.
    """

    function: Expansion
    offset: float
    penalty: float
    errors: Floats
    loss: float
    optimism: float


def fit_ridge(kernel: Kernel, points: Floats, y: Floats, outside: float) -> Ridge:
    """For a tube that will leave that share of rows `outside`. Leave-one-out picks the penalty."""
    features, basis = _features(kernel, points)
    origin, level = features.mean(axis=0), float(np.median(y))
    left, sizes, right = linalg.svd(features - origin, full_matrices=False)
    kept = sizes > ROUNDING * math.sqrt(len(y)) * np.abs(features).max()
    left, sizes, right = left[:, kept], sizes[kept], right[kept]
    penalties = _penalties(sizes, basis is None)
    shrinks = sizes**2 / (sizes**2 + penalties[:, None])
    spare = (1 - 1 / len(y) - shrinks @ left.T**2).clip(ROUNDING)
    y, inside = y - level, 1 - max(outside, 2 / len(y))
    pulled = _within_reach(y, y, inside, 2 * _REACH)
    for _ in range(_ROUNDS):
        checkpoint()
        mean, along = float(pulled.mean()), left.T @ (pulled - pulled.mean())
        residuals = pulled - mean - (shrinks * along) @ left.T
        best = int(np.square(residuals / spare).sum(axis=1).argmin())
        errors, fitted = y - pulled + residuals[best] / spare[best], pulled - residuals[best]
        pulled = fitted + _within_reach(y - fitted, errors, inside, _REACH)
    w = right.T @ (along * shrinks[best] / sizes)
    function = (
        Expansion(kernel, w[None], np.ones(1))
        if basis is None
        else Expansion(kernel, points[: len(basis)], basis @ w)
    )
    loss, own = (
        float(np.sqrt(np.mean(_within_reach(each, errors, inside, _REACH) ** 2)))
        for each in (errors, y - fitted)
    )
    offset, optimism = level + mean - float(origin @ w), loss / own - 1 if own else 0.0
    return Ridge(function, offset, float(penalties[best]), errors, loss, optimism)


def best_shift(errors: Floats, outside: float) -> float:
    """The middle of the shortest interval that leaves that share outside, as skewed errors need.

    Intervals that are as short to within chance are averaged.
    """
    ordered, spared = np.sort(errors), min(max(int(outside * len(errors)), 3), len(errors) // 2)
    low, high = ordered[: spared + 1], ordered[-1 - spared :]
    if not (shortest := (high - low).min()) > 0:
        return float(low[(high - low).argmin()])
    weights = np.exp(-3 * math.sqrt(spared + 1) * ((high - low) / shortest - 1))
    return float(weights @ (low + high) / (2 * weights.sum()))


def _features(kernel: Kernel, points: Floats) -> tuple[Floats, Floats | None]:
    """Coordinates in the span of the first rows (Nystroem), and the map to those rows' weights."""
    if kernel.name == "linear":
        return points, None
    values = kernel(points, points[:_LANDMARKS])
    sizes, axes = linalg.eigh(values[:_LANDMARKS])
    kept = sizes >= _LEAST_EIGENVALUE * sizes[-1]
    basis = axes[:, kept] / np.sqrt(sizes[kept].clip(np.finfo(float).tiny))
    return values @ basis, basis


def _penalties(sizes: Floats, explicit: bool) -> Floats:
    """From one that leaves almost nothing to one that changes almost nothing."""
    if not len(sizes):
        return np.ones(1)
    least = sizes[-1] ** 2 * 1e-6 if explicit else sizes[0] ** 2 * 100 * _LEAST_EIGENVALUE
    return np.geomspace(100 * sizes[0] ** 2, least, _PENALTIES)


def _within_reach(values: Floats, errors: Floats, inside: float, reach: float) -> Floats:
    limit = reach * np.quantile(np.abs(errors), inside, method="lower")
    return np.clip(values, -limit, limit)
