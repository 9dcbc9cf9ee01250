"""Blocks of rows, such as the hours of a day, as single scenarios."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import time
from numbers import Integral
from typing import Any

import numpy as np

from surefoot.core.arrays import Ints
from surefoot.core.blocks import counted, listed
from surefoot.core.dates import Times
from surefoot.core.errors import InputError
from surefoot.scenario.data.labels import column_labels, in_row_order
from surefoot.scenario.data.names import Labelled, RowNames, axis_labels, row_names

UNITS = {"hour": "h", "day": "D", "week": "D", "month": "M", "year": "Y"}
_MOST_LEFT_OUT = 0.3  # A fifth of all trading weeks have a holiday.
_MONDAY = np.datetime64("1970-01-05")


@dataclass(frozen=True, eq=False)
class Blocks:
    """`rows` is blocks x rows of a block, and `steps` labels its second axis."""

    rows: Ints
    names: RowNames
    steps: tuple[str, ...] | None

    def of(self, values: Any) -> Labelled:
        array, columns = np.asarray(values), column_labels(values)
        axes = values.axes if isinstance(values, Labelled) else (None,) * (array.ndim - 1)
        return Labelled(array[self.rows], (self.steps, *axes), self.names, columns)


@dataclass(frozen=True)
class _Key:
    key: Any
    name: str


def in_blocks(data: Any, block: int | str | None) -> Any:
    """`data` with one block of rows along the first axis, and the rows of a block on the second."""
    if block is None:
        return data
    given, count = paired_rows(data, "block")
    blocks = blocks_of(row_names(given.values()), count, block)
    return {key: blocks.of(values) for key, values in given.items()}


def paired_rows(data: Any, option: str) -> tuple[dict[Any, Any], int]:
    """`data` with its rows in one order, and how many there are, for an `option` to work on."""
    if not isinstance(data, Mapping) or not data:
        raise InputError(f"{option} needs scenarios that are in memory, as {{parameter: values}}.")
    named = {_Key(key, key if isinstance(key, str) else key.name()): v for key, v in data.items()}
    given = in_row_order(named)
    counts = {np.shape(values)[:1] for values in given.values()}
    if len(counts) > 1 or () in counts:
        raise InputError(f"{option} needs the same number of rows for each parameter.")
    return {each.key: values for each, values in given.items()}, counts.pop()[0]


def blocks_of(names: RowNames, count: int, block: int | str, keys: Any = None) -> Blocks:
    """By length or by the calendar; or by equal `keys`, of a column that is called `block`."""
    order = names.in_time_order(np.arange(count))
    noun, labels = "block", None
    if keys is not None:
        _, first, group = np.unique(keys[order], return_index=True, return_inverse=True)
        group, labels = first.argsort().argsort()[group], keys
    elif isinstance(block, Integral) and not isinstance(block, bool) and 0 < int(block) <= count:
        group = np.arange(count) // int(block)
    elif isinstance(block, str) and block in UNITS:
        if names.times is None:
            advice = names.unread or "Or give the number of rows in one."
            raise InputError(f"block = {block!r} needs a date on every row. {advice}")
        starts = _starts(names.times, block)
        noun, group = block, np.unique(starts[order], return_inverse=True)[1]
        labels = starts if block == "hour" else starts.astype(str)
    else:
        units = listed([repr(each) for each in UNITS], word="or")
        raise InputError(f"block must be 1 to {count:,} rows, or {units}; not {block!r}.")
    order, sizes = order[np.argsort(group, kind="stable")], np.bincount(group)
    firsts = np.cumsum(sizes) - sizes
    length = int(np.bincount(sizes, sizes).argmax())
    rows = order[firsts[sizes == length, None] + np.arange(length)]
    own = names if labels is None else RowNames(labels, str(block), names.lines, dates=names.times)
    notes = _left_out(own, order[firsts[sizes != length]], noun, length, 1 - rows.size / count)
    first_rows, last_rows = own.take(rows[:, 0]), own.take(rows[:, -1])
    together = RowNames(
        first_rows.labels,
        own.heading,
        first_rows.lines,
        None if last_rows.lines is None else np.asarray(last_rows.lines),
        first_rows.dates,
        (*names.warnings, *notes),
    )
    return Blocks(rows, together, None if names.times is None else _steps(names.times, rows))


def _starts(times: Times, unit: str) -> Times:
    starts = times.astype(f"datetime64[{UNITS[unit]}]")
    return starts - (starts - _MONDAY) % np.timedelta64(7, "D") if unit == "week" else starts


def _left_out(names: RowNames, odd: Ints, noun: str, length: int, share: float) -> list[str]:
    if not len(odd):
        return []
    which = f"{counted(len(odd), noun)} without the usual {counted(length, 'row')}"
    which += f" ({listed([names.label(each) for each in odd], most=4)})" if names.known else ""
    if share > _MOST_LEFT_OUT:
        raise InputError(
            f"Blocks must be of one length, and {share:.0%} of the rows are in {which}. Fill the "
            "gaps, or give block as a number of rows."
        )
    return [f"Left out {which}."]


def _steps(times: Times, rows: Ints) -> tuple[str, ...] | None:
    """The time of day, the weekday or both, where those are the same in every block."""
    for unit, layout in (("day", "%H:%M"), ("week", "%a %H:%M")):
        offsets = times[rows] - _starts(times[rows], unit)
        if (offsets == offsets[0]).all() and len(set(offsets[0])) == rows.shape[1]:
            moments = times[rows[0]].tolist()
            if unit == "week" and all(each.time() == time() for each in moments):
                layout = "%a"
            return axis_labels([each.strftime(layout) for each in moments])
    return None
