"""A file's rows of cells, before anything is known about what they mean."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, overload

from surefoot.study.keys import TableSource
from surefoot.study.tables.cells import tidy

# Rows that are looked at to find the header, the columns of figures and the decimal mark.
SAMPLE_ROWS = 60

Row = Sequence[Any]


class Lines(Sequence[list[str]]):
    """Rows without quotes, which are split into cells only when somebody looks."""

    def __init__(self, texts: list[str], delimiter: str) -> None:
        self.texts, self.delimiter = texts, delimiter

    def __len__(self) -> int:
        return len(self.texts)

    @overload
    def __getitem__(self, index: int) -> list[str]: ...
    @overload
    def __getitem__(self, index: slice) -> "Lines": ...
    def __getitem__(self, index: int | slice) -> "list[str] | Lines":
        if isinstance(index, slice):
            return Lines(self.texts[index], self.delimiter)
        return self.texts[index].split(self.delimiter)

    def __iter__(self) -> Iterator[list[str]]:
        return (text.split(self.delimiter) for text in self.texts)

    def widths(self) -> list[int]:
        return [text.count(self.delimiter) + 1 for text in self.texts]


def taken(rows: Sequence[Row], indices: Iterable[int]) -> Sequence[Row]:
    if isinstance(rows, Lines):
        return Lines([rows.texts[index] for index in indices], rows.delimiter)
    return [rows[index] for index in indices]


def cell_at(row: Row, place: int) -> Any:
    return row[place] if place < len(row) else ""


def label_of(row: Row) -> str:
    """The first thing in the row."""
    return next(filter(None, map(tidy, row)), "")


@dataclass(frozen=True)
class Grid:
    """The rows that are not empty, and each one's number in the file.

    In a `turned` grid they are the file's columns.
    """

    source: TableSource
    rows: Sequence[Row]
    lines: Sequence[int]
    turned: bool = False

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def noun(self) -> str:
        return "column" if self.turned else "row"

    def part(self, start: int | None, stop: int | None = None) -> Self:
        return replace(self, rows=self.rows[start:stop], lines=self.lines[start:stop])

    def without(self, lines: Iterable[int]) -> Self:
        if not (gone := set(lines)):
            return self
        kept = [index for index, line in enumerate(self.lines) if line not in gone]
        return replace(self, rows=taken(self.rows, kept), lines=[self.lines[i] for i in kept])

    def follows_gap(self, index: int) -> bool:
        """Whether an empty row stands just above this one."""
        if not 0 < index < len(self):
            return False
        between = range(self.lines[index - 1] + 1, self.lines[index])
        return any(line not in (self.source.skip or ()) for line in between)

    def where(self, index: int, label: str | None = None) -> str:
        """Such as `row 4 (Golf)`."""
        label = label_of(self.rows[index]) if label is None else label
        return f"{self.noun} {self.lines[index]}" + (f" ({label:.60})" if label else "")
