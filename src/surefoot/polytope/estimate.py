"""A share and its error, from independent families of points."""

import math
from dataclasses import dataclass

import numpy as np

from surefoot.core.arrays import Floats

LOG_10 = math.log(10)
FAMILIES = 16


@dataclass(frozen=True, eq=False)
class Estimate:
    """The log of each family's share after each cut (cuts x families), from `size` points each.

    Only the first `entered` cuts were passed; the later rows are upper bounds.
    """

    logs: Floats
    size: int
    entered: int
    levels: int
    least_variance: float
    mixed: bool

    @property
    def complete(self) -> bool:
        return self.entered == len(self.logs)

    def pooled(self, other: "Estimate") -> "Estimate":
        """Each family joined with its independent namesake, weighted by size."""
        size = self.size + other.size
        own, others = self.size / size, other.size / size
        logs = np.logaddexp(self.logs + math.log(own), other.logs + math.log(others))
        least = own**2 * self.least_variance + others**2 * other.least_variance
        return Estimate(logs, size, self.entered, self.levels, least, self.mixed and other.mixed)

    def log10s(self) -> Floats:
        """Of the families' mean share after each cut. The mean, unlike its log, is unbiased."""
        tops = self.logs.max(axis=1)
        means = tops + np.log(np.exp(self.logs - tops[:, None]).mean(axis=1))
        return np.asarray(np.minimum(means / LOG_10, 0))

    def steps_to(self, total: float) -> tuple[float, ...]:
        """Each cut's step in log10, stretched so that they sum to `total`."""
        reached = np.minimum.accumulate(self.log10s())
        # A step's variance grows with its size, so the large ones take up most of a difference.
        doubts = 1e-300 * np.arange(1, len(reached) + 1) - reached
        doubts[self.entered :] = 1e100
        reached = np.maximum(reached + (total - reached[-1]) * (doubts / doubts[-1]), total)
        return tuple(np.diff(np.minimum.accumulate(np.append(0.0, reached))).tolist())

    def _variances(self) -> tuple[float, float]:
        """Of the log of the mean share, and of one family's log.

        The shares' own spread is smallest just when their mean falls short, and the logs' is not,
        so the larger of the two is taken.
        """
        logs, count = self.logs[-1], self.logs.shape[1]
        shares, living = np.exp(logs - logs.max()), logs[np.isfinite(logs)]
        own = max(living.var(ddof=1) if len(living) > 1 else 0, count * self.least_variance)
        return float(max(shares.var(ddof=1) / shares.mean() ** 2, own) / count), float(own)

    def size_for(self, error: float) -> float:
        return self.size * self._variances()[0] / (error * LOG_10) ** 2

    def error(self) -> float:
        """The standard error of the last of `log10s`."""
        if not self.complete:
            return math.inf
        (variance, own), count = self._variances(), self.logs.shape[1]
        if own > 1:
            # Families that differ by large factors are near lognormal. The mean of a few then
            # spreads more than they show, and usually falls short.
            lognormal = own + math.log((1 + (count - 1) * math.exp(-own)) / count)
            variance = max(variance, lognormal) + max(0.0, own / 2 - 2 * math.sqrt(own)) ** 2
        return math.sqrt(variance) / LOG_10
