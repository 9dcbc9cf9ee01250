"""SMAA's pairwise outranking indices, and its rank and class acceptability indices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.blocks import Block, Section, Table, Text, listed, sampled_share
from surefoot.core.charts import PairMatrix, Placement
from surefoot.core.result import frame
from surefoot.core.work import progress
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.evaluation import Scores
from surefoot.preference.results import Part, frozen
from surefoot.preference.robust import pairwise
from surefoot.preference.stochastic.counts import Counts, add_draws
from surefoot.preference.stochastic.draws import CHAINS, SECONDS, streams
from surefoot.proof.clock import remaining, within

if TYPE_CHECKING:
    import pandas as pd

MOST_PROVED = 300
# Past this many alternatives, single precision saves hundreds of megabytes.
MOST_IN_DOUBLES = 2_000
MOST_DRAWS = 4_000_000
MOST_SCORES = 170_000_000
PILOT_ROWS, MOST_COUNTED_OFTEN = 32, 700


@dataclass(frozen=True, eq=False, repr=False)
class Credibility(Part):
    """SMAA's pairwise outranking indices, and its rank or class acceptability indices.

    Attributes
    ----------
    credibility : dict
        For each two alternatives, the share of compatible models in which the first is at least as
        good.
    shares, proved : ndarray
        The same as first alternative x second, and which shares are certain.
    acceptability : ndarray
        Alternatives x `places`, which are ranks or classes.
    error : float
        The largest standard error of a share.

    References
    ----------
    Kadziński and Tervonen, "Robust multi-criteria ranking with additive value models and holistic
    pair-wise preference statements", European Journal of Operational Research 228 (2013).

    Lahdelma and Salminen, "SMAA-2: stochastic multicriteria acceptability analysis for group
    decision making", Operations Research 49 (2001).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> float(cars.credibility().acceptability[0, 0])
    0.0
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
        rows = zip(self.names, _shared_floats(self.shares, 100_000), strict=True)
        return {name: dict(zip(self.names, own, strict=True)) for name, own in rows}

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
            rows = _shared_floats(self.acceptability, self.draws)
            found[f"{self.axis}_acceptability"] = dict(zip(self.names, rows, strict=True))
        return found

    def to_frame(self) -> "pd.DataFrame":
        """The share of compatible models behind each row's comparison with each column."""
        return frame(self.shares, index=list(self.names), columns=list(self.names))

    def headline(self) -> str:
        """Who comes first most often; empty where there are no ranks."""
        if self.axis != "rank":
            return ""
        first = self.acceptability[:, 0]
        leader, *others = np.argsort(-first, kind="stable")[:4].tolist()
        rivals = [f"{self.names[a]} ({self._share(a, 0).text})" for a in others if first[a] >= 0.01]
        close = rivals and first[leader] - first[others[0]] < 4 * self.error
        return (
            f"{self.names[leader]} comes first most often: in {self._share(leader, 0).text} of the "
            f"models that fit the statements{', a lead within sampling error' if close else ''}."
        ) + (f" Next: {listed(rivals)}." if rivals else "")

    def describe(self) -> list[Section]:
        order = np.argsort(self.shares.sum(axis=0) - self.shares.sum(axis=1), kind="stable")
        names, square = [self.names[a] for a in order], np.ix_(order[:250], order[:250])
        blocks: list[Block] = [
            Text(
                f"From {self.draws:,} random models that fit the statements. The standard error of "
                f"each share is at most {100 * self.error:.2g} points. A share of 0% or 100% is "
                "proved; the others are estimates."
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


def _shared_floats(shares: Floats, steps: int) -> Iterator[list[float]]:
    """Each row in multiples of 1 / steps. Equal shares are one object, which saves gigabytes."""
    if shares.size < steps:
        return (own.tolist() for own in np.rint(shares * steps) / steps)
    floats = (np.arange(steps + 1) / steps).astype(object)
    return (floats[np.rint(own * steps).astype(np.int64)].tolist() for own in shares)


def credibility(compatible: CompatibleSet, seed: int, target: float) -> Credibility:
    return credibilities(compatible, [compatible], seed, target)[0]


def credibilities(
    compatible: CompatibleSet, views: Sequence[CompatibleSet], seed: int, target: float
) -> list[Credibility]:
    """On one set of draws, for each of several `views` of the same models."""
    count = compatible.table.count
    # The largest of many estimated errors overstates the truth less with more chains.
    valued = compatible.model.valued
    fewest = 4 * CHAINS if valued and count > MOST_PROVED else CHAINS
    cheap = 8 * CHAINS if valued and count <= MOST_IN_DOUBLES else fewest
    estimates = [_Estimate(view) for view in views]
    with within(SECONDS), progress("Drawing compatible models") as advance:
        source = streams(compatible, seed, fewest, cheap)
        chains = source.count
        counts = [each.begin(chains) for each in estimates]
        most = (
            min(MOST_DRAWS, MOST_SCORES // (count * sum(max(c.sides, 1) for c in counts))) // chains
        )
        # No fewer draws than independent ones would need, as the spread is itself an estimate.
        wanted = min(int(0.25 / target**2) // chains + 8, most)

        def project(points: Floats) -> Any:
            return np.hstack([each.project(points) for each in counts])

        def draw(per_chain: int) -> Scores:
            advance(per_chain * chains)
            return np.asarray(source.draw(per_chain, project), np.int16)

        while True:
            add_draws(counts, draw, wanted)
            last = wanted >= most or not remaining()
            error = max(each.foretold() for each in estimates)
            if error <= target or last:
                error = max(each.counted() for each in estimates)
            if error <= target or last:
                break
            wanted = min(int(wanted * min(1.1 * (error / target) ** 2, 4)), most)
    return [each.result(target, source.mixed, seed) for each in estimates]


class _Estimate:
    def __init__(self, compatible: CompatibleSet) -> None:
        self._compatible = compatible
        # A necessary pair holds in every draw anyway, so a large sorting can do without its proof.
        quick = compatible.rule and compatible.table.count > MOST_PROVED
        holding, failing = (pairwise.by_class_ranges if quick else pairwise.comparison)(compatible)
        self._necessary, self._proved = ~failing.allowed, ~failing.allowed | ~holding.allowed

    def begin(self, chains: int) -> Counts:
        self.counts = Counts(self._compatible, chains)
        return self.counts

    def foretold(self) -> float:
        """A few rows foretell the error of a large table, which is costly to count whole."""
        costly = len(self._proved) > MOST_COUNTED_OFTEN
        return 1.1 * self.counts.pairs(self._proved, PILOT_ROWS)[1] if costly else 0.0

    def counted(self) -> float:
        """Work out the shares, and return their largest error."""
        self._shares, error = self.counts.pairs(self._proved)
        self._places, other = self.counts.acceptability()
        self._error = max(error, other)
        return self._error

    def result(self, target: float, mixed: bool, seed: int) -> Credibility:
        compatible, shares, places, proved = (
            self._compatible,
            self._shares,
            self._places,
            self._proved,
        )
        draws = self.counts.per_chain * self.counts.chains
        # A share that no draw has hit is still not known to be 0.
        error = max(self._error, 0.0 if proved.all() else 1 / draws)
        shares[proved] = self._necessary[proved]
        if compatible.table.count > MOST_IN_DOUBLES:
            shares, places = shares.astype(np.float32), places.astype(np.float32)
        axis, labels, place_proved = _places(compatible)
        return Credibility(
            compatible.names,
            frozen(shares),
            frozen(proved),
            axis,
            labels,
            frozen(places if compatible.rule else places[:, ::-1]),
            frozen(place_proved),
            error,
            draws,
            error <= target and mixed,
            seed,
        )


def _places(compatible: CompatibleSet) -> tuple[str, tuple[str, ...], Bools]:
    """What the places are, and which of them are proved to be taken always or never."""
    count = compatible.table.count
    if compatible.classes:
        given, withheld = compatible.proved(pairwise.assignments)
        return "class", compatible.classes.all, ~given.allowed | ~withheld.allowed
    if not compatible.model.valued:
        return "", (), np.zeros((count, 0), bool)
    holding, failing = compatible.proved(pairwise.by_value)
    least, most = (~holding.allowed).sum(axis=1)[:, None], failing.allowed.sum(axis=1)[:, None]
    ahead = np.arange(count)
    labels = tuple(str(rank + 1) for rank in range(count))
    return "rank", labels, (ahead < least) | (ahead > most) | (least == most)
