"""Pass-or-fail rules on single columns, such as `price <= 25000`."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from surefoot.core.checks import match_key
from surefoot.core.errors import InputError, check_limit, located
from surefoot.preference.inputs.cells import NUMBER, cell_ends, read_interval
from surefoot.preference.inputs.criteria import worded
from surefoot.preference.inputs.names import Names, as_name

MOST_REQUIREMENTS = 1_000
_SIGNS = {"==": "=", "\u2265": ">=", "\u2264": "<=", "\u2260": "!=", "<>": "!="}
_FORMS = [
    re.compile(rf'({name})\s*({sign})\s*(".*"|[^<>=]+)')
    for name in ('".*"', ".*?")
    for sign in ("[<>=!]=|<>|[<>=\u2265\u2264\u2260]", r"(?<=\s)in(?=\s)")
]
_SAME = {"true": "yes", "false": "no"}


class Verdict(NamedTuple):
    """`passes` is None where a range or a gap leaves it open. `figure` is the cell, in words."""

    passes: bool | None
    figure: str | None


class Requirement(NamedTuple):
    text: str
    column: str
    sign: str
    limit: str
    given: tuple[float, float] | None = None

    @property
    def numeric(self) -> bool:
        """Whether the column must hold numbers, unless it is a criterion with levels."""
        return self.sign not in ("=", "!=") or _is_number(self.limit) or bool(self.given)

    def limits(self, levels: Names | None) -> tuple[float, float]:
        """Numbers, or positions among the levels; they differ only for `in`."""
        if self.given:
            return self.given
        is_value = levels.__contains__ if levels else _is_number
        ends = cell_ends(self.limit, is_value) if self.sign == "in" else ()
        ends = ends or (self.limit,)
        if ends[-1].endswith("%") and not levels:
            ends = tuple(end.removesuffix("%") + "%" for end in ends)
        low, high = (levels.find(end) if levels else _number(end) for end in (ends[0], ends[-1]))
        if low > high:
            raise InputError("This range is empty. Write it with the lower end first.")
        return low, high

    def on_word(self, cell: Any) -> Verdict:
        wanted = _word(self.limit)
        if not cell_ends(cell, lambda text: _word(text) == wanted):
            return Verdict(None, None)
        return Verdict((_word(cell) == wanted) == (self.sign == "="), as_name(cell))

    def on_interval(self, cell: Any, levels: Names | None, limits: tuple[float, float]) -> Verdict:
        (low, high), (least, most) = read_interval(cell, levels), limits
        if math.isnan(low):
            return Verdict(None, None)
        inside, apart = least <= low and high <= most, high < least or most < low
        always, never = {
            "<": (high < most, low >= most),
            "<=": (high <= most, low > most),
            ">": (low > least, high <= least),
            ">=": (low >= least, high < least),
            "!=": (apart, inside),
        }.get(self.sign, (inside, apart))
        return Verdict(always if always or never else None, worded(low, high, levels))


class Converted(str):
    """A requirement whose limits a file's reader has put in the units of its column."""

    rule: Requirement

    @classmethod
    def of(cls, rule: Requirement, low: float, high: float) -> "Converted":
        text = cls(rule.text)
        text.rule = rule._replace(given=(float(low), float(high)))
        return text


def is_plain(limit: str) -> bool:
    """Whether it is numbers or percentages alone."""
    return all(map(_is_number, cell_ends(limit, _is_number) or (limit,)))


def read_requirements(texts: Iterable[object]) -> list[Requirement]:
    texts, found = list(texts), []
    check_limit("requirements", len(texts), MOST_REQUIREMENTS)
    for text in texts:
        if isinstance(text, Converted):
            found.append(text.rule)
            continue
        with located(f"require: {text!r:.120}"):
            if not isinstance(text, str) or len(text) > 1_000 or not (parts := _parts(text)):
                raise InputError(
                    "A requirement sets one limit on one column, such as 'price <= 25000', "
                    "'seats in 4..7' or 'certified = yes'."
                )
            name, sign, limit = parts
            found.append(
                Requirement(text, _unquoted(name), _SIGNS.get(sign, sign), _unquoted(limit))
            )
    return list(dict.fromkeys(found))


def _parts(text: str) -> tuple[str, ...] | None:
    matches = (form.fullmatch(" ".join(text.split())) for form in _FORMS)
    return next((found.groups() for found in matches if found and found[1].strip()), None)


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1].replace('""', '"') if text.startswith('"') and text.endswith('"') else text


def _word(cell: Any) -> str:
    word = match_key(as_name(cell))
    return _SAME.get(word, word)


def _is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(text.removesuffix("%").strip()))


def _number(text: str) -> float:
    if _word(text) in ("yes", "no"):
        return float(_word(text) == "yes")
    if not _is_number(text):
        raise InputError(
            f"{text!r} is not a plain number. Write it as 25000, 0.5 or 50%, without separators "
            "or units. To put words in order, make the column a criterion with `levels`."
        )
    return float(Decimal(text.removesuffix("%").strip()).scaleb(-2 * text.endswith("%")))
