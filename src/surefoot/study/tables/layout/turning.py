"""Tables with a column for each alternative, and the criteria in rows."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Literal

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import check_limit
from surefoot.study.tables.cells import filled, folded, is_gap, tidy
from surefoot.study.tables.grid import SAMPLE_ROWS, Grid, Row, cell_at
from surefoot.study.tables.layout.header import MOST_COLUMNS, row_with
from surefoot.study.tables.layout.roles import Candidate, rough_value
from surefoot.study.tables.measures import is_figure, unit_of
from surefoot.study.tables.series import common_shape, usual_shape
from surefoot.study.tables.vocabulary import (
    CRITERION,
    UNITS_ROW,
    direction_of,
    is_unit,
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
    """Whether the study's names stand in one of the first columns, and in no header."""
    if not wanted or len(grid) > MOST_COLUMNS:
        return False
    index = row_with(grid.rows[:SAMPLE_ROWS], wanted)
    if index is not None and not (index and len(wanted) == 1 and _is_below_words(grid, index)):
        return False
    columns = [[cell_at(row, place) for row in grid.rows[:_MOST_CRITERIA]] for place in range(4)]
    return row_with(columns, wanted) is not None


def _is_below_words(grid: Grid, index: int) -> bool:
    """Whether the row holds figures, and one above it could be their header."""
    places = filled(grid.rows[index])[1:]

    def figures(row: Row) -> set[bool]:
        return {is_figure(cell_at(row, place)) for place in places}

    full = (row for row in grid.rows[:index] if set(places) <= set(filled(row)))
    return figures(grid.rows[index]) == {True} and {False} in map(figures, full)


def seems_turned(header: Row, rows: Sequence[Row]) -> Literal["sure", "possible"] | None:
    """Whether the rows seem to be criteria.

    Each then has a scale of its own. So has each country in a table of imports and exports, which
    is why that alone is not enough.
    """
    rows = [row for row in rows[:_MOST_CRITERIA] if len(filled(row)) > 2]
    if len(rows) < 2 or len(rows) == _MOST_CRITERIA or len(header) > _MOST_CRITERIA:
        return None
    first = min(filled(rows[0]))
    places = [place for place in filled(header) if place > first]
    labels = [tidy(cell_at(row, first)) for row in rows]
    numbered = all(map(is_figure, labels[1:-1] or labels))
    if numbered or any(tagged_directions([tidy(header[place]) for place in places])):
        return None
    about = {p: role for p in places if (role := _column_role(header[p], rows, p))}
    data = [place for place in places if place not in about]
    series, headings = common_shape(labels), common_shape([tidy(header[place]) for place in data])
    coded = _CRITERIA.fullmatch(series or "") and _ALTERNATIVES.fullmatch(headings or "")
    tagged = 2 * sum(map(bool, tagged_directions(labels))) > len(labels)
    if coded or tagged or "directions" in about.values():
        return "sure"
    candidates = (Candidate(row, data, first) for row in rows)
    entries = [row for row in candidates if not (row.total == 1 or row.is_signs or row.named[0])]
    values = np.array([rough_value(row.cells.get(p, "")) for row in entries for p in data])
    values = values.reshape(len(entries), len(data))
    by_row, units = _contrast(values), _row_units(entries)
    units = max(units, _label_units(labels)) if by_row > 2 else units
    if _contrast(values.T) > 2:
        return None
    corner = any(map(CRITERION.fullmatch, plain(cell_at(header, first)).split()))
    if bool(about) + corner + (by_row > 2 or units > 1) + (units > 2) > 1:
        return "sure"
    telling = by_row > (2 if len(data) > 2 else 5) and 2 < len(entries) <= 30
    # Entries are often listed by size, and criteria hardly ever.
    telling &= len(entries) < 4 or {-1, 1} <= set(np.sign(np.diff(values.sum(axis=1))))
    hinted = corner or about or units > 1
    return (
        "possible" if hinted or (telling and not usual_shape(labels) and headings != "0") else None
    )


def _column_role(heading: object, rows: Sequence[Row], place: int) -> str | None:
    """Whether the column holds the rows' directions, weights or units."""
    cells = [cell_at(row, place) for row in rows]
    role, only = named_role(tidy(heading))
    if all(map(direction_of, cells)):
        words = {folded(cell)[:3] for cell in cells}
        known = words <= {"min", "max"} or (len(words) <= 2 and role == "directions")
        return "directions" if known else None
    values = [rough_value(cell) for cell in cells]
    if role == "directions" and only and set(values) <= {-1, 1}:
        return role
    # A last row of totals does not count.
    sums = [[sum(values)], [sum(values[:-1])]]
    if role == "weights" and np.isclose(sums, [1, 100], rtol=0.011).any():
        return role
    units = len({tidy(cell) for cell in cells if is_unit(cell)})
    return "units" if UNITS_ROW.fullmatch(plain(heading)) and units > 1 else None


def _row_units(rows: Sequence[Candidate]) -> int:
    """How many units the rows of figures have between them, where each keeps to one."""
    units = set()
    for row in rows:
        own = {unit_of(cell) for cell in row.cells.values() if not is_gap(cell)}
        if len(own) > 1:
            return 0
        units |= own - {None}
    return len(units)


def _label_units(labels: Sequence[str]) -> int:
    """How many units the rows' names have between them, as in `Battery (h)`."""
    tags = (re.search(r"[(\[]([^()\[\]]+)[)\]]$", label) for label in labels)
    return len({tag[1] for tag in tags if tag and is_unit(tag[1])})


def _contrast(values: Floats) -> float:
    """How many times more the rows differ in size than the numbers within them, if they do."""
    with np.errstate(all="ignore"):
        sizes = [row[np.isfinite(row)] for row in np.log(abs(values))]
    sizes = [row for row in sizes if len(row) > 1]
    between = float(np.std([row.mean() for row in sizes])) if len(sizes) > 1 else 0
    if between < 0.7:
        return 0
    return between / max(float(np.sqrt(np.mean([row.var() for row in sizes]))), 1e-9)
