import threading

import numpy as np
import pandas as pd
import pytest

import surefoot as sf
from surefoot.core.work import settings
from surefoot.scenario.history.walk import Walker

SITES = ["north", "east", "south"]
HOURS = pd.date_range("2022-01-03", periods=24 * 30, freq="h", name="when")
LOAD = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (len(HOURS), 3)), HOURS, SITES)
STUDY = """
kind = "scenario"
scenarios = "load.csv"
minimize = "sum(stock)"
uncertain = ["demand <= stock"]
{top}
[variables]
stock = {stock}
[data]
demand = {{ from = "north", to = "south" }}
"""


@pytest.fixture
def run(tmp_path):
    def ran(top="", stock='{ like = "demand" }', table=LOAD):
        table.to_csv(tmp_path / "load.csv", index=table.index.name is not None)
        (tmp_path / "study.toml").write_text(STUDY.format(top=top, stock=stock))
        return sf.run(tmp_path / "study.toml")

    return ran


@pytest.mark.parametrize("stock", ['{ like = "demand" }', "{ size = 3 }"])
def test_entries_and_scenarios_have_their_names(run, stock):
    result = run(stock=stock)
    found, peaks = result.to_dict(), sorted(LOAD.to_numpy().argmax(axis=0))
    assert found["labels"] == {"stock": SITES}
    assert found["support_rows"] == [each + 2 for each in peaks]
    assert list(pd.to_datetime(found["support_labels"])) == list(HOURS[peaks])
    assert f"(row {peaks[0] + 2})" in " ".join(repr(result).split())
    assert found["walk_forward"]["dated"]


def test_own_labels_set_the_size(run):
    assert run(stock='{ labels = ["a", "b", "c"] }').labels == {"stock": [*"abc"]}
    with pytest.raises(sf.InputError, match=r"variables.stock: like names 'demnd'.*'demand'"):
        run(stock='{ like = "demnd" }')


def test_the_column_of_names_is_found(run):
    def names(table):
        return run(table=table).support_names

    one = LOAD.iloc[:5].reset_index(drop=True)
    one.iloc[3] = 9
    assert names(one) == ["row 5"]
    assert names(one.set_axis(pd.Index([*"vwxyz"], name="case"))) == ["y (row 5)"]
    assert names(one.set_axis(pd.Index(range(11, 16), name="run"))) == ["run 14 (row 5)"]
    assert names(one.set_axis(pd.Index([0.3, 0.1, 0.2, 0.9, 0.5], name="unused"))) == ["row 5"]
    assert names(one.assign(day=HOURS[::24][:5])) == ["2022-01-06 (row 5)"]


def test_check_finds_its_columns_by_name(run, tmp_path):
    later = LOAD * [1.01, 0.9, 0.9]
    later[SITES[::-1]].to_csv(tmp_path / "later.csv")
    found = run('check = "later.csv"').to_dict()
    assert found["check"]["violated"] == (later > LOAD.max()).any(axis=1).sum() > 0
    later[SITES[:2]].to_csv(tmp_path / "later.csv")
    with pytest.raises(sf.InputError, match=r"check: later\.csv has no column 'south'"):
        run('check = "later.csv"')


@pytest.mark.parametrize("block", ['"day"', "24", '"batch"'])
def test_blocks_by_the_calendar_by_length_and_by_a_column(run, block):
    result = run(f"block = {block}", table=LOAD.assign(batch=-HOURS.day))
    assert result.scenarios == 30
    assert result.value("stock") == pytest.approx(LOAD.groupby(HOURS.hour).max().to_numpy())
    assert "stock[07:00, east]" in result.to_frame().index
    assert result.support_names[0].endswith("(rows 2 to 25)")


@pytest.mark.parametrize(("cell", "row"), [("2022-01-32 07:00", 0), ("tba", 31), ("", 31)])
def test_a_date_that_cannot_be_read_is_named(run, cell, row):
    labels = list(HOURS.astype(str))
    labels[row] = cell
    table = LOAD.set_axis(pd.Index(labels, name="when"))
    found = run(table=table).to_dict()
    (warning,) = [each for each in found["warnings"] if "No date can be read" in each]
    assert f"row {row + 2}" in warning
    assert cell in warning
    assert not found.get("walk_forward")
    with pytest.raises(sf.InputError, match=f"date on every row.*row {row + 2}"):
        run('block = "day"', table=table)


@pytest.mark.parametrize("sweep", ["", 'target = "20%"\n[sweep]\nrho = "auto"'])
def test_the_decision_outlives_a_time_limit_in_the_record(run, monkeypatch, sweep):
    top, records, user = f'check = "load.csv"\n{sweep}', Walker.records, threading.Event()
    expected = run(f"walk_forward = false\n{top}").to_dict()

    def late(*arguments):
        for stop in settings().stops:
            stop.set()
        return records(*arguments)

    monkeypatch.setattr(Walker, "records", late)
    found = run(f"time_limit = 600\n{top}").to_dict()
    assert any("no walk-forward record: the time limit" in each for each in found["warnings"])
    ours, theirs = (each["stated"] if sweep else each for each in (found, expected))
    assert all(ours[key] == theirs[key] for key in ("decision", "risk", "check"))
    with sf.working(cancel=user), pytest.raises(sf.CancelledError):
        run(f"time_limit = 600\n{top}")


def test_the_decision_for_a_target_has_the_seed_and_a_record(run, tmp_path):
    first = run('target = 0.2\n[sweep]\nrho = "auto"').stated
    second = sf.run(tmp_path / "study.toml", seed=3).stated
    assert (first.seed, second.seed) == (0, 3)
    assert not np.array_equal(first.designed, second.designed)
    assert first.walk_forward.scenarios == 540
    assert all(0.18 < each.bound <= 0.2 for each in first.walk_forward.periods)


def test_scenarios_in_several_files_keep_their_dates(run, tmp_path):
    pytest.importorskip("pyarrow")
    gappy = LOAD.copy()
    gappy.iloc[[3, 250, 251, 500], 1] = np.nan
    whole = run('missing = "drop"', table=gappy).to_dict()
    (tmp_path / "parts").mkdir()
    for start in range(0, 720, 240):
        gappy[start : start + 240].to_parquet(tmp_path / "parts" / f"{start}.parquet")
    study = tmp_path / "study.toml"
    study.write_text(study.read_text().replace("load.csv", "parts"))
    found = sf.run(study).to_dict()
    assert list(pd.to_datetime(found["support_labels"])) == sorted(gappy.dropna().idxmax())
    assert found["walk_forward"]["violated"] == whole["walk_forward"]["violated"]
