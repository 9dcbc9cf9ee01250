"""How near to zero a constraint's value must be to count as zero.

It follows from rounding error and from the rows' spread between scenarios, so it is free of units
and offsets, and no solver has a say in it.
"""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.tapes.tape import Tape, signs
from surefoot.scenario.data.spread import finite, largest, spread, typical_size


@dataclass(frozen=True, eq=False)
class Tolerance:
    """One entry for each row of the uncertain constraints.

    Above `noise` a value is more than rounding. Above `threshold` it is a violation. `unit` is how
    much the row varies between scenarios.
    """

    noise: Floats
    threshold: Floats
    unit: Floats

    def scores(self, margins: Floats) -> Floats:
        """Each scenario's worst row, in tolerances: above 1 it is violated."""
        with np.errstate(all="ignore"):
            return largest(margins / self.threshold)

    def allowing(self, met: Floats) -> "Tolerance":
        """Widened by a solver's error on the margins that it `met`: for searches, never checks."""
        error = np.minimum(2 * finite(met).max(axis=0, initial=0), tol.MOST_SLIP * self.threshold)
        return replace(self, threshold=np.minimum(self.threshold, 11 * self.noise) + error)


_LAST: WeakKeyDictionary[Tape, tuple[object, Tolerance]] = WeakKeyDictionary()


def measure_tolerance(tape: Tape, x: Floats, rows: Floats, polyhedral: bool) -> Tolerance:
    """For the margins of `tape` at x. `rows` are typical scenarios, and any on the boundary."""
    # The proof of an optimum and its check ask the same question, one after the other.
    key, known = (x.tobytes(), rows.tobytes(), polyhedral), _LAST.get(tape)
    if known is None or known[0] != key:
        _LAST[tape] = known = (key, _measured(tape, x, rows, polyhedral))
    return known[1]


def _measured(tape: Tape, x: Floats, rows: Floats, polyhedral: bool) -> Tolerance:
    values = finite(tape.values(x, rows))
    each = term_sizes(tape, x, rows, values)
    # Only rows at the boundary say how large the terms are there.
    distance = np.abs(values)
    close = (distance <= tol.CURVED_ACCURACY * each) | (distance == distance.min(axis=0))
    terms = (each * close).max(axis=0)
    unit = _width(values, tol.TIE * terms)
    if tape.curved:
        # Scenarios may all tie on a curve, as on a circle, and still differ.
        moved = finite(tape.values(x, rows, _nudge_by_width, arguments_only=True) - values)
        unit += (np.abs(moved) * close).max(axis=0) / tol.CURVED_ACCURACY
    # A far cluster widens the values, but not the steps between the data.
    stepped = response(tape, x, rows, values, row_step=spread(rows))
    unit = np.minimum(np.minimum(unit, terms), np.where(stepped > 0, stepped, np.inf))
    accuracy = tol.LINEAR_ACCURACY if polyhedral else tol.CURVED_ACCURACY
    yardstick, rounding = unit, np.where(unit > 0, tol.ROUNDING, tol.SUM_ROUNDING) * terms
    if not unit.all():
        # A row that never varies goes by those that do, and by the arguments of its curved atoms.
        usual = argument_sizes(tape, x, rows, values).min(axis=0) + (
            typical_size(unit[:, None])
            if unit.any()
            else response(tape, x, rows, values, x_step=plain_steps(x))
        )
        yardstick = np.where(unit > 0, unit, np.minimum(usual, terms))
    noise = np.clip(tol.NOISE_SHARE * yardstick, rounding, tol.TIE * terms)
    noise += accuracy / 10 * unit + np.finfo(float).tiny
    return Tolerance(noise, noise + accuracy * yardstick, unit)


def plain_steps(x: Floats) -> Floats:
    """The unit of a variable that no spread reaches: its size up to 1. More may be an offset."""
    return np.minimum(np.abs(x), 1)


def term_sizes(
    tape: Tape,
    x: Floats,
    rows: Floats,
    values: Floats,
    trials: int = 3,
    arguments_only: bool = False,
) -> Floats:
    """How large the terms are in each of the `values`: their response to noise in every step."""
    many = x if x.ndim == 1 else np.tile(x, (trials, 1))
    probe = tol.DIFFERENCE_STEP if arguments_only else tol.PROBE
    noisy = tape.values(
        many, np.tile(rows, (trials, 1)), lambda v, signs: probe * signs * v, arguments_only
    )
    with np.errstate(invalid="ignore"):
        moved = finite(noisy.reshape(trials, *values.shape) - values)
    return np.asarray(np.abs(moved).max(axis=0) / probe)


def argument_sizes(tape: Tape, x: Floats, rows: Floats, values: Floats) -> Floats:
    """The part of `term_sizes` in curved atoms' arguments, where offsets have cancelled."""
    if not tape.curved:
        return np.zeros(values.shape)
    return term_sizes(tape, x, rows, values, arguments_only=True)


def response(
    tape: Tape,
    x: Floats,
    rows: Floats,
    values: Floats,
    x_step: Floats | None = None,
    row_step: Floats | None = None,
) -> Floats:
    """How far each column of `values` moves, at most, for such steps in x and in the data.

    It probes with a share of them that survives rounding in any row that is resolved at all.
    """
    x, rows = (
        each if step is None else each + step / tol.RESOLUTION * signs((len(rows), len(step)), 0)
        for each, step in ((x, x_step), (rows, row_step))
    )
    with np.errstate(invalid="ignore"):
        moved = finite(tape.values(x, rows) - values)
    return np.asarray(np.abs(moved).max(axis=0) * tol.RESOLUTION)


def _width(values: Floats, tie: Floats | float = 0.0) -> Floats:
    """Twice each column's usual deviation from its median, among those that do not `tie`."""
    deviations = np.abs(values - np.partition(values, len(values) // 2, axis=0)[len(values) // 2])
    return 2 * typical_size(deviations * (deviations > tie))


def _nudge_by_width(value: Floats, signs: Floats) -> Floats:
    return tol.CURVED_ACCURACY * signs * _width(finite(value), tol.TIE * np.abs(value).min(axis=0))
