"""Dates in cells, as days since 1970."""

import re
from collections.abc import Callable, Sequence
from datetime import date

from surefoot.core.errors import InputError

_EPOCH = date(1970, 1, 1).toordinal()
_ORDERS = ("day first", "month first")
_TIME = r"(?:[ T](\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?Z?)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[日.]?{_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}){_TIME}")
_MONTH = re.compile(r"(\d{4})-(0\d|1[0-2])")
_MONTH_NAMES = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_IN_WORDS = re.compile(r"(?:(\d\d?)\.?[ -])?([a-z]{3,9})\.?[ -](?:(\d\d?),? )?(\d{4})")


def day_numbers(text: str) -> dict[str, float]:
    """The date under each order of day and month that it could be using. Empty for no date."""
    if found := _YEAR_FIRST.fullmatch(text):
        readings = dict.fromkeys(_ORDERS, found.groups())
    elif found := _YEAR_LAST.fullmatch(text):
        first, mark, second, year, *clock = found.groups()
        readings = {"day first": (year, second, first, *clock)}
        if mark != ".":
            readings["month first"] = (year, first, second, *clock)
    elif found := _MONTH.fullmatch(text):
        readings = dict.fromkeys(_ORDERS, (*found.groups(), 1))
    elif found := _IN_WORDS.fullmatch(text.lower()):
        months = (n for n, name in enumerate(_MONTH_NAMES, 1) if name.startswith(found[2]))
        readings = dict.fromkeys(_ORDERS, (found[4], next(months, 0), found[1] or found[3] or 1))
    else:
        return {}
    days = {order: _days(*(float(part or 0) for part in own)) for order, own in readings.items()}
    return {order: value for order, value in days.items() if value is not None}


def _days(
    year: float, month: float, day: float, hour: float = 0, minute: float = 0, second: float = 0
) -> float | None:
    try:
        whole = date(int(year), int(month), int(day)).toordinal() - _EPOCH
    except ValueError:
        return None
    return whole + (hour + (minute + second / 60) / 60) / 24


def read_dates(texts: Sequence[str], place: Callable[[int], str]) -> list[float]:
    """A column of dates, which must itself show whether the day or the month comes first."""
    readings = [day_numbers(text) for text in texts]
    orders = [order for order in _ORDERS if all(order in each for each in readings)]
    for row, each in enumerate(readings):
        if len({each[order] for order in orders}) != 1:
            raise InputError(
                f"{place(row)}: {texts[row]!r} is ambiguous, since the column does not show "
                "whether the day or the month comes first. Write its dates as 2024-01-31."
            )
    return [each[orders[0]] for each in readings]
