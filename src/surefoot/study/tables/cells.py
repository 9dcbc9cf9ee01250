"""What a cell says: a name, or a number as people type it."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, time
from functools import lru_cache

from surefoot.core.checks import INVISIBLE, match_key
from surefoot.core.errors import InputError
from surefoot.preference.inputs.cells import GAP_MARKS

# Typographic minus signs, and the full-width digits and signs of East Asian keyboards.
PLAIN_SIGNS = {0x2212: "-", 0x2013: "-"} | {0xFEE0 + code: chr(code) for code in range(0x24, 0x3B)}
MONEY = (
    r"[$€£¥￥₹₽₩₺₪₫฿₴₦₱元円]|(?:R|US|A|C|HK|NZ)\$|zł|Kč|Ft|kr|Rp|Rs"
    "|CHF|EUR|USD|GBP|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|CZK|IDR|MXN|RUB|TRY|ZAR|HUF|RON"
)
_LONGEST = 400
_UNIT = f"{MONEY}|%"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_UNIT})? ?(?P<inner>-?)"
    rf"(?P<digits>[\d.,][\d.,'\u2019 ]*?)(?P<power>[eE][-+]?\d+)? ?(?P<after>{_UNIT})?"
)
_SPELLINGS = {
    mark: re.compile(
        rf"(?=.?\d)(\d*|[1-9]\d{{0,2}}([{other}'\u2019 ]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}})"
        rf"([{mark}]\d*)?"
    )
    for mark, other in (".,", ",.")
}


class Uncomputed:
    """Stands for a workbook's formula whose value the file does not hold."""

    FAULT = (
        "this formula has never been computed. Open the workbook in Excel or LibreOffice, "
        "recalculate it, and save it."
    )

    def __str__(self) -> str:
        return "=…"


def tidy(cell: object) -> str:
    """A cell as text, without stray spaces. A workbook's 7.0 is the name `7`."""
    if type(cell) is str and cell.isascii() and "\0" not in cell:
        return " ".join(cell.split())
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(cell).removesuffix(".0")
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    text = "" if cell is None else str(cell).translate(INVISIBLE)
    return " ".join(unicodedata.normalize("NFC", text).split())


def folded(cell: object) -> str:
    """The form in which two spellings of one cell are equal."""
    return match_key(tidy(cell))


def is_gap(cell: object) -> bool:
    """Whether the cell is empty, or says that its figure is missing."""
    return not tidy(cell)[-1:].isdigit() and folded(cell) in GAP_MARKS


def is_error(cell: object) -> bool:
    """Whether the cell is a spreadsheet's error, such as `#DIV/0!`."""
    return bool(re.fullmatch(r"#(N/A|[A-Z/0]+[!?])|Err:\d+", tidy(cell)))


def filled(row: Sequence[object]) -> list[int]:
    """The positions of the cells that hold something."""
    return [place for place, cell in enumerate(row) if tidy(cell)]


class Amount:
    """A typed number, with its value under each decimal mark that it could be using."""

    def __init__(self, cell: object) -> None:
        self.values: Mapping[str, float]
        if isinstance(cell, int | float) and not isinstance(cell, bool):
            self.values = dict.fromkeys(".,", float(cell)) if math.isfinite(cell) else {}
            self.unit = self.digits = ""
        else:
            self.values, self.unit, self.digits = _typed(tidy(cell)[:_LONGEST])

    @property
    def doubtful(self) -> bool:
        """Like `1,234`, whose value depends on the decimal mark."""
        return len(set(self.values.values())) > 1


@lru_cache(maxsize=8192)
def _typed(text: str) -> tuple[Mapping[str, float], str, str]:
    """An amount's values, unit and digits. Working out a layout asks about each cell many times."""
    text = text.translate(PLAIN_SIGNS)
    found = None
    if len(text) < _LONGEST:
        found = _AMOUNT.fullmatch(f"-{text[1:-1]}" if text[:1] + text[-1:] == "()" else text)
    if not found or (found["sign"] and found["inner"]):
        return {}, "", ""
    unit, digits, values = found["before"] or found["after"] or "", found["digits"], {}
    power = int((found["power"] or "e0")[1:]) - (2 if unit == "%" else 0)
    for mark, spelling in _SPELLINGS.items():
        if spelling.fullmatch(digits) and digits.count(mark) < 2:
            plain = re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".")
            values[mark] = float(f"{found['sign']}{found['inner']}{plain}e{power}")
    return {mark: own for mark, own in values.items() if math.isfinite(own)}, unit, digits


def decimal_mark(amounts: Iterable[Amount]) -> str | None:
    """The decimal mark, where the amounts show one and only one."""
    marks = {mark for amount in amounts if len(amount.values) == 1 for mark in amount.values}
    return marks.pop() if len(marks) == 1 else None


def seems_grouped(amounts: Sequence[Amount]) -> bool:
    """Whether a column has the likes of `1.200` beside `950`."""
    whole = (each.values.get(".", 0.0) for each in amounts if not each.doubtful)
    return any(each.doubtful for each in amounts) and any(abs(value) >= 100 for value in whole)


def read_amounts(
    cells: Sequence[object], stated: str | None, likely: str | None, place: Callable[[int], str]
) -> list[float]:
    """A column's numbers, given the decimal mark that the study states or the file suggests."""
    amounts = [Amount(cell) for cell in cells]
    mark = stated or _settled_mark(amounts, likely)
    for row, amount in enumerate(amounts):
        if not amount.values or (stated and stated not in amount.values):
            raise InputError(f"{place(row)}: {_not_a_number(tidy(cells[row]), amount, stated)}")
        if amount.doubtful and not mark:
            dot, comma = (tidy(amount.values[each]) for each in ".,")
            raise InputError(
                f"{place(row)}: {tidy(cells[row])!r} is ambiguous. Beside the file's name in the "
                f'study, write decimal = "." to read it as {dot}, or decimal = "," for {comma}.'
            )
    _check_units(cells, amounts, place)
    return [
        amount.values.get(mark or ".", next(iter(amount.values.values()))) for amount in amounts
    ]


def _settled_mark(amounts: Sequence[Amount], likely: str | None) -> str | None:
    mark = decimal_mark(amounts) or likely
    if mark is None:
        return None
    # A lone `1,234` among 0.5 and 2.75 is as likely a slip of the hand as a thousand.
    grouped = [amount for amount in amounts if {".": ",", ",": "."}[mark] in amount.digits]
    if any(mark not in amount.values for amount in grouped):
        return None
    return None if len(grouped) == 1 and grouped[0].doubtful else mark


def _not_a_number(text: str, amount: Amount, stated: str | None) -> str:
    if amount.values:
        return f'{text!r} does not fit decimal = "{stated}". Correct the cell or the study.'
    return f"{text!r:.60} is not a number. Put a number there, or remove the row."


def _check_units(
    cells: Sequence[object], amounts: Sequence[Amount], place: Callable[[int], str]
) -> None:
    """5% beside 7 could mean anything, and so could $5 beside €7."""
    units = {amount.unit for amount in amounts}
    first: int | None = None
    for row, amount in enumerate(amounts):
        if amount.unit or ("%" in units and any(amount.values.values())):
            first = row if first is None else first
            if amount.unit != amounts[first].unit:
                raise InputError(
                    f"{place(row)}: {tidy(cells[row])!r} is not in the same unit as "
                    f"{tidy(cells[first])!r} above it. Write the whole column in one unit."
                )
