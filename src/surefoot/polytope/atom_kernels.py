"""The compiled walk among the atoms of a gamma process, one point at a time.

A Gamma coordinate of shape a is the sum of a Poisson process of atoms, with intensity a / z at
size z. A sweep breaks off the atoms above a floor, moves them, and adds them back. Atoms are
born from ghosts, which carry the same process on below the floor but weigh nothing.

Forms are followed in single precision, and worked out again in double precision at each stop.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from surefoot.core.arrays import Floats, Ints
from surefoot.core.compiled import kernel

Singles = NDArray[np.float32]

PASSES, BULK_VISITS = 3, 2
# The ghosts' sizes run from the floor down to this part of it.
GHOSTS_DEPTH = 0.4
# The shares of steps in which an atom trades with a partner, and in which it changes its place.
TRADING, HOPPING = 0.65, 0.15
# A hop's length, in Dirichlet parameters, falls as the atom grows past this many floors.
LONGEST_HOP, HEAVY = 0.3, 10.0
SMALLEST = 1e-30


class Layout(NamedTuple):
    """The first coordinates are made of atoms, and each has a direction. More directions follow.

    `exact` is directions x forms, and all forms stay positive. `slopes` has only the first forms,
    then a wall for each that is `curved`; its last row is zero. A curved form has a power in the
    density, or with the power 0 is the exponent. Coordinate k has its shape between `edges[k]` and
    `edges[k + 1]`. Group g starts at the coordinate `firsts[g]`; its floor is up to `scales[g]`.
    """

    exact: Floats
    slopes: Singles
    curved: Ints
    powers: Floats
    edges: Floats
    firsts: Ints
    scales: Floats


class Scratch(NamedTuple):
    """Each atom's coordinate, group and size, and each group's first atom, floor and weight."""

    places: Ints
    groups: Ints
    sizes: Floats
    starts: Ints
    floors: Floats
    totals: Floats
    order: Ints
    values: Singles


@kernel
def _break_off(x: Floats, layout: Layout, own: Scratch, random: np.random.Generator) -> int:
    """Take the atoms above a random floor out of x, by stick-breaking, and add ghosts."""
    edges, places, sizes, depth = layout.edges, own.places, own.sizes, -math.log(GHOSTS_DEPTH)
    count, level = 0, 1.0 - random.random()
    ghost = -math.log(1.0 - random.random()) / depth
    for group in range(len(layout.scales)):
        own.starts[group] = first = count
        own.floors[group] = floor = level * layout.scales[group]
        for k in range(layout.firsts[group], layout.firsts[group + 1]):
            stick = x[k]
            while stick > floor and count < len(places):
                rest = stick * random.random() ** (1.0 / (edges[k + 1] - edges[k]))
                if stick - rest > floor:
                    places[count], sizes[count], count = k, stick - rest, count + 1
                    x[k] = max(x[k] - (stick - rest), rest)
                stick = rest
            while ghost < edges[k + 1] and count < len(places):
                places[count], sizes[count] = k, floor * GHOSTS_DEPTH ** random.random()
                ghost, count = ghost - math.log(1.0 - random.random()) / depth, count + 1
        own.totals[group] = 0.0
        for atom in range(first, count):
            own.groups[atom] = group
            own.totals[group] += sizes[atom] if sizes[atom] > floor else 0.0
    own.starts[len(layout.scales)] = count
    return count


@kernel
def _build_walls(values: Singles, layout: Layout, random: np.random.Generator) -> None:
    """A slice under each curved factor of the density leaves it flat, up to a wall."""
    first = len(values) - len(layout.curved)
    for k in range(len(layout.curved)):
        height, power = -math.log(1.0 - random.random()), layout.powers[k]
        if power != 0.0:
            height = values[layout.curved[k]] * abs(math.exp(-height / power) - 1.0)
        values[first + k] = max(height, SMALLEST)


@kernel
def _steps(
    x: Floats, count: int, layout: Layout, own: Scratch, random: np.random.Generator
) -> None:
    """A step for each of the first `count` in `own.order`, along a direction k less another, j.

    Most go to the opposite point of the chord, which for an atom is in logarithms. A partner is
    chosen by its size, which cancels its factor in the density. The loops are short, so calls
    would cost as much as they do.
    """
    _, slopes, _, _, edges, firsts, scales = layout
    places, groups, sizes, starts, floors, totals, order, values = own
    still, atoms, least = len(slopes) - 1, starts[len(floors)], np.float32(SMALLEST)
    for step in range(count):
        atom, kind, partner, j = order[step], random.random(), -1, still
        k, group, size, floor = still - 1 - (atom - atoms) // BULK_VISITS, 0, 0.0, 0.0
        if atom < atoms:
            k, group, size = places[atom], groups[atom], sizes[atom]
            floor, left = floors[group], totals[group] * kind / TRADING
            for other in range(starts[group], starts[group + 1] if kind < TRADING else 0):
                left -= sizes[other] if sizes[other] > floor else 0.0
                if left < 0.0:
                    partner, j = other, places[other]
                    break
            if kind < TRADING and partner < 0:
                continue
        weight, hopping = size if size > floor else 0.0, partner == atom or kind > 1 - HOPPING
        if hopping and atom < atoms:
            way, j = 2 * random.random() - 1, k
            spot = edges[k] + random.random() * (edges[k + 1] - edges[k])
            spot += LONGEST_HOP * way * abs(way) * min(1.0, HEAVY * scales[group] / size)
            if not edges[firsts[group]] < spot < edges[firsts[group + 1]]:
                continue
            while edges[k] > spot:
                k -= 1
            while edges[k + 1] < spot:
                k += 1
        # Floats of one sign are ordered as their bits are, and only integer maxima vectorise.
        rise, fall = np.int32(0x00800000), np.uint32(0x80800000)
        for f in range(len(values)):
            speed = np.float32((slopes[np.uint64(k), f] - slopes[np.uint64(j), f]) / values[f])
            rise, fall = max(rise, speed.view(np.int32)), max(fall, speed.view(np.uint32))
        back = 1.0 / float(np.int32(rise).view(np.float32))
        ahead = -1.0 / float(np.uint32(fall).view(np.float32))
        if atom >= atoms:
            length = (ahead + back) * random.random() - back if hopping else ahead - back
            x[k] += length
        elif hopping:
            places[atom], length = (k, weight) if weight < ahead else (j, 0.0)
        else:
            ahead = ahead if partner < 0 else min(ahead, sizes[partner] - floor)
            low = GHOSTS_DEPTH * floor if back >= weight else max(weight - back, floor)
            sizes[atom] = size = low * max(weight + ahead, floor) / size
            length = (size if size > floor else 0.0) - weight
            if partner < 0:
                totals[group] += length
            else:
                sizes[partner] -= length
        single = np.float32(length)
        for f in range(len(values) if length != 0.0 else 0):
            change = single * (slopes[np.uint64(k), f] - slopes[np.uint64(j), f])
            values[f] = max(values[f] + change, least)


@kernel
def _sweep(x: Floats, layout: Layout, own: Scratch, random: np.random.Generator) -> None:
    atoms, order, sizes = _break_off(x, layout, own, random), own.order, own.sizes
    count = atoms + BULK_VISITS * (len(x) + 1 - len(layout.edges))
    # An order is as likely as its reverse, so the sweep is reversible.
    for step in range(count):
        other = int(random.random() * (step + 1))
        order[step] = order[other]
        order[other] = step
    for _ in range(PASSES):
        _build_walls(own.values, layout, random)
        _steps(x, count, layout, own, random)
    for atom in range(atoms):
        x[own.places[atom]] += sizes[atom] if sizes[atom] > own.floors[own.groups[atom]] else 0.0


@kernel
def walk(
    trail: Floats, forms: Floats, sweeps: int, layout: Layout, own: Scratch,
    random: np.random.Generator,
) -> None:  # fmt: skip
    """Fill in `trail` (stops x directions) and `forms` (stops x forms) from their first rows.

    A move that ends beyond a form is undone.
    """
    exact, followed = layout.exact, len(own.values) - len(layout.curved)
    for stop in range(1, len(trail)):
        x, before, now, inside = trail[stop], trail[stop - 1], forms[stop], True
        for j in range(len(x)):
            x[j] = before[j]
        for f in range(len(now)):
            now[f] = forms[stop - 1, f]
        for f in range(followed):
            own.values[f] = max(now[f], SMALLEST)
        for _ in range(sweeps):
            _sweep(x, layout, own, random)
        for j in range(len(x)):
            change = x[j] - before[j]
            for f in range(len(now) if change != 0.0 else 0):
                now[f] += change * exact[j, f]
        for f in range(len(now)):
            inside &= now[f] > 0.0
        for j in range(0 if inside else len(x)):
            x[j] = before[j]
        for f in range(0 if inside else len(now)):
            now[f] = forms[stop - 1, f]
