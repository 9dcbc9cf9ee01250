"""Columns of units, scores, durations, dates, yes and no, and ranges."""

import numpy as np
import pytest

from surefoot import InputError
from surefoot.study.tables.vocabulary import tagged_directions


@pytest.fixture
def column(read):
    def spans(cells):
        rows = "".join(f"r{row}\t{cell}\n" for row, cell in enumerate(cells.split("|")))
        low, high = read(f"id\tx\n{rows}").spans(["x"])
        return low.ravel().tolist(), high.ravel().tolist()

    return spans


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("10 h|7,5 h|12h", [10, 7.5, 12]),
        ("1 day|14 days|3 weeks", [1, 14, 21]),
        ("1 h 30 min|45 min|2 Std.", [90, 45, 120]),
        ("6 months|2 years", [6, 24]),
        ("12 kg|0|3.5 kg", [12, 0, 3.5]),
        ("1 star|4 Stars", [1, 4]),
        ("5.1 l/100km|6 l/100km", [5.1, 6]),
        ("€12/month|€9/month", [12, 9]),
        ("4/5|3.5/5|5 out of 5", [4, 3.5, 5]),
        ("0:20|1:05", [20, 65]),
        ("0:00:20|1:00:00|1 day, 0:00:01", [20, 3600, 86401]),
        ("1970-01-03|2 Feb 1970|March 1, 1970", [2, 32, 59]),
        ("01.02.1970|03.01.1970", [31, 2]),
        ("01/02/1970|01/13/1970", [1, 12]),
        ("Yes|no|TRUE", [1, 0, 1]),
        ("tak|nie", [1, 0]),
    ],
)
def test_a_consistent_column_is_read(column, cells, values):
    assert column(cells) == (values, values)


def test_ranges_and_gaps(column):
    assert column("5-7 days|2 days|1..2 weeks") == ([5, 2, 7], [7, 2, 14])
    assert column("-3..-1|1,5 \u2013 2,5|4") == ([-3, 1.5, 4], [-1, 2.5, 4])
    assert column("5-7%|9%") == ([0.05, 0.09], [0.07, 0.09])
    assert np.isnan(column("3|n/a|4")).tolist() == [[False, True, False]] * 2


@pytest.mark.parametrize(
    "cells",
    [
        *("900 g|2 kg", "12k|900", "3 MB|4 Mb", "5 m|4 ms", "4/5|8/10", "59:30|1:02:10"),
        *("2 weeks|1 month", "01/02/2024|03/04/2024", "yes|3", "16-4|3", "1.200 kg|950 kg", "3|4x"),
    ],
)
def test_a_column_that_is_not_consistent_is_refused(column, cells):
    with pytest.raises(InputError, match=r"row \d \(r\d\), column 'x'"):
        column(cells)


@pytest.mark.parametrize(
    ("headings", "directions"),
    [
        ("Wear [MIN]|Grip [max]|World rank", ["min", "max", None]),
        ("Fee ↓|Grip ↑", ["min", "max"]),
        ("Fee (cost)|Grip (higher is better)", ["min", "max"]),
        ("Fee (-)|Grip (+)", ["min", "max"]),
        ("Fee (EUR, min)|K2 (min)|Price (min)", ["min", "min", "min"]),
        ("Battery (min)|Price (EUR)", [None, None]),
        ("Battery (min)|Price (EUR)|Grip (max)", [None, None, "max"]),
        ("Phone|Talk time (min)|Grip (max)", [None, None, "max"]),
        ("Wear (min)|Fahrzeit (min)|Grip (max)|Age", ["min", None, "max", None]),
        ("Van|Wear (min)|Lead time (min)|Grip (max)", [None, "min", "min", "max"]),
        ("Heat (min)|Heat (max)", [None, None]),
        ("Friction [-]|Profit (loss)|max_speed|Minimum order", [None] * 4),
    ],
)
def test_only_a_tag_gives_a_heading_a_direction(headings, directions):
    assert tagged_directions(headings.split("|")) == directions
