"""The dates and times in a column or an index, as the clock on the wall showed them."""

import re
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.datetime64]
_ISO = re.compile(r"\d{4}-\d\d(-\d\d([ T].*)?)?")
_ZONE = r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$"
_CLOCK = re.compile(r" \d\d?:\d\d(:\d\d)?( ?[AP]M)?$", re.IGNORECASE)
_PARTING = r"[-/., ]+"
_QUARTER = r"^(?:(\d{4}) ?Q([1-4])|Q([1-4]) ?(\d{4}))$"
# By their digits (9) and words (a), once spaces part them.
_LAYOUTS = {
    r"9999 9+ 9+": ["%Y %m %d"],
    r"9+ 9+ 9999": ["%m %d %Y", "%d %m %Y"],
    r"9+ 9+ 99": ["%m %d %y", "%d %m %y"],
    r"9+ a 99+": ["%d %b %Y", "%d %B %Y", "%d %b %y"],
    r"a 9+ 9999": ["%b %d %Y", "%B %d %Y"],
    r"a 9+ a 9999": ["%a %d %b %Y", "%A %d %B %Y"],
    r"a 9999": ["%b %Y", "%B %Y"],
    r"9+ 9999": ["%m %Y"],
    r"9999 99?": ["%Y %m"],
    r"9999 ?a99": ["%YM%m", "%Y M%m", "%GW%V", "%G W%V"],
}
# A number such as 2021, 20210304 or 2021.03 is a date only under such a heading.
_HEADING = re.compile(r"date|datum|day|week|month|year|time|period", re.IGNORECASE)
_BARE = {"9" * 4: "%Y", "9" * 6: "%Y%m", "9" * 8: "%Y%m%d", "9" * 10: "%Y%m%d%H"}


def times_of(labels: Any, heading: str = "") -> Times | None:
    """None unless every label is a date."""
    first = next(iter(labels[:1]))
    typed = isinstance(first, date | np.datetime64) or hasattr(labels, "to_timestamp")
    layouts = [] if isinstance(first, tuple | float) else _layouts(str(first), heading)
    if not typed and not layouts:
        return None
    import pandas as pd

    index = labels.to_timestamp() if hasattr(labels, "to_timestamp") else pd.Index(labels)
    if isinstance(index, pd.DatetimeIndex):
        readings = [index.tz_localize(None)]
    else:
        texts = index.astype(str).str.replace(_ZONE, r"\1", regex=True)
        readings = [_read(texts, each) for each in layouts]
    whole = [each.to_numpy("datetime64[us]") for each in readings if not each.hasnans]
    # Day first or month first: the wrong reading makes the longer leaps.
    return min(whole, key=_longest_leap, default=None)


def _layouts(text: str, heading: str) -> list[str]:
    """The formats that a column could have, if it starts with this."""
    if _ISO.fullmatch(text):
        return ["ISO8601"]
    if re.fullmatch(r"[\d.]+", text) and text.count(".") < 2 and not _HEADING.search(heading):
        return []
    if re.fullmatch(r"[2-5]\d{4}", text) and re.search("date|datum", heading, re.IGNORECASE):
        return ["spreadsheet"]
    time = ""
    if clock := _CLOCK.search(text):
        time = f" %{'I' if clock[2] else 'H'}:%M{':%S' * bool(clock[1])}"
        time += clock[2][:-2] + "%p" if clock[2] else ""
    text = re.sub(_PARTING, " ", text[: clock.start()] if clock else text)
    if re.fullmatch(_QUARTER, text):
        return ["quarters"]
    shape = re.sub(r"\d", "9", re.sub(r"[A-Za-z]+", "a", text))
    found = [each for form, own in _LAYOUTS.items() if re.fullmatch(form, shape) for each in own]
    return [each + time for each in ([_BARE[shape]] if shape in _BARE else found)]


def _read(texts: Any, layout: str) -> Any:
    import pandas as pd

    if layout == "spreadsheet":
        days = pd.to_numeric(texts.where(texts.str.fullmatch(r"\d{5}")))
        return pd.to_datetime(days, unit="D", origin="1899-12-30")
    if layout != "ISO8601":
        texts = texts.str.replace(_PARTING, " ", regex=True)
    if layout == "quarters":
        texts = texts.str.replace(_QUARTER, _first_month, regex=True)
        layout = "%Y %m"
    if "%V" in layout:
        texts, layout = texts + " 1", layout + " %u"
    return pd.to_datetime(texts, format=layout, errors="coerce")


def _first_month(quarter: re.Match[str]) -> str:
    return f"{quarter[1] or quarter[4]} {3 * int(quarter[2] or quarter[3]) - 2}"


def _longest_leap(times: Times) -> int:
    return int(np.abs(np.diff(times.astype(np.int64))).max(initial=0))
