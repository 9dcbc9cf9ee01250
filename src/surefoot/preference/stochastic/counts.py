"""Counts, chain by chain, of what the drawn models say."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.compiled import kernel
from surefoot.core.errors import UndecidedError
from surefoot.core.work import checkpoint, in_threads
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.evaluation import TIE, Scores, class_levels, passing, standings, values_at
from surefoot.preference.robust import pairwise
from surefoot.proof.claims import Tests
from surefoot.proof.clock import remaining
from surefoot.proof.forms import pack

BATCH_ENTRIES, FIRST_BATCH = 10_000_000, 128
# This many alternatives' scores stay in the processor's cache while the others pass by.
TILE = 8


def _spread(per_chain: Floats) -> float:
    return float(per_chain.std(axis=0, ddof=1).max(initial=0) / np.sqrt(len(per_chain)))


class Counts:
    """A draw gives scores (alternatives x sides) to rank or class by, tests of pairs, or both."""

    def __init__(self, compatible: CompatibleSet, chains: int) -> None:
        self.count, self.chains, rule = compatible.table.count, chains, compatible.rule
        self.sides = rule.sides if rule else int(compatible.model.valued)
        self.tests: Tests | None = None
        if not rule and not compatible.model.valued:
            self.tests = pairwise.outranking_tests(compatible)
        elif not rule and compatible.settings.flows == "both":
            self.tests = pairwise.flow_tests(compatible)
        self._score = (
            (lambda points: class_levels(compatible, points)) if rule else _ranker(compatible)
        )
        self.width = self.count * (self.sides + self.count * (self.tests is not None))
        self.places = len(rule.classes) if rule else self.count * self.sides
        self.scores: Scores = np.empty((self.count, self.chains, self.sides, 0), np.int16)
        self._wins = np.zeros((self.chains, self.count**2 if self.tests else 0))

    @property
    def per_chain(self) -> int:
        return int(self.scores.shape[3])

    def project(self, points: Floats) -> Any:
        parts = [self._score(points).reshape(len(points), -1)] if self.sides else []
        return np.hstack(
            parts + ([passing(self.tests, points)] if self.tests else []), dtype=np.int16
        )

    def resize(self, per_chain: int) -> None:
        more = max(per_chain - self.per_chain, 0)
        self.scores = np.pad(self.scores[..., :per_chain], [(0, 0)] * 3 + [(0, more)])

    def record(self, found: Scores, done: int) -> None:
        """Chains x draws x what `project` makes, after the first `done` draws."""
        split, batch = self.count * self.sides, found.shape[1]
        shaped = found[..., :split].reshape(self.chains, batch, self.count, self.sides)
        self.scores[..., done : done + batch] = shaped.transpose(2, 0, 3, 1)
        self._wins += found[..., split:].sum(axis=1)

    def pairs(self, proved: Bools, rows: int | None = None) -> tuple[Floats, float]:
        """The share for each pair that is not proved, or only for those in the first `rows`."""
        if self.tests:
            own = self._wins / self.per_chain
            return own.mean(axis=0).reshape(proved.shape), _spread(own[:, ~proved.reshape(-1)])
        shares, stop = np.zeros(proved.shape), min(rows or self.count, self.count)
        ends = np.stack([self.scores.min(axis=(1, 2, 3)), self.scores.max(axis=(1, 2, 3))])

        def compare(start: int) -> float:
            checkpoint()
            return pair_shares(self.scores, ends, proved, start, min(start + TILE, stop), shares)

        return shares, max(in_threads(compare, range(0, stop, TILE)))

    def acceptability(self) -> tuple[Floats, float]:
        """A draw counts for every place from its lowest side to its highest."""
        shares, error = np.zeros((self.count, self.places)), 0.0
        offsets, size = (
            np.arange(self.chains)[:, None] * (self.places + 1),
            self.chains * (self.places + 1),
        )
        for a, own in enumerate(self.scores if self.sides else ()):
            opened = np.bincount((own[:, 0] + offsets).ravel(), minlength=size)
            closed = np.bincount((own[:, -1] + offsets + 1).ravel(), minlength=size)
            counts = (opened - closed).reshape(self.chains, -1).cumsum(axis=1)[
                :, :-1
            ] / self.per_chain
            shares[a], error = counts.mean(axis=0), max(error, _spread(counts))
        return shares, error


def add_draws(counts: Sequence[Counts], draw: Callable[[int], Scores], wanted: int) -> None:
    """Up to `wanted` draws a chain in all, as time allows. `draw` has the counts side by side."""
    done, ends = counts[0].per_chain, np.cumsum([each.width for each in counts])
    for each in counts:
        each.resize(wanted)
    most = max(BATCH_ENTRIES // counts[0].chains // int(ends[-1]), 8)
    while done < wanted and (remaining() or not done):
        # Batches double, so that one that the time limit cuts off loses at most half the draws.
        batch = min(wanted - done, most, max(done, FIRST_BATCH))
        try:
            drawn = draw(batch)
        except UndecidedError:
            if remaining() or not done:
                raise
            break
        for each, found in zip(counts, np.split(drawn, ends[:-1], axis=2), strict=True):
            each.record(found, done)
        done += batch
    for each in counts if done < wanted else ():
        each.resize(done)


def _ranker(compatible: CompatibleSet) -> Callable[[Floats], Any]:
    if not compatible.model.valued:
        return lambda points: None
    necessary = ~compatible.proved(pairwise.by_value)[1].allowed
    packed, twins = pack(compatible.model.values), (necessary & necessary.T).argmax(axis=1)
    if compatible.settings.sampler == "vertices":
        return lambda points: standings(values_at(packed, points), TIE)
    # Proved ties share one value, and a nudge keeps rounding from undoing a proved order.
    nudge = necessary.sum(axis=1) * 1e-15 * abs(packed.levels[0]).max(initial=1e-300)
    # A range of words can land on a rival's level, so such ties are no longer rare.
    worded = any(compatible.table.criteria[j].levels for _, j in compatible.table.unknowns)
    return lambda points: standings(values_at(packed, points)[:, twins] + nudge, TIE * worded)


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
                    mean, squares = 0.0, 0.0
                    for chain in range(chains):
                        mean += runs[way, chain]
                    mean /= chains
                    for chain in range(chains):
                        squares += (runs[way, chain] - mean) ** 2
                    shares[b if way else a, a if way else b] = mean
                    worst = max(worst, squares / (chains * (chains - 1)))
    return float(np.sqrt(worst))
