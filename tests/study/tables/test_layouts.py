"""Rows that are not entries are told by what they hold, and entries are never taken for them."""

import tomllib
from contextlib import nullcontext

import numpy as np
import pytest

import surefoot as sf
from surefoot import InputError
from surefoot.study.files.starter import Starter
from surefoot.study.tables.doubts import DoubtError
from tests.study.tables.random_tables import PLANTED, tally

HEAD = "Van,Rent,Load,Reach"
BODY = "Kite,410,7,240\nLark,385,6,310\nRook,520,9,280\nSwift,450,5,350"
NAMES, COLUMNS = ["Kite", "Lark", "Rook", "Swift"], ["Rent", "Load", "Reach"]
NUMBERS = [[410, 7, 240], [385, 6, 310], [520, 9, 280], [450, 5, 350]]
PLACES = {
    "above the header": "{row}\n{head}\n{body}",
    "below the header": "{head}\n{row}\n{body}",
    "at the foot": "{head}\n{body}\n{row}",
    "apart": "Vans\n\n{head}\n{body}\n\n{row}\n\nSource: dealers",
}
everywhere = pytest.mark.parametrize("place", PLACES)


def laid(row, place):
    return PLACES[place].format(row=row, head=HEAD, body=BODY)


def assert_vans(table):
    assert (table.names(), table.numbers(COLUMNS).tolist()) == (NAMES, NUMBERS)


def started(table):
    return tomllib.loads(Starter(table, "ranking").text())


@everywhere
@pytest.mark.parametrize(
    "row",
    [
        ",MIN,Max,max",
        "Qqq,-1,1,+1",
        "Sifat,cost,benefit,benefit",
        "Typ,Kosten,Nutzen,Nutzen",
        ",-,+,+",
        "Best,↓,↑,↑",
        ",lower is better,higher is better,higher is better",
        "Цель,мин,макс,макс",
    ],
)
def test_a_row_of_directions(read, row, place):
    assert_vans(table := read(laid(row, place)))
    assert "holds directions" in table.warnings[0]
    assert started(table)["criteria"] == {"Rent": "min", "Load": "max", "Reach": "max"}


@everywhere
@pytest.mark.parametrize(
    "row",
    [
        "Qqq,0.5,0.3,0.2",
        ",.5,.3,.2",
        "Anteil,50%,30%,20%",
        "Wagi,50,30,20",
        "Bobot Preferensi,50,30,20",
        "w,0.5,0.3,0.2",
    ],
)
def test_a_row_of_weights(read, row, place):
    assert_vans(table := read(laid(row, place)))
    expected = ["weight(Rent) = 0.5", "weight(Load) = 0.3", "weight(Reach) = 0.2"]
    assert started(table)["statements"] == expected


@everywhere
def test_rows_of_thresholds(read, place):
    rows = "q,10,1,5%\np,30,2,10%\nSeuil de veto,100,,90\n,min,max,max"
    assert_vans(table := read(laid(rows, place), wanted=COLUMNS))
    study = started(read(laid(rows, place)))
    assert (len(table.aside) >= 4, study["model"]) == (True, "electre")
    rent = {"direction": "min", "indifference": 10, "preference": 30, "veto": 100}
    assert study["criteria"]["Rent"] == rent
    assert study["criteria"]["Reach"]["preference"] == {"slope": 0.1}


@everywhere
@pytest.mark.parametrize(
    "row", [",EUR,t,km", "Jednostka,zł,palety,km", ",[€],[-],[km]", ",€,min,1-10"]
)
def test_a_row_of_units(read, row, place):
    assert_vans(table := read(laid(row, place)))
    assert set(started(table)["criteria"].values()) == {"?"}


@pytest.mark.parametrize("place", ["below the header", "at the foot", "apart"])
@pytest.mark.parametrize(
    "row",
    [
        "Qqq,5,3,2",
        "Qqq,1,0,0",
        "Qqq,1,1,1",
        "Qqq,50,30,20",
        "Aaa,10,0.5,5\nBbb,30,2,20",
        "Qqq,foo,bar,baz",
    ],
)
def test_a_row_in_doubt_stops_and_each_choice_settles_it(read, row, place):
    text = laid(row, place)
    try:
        table = read(text)
        table.numbers(COLUMNS)
    except DoubtError as doubt:
        assert row[:3] in str(doubt) or row[-11:-8] in str(doubt)
        choices = list(doubt.choices.values())
        assert_vans(read(text, **choices[0]))
        for keys in (keys for keys in choices if "keep" in keys):
            assert len(read(text, **keys)) == 4 + len(row.split("\n"))
    else:
        assert "foo" in row and place == "apart"
        assert_vans(table)


@pytest.mark.parametrize(
    "text",
    [
        f"{HEAD}\n{BODY}\nDo nothing,0,0,0",
        f"{HEAD}\nDo nothing,0,0,1\n{BODY}",
        "Plan,Fee,Score\nA1,500,7\nA2,600,8\nA3,550,9\nStatus quo,200,3",
        "id,a,b\nOak,1,6\nPine,5,8\nPalm,3,7\nFir,4,9\nFig,5,6\nPlum,1,9",
        f"{HEAD}\nWeight Watchers,400,8,300\n{BODY}\nMax,390,7,300",
        f"{HEAD}\n{BODY}\nQ,400,8,300\nV,500,6,290",
        f"{HEAD}\n{BODY}\nLorry,4100,70,900",
        f"{HEAD}\n" + BODY.replace("\n", "\n\n"),
        f"{HEAD}\n{BODY}\n\nTern,400,8,300",
        "id,a,b\nA,1,-1\nB,2,3\nC,0,5",
        "id,a,b,c\nHinge,1,-1,1\nClip,0,1,-1\nStrap,-1,0,1\nBolt,1,1,0",
        "Fund,a,b,c\nCalm,0.5,0.3,0.2\nBold,0.1,0.1,0.8\nEven,0.3,0.3,0.4",
        "id,a,b\nA1,0.5,0.5\nA2,7,9\nA3,8,6",
        "Limit,a,b\nThreshold 1,2,3\nThreshold 2,40,90",
        "Plan,a,b,c,d\nSolo,5,1,1,3\nTeam,25,50,10,20\nFirm,60,200,50,100\nVast,150,1000,250,500",
        "Team,a,b,c\nAsh,16,8,13\nElm,12,10,5\nFir,8,5,5\nOak,3,7,8\nYew,1,0,2",
        "id,a,b\nAsh,1e-320,64\nElm,1e-320,101\nFir,1e-320,31",
        "Item,Cost,Benefit\nRoad,40,70\nRail,90,85",
        "Item,look,feel\nCup,good,poor\nMug,fair,good\nJar,poor,poor",
    ],
)
def test_entries_are_not_taken_for_something_else(read, text):
    table = read(text)
    assert (len(table), table.warnings) == (len(text.replace("\n\n", "\n").split("\n")) - 1, [])


@pytest.mark.parametrize(
    "notes",
    [
        "\nNur zur Information",
        "* without tax",
        "\nRemark" * 80,
        "Źródło: oferty, maj, 2024, wersja 2, bez VAT",
        "\nChecked by,Lee\nSee the annex for the terms",
        "These are the offers that came in time,,,",
        "\nSpecial value\n:,not available,,",
        "\nLegend\n1 = poor\n9 = good",
    ],
)
def test_notes_below(read, notes):
    assert_vans(table := read(f"{HEAD}\n{BODY}\n{notes}"))
    assert "note" in table.warnings[0]


@pytest.mark.parametrize("row", ["Tern,,,", "Tern,n/a,n/a,n/a", "Tern,-,-,-", "\nTern,?,?,?"])
def test_an_entry_without_figures_is_a_gap_and_no_note(read, row):
    assert np.isnan(read(f"{HEAD}\n{BODY}\n{row}").spans(COLUMNS)[0][-1]).all()


@pytest.mark.parametrize(
    "second",
    [
        "\nCriterion,Weight\nRent,0.5\nLoad,0.3\nReach,0.2",
        f"\nLast year\n{HEAD}\n{BODY}",
        "\n\nTrailers\nModel,Fee,Size,Age\nBox,40,3,2\n"
        + "".join(f"T{n},4,3,2\n" for n in range(9)),
    ],
)
def test_a_second_table_is_set_aside(read, second):
    assert_vans(table := read(f"{HEAD}\n{BODY}\n{second}"))
    assert "last = 5" in table.warnings[0]
    assert read(f"{HEAD}\n{BODY}\n{second}", last=5).warnings == []


@pytest.mark.parametrize("between", [HEAD, f"\n{HEAD}", f"\nLate offers\n{HEAD}", "\nLate offers"])
def test_what_may_be_more_of_the_table_stops(read, between):
    text = f"{HEAD}\n{BODY}\n{between}\nTern,400,8,300\nWren,390,6,200"
    with pytest.raises(DoubtError, match="last = 5") as doubt:
        read(text)
    alone, joined, *_ = doubt.value.choices.values()
    assert_vans(read(text, **alone))
    assert read(text, **joined).names() == [*NAMES, "Tern", "Wren"]


@pytest.mark.parametrize(
    "header",
    [
        ",Money,Use,\nVan,Rent,Load,Reach",
        "Van,Rent,Use,\n,,Load,Reach",
        "Van,Money,Use,Use\n,Rent,Load,Reach\n,EUR,t,km",
        "Van,Rent,Load,Reach\n,monthly,pallets,unladen",
        "Offers, as made, in May, by phone\n\nVan,Rent,Load,Reach",
    ],
)
@pytest.mark.parametrize("wanted", [(), COLUMNS])
def test_headers_of_several_rows(read, header, wanted):
    assert_vans(table := read(f"{header}\n{BODY}", wanted=wanted))
    assert table.columns[1:] == COLUMNS


def test_a_heading_that_repeats_is_joined_with_its_group(read):
    table = read("Day,North,,South,\n,low,high,low,high\nMon,1,2,3,4\nTue,5,6,7,8", kind="scenario")
    assert table.columns == ["Day", "North low", "North high", "South low", "South high"]
    with pytest.raises(ValueError, match="'North low' or 'South low'"):
        table.numbers(["low"])


TURNED = "Rent,410,385,520,450\nLoad,7,6,9,5\nReach,240,310,280,350"


@pytest.mark.parametrize(
    ("corner", "wanted", "source"),
    [("Kryterium", (), {}), ("", COLUMNS, {}), ("Van", (), {"transpose": True})],
)
def test_criteria_in_rows(read, corner, wanted, source):
    text = f"Vans\n\n{corner},Kite,Lark,Rook,Swift\n{TURNED}\n\nSource: dealers"
    assert_vans(table := read(text, wanted=wanted, **source))
    assert table.place(1, 1) == "t.csv, column 3 (Lark), row 'Rent'"


def test_criteria_in_rows_with_their_weights_and_directions(read):
    rows = zip(TURNED.split("\n"), ("0.5,min", "0.3,max", "0.2,max"), strict=True)
    text = "x,Kite,Lark,Rook,Swift,Weight,Aim\n" + "\n".join(map(",".join, rows))
    study = started(read(text))
    assert study["criteria"] == {"Rent": "min", "Load": "max", "Reach": "max"}
    assert (study["table"]["transpose"], len(study["statements"])) == (True, 3)


def test_scales_alone_do_not_turn_a_table(read):
    table = read(f"Land,Kite,Lark,Rook,Swift\n{TURNED}")
    assert table.names() == COLUMNS
    with pytest.raises(DoubtError, match="criteria seem to be in rows"):
        started(table)
    assert read(f"Land,Kite,Lark,Rook,Swift\n{TURNED}", transpose=False).warnings == []


def test_any_numbers_may_be_a_scenario(read):
    table = read("day,a,b\nMon,1,-1\nTue,300,410\nWed,320,400\nThu,0.5,0.5", kind="scenario")
    assert (len(table.numbers(["a", "b"])), table.warnings) == (4, [])


@pytest.mark.parametrize("count", [200, pytest.param(10_000, marks=pytest.mark.long)])
def test_plain_tables_are_hardly_ever_stopped_and_never_lose_a_row(tmp_path, count):
    found = tally(tmp_path, 0, count)
    assert found["wrong"] == 0
    assert found["stops"] <= count / 1000
    assert found["asks"] <= count / 40


@pytest.mark.parametrize("kind", PLANTED)
def test_planted_rows_under_meaningless_names_are_seldom_missed(tmp_path, kind):
    """Points or thresholds on the entries' own scale cannot be told from an entry."""
    assert tally(tmp_path, 0, 40, kind)["wrong"] <= (
        12 if kind.startswith(("points", "two")) else 2
    )


@pytest.mark.parametrize(
    "text",
    [
        f"{HEAD}\n{BODY}".replace(",", "   "),
        f"{HEAD}\n:--,--:,:-:,--:\n{BODY}",
        f"{HEAD}\n- EUR t km\n{BODY}".replace(",", " "),
        f"{HEAD}\n-----,----,----,----\n{BODY}\n==========",
    ],
)
def test_tables_from_plain_text(read, text):
    assert_vans(read(text))


def test_figures_about_the_columns_are_no_day(read):
    text = "Date,Nord,Syd\nCapacity,900,700\n2024-05-01,3,4\n2024-05-02,5,6"
    with pytest.raises(DoubtError, match=r"row 2 \(Capacity\)"):
        read(text, kind="scenario")


def test_a_column_of_words_has_a_weight_too(read):
    text = "look,fee,Town\ngood,120,Ely\npoor,95,Rye\ngood,140,Hay\n0.4,0.6,Qqq"
    assert started(read(text))["statements"] == ["weight(look) = 0.4", "weight(fee) = 0.6"]


def test_the_best_and_the_worst_of_each_column_are_no_entries(read):
    with pytest.raises(DoubtError, match=r"skip = \[6, 7\]"):
        read(f"{HEAD}\n{BODY}\nParas,385,9,350\nHuonoin,520,5,240").numbers(COLUMNS)


@pytest.mark.parametrize(
    "text",
    [
        ",Unit,Kite,Lark\nRent,EUR,410,385\nLoad,t,7,6\nReach,km,240,310",
        "x,Kite,Lark\nRent,€410,€385\nLoad,7 t,6 t\nReach,240 km,310 km",
    ],
)
def test_units_by_row_show_that_the_criteria_are_in_rows(read, text):
    table = read(text)
    assert (table.names(), table.numbers(COLUMNS).tolist()) == (NAMES[:2], NUMBERS[:2])


def test_a_second_table_under_years_is_not_mixed_in(read):
    with pytest.raises(DoubtError, match="last = 3"):
        read("Month,a,b\nJan,1,2\nFeb,3,4\n\n,2023,2024\nAll,14,30", kind="scenario")


@pytest.mark.parametrize(
    ("text", "kind"),
    [("a,b\n,offline\n1,2\n3,4", "scenario"), ("id,b\nOak,low\nYew,2\nFig,4", "ranking")],
)
def test_a_word_in_the_first_entry_is_reported(read, text, kind):
    with pytest.raises(ValueError, match=r"row 2.*is not a number"):
        read(text, kind=kind).numbers(["b"])


SHARES = "id,a,b,c\nAsh,.8,.1,.65\nElm,.2,.85,.9\nFir,.75,.72,.18\nOak,.9,.55,.7\n"
MARKS = "id,a,b,c\nAsh,3,4,2\nElm,2,2,1\nFir,4,1,2\n"


@pytest.mark.parametrize(
    ("text", "role"),
    [
        (SHARES + "Qqq,0.412,0.288,0.3", "weights"),
        ("id,a,b,c\nAsh,.8,.7,.65\nElm,.6,.85,.9\nFir,.75,.72,.88\nQqq,.45,.35,.2", "weights"),
        (MARKS + "Priority,5,3,2", "weights or thresholds"),
        (MARKS + "How important (1-5),5,4,2", "weights or thresholds"),
        (MARKS + "Max. points,5,5,5", "figures about the columns"),
        (MARKS + "Qqq,1-5,1-5,0-3", "units"),
        (f"{HEAD}\n{BODY}\nWeight,-0.5,0.3,0.2", "weights"),
        (f"{HEAD}\n{BODY}\nQqq,1.5,4,0.5", "weights or thresholds"),
        (f"{HEAD}\n{BODY}\n\nQqq,350,10,400", "figures about the columns"),
        (f"{HEAD}\n{BODY}\nQqq,441.25,6.75,295", "a statistic that sums up the others"),
        (f"{HEAD}\n{BODY}\nQqq,888.4,13.82,595.5", "a statistic that sums up the others"),
        (f"{HEAD}\n{BODY}\nQqq,58.9,1.71,46.5", "a statistic that sums up the others"),
        ("id,look,feel\nCup,good,poor\nMug,fair,good\nWeight,H,VH", "weights"),
        (f"{HEAD}\n{BODY}\n\nUpdated,2024-05-01,,", "a note"),
    ],
)
def test_a_row_on_the_scale_of_the_entries_does_not_get_to_win(read, text, role):
    with pytest.raises(DoubtError, match=f"row {len(text.splitlines())} .*to hold {role}, not"):
        read(text)


@pytest.mark.parametrize("names", [("seuil q", "seuil p"), ("q (indifference)", "p (preference)")])
def test_a_letter_beside_a_word_names_a_threshold(read, names):
    table = read(f"{HEAD}\n{BODY}\n{names[0]},10,1,5\n{names[1]},30,2,20")
    assert started(table)["criteria"]["Rent"] == {
        "direction": "?",
        "indifference": 10,
        "preference": 30,
    }


def test_the_weight_of_a_column_of_yes_and_no_is_no_name(read):
    table = read("fee,size,lift\n120,3,yes\n95,4,no\n140,2,yes\n0.5,0.4,0.1")
    assert started(table)["statements"][-1] == "weight(lift) = 0.1"


@pytest.mark.parametrize(
    ("row", "rent"),
    [
        ("Is a cost,1,-1,-1", "?"),
        ("1 = min; -1 = max,1,-1,-1", "?"),
        ("Worst,high,low,low", "?"),
        ("Importance,high,low,low", "?"),
        ("Cost (-1) or benefit (1),-1,1,1", "min"),
        ("Min/max,-1,1,1", "min"),
        ("Better is,lower,higher,higher", "min"),
    ],
)
def test_the_name_of_a_row_may_turn_its_meaning(read, row, rent):
    assert_vans(table := read(laid(row, "at the foot")))
    assert started(table)["criteria"]["Rent"] == rent


def test_the_best_and_the_worst_after_a_series_are_no_entries(read):
    rows = "A1,250,16,12\nA2,200,16,8\nA3,300,32,16\nA4,275,32,8\nf*,200,32,16\nf-,300,16,8"
    with pytest.raises(DoubtError, match=r"skip = \[6, 7\]"):
        started(read(f"id,a,b,c\n{rows}"))


@pytest.mark.parametrize("kind", ["ranking", "scenario"])
def test_a_total_above_the_entries_stops_the_run(read, kind):
    with pytest.raises(DoubtError, match=r"row 2 \(Koko maa\).*sums up"):
        read(f"{HEAD}\nKoko maa,1765,27,1180\n{BODY}", kind=kind).numbers(COLUMNS)


@pytest.mark.parametrize("marks", [(0, 2), (1, 6), (-1, 2)])
def test_many_columns_of_marks_do_not_add_up_to_a_doubt(read, marks):
    values = np.random.default_rng(0).integers(*marks, (4, 40))
    rows = (",".join([name, *map(str, row)]) for name, row in zip(NAMES, values, strict=True))
    assert read("\n".join([",".join(f"q{n}" for n in range(41)), *rows])).warnings == []


def test_the_working_between_a_series_and_its_weights_is_no_entry(read):
    rows = "A1,250,16,12\nA2,200,16,8\nA3,300,32,16\nA4,275,32,8\nEj,0.9922,0.9591,0.9675"
    with pytest.raises(DoubtError, match=r"skip = \[6, 7\]"):
        read(f"id,a,b,c\n{rows}\ndj,0.0078,0.0409,0.0325\nwj,0.096,0.504,0.4")


def test_weights_as_fractions(read):
    statements = started(read(laid("Weight,1/2,1/5,3/10", "at the foot")))["statements"]
    assert statements == ["weight(Rent) = 0.5", "weight(Load) = 0.2", "weight(Reach) = 0.3"]


def test_weights_amid_the_entries_stop_the_run(read):
    with pytest.raises(DoubtError, match=r"row 4 \(Weight\) seems to hold weights"):
        read(f"{HEAD}\n" + BODY.replace("Rook", "Weight,0.5,0.3,0.2\nRook"))


def test_a_row_of_scales(read):
    assert_vans(read(laid("Scale,EUR,1-10,0-500", "below the header")))


def test_units_in_the_names_of_rows_show_them_to_be_criteria(read):
    table = read(",Kite,Lark,Rook\nFee ($),999,699,899\nLife (h),20,24,22\nMass (g),187,190,168")
    assert table.names() == ["Kite", "Lark", "Rook"]


def test_a_plus_does_not_turn_minutes_into_a_direction(read):
    table = read("id,Fee (-),Grip (+),Life (min)\nA,1,2,300\nB,2,3,500")
    assert list(started(table)["criteria"].values()) == ["min", "max", "?"]


@pytest.mark.parametrize("mark", " ,;\t")
def test_r_leaves_out_the_heading_of_the_names(read, mark):
    text = '"fee"|"size"\n"Kite, 2 t"|410|7\n"Lark"|385|6\n'.replace("|", mark)
    table = read(text)
    assert table.names() == ["Kite, 2 t", "Lark"]
    assert table.numbers(["fee", "size"]).tolist() == [[410, 7], [385, 6]]


def test_without_quotes_a_short_header_may_hide_decimal_commas(read):
    with pytest.raises(InputError, match="has 3 cells, where 2 are expected"):
        read("Van,Rent\nKite,410,5\nLark,385,25")


TRIPS = "Mode,fare,wait,fumes\nCar,300,20,50\nBus,80,40,12\nTrain,150,30,9\nBike,5,1,3"


@pytest.mark.parametrize(
    "text",
    [
        TRIPS,
        f"{HEAD}\n{BODY}\nTarget,400,8,300",
        f"{HEAD}\nModel (names),,,\n{BODY}",
        "Bid,a,b,c\nQqq,400,400,200\nAsh,380,310,150\nElm,400,280,120\nFir,350,360,180",
        SHARES + "Qqq,0.5,0.3,0.2",
        "id,a,b,c\nA1,1,4,2\nA2,5,3,3\nA3,2,2,5\nA4,4,4,1\nQqq,5,3,2",
        "Pupil,a,b,c,d\nAda,4,3,5,2\nBo,1,2,3,4\nCy,3,5,1,4\nQqq,1,0,1,1",
        "Pupil,a,b,c\nAda,41,34,25\nBo,55,20,60\nCy,30,45,41",
        "id,a,b\nPear,-1,1\nPlum,2,0\nFig,2,1\nAsh,0,0",
    ],
)
def test_a_row_that_may_be_either_stops_a_new_study_alone(read, text):
    table = read(text)
    assert (len(table), "could hold" in table.warnings[0]) == (text.count("\n"), True)
    with pytest.raises(DoubtError, match="could hold") as doubt:
        started(table)
    without, kept = (read(text, **keys) for keys in doubt.value.choices.values())
    assert (len(without), len(kept)) == (len(table) - 1, len(table))
    assert started(without) and started(kept)


@pytest.mark.parametrize(
    ("statement", "stops"), [("Qqq > Kite", False), ("weight(Rent) > weight(Load)", True)]
)
def test_a_row_that_the_study_speaks_of_is_an_entry(tmp_path, statement, stops):
    (tmp_path / "t.csv").write_text(laid("Qqq,50,30,20", "at the foot"))
    criteria = "criteria = { Rent = 'min', Load = 'max', Reach = 'max' }"
    text = f"kind = 'ranking'\ntable = 't.csv'\nstatements = ['{statement}']\n{criteria}"
    (path := tmp_path / "s.toml").write_text(text)
    with pytest.raises(DoubtError) if stops else nullcontext():
        assert "Qqq" in sf.load(path).names


def test_a_first_column_of_yes_and_no_takes_its_direction(read):
    text = "lift,fee,size,Town\nyes,120,3,Ely\nno,95,4,Rye\nyes,140,2,Hay\nmax,min,max,Aim"
    assert started(read(text))["criteria"] == {"lift": "max", "fee": "min", "size": "max"}


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("YR,MO,DY,a\n2023,12,30,8\n2023,12,31,9\n2024,1,1,7", ["a"]),
        ("a,Datum\n3,31012024\n5,29022024\n4,1032024", ["a"]),
        ("Date,a\n45322,3\n45351,5\n45379,4", ["a"]),
        ("a,Week no.\n100,10\n120,14\n90,19", ["a"]),
        (",a\n7,1.5\n3,2.5\n9,2", ["a"]),
        ("a,__index_level_0__\n1.5,7\n2.5,3\n2,9", ["a"]),
        ("t,a\n202451,3\n202452,5\n202501,4", ["a"]),
        ("t,a\n20240131.0,3\n20240229.0,5\n20240328.0,4", ["a"]),
        ("a,iso_week,trade_date\n3,14,45322\n5,18,45351\n4,25,45379", ["a"]),
        ("yyyy,mm,station_id,a\n2023,11,433,8\n2023,12,433,9\n2024,1,433,7", ["a"]),
        ("Date,mm\n2024-01-01,8\n2024-01-02,3\n2024-01-03,7", ["mm"]),
        ("a,b\n1,5\n2,3\n5,8\n7,1", ["a", "b"]),
        ("Day,Night\n410,220\n385,260\n520,190", ["Day", "Night"]),
        ("a,days,hour 1\n410,3,7\n385,4,2\n520,5,9", ["a", "days", "hour 1"]),
    ],
)
def test_labels_and_quantities_among_scenarios(read, text, data):
    study = tomllib.loads(Starter(read(text, kind="scenario"), "scenario").text())
    assert study["data"]["outcome"] == data
