"""Estimators at a stated risk, against risks that are known exactly."""

import json
import pickle
from contextlib import suppress

import numpy as np
import pytest
from scipy.stats import beta as beta_distribution
from scipy.stats import binom, multivariate_normal, norm
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import check_estimator

from surefoot.bounds import risk_bounds
from surefoot.bounds.holdout import RiskNotMetError
from surefoot.learn import MarginClassifier, MonotoneClassifier, SphereDetector, TubeRegressor

SIZED = [TubeRegressor(), TubeRegressor(kernel="linear"), TubeRegressor(0.01), SphereDetector()]
CLASSIFIERS = [MarginClassifier(), MarginClassifier(kernel="linear"), MonotoneClassifier()]
LINE = (np.arange(2000)[:, None] + 0.5) / 2000


def draw(model, count, seed=0, noise=0.6):
    """With this noise, the best classifier is wrong 12.8% of the time."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, 2))
    y = X[:, 0] - X[:, 1] + noise * rng.normal(size=count)
    return X, y if isinstance(model, TubeRegressor) else y > 0


def fails(model, X, y):
    if isinstance(model, TubeRegressor):
        low, high = model.predict(X, True)[1].T
        return (y < low) | (y > high)
    return model.predict(X) != (1 if isinstance(model, SphereDetector) else y)


@pytest.mark.parametrize("model", SIZED + CLASSIFIERS, ids=repr)
def test_the_bound_is_the_binomial_test_of_rows_that_the_design_never_saw(model):
    X, y = draw(model, 400)
    found = clone(model).set_params(risk="30%", beta=1e-3, candidates=2).fit(X, y)
    risk, held = found.risk_, np.setdiff1d(np.arange(400), found.set_aside_)
    failed = int(fails(found, X[held], y[held]).sum())
    assert (found.route_, risk.scenarios, risk.violated) == ("held out", len(held), failed)
    beta = 1e-3 / 2 * (0.95 if model in CLASSIFIERS else 1)
    assert risk.upper == pytest.approx(beta_distribution.isf(beta, failed + 1, len(held) - failed))
    assert risk.upper <= 0.3 and risk.confidence == pytest.approx(0.999)
    assert model in CLASSIFIERS or binom.cdf(failed + 1, len(held), 0.3) > beta
    assert json.loads(json.dumps(found.path_.to_dict()))["risk"]["violated"] == failed

    score = next(
        e for e in ("value", "score_samples", "decision_function", "predict") if hasattr(model, e)
    )
    other_X, other_y = X.copy(), y.copy()
    other_X[held], other_y[held] = (each[held] for each in draw(model, 400, seed=1))
    other = pickle.loads(pickle.dumps(clone(found).fit(other_X, other_y)))
    assert getattr(other, score)(X).tolist() == getattr(found, score)(X).tolist()


def broken_share(model, noise, repeats, count=60, risk=0.3):
    """How often a certificate at beta = 0.3 is wrong, and by which routes they were made."""
    rng, broken, routes = np.random.default_rng(0), 0, set()
    wave, chance = np.sin(6 * LINE[:, 0]), np.where(LINE[:, 0] > 0.5, 1 - noise, noise)
    for _ in range(repeats):
        rows, tube = rng.integers(len(LINE), size=count), isinstance(model, TubeRegressor)
        y = rng.normal(wave[rows], noise) if tube else rng.random(count) < chance[rows]
        try:
            found = clone(model).set_params(risk=risk, beta=0.3).fit(LINE[rows], y)
        except RiskNotMetError:
            continue
        if tube:
            low, high = found.predict(LINE, True)[1].T - wave
            truth = np.mean(norm.cdf(low / noise) + norm.sf(high / noise))
        else:
            truth = np.mean(chance * fails(found, LINE, 1) + (1 - chance) * fails(found, LINE, 0))
        broken += truth > found.risk_.upper
        routes.add(found.route_)
    return broken / repeats, routes


def test_a_tube_breaks_its_bound_as_often_as_beta_allows():
    share, _ = broken_share(TubeRegressor(kernel="linear"), 0.3, 300)
    assert abs(share - 0.3) < 3 * (0.3 * 0.7 / 300) ** 0.5


@pytest.mark.long
@pytest.mark.parametrize("model", SIZED + CLASSIFIERS, ids=repr)
def test_coverage_of_the_held_out_route(model):
    repeats = 1000 if model in SIZED else 200
    share, routes = broken_share(model, 0.15, repeats, count=100)
    assert 0.12 < share < 0.3 + 3 * (0.3 * 0.7 / repeats) ** 0.5 and "held out" in routes


@pytest.mark.parametrize("repeats", [40, pytest.param(600, marks=pytest.mark.long)])
def test_coverage_where_either_route_may_be_taken(repeats):
    rng, broken, routes = np.random.default_rng(0), 0, set()
    model = MarginClassifier(1e4, risk=0.06, beta=0.3, kernel="linear", scale=False)
    for X in rng.normal(size=(repeats, 500, 12)):
        with suppress(RiskNotMetError):
            model.fit(X, X[:, 0] > 0)
            # Both scores are normal, so an error is two quadrants of their joint distribution.
            (w,), (b,) = model.coef_, model.intercept_
            scores = multivariate_normal([0, b], [[1, w[0]], [w[0], w @ w]])
            truth = 0.5 + norm.cdf(-b / np.sqrt(w @ w)) - 2 * scores.cdf([0, 0])
            broken += truth > model.risk_.upper
            routes.add(model.route_)
            assert model.risk_.upper <= 0.06 and model.risk_.confidence == pytest.approx(0.7)
    assert 0 < broken < 0.3 * repeats and routes == {"held out", "all rows"}


@pytest.mark.parametrize("model", CLASSIFIERS[1:], ids=repr)
def test_a_classifiers_bound_is_near_its_error(model):
    found = clone(model).set_params(risk=0.25).fit(*draw(model, 2000))
    assert 0.125 < fails(found, *draw(model, 50_000, seed=1)).mean() < 0.14
    assert found.risk_.upper < 0.19


@pytest.mark.parametrize(
    ("risk", "words"), [(0.2, r"about [\d,]+ examples"), (0.05, "itself too high")]
)
def test_a_classifier_that_misses_the_risk_says_what_it_would_take(risk, words):
    model, (X, y) = MarginClassifier(1, kernel="linear"), draw(None, 450)
    model.fit(X, y).set_params(risk=risk)
    with pytest.raises(RiskNotMetError, match=rf"wrong on \d+ of \d+ held-out.*{words}") as refusal:
        model.fit(X, y)
    assert (refusal.value.needed or 0) > 450 if risk == 0.2 else refusal.value.needed is None
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_the_number_of_rows_that_a_refusal_asks_for_is_enough():
    model = TubeRegressor(risk=0.05)
    with pytest.raises(RiskNotMetError, match="100 examples are too few") as refusal:
        model.fit(*draw(model, 100))
    assert model.fit(*draw(model, refusal.value.needed)).risk_.upper <= 0.05
    with pytest.raises(RiskNotMetError):
        model.fit(*draw(model, refusal.value.needed - 1))


@pytest.mark.parametrize("kind", [TubeRegressor, SphereDetector])
def test_given_prices_are_fitted_on_all_rows_with_the_one_sided_bound(kind):
    model = kind(rho=[0.005, 0.01, 0.02, 0.05], risk=0.15, candidates=3, kernel="linear")
    points = model.fit(*draw(model, 900)).path_.to_frame()
    assert model.route_ == "all rows" and (points.upper > 0.15).any()
    assert model.rho_ == points[points.upper <= 0.15].iloc[:, 0].idxmin()
    expected = risk_bounds(model.complexity_, model.risk_.scenarios, 1e-6 / 12, method="upper")
    assert (model.risk_.lower, model.risk_.upper) == (None, pytest.approx(expected.upper))
    with pytest.raises(RiskNotMetError, match=r"best bound is .* about [\d,]+ examples"):
        model.set_params(risk=0.01).fit(*draw(model, 100))


@pytest.mark.parametrize("model", [CLASSIFIERS[1], CLASSIFIERS[2]], ids=repr)
@pytest.mark.parametrize("grades", [[1, 2], [0, 2], [0, 1], [1, 1]])
def test_a_class_that_the_design_rows_lack_is_never_predicted(model, grades):
    X, y = draw(model, 150, noise=0)
    model = clone(model).set_params(risk=0.4, rho=10)
    held = np.setdiff1d(np.arange(150), model.fit(X, y).set_aside_)
    y = np.array(grades)[1 * y]
    y[held[:3]] = [0, 1, 2]
    assert model.fit(X, y).classes_.tolist() == [0, 1, 2]
    assert set(model.predict(np.r_[X, 100 * X])) == set(grades)


@pytest.mark.parametrize("model", SIZED, ids=repr)
def test_copies_of_a_row_on_the_boundary_are_inside_it(model):
    X = np.random.default_rng(0).integers(2, size=(300, 2)) * [0.1, 1e7]
    y = 1.7e9 + X @ [3, 1e-7]
    found = clone(model).set_params(risk=0.1).fit(X, y)
    assert not fails(found, X, y).any()
    assert not any(fails(found, X[[at]], y[[at]])[0] for at in range(12))


def test_the_middle_is_the_ridge_regression_that_tau_names():
    X = np.random.default_rng(0).normal(size=(400, 3))
    y = X @ [1, 2, 0] + np.random.default_rng(1).uniform(-3, 3, 400)
    tube = TubeRegressor(risk=0.1, kernel="linear", scale=False).fit(X, y)
    expected = Ridge(tube.tau_).fit(X[tube.set_aside_], y[tube.set_aside_])
    assert tube.coef_ == pytest.approx(expected.coef_, abs=1e-6)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_units_and_wild_values_hardly_change_a_tube(kernel):
    model = TubeRegressor(risk=0.2, kernel=kernel, coef0=1)
    X, y = draw(model, 600)
    width, design = model.fit(X, y).half_width_, model.set_aside_
    model.fit(X * [1e-8, 1e3] + [0, 1.7e9], 1e7 * y + 1e9)
    assert model.half_width_ == pytest.approx(1e7 * width, rel=1e-4)
    y[design[:2]] = 1e12
    assert model.fit(X, y).half_width_ < 1.15 * width


def test_a_tube_leans_to_the_side_of_skewed_errors():
    X, _ = draw(None, 2000)
    y = X[:, 0] + np.random.default_rng(1).exponential(size=2000)
    tube = TubeRegressor(risk=0.05, beta=0.01, kernel="linear").fit(X, y)
    about_the_mean = -np.log(tube.risk_.violated / tube.risk_.scenarios) - 1
    assert tube.half_width_ < 0.85 * about_the_mean


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("model", [SIZED[0], SIZED[3]], ids=repr)
def test_estimator_checks(model):
    """Not for the classifiers: they rightly refuse any risk on the checks' random labels."""
    check_estimator(clone(model).set_params(risk=0.5, beta=0.9))
