"""From a value to a class: thresholds, the chance of each class, and the costs of errors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import InputError
from surefoot.preference.evaluation import TIE

# Past this many log-odds from every midpoint, no chance changes any more.
SATURATED = 20.0
GRID, HALVINGS = 4_001, 50


class Noise(NamedTuple):
    """Ordinal logistic noise: the log-odds of class h or above are `slope` * (value - midpoint).

    Each class then gets a chance of `floor`, and they share the rest by those odds.
    """

    slope: float
    midpoints: Floats
    floor: float = 0.0

    def chances(self, values: Floats) -> Floats:
        """Values x classes."""
        reaching = 0.5 + 0.5 * np.tanh(self.slope * (values[:, None] - self.midpoints) / 2)
        shares = -np.diff(reaching, axis=1, prepend=1, append=0)
        return np.asarray(self.floor + (1 - shares.shape[1] * self.floor) * shares)

    def thresholds(self, costs: Floats | None) -> Floats:
        """Where the class of least expected cost changes; without costs, the likeliest class.

        A class that is never the cheapest has its threshold at the next one's, or far out.
        """
        prices = 1 - np.eye(len(self.midpoints) + 1) if costs is None else costs

        def cheapest(values: Floats) -> Ints:
            return np.asarray((self.chances(values) @ prices).argmin(axis=1))

        reach = SATURATED / self.slope
        grid = np.linspace(self.midpoints[0] - reach, self.midpoints[-1] + reach, GRID)
        if (np.diff(cheapest(grid)) < 0).any():
            raise InputError(
                "costs: with these, a better case would get a worse class. Let an error cost no "
                "less the further it is from the true class."
            )
        levels = np.arange(1, len(prices))
        low, high = np.full(len(levels), grid[0]), np.full(len(levels), grid[-1])
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            above = cheapest(middle) >= levels
            low, high = np.where(above, low, middle), np.where(above, middle, high)
        return high


@dataclass(frozen=True, eq=False)
class Grading:
    """Class h starts at `thresholds[h - 1]`. `costs` is true class x given class."""

    labels: tuple[str, ...]
    thresholds: Floats
    noise: Noise | None = None
    costs: Floats | None = None

    @property
    def floors(self) -> Floats:
        """The least value of each class, less rounding; then infinity."""
        lowered = self.thresholds - TIE * np.maximum(abs(self.thresholds), 1)
        return np.concatenate([[-np.inf], lowered, [np.inf]])

    def levels(self, values: Floats) -> Ints:
        return np.asarray((values[:, None] >= self.floors[1:-1]).sum(axis=1))
