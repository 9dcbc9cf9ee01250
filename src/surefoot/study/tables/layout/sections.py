"""Where the table ends: at a second table, or at the notes below it."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from surefoot.study.tables.cells import filled, folded, is_gap, tidy
from surefoot.study.tables.doubts import DoubtError, skip_or_keep
from surefoot.study.tables.grid import SAMPLE_ROWS, Grid, Row, cell_at, label_of
from surefoot.study.tables.measures import is_figure
from surefoot.study.tables.series import common_shape, is_dated, shape
from surefoot.study.tables.vocabulary import direction_of, is_unit

NOTE, SECOND = "a note", "a second table"
_MOST_TITLE_ROWS = 6
_MARKED = re.compile(r"^([*†‡#©¹²³※]|\(?\w\) |\[\d\]|https?://)|:( |$)|\uff1a")


class Aside(NamedTuple):
    """A row that is no entry. `cells` are what it says of each column, by position."""

    line: int
    role: str
    label: str
    cells: dict[int, object] = {}  # noqa: RUF012


def second_table(body: Grid, header: Sequence[Row], used: Collection[int]) -> int | None:
    """Where another table starts, with its title. It could be more of this one: then stop."""
    skipped = np.flatnonzero(np.diff(body.lines) > 1) + 1 if _has_gaps(body) else ()
    near = [*range(len(body))[:SAMPLE_ROWS], *range(len(body))[-SAMPLE_ROWS:]]
    for start in sorted({*map(int, skipped), *near} - {0}):
        if _has_figures(body.rows[start]) or not _has_figures(above := body.rows[start - 1]):
            continue
        apart = body.follows_gap(start)
        for index in range(start, min(start + _MOST_TITLE_ROWS, len(body) - 1)):
            row = body.rows[index]
            if body.source.keeps(body.lines[index]) or _has_figures(row):
                break
            repeated = repeats(row, header)
            apart = apart or body.follows_gap(index)
            if (repeated or (apart and _is_heading(row, above, used))) and _has_figures(
                body.rows[index + 1]
            ):
                _check_separate(body, header, start, index)
                return start
    return None


def _has_gaps(body: Grid) -> bool:
    return len(body) > 1 and body.lines[-1] - body.lines[0] >= len(body)


def _has_figures(row: Row) -> bool:
    """Beside its label, which may be a date or a number itself."""
    label = next((place for place, cell in enumerate(row) if tidy(cell)), 0)
    rest = row[label + 1 :]
    return any(map(is_figure, rest)) or (not any(map(tidy, rest)) and is_figure(row[label]))


def repeats(row: Row, header: Sequence[Row]) -> bool:
    """Whether the row is one of the header's over again."""
    own = [folded(row[place]) for place in filled(row)]
    for first in header:
        known = [folded(first[place]) for place in filled(first)]
        if own == known or (len(own) > 2 and own[1:] == known[-len(own) + 1 :]):
            return True
    return False


def _is_heading(row: Row, above: Row, used: Collection[int]) -> bool:
    places = [place for place in filled(row) if not is_gap(row[place])]
    cells = [row[place] for place in places[1:]]
    if not cells or all(direction_of(cell) or is_unit(cell) for cell in cells):
        return False
    figures = {place for place in filled(above) if is_figure(above[place])}
    return bool(figures & set(used or figures)) and len(set(map(folded, cells))) == len(cells)


def _check_separate(body: Grid, header: Sequence[Row], start: int, index: int) -> None:
    """Stop unless the table from `start`, with its header at `index`, is about something else."""
    row, titled = body.rows[index], index > start
    labels = [label_of(own) for own in body.rows[max(start - 5000, 0) : start]]
    label = label_of(body.rows[index + 1])
    coarser = label[0].isdigit() and all(
        own[0].isdigit() and len(own) > len(label) for own in labels
    )
    again = label in labels or label == label_of(body.rows[0])
    if repeats(row, header):
        separate = titled and (coarser or again)
    else:
        about_columns = any(folded(label) in map(folded, own) for own in header)
        reshaped = max(filled(row)) != max(filled(header[-1]))
        separate = titled or coarser or again or about_columns or reshaped
    if not separate:
        joined = skip_or_keep(body.source, *body.lines[start : index + 1])
        raise DoubtError(
            f"a second table seems to start at {body.where(start)}.",
            {
                "read the first alone": {"last": body.lines[start - 1]},
                "read both as one": next(iter(joined.values())),
            },
        )


def is_note(body: Grid, index: int, columns: Sequence[int], entries: Sequence[Row]) -> bool:
    """Whether a row at the foot of the table is a remark. `entries` are rows that are not."""
    row, label = body.rows[index], label_of(body.rows[index])
    labels = [label_of(own) for own in entries]
    series, places = common_shape(labels), filled(row)
    if series == shape(label) or any(is_gap(row[place]) for place in places):
        return False
    figures = sum(is_figure(cell_at(row, place)) for place in columns)
    marked = _MARKED.search(label) and not any(map(_MARKED.search, labels))
    if figures:
        return bool(marked) and figures < len(columns)
    if _shares_words(row, entries) or 2 * len(places) > len(filled(entries[0])) > len(columns) + 1:
        return bool(marked)
    long = len(label.split()) > max(2, *(len(own.split()) + 1 for own in labels))
    dated = series is not None and series.startswith("0") and len(places) == 1
    return bool(marked or long or dated or is_apart(body, index, columns))


def is_rule(row: Row) -> bool:
    """Whether the row is a line drawn with dashes or the like."""
    return all(
        re.fullmatch(r":?[-=_~*`]{3,}:?|:-+:?|-+:", tidy(row[place])) for place in filled(row)
    )


def _shares_words(row: Row, entries: Sequence[Row]) -> bool:
    return any(
        folded(row[place]) == folded(cell_at(own, place))
        for place in filled(row)[1:]
        for own in entries
    )


def is_apart(body: Grid, index: int, columns: Sequence[int]) -> bool:
    """Whether an empty row parts this one from the entries, in a table that is not all spaced."""
    if len(body) > 2 and all(map(body.follows_gap, range(1, min(len(body), 5)))):
        return False
    for above in range(index, max(index - SAMPLE_ROWS, 0), -1):
        if body.follows_gap(above):
            return True
        if is_full(body.rows[above - 1], columns):
            break
    return False


def is_full(row: Row, columns: Sequence[int]) -> bool:
    """Whether the row has figures in most columns of figures, or words in a table of words."""
    if not columns:
        return len(filled(row)) > 1
    return 2 * sum(is_figure(cell_at(row, place)) for place in columns) > len(columns)


def refuse_sections(body: Grid, columns: Sequence[int], labels: Sequence[str]) -> None:
    """A title or a row of years below an empty row may start data of another kind."""
    for index in map(int, np.flatnonzero(np.diff(body.lines) > 1) + 1 if _has_gaps(body) else ()):
        row, line = body.rows[index], body.lines[index]
        if not columns or body.source.keeps(line) or (tidy(row[0]) and any(map(tidy, row[1:]))):
            continue
        label, places = label_of(row), filled(row)
        title = not (is_figure(label) or is_gap(label) or shape(label) == common_shape(labels))
        years = places[0] > min(filled(body.rows[0])) and is_dated([row[p] for p in places], "year")
        if (years if len(places) > 1 else title) and is_apart(body, index, columns):
            raise DoubtError(
                f"{body.where(index)} seems to start another section, or a second table.",
                {"end the table above it": {"last": body.lines[index - 1]}}
                | dict(skip_or_keep(body.source, line)),
            )
