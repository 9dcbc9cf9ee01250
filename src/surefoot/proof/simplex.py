"""The compiled simplex method, run in floating point and modulo a prime side by side.

Floats give signs, and residues tell a true zero from a small number. Every verdict is checked
against the original rows, with a bound on its rounding error; one that fails is `DOUBT`, and the
caller turns to exact arithmetic. Kernels that call each other must share a file.

With d columns, variable j < d is a coordinate and d + r is the slack of row r. `rows[:, r]` and
`table[:, i]` hold d coefficients and then a constant; layer 0 is floats and layer 1 residues.
Their last row is scratch space for a claim. Variables that are `held` stay non-negative.

Each NumPy function or assignment to a slice in a kernel adds about 0.1 s to the first run, so
loops stand in for them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.compiled import kernel
from surefoot.proof.forms import Packed

REACHED, TOP, RAY, DOUBT, PAUSED = 0, 1, 2, 3, 4
# The most that a form reaches is -1, 0 or 1 in sign, or one of these.
OPEN, DOUBTED = 2, 3
Signs = NDArray[np.int8]

ROUNDING = 2.0**-51
SAFETY = 64.0
RESIDUAL = 1e-9
# Table entries that a call may update before it returns to Python.
BUDGET = 2e8


class Tableau(NamedTuple):
    rows: Floats
    table: Floats
    basic: Ints
    nonbasic: Ints
    held: Bools
    work: Floats
    prime: float


class Witnesses(NamedTuple):
    """The values of forms at points found so far: 2 x forms x points, in a ring.

    `margins[0]` bounds each point's error, and `margins[1]` is 1 where it meets the strict rows,
    so that its ties count too.
    """

    values: Floats
    margins: Floats
    found: Ints


@kernel
def _wrap(x: float, prime: float) -> float:
    return float(x - prime * np.rint(x * (1.0 / prime)))


@kernel
def _fill(values: Floats | Bools, start: int, stop: int, value: float) -> None:
    for j in range(start, stop):
        values[j] = value


@kernel
def _inverse(x: float, prime: float) -> float:
    result, power = 1.0, int(prime) - 2
    while power:
        if power & 1:
            result = _wrap(result * x, prime)
        x, power = _wrap(x * x, prime), power >> 1
    return result


@kernel
def _add_multiple(
    table: Floats, i: int, k: int, factor: float, residue: float, prime: float
) -> None:
    for j in range(table.shape[2]):
        table[0, i, j] += factor * table[0, k, j]
    for j in range(table.shape[2]):
        table[1, i, j] = _wrap(table[1, i, j] + residue * table[1, k, j], prime)


@kernel
def _entry(table: Floats, i: int, j: int) -> float:
    """The entry, or zero where only rounding is left of it.

    The table keeps that rounding: its errors cancel each other, and grow if some are removed.
    """
    return float(table[0, i, j]) if table[1, i, j] != 0 else 0.0


@kernel
def _pivot(state: Tableau, r: int, c: int) -> None:
    table = state.table
    factor, residue = -1.0 / table[0, r, c], -_inverse(table[1, r, c], state.prime)
    table[0, r, c] = table[1, r, c] = -1.0
    for j in range(table.shape[2]):
        table[0, r, j] *= factor
        table[1, r, j] = _wrap(table[1, r, j] * residue, state.prime)
    for i in range(table.shape[1]):
        factor, residue = table[0, i, c], table[1, i, c]
        if i != r and (factor != 0 or residue != 0):
            table[0, i, c] = table[1, i, c] = 0.0
            _add_multiple(table, i, r, factor, residue, state.prime)
    state.basic[r], state.nonbasic[c] = state.nonbasic[c], state.basic[r]
    state.work[0] += table.size


@kernel
def _refresh(state: Tableau) -> None:
    """Work the table out again from the rows, which sheds the rounding of earlier pivots."""
    table, d = state.table, len(state.nonbasic)
    was_basic = np.empty(len(state.held))
    _fill(was_basic, 0, len(was_basic), 0.0)
    for i, variable in enumerate(state.basic):
        was_basic[variable], state.basic[i] = 1.0, d + i
    for j in range(d):
        state.nonbasic[j] = j
    for i in range(len(state.basic)):
        for j in range(d + 1):
            table[0, i, j], table[1, i, j] = state.rows[0, i, j], state.rows[1, i, j]
    for c in range(d):
        r, largest = -1, 0.0
        for i in range(len(state.basic) if was_basic[c] else 0):
            if not was_basic[state.basic[i]] and abs(_entry(table, i, c)) > largest:
                r, largest = i, abs(table[0, i, c])
        if r >= 0:
            _pivot(state, r, c)


@kernel
def _express(state: Tableau, r: int) -> None:
    """Write original row r, whose slack is basic in row r of the table, in nonbasic variables."""
    rows, table, d = state.rows, state.table, len(state.nonbasic)
    for j in range(d + 1):
        source = state.nonbasic[j] if j < d else d
        direct = j == d or source < d
        table[0, r, j] = rows[0, r, source] if direct else 0.0
        table[1, r, j] = rows[1, r, source] if direct else 0.0
    for k, variable in enumerate(state.basic):
        if variable < d and (rows[0, r, variable] != 0 or rows[1, r, variable] != 0):
            _add_multiple(table, r, k, rows[0, r, variable], rows[1, r, variable], state.prime)


@kernel
def _climb(state: Tableau, i: int, enforce: bool) -> tuple[int, int]:
    """Raise row i until it is positive or, to `enforce` it, zero. A ray comes with its column."""
    table, basic, nonbasic, held = state.table, state.basic, state.nonbasic, state.held
    d, stalled, lengths = len(nonbasic), 0, np.empty(len(nonbasic))
    for _ in range(1000 + 50 * (len(basic) + d)):
        height = _entry(table, i, d)
        if height > 0 or (enforce and height == 0):
            return REACHED, d
        # After a long stall, Bland's rule ends any cycle.
        careful = stalled > 50 + 2 * len(basic)
        # The steepest edge, measured only by the rows that it approaches, and most by near ones.
        _fill(lengths, 0, d, 1e-9)
        for k in range(len(basic)):
            if held[basic[k]]:
                nearness = 1 / (abs(table[0, k, d]) + 0.3)
                for j in range(d):
                    fall = min(table[0, k, j], 0.0) * nearness
                    lengths[j] += fall * fall
        c, best = -1, -np.inf
        for j in range(d):
            gain = _entry(table, i, j) if held[nonbasic[j]] else abs(_entry(table, i, j))
            score = -float(nonbasic[j]) if careful else gain * gain / lengths[j]
            if gain > 0 and score > best:
                c, best = j, score
        if c < 0:
            return TOP, d
        sign = 1.0 if table[0, i, c] > 0 else -1.0
        r, step, best = -1, np.inf, -np.inf
        for k in range(len(basic)):
            fall = -sign * _entry(table, k, c)
            if fall > 0 and held[basic[k]]:
                room = max(_entry(table, k, d), 0.0) / fall
                score = -float(basic[k]) if careful else fall
                if room < step * (1 - 1e-12) or (room <= step * (1 + 1e-12) and score > best):
                    r, step, best = k, min(room, step), score
        if enforce and -height <= step * abs(table[0, i, c]) * (1 + 1e-12):
            _pivot(state, i, c)
            return REACHED, d
        if r < 0:
            return RAY, c
        stalled = stalled + 1 if step == 0 else 0
        _pivot(state, r, c)
    return DOUBT, d


@kernel
def _bound_holds(state: Tableau, i: int, scale: Floats) -> bool:
    """Whether the signs in row i of the table are right; `scale` sizes its row's own error."""
    rows, table, d = state.rows[0], state.table[0], len(state.nonbasic)
    residual, size = np.empty(d + 1), np.empty(d + 1)
    for k in range(d + 1):
        residual[k], size[k] = rows[state.basic[i] - d, k], abs(scale[k])
    residual[d] -= _entry(state.table, i, d)
    for j, variable in enumerate(state.nonbasic):
        factor = _entry(state.table, i, j)
        if variable < d:
            residual[variable] -= factor
        elif factor != 0:
            other = rows[variable - d]
            for k in range(d + 1):
                residual[k] -= factor * other[k]
                size[k] += abs(factor * other[k])
    sound = True
    for k in range(d + 1):
        sound &= abs(residual[k]) <= RESIDUAL * size[k]
        residual[k] = abs(residual[k]) + ROUNDING * size[k]
    for j in range(d):
        size[j] = residual[state.nonbasic[j]] if state.nonbasic[j] < d else 0.0
    size[d] = residual[d]
    for k, variable in enumerate(state.basic):
        if variable < d and residual[variable] != 0:
            error, other = residual[variable], table[k]
            for j in range(d + 1):
                size[j] += error * abs(other[j])
    for j in range(d + 1):
        sound &= (state.table[1, i, j] == 0) | (abs(table[i, j]) > SAFETY * size[j])
    return sound


@kernel
def _point_holds(state: Tableau, c: int, sign: float, claim: Floats, x: Floats) -> float:
    """Put the vertex (column d) or ray (column c) in x; return its error, or -1 if in doubt.

    Where `claim` is not empty, it scales the error of the scratch row, which is checked too.
    """
    rows, table, basic, d = state.rows[0], state.table, state.basic, len(state.nonbasic)
    count, used = 0, np.empty(len(basic) + 1, np.int64)
    for j in range(d + 1):
        x[0, j] = x[1, j] = 0.0
    for k in range(len(basic) + 1):
        variable = basic[k] if k < len(basic) else state.nonbasic[c] if c < d else d
        if variable < d or (k == len(basic) and c == d):
            x[0, variable] = sign * (_entry(table, k, c) if k < len(basic) else 1.0)
            x[1, variable] = sign * (table[1, k, c] if k < len(basic) else 1.0)
            used[count], count = variable, count + 1
    errors, total = np.empty(len(basic)), 0.0
    _fill(errors, 0, len(basic), 0.0)
    for place in range(d + len(basic) - (len(claim) == 0)):
        k = place - d
        r = (state.nonbasic[place] if k < 0 else basic[k]) - d
        if r >= 0 and (k < 0 or state.held[r + d] or k == len(basic) - 1):
            value, size = (
                (sign * _entry(table, k, c) if k >= 0 else sign if place == c else 0.0),
                0.0,
            )
            for variable in used[:count]:
                entry = claim[variable] if k == len(basic) - 1 else rows[r, variable]
                value -= rows[r, variable] * x[0, variable]
                size += abs(entry * x[0, variable])
            if not abs(value) <= RESIDUAL * size:
                return -1.0
            error = abs(value) + ROUNDING * size
            if k >= 0:
                errors[k] += error
            else:
                for other in range(len(basic)):
                    errors[other] += error * abs(table[0, other, place])
        if k >= 0 and (state.held[basic[k]] or k == len(basic) - 1):
            if table[1, k, c] != 0 and not sign * table[0, k, c] > SAFETY * errors[k]:
                return -1.0
            total += errors[k] if r < 0 else 0.0
    return total


def extend(old: Tableau, before: Ints, edges: Ints, added: Packed, constants: Floats) -> Tableau:
    """A copy with more rows, whose columns are split at `edges`; the basis carries over."""
    d0, m0 = len(old.nonbasic), len(old.basic) - 1
    d, m = len(edges) - 1, m0 + len(added.starts) - 1
    variables, parents = np.arange(d + m + 1), before.searchsorted(edges, "right") - 1
    renamed = np.concatenate([edges.searchsorted(before[:-1]), variables[d : d + m0]])
    basic = np.concatenate([renamed[old.basic[:m0]], variables[d + m0 :]])
    nonbasic = np.concatenate([renamed[old.nonbasic], variables[1:d][np.diff(parents[:d]) == 0]])
    seat = np.full(d0 + m0, -1)
    seat[old.nonbasic] = variables[:d0]
    rows, table = np.zeros((2, m + 1, d + 1)), np.zeros((2, m + 1, d + 1))
    state = Tableau(rows, table, basic, nonbasic, variables < d, np.zeros(1), old.prime)
    _carry_over(old.rows, old.table, old.basic, parents, seat, rows, table, nonbasic)
    _add_rows(state, m0, edges, added, constants)
    return state


@kernel
def _carry_over(
    old_rows: Floats,
    old_table: Floats,
    old_basic: Ints,
    parents: Ints,
    seat: Ints,
    rows: Floats,
    table: Floats,
    nonbasic: Ints,
) -> None:
    """Column j is a part of the old column `parents[j]`, which has a `seat` if it was nonbasic."""
    d0, d = parents[-1], len(nonbasic)
    for i in range(len(old_basic) - 1):
        for layer in range(2):
            for j in range(d + 1):
                rows[layer, i, j] = old_rows[layer, i, parents[j]]
            for j in range(d0):
                table[layer, i, j] = old_table[layer, i, j]
            table[layer, i, d] = old_table[layer, i, d0]
            for j in range(d0, d):
                parent = parents[nonbasic[j]]
                if seat[parent] >= 0:
                    table[layer, i, j] = old_table[layer, i, seat[parent]]
                elif old_basic[i] == parent:
                    table[layer, i, j] = -1.0


@kernel
def _add_rows(state: Tableau, m0: int, edges: Ints, added: Packed, constants: Floats) -> None:
    rows, d = state.rows, len(state.nonbasic)
    for k in range(len(added.starts) - 1):
        j = 0
        for piece in range(added.starts[k], added.starts[k + 1] - 1):
            while edges[j] < added.places[piece + 1]:
                if edges[j] >= added.places[piece]:
                    rows[0, m0 + k, j] = added.levels[0, piece]
                    rows[1, m0 + k, j] = added.levels[1, piece]
                j += 1
        rows[0, m0 + k, d], rows[1, m0 + k, d] = constants[0, k], constants[1, k]
        _express(state, m0 + k)


@kernel
def _raise(state: Tableau, r: int) -> tuple[int, int]:
    """Bring original row r up to zero, or prove by the returned row of the table that it cannot."""
    for _ in range(2):
        i = -1
        for seat, variable in enumerate(state.basic):
            i = seat if variable == len(state.nonbasic) + r else i
        status = REACHED if i < 0 else _climb(state, i, True)[0]
        if status == REACHED or (status == TOP and _bound_holds(state, i, state.rows[0, r])):
            return status, i
        _refresh(state)
    return DOUBT, -1


@kernel
def grow(
    state: Tableau, starts: Ints, owners: Ints, order: Ints, hard: int, begin: int
) -> tuple[int, int, list[int]]:
    """Hold the groups of rows in `order` from `begin` on, passing over any that cannot be held.

    Returns a status, where to go on, and for each group passed over its number, the groups that
    exclude it, and -1. It stops with `TOP` where one of the first `hard` cannot be held.
    """
    d, held, cores = len(state.nonbasic), state.held, [0][:0]
    state.work[0] = 0.0
    if begin == 0:
        _fill(held, d, len(held), False)
        for group in order[:hard]:
            _fill(held, d + starts[group], d + starts[group + 1], True)
        for i, variable in enumerate(state.basic):
            if variable >= d and _entry(state.table, i, d) < 0:
                held[variable] = False
    for place in range(begin, len(order)):
        group = order[place]
        for r in range(starts[group], starts[group + 1]):
            status, i = (REACHED, -1) if held[d + r] else _raise(state, r)
            if status == REACHED:
                held[d + r] = True
                continue
            if status != TOP:
                return DOUBT, place, cores
            cores.append(group)
            for j, variable in enumerate(state.nonbasic):
                if variable >= d and state.table[1, i, j] != 0:
                    cores.append(owners[variable - d])
            cores.append(-1)
            if place < hard:
                return TOP, place, cores
            _fill(held, d + starts[group], d + r, False)
            break
        if state.work[0] > BUDGET:
            return PAUSED, place + 1, cores
    return REACHED, len(order), cores


@kernel
def vertex(state: Tableau, x: Floats) -> float:
    """Put the current vertex in x; return its error, or -1 if it is in doubt."""
    error = _point_holds(state, len(state.nonbasic), 1.0, np.empty(0), x)
    if error < 0:
        _refresh(state)
        error = _point_holds(state, len(state.nonbasic), 1.0, np.empty(0), x)
    return error


@kernel
def evaluate(forms: Packed, x: Floats, values: Floats, prime: float) -> None:
    """The value and residue of each form at x, which is overwritten with its prefix sums."""
    total, residue = 0.0, 0.0
    for j in range(x.shape[1]):
        x[0, j], total = total, total + x[0, j]
        x[1, j], residue = residue, residue + x[1, j]
    for k in range(len(forms.starts) - 1):
        total, residue = 0.0, 0.0
        for piece in range(forms.starts[k], forms.starts[k + 1] - 1):
            start, stop = forms.places[piece], forms.places[piece + 1]
            total += forms.levels[0, piece] * (x[0, stop] - x[0, start])
            residue += _wrap(forms.levels[1, piece] * _wrap(x[1, stop] - x[1, start], prime), prime)
        values[0, k], values[1, k] = total, _wrap(residue, prime)


class Probe(NamedTuple):
    """What comparisons of `forms` on one convex set share."""

    state: Tableau
    edges: Ints
    floors: Ints
    forms: Packed
    peak: float
    seen: Witnesses


@kernel
def _write_claim(probe: Probe, a: int, b: int, size: Floats, best: Ints) -> bool:
    """Put form a less form b in the scratch row; False if rounding hides what to put.

    The rows treat the coordinates of a column alike, so only the `best` of them can matter.
    """
    starts, places, levels = probe.forms
    claim, edges, d = probe.state.rows[:, -1], probe.edges, len(best)
    i, k, here = starts[a], starts[b], 0
    first = second = first_residue = second_residue = 0.0
    claim[0, d] = claim[1, d] = size[d] = 0.0
    for j in range(d):
        while here < edges[j + 1]:
            if i < starts[a + 1] and places[i] == here:
                first, first_residue, i = levels[0, i], levels[1, i], i + 1
            if k < starts[b + 1] and places[k] == here:
                second, second_residue, k = levels[0, k], levels[1, k], k + 1
            stop = edges[j + 1]
            stop = min(stop, places[i]) if i < starts[a + 1] else stop
            stop = min(stop, places[k]) if k < starts[b + 1] else stop
            value, residue = (
                first - second,
                _wrap(first_residue - second_residue, probe.state.prime),
            )
            scale = 0.0 if value == 0 and residue == 0 else abs(first) + abs(second)
            close = abs(value - claim[0, j]) <= SAFETY * ROUNDING * (scale + size[j])
            if here > edges[j] and close and residue != claim[1, j]:
                return False
            if here == edges[j] or value > claim[0, j]:
                claim[0, j], claim[1, j], size[j], best[j] = value, residue, scale, here
            floor = probe.floors[stop] - probe.floors[here]
            if floor:
                claim[0, d] += value * floor
                claim[1, d] = _wrap(claim[1, d] + residue * floor, probe.state.prime)
                size[d] += scale * floor
            here = stop
    return True


@kernel
def _remember(probe: Probe, x: Floats, best: Ints, error: float, inside: bool) -> None:
    values, margins, found = probe.seen
    if values.shape[2]:
        slot = found[0] % values.shape[2]
        whole, at = np.empty((2, len(probe.floors))), np.empty((2, values.shape[1]))
        whole[0, -1] = whole[1, -1] = 0.0
        for j in range(len(probe.floors) - 1):
            whole[0, j] = whole[1, j] = inside * (probe.floors[j + 1] - probe.floors[j])
        for j, place in enumerate(best):
            whole[0, place] += x[0, j]
            whole[1, place] += x[1, j]
        evaluate(probe.forms, whole, at, probe.state.prime)
        for k in range(values.shape[1]):
            values[0, k, slot], values[1, k, slot] = at[0, k], at[1, k]
        margins[0, slot] = probe.peak * (SAFETY * error + RESIDUAL * whole[0, -1])
        margins[1, slot], found[0] = inside, found[0] + 1


@kernel
def _witnessed(values: Floats, margins: Floats, found: int, a: int, b: int, most: int) -> int:
    """The largest sign of form a less form b among the witnesses; it stops at `most`."""
    slots, sign = values.shape[2], -1
    # Runs of slots are screened by a loop that vectorises; the newest come first.
    stop, left = (found - 1) % max(slots, 1) + 1, min(found, slots)
    while left:
        start, near = max(stop - min(left, 32), 0), False
        own, other, margin = values[0, a, start:stop], values[0, b, start:stop], margins[0, start:]
        for k in range(stop - start):
            near |= own[k] - other[k] >= -margin[k]
        for k in range(stop - start if near else 0):
            if own[k] - other[k] > margin[k]:
                return 1
            inside = margins[1, start + k] and own[k] - other[k] >= -margin[k]
            if inside and values[1, a, start + k] == values[1, b, start + k]:
                sign = 0
        if sign == most:
            break
        stop, left = start or slots, left - (stop - start)
    return sign


@kernel
def _most(probe: Probe, a: int, b: int, seen: int) -> int:
    """The sign of the most that form a less form b reaches; `seen` is what witnesses reach."""
    state, d = probe.state, len(probe.edges) - 1
    size, best, x = np.empty(d + 1), np.empty(d, np.int64), np.empty((2, d + 1))
    if not _write_claim(probe, a, b, size, best):
        return DOUBTED
    last = len(state.basic) - 1
    never = True
    for j in range(d + 1):
        never &= state.rows[0, last, j] <= -SAFETY * ROUNDING * size[j]
    if never and (seen == 0 or size[d] > 0):
        return seen
    state.work[0] += state.table.size
    for _ in range(2):
        _express(state, last)
        status, c = _climb(state, last, False)
        value = _entry(state.table, last, c)
        if status != DOUBT and (status != TOP or _bound_holds(state, last, size)):
            if status == TOP and (value < 0 or seen == 0):
                return seen
            error = _point_holds(state, c, -1.0 if value < 0 else 1.0, size, x)
            if error >= 0:
                _remember(probe, x, best, error, c == d)
                return 0 if status == TOP else 1
        _refresh(state)
    return DOUBTED


@kernel
def compare(probe: Probe, left: Ints, right: Ints, signs: Signs, begin: int) -> int:
    """Fill in the sign of the most that each left form less its right one reaches."""
    probe.state.work[0] = 0.0
    values, margins, found = probe.seen
    for k in range(begin, len(left)):
        seen = _witnessed(values, margins, found[0], left[k], right[k], 1)
        signs[k] = 1 if seen == 1 else _most(probe, left[k], right[k], seen)
        probe.state.work[0] += len(probe.edges)
        if probe.state.work[0] > BUDGET:
            return k + 1
    return len(left)


@kernel
def order(probe: Probe, ascending: Ints, signs: Signs, begin: int) -> int:
    """Put the sign for a less b in `signs[b, a]`, for all a, from b = `ascending[begin]` on.

    Each form meets those just below it first. Once a <= b is proved, all that is known to be
    below a is below b, so few pairs but the edges of the Hasse diagram need a proof.
    """
    count, (values, margins, found) = len(ascending), probe.seen
    probe.state.work[0] = 0.0
    for place in range(begin, count):
        b = ascending[place]
        below, ceilings = signs[b], np.ones(count, np.int8)
        for offset in range(1, count):
            a = ascending[place - offset if offset <= place else offset]
            if ceilings[a] < 0:
                below[a] = -1
                continue
            sign = _witnessed(values, margins, found[0], a, b, 1 if ceilings[a] else 0)
            sign = below[a] = sign if sign >= ceilings[a] else _most(probe, a, b, sign)
            if sign < ceilings[a]:
                known, proved = signs[a], np.int8(sign)
                for k in range(count):
                    ceiling = min(known[k], proved) if known[k] <= 0 else np.int8(1)
                    ceilings[k] = min(ceilings[k], ceiling)
        below[b] = 0
        probe.state.work[0] += 100 * count
        if probe.state.work[0] > BUDGET:
            return place + 1
    return count
