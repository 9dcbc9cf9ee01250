"""Which column names the rows."""

import re
from collections.abc import Collection, Sequence

from surefoot.study.tables.cells import Amount, folded, is_gap
from surefoot.study.tables.measures import DATE, YES_NO, measure
from surefoot.study.tables.series import counts_rows, labels_rows
from surefoot.study.tables.table import Table
from surefoot.study.tables.vocabulary import IDENTIFIER, is_unit, plain

_LOOKED_AT = 20_000


def name_for_study(table: Table, criteria: Collection[str], statements: str) -> None:
    """Take the names from the first column, unless it is a criterion or holds repeated numbers.

    A criterion still names the rows where the `statements` call them by its values.
    """
    if table.source.id is not None:
        return
    used = {table.find(name) for name in criteria}
    cells = table.cells(table.first, _LOOKED_AT)
    numeric, distinct = _holds_amounts(cells) or counts_rows(cells), _are_distinct(cells)
    if not numeric and (distinct or table.first not in used):
        return
    other = _column_of_names(table, used)
    by_first = _spoken(cells, statements)
    by_other = 0 if other is None else _spoken(table.cells(other, _LOOKED_AT), statements)
    stays = by_first > max(by_other, 1) if table.first in used else by_first >= by_other
    if not (distinct and stays):
        if other is not None or table.first in used:
            table.name_by(other)
    elif table.first in used or not _identifies(table, cells):
        table.warn(
            f"the names are the numbers under {table.columns[table.first]!r}. To take them from "
            "another column, set `id`, or number the rows with id = false."
        )


def _identifies(table: Table, cells: Sequence[object]) -> bool:
    """Whether the first column's numbers are there to tell the rows apart."""
    heading = table.columns[table.first]
    *before, last = re.split(r"[ ._]+", plain(heading).strip("."))
    called = bool(IDENTIFIER.fullmatch(last)) and not (before and last == "index")
    return called or heading == f"column {table.first + 1}" or labels_rows(cells, heading)


def _spoken(cells: Collection[object], statements: str) -> int:
    """How many of the cells stand in the statements."""
    words = set(re.split(r"[\s,()<>=\"]+", statements.casefold()))
    return sum(set(folded(cell).split()) <= words for cell in cells)


def likeliest_names(table: Table, criteria: Collection[str] = ()) -> int | None:
    """The column of names for a new study, or None where the rows must be numbered."""
    if table.source.id is not None:
        return table.id_column
    used = {table.find(name) for name in criteria}
    cells = table.cells(table.first, _LOOKED_AT)
    words = not _holds_amounts(cells) and not counts_rows(cells)
    distinct = len(set(map(folded, cells)) - {""})
    other = _column_of_names(table, used)
    # One name twice is a slip to report, and no reason to take the names from the remarks.
    share = 0.6 if other is None else 1 if other == table.first + 1 else 0.75
    if words and table.first not in used and distinct >= share * len(cells):
        return table.first
    if other is not None:
        return other
    usable = table.first not in used and _are_distinct(cells)
    return table.first if usable and _identifies(table, cells) else None


def _column_of_names(table: Table, used: Collection[int | None]) -> int | None:
    """The first column in which each row has a text of its own."""
    for place in range(table.first, min(len(table.columns), 200)):
        cells = table.cells(place, _LOOKED_AT)
        if place not in used and _are_distinct(cells) and not _holds_figures(cells):
            return place
    return None


def _are_distinct(cells: Collection[object]) -> bool:
    return len(set(map(folded, cells)) - {""}) == len(cells)


def _holds_amounts(cells: Collection[object]) -> bool:
    """Numbers, dates or scores. `4-16` and `3M` may well be names, so a unit must be known."""

    def is_amount(cell: object) -> bool:
        unit = own.unit if (own := measure(cell)) else ""
        return bool(Amount(cell).values) or is_unit(unit) or unit.startswith((DATE, "0:", "out of"))

    given = [cell for cell in list(cells)[:200] if not is_gap(cell)]
    return 2 * sum(map(is_amount, given)) > len(given)


def _holds_figures(cells: Collection[object]) -> bool:
    found = [measure(cell) for cell in list(cells)[:200]]
    figures = sum(own is not None and (own.unit != YES_NO or len(found) < 3) for own in found)
    return 2 * figures >= sum(not is_gap(cell) for cell in list(cells)[:200])
