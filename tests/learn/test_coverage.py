"""Each certificate against an exactly known risk, at a beta large enough to be missed."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.base import clone

from surefoot.bounds import risk_bounds
from surefoot.learn import MarginClassifier, MonotoneClassifier, SphereDetector, TubeRegressor

BETA, REPEATS, COUNT = 0.3, 60, 80
FINE = (np.arange(1000)[:, None] + 0.5) / 1000
COARSE = FINE[40::80]  # So few points that the rows repeat.


def fits(model, population, respond, repeats=REPEATS):
    rng = np.random.default_rng(0)
    for _ in range(repeats):
        X = population[rng.integers(len(population), size=COUNT)]
        yield clone(model).set_params(beta=BETA).fit(X, respond(rng, X[:, 0]))


def assert_covered(models, true_risk):
    outcomes = [(true_risk(model), model.risk_) for model in models]
    misses = [not (bounds.lower or 0) <= risk <= bounds.upper for risk, bounds in outcomes]
    assert np.mean(misses) <= BETA
    return np.mean([bounds.upper for _, bounds in outcomes])


def wave(x):
    return np.sin(6 * x)


def missed_share(model, population, noise):
    low, high = model.predict(population, True)[1].T - wave(population[:, 0])
    return np.mean(norm.cdf(low / noise) + norm.sf(high / noise))


@pytest.mark.parametrize("population", [FINE, COARSE], ids=["distinct", "repeated"])
@pytest.mark.parametrize(
    "model",
    [TubeRegressor(), TubeRegressor(0.01, 0.1, kernel="linear"), TubeRegressor(1e3, 0.1, gamma=1)],
    ids=repr,
)
def test_tube(model, population):
    models = fits(model, population, lambda rng, x: wave(x) + 0.3 * rng.normal(size=COUNT))
    assert assert_covered(models, lambda model: missed_share(model, population, 0.3)) < 0.35


def test_a_tube_chosen_from_a_path():
    model = TubeRegressor(rho=[0.05, 0.07, 0.1, 0.2, 0.5], risk=0.35)
    models = fits(model, FINE, lambda rng, x: wave(x) + 0.3 * rng.normal(size=COUNT), 20)
    assert assert_covered(models, lambda model: missed_share(model, FINE, 0.3)) <= 0.35


def test_counting_only_the_violated_rows_would_fail():
    models = list(
        fits(
            TubeRegressor(1e-3, 0.2, gamma=300),
            FINE,
            lambda rng, x: wave(x) + rng.normal(size=COUNT),
            20,
        )
    )
    assert_covered(models, lambda model: missed_share(model, FINE, 1))
    naive = risk_bounds(5, COUNT, BETA).upper  # At most 1 / rho rows are violated.
    assert np.mean([missed_share(model, FINE, 1) > naive for model in models]) > 2 * BETA


def test_a_tube_on_whole_repeated_rows():
    def true_risk(model):
        low, high = model.predict(COARSE, True)[1].T
        return np.mean([(y < low) | (y > high) for y in range(6)])

    assert_covered(
        fits(TubeRegressor(), COARSE, lambda rng, x: rng.integers(6, size=COUNT)), true_risk
    )


CHANCES = {
    "separable": lambda x: 1.0 * (x > 0.5),
    "label noise": lambda x: np.where(x > 0.5, 0.9, 0.1),
    "w = 0": lambda x: np.full_like(x, 0.25),
}


@pytest.mark.parametrize("population", [FINE, COARSE], ids=["distinct", "repeated"])
@pytest.mark.parametrize("labels", CHANCES)
@pytest.mark.parametrize(
    "model", [MarginClassifier(), MarginClassifier(kernel="linear"), MonotoneClassifier()], ids=repr
)
def test_classifiers(model, labels, population):
    chance = CHANCES[labels]

    def true_risk(model):
        return np.abs(model.predict(population) - chance(population[:, 0])).mean()

    models = list(fits(model, population, lambda rng, x: 1 * (rng.random(COUNT) < chance(x)), 30))
    upper = assert_covered(models, true_risk)
    # Every copy of a support vector counts, so repeated rows give a weaker bound.
    assert labels != "separable" or upper < (0.35 if population is FINE else 0.6)
    if labels == "w = 0" and getattr(model, "kernel", "linear") == "linear":
        flat = [model for model in models if model.margin_ == np.inf]
        assert len(flat) > 15
        assert all(model.risk_.upper == 1 and not model.predict(population).any() for model in flat)


def test_a_class_that_is_seldom_seen():
    def grade(x):
        return np.digitize(x, [0.5, 0.985])

    models = fits(MonotoneClassifier(), FINE, lambda rng, x: grade(x))
    assert_covered(models, lambda model: np.mean(model.predict(FINE) != grade(FINE[:, 0])))


@pytest.mark.parametrize("size", [2000, 15], ids=["distinct", "repeated"])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_sphere(kernel, size):
    population = np.random.default_rng(1).normal(size=(size, 2)) * [1, 1e4]
    models = fits(SphereDetector(0.11, kernel=kernel, scale=True), population, lambda rng, x: None)
    assert assert_covered(models, lambda model: np.mean(model.predict(population) < 0)) < (
        0.3 if size > 15 else 0.6
    )
