from xml.etree import ElementTree

import pytest

from surefoot.core.charts import Hasse
from surefoot.draw.figures import svg
from surefoot.draw.labels import labels

TOWNS = ("North", "South", "East Riding", "West")
OFFICES = [
    f"Regional Health Authority of {town} District {number} Procurement Office"
    for town in TOWNS
    for number in range(30)
]


@pytest.mark.parametrize(
    "names",
    [
        OFFICES,
        [f"{'x' * 40}{number}{'y' * 40}" for number in range(12)],
        [
            f"{a * 30}{b * 30}{c * 30}{d * 30}z"
            for a in "ab"
            for b in "ab"
            for c in "ab"
            for d in "ab"
        ],
        [
            "Short",
            *(f"{firm} Holdings Limited, lot {n} (framework)" for firm in "AB" for n in "12"),
        ],
    ],
)
def test_labels_fit_and_differ(names):
    short = labels(names, 22)
    assert len(set(short)) == len(names)
    assert max(map(len, short)) <= 22


def test_a_label_keeps_what_tells_its_name_apart():
    for name, short in zip(OFFICES, labels(OFFICES, 22), strict=True):
        town, number = name.split()[4], name.split()[-3]
        assert town in short
        assert number in short.replace("…", " ").split()
    assert labels(["Golf", "Golf", "Polo"]) == ["Golf", "Golf", "Polo"]


def test_each_box_has_its_whole_name_as_a_tooltip():
    picture = ElementTree.fromstring(svg(Hasse("Order", [[name] for name in OFFICES[:5]], [])))
    assert [each.text for each in picture.iterfind(".//{*}g/{*}title")] == OFFICES[:5]


def test_a_part_of_a_diagram_keeps_all_that_lies_above():
    edges = [(0, 1, True), (1, 2, False), (2, 3, False), (4, 3, False)]
    part = Hasse("All", [["A"], ["B"], ["C", "c"], ["D"], ["E"]], edges).above({"c"}, "Some")
    assert (part.nodes, part.edges) == ([["A"], ["B"], ["C", "c"]], edges[:2])
