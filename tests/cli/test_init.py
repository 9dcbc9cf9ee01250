"""`init` writes what the file, the options or the user say, and "?" for the rest."""

import sys
import tomllib

import pytest

import surefoot as sf

FLATS = 'Flat,"Rent, monthly",Walk,Lift,Light,Remarks\n' + "\n".join(
    [
        "Quay,900,10 min,yes,dim,The landlord lives abroad and answers only by post",
        "Mill,750,1 h,no,bright,-",
        "Park,820,25 min,yes,fair,-",
    ]
)


@pytest.fixture
def init(surefoot, tmp_path):
    def started(table, *options, **how):
        (tmp_path / "t.csv").write_bytes(table.encode() if isinstance(table, str) else table)
        printed = surefoot("init", "t.csv", *options, **how)
        path = tmp_path / "t.toml"
        return tomllib.loads(path.read_text()) if path.exists() else None, printed.out + printed.err

    return started


def test_nothing_is_guessed_and_nothing_left_out_in_silence(init, surefoot):
    study, said = init(FLATS)
    light = {"levels": ["dim", "bright", "fair"], "direction": "?"}
    assert study["criteria"] == {"Rent, monthly": "?", "Walk": "?", "Lift": "?", "Light": light}
    assert "'Remarks' is left out" in said
    assert "The alternatives: Quay, Mill and Park." in said
    refusal = surefoot("run", "t.toml", status=2).err
    assert all(repr(name) in refusal for name in study["criteria"])


def test_options_give_directions(init):
    criteria = init(FLATS, "--min", "rent, monthly,Walk", "--max", "Lift")[0]["criteria"]
    assert list(criteria.values())[:3] == ["min", "min", "max"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--min Wlak", "Did you mean 'Walk'"),
        ("--min Walk --max walk", "both --min and --max"),
        ("--max Light", "need an order"),
        ("--skip two", "row numbers"),
        ("--kind scenario --min Walk", "has none"),
    ],
)
def test_a_wrong_option_writes_nothing(init, options, words):
    study, said = init(FLATS, *options.split(), status=2)
    assert study is None
    assert words in said


def test_a_terminal_is_asked(init, monkeypatch, tmp_path):
    monkeypatch.setattr("surefoot.cli.starting.is_terminal", lambda: True)
    study, _ = init(FLATS, typed="cheap\nless\n\nskip\n1 3\n1, 3, 2\n")
    light = {"levels": ["dim", "fair", "bright"]}
    assert study["criteria"] == {"Rent, monthly": "min", "Walk": "?", "Light": light}
    assert sys.stdin.read() == ""


def test_a_doubt_is_settled_by_the_option_that_it_names(init):
    table = "Flat,Rent,Area,Age\nQuay,900,60,30\nMill,750,48,12\nPark,820,55,70\nOma,5,3,1"
    study, said = init(table, status=2)
    assert study is None
    assert "row 5 (Oma)" in said and "--skip 5" in said
    assert init(table, "--skip", "5")[0]["table"] == {"file": "t.csv", "skip": [5]}


def test_a_study_that_goes_against_a_tag_stops_unless_that_was_meant(init, surefoot, tmp_path):
    study, _ = init("id,C1 (min),Noise (max)\nA,1,5\nB,2,7", "--max", "C1 (min)")
    assert study["table"] == {"file": "t.csv", "tags": False}
    surefoot("run", "t.toml", "--only", "relations")
    (path := tmp_path / "t.toml").write_text(path.read_text().replace(", tags = false", ""))
    assert 'its heading says "min"' in surefoot("run", "t.toml", status=2).err


def test_a_tag_that_may_be_a_statistic_stops_no_study(tmp_path):
    (tmp_path / "t.csv").write_text("id,Fee,Noise (max)\nA,1,5\nB,2,7")
    text = "kind = 'ranking'\ntable = 't.csv'\n[criteria]\nFee = 'min'\n'Noise (max)' = 'min'"
    (tmp_path / "t.toml").write_text(text)
    assert sf.load(tmp_path / "t.toml").necessarily("A >= B")


def test_a_terminal_is_asked_about_a_doubt(init, monkeypatch):
    monkeypatch.setattr("surefoot.cli.starting.is_terminal", lambda: True)
    table = "Flat,Rent,Area,Age\nQuay,900,60,30\nMill,750,48,12\nPark,820,55,70\nOma,5,3,1"
    study, said = init(table, "--min", "Rent,Age", "--max", "Area", typed="what\n2\n")
    assert ("row 5 (Oma)" in said, study["table"]) == (True, {"file": "t.csv", "keep": [5]})


@pytest.mark.parametrize(
    ("table", "names", "criteria"),
    [
        ("Fee,Town,Size\n40,Ely,3\n55,Rye,4", ["Ely", "Rye"], ["Fee", "Size"]),
        ("Fee,Size\n€40,3\n€55,4\n€42,1", ["1", "2", "3"], ["Fee", "Size"]),
        (
            "Pos,Town,Size\n1,Ely,3\n2=,Rye,4\n2=,Hay,1\n4,Ayr,1",
            ["Ely", "Rye", "Hay", "Ayr"],
            ["Size"],
        ),
        ("Number of rooms,Fee\n7,3\n2,4", ["1", "2"], ["Number of rooms", "Fee"]),
        ("Due,Town,Fee\n2024-05-02,Ely,3\n2024-04-09,Rye,4", ["Ely", "Rye"], ["Due", "Fee"]),
        ("ID,Fee\n4711,3\n1020,4", ["4711", "1020"], ["Fee"]),
        ("Land,Town,Size\nUK,Ely,3\nUK,Rye,4\nUK,Hay,1", ["Ely", "Rye", "Hay"], ["Size"]),
    ],
)
def test_names_are_anywhere_or_nowhere(init, tmp_path, table, names, criteria):
    assert list(init(table)[0]["criteria"]) == criteria
    (tmp_path / "t.toml").write_text((tmp_path / "t.toml").read_text().replace('"?"', '"min"'))
    assert list(sf.load(tmp_path / "t.toml").names) == names


@pytest.mark.parametrize(
    ("heading", "labels"),
    [
        ("Stichtag", "20231229 20240131 20240229 20240328"),
        ("x", "202401 202402 202403 202404"),
        ("Viikko", "51 52 1 2"),
        ("x", "202351 202352 202401 202402"),
        ("x", "2024-W01 2024-W02 2024-W03 2024-W04"),
        ("x", "2019 2020 2021 2022"),
        ("x", "23:30 23:45 00:00 00:15"),
        ("Week no", "14 15 17 18"),
        ("x", "1704067200 1704070800 1704074400 1704078000"),
    ],
)
def test_dates_and_weeks_are_no_scenario_data(init, heading, labels):
    rows = (f"{label},{sold}" for label, sold in zip(labels.split(), (30, 10, 20, 40), strict=True))
    study, said = init("\n".join([f"{heading},Sold", *rows]), "--kind", "scenario")
    assert study["data"] == {"outcome": ["Sold"]}
    assert f"{heading!r} is left out" in said


def test_durations_are_scenario_data(init):
    table = "Wait,Calls\n0:20,3\n1:05,8\n0:12,2\n0:31,5"
    assert init(table, "--kind", "scenario")[0]["data"] == {"outcome": ["Wait", "Calls"]}


def test_a_legacy_encoding_is_shown_written_and_blamed(init, surefoot, tmp_path):
    table = "Miasto;Cena;Jakość\nŁódź;5;7\nGdańsk;6;9\n".encode("cp1250")
    study, said = init(table, "--min", "Cena")
    assert "Łódź".encode("cp1250").decode(study["table"]["encoding"]) in said
    assert "(which gives 'Jakość', 'Łódź' and 'Gdańsk')" in said
    path = tmp_path / "t.toml"
    text = path.read_text().replace('"?"', '"max"').replace("= []", '= ["Łódź > Gdańsk"]')
    path.write_text(text)
    assert "encoding may be the cause" in surefoot("run", "t.toml", status=2).err
    path.unlink()
    assert "Łódź" in init(table, "--encoding", "cp1250")[1]
