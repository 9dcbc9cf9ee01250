"""Each estimator against a plain cvxpy solve of its program, and the tube against NuSVR."""

import cvxpy as cp
import numpy as np
import pytest
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC, NuSVR

from surefoot.learn import MarginClassifier, MonotoneClassifier, SphereDetector, TubeRegressor

KERNELS = [
    ({"kernel": "linear"}, 700, 3),
    ({"kernel": "linear"}, 40, 70),
    ({"kernel": "rbf", "gamma": 0.5}, 60, 2),
    ({"kernel": "poly", "gamma": 0.3, "degree": 2, "coef0": 1.0}, 60, 2),
]


def draw(count, features, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(1, 1, (count, features))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] + 0.3 * rng.normal(size=count)


def features_of(X, options):
    """Explicit coordinates whose inner products are the kernel's."""
    if options["kernel"] == "linear":
        return X
    matrix = pairwise_kernels(X, metric=options["kernel"], filter_params=True, **options)
    values, vectors = np.linalg.eigh(matrix)
    return vectors[:, values > 1e-11] * np.sqrt(values[values > 1e-11])


def solved(cost, rho, excess, *others):
    """The least cost, and the rows that are violated or on the boundary."""
    slack = cp.Variable(excess.size, nonneg=True)
    rows = excess <= slack
    problem = cp.Problem(cp.Minimize(cost + rho * cp.sum(slack)), [rows, *others])
    problem.solve(cp.CLARABEL, tol_gap_rel=1e-11 if problem.is_qp() else 1e-8)
    return problem.value, set(
        np.flatnonzero(excess.value > -1e-6 * np.abs(excess.value).max(initial=1))
    )


def assert_support(model, needed):
    assert needed <= set(model.support_)
    assert model.complexity_ <= len(needed) + 2
    assert len(model.set_aside_) == 0


@pytest.mark.parametrize(("options", "count", "features"), KERNELS)
@pytest.mark.parametrize("rho", [0.001, 0.07, 3.0])
def test_tube(options, count, features, rho):
    X, y = draw(count, features)
    U = features_of(X, options)
    w, b, g = cp.Variable(U.shape[1]), cp.Variable(), cp.Variable(nonneg=True)
    _, needed = solved(g + 0.05 * cp.sum_squares(w), rho, cp.abs(y - U @ w - b) - g)
    model = TubeRegressor(tau=0.05, rho=rho, **options).fit(X, y)
    assert model.half_width_ == pytest.approx(g.value, abs=1e-4)
    # With g = 0 and an even count, b may be any median.
    assert np.ptp(model.predict(X) - U @ w.value) < 2e-4
    assert rho * count < 1 or model.predict(X) == pytest.approx(U @ w.value + b.value, abs=2e-4)
    assert_support(model, needed)


@pytest.mark.parametrize("options", [{"kernel": "linear"}, {"kernel": "rbf", "gamma": 1.0}])
@pytest.mark.parametrize("rho", [0.011, 0.06, 0.3])
@pytest.mark.parametrize("tau", [0.01, 10])
def test_tube_equals_nusvr(options, rho, tau):
    (X, y), (fresh, _) = draw(300, 2), draw(50, 2, seed=1)
    theirs = NuSVR(C=rho / (2 * tau), nu=1 / (rho * 300), tol=1e-8, **options).fit(X, y)
    model = TubeRegressor(tau=tau, rho=rho, **options).fit(X, y)
    middle, ends = model.predict(fresh, return_interval=True)
    assert middle == pytest.approx(theirs.predict(fresh), abs=1e-4)
    assert ends == pytest.approx(middle[:, None] + [-model.half_width_, model.half_width_])
    assert set(theirs.support_) <= set(model.support_)


def test_where_the_offsets_tie_every_row_that_could_bind_counts():
    y = np.arange(100.0) ** 2
    model = TubeRegressor(tau=1, rho=0.1, kernel="linear").fit(np.zeros((100, 1)), y)
    # Any top edge from the 6th to the 5th largest y costs the same; likewise at the bottom.
    assert model.support_.tolist() == [*range(6), *range(94, 100)]
    assert model.predict([[0]], True)[1][0] == pytest.approx([y[4:6].mean(), y[94:96].mean()])
    assert model.risk_.lower is None


@pytest.mark.parametrize(("options", "count", "features"), KERNELS)
@pytest.mark.parametrize("rho", [0.7, 30.0])
def test_margin(options, count, features, rho):
    X, y = draw(count, features)
    U, signs = features_of(X, options), np.where(y > 1, 1, -1)
    w, b = cp.Variable(U.shape[1]), cp.Variable()
    _, needed = solved(cp.sum_squares(w), rho, 1 - cp.multiply(signs, U @ w - b))
    model = MarginClassifier(rho, **options).fit(X, signs)
    assert model.decision_function(X) == pytest.approx(U @ w.value - b.value, abs=5e-4)
    assert model.margin_ == pytest.approx(1 / np.linalg.norm(w.value), rel=1e-4)
    assert model.risk_.lower is None
    assert_support(model, needed)


def test_several_classes_count_the_support_of_every_pair():
    X, y = draw(200, 2)
    labels = np.digitize(y, [0.5, 1.5])
    model, theirs = MarginClassifier(4, gamma=1.0).fit(X, labels), SVC(C=2, gamma=1.0, tol=1e-8)
    assert model.support_.tolist() == sorted(theirs.fit(X, labels).support_)
    clear = np.setdiff1d(np.arange(200), model.support_)
    assert np.array_equal(model.predict(X[clear]), labels[clear])


@pytest.mark.parametrize(("options", "count", "features"), KERNELS)
@pytest.mark.parametrize("rho", [0.001, 0.07, 3.0])
def test_sphere(options, count, features, rho):
    X, _ = draw(count, features)
    U = features_of(X, options)
    c, g = cp.Variable(U.shape[1]), cp.Variable(nonneg=True)
    distances = (U**2).sum(axis=1) - 2 * U @ c + cp.sum_squares(c)
    least, needed = solved(g, rho, distances - g)
    model = SphereDetector(rho, **options).fit(X)
    ours = model.radius_**2 + rho * np.maximum(-model.score_samples(X) - model.radius_**2, 0).sum()
    assert ours == pytest.approx(least, rel=1e-5)
    assert -model.score_samples(X) == pytest.approx(distances.value, rel=1e-3, abs=1e-3)
    assert_support(model, needed)


@pytest.mark.parametrize("count", [80, 1500])
def test_monotone(count):
    X, y = draw(count, 2)
    X[:, 0] *= -1
    ranks, points = np.digitize(y, [0.5, 1.5]), np.array([-3.0, -1, 0, 1, 3])
    steps = [
        np.interp(X[:, j], points[at : at + 2], ends)
        for j, ends in enumerate([[1, 0], [0, 1]])
        for at in range(4)
    ]
    w, t = cp.Variable(8, nonneg=True), cp.Variable(2)
    value = (np.transpose(steps) - 0.5) @ w
    edges = cp.hstack([-1e3, t, 1e3])
    excess = 1 + cp.maximum(edges[ranks] - value, value - edges[ranks + 1])
    _, needed = solved(cp.sum_squares(w) + 0.01 * cp.sum_squares(t), 5, excess, t[0] <= t[1])
    model = MonotoneClassifier(5, directions=["min", "max"], breakpoints=[points] * 2).fit(X, ranks)
    assert model.value(X) == pytest.approx(value.value / w.value.sum() + 0.5, abs=1e-4)
    assert model.thresholds_ == pytest.approx(t.value / w.value.sum() + 0.5, abs=1e-4)
    read_off = sum(np.interp(X[:, j], *model.marginals_[f"x{j}"]) for j in range(2))
    assert read_off == pytest.approx(model.value(X))
    assert_support(model, needed)


@pytest.mark.parametrize("options", [{"kernel": "linear"}, {"kernel": "rbf", "gamma": 0.5}])
def test_a_path_equals_separate_fits(options):
    X, y = draw(1200, 2)
    ways = [
        (lambda rho: TubeRegressor(0.02, rho, **options), y, [0.004, 0.011, 0.09, 2]),
        (lambda rho: MarginClassifier(rho, **options), y > 1, [0.1, 1, 10]),
        (lambda rho: SphereDetector(rho, **options), None, [0.0005, 0.011, 0.09, 2]),
    ]
    for make, targets, prices in ways:
        path = make(prices).fit(X, targets).path_
        for rho, size, risk in zip(prices, path.sizes, path.risks, strict=True):
            alone = make(rho).set_params(candidates=len(prices)).fit(X, targets)
            assert size == pytest.approx(alone.path_.sizes[0], rel=1e-4)
            assert abs(risk.complexity - alone.complexity_) <= 1
            assert risk.beta == alone.risk_.beta


def test_linear_models_in_the_units_of_the_data():
    X, y = draw(300, 3)
    X = X * [1e-6, 1, 1e6] + [0, 1e4, 0]
    tube = TubeRegressor(kernel="linear").fit(X, y)
    assert X @ tube.coef_ + tube.intercept_ == pytest.approx(tube.predict(X), abs=1e-8)
    margin = MarginClassifier(kernel="linear").fit(X, y > 1)
    assert X @ margin.coef_[0] + margin.intercept_ == pytest.approx(
        margin.decision_function(X), abs=1e-8
    )
    sphere = SphereDetector(kernel="linear").fit(X)
    assert sphere.score_samples([sphere.center_]) == pytest.approx(0, abs=1e-9)
    assert not hasattr(TubeRegressor().fit(X, y), "coef_")


def test_a_path_with_many_violated_rows_equals_libsvm():
    X, y = draw(2500, 2)
    labels, prices = (y > 1) ^ (np.arange(2500) % 4 == 0), [0.2, 0.3, 5]
    model = MarginClassifier(prices, gamma=0.5).fit(X, labels)
    for rho, risk in zip(prices, model.path_.risks, strict=True):
        theirs = SVC(C=rho / 2, gamma=0.5, tol=1e-6).fit(X, labels)
        assert 1000 < len(theirs.support_) == pytest.approx(risk.complexity, abs=2)
        if rho == model.rho_:
            assert model.decision_function(X) == pytest.approx(
                theirs.decision_function(X), abs=1e-4
            )
