"""The weights and thresholds that a table's own rows give its columns."""

import math
from typing import Any

from surefoot.study.tables.cells import Amount, is_gap
from surefoot.study.tables.layout.roles import THRESHOLDS
from surefoot.study.tables.layout.sections import Aside
from surefoot.study.tables.measures import measure
from surefoot.study.tables.table import Table


def stated_weights(table: Table) -> tuple[dict[str, float], int] | None:
    """The weights and their row, where just one row gives them and all of it can be read."""
    if (row := _only(table, "weights")) is None:
        return None
    sizes = {p: _share(table, cell) for p, cell in row.cells.items() if measure(cell)}
    *parts, last = [size or 0 for size in sizes.values()] or [0]
    if len(parts) > 1 and last in (1, 100) and math.isclose(sum(parts), last):
        del sizes[max(sizes)]  # The row ends in its own sum.
    weights = {
        table.columns[place]: size
        for place, size in sizes.items()
        if place < len(table.columns) and size is not None
    }
    return (weights, row.line) if len(weights) == len(sizes) > 1 and any(parts) else None


def stated_thresholds(table: Table) -> dict[str, dict[str, Any]]:
    """Each column's thresholds, under a criterion's keys. `5%` of a price is a slope."""
    found: dict[str, dict[str, Any]] = {}
    for role in THRESHOLDS:
        row = _only(table, role)
        for place, cell in row.cells.items() if row else ():
            if place >= len(table.columns) or is_gap(cell):
                continue
            size, own = _number(table, cell), measure(cell)
            unit = table.figures[place].unit if place in table.figures else ""
            if size is None or own is None or own.unit not in ("", unit):
                continue
            percent = [Amount(each).unit == "%" for each in (cell, *table.cells(place, 9))]
            slope = percent[0] and not any(percent[1:])
            found.setdefault(table.columns[place], {})[role] = {"slope": size} if slope else size
    return found


def _only(table: Table, role: str) -> Aside | None:
    rows = [row for row in table.aside if row.role == role]
    return rows[0] if len(rows) == 1 else None


def _share(table: Table, cell: object) -> float | None:
    """A weight of `1/3` is a third."""
    size, found = _number(table, cell), measure(cell)
    _, fraction, total = (found.unit if found else "").partition("out of ")
    return size / int(total) if size and fraction else size


def _number(table: Table, cell: object) -> float | None:
    found = measure(cell)
    amount = Amount(found.ends[0] if found and len(found.ends) == 1 else "")
    values = set(amount.values.values())
    value = values.pop() if len(values) == 1 else amount.values.get(table.decimal or "")
    return int(value) if value is not None and value.is_integer() else value
