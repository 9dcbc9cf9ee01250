import mpmath as mp
import pytest
from scipy.stats import binomtest

from surefoot import InputError, LimitError
from surefoot.bounds import plan, risk_bounds, scenarios_needed, validation


def failure_chance(n, risk, variables, discarded):
    """Campi and Garatti's sampling-and-discarding bound, term by term."""
    risk, most = mp.mpf(risk), variables + discarded - 1
    terms = (mp.binomial(n, i) * risk**i * (1 - risk) ** (n - i) for i in range(most + 1))
    return mp.binomial(most, discarded) * mp.fsum(terms)


def test_published_sizes():
    assert plan(0.05, variables=10, beta=1e-5).to_dict()["scenarios"] == 581
    found = plan(scenarios=2000, variables=5, discarded=50, beta=1e-10)
    assert found.risk == pytest.approx(0.067508, abs=1e-6)


@pytest.mark.parametrize(("variables", "discarded"), [(1, 0), (1, 4), (30, 0), (8, 20), (500, 700)])
def test_size_is_the_least_that_serves(variables, discarded):
    n = plan(0.1, variables=variables, discarded=discarded, beta=1e-8).scenarios
    assert failure_chance(n, 0.1, variables, discarded) <= 1e-8
    assert failure_chance(n - 1, 0.1, variables, discarded) > 1e-8


def test_size_for_a_complexity():
    n = plan(0.02, complexity=12).scenarios
    assert risk_bounds(12, n).upper <= 0.02 < risk_bounds(12, n - 1).upper
    assert plan(scenarios=n, complexity=12).risk == risk_bounds(12, n).upper


def test_a_violated_share_needs_more():
    assert scenarios_needed(0.05, 3, 1e-6, share=0.04) > 10 * scenarios_needed(0.05, 3, 1e-6)
    assert scenarios_needed(0.05, 3, 1e-6, share=0.05) is None


@pytest.mark.parametrize(
    "arguments",
    [
        {"risk": 0.1},
        {"variables": 3},
        {"risk": 0.1, "scenarios": 5, "variables": 3},
        {"risk": 5, "variables": 3},
        {"risk": 0.1, "variables": 0},
        {"risk": 0.1, "complexity": 3, "discarded": 1},
    ],
)
def test_bad_plans(arguments):
    with pytest.raises(InputError):
        plan(**arguments)


def test_a_risk_out_of_reach():
    with pytest.raises(LimitError):
        plan(1e-13, variables=3)


@pytest.mark.parametrize("violated", [0, 1, 37, 400])
def test_validation_is_clopper_pearson(violated):
    found = validation(violated, 400, confidence=0.99)
    expected = binomtest(violated, 400).proportion_ci(0.99)
    assert (found.lower, found.upper) == pytest.approx(tuple(expected), abs=1e-9)
