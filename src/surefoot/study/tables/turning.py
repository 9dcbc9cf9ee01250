"""Tables with a column for each alternative, and the criteria in rows."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Literal

import numpy as np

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
    by_row, by_column = _own_scales(values), _own_scales(values.T)
    corner = any(map(CRITERION.fullmatch, plain(cell_at(header, first)).split()))
    directions = any(direction_of(cell_at(rows[0], place)) for place in about)
    if by_column and not directions:
        return None
    if directions or (by_row and corner) or (about and (by_row or corner)):
        return "sure"
    series = common_shape([tidy(header[place]) for place in data]) == "0"
    return "possible" if corner or (by_row and not series) else None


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


def _own_scales(values: np.ndarray) -> bool:
    """Whether the rows differ in size far more than the numbers within any of them."""
    with np.errstate(all="ignore"):
        sizes = [row[np.isfinite(row)] for row in np.log(abs(values))]
    sizes = [row for row in sizes if len(row) > 1]
    if len(sizes) < 2:
        return False
    between = float(np.std([row.mean() for row in sizes]))
    within = float(np.sqrt(np.mean([row.var() for row in sizes])))
    return between > max(2 * within, 0.7)
