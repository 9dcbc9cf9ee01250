"""Values to sweep when the user gives none.

A grid that was fitted to the scenarios would void the bounds. So values come from one fixed ladder,
whose rungs all share beta; the scenarios only choose which rungs are worth solving.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import SolverError
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.source import evenly
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.solve.pilot import any_optimum
from surefoot.solvers.outcome import Status

_STEPS = (1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8)
_DECADE = len(_STEPS)
LADDER = [float(f"{step}e{power}") for power in range(-24, 24) for step in _STEPS]
_POINTS = 12
_LEVELS = (0.5, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 0.998, 0.999, 0.9999)


def shortfall_levels(count: int) -> list[float]:
    """Up to the first level at which no scenario is given up. They depend on N alone."""
    return list(_LEVELS[: 1 + sum((1 - level) * count > 1 for level in _LEVELS)])


def rho_values(problem: CompiledProblem, sample: Floats, count: int) -> list[float]:
    """From a rho at which about a quarter of the scenarios are violated to one where none is."""
    rows = sample[evenly(len(sample), max(200, 3 * problem.batch))]

    @cache
    def violated(rung: int) -> float:
        try:
            found = any_optimum(problem.with_rho(LADDER[rung] * count / len(rows)), rows)
        except SolverError:
            return 0.0
        if not found.optimal:
            return count if found.status is Status.UNBOUNDED else 0.0
        # At a tiny penalty the multipliers are noise, but a scenario with room still bears no load.
        close = found.tolerance.scores(problem.margins(found.x, rows)) > -tol.LOADED
        return count / len(rows) * min(found.restricted.load(found), float(close.sum()))

    guess = _rung(4 / count)
    top, most = guess + 12 * _DECADE, 0.0
    # The decision that ignores the scenarios may itself violate fewer than a quarter.
    for decades in range(0, 13, 3):
        if 0.9 * most < count / 4:
            most = max(most, violated(max(guess - decades * _DECADE, 0)))
    many = min(count / 4, 0.9 * most)
    low = _first_rung(lambda rung: rung >= top or violated(rung) <= many, guess) if most else top
    if low >= top:  # No penalty matters, as with equalities, which most scenarios violate at any.
        return _between(guess - _DECADE, guess + 2 * _DECADE)
    # A program that no decision satisfies in full keeps some violations at any penalty.
    high = _first_rung(lambda rung: rung >= low + 7 * _DECADE or violated(rung) <= 1, low)
    return _between(low - 1 if problem.integer else low, max(high + 1, low + _DECADE))


def constants(cost_at: Callable[[float], float], given: float) -> list[float]:
    """The decades of a positive constant over which the cost moves most; NaN is no decision."""
    centre = _rung(given if given > 0 else 1.0)
    rungs = np.clip(centre + _DECADE * np.arange(-6, 7), 0, len(LADDER) - 1)
    costs = np.array([cost_at(LADDER[rung]) for rung in rungs])
    moves = np.nan_to_num(np.abs(np.diff(costs)))
    peak = int(moves.argmax())
    if not 0 < peak < len(moves) - 1:
        return _between(centre - _DECADE, centre + _DECADE)
    lively = [at for at in range(peak - 1, peak + 2) if moves[at] >= moves[peak] / 10]
    return _between(int(rungs[lively[0]]), int(rungs[lively[-1] + 1]))


def halfway(one: float, other: float) -> float | None:
    """A rung strictly between two rungs, if there is one."""
    low, high = sorted((_rung(one), _rung(other)))
    return LADDER[(low + high) // 2] if high - low > 1 else None


def _rung(value: float) -> int:
    return min(int(np.searchsorted(LADDER, value)), len(LADDER) - 1)


def _between(low: int, high: int) -> list[float]:
    rungs = np.linspace(low, high, _POINTS).round().astype(int).clip(0, len(LADDER) - 1)
    return [LADDER[rung] for rung in np.unique(rungs)]


def _first_rung(holds: Callable[[int], bool], guess: int) -> int:
    """The lowest rung from which `holds` is true, looked for outwards from `guess`."""
    low = high = guess
    while holds(low) and low >= _DECADE and guess - low < 12 * _DECADE:
        low, high = low - _DECADE, low
    while not holds(high) and high + _DECADE < len(LADDER):
        low, high = high, high + _DECADE
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
