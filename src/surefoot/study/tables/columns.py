"""What each column of a table could be in a study, and what the file itself says about it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from surefoot.core.errors import InputError
from surefoot.study.tables.cells import Amount, Uncomputed, folded, is_gap, tidy
from surefoot.study.tables.doubts import DoubtError
from surefoot.study.tables.measures import DATE, YES_NO, measure
from surefoot.study.tables.series import counts_rows, is_dated, labels_rows
from surefoot.study.tables.table import Table
from surefoot.study.tables.vocabulary import (
    DATE_CODE,
    IDENTIFIER,
    direction_in_row,
    direction_of,
    may_be_minutes,
    may_be_statistic,
    named_role,
    plain,
    signs_are_usual,
    tagged_directions,
    words_of,
    yes_or_no,
)

MOST_LEVELS = 12
_LOOKED_AT = 500
_LONGEST_LEVEL = 40
# What becomes of a data frame's index in a file.
_INDEX = re.compile(r"column 1|Unnamed: 0|__index_level_\d+__")


@dataclass(frozen=True)
class Column:
    """`direction` is one that the file states, at `source`. `words` are in the file's order.

    `note` says how the column is read where that is not obvious, or why it is unusable.
    """

    name: str
    kind: Literal["numbers", "words", "unusable"]
    direction: str | None = None
    source: str = ""
    words: tuple[str, ...] = ()
    note: str = ""

    @property
    def faulty(self) -> bool:
        """Whether it is a column of numbers with a cell to correct."""
        return self.note.startswith("correct ")


def survey(table: Table, criteria: Collection[str] = ()) -> list[Column]:
    """Each column but that of the alternatives' names. Known `criteria` are no mere labels."""
    stated, columns = stated_directions(table), []
    for place, name in enumerate(table.columns):
        cells = table.cells(place, _LOOKED_AT)
        if (place == table.id_column and not table.scenarios) or (
            name.startswith("column ") and not any(map(tidy, table.cells(place)))
        ):
            continue
        given = [cell for cell in cells if not is_gap(cell)]
        kind, note = _kind(table, place, given, name in criteria)
        words = distinct_words(table, place) if kind != "numbers" else ()
        way, source = stated.get(place, (None, ""))
        columns.append(Column(name, kind, way if kind == "numbers" else None, source, words, note))
    return columns


def _mostly_figures(cells: list[object]) -> bool:
    found = [measure(cell) for cell in cells if not isinstance(cell, Uncomputed)]
    figures = [own for own in found if own is not None and (own.unit != YES_NO or all(found))]
    return bool(cells) and 2 * len(figures) >= len(found)


def distinct_words(table: Table, place: int) -> tuple[str, ...]:
    """A word such as `none` may be a level, so only empty cells and marks are left out."""
    cells = map(tidy, table.cells(place, 20 * _LOOKED_AT))
    words = (end.strip() for cell in cells for end in re.split(r"(?<=\w) ?\.\. ?(?=\w)", cell))
    levels = (word for word in words if not is_gap(word) or folded(word) == "none")
    return tuple({folded(word): word for word in levels}.values())


def _kind(
    table: Table, place: int, cells: list[object], wanted: bool
) -> tuple[Literal["numbers", "words", "unusable"], str]:
    name = table.columns[place]
    if table.columns.count(name) > 1:
        return "unusable", "another column has the same name"
    if not cells and not any(not is_gap(cell) for cell in table.cells(place)):
        return "unusable", "it is empty"
    if not wanted and _labels(table, place, cells):
        return "unusable", "it only labels or numbers the rows"
    if _mostly_figures(cells) or not cells:
        return _kind_of_figures(table, place, cells)
    words = distinct_words(table, place)
    if table.scenarios:
        return "unusable", "it holds text"
    if len(words) == 1:
        return "unusable", "it is the same in every row"
    varied = len(words) > MOST_LEVELS or len(words) == len(cells) > 6
    if varied or max(map(len, words)) > _LONGEST_LEVEL:
        return "unusable", "it holds text"
    return "words", ""


def _labels(table: Table, place: int, cells: list[object]) -> bool:
    name, alone = table.columns[place], len(table.columns) == table.first + 1
    if alone or any(isinstance(cell, Uncomputed) for cell in cells):
        return False
    called = all(map(IDENTIFIER.fullmatch, plain(name).replace(".", " ").split()))
    called |= bool(_INDEX.fullmatch(name)) and all(tidy(cell).isdigit() for cell in cells)
    unique = called and len(set(map(tidy, cells))) == len(cells)
    if not table.scenarios:
        return unique or (place == table.first and len(cells) > 1 and counts_rows(cells))
    if place == table.id_column and table.source.id:
        return True
    near = (words_of(own)[:1] for own in table.columns[max(place - 1, 0) : place + 2])
    codes = [word for words in near for word in words if DATE_CODE.fullmatch(word)]
    coded = len(codes) > 1 and "".join(words_of(name)[:1]) in codes
    whole = all(tidy(cell).isdigit() for cell in cells)
    if whole and (coded or words_of(name)[-1:] == ["id"]):
        return True
    first = place == table.first and labels_rows(cells, name)
    return unique or first or is_dated(cells, name) or (len(cells) > 9 and counts_rows(cells))


def _kind_of_figures(
    table: Table, place: int, cells: list[object]
) -> tuple[Literal["numbers", "unusable"], str]:
    """A column of plain numbers with a slip is still one: a run names the cell."""
    name = table.columns[place]
    if "sheet" in table.reading:
        table.computed(place)
    try:
        table.lower_ends([place])
    except DoubtError:
        raise
    except InputError as error:
        fault = str(error).removeprefix(f"{table.source.file}, ")
        if 2 * sum(bool(Amount(cell).values) for cell in cells) >= len(cells):
            return "numbers", f"correct {fault}"
        return "unusable", fault.replace(f", column {name!r}", "").rstrip(".")
    if (found := table.figures.get(place)) is None:
        return "numbers", ""
    ranges = bool((found.low < found.high).any())
    if table.scenarios and (ranges or found.unit in (DATE, YES_NO)):
        return "unusable", f"it holds {'ranges' if ranges else 'no quantities'}"
    notes = [found.note or (f"in {found.unit}" if found.unit else "").replace("in out", "out")]
    return "numbers", ", ".join(filter(None, [*notes, "with ranges" * ranges]))


def stated_directions(table: Table) -> dict[int, tuple[str | None, str]]:
    """The direction that the file gives each column, and where. None where it gives two."""
    tags = [] if table.source.tags is False else tagged_directions(table.columns)
    stated: dict[int, tuple[str | None, str]] = {
        place: (way, "its heading") for place, way in enumerate(tags) if way
    }
    for row in (own for own in table.aside if own.role == "directions"):
        for place, way in _row_directions(table, row.label, row.cells).items():
            other, source = stated.get(place, (way, ""))
            where = f"{table.noun} {row.line}"
            stated[place] = (way, where) if other == way else (None, f"{source} and {where} differ")
    return stated


def _row_directions(table: Table, label: str, cells: Mapping[int, object]) -> dict[int, str]:
    """1 and 0 mean opposite things in different programs, and `min` alone may be minutes."""
    cells = {place: cell for place, cell in cells.items() if place < len(table.columns)}
    signs = {place: Amount(cell).values.get(".") for place, cell in cells.items()}
    if given := set(signs.values()) - {None}:
        usual = -1 in given and given <= {1, -1} and signs_are_usual(label)
        ways = {1.0: "max", -1.0: "min"} if usual else {}
        return {place: ways[sign] for place, sign in signs.items() if sign in ways}
    answers = {place: yes_or_no(cell) for place, cell in cells.items()}
    if None not in answers.values():
        asked = direction_of(label.rstrip("?"))
        other = {"min": "max", "max": "min"}.get(asked or "", "")
        return {place: asked if yes else other for place, yes in answers.items() if asked}
    minutes = all(may_be_minutes(cell, table.columns[place]) for place, cell in cells.items())
    if minutes and named_role(label)[0] != "directions":
        return {}
    words = {place: way for place, cell in cells.items() if (way := direction_in_row(cell, label))}
    # Beside words, a dash says that the column has no direction.
    dashes = {place for place in words if is_gap(cells[place])}
    signed = all(plain(cells[place]) in "+-" for place in words)
    return {place: way for place, way in words.items() if signed or place not in dashes}


def check_directions(table: Table, criteria: Mapping[str, object]) -> None:
    """Stop where the study goes against the file. A tag that may be a statistic only warns."""
    stated = stated_directions(table)
    both_tags = {("min", "its heading"), ("max", "its heading")} <= set(stated.values())
    for name, keys in criteria.items():
        given = keys.get("direction") if isinstance(keys, Mapping) else keys
        way, source = stated.get(table.position(name), (None, ""))
        if way is None or given not in ("min", "max") or given == way:
            continue
        clash = f'the study has {name!r} as "{given}", but {source} says "{way}".'
        if source != "its heading":
            keys = {"skip": sorted({*(table.source.skip or ()), int(source.split()[-1])})}
        elif both_tags or not may_be_statistic(table.columns[table.position(name)]):
            keys = {"tags": False}
        else:
            table.warn(clash)
            continue
        raise DoubtError(
            f"{table.source.file}: {clash} Correct the study, unless the file is wrong.",
            {"go by the study": keys},
        )
