"""Draws of the decision maker's model, given the firm statements and answers that may be slips.

Every chance comes from here, so a recommendation and a question give one figure for one seed.
"""

from collections import deque
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.blocks import listed
from surefoot.core.work import progress
from surefoot.preference.advice import answers
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.evaluation import (
    TIE,
    Scores,
    class_levels,
    net_outranking,
    passing,
    standings,
    values_at,
    worth,
)
from surefoot.preference.inputs.statements import Comparison, Example, Outranks, Statement, involved
from surefoot.preference.robust.pairwise import outranking_tests
from surefoot.preference.stochastic.draws import Streams
from surefoot.proof.clock import remaining
from surefoot.proof.forms import pack

SURE = 0.95
STREAMS = 8
MOST_DRAWS, FEWEST_DRAWS = 4_096, 1_024
# Fewer draws are taken where their findings would pass this many numbers.
MOST_FINDINGS = 10_000_000
NUMBERS_A_ROUND = 4_000_000
MOST_REMEMBERED = 500


@dataclass(frozen=True, eq=False)
class Posterior:
    """Arrays have one row a draw, and the streams take turns. `mean` is the mean model.

    A ranking has `values` and `scores` (how many others are no better), and a sorting `levels`
    (the lowest and the highest class). `outranking` is ELECTRE's share for each ordered pair.
    `first_on_nodes` is draws x nodes of the tree x alternatives, and `places` has the score drawn
    for each of the table's unknowns.
    """

    compatible: CompatibleSet
    mean: Floats
    weights: Floats
    values: Floats
    scores: Scores
    levels: Scores
    outranking: Floats
    first_on_nodes: Bools
    places: Floats
    mixed: bool

    @property
    def draws(self) -> int:
        return len(self.weights)

    @cached_property
    def first(self) -> Bools:
        """Draws x alternatives: whether no other is better."""
        return np.asarray(self.scores == self.scores.shape[1] - 1)

    @cached_property
    def favourites(self) -> list[int]:
        """The alternatives by their chance of being first, and then by mean value."""
        return list(np.lexsort((-self.values.mean(axis=0), -self.first.sum(axis=0))).tolist())

    @cached_property
    def class_chances(self) -> Floats:
        """Alternatives x classes. A draw that allows several classes shares its weight out."""
        low, high = self.levels[..., 0], self.levels[..., -1]
        inside = ((low <= h) & (h <= high) for h in range(len(self.compatible.classes or ())))
        return np.stack([(own / (high - low + 1)).mean(axis=0) for own in inside], axis=1)

    def error(self, events: Bools) -> float:
        """The largest standard error of the columns' shares, from the spread between streams."""
        shares = events.reshape(self.draws // STREAMS, STREAMS, -1).mean(axis=0)
        mean = shares.mean(axis=0)
        # Eight streams can agree by luck, and cannot do better than independent draws.
        least = (mean * (1 - mean) + 1 / self.draws) / self.draws
        return float(np.sqrt(np.maximum(shares.var(axis=0, ddof=1) / STREAMS, least).max()))

    def holds(self, answer: Statement) -> float:
        """The chance that an answer is right; 1 for one whose form gives no ready figure."""
        if any(map(self.compatible.table.is_outside, involved(answer))):
            return 1.0
        match answer:
            case Example(a, low, high):
                return float(self.class_chances[a, low : high + 1].sum())
            case Outranks(a, b, holds) if self.outranking.size > 1:
                return float(abs(self.outranking[a, b] - (not holds)))
            case Comparison([(a,), (b,)], [">"]) if self.compatible.model.valued and len(
                self.scores
            ):
                return float(np.mean(self.scores[:, a] > self.scores[:, b]))
        return 1.0

    def notes(self, compatible: CompatibleSet) -> tuple[str, ...]:
        """What the user must know beside the chances of this study."""
        kept, said = dict(answers.kept(compatible)), [*answers.set_aside_notes(compatible)]
        if doubted := [text for text, answer in kept.items() if self.holds(answer) < 0.5]:
            said.append(
                f"More likely a slip than not: {listed(doubted)}. Chances allow for that, but "
                "proofs and shares of compatible models take every kept answer as right."
            )
        if not self.mixed or self.draws < FEWEST_DRAWS:
            said.append("The chances may be off: the sampler reached its limit of work or time.")
        return tuple(said)


# The page builds its study afresh for the recommendation and for the question that follows it.
_latest: deque[tuple[object, Posterior]] = deque(maxlen=1)


def posterior(compatible: CompatibleSet, seed: int) -> Posterior:
    key = compatible.content(), seed
    for known, found in list(_latest):
        if known == key:
            return found
    found = _drawn(compatible, seed)
    if remaining() and len(compatible.table.scores) <= MOST_REMEMBERED:
        _latest.append((key, found))
    return found


def _drawn(compatible: CompatibleSet, seed: int) -> Posterior:
    firm, soft = answers.likelihood(compatible)
    count, paired = len(firm.table.scores), not firm.model.valued and not firm.rule
    wanted = min(max(MOST_FINDINGS // count ** (1 + paired), FEWEST_DRAWS), MOST_DRAWS) // STREAMS
    stride = max(1, NUMBERS_A_ROUND // (STREAMS * max(firm.space.size, count ** (1 + paired))))
    reader, done = _Reader(firm, answers.called_equal(compatible)), 0
    with progress("Weighing the evidence", wanted) as advance:
        source = Streams(firm, seed, STREAMS, soft)
        while done < wanted and (remaining() or not done):
            more = min(stride, wanted - done)
            drawn = np.concatenate(source.draw_with_places(more).swapaxes(0, 1))
            reader.read(*np.split(drawn, [drawn.shape[1] - len(firm.table.unknowns)], axis=1))
            done += more
            advance(more)
    return reader.result(source.mixed)


class _Reader:
    """Keeps what the draws say, and not the draws, which can be far larger."""

    def __init__(self, compatible: CompatibleSet, ties: list[tuple[int, int]]) -> None:
        self._compatible, self._ties = compatible, ties if compatible.model.valued else []
        self._weights = pack(compatible.parameters["weights"].values())
        self._tests = (
            None if compatible.model.valued or compatible.rule else outranking_tests(compatible)
        )
        self._total, self._outranked = np.zeros(1), np.zeros((1, 1))
        self._found: dict[str, list[Any]] = {
            "weights": [],
            "values": [],
            "scores": [],
            "levels": [],
            "first_on_nodes": [],
            "places": [],
        }
        self._nodes = [
            pack(compatible.model.values_on(n)) for n in compatible.table.tree.nodes.values()
        ]

    def read(self, points: Floats, places: Floats) -> None:
        compatible, found, points = self._compatible, self._found, np.ascontiguousarray(points)
        found["places"].append(places.copy())
        if self._nodes:
            own = np.stack([values_at(forms, points) for forms in self._nodes], axis=1)
            found["first_on_nodes"].append(own >= own.max(axis=2, keepdims=True) - TIE)
        self._total = self._total + points.sum(axis=0)
        found["weights"].append(values_at(self._weights, points))
        if compatible.rule:
            found["levels"].append(class_levels(compatible, points))
            return
        if self._tests:
            outranks = passing(self._tests, points).reshape(len(points), compatible.table.count, -1)
            self._outranked, values = (
                self._outranked + outranks.sum(axis=0),
                net_outranking(outranks),
            )
        else:
            values = self._with_ties(worth(compatible, points))
        found["values"].append(values)
        found["scores"].append(standings(values, TIE * float(max(map(abs, compatible.model.span)))))

    def _with_ties(self, values: Floats) -> Floats:
        """Two that were called equal share a place, in the draws that put them so close."""
        band, drawn = float(answers.indifference_band(self._compatible)), values.copy()
        close = [abs(drawn[:, a] - drawn[:, b]) <= band for a, b in self._ties]
        for _ in self._ties:
            for (a, b), own in zip(self._ties, close, strict=True):
                values[own, a] = values[own, b] = np.maximum(values[own, a], values[own, b])
        return values

    def result(self, mixed: bool) -> Posterior:
        found: dict[str, Any] = {
            key: np.concatenate(own) if own else np.empty(0) for key, own in self._found.items()
        }
        draws = len(found["weights"])
        mean, outranking = self._total / draws, self._outranked / draws
        return Posterior(self._compatible, mean, outranking=outranking, mixed=mixed, **found)
