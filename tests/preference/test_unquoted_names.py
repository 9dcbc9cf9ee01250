"""Names are written in statements as the table has them, wherever one reading is possible."""

import re
from itertools import product

import pytest

import surefoot as sf
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.parser import Parser
from surefoot.preference.inputs.statements import quoted

ODD = [
    *["Smith, Jones & Co", "Made in Italy", "Price (EUR)", "CO2 <= 95", "Acme Inc.", "not on sale"],
    *['The "Best" one', '12" pipe', "(new)", "Net weight (kg)", "rank(2024)", "1..3", "a=b", "≥ 5"],
]
FORMS = [
    *["{0} > Z", "Z>={0}", "Z < {0} = Z", "({0}, Z) > (Z, {0})", "Z > {0} on Z, {0}"],
    *["not {0} outranks Z", "Z outranks {0}", "rank({0}) in 1..2", "{0} in {0}", "Z in {0}..Z"],
    *["class({0}) - class(Z) >= 1", "count({0}) <= 1", "weight({0}) >= 2 * weight(Z)"],
    *["interaction(Z, {0}) < 0", "weight({0}) in 0.1..0.4"],
]


def parser(*names):
    return Parser(*(Names(noun, names) for noun in ("alternative", "criterion", "class")))


@pytest.mark.parametrize("name", ODD)
def test_a_name_means_the_same_without_its_quotes(name):
    reader = parser(*ODD, "Z")
    for form in FORMS:
        assert reader.parse(form.format(name)) == reader.parse(form.format(quoted(name))), form


def test_a_long_chain_of_such_names():
    names = [f"Van ({k}), white" for k in range(200)]
    assert parser(*names).parse(" > ".join(names)).terms == [(k,) for k in range(200)]


def test_plain_names_win_and_other_doubts_list_readings_that_are_accepted():
    assert parser("A", "B", "A > B").parse("A > B > A").terms == [(0,), (1,), (0,)]
    reader = parser("A", "C", "A, B", "B, C")
    with pytest.raises(sf.InputError, match="several ways") as caught:
        reader.parse("(A, B, C) > (A, C)")
    readings = str(caught.value).partition("Write ")[2].split(" or ")
    assert sorted(reader.parse(each).terms[0] for each in readings) == [(0, 3), (2, 1)]


@pytest.mark.parametrize("name", [*ODD, "Plain", "O'Neil", "O'Neil's \"Inn\"", "C:\\vans"])
def test_every_suggestion_is_accepted_as_it_is_shown(name):
    reader, shown = parser(*{*ODD, name}, "Z"), 0
    slips = {name[:-1], f"{name}x", name.replace(" ", ""), re.sub(r"[^\w ]", "", name)} - {name}
    for form, slip in product(FORMS, slips):
        try:
            reader.parse(form.format(slip))
        except sf.InputError as error:
            if found := re.search(r"Did you mean (?:the \w+ )?(.*)\?$", str(error)):
                assert reader.parse(form.format(found[1])) == reader.parse(
                    form.format(quoted(name))
                )
                shown += 1
    assert shown or name == "≥ 5"  # Too short for any slip to be near it.


def test_unstated_directions_are_named_together():
    table = {name: {"A": "low", "B": "high"} for name in "wxyz"}
    words = {"levels": ["low", "high"], "direction": "?"}
    criteria = {"w": "max", "x": "?", "y": {"direction": "?"}, "z": words}
    with pytest.raises(sf.InputError, match=r"direction is given for 'x', 'y'\. .*words of 'z'"):
        sf.Ranking(table, criteria)
