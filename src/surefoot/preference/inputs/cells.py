"""What a cell holds: a value, a range between two values, or nothing."""

import re
from collections.abc import Callable
from typing import Any

from surefoot.core.checks import match_key

# What people, spreadsheets and statistical programs put where a figure is missing.
GAP_MARKS = frozenset(
    {"", "-", "--", "\u2013", "\u2014", "?", "??", ".", "..", "...", "\u2026", ":"}
    | {"na", "n/a", "n.a.", "n.a", "#n/a", "<na>", "nan", "null", "none", "n.d.", "k.a."}
    | {"missing", "unknown", "tbd", "tbc", "no data", "not available"}
)
_BETWEEN = re.compile(r"\.{2,3}|[-\u2010-\u2014\u2026\u2212~\u301c\uff5e]| to ")
_LONGEST = 200


def is_empty(cell: Any) -> bool:
    return cell is None or cell != cell or (isinstance(cell, str) and not cell.strip())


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
