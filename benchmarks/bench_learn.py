"""Certified estimators beside the bare libsvm fits of the same programs."""

import numpy as np
from sklearn.svm import SVC, NuSVR, OneClassSVM

from benchmarks.harness import Row, timed
from surefoot.learn import MarginClassifier, SphereDetector, TubeRegressor

TAU, GAMMA, TOLERANCE = 0.01, 0.1, 1e-6
SHARED = {"gamma": GAMMA, "tol": TOLERANCE}


def draw(count, features=5):
    rng = np.random.default_rng(count)
    X = rng.normal(size=(count, features))
    return X, np.sin(X[:, 0]) + 0.5 * X[:, 1] * X[:, 2] + 0.3 * rng.normal(size=count)


def contests(count):
    """Name, targets, 20 values of rho, and our estimator and libsvm's for a rho."""
    X, y = draw(count)
    shares = 1 / (np.linspace(0.1, 0.005, 20) * count)
    yield (
        "tube",
        (X, y),
        shares,
        lambda rho: TubeRegressor(TAU, rho, **SHARED),
        lambda rho: NuSVR(C=rho / (2 * TAU), nu=1 / (rho * count), **SHARED),
    )
    yield (
        "margin",
        (X, y > 0),
        np.geomspace(0.2, 20, 20),
        lambda rho: MarginClassifier(rho, **SHARED),
        lambda rho: SVC(C=rho / 2, **SHARED),
    )
    yield (
        "sphere",
        (X, None),
        shares,
        lambda rho: SphereDetector(rho, **SHARED),
        lambda rho: OneClassSVM(nu=1 / (rho * count), gamma=GAMMA, tol=TOLERANCE / (2 * rho)),
    )


def kernel_rows(count, name, data, prices, ours, theirs):
    work, rho = f"Kernel {name}, N = {count:,}", prices[10]
    certified, _ = timed(lambda: ours(rho).fit(*data), 3)
    bare, _ = timed(lambda: theirs(rho).fit(*data), 3)
    yield Row(f"{work}, certified", "libsvm at the same tolerance", certified, bare, 1 / 1.3)
    path, _ = timed(lambda: ours(prices).fit(*data))
    fits, _ = timed(lambda: [theirs(each).fit(*data) for each in prices])
    yield Row(f"{work}, 20-point path", "20 libsvm fits", path, fits, 2)


def rows():
    for count in (1_000, 5_000):
        for contest in contests(count):
            yield from kernel_rows(count, *contest)
    X, y = draw(50_000, 10)
    rho = 1 / (0.0501 * len(X))
    ours, model = timed(lambda: TubeRegressor(TAU, rho, kernel="linear").fit(X, y), 3)
    theirs, bare = timed(lambda: NuSVR(C=rho / (2 * TAU), nu=0.0501, kernel="linear").fit(X, y))
    assert np.allclose(model.coef_, bare.coef_, atol=1e-2)
    yield Row("Linear tube, N = 50,000 x 10, certified", "NuSVR", ours, theirs, 20)
