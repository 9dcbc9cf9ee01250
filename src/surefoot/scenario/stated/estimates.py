"""Means over the held-out scenarios, and their standard errors, in bounded memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import SolverError
from surefoot.scenario.canon.averages import Average
from surefoot.scenario.data.source import Scenarios

MOST_ENTRIES = 4_000_000  # Of the rows or outcomes of held-out scenarios that are held at once.
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Moments:
    """Of the columns of some rows: `squares` are summed about the `mean`."""

    count: int
    mean: Floats
    squares: Floats

    @classmethod
    def of(cls, samples: Floats) -> "Moments":
        mean = samples.sum(axis=0) / max(len(samples), 1)
        return cls(len(samples), mean, np.square(samples - mean).sum(axis=0))

    @classmethod
    def pooled(cls, parts: Sequence["Moments"]) -> "Moments":
        count = sum(part.count for part in parts)
        mean = np.sum([part.count / count * part.mean for part in parts], axis=0)
        squares = [part.squares + part.count * (part.mean - mean) ** 2 for part in parts]
        return cls(count, mean, np.sum(squares, axis=0))

    @property
    def errors(self) -> Floats:
        return np.asarray(np.sqrt(self.squares / (self.count - 1) / self.count))


@dataclass(frozen=True, eq=False)
class Outcomes:
    """`evaluate` gives the terms of the `averages` in some rows. The `designed` ones are left out.

    A shortfall's threshold is a quantile of as many scenarios as memory may hold. Any threshold
    gives an upper estimate, which exceeds the least by only the square of the threshold's error.
    """

    scenarios: Scenarios
    designed: Ints
    averages: Sequence[Average]
    evaluate: Callable[[Floats], Floats]

    def moments(self, slopes_at: Callable[[Floats], Floats]) -> Moments:
        """Of the summands, and then of their products with the slopes at their means."""
        entries = self.scenarios.count * sum(each.size for each in self.averages)
        share = MOST_ENTRIES / entries
        held = np.vstack(self.scenarios.map(partial(self._defined, share), "Estimating means"))
        if len(held) < 2:
            raise SolverError("The means are undefined in nearly all the held-out scenarios.")
        cutoffs = [each.cutoff(own) for each, own in self._parted(held)]
        summands = self._summands(held, cutoffs)
        slopes = slopes_at(summands.mean(axis=0))
        if share >= 1:
            return _moments(summands, slopes)
        work = partial(self._moments_of_part, cutoffs, slopes)
        return Moments.pooled(self.scenarios.map(work, "Estimating means"))

    def _defined(self, share: float, start: int, rows: Floats) -> Floats:
        """In that share of the rows, by a rule that keeps step with no period of the data."""
        places = held_out(self.designed, start, len(rows))
        if not len(places := places[(start + places) * _GOLDEN % 1 < share]):
            return np.zeros((0, sum(each.size for each in self.averages)))
        outcomes = self.evaluate(rows.take(places, axis=0))
        return outcomes.compress(np.isfinite(outcomes).all(axis=1), axis=0)

    def _moments_of_part(
        self, cutoffs: list[Floats], slopes: Floats, start: int, rows: Floats
    ) -> Moments:
        return _moments(self._summands(self._defined(1, start, rows), cutoffs), slopes)

    def _summands(self, outcomes: Floats, cutoffs: list[Floats]) -> Floats:
        pieces = zip(self._parted(outcomes), cutoffs, strict=True)
        return np.hstack([each.summands(own, cutoff) for (each, own), cutoff in pieces])

    def _parted(self, outcomes: Floats) -> list[tuple[Average, Floats]]:
        ends = np.cumsum([each.size for each in self.averages])[:-1]
        return list(zip(self.averages, np.hsplit(outcomes, ends), strict=True))


def _moments(summands: Floats, slopes: Floats) -> Moments:
    return Moments.of(np.hstack([summands, summands @ slopes.T]))


def held_out(designed: Ints, start: int, count: int) -> Ints:
    """The places, in a part of `count` rows from `start` on, that no design has seen."""
    held = np.ones(count, bool)
    held[designed[slice(*np.searchsorted(designed, [start, start + count]))] - start] = False
    return np.flatnonzero(held)
