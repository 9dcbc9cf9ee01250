"""A stored study may call its own things whatever a later release calls a key."""

import re

import pytest

import surefoot as sf
from surefoot.study.preference.keys import SortingKeys
from surefoot.study.scenario.keys import ScenarioKeys

# The keys that there were when the format was first released.
FIRST_SCENARIO = "scenarios minimize maximize uncertain certain rho shortfall beta confidence \
    method target variables data constants sweep"
FIRST_LISTS = {"statements", "asked", "classes"}
LATER = sorted({*ScenarioKeys.model_fields, "title", "unused"} - {*FIRST_SCENARIO.split()})
SCENARIO = """kind = "scenario"
scenarios = "rows.csv"
minimize = "X"
uncertain = ["D + C <= X"]
[variables]
X = {}
[data]
D = "demand"
[constants]
C = 1
U = 0.5
"""


def run(folder, text):
    (folder / "rows.csv").write_text("demand\n3\n9\n4\n")
    (folder / "study.toml").write_text(text)
    return sf.run(folder / "study.toml").to_dict()


@pytest.mark.parametrize("role", "XDCU")
def test_variables_data_and_constants(tmp_path, role):
    for name in [*LATER, "expected"]:
        found = run(tmp_path, re.sub(rf"\b{role}\b", name, SCENARIO))
        assert (found["cost"], found["violated"]) == (10, 0)
        told = any(each.startswith(f"{name} is below [constants]") for each in found["warnings"])
        assert told == (role == "U" and name in ScenarioKeys.model_fields)


@pytest.mark.parametrize("line", ['risk = "5%"', 'solver = "SCIP"', "walk_forward = false"])
def test_a_key_that_can_be_no_constant_is_still_refused(tmp_path, line):
    with pytest.raises(sf.InputError, match=r"this line is below \[constants\]"):
        run(tmp_path, SCENARIO + line)


def test_criteria_and_members(tmp_path):
    names = sorted({*SortingKeys.model_fields, "title", "unused"} - FIRST_LISTS)
    rows = [["name", *names], ["A", *"12" * 50], ["B", *"21" * 50], ["C", *"33" * 50]]
    (tmp_path / "t.csv").write_text("\n".join(",".join(row[: len(names) + 1]) for row in rows))
    lines = ['kind = "ranking"', 'table = "t.csv"', "[criteria]"]
    lines += [f'{name} = "max"' for name in names]
    lines += ["[members]", *(f'{name} = ["A > B"]' for name in names)]
    (tmp_path / "study.toml").write_text("\n".join(lines))
    for member in names:
        assert sf.load(tmp_path / "study.toml", member).necessarily("A >= B")
