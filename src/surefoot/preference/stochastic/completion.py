"""Draws of a model's spare coordinates: the values of ranges, and those beyond a scale.

Models come from the relaxation. Their unknowns are drawn by sequential importance sampling: each
row in turn gets several tries at the unknowns that it is the first to name, and keeps one that
meets it. The product of the shares that met is an unbiased weight (Rosenbluth's).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.errors import UndecidedError
from surefoot.core.work import in_threads
from surefoot.polytope.cuts import all_rows, margin
from surefoot.polytope.region import Cut, Region
from surefoot.polytope.sampling import Chains
from surefoot.polytope.volume import Volume
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.evaluation import TIE
from surefoot.preference.stochastic.prior import Latent
from surefoot.preference.stochastic.relaxation import Relaxation
from surefoot.proof.clock import tick
from surefoot.proof.forms import dense
from surefoot.proof.logic import Condition, Formula, condition

FEW_TRIES, MANY_TRIES, POOR = 2, 12, 0.15
# Weights are trusted once they are worth this many even draws.
TRUSTED = 50
# One even draw may take this many models, and this many entries of their rows.
MOST_MODELS, MOST_ENTRIES = 500, 5e6
NUMBERS_A_ROUND = 4_000_000
VOLUME_CHAINS, MOST_ROUNDS = 16, 60


class TooUnlikelyError(UndecidedError):
    def __init__(self) -> None:
        super().__init__(
            "The statements hold for too few of the values in the ranges and gaps to draw any. "
            'Narrow the ranges of the alternatives that they name, or set missing = "worst" or '
            '"drop".'
        )


class _Test:
    """One condition; the `fresh` spare coordinates in it are those not `taken` by earlier ones."""

    def __init__(self, rows: Floats, floors: Floats, shape: Condition | None, taken: Bools) -> None:
        self._rows, self._floors, self._shape = rows, floors, shape
        self.fresh = np.flatnonzero(rows.any(axis=0) & ~taken)
        self._old = np.flatnonzero(rows.any(axis=0) & taken)
        taken[self.fresh] = True

    def holds(self, points: Floats, tried: Floats) -> Bools:
        """Tries x points, where `tried` has each try's fresh coordinates."""
        settled = points[:, self._old] @ self._rows[:, self._old].T - self._floors
        holds = tried @ self._rows[:, self.fresh].T >= -settled
        start = len(self._shape.rows if self._shape else self._rows)
        passing = holds[..., :start].all(axis=2)
        for need, options in self._shape.clauses if self._shape else ():
            met = np.zeros(passing.shape, int)
            for option in options:
                met += holds[..., start : (start := start + len(option))].all(axis=2)
            passing &= met >= need
        return np.asarray(passing)


class Trial(NamedTuple):
    """Whole `points`, the unknowns' `places`, and `weights` after the ties and each statement."""

    points: Floats
    places: Floats
    weights: Floats


class Completion:
    """For the `whole` region of these `conditions`, and these `soft` formulas."""

    def __init__(
        self,
        compatible: CompatibleSet,
        whole: Region,
        conditions: Sequence[Condition],
        soft: Sequence[tuple[Formula, float]],
    ) -> None:
        self._model, table = compatible.model, compatible.table
        self.relaxation = own = Relaxation(self._model, whole)
        self._onto, self._taken = (
            np.linalg.pinv(own.ties[:, own.first :]),
            np.arange(own.size) < own.first,
        )
        self._ties = [_Test(rows, np.zeros(2), None, self._taken) for rows in own.bands]
        self._tests = [self._spared(_pieces(each)) for each in conditions]
        self._soft = [self._spared([condition(formula)]) for formula, _ in soft]
        self.tries = FEW_TRIES if any([self._ties, *self._tests, *self._soft]) else 1
        rows, columns = np.array(table.unknowns, int).reshape(-1, 2).T
        self._ends = table.valued[:, rows, columns]
        self._words = np.array([bool(table.criteria[j].levels) for j in columns], bool)
        self.numbers = own.size + MANY_TRIES * (len(rows) + self._model.spare)

    def _spared(self, conditions: Sequence[Condition]) -> list[_Test]:
        """Those without a spare coordinate are in the relaxation as they are."""
        tests, relaxation = [], self.relaxation
        for own in conditions:
            rows = [*own.rows, *(each for c in own.clauses for way in c.options for each in way)]
            if any(max(each.form.steps, default=0) > relaxation.first for each in rows):
                # A range of words makes ties likely, so strictness counts.
                floors = TIE * relaxation.scale * np.array([2 * each.strict - 1 for each in rows])
                matrix = dense((each.form for each in rows), relaxation.size)
                tests.append(_Test(matrix, floors, own, self._taken))
        return tests

    def tried(self, models: Floats, random: np.random.Generator) -> Trial:
        own, (low, high), each = self.relaxation, self._ends, np.arange(len(models))
        offsets = random.random((self.tries, len(models), len(low))) * (high - low + self._words)
        places = low + np.where(self._words, np.floor(offsets), offsets)
        spares = self._model.spares_at(models, places, random)
        points = np.hstack([models, np.zeros((len(models), own.first - own.width)), spares[0]])
        picks, weight = np.zeros(spares[0].shape, int), np.ones(len(models))

        def meet(test: _Test, miss: float = 0.0) -> None:
            fresh = test.fresh - own.first
            scores = np.where(test.holds(points, spares[..., fresh]), 1.0, miss).cumsum(axis=0)
            pick = (scores > scores[-1] * random.random(len(models))).argmax(axis=0)
            points[:, test.fresh], picks[:, fresh] = spares[..., fresh][pick, each], pick[:, None]
            weight[:] *= scores[-1] / self.tries

        for test in self._ties:
            meet(test)
        points[:, own.first :] -= points @ own.ties.T @ self._onto.T
        weights = [weight.copy()]
        for tests in self._tests:
            for test in tests:
                meet(test)
            weights.append(weight.copy())
        for tests, penalty in zip(self._soft, own.region.penalties, strict=True):
            for test in tests:
                meet(test, miss := math.exp(-penalty.weight))
                # A model that fails even the relaxation has paid already.
                weight[margin(Cut(models[:0], (penalty.disjunction,)), models.T) < 0] /= miss
        chosen = np.take_along_axis(places, picks[None, :, self._model.unknown_spares], axis=0)
        return Trial(points, chosen[0], np.array([*weights[:-1], weight]))

    def volume(self, relaxed: Volume, latent: Latent, seed: int, error: float) -> Volume:
        """The relaxation's volume times the mean weight, which each statement has its part in."""
        if not any(self._tests) or not relaxed.complete:
            return relaxed
        self.tries = MANY_TRIES
        goal = math.sqrt(max(error**2 - relaxed.error**2, error**2 / 4) / (1 + bool(self._ties)))
        logs, variance = self._means(latent.region, latent, seed, goal, -1)
        total = float(logs[-1])
        if self._ties:
            ties, more = self._means(replace(latent.region, cuts=()), latent, seed, goal, 0)
            total, variance = total - float(ties[0]), variance + more
        steps = np.add(relaxed.steps, np.diff(logs))
        steps[-1] += total - (logs[-1] - logs[0])
        found = math.sqrt(relaxed.error**2 + variance)
        converged = relaxed.converged and variance <= error**2
        return Volume(relaxed.log10 + total, found, tuple(steps.tolist()), converged)

    def _means(
        self, region: Region, latent: Latent, seed: int, error: float, stage: int
    ) -> tuple[Floats, float]:
        """log10 of the mean weight at each stage up to this one, and the last one's variance."""
        chains, random = Chains(region, seed, VOLUME_CHAINS), np.random.default_rng([seed, 2])
        batch = max(8, min(256, NUMBERS_A_ROUND // VOLUME_CHAINS // self.numbers))
        totals = np.zeros(1)
        for rounds in range(1, MOST_ROUNDS + 1):
            tick()
            trials = (self.tried(own, random) for own in chains.draw(batch, latent.increments))
            totals = totals + [own.weights[: stage + 1 or None].mean(axis=1) for own in trials]
            if (last := totals[:, -1]).all():
                variance = (last.std(ddof=1) / last.mean() / math.log(10)) ** 2 / VOLUME_CHAINS
                if variance <= error**2 or rounds == MOST_ROUNDS:
                    return np.log10(totals.mean(axis=0) / rounds), float(variance)
        raise TooUnlikelyError


def _pieces(own: Condition) -> list[Condition]:
    return [
        *(Condition([each], []) for each in own.rows),
        *(Condition([], [c]) for c in own.clauses),
    ]


class Completed:
    """Streams of whole points, from streams of the relaxation's `models`.

    A point comes as often as its weight says, on a scale that gives one draw for each that the
    weights are worth. A heavy one comes several times, which shows in the spread between streams.
    """

    def __init__(
        self, completion: Completion, models: Callable[[int], Floats], seed: int, count: int
    ) -> None:
        self._completion, self._models = completion, models
        self._randoms = np.random.default_rng([seed, 2]).spawn(count)
        self._waiting: list[list[tuple[Floats, Floats]]] = [[] for _ in range(count)]
        self._tried, self._total, self._squares = 0, 0.0, 1e-300
        region = completion.relaxation.region
        rows = sum(len(each) for cut in region.cuts for each in all_rows(cut))
        self._dearest = min(MOST_MODELS, max(MOST_ENTRIES / (rows + 20) / len(region.inside), 10))
        self._most = max(1, NUMBERS_A_ROUND // (count * completion.numbers))

    def draw(self, per_chain: int, project: Callable[[Floats, Floats], Any]) -> Any:
        def taken(count: int, waiting: list[tuple[Floats, Floats]]) -> Any:
            points, places = map(np.concatenate, zip(*waiting, strict=True))
            waiting[:] = [(points[count:], places[count:])]
            return project(points[:count], places[:count])

        pieces = []
        for done in range(0, per_chain, self._most):
            count = min(self._most, per_chain - done)
            while (short := count - min(sum(len(p) for p, _ in own) for own in self._waiting)) > 0:
                self._top_up(short)
            pieces.append(np.stack(in_threads(partial(taken, count), self._waiting)))
        return np.concatenate(pieces, axis=1)

    @property
    def share(self) -> float:
        """Of the models, how many are worth an even draw."""
        return (self._worth + 1) / (self._tried + 1)

    @property
    def _worth(self) -> float:
        """The effective size of all the weights so far."""
        return self._total**2 / self._squares

    def _top_up(self, short: int) -> None:
        if self._tried > self._dearest * max(self._worth, TRUSTED):
            raise TooUnlikelyError
        if self._tried > 2 * self._worth + 10 * TRUSTED:
            tick()
        count = math.ceil(min(1.1 * short / self.share + 8, self._most))
        tasks = zip(self._models(count), self._randoms, strict=True)
        trials = in_threads(lambda task: self._completion.tried(*task), tasks)
        weights = np.array([each.weights[-1] for each in trials])
        self._tried += weights.size
        self._total, self._squares = self._total + weights.sum(), self._squares + (weights**2).sum()
        if self.share < POOR:
            self._completion.tries = MANY_TRIES
        if self._worth < TRUSTED and self._completion.tries > 1:
            return
        shares = weights * self._total / self._squares
        for trial, own, waiting, random in zip(
            trials, shares, self._waiting, self._randoms, strict=True
        ):
            copies = np.arange(count).repeat((own + random.random(count)).astype(int))
            # A stream may end in the middle of these, so they come in no order.
            copies = random.permutation(copies)
            waiting.append((trial.points[copies], trial.places[copies]))
