"""The revised simplex method with a dense inverse, compiled, for many small programs in a row.

Each program starts from a basis of its own, or from that of the one before. Dual steps on shifted
costs reach a feasible point, and primal steps the optimum. A verdict stands only if it holds in the
program's own rows; any other is `DOUBT`. Kernels that call each other must share a file.
"""

from typing import NamedTuple

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.compiled import lean_kernel

OPTIMAL, INFEASIBLE, DOUBT = 0, 1, 2
_DEPTH, _MOST_NODES = 64, 500  # Of the search for whole numbers.
_BLEND = 2.0**-10  # The weight of each cost beside the one before, for a start.
_STALE = 60  # Pivots after which the inverse is worked out afresh.


class Pattern(NamedTuple):
    """What the programs share. A row of `bounds` is a row, its only column, and that entry.

    The other rows are `general`, and are equalities with a slack each. Their entries are stored by
    column, from `starts`, and come from the `sources` among a program's values. Slacks come last.
    """

    starts: Ints
    rows: Ints
    sources: Ints
    general: Ints
    equal: Bools
    bounds: Ints
    integer: Ints


class Accuracy(NamedTuple):
    """What the method aims at, what it accepts, and the rest of its `tolerances`."""

    aim: float
    accept: float
    pivot: float
    shift: float
    integral: float
    dust: float
    huge: float


class State(NamedTuple):
    """Room to work in. `place` is each column's row in the basis, or -1.

    `given` holds the lower and upper bounds of the program, `box` those of the moment, and
    `setters` the bounds behind `given`. `age` counts pivots since the inverse was worked out.
    """

    entries: Floats
    limits: Floats
    given: Floats
    box: Floats
    setters: Ints
    basis: Ints
    place: Ints
    inverse: Floats
    age: Ints
    x: Floats
    reduced: Floats
    prices: Floats
    along: Floats
    across: Floats
    branches: Floats
    reached: Floats
    blend: Floats


class Programs(NamedTuple):
    """A line for each, though one line of `costs` may serve all. The rest is what was found.

    A line of `bases` that ends with -1 names none.
    """

    values: Floats
    costs: Floats
    bases: Ints
    verdicts: Ints
    points: Floats
    duals: Floats


def pattern_of(
    row: Ints, column: Ints, size: int, general: Bools, equal: Bools, integer: Ints
) -> Pattern:
    """For entries in those rows and columns. Each row that is not `general` has one."""
    rows, single, sources = (np.flatnonzero(e) for e in (general, ~general[row], general[row]))
    sources, slacks = sources[np.argsort(column[sources], kind="stable")], np.arange(len(rows))
    return Pattern(
        np.searchsorted(np.append(column[sources], size + slacks), np.arange(size + len(rows) + 1)),
        np.append(np.searchsorted(rows, row[sources]), slacks),
        sources,
        rows,
        equal[rows],
        np.column_stack([row[single], column[single], single]),
        integer,
    )


def blank_state(p: Pattern, levels: int) -> State:
    """At the basis of slacks, for that many costs in turn."""
    height, total = len(p.general), len(p.starts) - 1
    return State(
        entries=np.ones(len(p.rows)),
        limits=np.zeros(height),
        given=np.zeros((2, total)),
        box=np.zeros((2, total)),
        setters=np.zeros((2, total), np.int64),
        basis=np.arange(total - height, total),
        place=np.append(np.full(total - height, -1), np.arange(height)),
        inverse=np.eye(height),
        age=np.zeros(1, np.int64),
        x=np.zeros(total),
        reduced=np.zeros(total),
        prices=np.zeros(height),
        along=np.zeros(height),
        across=np.zeros(total),
        branches=np.zeros((_DEPTH, 4)),
        reached=np.zeros((2, levels)),
        blend=np.zeros(total - height),
    )


@lean_kernel
def _load(p: Pattern, s: State, a: Accuracy, values: Floats, limits: Floats) -> None:
    for k in range(len(p.sources)):
        if s.entries[k] != values[p.sources[k]]:
            s.entries[k], s.age[0] = values[p.sources[k]], _STALE
    size = len(s.x) - len(s.basis)
    for j in range(size):
        s.given[0, j], s.given[1, j] = -np.inf, np.inf
    for i in range(len(s.basis)):
        s.limits[i] = limits[p.general[i]]
        s.given[0, size + i], s.given[1, size + i] = 0.0, 0.0 if p.equal[i] else np.inf
    for k in range(len(p.bounds)):
        j, entry = p.bounds[k, 1], values[p.bounds[k, 2]]
        side, bound = int(entry > 0), limits[p.bounds[k, 0]] / entry
        if bound < min(s.given[1, j], a.huge) if side else bound > max(s.given[0, j], -a.huge):
            s.given[side, j], s.setters[side, j] = bound, k
    for j in p.integer:
        s.given[0, j] = np.ceil(s.given[0, j] - a.integral)
        s.given[1, j] = np.floor(s.given[1, j] + a.integral)


@lean_kernel
def _express(p: Pattern, s: State, j: int) -> None:
    """Column j in the basis, into `along`. The inverse is stored transposed."""
    for i in range(len(s.basis)):
        s.along[i] = 0.0
    for k in range(p.starts[j], p.starts[j + 1]):
        row, entry = p.rows[k], s.entries[k]
        for i in range(len(s.basis)):
            s.along[i] += entry * s.inverse[row, i]


@lean_kernel
def _pivot(s: State, r: int, j: int) -> None:
    for row in range(len(s.basis)):
        if s.inverse[row, r] != 0:
            factor = s.inverse[row, r] / s.along[r]
            for i in range(len(s.basis)):
                s.inverse[row, i] -= factor * s.along[i]
            s.inverse[row, r] = factor
    s.place[s.basis[r]] = -1
    s.basis[r], s.place[j] = j, r
    s.age[0] += 1


@lean_kernel
def _install(p: Pattern, s: State, wanted: Ints, least: float) -> None:
    """Invert the `wanted` basis. Slacks stay in for columns that depend on the others."""
    height, size = len(s.basis), len(s.x) - len(s.basis)
    for i in range(height):
        s.place[s.basis[i]] = -1
    for i in range(height):
        s.basis[i], s.place[size + i], s.across[i] = size + i, i, 1.0
        for row in range(height):
            s.inverse[i, row] = row == i
    for j in wanted:
        if j >= size:
            s.across[j - size] = 0.0
    for j in wanted:
        if j < size:
            _express(p, s, j)
            r, largest = -1, least
            for i in range(height):
                if s.across[i] * abs(s.along[i]) > largest:
                    r, largest = i, abs(s.along[i])
            if r >= 0:
                _pivot(s, r, j)
                s.across[r] = 0.0
    s.age[0] = 0


@lean_kernel
def _reduce(p: Pattern, s: State, into: Floats) -> None:
    """Each column's product with the `prices`, negated."""
    for j in range(len(s.x)):
        total = 0.0
        for k in range(p.starts[j], p.starts[j + 1]):
            total -= s.prices[p.rows[k]] * s.entries[k]
        into[j] = total


@lean_kernel
def _price(p: Pattern, s: State, cost: Floats) -> None:
    for row in range(len(s.basis)):
        s.prices[row] = 0.0
    for i in range(len(s.basis)):
        if s.basis[i] < len(cost) and cost[s.basis[i]] != 0:
            for row in range(len(s.basis)):
                s.prices[row] += cost[s.basis[i]] * s.inverse[row, i]
    _reduce(p, s, s.reduced)
    for j in range(len(cost)):
        s.reduced[j] += cost[j]


@lean_kernel
def _residual(p: Pattern, s: State) -> float:
    """What each row misses by, into `along`, and its terms, into `across`; and the worst share."""
    for i in range(len(s.basis)):
        s.along[i], s.across[i] = s.limits[i], 1.0
    for j in range(len(s.x)):
        if s.x[j] != 0:
            for k in range(p.starts[j], p.starts[j + 1]):
                s.along[p.rows[k]] -= s.entries[k] * s.x[j]
                s.across[p.rows[k]] += abs(s.entries[k] * s.x[j])
    worst = 0.0
    for i in range(len(s.basis)):
        if not abs(s.along[i]) <= worst * s.across[i]:
            worst = abs(s.along[i]) / s.across[i] if np.isfinite(s.along[i]) else np.inf
    return worst


@lean_kernel
def _settle(p: Pattern, s: State) -> None:
    """Move the basic columns so that the rows hold."""
    _residual(p, s)
    for row in range(len(s.basis)):
        if s.along[row] != 0:
            for i in range(len(s.basis)):
                s.x[s.basis[i]] += s.along[row] * s.inverse[row, i]


@lean_kernel
def _sweep(s: State, a: Accuracy) -> None:
    """After `_settle`, put on their bound, or on 0, the columns that only rounding keeps off it."""
    for i in range(len(s.basis)):
        j = s.basis[i]
        for edge in (0.0, s.box[0, j], s.box[1, j]):
            if 0 < abs(s.x[j] - edge) <= a.aim:
                terms = 0.0
                for row in range(len(s.basis)):
                    terms += abs(s.inverse[row, i]) * s.across[row]
                if abs(s.x[j] - edge) <= a.dust * terms:
                    s.x[j] = edge


@lean_kernel
def _move(s: State, j: int, step: float) -> None:
    s.x[j] += step
    for i in range(len(s.basis)):
        s.x[s.basis[i]] -= step * s.along[i]


@lean_kernel
def _room(s: State, j: int, direction: float) -> float:
    return float(s.box[1, j] - s.x[j] if direction > 0 else s.x[j] - s.box[0, j])


@lean_kernel
def _start(p: Pattern, s: State, a: Accuracy, cost: Floats) -> None:
    """Put the other columns on their bounds, and shift the costs until the basis is optimal."""
    _price(p, s, cost)
    for j in range(len(s.x)):
        lower, upper, shift = s.box[0, j], s.box[1, j], a.shift * (1 + j * 37 % 64 / 64)
        if s.place[j] >= 0 or (lower == -np.inf and upper == np.inf):
            s.x[j] = s.reduced[j] = 0.0
        elif lower == -np.inf or (upper < np.inf and s.reduced[j] < -a.aim):
            s.x[j], s.reduced[j] = upper, min(s.reduced[j], 0.0) - shift
        else:
            s.x[j], s.reduced[j] = lower, max(s.reduced[j], 0.0) + shift
    _settle(p, s)


@lean_kernel
def _leaving(s: State, a: Accuracy) -> int:
    """The row that is farthest outside its bounds, by the dual steepest edge."""
    r, best = -1, 0.0
    for i in range(len(s.basis)):
        j = s.basis[i]
        miss = max(s.box[0, j] - s.x[j], s.x[j] - s.box[1, j])
        if miss > a.aim:
            length = 0.0
            for row in range(len(s.basis)):
                length += s.inverse[row, i] * s.inverse[row, i]
            if miss * miss > best * length:
                r, best = i, miss * miss / length
    return r


@lean_kernel
def _is_refuted(s: State, a: Accuracy) -> bool:
    """Farkas's lemma: the `prices` add the rows up to one that no point in the box meets."""
    margin = 0.0
    for i in range(len(s.basis)):
        margin += s.prices[i] * s.limits[i]
    for j in range(len(s.x)):
        s.reduced[j] = entry = s.across[j]
        margin += entry * (s.box[int(entry < 0), j] if abs(entry) > a.aim else s.x[j])
    return margin > 0


@lean_kernel
def _dual_steps(p: Pattern, s: State, a: Accuracy) -> int:
    for _ in range(100 + 10 * len(s.x)):
        r = _leaving(s, a)
        if r < 0:
            return OPTIMAL
        out = s.basis[r]
        above = int(s.x[out] > s.box[1, out])
        for row in range(len(s.basis)):
            s.prices[row] = s.inverse[row, r] if above else -s.inverse[row, r]
        _reduce(p, s, s.across)
        # Harris's ratio test: among steps that are nearly the shortest, the largest pivot.
        reach, j, largest = np.inf, -1, a.pivot
        for k in range(len(s.x)):
            if abs(s.across[k]) > a.pivot and s.place[k] < 0 and _room(s, k, -s.across[k]) > 0:
                reach = min(reach, (abs(s.reduced[k]) + a.aim) / abs(s.across[k]))
        for k in range(len(s.x)):
            rate = abs(s.across[k])
            near = rate > largest and abs(s.reduced[k]) <= reach * rate
            if near and s.place[k] < 0 and _room(s, k, -s.across[k]) > 0:
                j, largest = k, rate
        if j < 0:
            return INFEASIBLE if _is_refuted(s, a) else DOUBT
        step = abs(s.reduced[j]) / largest
        for k in range(len(s.x)):
            s.reduced[k] += step * s.across[k]
        _express(p, s, j)
        _move(s, j, (s.x[out] - s.box[above, out]) / s.along[r])
        s.x[out] = s.box[above, out]
        _pivot(s, r, j)
    return DOUBT


@lean_kernel
def _primal_steps(p: Pattern, s: State, a: Accuracy, cost: Floats) -> int:
    for _ in range(100 + 10 * len(s.x)):
        _price(p, s, cost)
        j, steepest = -1, a.aim
        for k in range(len(s.x)):
            if abs(s.reduced[k]) > steepest and s.place[k] < 0 and _room(s, k, -s.reduced[k]) > 0:
                j, steepest = k, abs(s.reduced[k])
        if j < 0:
            return OPTIMAL
        _express(p, s, j)
        sign = -s.reduced[j] / steepest
        step = reach = _room(s, j, sign)
        for i in range(len(s.basis)):
            if abs(s.along[i]) > a.pivot:
                room = max(_room(s, s.basis[i], -sign * s.along[i]), 0.0)
                reach = min(reach, (room + a.aim / 8) / abs(s.along[i]))
        if reach == np.inf:
            return DOUBT
        r, largest = -1, a.pivot
        for i in range(len(s.basis) if reach < step else 0):
            room = max(_room(s, s.basis[i], -sign * s.along[i]), 0.0)
            if abs(s.along[i]) > largest and room <= reach * abs(s.along[i]):
                r, largest, step = i, abs(s.along[i]), room / abs(s.along[i])
        _move(s, j, sign * step)
        if r < 0:
            s.x[j] = s.box[int(sign > 0), j]
        else:
            s.x[s.basis[r]] = s.box[int(sign * s.along[r] < 0), s.basis[r]]
            _pivot(s, r, j)
    return DOUBT


@lean_kernel
def _is_optimal(p: Pattern, s: State, a: Accuracy) -> bool:
    """The KKT conditions, without the inverse. Columns with a reduced cost are then fixed."""
    holds = _residual(p, s) <= a.aim / 100
    for j in range(len(s.x)):
        holds &= s.box[0, j] - 2 * a.aim <= s.x[j] <= s.box[1, j] + 2 * a.aim
        if not abs(s.reduced[j]) <= a.accept:
            holds &= s.x[j] == s.box[int(s.reduced[j] < 0), j] or s.box[0, j] >= s.box[1, j]
            s.box[0, j] = s.box[1, j] = s.x[j]
    return holds


@lean_kernel
def _relaxed(p: Pattern, s: State, a: Accuracy, costs: Floats, depth: int) -> int:
    """Minimise each cost in turn, within the first `depth` branches."""
    for j in range(len(s.x)):
        s.box[0, j], s.box[1, j] = s.given[0, j], s.given[1, j]
    for at in range(depth):
        s.box[int(s.branches[at, 1]), int(s.branches[at, 0])] = s.branches[at, 2]
    for j in range(len(s.x)):
        if s.box[0, j] > s.box[1, j] + a.aim:
            return INFEASIBLE
    # Dual steps on a blend of the costs leave little for the later ones to undo.
    for j in range(costs.shape[1]):
        s.blend[j] = costs[-1, j]
        for level in range(len(costs) - 2, -1, -1):
            s.blend[j] = costs[level, j] + _BLEND * s.blend[j]
    _start(p, s, a, s.blend)
    status = _dual_steps(p, s, a)
    if status != OPTIMAL:
        return status
    for level in range(len(costs)):
        if _primal_steps(p, s, a, costs[level]) != OPTIMAL:
            return DOUBT
        _settle(p, s)
        _sweep(s, a)
        if not _is_optimal(p, s, a):
            return DOUBT
        s.reached[0, level] = 0.0
        for j in range(costs.shape[1]):
            s.reached[0, level] += costs[level, j] * s.x[j]
    return OPTIMAL


@lean_kernel
def _is_better(s: State, a: Accuracy) -> bool:
    """Whether the costs that were just reached come before the best so far."""
    for level in range(s.reached.shape[1]):
        gain = s.reached[1, level] - s.reached[0, level]
        if abs(gain) > a.aim * (1 + abs(s.reached[0, level])):
            return bool(gain > 0)
    return False


@lean_kernel
def _fractional(p: Pattern, s: State, a: Accuracy) -> int:
    """The column whose rounding would move a row most. Beside a big M, a hair is enough."""
    chosen, most = -1, a.aim
    for j in p.integer:
        miss = abs(s.x[j] - np.rint(s.x[j]))
        moved = miss
        for k in range(p.starts[j], p.starts[j + 1]):
            moved = max(moved, miss * abs(s.entries[k]))
        if moved > most:
            chosen, most = j, moved
    return chosen


@lean_kernel
def _search(p: Pattern, s: State, a: Accuracy, costs: Floats, best: Floats) -> int:
    """Branch and bound, depth first. A branch is a column, a side, its bound, and its turn."""
    depth, verdict = 0, INFEASIBLE
    for _ in range(_MOST_NODES):
        status = _relaxed(p, s, a, costs, depth)
        if status == DOUBT or depth == _DEPTH:
            return DOUBT
        if status == OPTIMAL and (verdict == INFEASIBLE or _is_better(s, a)):
            j = _fractional(p, s, a)
            if j >= 0:
                down = np.rint(s.x[j]) < s.x[j]
                s.branches[depth, 0], s.branches[depth, 1] = j, down
                s.branches[depth, 2], s.branches[depth, 3] = np.rint(s.x[j]), 0
                depth += 1
                continue
            verdict = OPTIMAL
            for j in range(len(best)):
                best[j] = s.x[j]
            for j in p.integer:
                best[j] = np.rint(best[j])
            for level in range(len(costs)):
                s.reached[1, level] = s.reached[0, level]
        while depth and s.branches[depth - 1, 3]:
            depth -= 1
        if not depth:
            return verdict
        s.branches[depth - 1, 2] += 2 * s.branches[depth - 1, 1] - 1
        s.branches[depth - 1, 1], s.branches[depth - 1, 3] = 1 - s.branches[depth - 1, 1], 1
    return DOUBT


@lean_kernel
def _write_duals(p: Pattern, s: State, a: Accuracy, values: Floats, duals: Floats) -> None:
    """The multipliers of the optimum, or those that refute the program."""
    size = len(s.x) - len(s.basis)
    for i in range(len(duals)):
        duals[i] = 0.0
    for j in range(size):
        if s.given[0, j] > s.given[1, j] + a.aim:
            for side in range(2):
                k = s.setters[side, j]
                duals[p.bounds[k, 0]] = 1 / abs(values[p.bounds[k, 2]])
            return
    for i in range(len(s.basis)):
        duals[p.general[i]] = -s.prices[i]
    for j in range(size):
        side = int(s.reduced[j] < 0)
        if abs(s.reduced[j]) > a.aim and np.isfinite(s.given[side, j]):
            k = s.setters[side, j]
            duals[p.bounds[k, 0]] = -s.reduced[j] / values[p.bounds[k, 2]]


@lean_kernel
def solve_all(
    p: Pattern, s: State, a: Accuracy, programs: Programs, limits: Floats, chosen: Ints
) -> None:
    """Fill in the verdict, point, multipliers and basis of each of the `chosen` programs."""
    values, costs, bases, verdicts, points, duals = programs
    for at in chosen:
        _load(p, s, a, values[at], limits[at])
        for i in range(len(s.basis)):
            if bases[at, -1] < 0:
                bases[at, i] = s.basis[i]
            elif s.place[bases[at, i]] < 0:
                s.age[0] = _STALE
        for _ in range(1 if len(p.integer) else 2):  # A doubt starts again from the slacks.
            if s.age[0] >= _STALE:
                _install(p, s, bases[at], a.shift)
            verdicts[at] = _search(p, s, a, costs[min(at, len(costs) - 1)], points[at])
            for i in range(len(s.basis)):
                bases[at, i] = s.basis[i] if verdicts[at] != DOUBT else len(s.x) - 1 - i
            if verdicts[at] != DOUBT:
                _write_duals(p, s, a, values[at], duals[at])
                break
            s.age[0] = _STALE
