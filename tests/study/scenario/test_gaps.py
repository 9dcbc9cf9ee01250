"""Gaps, and codes for them, in one file of scenarios and in a folder alike."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import surefoot as sf


@pytest.fixture(params=["t.csv", "t.parquet", "parts"])
def run(request, tmp_path):
    def result(flow, top="", reading=""):
        frame = pd.DataFrame({"site": list("abcdef"), "flow": flow})
        (tmp_path / "parts").mkdir(exist_ok=True)
        frame.to_csv(tmp_path / "t.csv", index=False)
        for name, rows in {"t": frame, "parts/1": frame[:3], "parts/2": frame[3:]}.items():
            rows.to_parquet(tmp_path / f"{name}.parquet", index=False)
        (tmp_path / "s.toml").write_text(
            f'kind = "scenario"\nscenarios = {{ file = "{request.param}"{reading} }}\n{top}\n'
            'maximize = "x"\nuncertain = ["x <= flow"]\n[variables]\nx = {}'
        )
        return sf.run(tmp_path / "s.toml").to_dict()

    return result


def test_dates_are_refused_as_data_until_the_study_insists(run):
    days = [20240131, 20240229, 20240328, 20240430, 20240531, 20240628]
    with pytest.raises(sf.InputError, match=r"'flow' holds dates.*keep = \"all\""):
        run(days)
    assert run(days, reading=', keep = "all"')["decision"]["x"] == pytest.approx(days[0], abs=1)


@pytest.mark.parametrize("code", [-999.25, 8888])
def test_further_codes(run, code):
    with pytest.raises(sf.InputError, match="code for missing data"):
        run([4, code, 3, 6, code, 5])


def test_a_range_of_columns_takes_in_no_weeks(tmp_path):
    (tmp_path / "t.csv").write_text("north,week,south\n5,14,2\n3,16,8\n4,19,1")
    (tmp_path / "s.toml").write_text(
        'kind = "scenario"\nscenarios = "t.csv"\nminimize = "x"\nuncertain = ["flow <= x"]\n'
        '[variables]\nx = {}\n[data]\nflow = { from = "north", to = "south" }'
    )
    with pytest.raises(sf.InputError, match="the range takes in 'week'"):
        sf.run(tmp_path / "s.toml")


@pytest.mark.parametrize("kind", [pd.Series, pd.Categorical])
def test_one_message_counts_the_gaps_and_drop_leaves_them_out(run, kind):
    flow = kind([4.0, None, 3.0, 6.0, None, None])
    with pytest.raises(sf.InputError, match=r'3 gaps, in 3 rows.*missing = "drop"'):
        run(flow)
    found = run(flow, 'missing = "drop"')
    assert (found["scenarios"], found["cost"]) == (3, pytest.approx(3))
    assert "3 of 6 rows were dropped" in found["warnings"][0]
    assert "complete rows" in found["warnings"][0]


@pytest.mark.parametrize("code", [-9999, -999.9, np.float32(-99.99)])
def test_a_repeated_code_stops_the_run_until_the_study_says(run, code):
    flow, spelt = np.array([code, 4, 3, code, 5, 6], type(code)), f"{code:g}"
    with pytest.raises(sf.InputError, match=rf"{spelt} stands in .*missing_codes = \[{spelt}\]"):
        run(flow)
    assert run(flow, reading=", missing_codes = []")["cost"] == pytest.approx(code)
    found = run(flow, 'missing = "drop"', f", missing_codes = [{spelt}]")
    assert (found["scenarios"], found["cost"]) == (4, pytest.approx(3))


@pytest.mark.parametrize("unit", ["ns", "us"])
def test_timestamps_are_no_data(run, unit):
    with pytest.raises(sf.InputError, match=r"'flow'.* date"):
        run(pd.date_range("2024-01-01", periods=6, unit=unit))


@pytest.mark.parametrize(
    "flow", [[-99, -80, -99, -60, -95, -70], [0, 0, -500, -500, 0, 0], [99, 80, 99, 60, 95, 7]]
)
def test_ordinary_extremes_are_data(run, flow):
    assert run(flow)["cost"] == pytest.approx(min(flow))


def test_python_drops_under_the_same_name():
    cap, flow, rain = (
        cp.Variable(2, name="cap"),
        cp.Parameter(2, name="flow"),
        cp.Parameter(name="rain"),
    )
    program = sf.ScenarioProgram(cp.Minimize(cp.sum(cap)), uncertain=[flow + rain <= cap])
    flows = pd.DataFrame({"east": [1, 9, 3, 2], "west": [4, None, 2, 50]}, index=list("abcd"))
    data = {flow: flows, rain: pd.Series([None, 1, 0, 0], index=list("dcba"), dtype="Float64")}
    decision = program.solve(data, missing="drop", check=data)
    assert decision.value(cap) == pytest.approx([4, 4])
    assert decision.to_dict()["labels"] == {"cap": ["east", "west"]}
    assert "2 of 4 rows were dropped for gaps: b and d" in decision.warnings[0]
    assert "dropped" in decision.warnings[1]
    with pytest.raises(sf.InputError, match="missing"):
        program.solve(data)


def test_a_gap_drops_its_whole_block():
    cap, flow = cp.Variable(2, name="cap"), cp.Parameter(2, name="flow")
    program = sf.ScenarioProgram(cp.Minimize(cp.sum(cap)), uncertain=[flow <= cap])
    decision = program.solve({flow: [1, 5, 9, np.nan, 2, 6]}, block=2, missing="drop")
    assert decision.value(cap) == pytest.approx([2, 6])
