import pickle

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import surefoot as sf
from surefoot.core.charts import ScenarioPoints
from surefoot.core.dates import times_of

SITES = ["north", "east", "south"]
DAYS = pd.date_range("2021-03-01", periods=12)
DEMAND = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (12, 3)), DAYS, SITES)
x, y = cp.Variable(3, name="x"), cp.Variable(3, name="y")
t, flow = cp.Variable(name="t"), cp.Variable((2, 3), name="flow", nonneg=True)
d, e = cp.Parameter(3, name="d"), cp.Parameter(3, name="e")
TOTAL = cp.Minimize(cp.sum(x))
MIXING = np.array([[1.0, 0.2, 0], [0, 1, 0.3], [0.1, 0, 1]])


@pytest.mark.parametrize(
    ("objective", "uncertain", "certain", "labels"),
    [
        (TOTAL, [d <= x], [], {"x": SITES}),
        (cp.Minimize(t), [d @ x <= t], [cp.sum(x) == 1, x >= 0], {"x": SITES}),
        (TOTAL, [d <= y], [y <= 2 * x], {"x": SITES, "y": SITES}),
        (TOTAL, [d[::-1] <= x], [], {"x": SITES[::-1]}),
        (cp.Minimize(cp.sum(flow)), [d <= cp.sum(flow, axis=0)], [], {"flow": [None, SITES]}),
        # The same length is no pairing.
        (TOTAL, [d <= MIXING @ x], [], {}),
        (TOTAL, [cp.sum(d) <= cp.sum(x)], [x >= 0], {}),
        (TOTAL, [d <= x, d[::-1] <= x], [], {}),
        (TOTAL, [d[1:] <= x[:2]], [x >= 0], {}),
    ],
)
def test_labels_are_inferred_only_from_a_plain_pairing(objective, uncertain, certain, labels):
    decision = sf.ScenarioProgram(objective, uncertain, certain).solve({d: DEMAND})
    assert decision.to_dict()["labels"] == labels


def test_each_label_stands_beside_its_own_value():
    decision = sf.ScenarioProgram(TOTAL, [d[::-1] <= x]).solve({d: DEMAND})
    table = pickle.loads(pickle.dumps(decision)).to_frame()["value"]
    assert table.to_dict() == pytest.approx({f"x[{s}]": DEMAND[s].max() for s in SITES})
    assert "x[north]" in repr(decision)


def test_two_sets_of_columns_give_what_they_share():
    data = {d: DEMAND.add_prefix("load_"), e: DEMAND.add_suffix(" wind")}
    assert sf.ScenarioProgram(TOTAL, [d - e / 2 <= x]).solve(data).labels == {"x": SITES}


def test_stated_labels_come_first():
    def labels(**stated):
        return sf.ScenarioProgram(TOTAL, [d <= MIXING @ x], **stated).solve({d: DEMAND}).labels

    assert labels(like={x: d}) == labels(like={"x": "d"}) == {"x": SITES}
    assert labels(labels={x: [*"abc"]}) == {"x": [*"abc"]}
    with pytest.raises(sf.InputError, match="3 different names"):
        labels(labels={x: [*"aab"]})
    with pytest.raises(sf.InputError, match="no variable or parameter"):
        labels(like={x: "demand"})


def test_scenarios_are_called_by_their_dates():
    decision = sf.ScenarioProgram(TOTAL, [d <= x]).solve({d: DEMAND})
    peaks = sorted({str(day.date()) for day in DEMAND.idxmax()})
    assert decision.support_names == decision.to_dict()["support_labels"] == peaks
    [chart] = [b for s in decision.describe() for b in s.blocks if isinstance(b, ScenarioPoints)]
    assert sorted(chart.names.values()) == peaks
    assert "counting from 0" not in repr(decision)


def test_a_black_box_names_its_support_too():
    found = sf.certify(np.max, lambda limit, rows: rows - limit, DEMAND["east"])
    assert found.to_dict()["support_labels"] == [str(DEMAND["east"].idxmax().date())]


def test_errors_name_the_scenario_and_the_column():
    program, gappy = sf.ScenarioProgram(TOTAL, [d <= x], [x <= 5]), DEMAND.copy()
    gappy.iloc[4, 1] = np.nan
    with pytest.raises(sf.InputError, match=r"d\[east\] has a missing .* in 2021-03-05"):
        program.solve({d: gappy})
    with pytest.raises(sf.InfeasibleError, match="2021-03-05"):
        program.solve({d: gappy.fillna(9)})


@pytest.mark.parametrize(
    ("step", "layouts"),
    [
        ("D", "%Y-%m-%d|%d/%m/%Y|%m/%d/%Y|%d.%m.%y|%d-%b-%y|%b %d, %Y|%Y%m%d|%Y/%m/%d|%a %d %b %Y"),
        (
            "h",
            "%d.%m.%Y %H:%M|%m/%d/%Y %I:%M %p|%Y-%m-%dT%H:%M:%S+01:00|%Y%m%d%H|%d/%m/%y %H:%M:%S",
        ),
        ("MS", "%Y-%m|%b %Y|%B %Y|%m/%Y|%Y/%m|%Y%m|%YM%m|%d/%m/%Y|%m/%d/%y"),
        ("W-MON", "%G-W%V|%GW%V"),
    ],
)
def test_dates_as_people_write_them(step, layouts):
    times = pd.date_range("2019-12-30", periods=90, freq=step)
    for layout in layouts.split("|"):
        assert np.array_equal(times_of(times.strftime(layout).to_numpy(object), "Date"), times), (
            layout
        )


@pytest.mark.parametrize(
    "labels", [["2019Q4", "2020Q1"], ["Q4 2019", "Q1 2020"], ["43739", "43831"]]
)
def test_quarters_and_a_spreadsheets_day_numbers(labels):
    found = times_of(np.array(labels, object), "Date")
    assert list(found) == list(pd.to_datetime(["2019-10", "2020-01"]))


@pytest.mark.parametrize(
    "labels",
    [
        ["1.2.10", "1.2.11", "1.40.1"],
        ["2021", "2022"],
        ["2021-01-01", "total"],
        ["A 1 23"],
        ["2021.03"],
    ],
)
def test_other_labels_are_no_dates(labels):
    assert times_of(np.array(labels, object), "run") is None


def test_each_date_may_have_its_own_layout():
    labels = ["2024-01-30", "31/01/2024", "1 Feb 2024", "Friday, February 2, 2024 12:00 AM"]
    assert list(times_of(np.array(labels, object))) == list(pd.date_range("2024-01-30", periods=4))


def test_a_frame_with_a_missing_date_gets_a_warning():
    d, x = cp.Parameter(name="d"), cp.Variable(name="x")
    days = pd.date_range("2024-01-01", periods=40, tz="Europe/Rome").where(np.arange(40) != 7)
    rows = pd.Series(np.random.default_rng(0).normal(size=40), days)
    decision = sf.ScenarioProgram(cp.Minimize(x), [d <= x]).solve({d: rows})
    assert any("No date can be read for scenario 7" in each for each in decision.warnings)


@pytest.mark.parametrize(
    ("uncertain", "labels"),
    [
        ([d[0] <= x[0], d[1:] <= x[1:]], SITES),
        ([2 * d[at] <= x[2 - at] for at in range(3)], SITES[::-1]),
        ([d[:2] <= x[1:], x[0] >= 0], None),
        ([d[0] + d[1] <= x[0], d[1:] <= x[1:]], None),
        ([d[0] <= x[at] for at in range(3)], None),
    ],
)
def test_labels_are_pieced_together_where_each_entry_has_one(uncertain, labels):
    assert sf.ScenarioProgram(TOTAL, uncertain).solve({d: DEMAND}).labels.get("x") == labels


def test_a_program_with_only_a_mean_states_no_chance_of_violation():
    cost = cp.Minimize(cp.sum(x) + cp.sum(sf.expected(3 * cp.pos(d - x))))
    rows = np.random.default_rng(0).uniform(1, 2, (100, 3))
    text = " ".join(repr(sf.ScenarioProgram(cost, []).solve({d: rows})).split())
    assert "no such chance to bound" in text
    assert "violates" not in text
    assert "Promote" not in text
