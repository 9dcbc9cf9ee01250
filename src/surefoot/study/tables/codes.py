"""Numbers that are no quantities: -9999 for a missing figure, and 20240131 for a date."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.blocks import counted, listed
from surefoot.study.keys import TableSource
from surefoot.study.tables.cells import Amount, tidy
from surefoot.study.tables.doubts import DoubtError
from surefoot.study.tables.grid import SAMPLE_ROWS
from surefoot.study.tables.series import COMPACT_DATE, names_a_date

# Runs of one digit, and the fill values of 16-bit integers, of NetCDF and of well logs.
_CODES = r"99+(\.9+)?|9{3,}[78]|(?P<digit>[1-8])(?P=digit){3,}|32767|1e\+[23]\d"
_NEGATIVE = re.compile(rf"-({_CODES}|9\.99+|999\.25|32768)")
_POSITIVE = re.compile(rf"{_CODES}|65535|9\.96921e\+36")
_MOST_CODES = 3


class Code(NamedTuple):
    column: int
    value: float
    rows: Sequence[int]


def as_written(value: float) -> float:
    """A 32-bit -99.99 is -99.98999786."""
    return float(f"{value:.7g}") if abs(value) >= 1e15 or value % 1 else value


def blank_codes(values: Floats, source: TableSource) -> None:
    """Put NaN in place of the codes that the study declares."""
    codes = [value for code in source.missing_codes or () for value in Amount(code).values.values()]
    if codes:
        with np.errstate(over="ignore"):
            values[np.isin(values, [*codes, *np.array(codes, np.float32).tolist()])] = np.nan


def check_codes(
    values: Floats,
    names: Sequence[str],
    source: TableSource,
    lines: Sequence[int],
    scenarios: bool,
    earlier: int = 0,
) -> list[str]:
    """Stop at a repeated code, unless the study has spoken of codes. A lone one gives a warning.

    `earlier` counts those in other parts of the same data.
    """
    if source.missing_codes == () or not values.size:
        return []
    found = list(likely_codes(values, prices=not scenarios))
    numbers = sorted({code.value for code in found})
    words = listed([tidy(number) for number in numbers])
    columns = listed([repr(name) for name in dict.fromkeys(names[c.column] for c in found)])
    cells = sum(len(code.rows) for code in found)
    if not cells:
        return []
    first = lines[min(code.rows[0] for code in found)]
    cause = (
        f"{words} stands in {counted(cells, 'cell')} of {columns}, from row {first}, far from the "
        "other figures. It looks like a code for missing data."
    )
    declared = [*(source.missing_codes or ()), *(int(n) if n % 1 == 0 else n for n in numbers)]
    warns = cells + earlier == 1 or bool(source.missing_codes)
    doubt = DoubtError(
        cause if warns else f"{source.file}: {cause}",
        {
            "read such cells as gaps": {"missing_codes": declared},
            "read them as data": {"missing_codes": []},
        },
    )
    if warns:
        return [str(doubt)]
    raise doubt


def refuse_dates(values: Floats, names: Sequence[str], source: TableSource) -> None:
    """Stop at scenario data such as 20240131, or 202401 under a heading such as Month."""
    if len(values) < 3 or source.keep == "all":
        return
    for column in np.flatnonzero((values[0] > 180_000) & (values[0] % 1 == 0)).tolist():
        name, own = names[column], values[:SAMPLE_ROWS, column]
        texts = [tidy(value) for value in own[~np.isnan(own)].tolist()]
        if all(map(COMPACT_DATE.fullmatch, texts)) and (own[0] > 1e7 or names_a_date(name)):
            raise DoubtError(
                f"{source.file}: {name!r} holds dates, such as {texts[0]}, which label the "
                "scenarios. Leave it out of the data, unless these are quantities.",
                {"read them as data": {"keep": "all"}},
            )


def likely_codes(values: Floats, prices: bool) -> Iterator[Code]:
    """Extreme values that look like codes and lie far from the rest of their column.

    Among `prices`, 999 is an ordinary figure.
    """
    extremes = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    for column, ends in enumerate(zip(*extremes, strict=True)):
        if not any(_looks_like_code(end, prices) for end in ends):
            continue
        own = values[:, column]
        rest, suspects = own[~np.isnan(own)], list[float]()
        while len(rest) and len(suspects) < _MOST_CODES:
            found = [end for end in {rest.min(), rest.max()} if _looks_like_code(end, prices)]
            if not found:
                break
            suspects += found
            rest = rest[~np.isin(rest, found)]
        for value in suspects:
            if _is_far(value, rest):
                yield Code(column, as_written(float(value)), np.flatnonzero(own == value).tolist())


def _looks_like_code(value: float, prices: bool) -> bool:
    if not np.isfinite(value):
        return False
    text = repr(as_written(float(value))).removesuffix(".0")
    if value < 0:
        return bool(_NEGATIVE.fullmatch(text))
    return bool(_POSITIVE.fullmatch(text)) and not (prices and value < 9999)


@np.errstate(over="ignore")
def _is_far(value: float, rest: Floats) -> bool:
    if not len(rest):
        return value <= -99.9
    nearest = rest.min() if value < 0 else rest.max()
    if value > 0:
        return bool(
            value > (10 if value < 99.5 else 3) * max(nearest, 0) and value > 3 * np.ptp(rest)
        )
    # No figure is negative, or the code is further out than the column's own spread explains.
    return bool(nearest >= 0 or (value < 1.25 * nearest and nearest - value > 3 * rest.std()))
