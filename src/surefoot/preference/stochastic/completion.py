"""Draws of a model's spare coordinates: the values of ranges, and those beyond a scale.

A cell's score is uniform in its range whatever the model, so statements are bilinear in the two,
and no polytope holds them. The models are drawn from a relaxation, in which each row has every
unknown at its kindest. The unknowns are then drawn from their prior, and rejection makes the pair
exact. Rejection never meets a tie, so one that involves an unknown is met within `BAND`, and the
unknowns are then moved onto it.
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
from surefoot.polytope.cuts import margin, rewritten, rewritten_penalties
from surefoot.polytope.region import Cut, Region
from surefoot.polytope.sampling import Chains
from surefoot.polytope.volume import Volume
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.evaluation import TIE, values_at
from surefoot.preference.stochastic.prior import Latent
from surefoot.proof.clock import tick
from surefoot.proof.forms import dense, pack
from surefoot.proof.logic import Condition, Formula, Row, condition

BAND = 1 / 200
PILOT, LEAST_RATE, MOST_TRIES = 20_000, 1e-3, 16
NUMBERS_A_ROUND = 4_000_000
VOLUME_CHAINS, MOST_ROUNDS = 16, 50
ROUNDING = 1e-12


class TooUnlikelyError(UndecidedError):
    def __init__(self) -> None:
        super().__init__(
            "The statements hold for too few of the values in the ranges and gaps to draw any. "
            'Narrow the ranges of the alternatives that they name, or set missing = "worst" or '
            '"drop".'
        )


class _Check:
    """One condition at many points. A range of words makes ties likely, so strictness counts."""

    def __init__(self, own: Condition, tie: float) -> None:
        self._rows, self._clauses = len(own.rows), own.clauses
        rows = _all_rows(own)
        self._forms = pack(each.form for each in rows)
        self._floors = np.array([tie if each.strict else -tie for each in rows])

    def __call__(self, points: Floats) -> Bools:
        holds = values_at(self._forms, points) >= self._floors
        passing, start = holds[:, : self._rows].all(axis=1), self._rows
        for need, options in self._clauses:
            met = np.zeros(len(points), int)
            for option in options:
                met += holds[:, start : (start := start + len(option))].all(axis=1)
            passing &= met >= need
        return np.asarray(passing)


def _all_rows(own: Condition) -> list[Row]:
    return [*own.rows, *(each for c in own.clauses for option in c.options for each in option)]


class Trial(NamedTuple):
    """Whole `points`, the unknowns' `places`, and whether the ties hold, then each statement."""

    points: Floats
    places: Floats
    passing: Bools


class Completion:
    """`region` is the relaxation of a `whole` one, and has no spare coordinates."""

    def __init__(
        self,
        compatible: CompatibleSet,
        whole: Region,
        conditions: Sequence[Condition],
        soft: Sequence[tuple[Formula, float]],
    ) -> None:
        self._model = model = compatible.model
        self.size, self._width = len(whole.inside), sum(whole.prior.blocks)
        self._first, scale = self.size - model.spare, float(model.span[1] - model.span[0])
        self._ceilings = [own and dense([own], self.size)[0] for own in model.ceilings]
        pinned = whole.zeros[whole.zeros >= self._first]
        ties = np.vstack([whole.equalities, 1.0 * (pinned[:, None] == np.arange(self.size))])
        spared = ties[:, self._first :].any(axis=1)
        self._ties, self._band = ties[spared], BAND * scale
        self._ties /= abs(self._ties[:, self._first :]).max(axis=1, keepdims=True)
        self._onto = np.linalg.pinv(self._ties[:, self._first :])
        bands = np.vstack([self._ties, -self._ties]) + self._band * dense([model.unit], self.size)
        self._penalties = rewritten_penalties(whole.penalties, self._eased)
        self.region = Region(
            whole.prior,
            ties[~spared, : self._width],
            whole.zeros[whole.zeros < self._width],
            np.vstack([whole.given[:, : self._width], _binding(self._eased(bands))]),
            tuple(self._relaxed(cut) for cut in whole.cuts),
            whole.inside[: self._width],
            self._penalties,
        )
        self._checks = [
            _Check(own, TIE * scale) if self._has_spares(own) else None for own in conditions
        ]
        self._soft = [_Check(condition(formula), TIE * scale) for formula, _ in soft]
        table = compatible.table
        rows, columns = np.array(table.unknowns, int).reshape(-1, 2).T
        self._ends = table.valued[:, rows, columns]
        self._words = np.array([bool(table.criteria[j].levels) for j in columns], bool)

    def _has_spares(self, own: Condition) -> bool:
        return any(max(each.form.steps, default=0) > self._first for each in _all_rows(own))

    def _relaxed(self, cut: Cut) -> Cut:
        eased = rewritten(cut, self._eased)
        return Cut(_binding(eased.rows), eased.disjunctions)

    def _eased(self, rows: Floats) -> Floats:
        """Each row with every spare coordinate at 0 or at its ceiling, whichever favours it."""
        rows, sizes = rows.copy(), abs(rows).max(axis=1, keepdims=True, initial=0)
        free = np.zeros(len(rows), bool)
        for place, ceiling in reversed(list(enumerate(self._ceilings, self._first))):
            helped = np.flatnonzero(rows[:, place] > ROUNDING * sizes[:, 0])
            if ceiling is None:
                free[helped] = True
            else:
                rows[helped] += rows[helped, place, None] * ceiling
        eased = np.where(abs(rows) > ROUNDING * sizes, rows, 0)[:, : self._width]
        eased[free] = 1
        return eased

    def tried(self, models: Floats, random: np.random.Generator) -> Trial:
        (low, high), shares = self._ends, random.random((len(models), len(self._words)))
        offsets = shares * (high - low + self._words)
        places = low + np.where(self._words, np.floor(offsets), offsets)
        points = np.zeros((len(models), self.size))
        points[:, : self._width] = models
        points[:, self._first :] = self._model.spares_at(models, places, random)
        misses = points @ self._ties.T
        points[:, self._first :] -= misses @ self._onto.T
        always = np.ones(len(points), bool)
        passing = [check(points) if check else always for check in self._checks]
        return Trial(points, places, np.array([(abs(misses) <= self._band).all(axis=1), *passing]))

    def accepted(self, models: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
        """A soft statement that fails, though its relaxation holds, has its weight still to pay."""
        points, places, passing = self.tried(models, random)
        owed = np.zeros(len(models))
        for check, penalty in zip(self._soft, self._penalties, strict=True):
            eased = margin(Cut(models[:0], (penalty.disjunction,)), models.T) >= 0
            owed += penalty.weight * (eased & ~check(points))
        kept = passing.all(axis=0) & (owed <= random.standard_exponential(len(models)))
        return points[kept], places[kept]

    def volume(self, relaxed: Volume, latent: Latent, seed: int, error: float) -> Volume:
        """The relaxation's volume, times the share of its draws that are completed.

        That share is put down to the statements in the order in which they reject draws.
        """
        if not any(self._checks) or not relaxed.complete:
            return relaxed
        logs, variance = self._rates(latent.region, latent, seed, error / 3)
        total = float(logs[-1])
        if len(self._ties):
            ties, more = self._rates(replace(latent.region, cuts=()), latent, seed, error / 3, 1)
            total, variance = total - float(ties[0]), variance + more
        steps = np.add(relaxed.steps, np.diff(logs))
        steps[-1] += total - (logs[-1] - logs[0])
        found = math.sqrt(relaxed.error**2 + variance)
        converged = relaxed.converged and variance <= error**2
        return Volume(relaxed.log10 + total, found, tuple(steps.tolist()), converged)

    def _rates(
        self, region: Region, latent: Latent, seed: int, error: float, checks: int | None = None
    ) -> tuple[Floats, float]:
        """log10 of the share left by the ties, then by each statement; and the last's variance."""
        chains, random = Chains(region, seed, VOLUME_CHAINS), np.random.default_rng([seed, 2])
        batch, totals = max(8, min(512, NUMBERS_A_ROUND // VOLUME_CHAINS // self.size)), np.zeros(1)
        for rounds in range(1, MOST_ROUNDS + 1):
            tick()
            trials = (self.tried(own, random) for own in chains.draw(batch, latent.increments))
            totals = totals + [own.passing[:checks].cumprod(axis=0).mean(axis=1) for own in trials]
            if (last := totals[:, -1]).all():
                variance = (last.std(ddof=1) / last.mean() / math.log(10)) ** 2 / VOLUME_CHAINS
                if variance <= error**2 or rounds == MOST_ROUNDS:
                    return np.log10(totals.mean(axis=0) / rounds), float(variance)
        raise TooUnlikelyError


def _binding(rows: Floats) -> Floats:
    return rows[(rows < 0).any(axis=1)]


class Completed:
    """Streams of whole points, from streams of the relaxation's `models`."""

    def __init__(
        self, completion: Completion, models: Callable[[int], Floats], seed: int, count: int
    ) -> None:
        self._completion, self._models = completion, models
        self._randoms = np.random.default_rng([seed, 2]).spawn(count)
        self._waiting: list[list[tuple[Floats, Floats]]] = [[] for _ in range(count)]
        self._tried = self._kept = 0
        self._most = max(1, NUMBERS_A_ROUND // (count * completion.size))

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

    def _top_up(self, short: int) -> None:
        """Unknowns cost less to draw than models, so a model gets several tries where few pass."""
        rate = (self._kept + 1) / (self._tried + 1)
        if self._tried > PILOT and rate < LEAST_RATE:
            raise TooUnlikelyError
        if self._tried > self._kept + PILOT:
            tick()
        tries = min(max(round(0.9 / rate), 1), MOST_TRIES)
        count = math.ceil(min(1.1 * short / rate + 8, self._most) / tries)

        def complete(task: tuple[Floats, np.random.Generator]) -> tuple[Floats, Floats]:
            return self._completion.accepted(task[0].repeat(tries, axis=0), task[1])

        found = in_threads(complete, zip(self._models(count), self._randoms, strict=True))
        for waiting, own in zip(self._waiting, found, strict=True):
            waiting.append(own)
            self._tried, self._kept = self._tried + count * tries, self._kept + len(own[0])
