"""The columns that requirements name, and their limits as the table would write them."""

from collections.abc import Collection
from typing import Any

import numpy as np

from surefoot.core.errors import InputError, located
from surefoot.preference.inputs.cells import Gap
from surefoot.preference.inputs.requirements import Converted, Requirement, is_plain
from surefoot.study.tables.cells import is_gap, tidy
from surefoot.study.tables.measures import DATE, measure, read_figures
from surefoot.study.tables.table import Table


def number_cells(table: Table, names: list[str]) -> dict[str, list[Any]]:
    """Each cell as a number, as the two ends of a range, or as a gap."""
    low, high = table.spans(names) if names else np.empty((2, len(table), 0))
    columns = dict(zip(names, low.T.tolist(), strict=True))
    for row, at in np.argwhere(low != high).tolist():
        ends = float(low[row, at]), float(high[row, at])
        columns[names[at]][row] = ends if ends[0] < ends[1] else gap(table, names[at], row)
    return columns


def gap(table: Table, name: str, row: int) -> Gap:
    return Gap(table.place(table.position(name), row))


def require(
    table: Table, rule: Requirement, columns: dict[str, list[Any]], worded: Collection[str]
) -> str:
    """Add the rule's column to `columns`, unless it is there. Returns the rule for the library."""
    with located(f"require: {rule.text!r}"):
        place, words = table.position(rule.column), table.words(rule.column)
        name = next((own for own in columns if table.position(own) == place), rule.column)
        figures = [word for word in words if not is_gap(word)]
        numeric = rule.numeric or (measure(rule.limit) and all(map(measure, figures)))
        if name not in columns and not numeric:
            columns[name] = [word or gap(table, name, row) for row, word in enumerate(words)]
        elif name not in worded:
            columns |= {} if name in columns else number_cells(table, [name])
            return _in_units(table, rule._replace(column=name), columns[name])
    return rule.text


def _in_units(table: Table, rule: Requirement, read: list[Any]) -> str:
    """A limit with a unit, a date or a yes is read as one more cell of its column."""
    rows = [row for row, cell in enumerate(read) if not isinstance(cell, Gap)]
    everyone = table.cells(table.position(rule.column))
    cells, lows = [everyone[row] for row in rows], np.array([np.min(read[row]) for row in rows])
    if not rows:
        return rule.text
    if is_plain(rule.limit):
        _check_plain(rule, cells, lows)
        return rule.text
    whole = rule.sign != "in" or ((own := measure(rule.limit)) and len(own.ends) == 2)
    ends = [rule.limit] if whole else rule.limit.split("..", 1)
    try:
        found = read_figures([*cells, *ends], table.source.decimal, table.decimal, str)
    except InputError:
        raise InputError(
            f"{rule.limit!r} does not read as one more cell of its column. Write it in the same "
            f"unit as {tidy(cells[0])!r}, and without a separator of thousands."
        ) from None
    largest = int(abs(lows).argmax()) if lows.any() else None
    scale = 1 if largest is None else found.low[largest] / lows[largest]
    return Converted.of(rule, found.low[len(cells)] / scale, found.high[-1] / scale)


def _check_plain(rule: Requirement, cells: list[Any], lows: Any) -> None:
    """Such a limit would let all pass or all fail, for a reason that nobody sees."""
    in_percent, limit = any(str(cell).strip().endswith("%") for cell in cells), rule.limits(None)[1]
    unit = own.unit if (own := measure(cells[0])) else ""
    if unit == DATE or ":" in unit or (in_percent and limit and "%" not in rule.limit):
        raise InputError(f"Write the limit as the column writes its cells, such as {cells[0]}.")
    if "%" in rule.limit and not in_percent and lows.max() > 1 >= limit:
        largest = cells[lows.argmax()]
        raise InputError(f"The column holds {largest}, with no % sign. Write the limit so too.")
