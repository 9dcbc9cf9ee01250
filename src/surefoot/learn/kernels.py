"""Kernels, and the functions that are sums of them."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Literal, get_args

import numpy as np
from scipy.spatial.distance import cdist

from surefoot.core.arrays import Floats, Ints
from surefoot.core.work import checkpoint

KernelName = Literal["linear", "rbf", "poly"]
KERNELS = get_args(KernelName)
PRIMAL_FEATURES = 60  # Up to here a program is quicker in w than in its multipliers.
_BLOCK_ENTRIES = 100_000  # Stays in the processor's cache.
_FAR = 1e6  # Between two points this far out, rounding would swamp a difference of squares.
_SUM_ROUNDING, _KERNEL_ROUNDING = 1e-14, 1e-12  # Of the terms. A kernel's exponent has its own.
_STORED_ENTRIES = 30_000_000


@dataclass(frozen=True)
class Kernel:
    """The fields are scikit-learn's."""

    name: str
    gamma: float
    degree: int
    coef0: float

    def __call__(self, left: Floats, right: Floats) -> Floats:
        if self.name != "rbf":
            return self._of_products(left @ right.T)
        ours, theirs = _squares(left), _squares(right)
        if self.gamma * min(ours.max(initial=0), theirs.max(initial=0)) > _FAR:
            exponents: Floats = -self.gamma * cdist(left, right, "sqeuclidean")
        else:
            # Two more columns make one matrix product give -gamma |left - right|^2.
            left = np.column_stack([2 * left, -ours, -np.ones(len(left))]) * self.gamma
            exponents = left @ np.column_stack([right, np.ones(len(right)), theirs]).T
        return np.exp(exponents, out=exponents)

    def diagonal(self, points: Floats) -> Floats:
        return np.ones(len(points)) if self.name == "rbf" else self._of_products(_squares(points))

    def count_monomials(self, features: int) -> int:
        return math.comb(features + bool(self.coef0) + self.degree - 1, self.degree)

    def monomials(self, points: Floats) -> Floats:
        """A polynomial kernel's own coordinates.

        Unlike its values they can be centred, so points far from zero keep their digits.
        """
        roots = list(math.sqrt(self.gamma) * points.T)
        roots += [np.full(len(points), math.sqrt(self.coef0))] if self.coef0 else []
        columns = []
        for factors in combinations_with_replacement(range(len(roots)), self.degree):
            repeats = math.prod(map(math.factorial, Counter(factors).values()))
            ways = math.factorial(self.degree) // repeats
            columns.append(math.sqrt(ways) * math.prod(roots[at] for at in factors))
        return np.column_stack(columns)

    def _of_products(self, products: Floats) -> Floats:
        linear = self.name == "linear"
        return products if linear else (self.gamma * products + self.coef0) ** self.degree


def _squares(points: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", points, points)
    return squares


@dataclass(frozen=True, eq=False)
class Expansion:
    """The function u -> sum of weights[i] kernel(u, points[i]), which is <w, u>."""

    kernel: Kernel
    points: Floats
    weights: Floats

    def __call__(self, inputs: Floats) -> Floats:
        if self.kernel.name == "linear":
            return inputs @ self.direction
        values = np.empty(len(inputs))
        step = max(_BLOCK_ENTRIES // max(len(self.points), 1), 256)
        for start in range(0, len(inputs), step):
            checkpoint()
            block = slice(start, start + step)
            values[block] = self.kernel(inputs[block], self.points) @ self.weights
        return values

    def rounding(self, inputs: Floats) -> Floats:
        """More than two evaluations at the same input can differ by."""
        if self.kernel.name == "linear":
            return _SUM_ROUNDING * np.abs(inputs) @ np.abs(self.direction)
        ours, theirs = (np.sqrt(self.kernel.diagonal(each)) for each in (self.points, inputs))
        return _KERNEL_ROUNDING * theirs * float(np.abs(self.weights) @ ours)

    @property
    def direction(self) -> Floats:
        """w itself, for the linear kernel."""
        return self.weights @ self.points


class Gram:
    """Rows of the kernel matrix, kept as far as memory allows: a path asks for the same ones."""

    def __init__(self, kernel: Kernel, points: Floats) -> None:
        self.kernel, self.points, count = kernel, points, len(points)
        self._store = np.empty((min(count, _STORED_ENTRIES // count), count))
        self._slots, self._used = np.full(count, -1), 0

    def times(self, rows: Ints, weights: Floats) -> Floats:
        """weights @ K[rows]."""
        new = rows[self._slots[rows] < 0][: len(self._store) - self._used]
        for start in range(0, len(new), 128):
            block = new[start : start + 128]
            self._slots[block] = self._used + np.arange(len(block))
            self._store[self._used :][: len(block)] = self.kernel(self.points[block], self.points)
            self._used += len(block)
        kept = self._slots[rows] >= 0
        spread = np.bincount(self._slots[rows[kept]], weights[kept], self._used)
        values: Floats = spread @ self._store[: self._used]
        if not kept.all():
            values += Expansion(self.kernel, self.points[rows[~kept]], weights[~kept])(self.points)
        return values
