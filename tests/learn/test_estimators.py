import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.utils.estimator_checks import check_estimator

from surefoot import InputError
from surefoot.bounds import risk_bounds
from surefoot.learn import MarginClassifier, MonotoneClassifier, SphereDetector, TubeRegressor

KERNEL_KINDS = [TubeRegressor, MarginClassifier, SphereDetector]
MODELS = [kind(kernel=kernel) for kind in KERNEL_KINDS for kernel in ("rbf", "linear")]
MODELS.append(MonotoneClassifier())


def draw(model, count):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(count, 2))
    y = X[:, 0] - X[:, 1] + 0.05 * rng.normal(size=count)
    return X, y if isinstance(model, TubeRegressor) else y > 0


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_estimator_checks(model):
    check_estimator(model)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_defaults_ignore_units(model):
    X, y = draw(model, 300)
    first, rescaled = clone(model).fit(X, y), y * 1e7 if y.dtype == float else y
    second = clone(model).fit(X * [1e-8, 1e8] + [0, 1e9], rescaled)
    assert first.support_.tolist() == second.support_.tolist()


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_defaults_learn_nothing_from_satisfied_rows_that_count(model):
    X, y = draw(model, 300)
    first = clone(model).fit(X, y)
    assert first.risk_.scenarios == 300 - len(first.set_aside_) < 300
    assert first.risk_.upper == risk_bounds(first.complexity_, first.risk_.scenarios).upper
    assert any("No earlier step" in each for each in first.risk_.assumptions)
    idle = np.setdiff1d(np.arange(300), np.r_[first.support_, first.set_aside_])
    other_X, other_y = X.copy(), y.copy()
    other_X[idle], other_y[idle] = X[idle[0]], y[idle[0]]
    second = clone(model).fit(other_X, other_y)
    score = next(name for name in ("value", "decision_function", "predict") if hasattr(model, name))
    assert getattr(second, score)(X) == pytest.approx(getattr(first, score)(X), abs=2e-3, rel=1e-3)


def test_defaults_on_unscaled_real_data():
    X, y = load_breast_cancer(return_X_y=True)
    for model in (MarginClassifier(), MonotoneClassifier()):
        assert model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
        assert model.risk_.upper < 0.3
    X, y = load_diabetes(return_X_y=True, scaled=False)
    tube = TubeRegressor().fit(X[::2], y[::2])
    assert (
        np.mean(np.abs(tube.predict(X[1::2]) - y[1::2]) > tube.half_width_) < tube.risk_.upper < 0.4
    )
    assert tube.score(X[1::2], y[1::2]) > 0.25


def test_classes_and_directions_by_name():
    X, _ = draw(None, 200)
    frame, order = pd.DataFrame(X, columns=["income", "debt"]), ["poor", "fair", "good"]
    grades = pd.cut(frame.income - frame.debt, [-9, -0.5, 0.5, 9], labels=order)
    told = MonotoneClassifier(classes=order, directions={"debt": "min"}).fit(
        frame, grades.astype(str)
    )
    for model in (told, MonotoneClassifier().fit(frame, grades)):
        assert (model.order_.tolist(), model.directions_) == (order, ["max", "min"])
        assert model.score(frame, grades) > 0.9
        assert model.weights_.sum() == pytest.approx(1)
    assert len(told.plot_marginals().axes) >= 2
    assert told.plot().axes


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (TubeRegressor(tau=0), "tau must be"),
        (TubeRegressor(rho=[]), "rho must be"),
        (TubeRegressor(risk=10), "write 0.1"),
        (SphereDetector(risk="a few%"), 'such as 0.05 or "5%"'),
        (MarginClassifier(kernel="rfb"), "Did you mean 'rbf'"),
        (MarginClassifier(gamma="wide"), "gamma must be"),
        (SphereDetector(scale="yes"), "scale must be"),
        (SphereDetector(candidates=0), "candidates must be"),
        (MonotoneClassifier(directions="up"), "a direction is"),
        (MonotoneClassifier(directions=["max"]), "1 entries for 2"),
        (MonotoneClassifier(classes=[True]), "lacks False"),
    ],
)
def test_bad_settings(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*draw(model, 30))


def test_a_strict_target_is_met_by_a_wider_tube():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    strict, loose = (TubeRegressor(risk=risk).fit(X, y) for risk in (0.09, 0.3))
    assert strict.risk_.upper <= 0.09
    assert strict.half_width_ > loose.half_width_


@pytest.mark.parametrize("model", [*MODELS[:3], SphereDetector()], ids=repr)
def test_the_size_of_one_wild_value_changes_nothing(model):
    found = []
    for wild in (1e4, 1e12):
        X, y = draw(model, 400)
        (y if isinstance(model, TubeRegressor) else X[:, 0])[7] = wild
        fitted = clone(model).fit(X, y)
        found.append(set(fitted.support_) - {7})
    assert len(found[0] ^ found[1]) <= 1
    assert fitted.risk_.upper < 0.3
