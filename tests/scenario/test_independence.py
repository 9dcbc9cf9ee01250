import numpy as np
import pytest
from scipy.signal import lfilter

from surefoot.scenario.data.independence import dependence, sampled_rows


def order_warnings(values):
    return list(dependence(values).warnings)


DRAWS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape),
    "rare events": lambda rng, shape: 1.0 * (rng.random(shape) < 0.07),
    "mostly zero": lambda rng, shape: rng.exponential(size=shape) * (rng.random(shape) < 0.2),
    "rounded": lambda rng, shape: rng.normal(size=shape).round(2),
    "counts": lambda rng, shape: 1.0 * rng.poisson(30, shape),
    "dice": lambda rng, shape: 1.0 * rng.integers(1, 7, shape),
    "whole numbers": lambda rng, shape: 1.0 * rng.integers(0, 500, shape),
    "cubed speeds": lambda rng, shape: (8 * rng.weibull(2, shape)).round(1) ** 3,
    "mostly in tens": lambda rng, shape: in_tens(rng, rng.lognormal(5, 0.6, shape)),
}


def in_tens(rng, values):
    return np.where(rng.random(values.shape) < 0.7, values.round(-1), values.round())


@pytest.mark.parametrize("name", DRAWS)
@pytest.mark.parametrize("shape", [(30, 3), (200, 20), (1000, 1)])
def test_independent_rows_rarely_warn(name, shape):
    rng = np.random.default_rng(0)
    assert sum(bool(order_warnings(DRAWS[name](rng, shape))) for _ in range(300)) <= 2


@pytest.mark.parametrize("count", [300, 200_000])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_one_correlated_or_drifting_column_is_found(count, unit):
    values = np.random.default_rng(1).normal(size=(count, 5))
    related, drifting, widening = values.copy(), values.copy(), values.copy()
    related[:, 2] = lfilter([1], [1, -0.4], values[:, 2])
    drifting[:, 4] += np.linspace(0, 1.5, count)
    widening[:, 0] *= np.linspace(1, 6, count)
    assert order_warnings(values * unit) == []
    assert "serial correlation" in order_warnings(related * unit)[0]
    assert "drift" in order_warnings(drifting * unit)[-1]
    assert "drift" in order_warnings(widening * unit)[-1]


@pytest.mark.parametrize(
    ("originals", "count", "width", "decimals"),
    [
        (250, 20_000, 20, 4),
        (250, 20_000, 1, 9),
        (250, 600, 3, 2),
        (1000, 1000, 5, 3),
        (60, 5000, 1, 2),
    ],
)
def test_resampled_rows_are_found(originals, count, width, decimals):
    rng = np.random.default_rng(2)
    rows = rng.normal(size=(originals, width)).round(decimals)
    assert dependence(rows[rng.integers(originals, size=count)]).doubts == ("resampled",)


def test_constant_and_tiny_inputs_are_silent():
    assert order_warnings(np.ones((100, 2))) == order_warnings(np.arange(5.0)) == []


def test_large_sets_are_sampled_from_end_to_end():
    rows = sampled_rows(10_000_000)
    assert (len(rows), rows[0], rows[-1]) == (4096, 0, 9_999_999)
    assert np.all(np.diff(sampled_rows(4097)) > 0)
