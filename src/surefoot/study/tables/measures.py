"""Columns of figures that are more than plain numbers: with units, durations, dates and ranges."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import time, timedelta
from typing import NamedTuple

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.dates import is_date, read_dates
from surefoot.core.errors import InputError
from surefoot.preference.inputs.cells import cell_ends
from surefoot.study.tables.cells import (
    PLAIN_SIGNS,
    Amount,
    Uncomputed,
    is_error,
    read_amounts,
    tidy,
)
from surefoot.study.tables.vocabulary import MONTHS, SECONDS, time_unit, yes_or_no

DATE, YES_NO = "date", "yes or no"
_TWO_PARTS, _THREE_PARTS = "0:00", "0:00:00"
_NOTES = {
    DATE: "dates, counted in days, so that a later one is more",
    YES_NO: "yes counts as 1, and no as 0",
    _TWO_PARTS: "durations, so that 1:30 counts as 90",
    _THREE_PARTS: "durations, counted in seconds",
}
_PLAIN = re.compile(r"-?\d+(\.\d+)?")
_CLOCK = re.compile(r"(?:(\d{1,6}) days?,? )?(\d{1,6}):([0-5]\d)(?::([0-5]\d))?([.,]\d{1,9})?")
_OUT_OF = re.compile(r"(\d{1,9}(?:[.,]\d{1,9})?) ?(?:/|out of|of) ?(\d{1,9})")
_TIME_PART = re.compile(r"(\d{1,9}) ?([^\W\d]+)\.? ?")
_WITH_UNIT = re.compile(r"(.*?[\d€$£%]) ?((?:[^\W\d_]|[°\"″★/])(?:[^\d]|\d(?!\d*-)){0,24})")


class Measure(NamedTuple):
    """A cell's one or two ends, each as `Amount` reads it, and their unit."""

    ends: tuple[object, ...]
    unit: str = ""


class Figures(NamedTuple):
    """The ends of each cell, and a note on how they were read where that is not obvious."""

    low: Floats
    high: Floats
    unit: str
    note: str


def measure(cell: object) -> Measure | None:
    """What the cell holds, if that is a figure of any sort."""
    if Amount(cell).values:
        return Measure((cell,))
    if isinstance(cell, time):
        cell = timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second,
                         microseconds=cell.microsecond)  # fmt: skip
    if isinstance(cell, timedelta):
        return Measure((cell.total_seconds(),), _THREE_PARTS)
    text = tidy(cell).translate(PLAIN_SIGNS)
    if len(text) > 60:
        return None
    if not any(map(str.isdigit, text)):
        answer = yes_or_no(text)
        return None if answer is None else Measure((float(answer),), YES_NO)
    if is_date(text):
        return Measure((text,), DATE)
    ends = [_single(end) for end in cell_ends(text, lambda end: bool(_single(end)))]
    return _range(*ends) if len(ends) == 2 else ends[0]


def _single(text: str) -> Measure | None:
    if Amount(text).values:
        return Measure((text,))
    if clock := _CLOCK.fullmatch(text):
        days, first, second, third, fraction = clock.groups()
        value = (24 * int(days or 0) + int(first)) * 60 + int(second)
        value = value * 60 + int(third) if third else value
        part = float(f"0.{fraction[1:]}") if fraction else 0
        return Measure((value + part,), _THREE_PARTS if third else _TWO_PARTS)
    if score := _OUT_OF.fullmatch(text):
        within = float(score[1].replace(",", ".")) <= int(score[2])
        return Measure((score[1],), f"out of {score[2]}") if within else None
    if hours := re.fullmatch(r"(\d{1,6}) ?h ?([0-5]\d)", text):
        return Measure((60.0 * int(hours[1]) + int(hours[2]),), "minutes")
    if len(parts := _TIME_PART.findall(text)) > 1 and not _TIME_PART.sub("", text):
        return _compound([(int(n), "minutes" if u == "m" else time_unit(u)) for n, u in parts])
    found = _WITH_UNIT.fullmatch(text)
    if found and Amount(found[1]).values and not re.match(r"(to|e)\b|[eE][-+\d]", found[2]):
        return Measure((found[1],), time_unit(found[2]) or found[2])
    return None


def _compound(parts: Sequence[tuple[int, str | None]]) -> Measure | None:
    """Such as `1 h 30 min`, in its last unit."""
    for sizes in (SECONDS, MONTHS):
        if all(unit in sizes for _, unit in parts):
            total, last = sum(count * sizes[str(unit)] for count, unit in parts), str(parts[-1][1])
            return Measure((total / sizes[last],), last)
    return None


def _range(low: Measure | None, high: Measure | None) -> Measure | None:
    """A unit at one end holds for both. `2024-01` and `16-4` go down, so they are no ranges."""
    if not low or not high or low.unit not in ("", high.unit):
        return None
    (first,), (second,) = low.ends, high.ends
    one, other = Amount(first), Amount(second)
    if other.unit and not one.unit:
        one = Amount(first := f"{first}{other.unit}")
    elif one.unit and not other.unit:
        other = Amount(second := f"{second}{one.unit}")
    if min(one.values.values(), default=np.inf) > max(other.values.values(), default=-np.inf):
        return None
    return Measure((first, second), high.unit)


def is_figure(cell: object) -> bool:
    """Whether the cell counts as data when a table's layout is worked out."""
    if isinstance(cell, float | Uncomputed) or (type(cell) is str and _PLAIN.fullmatch(cell)):
        return True
    found = measure(cell)
    return found.unit != YES_NO if found else is_error(cell)


def unit_of(cell: object) -> str | None:
    """A figure's unit or currency, which is empty for a plain number. Words have None."""
    found = measure(cell)
    return found and (found.unit or Amount(found.ends[0]).unit)


def read_figures(
    cells: Sequence[object], stated: str | None, likely: str | None, place: Callable[[int], str]
) -> Figures:
    """Cells without gaps, given the decimal mark that the study states or the file suggests."""
    measures = [measure(cell) or Measure((cell,), "?") for cell in cells]
    for row, each in enumerate(measures):
        if each.unit == "?":
            raise InputError(
                f"{place(row)}: {tidy(cells[row])!r:.60} is not a number. Put a number there, or "
                "remove the row."
            )
    unit, scales = _common_unit(cells, measures, place)
    if unit == DATE:
        days = np.array(read_dates([str(each.ends[0]) for each in measures], place))
        return Figures(days, days, unit, _NOTES[DATE])
    rows = [row for row, each in enumerate(measures) for _ in each.ends]
    ends = [end for each in measures for end in each.ends]
    values = np.array(read_amounts(ends, stated, likely, lambda end: place(rows[end])))
    lasts = np.cumsum([len(each.ends) for each in measures], dtype=int) - 1
    low, high = values[np.r_[0, lasts[:-1] + 1]] * scales, values[lasts] * scales
    for row in np.flatnonzero(low > high).tolist():
        raise InputError(f"{place(row)}: write the lower end of {tidy(cells[row])!r} first.")
    converted = f"all counted in {unit}" if (scales != 1).any() else ""
    return Figures(low, high, unit, _NOTES.get(unit, converted))


def _common_unit(
    cells: Sequence[object], measures: Sequence[Measure], place: Callable[[int], str]
) -> tuple[str, Floats]:
    """The column's unit, and each cell's size in it. Zero needs none, and only times convert."""
    rows = [
        row
        for row, each in enumerate(measures)
        if each.unit or any(value for end in each.ends for value in Amount(end).values.values())
    ]
    units = [measures[row].unit for row in rows]
    for sizes in (SECONDS, MONTHS):
        if units and set(units) <= set(sizes):
            least = min(units, key=sizes.__getitem__)
            return least, np.array([sizes[each.unit or least] / sizes[least] for each in measures])
    [(usual, _)] = Counter(units or [""]).most_common(1)
    for row, unit in zip(rows, units, strict=True):
        if not _same_unit(unit, usual):
            other = tidy(cells[rows[units.index(usual)]])
            fault = f"is not in the same unit as {other!r}" if usual else "is not a number"
            raise InputError(
                f"{place(row)}: {tidy(cells[row])!r} {fault}. Write the whole column in one unit."
            )
    return usual, np.ones(len(measures))


def _same_unit(one: str, other: str) -> bool:
    """`1 star` goes with `4 Stars`, but `m` does not go with `ms`, nor `MB` with `Mb`."""
    short, long = sorted((one.casefold(), other.casefold()), key=len)
    plurals = [short + ending for ending in ("", "s", "es", "e", "n", "en")]
    return one == other or (len(short) > 3 and long in plurals)
