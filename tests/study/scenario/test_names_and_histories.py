import numpy as np
import pandas as pd
import pytest

import surefoot as sf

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
