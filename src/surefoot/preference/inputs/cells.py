"""What a cell holds: a value, a range between two values, or nothing."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from surefoot.core.checks import match_key
from surefoot.core.errors import InputError
from surefoot.preference.inputs.checks import exact
from surefoot.preference.inputs.names import Names

# What people, spreadsheets and statistical programs put where a figure is missing.
GAP_MARKS = frozenset(
    {"", "-", "--", "\u2013", "\u2014", "?", "??", ".", "..", "...", "\u2026", ":"}
    | {"na", "n/a", "n.a.", "n.a", "#n/a", "<na>", "nan", "null", "n.d.", "k.a."}
    | {"missing", "unknown", "tbd", "tbc", "no data", "not available"}
)
_BETWEEN = re.compile(r"\.{2,3}|[-\u2010-\u2014\u2026\u2212~\u301c\uff5e]| to ")
NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
_LONGEST = 200


@dataclass(frozen=True)
class Gap:
    """An empty cell that knows its place in a file."""

    place: str


def is_empty(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or isinstance(cell, Gap) or cell != cell


def cell_ends(cell: Any, is_value: Callable[[str], bool]) -> tuple[Any, ...]:
    """Nothing for a gap, the two ends of a range as they are written, and otherwise the cell.

    `is_value` says whether a text is one value of the column, so `1e-3`, `-5` and a level called
    `so-so` or `none` stay whole. Text that is no value, range or gap comes back for the caller to
    refuse, as does text that parts into two values in more than one way.
    """
    if is_empty(cell):
        return ()
    if not isinstance(cell, str) or len(cell) > _LONGEST or is_value(cell.strip()):
        return (cell,)
    if match_key(cell) in GAP_MARKS:
        return ()
    cuts = ((cell[: m.start()].strip(), cell[m.end() :].strip()) for m in _BETWEEN.finditer(cell))
    readings = [ends for ends in cuts if all(ends) and all(map(is_value, ends))]
    return readings[0] if len(readings) == 1 else (cell,)


def read_interval(cell: Any, levels: Names | None) -> tuple[float, float]:
    """The least and the greatest number, or position among `levels`, of a cell; NaN for a gap."""
    if type(cell) is float and not levels and 1e-100 < abs(cell) < 1e100:
        return cell, cell
    read = levels.find if levels else _number
    ends = _given_ends(cell) or cell_ends(cell, partial(_is_value, levels))
    if not ends:
        return math.nan, math.nan
    low, high = read(ends[0]), read(ends[-1])
    if low > high and not levels:
        raise InputError(f"the range {cell!r} is empty. Write it with the lower end first.")
    return min(low, high), max(low, high)


def _given_ends(cell: Any) -> tuple[Any, ...]:
    """Of a pair, or of a pandas interval."""
    if isinstance(cell, tuple | list) and len(cell) == 2:
        return tuple(cell)
    return (cell.left, cell.right) if hasattr(cell, "left") and hasattr(cell, "right") else ()


def _is_value(levels: Names | None, text: str) -> bool:
    return text in levels if levels else bool(NUMBER.fullmatch(text))


def _number(cell: Any) -> float:
    try:
        worded = isinstance(cell, str) and not NUMBER.fullmatch(cell.strip())
        value = math.nan if worded else float(cell)
    except (TypeError, OverflowError):
        value = math.nan
    if not abs(value) < 1e100 or 0 < abs(value) < 1e-100:
        raise InputError(
            f"{cell!r} is not a number of ordinary size, nor a range such as 10..12. For words, "
            "give the criterion `levels`."
        )
    if isinstance(cell, int) and exact(value) != cell:
        raise InputError(f"{cell} has more digits than can be told apart. Subtract a constant.")
    return value
