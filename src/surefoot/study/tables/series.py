"""Columns that only tell rows apart: row numbers, ranks, dates, weeks and hours."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from surefoot.core.dates import is_date
from surefoot.study.tables.cells import tidy
from surefoot.study.tables.vocabulary import CALENDAR, DATE_PART, IDENTIFIER, words_of

_YEAR = r"(?:18|19|20|21)\d\d"
_MONTH = "(?:0[1-9]|1[0-2])"
COMPACT_DATE = re.compile(
    rf"{_YEAR}{_MONTH}(?:(?:0[1-9]|[12]\d|3[01])(?:[0-2]\d(?:[0-5]\d){{0,2}})?)?"
)
_QUALIFIERS = ("of", "iso", "calendar", "fiscal")
_PERIOD = re.compile(
    rf"{_YEAR}[-/. ]?[wqmh]\d\d?|(?:w|wk|week|kw|cw|q)[ .]?\d\d?(?:[-/ ]\d{{2,4}})?"
    r"|\d\d?[-/.]\d\d?[-/.]\d\d(?: .*)?|\d{4}-\d\d-\d\d[t ].*"
    rf"|\d\d?/{_YEAR}|{_YEAR}/\d\d"
)


def counts_rows(cells: Sequence[object]) -> bool:
    """Whether the cells go 1, 2, 3 or 0, 1, 2, with any ties as in a league table."""
    ranks = [re.fullmatch(r"[=#T]?(\d{1,9})[.=)]?", tidy(cell)) for cell in cells]
    numbers = [int(rank[1]) for rank in ranks if rank]
    if len(numbers) < len(cells) or not numbers or numbers[0] > 1:
        return False
    steps = enumerate(pairwise(numbers), 1)
    varied = 2 * len(set(numbers)) > len(numbers)
    return varied and all(b in (a, a + 1, numbers[0] + place) for place, (a, b) in steps)


def _heading_words(heading: str) -> list[str]:
    return words_of(re.sub("(?<=[a-z])(?=[A-Z])", " ", heading))


def names_a_date(heading: str) -> bool:
    """Whether the heading, such as `Date`, `Week no.` or `day_of_year`, says nothing else."""
    words = [
        w for w in _heading_words(heading) if w not in _QUALIFIERS and not IDENTIFIER.fullmatch(w)
    ]
    numbered = any(map(str.isdigit, heading))  # `hour 1` is a quantity in that hour.
    return bool(words) and all(map(DATE_PART.fullmatch, words)) and not numbered


def is_dated(cells: Sequence[object], heading: str = "") -> bool:
    """Whether the cells are dates, times, years or weeks, whatever they look like as numbers."""
    texts = [text.removesuffix(".0") for text in map(tidy, cells) if text]
    if not texts:
        return False
    if all(is_date(t) or COMPACT_DATE.fullmatch(t) or _PERIOD.fullmatch(t.lower())
           for t in texts):  # fmt: skip
        return True
    if all(re.fullmatch(r"\d\d?:\d\d(:\d\d)?", text) for text in texts):
        # Times of day come in even steps, and durations do not.
        return _even([60 * int(text.split(":")[0]) + int(text.split(":")[1]) for text in texts])
    words = _heading_words(heading)
    called = len(words) <= 3 and any(CALENDAR.fullmatch(w) or DATE_PART.fullmatch(w) for w in words)
    if all(re.fullmatch(rf"{_YEAR}[.,]\d{{1,4}}", text) for text in texts):
        return texts == sorted(texts) and (called or len(texts) > 5)
    if not all(re.fullmatch(r"\d{1,13}", text) for text in texts):
        return False
    numbers = [int(text) for text in texts]
    ordered = numbers in (sorted(numbers), sorted(numbers, reverse=True))
    years = all(re.fullmatch(_YEAR, text) for text in texts)
    # `Day` may also head the load by day, beside `Night`, so the numbers must fit a calendar.
    if names_a_date(heading) and (max(numbers) <= 53 or years or min(numbers) > 20_000):
        return True
    if words[-1:] == ["date"] and "to" not in words and min(numbers) > 20_000:
        return True  # A spreadsheet's day numbers.
    if called and (runs_on(numbers) or (ordered and len(words) == 1 and _even(numbers))):
        return True
    weeks = all(re.fullmatch(rf"{_YEAR}[0-5]\d", text) for text in texts)
    seconds = all(re.fullmatch(r"1\d{9}(000)?", text) for text in texts) and _even(numbers)
    counted = [52 * (number // 100) + number % 100 for number in numbers] if weeks else numbers
    return ordered and len(numbers) > 2 and (seconds or ((weeks or years) and runs_on(counted)))


def runs_on(numbers: Sequence[int]) -> bool:
    """Whether whole numbers count up or down by one, as weeks do: with repeats, skips and wraps."""
    steps = [b - a for a, b in pairwise(numbers) if a != b]
    if 2 * steps.count(-1) > len(steps):
        steps = [-step for step in steps]
    back = [step for step in steps if step < 0]
    wraps = all(step < -2 for step in back) and 3 * len(back) <= len(steps)
    return wraps and 2 * steps.count(1) > len(steps)


def _even(numbers: Sequence[int]) -> bool:
    steps = Counter(b - a for a, b in pairwise(numbers) if a != b)
    return bool(steps) and 2 * max(steps.values()) > steps.total()


def labels_rows(cells: Sequence[object], heading: str = "") -> bool:
    """Whether a table's first column labels its rows, although it may hold numbers."""
    texts = list(map(tidy, cells))
    if counts_rows(texts) or is_dated(texts, heading):
        return True
    whole = len(texts) > 2 and all(re.fullmatch(r"\d{1,13}", text) for text in texts)
    return whole and runs_on([int(text) for text in texts])


def shape(label: str) -> str:
    """What `A1` and `A12`, `Van 3` and `Van 4`, `B` and `C`, or two dates have in common."""
    if lettered := re.fullmatch(r"(.*[ _-])?[A-Z]", label):
        return f"{lettered[1] or ''}\0"
    return "\1" if re.fullmatch("[a-z]", label) else re.sub(r"\d+", "0", label)


def common_shape(labels: Sequence[str]) -> str | None:
    """The shape of all the labels, where they are a series."""
    shapes = set(map(shape, labels))
    return shapes.pop() if len(shapes) == 1 and len(set(labels)) > 1 else None


def usual_shape(labels: Sequence[str]) -> str | None:
    """That of more than half of them, since a few rows may be no entries."""
    [(usual, count)] = Counter(map(shape, labels)).most_common(1)
    return usual if 2 * count > len(labels) and len(set(labels)) > 1 else None
