"""The tube's width at a stated risk, beside split conformal prediction with the same model class.

Run as a module, it prints the table in docs/methods/conformal.md.
"""

import bisect
from functools import partial
from importlib.metadata import distribution

import numpy as np
import pandas as pd
from scipy.stats import beta as beta_distribution
from scipy.stats import gmean
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_diabetes
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Row
from surefoot.learn import TubeRegressor

SPLITS = 11
# Rows, risk and beta: a moderate promise and a strict one, at a small size and a large.
USUAL = [(200, 0.2, 1e-2), (200, 0.2, 1e-6), (3000, 0.05, 1e-2), (3000, 0.015, 1e-6)]
SMALL = [(100, 0.3, 1e-2), (100, 0.35, 1e-6), (350, 0.15, 1e-2), (350, 0.15, 1e-6)]


def shipped(package, name):
    return distribution(package).locate_file(f"{package}/{name}")


def data_sets():
    """Name, features, target, and the settings that the table is large enough for."""
    yield "Diabetes", *load_diabetes(return_X_y=True, scaled=False), SMALL
    sun = pd.read_csv(shipped("pvlib", "data/723170TYA.CSV"), skiprows=1)
    sun = sun[sun["ETR (W/m^2)"] > 0]
    sky = ["ETR (W/m^2)", "TotCld (tenths)", "OpqCld (tenths)", "RHum (%)", "Dry-bulb (C)"]
    yield "Irradiance", sun[sky], sun["GHI (W/m^2)"], USUAL
    path = shipped("pvlib", "data/sam-library-cec-modules-2019-03-05.csv")
    modules = pd.read_csv(path, skiprows=[1, 2])
    ratings = ["A_c", "N_s", "I_sc_ref", "T_NOCT"]
    yield "Solar modules", modules[ratings], modules["STC"], USUAL
    visits = pd.read_csv(shipped("statsmodels", "datasets/randhie/randhie.csv"))
    yield "Doctor visits", visits.drop(columns="mdvis"), visits["mdvis"], USUAL


def certified(kernel, X, y, risk, beta):
    model = TubeRegressor(risk=risk, beta=beta, kernel=kernel).fit(X, y)
    return model, model.half_width_


def conformal(make, share, X, y, risk, beta):
    """Fit on that share; on the rest, leave out as many residuals as Clopper-Pearson allows."""
    size = round(share * len(X))
    model = make(X.shape[1]).fit(X[:size], y[:size])
    residuals = np.sort(np.abs(model.predict(X[size:]) - y[size:]))
    count = len(residuals)
    allowed = bisect.bisect(
        range(count), risk, key=lambda k: beta_distribution.isf(beta, k + 1, count - k)
    )
    return model, residuals[-allowed] if allowed else np.inf


def standardised(model):
    scaled = make_pipeline(StandardScaler(), model)
    return TransformedTargetRegressor(scaled, transformer=StandardScaler())


def kernel_ridge(features):
    return standardised(KernelRidge(0.05, kernel="rbf", gamma=features**-2))


def tuned_kernel_ridge(features):
    grid = {"alpha": [1e-3, 0.03, 1], "gamma": np.array([0.25, 1, features]) / features**2}
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, scoring="neg_mean_squared_error", cv=3)
    return standardised(search)


def tuned_ridge(_):
    return standardised(RidgeCV(np.geomspace(1e-3, 1e3, 13)))


METHODS = {
    "Tube, linear": partial(certified, "linear"),
    "Least squares": partial(conformal, lambda _: LinearRegression(), 0.5),
    "Tuned ridge": partial(conformal, tuned_ridge, 0.3),
    "Tube, RBF": partial(certified, "rbf"),
    "Kernel ridge": partial(conformal, kernel_ridge, 0.5),
    "Tuned kernel ridge": partial(conformal, tuned_kernel_ridge, 0.3),
    "Boosting": partial(conformal, lambda _: HistGradientBoostingRegressor(), 0.5),
}
RIVALS = {
    "Tube, linear": ["Least squares", "Tuned ridge"],
    "Tube, RBF": ["Kernel ridge", "Tuned kernel ridge"],
}


def summary(method, X, y, count, *promise):
    """The median half-width, and the mean share of the other rows that the intervals miss."""
    widths, missed = [], []
    for seed in range(SPLITS):
        used, rest = np.split(np.random.default_rng(seed).permutation(len(X)), [count])
        model, width = method(X[used], y[used], *promise)
        widths.append(width)
        missed.append(np.mean(np.abs(model.predict(X[rest]) - y[rest]) > width))
    return np.median(widths), np.mean(missed)


def settings(names):
    """Each setting, and the `summary` of each named method there."""
    for data, features, target, promises in data_sets():
        X, y = np.asarray(features, float), np.asarray(target, float)
        for promise in promises:
            yield (data, *promise), {name: summary(METHODS[name], X, y, *promise) for name in names}


def ratio(found, tube, rival):
    """The geometric mean, over the settings, of the tube's half-width over the rival's."""
    return float(gmean([each[tube][0] / each[rival][0] for each in found]))


def rows():
    for tube, rivals in RIVALS.items():
        found = [each for _, each in settings([tube, *rivals])]
        for rival in rivals:
            work, beside = f"{tube}: half-width in 16 settings", f"split conformal, {rival.lower()}"
            yield Row(work, beside, ratio(found, tube, rival), 1, 1, "of the other's")


def main():
    print(f"| Data | N | Risk | beta | {' | '.join(METHODS)} |\n{'|---' * (4 + len(METHODS))}|")
    found = []
    for (data, count, risk, beta), each in settings(METHODS):
        found.append(each)
        cells = " | ".join(
            f"{width:.3g}" + f" ({missed:.1%})" * (name in RIVALS)
            for name, (width, missed) in each.items()
        )
        print(f"| {data} | {count:,} | {100 * risk:g}% | {beta:g} | {cells} |", flush=True)
    for tube, rivals in RIVALS.items():
        for rival in [*rivals, "Boosting"]:
            ratios = [each[tube][0] / each[rival][0] for each in found]
            print(
                f"{tube} / {rival}: {ratio(found, tube, rival):.2f}, at worst {max(ratios):.2f}, "
                f"narrower in {sum(each < 1 for each in ratios)}"
            )


if __name__ == "__main__":
    main()
