"""Exact linear forms, and their images in floating point and modulo a prime."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate
from math import isqrt, lcm
from random import SystemRandom
from typing import NamedTuple

import numpy as np

from surefoot.core.arrays import Floats, Ints

Rational = int | Fraction


def _random_prime() -> int:
    """One of 3.6 million, drawn afresh by each process so that no input can be built to fool it.

    A product of two residues stays below 2**53, so floats hold it exactly.
    """
    while True:
        number = SystemRandom().randrange(2**26 + 1, 2**27, 2)
        if (number % np.arange(3, isqrt(number) + 1, 2)).all():
            return number


PRIME = _random_prime()


class Form:
    """A linear form with rational coefficients, stored as the places where they change.

    The coefficient of coordinate i is the sum of `steps[p]` over p <= i, over `denominator`.
    Values of alternatives are long runs of ones, so this stays short however many coordinates
    there are. The steps add up to zero.
    """

    __slots__ = ("denominator", "steps")

    def __init__(self, steps: dict[int, int], denominator: int = 1) -> None:
        self.steps, self.denominator = steps, denominator

    @staticmethod
    def run(start: int, stop: int) -> "Form":
        """The sum of the coordinates from `start` up to `stop`."""
        return Form({start: 1, stop: -1} if stop > start else {})

    @staticmethod
    def of(numerators: Iterable[int], denominator: int = 1) -> "Form":
        """The form with these coefficients on the first coordinates."""
        steps, last = {}, 0
        for place, level in enumerate([*numerators, 0]):
            if level != last:
                steps[place], last = level - last, level
        return Form(steps, denominator)

    @staticmethod
    def total(forms: Sequence["Form"]) -> "Form":
        if len(forms := [form for form in forms if form.steps]) == 1:
            return forms[0]
        denominator = lcm(*(form.denominator for form in forms))
        steps: dict[int, int] = {}
        for form in forms:
            factor = denominator // form.denominator
            for place, step in form.steps.items():
                steps[place] = steps.get(place, 0) + step * factor
        return Form({place: step for place, step in steps.items() if step}, denominator)

    def __add__(self, other: "Form") -> "Form":
        return Form.total((self, other))

    def __neg__(self) -> "Form":
        return Form({place: -step for place, step in self.steps.items()}, self.denominator)

    def __sub__(self, other: "Form") -> "Form":
        return self + -other

    def __mul__(self, factor: Rational) -> "Form":
        top, bottom = factor.as_integer_ratio()
        steps = {place: step * top for place, step in self.steps.items()} if top else {}
        return Form(steps, self.denominator * bottom)

    def plateaus(self) -> tuple[list[int], list[int]]:
        """The places in order, and the numerator that holds from each to the next."""
        places = sorted(self.steps)
        return places, list(accumulate(map(self.steps.__getitem__, places)))

    def weigh(self, prefix: Sequence[int]) -> int:
        """The numerator of the form's value at a point whose prefix sums are `prefix`."""
        return -sum(step * prefix[place] for place, step in self.steps.items())

    def at(self, x: Floats) -> float:
        places, levels = self.plateaus()
        runs = zip(places, places[1:], levels, strict=False)
        return float(sum(level / self.denominator * x[a:b].sum() for a, b, level in runs))


ZERO = Form({})


class Packed(NamedTuple):
    """Forms for kernels. Form k is `levels[:, i]` from `places[i]`, for i from `starts[k]` on.

    `levels[0]` is correctly rounded, and `levels[1]` is exact modulo `PRIME`.
    """

    starts: Ints
    places: Ints
    levels: Floats

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def dense(self, edges: Ints, layer: int = 0) -> Floats:
        """One row a form and one column a run between `edges`, which hold all their places."""
        counts = np.diff(np.searchsorted(edges, self.places), append=0)
        owners = np.repeat(np.arange(self.size), np.diff(self.starts))
        live = np.flatnonzero(self.levels[layer])
        counts = counts[live]
        offsets = np.searchsorted(edges, self.places[live]) - np.cumsum(counts) + counts
        matrix = np.zeros((self.size, len(edges) - 1))
        columns = np.repeat(offsets, counts) + np.arange(counts.sum())
        matrix[np.repeat(owners[live], counts), columns] = np.repeat(
            self.levels[layer, live], counts
        )
        return matrix


def images(numerators: Iterable[int], denominator: int) -> tuple[list[float], list[float]]:
    """Each fraction as a float and as a residue; NaN residues send the work to exact arithmetic."""
    numerators = list(numerators)
    inverse = pow(denominator, -1, PRIME) if denominator % PRIME else None
    half = PRIME // 2
    return [top / denominator for top in numerators], [
        np.nan if inverse is None else (top * inverse + half) % PRIME - half for top in numerators
    ]


def pack(forms: Iterable[Form]) -> Packed:
    starts, places, values, residues = [0], [], [], []
    for form in forms:
        own, levels = form.plateaus()
        floats, modular = images(levels, form.denominator)
        places += own
        values += floats
        residues += modular
        starts.append(len(places))
    return Packed(np.array(starts), np.array(places, np.int64), np.array([values, residues], float))


def dense(forms: Iterable[Form], size: int) -> Floats:
    """The forms as rows over all `size` coordinates."""
    return pack(forms).dense(np.arange(size + 1))
