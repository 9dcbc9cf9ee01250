import numpy as np
import pytest
from scipy import stats

from surefoot.bounds import holdout
from surefoot.core.errors import InputError


@pytest.mark.parametrize("trials", [50, 270, 1000, 35_000])
@pytest.mark.parametrize(("risk", "beta"), [(0.05, 1e-6), (0.2, 0.01), (0.001, 0.3)])
def test_allowed_failures_are_the_most_that_scipys_binomial_test_rejects(trials, risk, beta):
    rejected = stats.binom.cdf(np.arange(trials + 1), trials, risk) <= beta
    assert holdout.allowed_failures(trials, risk, beta) == rejected.sum() - 1


def test_trials_needed_without_a_failure_have_a_closed_form():
    assert holdout.trials_needed(0.05, 1e-6) == np.ceil(np.log(1e-6) / np.log(0.95)) == 270
    assert holdout.trials_needed(0.05, 1e-6, share=0.05) is None


def test_the_split_leaves_enough_rows_to_test_and_gives_harder_designs_more():
    assert holdout.design_size(277, 0.05, 1e-6, 5) is None
    assert holdout.design_size(278, 0.05, 1e-6, 5) == holdout.LEAST_DESIGN
    sizes = [holdout.design_size(5000, 0.05, 1e-6, each) for each in (0.01, 5, 100, 1e6)]
    assert sizes == sorted(set(sizes)) and sizes[0] < 50 and sizes[-1] < 2550
    assert holdout.design_size(10**7, 0.05, 1e-6, 100, most=900) == 900


def test_a_risk_may_be_a_percentage():
    assert [holdout.stated_risk(each) for each in (0.07, "7%", " 0,7 %")] == [0.07, 0.07, 0.007]
    for bad in ("five%", "0.05", 5, "100%", "nan%"):
        with pytest.raises(InputError, match="risk must be"):
            holdout.stated_risk(bad)
