"""Noisy graders, and a saved model's JSON read by plain loops."""

from itertools import pairwise

import numpy as np
import pandas as pd

import surefoot as sf

LEVELS, CLASSES = ["low", "mid", "high"], ["poor", "fair", "good"]
CRITERIA = {"income": "max", "debt": "min", "record": {"levels": LEVELS}}


def book(seed, count, noise=0.12, prefix="c"):
    """Grades by a curved rule with normal noise, which is not the fit's logistic kind."""
    random = np.random.default_rng([seed, count])
    income, debt = random.uniform(10, 90, count).round(1), random.uniform(0, 50, count).round(1)
    record = random.integers(3, size=count)
    merit = 0.5 * np.sqrt((income - 10) / 80) + 0.3 * (1 - debt / 50) ** 2 + 0.1 * record
    grades = np.digitize(merit + random.normal(0, noise, count), [0.42, 0.64])
    columns = {"income": income, "debt": debt, "record": np.take(LEVELS, record)}
    names = [f"{prefix}{k}" for k in range(count)]
    return pd.DataFrame(columns | {"grade": np.take(CLASSES, grades)}, index=names)


def graded(table, criteria=CRITERIA, **keys):
    return sf.Sorting(table, criteria, CLASSES, examples="grade", errors="fit", **keys)


def marginal(own, cell):
    if "levels" in own:
        return own["values"][own["levels"].index(cell)]
    sign = 1 if own["direction"] == "max" else -1
    knots = [(sign * x, u) for x, u in zip(own["points"], own["values"], strict=True)]
    pieces, score = list(pairwise(knots)), sign * cell
    (x0, u0), (x1, u1) = next((p for p in pieces if score <= p[1][0]), pieces[-1])
    if score < x0 and own.get("shape") not in ("linear", "concave"):
        return u0
    if score > x1 and own.get("shape") not in ("linear", "convex"):
        return u1
    return u0 + (u1 - u0) * (score - x0) / (x1 - x0)


def value(saved, row):
    parts = {name: marginal(own, row[name]) for name, own in saved["criteria"].items()}
    if "moebius" not in saved:
        return sum(parts.values())
    return sum(t["value"] * min(parts[name] for name in t["criteria"]) for t in saved["moebius"])


def level(saved, row):
    return sum(value(saved, row) >= limit - 1e-10 for limit in saved["thresholds"])
