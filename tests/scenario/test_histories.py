import json

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter

import surefoot as sf

stock, demand = cp.Variable(name="stock"), cp.Parameter(name="demand")
PROGRAM = sf.ScenarioProgram(cp.Minimize(stock), [demand <= stock])
NOISE = np.random.default_rng(0).normal(size=700)
CALM = pd.Series(NOISE, pd.date_range("2020-01-01", periods=700))
RISING = CALM + np.linspace(0, 8, 700) ** 2


def states_confidence(result):
    return "% confidence" in " ".join(repr(result).split())


@pytest.mark.parametrize("price", [{"shortfall": 0.905}, {"rho": 1 / (0.095 * 700)}])
def test_the_record_is_that_of_a_quantile_of_the_past(price):
    decision = PROGRAM.solve({demand: CALM}, **price)
    assert decision.describe()[0].title == "Walk-forward record"
    assert states_confidence(decision)
    for period, start in zip(decision.walk_forward.periods, (175, 350, 525), strict=True):
        limit = np.sort(NOISE[:start])[-1 - int(0.095 * start + 1e-9)]
        assert period.first == str(CALM.index[start].date())
        assert (period.fitted_on, period.scenarios) == (start, 175)
        assert period.violated == np.sum(NOISE[start : start + 175] > limit)


def test_the_order_of_dated_rows_changes_nothing():
    found = [
        PROGRAM.solve({demand: rows}, shortfall=0.9)
        for rows in (RISING, RISING[::-1], RISING.sample(frac=1, random_state=0))
    ]
    for each in found:
        assert each.walk_forward.to_dict() == found[0].walk_forward.to_dict()
        assert each.risk.doubts == ("correlated", "drifting", "broken")
        assert not states_confidence(each)
    json.dumps(found[0].to_dict(), allow_nan=False)


def test_no_row_is_fitted_on_others_of_its_date():
    panel = pd.Series(NOISE, pd.date_range("2020-01-01", periods=24).repeat(30)[:700])
    periods = PROGRAM.solve({demand: panel}).walk_forward.periods
    assert [each.fitted_on for each in periods] == [150, 330, 510]


def test_rows_without_dates_are_walked_only_if_they_follow_on():
    def record(values, **options):
        return PROGRAM.solve({demand: values}, **options).walk_forward

    related = lfilter([1], [1, -0.8], NOISE)
    assert not record(related).dated
    assert record(NOISE, walk_forward=True).scenarios == 525
    assert record(NOISE) is record(np.sort(NOISE)) is record(related, walk_forward=False) is None


def test_a_past_without_a_decision_is_said():
    size = cp.Parameter(name="size", nonneg=True)
    sizes = pd.Series(np.arange(700) >= 350, CALM.index) * (2 + CALM.abs())
    record = sf.ScenarioProgram(cp.Maximize(stock), [size * stock <= 1]).solve({size: sizes})
    assert [each.bound is None for each in record.walk_forward.periods] == [1, 1, 0]
    assert "the past gave no decision" in " ".join(repr(record).split())
    assert "without end" in record.walk_forward.refusal
    assert record.plot().axes


def test_each_point_of_a_sweep_has_the_record_that_it_would_have_alone():
    prices = [0.0111, 0.0333]
    sweep = PROGRAM.sweep({demand: RISING}, rho=prices, target=0.3, check={demand: NOISE})
    for rho, each in zip(prices, sweep.decisions, strict=True):
        alone = PROGRAM.solve({demand: RISING}, rho, beta=5e-7)
        assert each.walk_forward.to_dict() == alone.walk_forward.to_dict()
    assert sweep.describe()[0].title == "Walk-forward record"
    assert "certified" not in repr(sweep)
    assert list(sweep.to_frame()["check"]) == [0, 0]


def test_resampled_rows_get_no_confidence():
    copies = np.random.default_rng(1).choice(NOISE[:250], 20_000)
    decision = PROGRAM.solve({demand: copies})
    certified = sf.certify(np.max, lambda limit, rows: rows - limit, copies)
    for each in (decision, certified):
        assert each.risk.doubts == ("resampled",)
        assert "copies of just 250" in each.warnings[0]
        assert not states_confidence(each)


def test_check_counts_on_fresh_rows():
    fresh = np.random.default_rng(2).normal(size=400)
    decision = PROGRAM.solve({demand: NOISE}, shortfall=0.9, beta=0.05, check={demand: fresh})
    count = np.sum(fresh > decision.cost)
    interval = stats.binomtest(count, 400).proportion_ci(0.95)
    found = decision.to_dict()["check"]
    assert (found["scenarios"], found["violated"]) == (400, count)
    assert (found["lower"], found["upper"]) == pytest.approx(interval)
    assert not decision.warnings
    with pytest.raises(sf.InputError, match="check: Give the scenarios as"):
        PROGRAM.solve({demand: NOISE}, check=fresh)


def test_fresh_rows_that_break_the_bound_or_are_not_fresh():
    shifted = PROGRAM.solve({demand: NOISE}, check={demand: NOISE + 2.5})
    assert shifted.risk.doubts == ("broken",)
    reused = PROGRAM.solve({demand: NOISE}, check={demand: np.append(NOISE[-50:], NOISE + 0.1)})
    assert "repeats 50 scenarios" in reused.warnings[0]
    assert not states_confidence(reused.check)
    counts = np.random.default_rng(3).poisson(20, (2, 500))
    assert not PROGRAM.solve({demand: counts[0]}, check={demand: counts[1]}).warnings


def test_each_day_is_one_scenario_and_odd_days_are_left_out():
    hours = pd.date_range("2021-03-20 05:00", "2021-04-09 23:00", freq="h", tz="Europe/Paris")
    load = pd.Series(np.random.default_rng(4).random(len(hours)), hours)
    plan, day = cp.Variable(24, name="plan"), cp.Parameter(24, name="day")
    program = sf.ScenarioProgram(cp.Minimize(cp.sum(plan)), [day <= plan])
    whole = load[load.groupby(hours.date).transform("size") == 24]
    for rows in (load, load[::-1]):
        decision = program.solve({day: rows}, block="day", check={day: whole * 0.5})
        assert (decision.scenarios, decision.check.scenarios) == (19, 19)
        assert decision.value(plan) == pytest.approx(whole.groupby(whole.index.hour).max())
        assert decision.labels["plan"][7] == "07:00"
        assert "without the usual 24 rows (2021-03-20 and 2021-03-28)" in decision.warnings[0]


def test_weeks_start_on_monday_and_months_are_refused():
    week = cp.Parameter(7, name="week")
    program = sf.ScenarioProgram(cp.Minimize(stock), [cp.sum(week) <= stock])
    decision = program.solve({week: CALM}, block="week", walk_forward=False)
    totals = CALM.resample("W-MON", closed="left", label="left").sum(min_count=7)
    assert decision.cost == pytest.approx(totals.max())
    assert decision.support_names == [str(totals.idxmax().date())]
    daily = cp.Variable(7, name="daily")
    rota = sf.ScenarioProgram(cp.Minimize(cp.sum(daily)), [week <= daily])
    assert rota.solve({week: CALM[:60]}, block="week").labels["daily"][::6] == ["Mon", "Sun"]
    by_count = program.solve({week: NOISE}, block=7)
    assert by_count.cost == pytest.approx(NOISE.reshape(-1, 7).sum(axis=1).max())
    with pytest.raises(sf.InputError, match="Blocks must be of one length"):
        program.solve({week: CALM}, block="month")
    with pytest.raises(sf.InputError, match="needs a date"):
        program.solve({week: NOISE}, block="week")
