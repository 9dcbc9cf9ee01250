"""What the rows of a table of scenarios are called, and when they happened."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from surefoot.core.dates import times_of
from surefoot.scenario.data.names import RowNames
from surefoot.study.tables.cells import Amount, tidy
from surefoot.study.tables.grid import SAMPLE_ROWS
from surefoot.study.tables.table import Table

_MOST_SEARCHED = 8  # Columns that are searched for dates, from either end.


def row_names(table: Table, used: Collection[str], others: Sequence[Table] = ()) -> RowNames:
    """By the column that `id` names; or else by one of dates, or the first, if it is not data.

    The rows of the `others` follow on. They are in other files, so no row has a line then.
    """

    def words(place: int) -> NDArray[np.object_]:
        """Empty for the rows of a file without that column."""
        parts = [column_words(table, place)]
        for each in others:
            at = each.find(table.columns[place])
            parts.append(np.full(len(each), "", object) if at is None else column_words(each, at))
        return np.concatenate(parts)

    places = [at for at in range(table.first, len(table.columns)) if table.columns[at] not in used]
    searched = [*places[:_MOST_SEARCHED], *places[_MOST_SEARCHED:][-_MOST_SEARCHED:]]
    named, lines = table.id_column if table.source.id else None, None if others else table.lines
    for place in searched if named is None else [named, *searched]:
        heading = table.columns[place]
        if times_of(column_words(table, place, SAMPLE_ROWS), heading) is None:
            continue
        if (times := times_of(labels := words(place), heading)) is None:
            continue
        if named is None and place != table.first and _holds_names(table, used):
            named = table.first
        if named is not None:
            labels, heading = words(named), table.columns[named]
        return RowNames(labels, heading, lines, dates=times)
    if named is None and not _holds_names(table, used):
        return RowNames(lines=lines)
    place = table.first if named is None else named
    return RowNames(words(place), table.columns[place], lines)


def column_words(table: Table, place: int, most: int | None = None) -> NDArray[np.object_]:
    cells = table.cells(place, most)
    return np.array(
        [each.strip() if isinstance(each, str) else tidy(each) for each in cells], object
    )


def _holds_names(table: Table, used: Collection[str]) -> bool:
    """Whether the first column is not data, and has words or rising whole numbers that differ."""
    words = column_words(table, table.first, SAMPLE_ROWS)
    if table.columns[table.first] in used or 2 * len(set(words)) <= len(words):
        return False
    if all(map(str.isdecimal, words)):
        return list(map(int, words)) == sorted(set(map(int, words)))
    return not all(Amount(each).values for each in words if each)
