"""The compiled simplex method, run in floating point and modulo a prime side by side.

Floats give signs, and residues tell a true zero from a small number. Every verdict is checked
against the original rows, with a bound on its rounding error; one that fails is `DOUBT`, and the
caller turns to exact arithmetic. Kernels that call each other must share a file.

The table holds only the columns that have been worth loading, each in a slot (sifting). The others
are zero, and are priced from the rows' own short form whenever the table offers no gain.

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
# The columns that one pricing loads, and the nonbasic ones that are kept.
LOADED, IDLE = 6, 32


class Tableau(NamedTuple):
    """With d slots, variable j < d is the column `loaded[j]`, and d + r is the slack of row r.

    Slot 0 holds the constants, and the first `width[0]` slots are in use. `rows` is layers x slots
    x rows, and `table` is layers x `nonbasic` x `basic`; layer 0 is floats and layer 1 residues.
    Variables that are `held` stay non-negative. `forms` are the rows over all columns, with no
    level above 1. One more row is a `claim`: for each column and then the constant, its float, its
    residue and the size of its error.
    """

    rows: Floats
    table: Floats
    basic: Ints
    nonbasic: Ints
    held: Bools
    loaded: Ints
    width: Ints
    forms: Packed
    claim: Floats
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
def _zeros(count: int) -> Floats:
    values = np.empty(count)
    _fill(values, 0, count, 0.0)
    return values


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
    table: Floats, j: int, c: int, factor: float, residue: float, prime: float
) -> None:
    for i in range(table.shape[2]):
        table[0, j, i] += factor * table[0, c, i]
    for i in range(table.shape[2]):
        table[1, j, i] = _wrap(table[1, j, i] + residue * table[1, c, i], prime)


@kernel
def _entry(table: Floats, i: int, j: int) -> float:
    """The entry of row i and column j, or zero where only rounding is left of it.

    The table keeps that rounding: its errors cancel each other, and grow if some are removed.
    """
    return float(table[0, j, i]) if table[1, j, i] != 0 else 0.0


@kernel
def _pivot(state: Tableau, r: int, c: int) -> None:
    table, prime = state.table, state.prime
    factor, residue = 1.0 / table[0, c, r], _inverse(table[1, c, r], prime)
    table[0, c, r] = table[1, c, r] = 1.0
    for i in range(table.shape[2]):
        table[0, c, i] *= factor
        table[1, c, i] = _wrap(table[1, c, i] * residue, prime)
    for j in range(state.width[0]):
        factor, residue = -table[0, j, r], -table[1, j, r]
        if j != c and (factor != 0 or residue != 0):
            table[0, j, r] = table[1, j, r] = 0.0
            _add_multiple(table, j, c, factor, residue, prime)
    state.basic[r], state.nonbasic[c] = state.nonbasic[c], state.basic[r]
    state.work[0] += 2 * state.width[0] * table.shape[2]


@kernel
def refresh(state: Tableau, keep: bool) -> None:
    """Work the table out again from the rows, which sheds the rounding of earlier pivots.

    The basis is the old one if it is to `keep` that, and else the slacks.
    """
    table, d, was_basic = state.table, len(state.nonbasic), _zeros(len(state.held))
    for i, variable in enumerate(state.basic):
        was_basic[variable], state.basic[i] = keep, d + i
    for j in range(state.width[0]):
        state.nonbasic[j] = j
        for i in range(len(state.basic)):
            table[0, j, i], table[1, j, i] = state.rows[0, j, i], state.rows[1, j, i]
    for c in range(state.width[0]):
        r, largest = -1, 0.0
        for i in range(len(state.basic) if was_basic[c] else 0):
            if not was_basic[state.basic[i]] and abs(_entry(table, i, c)) > largest:
                r, largest = i, abs(table[0, c, i])
        if r >= 0:
            _pivot(state, r, c)


@kernel
def _fetch(state: Tableau, slot: int, first: int, last: int) -> None:
    """Write the slot's entries of the original rows from `first` up to `last`."""
    (starts, places, levels), rows, column = state.forms, state.rows, state.loaded[slot]
    for r in range(first, min(last, len(starts) - 1)):
        low, high = starts[r] - 1, starts[r + 1]
        while high - low > 1:
            middle = (low + high) >> 1
            low, high = (middle, high) if places[middle] <= column else (low, middle)
        for layer in range(2):
            rows[layer, slot, r] = levels[layer, low] if low >= starts[r] else 0.0
    for layer in range(2 if last == rows.shape[2] else 0):
        rows[layer, slot, last - 1] = state.claim[layer, column]


@kernel
def express(state: Tableau, first: int, last: int) -> None:
    """Write those original rows, whose slacks are basic in their own rows, into the table."""
    rows, table, d, width = state.rows, state.table, len(state.nonbasic), state.width[0]
    for slot in range(1, width):
        _fetch(state, slot, first, last)
    for r in range(first, last):
        for j in range(width):
            source = state.nonbasic[j]
            table[0, j, r] = rows[0, source, r] if source < d else 0.0
            table[1, j, r] = rows[1, source, r] if source < d else 0.0
        for k, variable in enumerate(state.basic):
            if variable < d and (rows[0, variable, r] != 0 or rows[1, variable, r] != 0):
                factor, residue = rows[0, variable, r], rows[1, variable, r]
                for j in range(width):
                    table[0, j, r] += factor * table[0, j, k]
                    table[1, j, r] = _wrap(table[1, j, r] + residue * table[1, j, k], state.prime)


@kernel
def _climb(state: Tableau, i: int, enforce: bool) -> tuple[int, int]:
    """Raise row i until it is positive or, to `enforce` it, zero. A ray comes with its column."""
    table, basic, nonbasic, held = state.table, state.basic, state.nonbasic, state.held
    count, stalled, nearness = len(basic), 0, np.empty(len(basic))
    for _ in range(1000 + 50 * (count + state.width[0])):
        height = _entry(table, i, 0)
        if height > 0 or (enforce and height == 0):
            return REACHED, 0
        # After a long stall, Bland's rule ends any cycle.
        careful = stalled > 50 + 2 * count
        for k in range(count):
            nearness[k] = held[basic[k]] / (abs(table[0, 0, k]) + 0.3)
        c, best = -1, -np.inf
        for j in range(1, state.width[0]):
            gain = _entry(table, i, j) if held[nonbasic[j]] else abs(_entry(table, i, j))
            if gain > 0:
                score = -float(nonbasic[j]) if careful else gain**2 / _length(table, j, nearness)
                c, best = (j, score) if score > best else (c, best)
        if c < 0:
            return TOP, 0
        sign = 1.0 if table[0, c, i] > 0 else -1.0
        r, step, best = -1, np.inf, -np.inf
        for k in range(count):
            fall = -sign * _entry(table, k, c)
            if fall > 0 and held[basic[k]]:
                room = max(_entry(table, k, 0), 0.0) / fall
                score = -float(basic[k]) if careful else fall
                if room < step * (1 - 1e-12) or (room <= step * (1 + 1e-12) and score > best):
                    r, step, best = k, min(room, step), score
        if enforce and -height <= step * abs(table[0, c, i]) * (1 + 1e-12):
            _pivot(state, i, c)
            return REACHED, 0
        if r < 0:
            return RAY, c
        stalled = stalled + 1 if step == 0 else 0
        _pivot(state, r, c)
    return DOUBT, 0


@kernel
def _length(table: Floats, j: int, nearness: Floats) -> float:
    """An edge's squared length, measured only by the rows that it approaches, most by near ones.

    Sums of whole numbers vectorise, and sums of floats do not.
    """
    total = np.int64(1)
    for k in range(len(nearness)):
        fall = min(table[0, j, k], 0.0) * nearness[k]
        total += np.int64(min(fall * fall, 1e5) * 1e9)
    return float(total)


@kernel
def _price(state: Tableau, i: int, gains: Floats) -> float:
    """Put in `gains` what row i of the table has for every column; return a bound on rounding."""
    (starts, places, levels), table, prime = state.forms, state.table, state.prime
    d, own = len(state.nonbasic), state.basic[i] - len(state.nonbasic)
    terms, size, claimed = gains.shape[1], 0.0, own == len(starts) - 1
    for c in range(gains.shape[1]):
        gains[0, c] = gains[1, c] = 0.0
    for j in range(int(claimed), state.width[0]):
        r = state.nonbasic[j] - d if j else own
        factor, residue = (-table[0, j, i], -table[1, j, i]) if j else (1.0, 1.0)
        if r >= 0 and residue != 0:
            level = modular = 0.0
            for piece in range(starts[r], starts[r + 1]):
                gains[0, places[piece]] += factor * (levels[0, piece] - level)
                gains[1, places[piece]] += _wrap(residue * (levels[1, piece] - modular), prime)
                level, modular = levels[0, piece], levels[1, piece]
            terms, size = terms + 2 * (starts[r + 1] - starts[r]), size + abs(factor)
    level = modular = peak = 0.0
    for c in range(gains.shape[1] - 1):
        level, modular = level + gains[0, c], modular + gains[1, c]
        gains[0, c], gains[1, c] = level, modular
    for c in range(gains.shape[1] - 1 if claimed else 0):
        gains[0, c], gains[1, c] = gains[0, c] + state.claim[0, c], gains[1, c] + state.claim[1, c]
        peak = max(peak, state.claim[2, c])
    for c in range(gains.shape[1]):
        gains[1, c] = _wrap(gains[1, c], prime)
    for slot in range(state.width[0]):
        gains[0, state.loaded[slot]] = -np.inf
    return float(ROUNDING * (terms * size + peak))


@kernel
def _load(state: Tableau, i: int, gains: Floats, floor: float, doubt: float, idle: int) -> bool:
    """Load the best column of each stretch, if it gains more than `floor`; say if any did.

    Once `idle` columns are nonbasic, it takes the slot of the one that row i likes least.
    """
    table, rows, nonbasic, d = state.table, state.rows, state.nonbasic, len(state.nonbasic)
    columns, found, spare, fresh = gains.shape[1] - 1, False, 0, _zeros(d)
    for j in range(1, state.width[0]):
        spare += nonbasic[j] < d
    stretches = max(LOADED, idle - spare)
    for stretch in range(stretches):
        column, best = -1, floor
        for c in range(stretch * columns // stretches, (stretch + 1) * columns // stretches):
            # A zero must vanish both modulo the prime and to rounding.
            if gains[0, c] > best and (gains[1, c] != 0 or gains[0, c] > doubt):
                column, best = c, gains[0, c]
        if column < 0:
            continue
        j, worst, found = state.width[0], np.inf, True
        for other in range(1, j if spare >= idle or j == d else 0):
            if nonbasic[other] < d and not fresh[other] and table[0, other, i] < worst:
                j, worst = other, table[0, other, i]
        if j == d:
            break
        if j == state.width[0]:
            state.width[0], spare = j + 1, spare + 1
        slot, fresh[j] = nonbasic[j], 1.0
        state.loaded[slot] = column
        _fetch(state, slot, 0, rows.shape[2])
        for k, variable in enumerate(state.basic):
            table[0, j, k] = rows[0, slot, variable - d] if variable >= d else 0.0
            table[1, j, k] = rows[1, slot, variable - d] if variable >= d else 0.0
        for other in range(1, state.width[0]):
            r = nonbasic[other] - d
            if r >= 0 and (rows[0, slot, r] != 0 or rows[1, slot, r] != 0):
                _add_multiple(table, j, other, -rows[0, slot, r], -rows[1, slot, r], state.prime)
    return found


@kernel
def _maximise(state: Tableau, i: int, enforce: bool) -> tuple[int, int]:
    """`_climb` over all columns. It ends at `TOP` only with a proof."""
    gains = np.empty((2, state.claim.shape[1]))
    for turn in range(100 + len(state.held)):
        status, c = _climb(state, i, enforce)
        if status != TOP:
            return status, c
        # More columns stay as the turns go by, so that none comes and goes for ever.
        rounding, idle = _price(state, i, gains), IDLE + turn // 2
        if not _load(state, i, gains, rounding, np.inf, idle):
            error = _bound_holds(state, i)
            if error < 0:
                break
            # A column too close to call is left to the table's own test.
            doubt = SAFETY * (rounding + error)
            if not _load(state, i, gains, -doubt, doubt, idle):
                return TOP, 0
    return DOUBT, 0


@kernel
def _size(state: Tableau, r: int, slot: int) -> float:
    """What scales the error of an original entry."""
    claimed = r == len(state.basic) - 1
    return float(state.claim[2, state.loaded[slot]] if claimed else abs(state.rows[0, slot, r]))


@kernel
def _bound_holds(state: Tableau, i: int) -> float:
    """The summed error of the multipliers in row i of the table, or -1 if a sign is in doubt."""
    rows, table, d, width = state.rows[0], state.table, len(state.nonbasic), state.width[0]
    residual, size, own = np.empty(width), np.empty(width), state.basic[i] - d
    for slot in range(width):
        residual[slot], size[slot] = rows[slot, own], _size(state, own, slot)
    for j in range(width):
        factor, variable = _entry(table, i, j), state.nonbasic[j]
        if variable < d:
            residual[variable] -= factor
        for slot in range(width if variable >= d and factor != 0 else 0):
            residual[slot] -= factor * rows[slot, variable - d]
            size[slot] += abs(factor * rows[slot, variable - d])
    sound, total = True, 0.0
    for slot in range(width):
        sound &= abs(residual[slot]) <= RESIDUAL * size[slot]
        residual[slot] = abs(residual[slot]) + ROUNDING * size[slot]
    for j in range(width):
        size[j] = residual[state.nonbasic[j]] if state.nonbasic[j] < d else 0.0
    for k, variable in enumerate(state.basic):
        for j in range(width if variable < d and residual[variable] != 0 else 0):
            size[j] += residual[variable] * abs(table[0, j, k])
    for j in range(width):
        if table[1, j, i] != 0:
            sound &= abs(table[0, j, i]) > SAFETY * size[j]
        total += size[j] if state.nonbasic[j] >= d else 0.0
    return total if sound else -1.0


@kernel
def _point_holds(state: Tableau, c: int, sign: float, claimed: bool, x: Floats) -> float:
    """Put the vertex (column 0) or ray (column c) in x; return its error, or -1 if in doubt.

    x is by slots. The claim's row is checked too if it is `claimed`.
    """
    rows, table, basic, d = state.rows[0], state.table, state.basic, len(state.nonbasic)
    last, width = len(basic) - 1, state.width[0]
    values, sizes, errors, total = _zeros(last + 1), _zeros(last + 1), _zeros(last + 1), 0.0
    for slot in range(width):
        x[0, slot] = x[1, slot] = 0.0
    for k in range(last + 1):
        slot = basic[k] if k < last else state.nonbasic[c]
        if slot < d:
            x[0, slot] = value = sign * (_entry(table, k, c) if k < last else 1.0)
            x[1, slot], claims = sign * (table[1, c, k] if k < last else 1.0), sizes[last]
            for r in range(last + 1):
                values[r] += rows[slot, r] * value
                sizes[r] += abs(rows[slot, r] * value)
            sizes[last] = claims + abs(_size(state, last, slot) * value)
    for place in range(width + last + claimed):
        k = place - width
        r = (state.nonbasic[place] if k < 0 else basic[k]) - d
        if r >= 0 and (k < 0 or state.held[r + d] or k == last):
            value = sign * _entry(table, k, c) if k >= 0 else sign if place == c else 0.0
            if not abs(value - values[r]) <= RESIDUAL * sizes[r]:
                return -1.0
            error = abs(value - values[r]) + ROUNDING * sizes[r]
            if k >= 0:
                errors[k] += error
            for other in range(last + 1 if k < 0 else 0):
                errors[other] += error * abs(table[0, place, other])
        if k >= 0 and (state.held[basic[k]] or k == last):
            if table[1, c, k] != 0 and not sign * table[0, c, k] > SAFETY * errors[k]:
                return -1.0
            total += errors[k] if r < 0 else 0.0
    return total


def empty(prime: float) -> Tableau:
    """With one column and no row."""
    rows, one = np.zeros((2, 1, 1)), np.ones(1, np.int64)
    forms = Packed(one - 1, one[:0], np.zeros((2, 0)))
    held, claim = np.zeros(2, bool), np.zeros((3, 2))
    return Tableau(rows, rows, one, one - 1, held, one, one, forms, claim, np.zeros(1), prime)


def extend(old: Tableau, before: Ints, edges: Ints, added: Packed, constants: Floats) -> Tableau:
    """A copy with more rows, whose columns are split at `edges`; the basis carries over."""
    (starts, places, levels), (width,) = old.forms, old.width
    forms = Packed(
        np.append(starts[:-1], added.starts + starts[-1]),
        edges.searchsorted(np.append(before[places], added.places)),
        np.hstack([levels, added.levels]),
    )
    d0, m0, m = len(old.nonbasic), len(old.basic) - 1, forms.size
    d = min(len(edges), 2 * (m + IDLE))
    variables = np.arange(d + m + 1)
    renamed, loaded = np.append(variables[:d0], variables[d : d + m0]), np.zeros(d, np.int64)
    loaded[:width] = edges.searchsorted(before[old.loaded[:width]])
    rows, table = np.empty((2, 2, d, m + 1))
    rows[:, :width, :m0], table[:, :width, :m0] = (
        old.rows[:, :width, :m0],
        old.table[:, :width, :m0],
    )
    rows[:, 0, m0:m], rows[:, 0, m] = constants, 0
    state = Tableau(
        rows,
        table,
        np.append(renamed[old.basic[:m0]], variables[d + m0 :]),
        np.append(renamed[old.nonbasic], variables[d0:d]),
        variables < d,
        loaded,
        old.width.copy(),
        forms,
        np.zeros((3, len(edges))),
        np.zeros(1),
        old.prime,
    )
    express(state, m0, m + 1)
    return state


@kernel
def _raise(state: Tableau, r: int) -> tuple[int, int]:
    """Bring original row r up to zero, or prove by the returned row of the table that it cannot."""
    for _ in range(2):
        i = -1
        for seat, variable in enumerate(state.basic):
            i = seat if variable == len(state.nonbasic) + r else i
        if i < 0 or _entry(state.table, i, 0) >= 0:
            return REACHED, i
        status = _maximise(state, i, True)[0]
        if status in (REACHED, TOP):
            return status, i
        refresh(state, True)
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
            if variable >= d and _entry(state.table, i, 0) < 0:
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
                if variable >= d and state.table[1, j, i] != 0:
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
    """Put the current vertex in x, by slots; return its error, or -1 if it is in doubt."""
    error = _point_holds(state, 0, 1.0, False, x)
    if error < 0:
        refresh(state, True)
        error = _point_holds(state, 0, 1.0, False, x)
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
def _write_claim(probe: Probe, a: int, b: int, best: Ints) -> bool:
    """Put form a less form b in the claim; False if rounding hides what to put.

    The rows treat the coordinates of a column alike, so only the `best` of them can matter.
    """
    starts, places, levels = probe.forms
    claim, size, edges, d = probe.state.claim, probe.state.claim[2], probe.edges, len(best)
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
    probe.state.rows[0, 0, -1], probe.state.rows[1, 0, -1] = claim[0, d], claim[1, d]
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
        for j in range(1, probe.state.width[0]):
            place = best[probe.state.loaded[j]]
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
    best, x = np.empty(d, np.int64), np.empty((2, len(state.nonbasic)))
    if not _write_claim(probe, a, b, best):
        return DOUBTED
    last, never = len(state.basic) - 1, True
    for j in range(d + 1):
        never &= state.claim[0, j] <= -SAFETY * ROUNDING * state.claim[2, j]
    if never and (seen == 0 or state.claim[2, d] > 0):
        return seen
    state.work[0] += state.width[0] * last + 10 * d
    for _ in range(2):
        express(state, last, last + 1)
        status, c = _maximise(state, last, False)
        value = _entry(state.table, last, c)
        if status == TOP and (value < 0 or seen == 0):
            return seen
        sign = -1.0 if value < 0 else 1.0
        error = -1.0 if status == DOUBT else _point_holds(state, c, sign, True, x)
        if error >= 0:
            _remember(probe, x, best, error, c == 0)
            return 0 if status == TOP else 1
        refresh(state, True)
    return DOUBTED


def compare(probe: Probe, left: Ints, right: Ints, signs: Signs, begin: int) -> int:
    """Fill in the sign of the most that each left form less its right one reaches."""
    return _signs(probe, left, right, signs[None], begin, False)


def order(probe: Probe, ascending: Ints, signs: Signs, begin: int) -> int:
    """Put the sign for a less b in `signs[b, a]`, for all a, from b = `ascending[begin]` on."""
    return _signs(probe, ascending, ascending, signs, begin, True)


@kernel
def _signs(probe: Probe, left: Ints, right: Ints, signs: Signs, begin: int, every: bool) -> int:
    """One way in for both, since each would compile the whole method for itself."""
    if every:
        return _order(probe, left, signs, begin)
    return _compare(probe, left, right, signs[0], begin)


@kernel
def _compare(probe: Probe, left: Ints, right: Ints, signs: Signs, begin: int) -> int:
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
def _order(probe: Probe, ascending: Ints, signs: Signs, begin: int) -> int:
    """Each form meets those just below it first.

    Once a <= b is proved, all that is known to be below a is below b, so few pairs but the edges
    of the Hasse diagram need a proof.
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
