"""Tables with a column for each alternative, and the criteria in rows."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Literal

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import check_limit
from surefoot.study.tables.cells import filled, folded, tidy
from surefoot.study.tables.grid import SAMPLE_ROWS, Grid, Row, cell_at
from surefoot.study.tables.header import MOST_COLUMNS, row_with
from surefoot.study.tables.roles import rough_value
from surefoot.study.tables.series import common_shape
from surefoot.study.tables.vocabulary import (
    CRITERION,
    direction_of,
    named_role,
    plain,
    tagged_directions,
)

_MOST_CRITERIA = 250
# The shapes of the textbooks' own labels, such as C1 and A1.
_CRITERIA = re.compile(r"(?i)(c|k|g|[ck]r[iy]t\w*) ?0")
_ALTERNATIVES = re.compile(r"(?i)(a|alt\w*|option) ?0")


def turned(grid: Grid) -> Grid:
    """The grid's columns as rows, without titles, notes and headings of groups."""
    check_limit("rows to turn round", len(grid), MOST_COLUMNS)
    rows = [row for row in grid.rows if len(filled(row)) > 1] or list(grid.rows)
    width = max(len(filled(row)) for row in rows)
    while 2 * len(filled(rows[0])) <= width - 1:
        del rows[0]
    columns = list(zip_longest(*rows, fillvalue=""))
    lines = [number for number, column in enumerate(columns, 1) if filled(column)]
    return Grid(grid.source, [columns[number - 1] for number in lines], lines, turned=True)


def names_rows(grid: Grid, wanted: Sequence[str]) -> bool:
    """Whether the study's names stand in one of the first columns, and in no row."""
    if (
        not wanted
        or len(grid) > MOST_COLUMNS
        or row_with(grid.rows[:SAMPLE_ROWS], wanted) is not None
    ):
        return False
    columns = [[cell_at(row, place) for row in grid.rows[:_MOST_CRITERIA]] for place in range(4)]
    return row_with(columns, wanted) is not None


def seems_turned(header: Row, rows: Sequence[Row]) -> Literal["sure", "possible"] | None:
    """Whether the rows seem to be criteria.

    Each then has a scale of its own. So has each country in a table of imports and exports, which
    is why that alone is not enough.
    """
    rows = [row for row in rows[:_MOST_CRITERIA] if len(filled(row)) > 2]
    if len(rows) < 2 or len(rows) == _MOST_CRITERIA or len(header) > 10 * _MOST_CRITERIA:
        return None
    first = min(filled(rows[0]))
    places = [place for place in filled(header) if place > first]
    labels = [tidy(cell_at(row, first)) for row in rows]
    if any(tagged_directions([tidy(header[place]) for place in places])):
        return None
    if 2 * sum(map(bool, tagged_directions(labels))) > len(labels):
        return "sure"
    about = [place for place in places if _describes_rows(header[place], rows, place)]
    data = [place for place in places if place not in about]
    values = np.array([[rough_value(cell_at(row, place)) for place in data] for row in rows])
    by_row, by_column = _contrast(values), _contrast(values.T)
    series, headings = common_shape(labels), common_shape([tidy(header[place]) for place in data])
    coded = bool(_CRITERIA.fullmatch(series or "") and _ALTERNATIVES.fullmatch(headings or ""))
    corner = any(map(CRITERION.fullmatch, plain(cell_at(header, first)).split()))
    if coded or any(direction_of(cell_at(rows[0], place)) for place in about):
        return "sure"
    if by_column > 2:
        return None
    if bool(about) + corner + (by_row > 2) > 1:
        return "sure"
    telling = (
        by_row > (2 if len(data) > 2 else 5) and len(rows) > 2 and not series and headings != "0"
    )
    return "possible" if corner or about or (telling and len(rows) <= 30) else None


def _describes_rows(heading: object, rows: Sequence[Row], place: int) -> bool:
    """Whether the column holds the rows' directions or weights."""
    cells = [cell_at(row, place) for row in rows]
    role, only = named_role(tidy(heading))
    if all(map(direction_of, cells)):
        words = {folded(cell)[:3] for cell in cells}
        return words <= {"min", "max"} or (len(words) <= 2 and role == "directions")
    values = [rough_value(cell) for cell in cells]
    if role == "directions":
        return only and set(values) <= {-1, 1}
    return role == "weights" and bool(np.isclose(sum(values), [1, 100], rtol=0.011).any())


def _contrast(values: Floats) -> float:
    """How many times more the rows differ in size than the numbers within them, if they do."""
    with np.errstate(all="ignore"):
        sizes = [row[np.isfinite(row)] for row in np.log(abs(values))]
    sizes = [row for row in sizes if len(row) > 1]
    between = float(np.std([row.mean() for row in sizes])) if len(sizes) > 1 else 0
    if between < 0.7:
        return 0
    return between / max(float(np.sqrt(np.mean([row.var() for row in sizes]))), 1e-9)
