"""The dates and times in a column or an index, as the clock on the wall showed them."""

import re
import warnings
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.datetime64]
_DATE = re.compile(
    r"\d{4}[-/.]\d|\d[-/. ]+\w+[-/., ]+\d{2}|[A-Za-z]{3}\w*[-. ]+\d{1,2}\b.*\d{2}|\d{4}-?Q\d"
)
_ZONE = r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$"
# A bare number such as 2021 or 20210304 is a date only under such a heading.
_HEADING = re.compile(r"date|datum|day|month|year|time", re.IGNORECASE)
_BARE = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d"}
_SHORT_YEARS = [
    f"{a}{s}{b}{s}%y" for s in "/.-" for a, b in (("%d", "%m"), ("%m", "%d"), ("%d", "%b"))
]


def times_of(labels: Any, heading: str = "") -> Times | None:
    """None unless every label is a date."""
    first = next(iter(labels[:1]))
    text = str(first)
    bare = text.isdigit() and len(text) in _BARE and _HEADING.search(heading)
    typed = isinstance(first, date | np.datetime64) or hasattr(labels, "to_timestamp")
    if not (bare or typed or (not isinstance(first, tuple | float) and _DATE.search(text))):
        return None
    import pandas as pd

    index = labels.to_timestamp() if hasattr(labels, "to_timestamp") else pd.Index(labels)
    if isinstance(index, pd.DatetimeIndex):
        readings = [index.tz_localize(None)]
    else:
        texts = index.astype(str).str.replace(_ZONE, r"\1", regex=True)
        layouts = [_BARE[len(text)]] if bare else _layouts(texts[0])
        readings = [pd.to_datetime(texts, format=each, errors="coerce") for each in layouts]
    whole = [each.to_numpy("datetime64[us]") for each in readings if not each.hasnans]
    # Day first or month first: the wrong reading makes the longer leaps.
    return min(whole, key=_longest_leap, default=None)


def _layouts(text: str) -> list[str]:
    from pandas.tseries.api import guess_datetime_format

    if re.match(r"\d{4}-\d\d", text):
        return ["ISO8601"]
    if re.fullmatch(r"\d{4}-?Q\d", text):
        return ["mixed"]
    if short := re.fullmatch(r"\d\d?[-/.]\w{1,3}[-/.]\d\d( \d\d?:\d\d)?", text):
        return [each + (" %H:%M" if short[1] else "") for each in _SHORT_YEARS]
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(text, dayfirst=first) for first in (False, True)]
    return [each for each in dict.fromkeys(guesses) if each and "%Y" in each]


def _longest_leap(times: Times) -> int:
    return int(np.abs(np.diff(times.astype(np.int64))).max(initial=0))
