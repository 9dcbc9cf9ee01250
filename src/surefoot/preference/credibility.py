"""In what share of the compatible models each comparison, rank and class holds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.blocks import Block, Section, Table, Text, listed, sampled_share
from surefoot.core.charts import PairMatrix, Placement
from surefoot.core.result import frame
from surefoot.core.work import checkpoint, in_threads, progress
from surefoot.preference import comparisons
from surefoot.preference.draws import CHAINS, TIE, class_levels, passing, standings, streams
from surefoot.preference.engine import Engine
from surefoot.preference.results import Part, frozen
from surefoot.preference.tally import Scores, pair_shares, values_at
from surefoot.proof.claims import Tests
from surefoot.proof.clock import remaining, within
from surefoot.proof.forms import pack

if TYPE_CHECKING:
    import pandas as pd

SECONDS = 120.0
MOST_PROVED = 300
MOST_DRAWS = 4_000_000
MOST_SCORES = 150_000_000
BATCH_ENTRIES = 20_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Credibility(Part):
    """`shares` is first alternative x second; `acceptability` is alternatives x `places`.

    `error` is the largest standard error of a share. Only `proved` shares are certain.
    """

    names: tuple[str, ...]
    shares: Floats
    proved: Bools
    axis: str
    places: tuple[str, ...]
    acceptability: Floats
    place_proved: Bools
    error: float
    draws: int
    converged: bool
    seed: int

    @cached_property
    def credibility(self) -> dict[str, dict[str, float]]:
        # Shared floats keep the table small for thousands of alternatives.
        rounded = np.array((np.arange(100_001) / 100_000).tolist(), object)
        steps = np.rint(self.shares * 100_000).astype(np.int32)
        return {
            name: dict(zip(self.names, rounded[own].tolist(), strict=True))
            for name, own in zip(self.names, steps, strict=True)
        }

    @property
    def warnings(self) -> tuple[str, ...]:
        said = (
            "The shares of compatible models did not reach the accuracy sought within their "
            f"limits; their standard error is up to {self.error:.2g}."
        )
        return () if self.converged else (said,)

    def to_dict(self) -> dict[str, Any]:
        found = {
            "credibility": self.credibility,
            "credibility_error": self.error,
            "credibility_converged": self.converged,
            "draws": self.draws,
        }
        if self.places:
            zero = 0.0
            found[f"{self.axis}_acceptability"] = {
                name: [share or zero for share in own.tolist()]
                for name, own in zip(self.names, self.acceptability, strict=True)
            }
        return found

    def to_frame(self) -> "pd.DataFrame":
        return frame(self.shares, index=list(self.names), columns=list(self.names))

    def headline(self) -> str:
        """Who comes first most often; empty where there are no ranks."""
        if self.axis != "rank":
            return ""
        first = self.acceptability[:, 0]
        leader, *others = np.argsort(-first, kind="stable")[:4].tolist()
        rivals = [f"{self.names[a]} ({self._share(a, 0).text})" for a in others if first[a] >= 0.01]
        return (
            f"{self.names[leader]} comes first most often: in {self._share(leader, 0).text} of the "
            "models that fit the statements."
        ) + (f" Next: {listed(rivals)}." if rivals else "")

    def describe(self) -> list[Section]:
        order = np.argsort(self.shares.sum(axis=0) - self.shares.sum(axis=1), kind="stable")
        names, square = [self.names[a] for a in order], np.ix_(order[:250], order[:250])
        blocks: list[Block] = [
            Text(
                f"From {self.draws:,} random models that fit the statements. The standard error of "
                f"each share is at most {100 * self.error:.2g} points. Only 0% and 100% are proved."
            )
        ]
        if self.places:
            shown = range(len(self.places) if self.axis == "class" else min(len(self.places), 3))
            heads = [self.places[k] if self.axis == "class" else f"Rank {k + 1}" for k in shown]
            rows = [[self.names[a], *(self._share(a, k) for k in shown)] for a in order]
            if self.axis == "rank":
                means = self.acceptability[order] @ np.arange(1, len(names) + 1)
                heads, rows = (
                    [*heads, "Mean rank"],
                    [[*r, round(m, 1)] for r, m in zip(rows, means.tolist(), strict=True)],
                )
            possible = ~self.place_proved | (self.acceptability > 0)
            title = f"Share of compatible models that give each {self.axis}"
            shares = self.acceptability[order]
            blocks += [
                Table(["Alternative", *heads], rows),
                Placement(title, names, self.axis.title(), self.places, possible[order], shares),
            ]
        else:
            closest = np.argsort(abs(self.shares - 0.5), axis=None, kind="stable")[:200]
            pairs = [divmod(k, len(names)) for k in closest.tolist() if not self.proved.flat[k]]
            pairs.sort(key=lambda pair: -self.shares[pair])
            cells = [
                [self.names[a], self.names[b], sampled_share(self.shares[a, b])] for a, b in pairs
            ]
            blocks += [Table(["Alternative", "May outrank", "Share"], cells)] if cells else []
        title = "Share of compatible models in which the row is at least as good as the column"
        blocks.append(PairMatrix(title, names[:250], self.shares[square], self.proved[square]))
        return [Section("Share of compatible models", "certainty", blocks)]

    def _share(self, a: int, place: int) -> Any:
        return sampled_share(float(self.acceptability[a, place]), bool(self.place_proved[a, place]))


def _spread(per_chain: Floats) -> float:
    return float(per_chain.std(axis=0, ddof=1).max(initial=0) / np.sqrt(len(per_chain)))


class _Tally:
    """A draw gives scores (alternatives x sides) to rank or class by, tests of pairs, or both."""

    def __init__(self, engine: Engine) -> None:
        self.count, rule = engine.table.count, engine.rule
        self.sides = rule.sides if rule else int(engine.model.valued)
        self.tests: Tests | None = None
        if not rule and not engine.model.valued:
            self.tests = comparisons.outranking_tests(engine)
        elif not rule and engine.settings.flows == "both":
            self.tests = comparisons.flow_tests(engine)
        self._score = (lambda points: class_levels(engine, points)) if rule else _ranker(engine)
        self.width = self.count * (self.sides + self.count * (self.tests is not None))
        self.places = len(rule.classes) if rule else self.count * self.sides
        self.scores: Scores = np.empty((self.count, CHAINS, self.sides, 0), np.int16)
        self._wins = np.zeros((CHAINS, self.count**2 if self.tests else 0))

    @property
    def per_chain(self) -> int:
        return int(self.scores.shape[3])

    def project(self, points: Floats) -> Any:
        parts = [self._score(points).reshape(len(points), -1)] if self.sides else []
        return np.hstack(
            parts + ([passing(self.tests, points)] if self.tests else []), dtype=np.int16
        )

    def add(self, draw: Callable[[int], Scores], more: int) -> None:
        """Take up to `more` draws from each chain, as time allows."""
        done, split = self.per_chain, self.count * self.sides
        self.scores = np.pad(self.scores, [(0, 0)] * 3 + [(0, more)])
        while done < self.per_chain:
            batch = min(self.per_chain - done, max(BATCH_ENTRIES // CHAINS // self.width, 8))
            found = draw(batch)
            shaped = found[..., :split].reshape(CHAINS, batch, self.count, self.sides)
            self.scores[..., done : done + batch] = shaped.transpose(2, 0, 3, 1)
            self._wins += found[..., split:].sum(axis=1)
            done += batch
            if not remaining():
                self.scores = np.ascontiguousarray(self.scores[..., :done])

    def pairs(self, undecided: Bools) -> tuple[Floats, float]:
        if self.tests:
            own = self._wins / self.per_chain
            return own.mean(axis=0).reshape(undecided.shape), _spread(own[:, undecided.reshape(-1)])
        shares = np.zeros(undecided.shape)

        def compare(rows: Any) -> float:
            checkpoint()
            return max(
                pair_shares(self.scores, a, np.flatnonzero(undecided[a]), shares) for a in rows
            )

        pieces = min(self.count, 1 + self.scores.size * self.count // 500_000_000)
        return shares, max(in_threads(compare, np.array_split(np.arange(self.count), pieces)))

    def acceptability(self) -> tuple[Floats, float]:
        """A draw counts for every place from its lowest side to its highest."""
        shares, error = np.zeros((self.count, self.places)), 0.0
        offsets, size = np.arange(CHAINS)[:, None] * (self.places + 1), CHAINS * (self.places + 1)
        for a, own in enumerate(self.scores if self.sides else ()):
            opened = np.bincount((own[:, 0] + offsets).ravel(), minlength=size)
            closed = np.bincount((own[:, -1] + offsets + 1).ravel(), minlength=size)
            counts = (opened - closed).reshape(CHAINS, -1).cumsum(axis=1)[:, :-1] / self.per_chain
            shares[a], error = counts.mean(axis=0), max(error, _spread(counts))
        return shares, error


def _ranker(engine: Engine) -> Callable[[Floats], Any]:
    if not engine.model.valued:
        return lambda points: None
    necessary = ~engine.proved(comparisons.by_value)[1].allowed
    packed, twins = pack(engine.model.values), (necessary & necessary.T).argmax(axis=1)
    if engine.settings.sampler == "vertices":
        return lambda points: standings(values_at(packed, points), TIE)
    # Proved ties share one value, and a nudge keeps rounding from undoing a proved order.
    nudge = necessary.sum(axis=1) * 1e-15 * abs(packed.levels[0]).max(initial=1e-300)
    return lambda points: standings(values_at(packed, points)[:, twins] + nudge)


def credibility(engine: Engine, seed: int, target: float) -> Credibility:
    # A necessary pair holds in every draw anyway, so a large sorting can do without its proof.
    quick = engine.rule and engine.table.count > MOST_PROVED
    holding, failing = (comparisons.by_class_ranges if quick else comparisons.comparison)(engine)
    necessary, proved = ~failing.allowed, ~failing.allowed | ~holding.allowed
    tally, source = _Tally(engine), streams(engine, seed)
    most = min(MOST_DRAWS, MOST_SCORES // (tally.count * max(tally.sides, 1))) // CHAINS
    # No fewer draws than independent ones would need, as the spread is itself an estimate.
    wanted = min(int(0.25 / target**2) // CHAINS + 8, most)
    with within(SECONDS), progress("Drawing compatible models") as advance:

        def draw(per_chain: int) -> Scores:
            advance(per_chain * CHAINS)
            return np.asarray(source.draw(per_chain, tally.project), np.int16)

        while True:
            tally.add(draw, wanted - tally.per_chain)
            (shares, error), (places, other) = tally.pairs(~proved), tally.acceptability()
            error = max(error, other)
            if error <= target or wanted >= most or not remaining():
                break
            wanted = min(int(wanted * min(1.2 * (error / target) ** 2, 4)), most)
    shares[proved] = necessary[proved]
    axis, labels, place_proved = _places(engine)
    return Credibility(
        engine.names,
        frozen(shares),
        frozen(proved),
        axis,
        labels,
        frozen(places if engine.rule else places[:, ::-1]),
        frozen(place_proved),
        error,
        tally.per_chain * CHAINS,
        error <= target and source.mixed,
        seed,
    )


def _places(engine: Engine) -> tuple[str, tuple[str, ...], Bools]:
    """What the places are, and which of them are proved to be taken always or never."""
    count = engine.table.count
    if engine.classes:
        given, withheld = engine.proved(comparisons.assignments)
        return "class", engine.classes.all, ~given.allowed | ~withheld.allowed
    if not engine.model.valued:
        return "", (), np.zeros((count, 0), bool)
    holding, failing = engine.proved(comparisons.by_value)
    least, most = (~holding.allowed).sum(axis=1)[:, None], failing.allowed.sum(axis=1)[:, None]
    ahead = np.arange(count)
    labels = tuple(str(rank + 1) for rank in range(count))
    return "rank", labels, (ahead < least) | (ahead > most) | (least == most)
