"""How near to zero a constraint's value must be to count as zero, free of units."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.scenario.scaling import typical_size

_ROUNDING = float(np.finfo(float).eps)
_NUDGE, _HAIR = 0.01, 1e-11  # Steps that show how rows respond to x, and to its rounding.


@dataclass(frozen=True, eq=False)
class Gauge:
    """One entry for each row of the uncertain constraints.

    Above `noise` a value is more than rounding. Above `tolerance` it is a violation. Both follow
    how much the row varies between scenarios, so no offset or change of units can hide a violation.
    `offset` says that a row's variation is tiny beside its terms, and `blurred` that it is lost in
    the noise. `cancels` is the milder sign that large terms nearly cancel in every row.
    """

    noise: Floats
    tolerance: Floats
    most: Floats
    offset: bool
    blurred: bool
    cancels: bool

    def scores(self, margins: Floats) -> Floats:
        """Each scenario's worst row, in tolerances: above 1 it is violated."""
        with np.errstate(all="ignore"):
            return largest(margins / self.tolerance)

    def allowing(self, met: Floats) -> "Gauge":
        """Widened, within reason, to the error on margins that the solver was told to meet."""
        error = np.where(np.isfinite(met), met, 0).max(axis=0, initial=0)
        return replace(self, tolerance=self.tolerance + np.minimum(error, self.most))


def largest(margins: Floats) -> Floats:
    """Each scenario's largest margin. An undefined one counts as infinite."""
    # NumPy is slow to reduce along short rows.
    few = margins.shape[1] == 1 or (margins.shape[1] <= 32 and len(margins) > 500)
    worst = reduce(np.maximum, margins.T) if few else margins.max(axis=1)
    return np.where(np.isnan(worst), np.inf, worst)


def take_gauge(
    margins: Callable[[Floats], Floats],
    typical: int,
    x: Floats,
    origin: Floats,
    size: Floats,
    accuracy: float,
    floor: float = 0.0,
) -> Gauge:
    """Measure `margins` at and around x, for a solver of `accuracy`.

    They are those of some `typical` scenarios, and then of any that the solver was told to meet.
    """
    here = _finite(margins(x))
    away = np.abs(x - origin)
    reach = away + size * min(1.0, float((away / size).max()) * 1e3)
    turns = np.arange(1, len(x) + 1)
    near, far = (
        _finite(margins(x + nudge * step) - here) / nudge
        for nudge, step in (
            (_NUDGE, reach * np.cos(turns**2)),
            (_HAIR, np.abs(x) * np.sin(turns**2 * 1.7 + 0.3)),
        )
    )
    both = np.hstack([here, near])[:typical]
    middle = np.partition(both, typical // 2, axis=0)[typical // 2]
    sizes = typical_size(np.abs(np.hstack([both - middle, both, far[:typical]])))
    spread, wobble, level, local, distant = sizes.reshape(5, here.shape[1])
    # On the boundary a row's terms are the size of those in x, however much room others have.
    terms = local + distant
    terms = np.where(terms > 0, terms + np.minimum(level, 10 * terms), level)
    # The solver's error in x shakes each scenario by its wobble, but that may excuse only a
    # sliver of how they really differ.
    wobble = np.where(spread > 1e3 * _ROUNDING * terms, np.minimum(wobble, 100 * spread), wobble)
    varies = spread + wobble > 1e3 * _ROUNDING * (distant + level)
    unit = np.where(varies, np.minimum(spread + wobble, terms), terms)
    noise = np.clip(1e-8 * unit, 4 * _ROUNDING * terms, 1e-12 * terms) + accuracy / 10 * wobble
    noise += floor + 1e-300
    widest = np.ptp(both, axis=0).reshape(2, -1)
    offset = (
        varies & (spread < 1e-4 * local) & (np.maximum(widest.max(axis=0), level) < 0.03 * local)
    )
    most = 1e-6 * unit + 10 * accuracy * np.abs(near).max(axis=0) + 1e-13 * np.abs(far).max(axis=0)
    blurred = offset & (noise > 1e-2 * unit)
    cancels = bool(((spread > 1e-7 * local) & (spread < 3e-3 * local)).all())
    gauge = Gauge(
        noise, noise + accuracy * unit, most, bool(offset.any()), bool(blurred.any()), cancels
    )
    return gauge.allowing(here[typical:])


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0)
