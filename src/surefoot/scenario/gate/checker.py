"""Whether scenarios violate a decision, on the user's own expressions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.model import Model
from surefoot.scenario.data.names import RowNames
from surefoot.scenario.data.source import Data, Scenarios, check_finite
from surefoot.scenario.data.spread import largest, spread, typical_size
from surefoot.scenario.gate.screen import Screen
from surefoot.scenario.gate.tolerance import (
    Tolerance,
    argument_sizes,
    measure_tolerance,
    plain_steps,
    response,
    term_sizes,
)
from surefoot.scenario.gate.variation import Variation


class SecondStage(Protocol):
    """Offers each scenario's best recourse values, and then its violation. Neither is trusted."""

    def __call__(self, rows: Floats, violation: str) -> Floats: ...


@dataclass(frozen=True, eq=False)
class _RecourseScale:
    """For each row with recourse: its usual `terms`, and the most that its `unit` can be."""

    terms: Floats
    unit: Floats
    accuracy: float


class ViolationChecker:
    """Holds the decision x against any scenarios. `reference` ones set the tolerance.

    A `screened` one clears most scenarios by the slopes of its affine rows.
    """

    def __init__(
        self,
        model: Model,
        x: Floats,
        reference: Floats,
        polyhedral: bool,
        second: SecondStage,
        variation: Variation,
        screened: bool = False,
    ) -> None:
        self._screened = screened
        self.model, self.x, self.second_stage = model, x, second
        self._recourse: _RecourseScale | None = None
        if model.measure is not None:
            self.tolerance = measure_tolerance(model.checks, x, reference, polyhedral)
            return
        accuracy = tol.LINEAR_RECOURSE if polyhedral else tol.CURVED_RECOURSE
        self._recourse = self._recourse_scale(reference, accuracy, variation.own_steps())
        self.tolerance = _usual_tolerance(self._recourse)

    def margins(self, rows: Floats, entries: Bools | None = None) -> tuple[Floats, Floats]:
        """Each scenario's rows, and its worst one in tolerances: above 1 it is violated.

        With `entries`, only those rows count for the worst.
        """
        tape = self.model.checks
        if (scale := self._recourse) is None:
            values = tape.values(self.x, rows)
            return values, self.tolerance.scores(_only(values, entries))
        values = tape.values(points := self.points(rows, "relative"), rows)
        terms = term_sizes(tape, points, rows, values)
        unit = np.minimum(np.maximum(terms, scale.terms), scale.unit)
        with np.errstate(all="ignore"):
            allowed = tol.ROUNDING * terms + scale.accuracy * unit + tol.TINY
            return values, largest(_only(values / allowed, entries))

    def near(self, rows: Floats) -> tuple[Ints, Floats, Floats]:
        """The places of the scenarios on the boundary or past it, with their `margins`."""
        if self._recourse is not None:
            values, scores = self.margins(rows)
            places = np.flatnonzero(scores >= -1)
            return places, values[places], scores[places]
        suspects = None
        if self._screened and (pieces := self.model.pieces) is not None:
            rows = rows[suspects := Screen(pieces, rows).at(self.x).suspects(self.tolerance)]
        values = self.model.checks.values(self.x, rows)
        places = np.flatnonzero(~(values < -self.tolerance.threshold)) // values.shape[1]
        values = values[places := places[np.diff(places, prepend=-1) > 0]]
        places = places if suspects is None else suspects[places]
        return places, values, self.tolerance.scores(values)

    def violates(self, rows: Floats, entries: Bools | None = None) -> Bools:
        return self.margins(rows, entries)[1] > 1

    def excess(self, rows: Floats) -> Floats:
        """Each scenario's violation in the user's units; not positive where there is none."""
        model = self.model
        points = self.x if model.measure is not None else self.points(rows, "stated")
        return largest(model.checks.values(points, rows)[:, : model.width])

    def violations(self, rows: Floats) -> Floats:
        violated, amounts = self.violates(rows), np.zeros(len(rows))
        amounts[violated] = self.excess(rows[violated]).clip(0)
        return amounts

    def points(self, rows: Floats, violation: str) -> Floats:
        """For each scenario, x and then its recourse values."""
        own = self.second_stage(rows, violation)[:, :-1]
        return np.hstack([np.broadcast_to(self.x, (len(rows), len(self.x))), own])

    def across(self, data: Data, measure: Callable[[Floats], Any]) -> Any:
        scenarios = Scenarios(data, self.model.fields)
        checked = partial(self._checked, measure, scenarios.names)
        return np.concatenate(scenarios.map(checked, "Testing scenarios"))

    def _checked(
        self, measure: Callable[[Floats], Any], names: RowNames, start: int, rows: Floats
    ) -> Any:
        check_finite(self.model.fields, names, start, rows)
        return measure(rows)

    def _recourse_scale(self, rows: Floats, accuracy: float, steps: Floats) -> _RecourseScale:
        """Recourse keeps many rows at 0, so their unit is their response to what goes into them."""
        tape, points = self.model.checks, self.points(rows, "relative")
        values, steps = tape.values(points, rows), steps[: self.model.recourse.size]
        plain = plain_steps(typical_size(np.abs(points)))
        steps = np.where(np.isinf(steps), plain[len(self.x) :], steps)
        to_data = response(tape, points, rows, values, row_step=spread(rows))
        to_own = response(tape, points, rows, values, x_step=spread(points))
        passed = response(tape, points, rows, values, x_step=np.append(0 * self.x, steps))
        unit = np.where(to_data > 0, to_data, passed)
        if not unit.all():
            unit = np.where(unit > 0, unit, response(tape, points, rows, values, x_step=plain))
        unit += to_own + (to_data == 0) * typical_size(argument_sizes(tape, points, rows, values))
        return _RecourseScale(typical_size(term_sizes(tape, points, rows, values)), unit, accuracy)


def _only(values: Floats, entries: Bools | None) -> Floats:
    return values if entries is None or entries.all() else np.where(entries, values, -np.inf)


def _usual_tolerance(scale: _RecourseScale) -> Tolerance:
    unit = np.minimum(scale.terms, scale.unit)
    return Tolerance(
        tol.ROUNDING * scale.terms, tol.ROUNDING * scale.terms + scale.accuracy * unit, unit
    )
