"""Dates and times as people write them, read as the clock on the wall showed them."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surefoot.core.errors import InputError

Times = NDArray[np.datetime64]
# A date under each order that it could be using: day first, then month first. NaN where it is none.
Readings = tuple[float, float]

_NO_DATE: Readings = (np.nan, np.nan)
_DAY = 86_400_000_000  # In microseconds. A float holds whole ones until the year 2255.
_EPOCH, _SPREADSHEET_EPOCH = date(1970, 1, 1).toordinal(), date(1899, 12, 30).toordinal()
_SAMPLE = 20  # Labels that show whether a column is worth reading.

_CLOCK = re.compile(
    r",?[ t](\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?(?: ?([ap])m)?(?: ?(?:z|utc|[-+]\d\d(?::?\d\d)?))?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? ")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_PARTS = {
    "Y": r"(?P<year>\d{4})",
    "y": r"(?P<year>\d\d)",
    "m": r"(?P<month>\d\d?)",
    "M": r"(?P<month>\d\d)",
    "b": r"(?P<month>[a-z]{3,9})",
    "d": r"(?P<day>\d\d?)",
    "D": r"(?P<day>\d\d)",
    "H": r"(?P<hour>\d\d)",
    "V": r"(?P<week>\d\d?)",
    "q": r"(?P<quarter>[1-4])",
    "x": r"(?P<either>\d\d?)(?P<mark>[-/]) ?(?P<other>\d\d?)(?P=mark) ?",
}
# These are dates wherever they stand.
_PLAIN = (
    r"%Y[-/.年] ?%m[-/.月] ?%d[日.]?",
    r"%x%Y",
    r"%d\. ?%m\. ?%Y",
    r"%Y-%M",
    r"(?:%d\.?[ -])?%b\.?[ -]%Y",
    r"%b\.?[ -]%d,? %Y",
)
# These only among the labels of rows: elsewhere they may be versions, scores or ranges.
_LABELS = (
    r"%x%y",
    r"%d\.%m\.%y",
    r"%d[-/ ]%b[-/ ]%y",
    r"%d/%b/%Y",
    r"%Y %m %d",
    r"%Y-%M-%D[ t]%H",
    r"%m[-/ ]%Y",
    r"%Y(?:[-/ ]|[- ]?m)%m",
    r"%Y[- ]?w%V",
    r"%Y[- ]?q%q",
    r"q%q[- ]?%Y",
)
# And numbers only under a heading that says so. The first that fits is taken.
_NUMBERS = {
    "week": (r"%Y(?P<week>\d\d)",),
    "date|datum": (r"(?P<serial>[2-5]\d{4})",),
    "date|datum|day|week|month|year|time|period": (r"%Y(?:%M(?:%D%H?)?)?", r"%Y\.%m", r"%m\.%Y"),
}


def is_date(text: str) -> bool:
    """Whether a cell can be nothing but a date."""
    return not all(map(math.isnan, _readings(text, _PLAIN)))


def read_dates(texts: Sequence[str], place: Callable[[int], str]) -> list[float]:
    """As days since 1970. The column must itself show whether the day or the month comes first."""
    readings = np.array([_readings(text, _PLAIN) for text in texts]).T
    whole = readings[~np.isnan(readings).any(axis=1)]
    for row in np.flatnonzero((whole != whole[0]).any(axis=0)).tolist() if len(whole) else [0]:
        raise InputError(
            f"{place(row)}: {texts[row]!r} is ambiguous, since the column does not show "
            "whether the day or the month comes first. Write its dates as 2024-01-31."
        )
    return list((whole[0] / _DAY).tolist())


def times_of(labels: Any, heading: str = "") -> Times | None:
    """Of labels that are nearly all dates, with NaT for the others. None for any other labels."""
    labels = labels.to_timestamp() if hasattr(labels, "to_timestamp") else labels
    if getattr(labels, "tz", None) is not None:
        labels = labels.tz_localize(None)
    if (kind := np.asarray(labels[:1]).dtype.kind) == "f":
        return None
    if kind == "M":
        times = np.asarray(labels).astype("datetime64[us]")
    else:
        headed = (own for words, own in _NUMBERS.items() if re.search(words, heading.lower()))
        layouts = (*_PLAIN, *_LABELS, *(each for own in headed for each in own))
        sample = _times(labels[:: max(len(labels) // _SAMPLE, 1)], layouts)
        if 2 * np.isnat(sample).sum() > len(sample):
            return None
        times = _times(labels, layouts)
    return times if 4 * np.isnat(times).sum() <= len(times) else None


def _times(labels: Iterable[Any], layouts: tuple[str, ...]) -> Times:
    """Day first or month first: the wrong order reads fewer labels, or makes longer leaps."""

    def misfit(moments: NDArray[np.float64]) -> tuple[int, float]:
        known = moments[~np.isnan(moments)]
        return -len(known), np.abs(np.diff(known)).max(initial=0)

    day_first, month_first = np.array([_readings(str(each), layouts) for each in labels]).T
    return np.asarray(min(month_first, day_first, key=misfit).astype("datetime64[us]"))


def _readings(text: str, layouts: tuple[str, ...]) -> Readings:
    """In microseconds since 1970."""
    text, seconds = text.strip().lower(), 0.0
    if ":" in text and (clock := _CLOCK.search(text)):
        hour = int(clock[1]) % 12 + 12 * (clock[4] == "p") if clock[4] else int(clock[1])
        text, seconds = text[: clock.start()], 3600 * hour + 60 * int(clock[2])
        seconds += float(clock[3] or 0)
    (one, other), passed = _starts(text, layouts), round(1e6 * seconds)
    return (one + passed, other + passed) if passed <= _DAY else _NO_DATE


@lru_cache(maxsize=4096)
def _starts(text: str, layouts: tuple[str, ...]) -> Readings:
    text = _WEEKDAY.sub("", text)
    for pattern in _patterns(layouts):
        if found := pattern.fullmatch(text):
            parts = {name: part for name, part in found.groupdict().items() if part}
            if parts.pop("mark", None) is None:
                return (start := _start(**parts)), start
            one, other, year = parts["either"], parts["other"], parts["year"]
            return _start(year, other, one), _start(year, one, other)
    return _NO_DATE


@lru_cache
def _patterns(layouts: tuple[str, ...]) -> list[re.Pattern[str]]:
    spelt = (re.sub("%(.)", lambda code: f"(?:{_PARTS[code[1]]})", each) for each in layouts)
    return list(map(re.compile, spelt))


def _start(
    year: str = "",
    month: str = "1",
    day: str = "1",
    hour: str = "0",
    week: str = "",
    quarter: str = "",
    serial: str = "",
) -> float:
    """Years of two digits run from 1969 to 2068."""
    if serial:
        return (int(serial) + _SPREADSHEET_EPOCH - _EPOCH) * _DAY
    full = int(year) if len(year) == 4 else 1969 + (int(year) - 69) % 100
    if month.isalpha():
        month = next((str(n) for n, name in enumerate(_MONTHS, 1) if name.startswith(month)), "0")
    try:
        first = date(full, 3 * int(quarter) - 2 if quarter else int(month), int(day))
        first = date.fromisocalendar(full, int(week), 1) if week else first
    except ValueError:
        return np.nan
    hours = 24 * (first.toordinal() - _EPOCH) + int(hour)
    return hours * (_DAY / 24) if int(hour) <= 24 else np.nan
