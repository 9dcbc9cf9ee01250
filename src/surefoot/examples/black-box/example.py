"""Tune a simulated controller with a local solver, and certify it by Pick-to-Learn."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

import surefoot as sf

Array = NDArray[np.float64]
ALLOWED_ERROR = 1.0


def draw_plants(rng: np.random.Generator, count: int) -> Array:
    """A mass and a steady side load, one plant a row."""
    return np.column_stack([rng.lognormal(0, 0.25, count), rng.normal(0, 0.3, count)])


def excess_error(gains: Array, plants: Array) -> Array:
    """Simulate a move to position 1 with a motor that saturates. Positive means too slow."""
    mass, load = plants.T
    position, speed, error = np.zeros((3, len(plants)))
    for _ in range(100):
        force = 4 * np.tanh((gains[0] * (1 - position) - gains[1] * speed) / 4)
        speed = speed + 0.05 * (force + load - np.sin(position)) / mass
        position = position + 0.05 * speed
        error = error + 0.05 * np.hypot(1 - position, 0.01)
    return error - ALLOWED_ERROR


def gentlest_gains(plants: Array) -> Array:
    """A local optimum, from a starting point that owes nothing to the data."""
    found = minimize(
        lambda gains: gains @ gains,
        x0=[10.0, 5.0],
        bounds=[(0, 40), (0, 20)],
        constraints={"type": "ineq", "fun": lambda gains: -excess_error(gains, plants) - 1e-5},
        method="SLSQP",
    )
    return np.asarray(found.x)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    design = sf.pick_to_learn(
        gentlest_gains, excess_error, draw_plants(rng, 2000), initial=np.zeros(2)
    )
    print(design)
    print(design.validate(draw_plants(rng, 50_000)))
