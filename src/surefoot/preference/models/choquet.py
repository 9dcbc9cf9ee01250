"""The Choquet integral, as a sum over subsets of a Möbius coefficient times the least score."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError, check_limit
from surefoot.preference.inputs.checks import Interval, exact, whole_numbers
from surefoot.preference.inputs.settings import Settings
from surefoot.preference.inputs.table import Performance
from surefoot.preference.models.base import Corners, Model
from surefoot.proof.forms import ZERO, Form, dense
from surefoot.proof.logic import Row

MOST_CRITERIA = 30
MOST_CRITERIA_PAST_PAIRS = 7
# Criteria whose largest values differ by this factor are taken to be in different units.
UNLIKE = 8
# The balanced prior: a score's own term, all of a criterion's pairs, and the least for one term.
OWN_SHAPE, PAIRS_SHAPE, LEAST_SHAPE = 0.4, 0.5, 0.05


class Choquet(Model):
    title = "Choquet integrals"
    measure = "the Möbius coefficients of the capacity"

    def __init__(self, table: Performance, settings: Settings, reserved: int) -> None:
        super().__init__(table, settings)
        count = len(table.criteria)
        most = min(settings.additivity, count)
        if most <= 2:
            check_limit("criteria in a Choquet integral", count, MOST_CRITERIA)
            self.moebius = self._pairwise(count, most)
        else:
            check_limit("criteria with additivity above 2", count, MOST_CRITERIA_PAST_PAIRS)
            self.moebius = self._general(count, most)
        self._scales = self._one_scale()
        # The integral is monotone and continuous, so ranges leave all between two values.
        self._ranged = sorted({a for a, _ in table.unknowns})
        self.unknown_spares = np.searchsorted(self._ranged, [a for a, _ in table.unknowns]).tolist()
        spreads = zip(*(self._integrals(own[self._ranged]) for own in table.valued), strict=True)
        self._gains = [self._new_spare(high - low, reserved) for low, high in spreads]

    @cached_property
    def row_values(self) -> list[Form]:
        values = self._integrals(self.table.valued[0])
        for a, gain in zip(self._ranged, self._gains, strict=True):
            values[a] += gain
        return values

    def spares_at(self, points: Floats, places: Floats, random: np.random.Generator) -> Floats:
        moebius = points[:, : self.blocks[0]] @ dense(self.moebius.values(), self.blocks[0]).T
        offsets, widths = np.array(self._scales, float).T
        gains, owners = np.zeros((*places.shape[:2], len(self._ranged))), self.unknown_spares
        for k, a in enumerate(self._ranged):
            low, cells = self.table.valued[0, a], np.flatnonzero(np.equal(owners, k))
            scores = np.tile(low, (*places.shape[:2], 1))
            scores[..., [self.table.unknowns[each][1] for each in cells]] = places[..., cells]
            low, scores = (low - offsets) / widths, (scores - offsets) / widths
            for subset, coefficient in zip(map(list, self.moebius), moebius.T, strict=True):
                gains[..., k] += coefficient * (scores[..., subset].min(axis=2) - low[subset].min())
        return gains

    def _integrals(self, rows: Floats) -> list[Form]:
        scaled: Iterable[Fraction | float] = rows.T.ravel().tolist()
        if self.settings.rescale:
            columns = zip(rows.T, self._scales, strict=True)
            scaled = ((exact(s) - low) / width for own, (low, width) in columns for s in own)
        numerators, denominator = whole_numbers(scaled)
        scores = np.array(numerators, object).reshape(rows.T.shape)
        levels: Any = np.zeros((len(rows), self.blocks[0] + 1), object)
        for subset, form in self.moebius.items():
            least = scores[list(subset)].min(axis=0)
            for place, step in form.steps.items():
                levels[:, place] += step * least
        return [Form.of(own, denominator) for own in levels.cumsum(axis=1)[:, :-1].tolist()]

    def weight(self, j: int) -> Form:
        """The Shapley value."""
        return self._index({j})

    def interaction(self, i: int, j: int) -> Form:
        return self._index({i, j})

    def parameters(self) -> dict[str, dict[str, Form]]:
        names = self.table.criterion_names.all
        pairs = [subset for subset in self.moebius if len(subset) == 2]
        return super().parameters() | {
            "interactions": {f"{names[i]}, {names[j]}": self.interaction(i, j) for i, j in pairs},
            "moebius": {", ".join(names[j] for j in s): form for s, form in self.moebius.items()},
        }

    def _index(self, criteria: set[int]) -> Form:
        parts = [
            form * Fraction(1, len(subset) - len(criteria) + 1)
            for subset, form in self.moebius.items()
            if criteria.issubset(subset)
        ]
        return Form.total(parts) if parts else ZERO

    def _pairwise(self, count: int, most: int) -> dict[tuple[int, ...], Form]:
        """The integral is a mean of scores, of pairwise minima and of pairwise maxima.

        Any such mean is monotone, so no further rows are needed.
        """
        moebius: dict[tuple[int, ...], Form] = {(j,): Form.run(j, j + 1) for j in range(count)}
        pairs = list(combinations(range(count), 2)) if most == 2 else []
        for k, (i, j) in enumerate(pairs):
            minimum, maximum = (Form.run(count + 2 * k + s, count + 2 * k + s + 1) for s in (0, 1))
            moebius[i, j] = minimum - maximum
            moebius[i,] += maximum
            moebius[j,] += maximum
        self.blocks = [count + 2 * len(pairs)]
        self.dirichlet = np.ones(count)
        if pairs:
            each = max(PAIRS_SHAPE / (count - 1), LEAST_SHAPE)
            self.dirichlet = np.repeat([OWN_SHAPE, each], [count, 2 * len(pairs)])
            self.exchanges = np.array(
                [(count + 2 * k, count + 2 * k + 1, i, j) for k, (i, j) in enumerate(pairs)]
            )
        if self.settings.monotone == "strict":
            self.positive = list(range(count))
        return moebius

    def _general(self, count: int, most: int) -> dict[tuple[int, ...], Form]:
        """The coordinates are the capacities of the small subsets, shrunk to fit a simplex."""
        subsets = [s for size in range(1, most + 1) for s in combinations(range(count), size)]
        self.blocks = [len(subsets) + 1]
        moebius = {
            subset: Form.of(
                (-1) ** (len(subset) - len(part)) * self.blocks[0] * (set(part) <= set(subset))
                if len(part) <= len(subset)
                else 0
                for part in subsets
            )
            for subset in subsets
        }
        excess = Form.total(list(moebius.values())) - self.unit
        self.given = [Row(excess, False), Row(-excess, False)]
        for size in range(1, count + 1):
            for whole in combinations(range(count), size):
                for j in whole:
                    gain = [form for s, form in moebius.items() if j in s and set(s) <= set(whole)]
                    self.given.append(Row(Form.total(gain), self.settings.monotone == "strict"))
        self.corners = [_corners(j, subsets) for j in range(count)]
        return moebius

    def _one_scale(self) -> list[Interval]:
        """What to take from each criterion's scores, and to divide them by; this sets the span."""
        table = self.table
        spans = [table.span(j) for j in range(len(table.criteria))]
        if self.settings.rescale:
            return [(low, high - low or Fraction(1)) for low, high in spans]
        if reason := self._unlike([float(max(map(abs, span))) for span in spans]):
            raise InputError(
                f"A Choquet integral compares scores across criteria, so they must share one "
                f"scale, but {reason}. Set rescale = true to map each criterion's range to 0..1, "
                "or give all criteria the same range."
            )
        low, high = min(low for low, _ in spans), max(high for _, high in spans)
        self.span = low, high if high > low else low + 1
        return [(Fraction(0), Fraction(1))] * len(spans)

    def _unlike(self, sizes: list[float]) -> str:
        first, *others = criteria = self.table.criteria
        stated = [each for each in criteria if each.range]
        for other in others:
            if other.sign != first.sign:
                return f"{first.name!r} and {other.name!r} run in opposite directions"
        for other in stated:
            if other.range != stated[0].range:
                return f"{stated[0].name!r} and {other.name!r} have different ranges"
        small, large = min(filter(None, sizes), default=0), max(sizes)
        if large and large >= UNLIKE * small:
            least, most = (criteria[sizes.index(size)].name for size in (small, large))
            return f"{most!r} reaches {large:g} and {least!r} only {small:g}"
        return ""


def _corners(j: int, subsets: list[tuple[int, ...]]) -> Corners:
    """Criterion j's score, and the least and the greatest score of each pair and triple with it."""
    sets = [set(each) for each in subsets if j in each and 1 < len(each) <= 3]
    capacities = [[j in part for part in subsets]]
    capacities += [[own.issubset(part) for part in subsets] for own in sets]
    capacities += [[not own.isdisjoint(part) for part in subsets] for own in sets]
    shrunk = np.array(capacities) / (len(subsets) + 1)
    dirichlet = np.append(OWN_SHAPE, np.full(2 * len(sets), PAIRS_SHAPE / (2 * len(sets))))
    return Corners(np.column_stack([shrunk, 1 - shrunk.sum(axis=1)]), dirichlet)
