import csv
import json

import mpmath as mp
import numpy as np
import pytest

from surefoot import InputError, LimitError
from surefoot.bounds import certificate, percent, resolve_beta, risk_bounds
from tests.shared import shared

METHODS = ["interval", "interval-4n", "upper"]


def plain_sum(k, first, last, t):
    """S(first, last) of the defining equations, term by term."""
    term, total = mp.binomial(first, k) * t ** (first - k), mp.mpf(0)
    for m in range(first, last + 1):
        total += term
        term *= t * (m + 1) / (m + 1 - k)
    return total


def beyond(k, n, risk):
    """P{Binomial(n, risk) > k}, summed from k away from the mean until the terms vanish."""
    if n <= k:
        return mp.mpf(0)
    upwards = k + 1 > n * risk
    i, odds = k + upwards, risk / (1 - risk)
    term, total = mp.binomial(n, i) * risk**i * (1 - risk) ** (n - i), mp.mpf(0)
    while term > 1e-22 * total and (upwards or term > 1e-22):
        total += term
        term *= odds * (n - i) / (i + 1) if upwards else i / (odds * (n - i + 1))
        i += 1 if upwards else -1
    return total if upwards else 1 - total


def tail_sum(k, first, last, t):
    """The same sum as negative binomial probabilities, for N too large to add up."""
    return (beyond(k, last + 1, 1 - t) - beyond(k, first, 1 - t)) / (1 - t) ** (k + 1)


def inside(risk, k, n, beta, method, side, total):
    """Whether `risk` is strictly on the inner side of the root."""
    t = 1 - mp.mpf(risk)
    if method == "interval-4n":
        right = total(k, k, n - 1, t) / 2 + total(k, n + 1, 4 * n, t) / 6
    elif side == "lower":
        right = total(k, n + 1, 2 * n, t) / 2
    else:
        right = total(k, k, n - 1, t) / (2 if method == "interval" else 1)
    return mp.binomial(n, k) * t ** (n - k) > right * mp.mpf(beta) / n


@mp.workdps(60)
def assert_tight_and_outward(k, n, beta, method, total):
    found, equation = risk_bounds(k, n, beta, method=method), (k, n, beta, method)
    if k == n:
        assert found.upper == 1
    else:
        assert found.upper == 1 or not inside(found.upper, *equation, "upper", total)
        assert inside(found.upper * (1 - 1e-10), *equation, "upper", total)
    if method != "upper":
        assert found.lower == 0 or not inside(found.lower, *equation, "lower", total)
        assert inside(found.lower + min(1e-10, 1e-3 / n), *equation, "lower", total) or inside(
            found.lower * (1 + 1e-10), *equation, "lower", total
        )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("beta", [0.9, 0.05, 1e-6, 1e-30])
def test_roots_of_the_defining_polynomials(method, beta):
    for n, counts in [
        (1, [0, 1]),
        (2, [0, 1, 2]),
        (9, [0, 3, 9]),
        (150, [0, 1, 25, 107, 149, 150]),
    ]:
        for k in counts:
            assert_tight_and_outward(k, n, beta, method, plain_sum)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("beta", [1e-2, 1e-9, 1e-30, 1e-300])
def test_large_samples_against_high_precision(method, beta):
    for n in [10**4, 10**7, 10**9]:
        for k in [0, 7, 106, 107, 1007, 5000, n - 3000, n - 1]:
            assert_tight_and_outward(k, n, beta, method, tail_sum)


def test_the_middle_of_a_billion():
    assert_tight_and_outward(4 * 10**8, 10**9, 1e-30, "interval-4n", tail_sum)


def test_published_bounds():
    with shared("cases/published-bounds.csv").open() as file:
        for row in csv.DictReader(file):
            found = risk_bounds(
                int(row["k"]), int(row["N"]), float(row["beta"]), method=row["method"]
            )
            for side in ("lower", "upper"):
                if row[side]:
                    assert abs(getattr(found, side) - float(row[side])) <= 10 ** -int(row["digits"])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("beta", [0.999, 0.3, 1e-6, 1e-30, 1e-300])
@pytest.mark.parametrize("n", [1, 3, 40, 3000])
def test_every_complexity_at_once(method, beta, n):
    every = risk_bounds(np.arange(n + 1), n, beta, method=method)
    assert np.all(np.diff(every.upper) >= 0)
    assert np.all(every.upper >= np.arange(n + 1) / n)
    for k in {0, n // 3, n}:
        one = risk_bounds(k, n, beta, method=method)
        assert every.upper[k] == pytest.approx(one.upper, abs=1e-11)
        assert method == "upper" or every.lower[k] == pytest.approx(one.lower, abs=1e-11)
    if method != "upper":
        assert np.all(np.diff(every.lower) >= 0)
        assert np.all(every.lower <= np.arange(n + 1) / n)


def test_arrays_keep_their_shape():
    found = risk_bounds([[1, 2], [2, 0]], 100)
    assert found.upper.shape == found.lower.shape == (2, 2)
    assert found.to_frame().shape == (4, 2)
    assert json.loads(json.dumps(found.to_dict()))["complexity"] == [[1, 2], [2, 0]]
    assert risk_bounds([], 100).upper.shape == (0,)


def test_coverage_of_order_statistics():
    # The k-th largest of N uniform draws has complexity k, and its risk is Beta(k, N + 1 - k).
    rng = np.random.default_rng(0)
    for k, n in [(1, 30), (8, 30), (200, 1000)]:
        risks, found = rng.beta(k, n + 1 - k, 20_000), risk_bounds(k, n, 0.3)
        assert 0 < np.mean((risks < found.lower) | (risks > found.upper)) <= 0.3


def test_candidates_share_beta():
    found = certificate(5, 200, 0.01, candidates=10)
    assert found.upper == risk_bounds(5, 200, 0.001).upper
    assert found.lower is None
    assert "99% confidence" in found.sentence()


def test_words_round_outwards():
    assert (percent(0.108975), percent(0.108975, up=False)) == ("10.9%", "10.8%")
    assert [percent(each) for each in (0, 1, 0.05, 1.2341e-7)] == ["0%", "100%", "5%", "0.0000124%"]
    assert (percent(1.2341e-103), percent(1.2349e-103, up=False)) == ("1.24e-101%", "1.23e-101%")


def test_confidence_is_one_minus_beta():
    assert resolve_beta(confidence=0.999) == 0.001
    assert resolve_beta() == 1e-6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"complexity": 11}, "more than the 10"),
        ({"complexity": -1}, "whole number"),
        ({"complexity": 1.5}, "whole number"),
        ({"complexity": [1, np.nan]}, "whole numbers"),
        ({"complexity": "3"}, "whole number"),
        ({"scenarios": 0}, "at least 1"),
        ({"scenarios": np.inf}, "whole number"),
        ({"beta": 0}, "between 0 and 1"),
        ({"beta": np.nan}, "between 0 and 1"),
        ({"confidence": 95}, "write 0.95"),
        ({"beta": 0.1, "confidence": 0.9}, "not both"),
        ({"method": "uper"}, "Did you mean 'upper'"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        risk_bounds(**{"complexity": 1, "scenarios": 10, **arguments})


def test_limit():
    assert risk_bounds(5 * 10**11, 10**12).upper < 0.50001
    with pytest.raises(LimitError):
        risk_bounds(1, 10**13)
