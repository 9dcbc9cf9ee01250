"""Named columns of cells, and the words for where each cell is in its file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

from surefoot.core.blocks import Percentage, listed
from surefoot.core.errors import InputError, suggest
from surefoot.preference.inputs.cells import cell_ends
from surefoot.study.keys import TableSource
from surefoot.study.tables.cells import (
    Amount,
    Uncomputed,
    decimal_mark,
    folded,
    is_error,
    seems_grouped,
    tidy,
)
from surefoot.study.tables.doubts import DoubtError
from surefoot.study.tables.grid import SAMPLE_ROWS, Row, cell_at, label_of
from surefoot.study.tables.layout.sections import Aside
from surefoot.study.tables.measures import measure
from surefoot.study.tables.series import common_shape

_UNICODE = ("ascii", "utf")


@dataclass(eq=False)
class Frame:
    """`rows` holds the entries' cells, and `lines` each one's row in the file.

    `first` is the first column that holds anything. `aliases` are other names for each column, from
    a header of several rows. `aside` are the rows that are no entries. `doubts` are other
    readings, less likely than this one, which a new study must rule out.
    """

    source: TableSource
    columns: list[str]
    rows: Sequence[Row]
    lines: Sequence[int]
    reading: dict[str, Any]
    first: int = 0
    aliases: Sequence[Sequence[str]] = ()
    aside: Sequence[Aside] = ()
    scenarios: bool = False
    warnings: list[str] = field(default_factory=list)
    doubts: list[DoubtError] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def turned(self) -> bool:
        """Whether the entries are the file's columns. `lines` then numbers those."""
        return bool(self.reading.get("transpose"))

    @property
    def noun(self) -> str:
        return "column" if self.turned else "row"

    def warn(self, text: str) -> None:
        if (warning := f"{self.source.file}: {text}") not in self.warnings:
            self.warnings.append(warning)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, column in enumerate(self.columns):
            places.setdefault(folded(column), []).append(place)
        named = set(places)
        for place, aliases in enumerate(self.aliases):
            for alias in set(map(folded, aliases)) - named:
                places.setdefault(alias, []).append(place)
        return places

    def find(self, name: str) -> int | None:
        """The column's position. An exact spelling wins over one in another letter case."""
        alike = self._places.get(folded(name), [])
        places = [place for place in alike if self.columns[place] == tidy(name)] or alike
        if len(places) > 1:
            one, other = (self.columns[place] for place in places[:2])
            fix = "Rename one." if folded(one) == folded(other) else f"Write {one!r} or {other!r}."
            raise InputError(
                f"{self.source.file}: columns {places[0] + 1} and {places[1] + 1} are both named "
                f"{name!r}. {fix}"
            )
        return places[0] if places else None

    def position(self, name: str) -> int:
        if (place := self.find(name)) is None:
            header = self.reading.get("header")
            hint = (
                f" ({self.noun.title()} {header} was read as the header; `header` names another.)"
            )
            raise InputError(
                f"{self.source.file} has no column {name!r}. {suggest(name, self.columns)}"
                + (hint if header else "")
            )
        return place

    def cells(self, column: int, most: int | None = None) -> Sequence[Any]:
        return [cell_at(row, column) for row in self.rows[:most]]

    def computed(self, column: int, most: int | None = None) -> Sequence[Any]:
        """The column's cells, of which none is a formula without its value."""
        cells = self.cells(column, most)
        for row, cell in enumerate(cells if "sheet" in self.reading else ()):
            if isinstance(cell, Uncomputed):
                raise InputError(f"{self.place(column, row)}: {Uncomputed.FAULT}")
        return cells

    def words(self, name: str, most: int | None = None) -> list[str]:
        """The column as text; an empty cell is an empty string."""
        return [tidy(cell) for cell in self.computed(self.position(name), most)]

    def in_percent(self, column: int) -> bool:
        """Whether the column's numbers are written as percentages."""
        cells = self.cells(column, SAMPLE_ROWS)
        typed = (amount for cell in cells if "%" in str(cell) for amount in _amounts(cell))
        return any(isinstance(cell, Percentage) for cell in cells) or any(
            amount.unit == "%" for amount in typed
        )

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the study states, or that the file's first rows show."""
        return self.source.decimal or self.decimal_in(range(len(self.columns)))

    def decimal_in(self, columns: Sequence[int]) -> str | None:
        sample = list(self.rows[:SAMPLE_ROWS])
        amounts = [[a for row in sample for a in _amounts(cell_at(row, p))] for p in columns]
        if mark := decimal_mark(chain(*amounts)):
            return mark
        delimiter = self.reading.get("delimiter")
        has_comma = any("," in amount.digits and amount.values for amount in chain(*amounts))
        # Semicolons come from the countries where `1.234` may well be a thousand.
        grouped = delimiter == ";" or (delimiter != "," and any(map(seems_grouped, amounts)))
        return None if has_comma or grouped else "."

    def where(self, row: int, column: int | None = None) -> str:
        """Such as `row 4 (Golf)`. The name is left out where `column` is its own."""
        named = self.id_column not in (None, column) and len(self.rows)
        label = tidy(cell_at(self.rows[row], self.id_column or 0)) if named else ""
        return f"{self.noun} {self.lines[row]}" + (f" ({label:.60})" if label else "")

    def place(self, column: int, row: int) -> str:
        """Such as `cars.csv, row 4 (Golf), column 'price'`."""
        across = "row" if self.turned else "column"
        return f"{self.source.file}, {self.where(row, column)}, {across} {self.columns[column]!r}"

    @cached_property
    def id_column(self) -> int | None:
        """The column of names, or None where the rows are numbered."""
        if self.source.id is False:
            return None
        return self.position(self.source.id) if self.source.id else self.first

    def name_by(self, column: int | None) -> None:
        """Take the names from `column`, or number the rows."""
        if column != self.id_column:
            self.id_column = column
            self.reading["id"] = False if column is None else self.columns[column]

    def names(self) -> list[str]:
        """The alternatives' names, each present and none twice."""
        if (column := self.id_column) is None:
            return [str(row + 1) for row in range(len(self))]
        names = [tidy(cell) for cell in self.computed(column)]
        seen: dict[str, int] = {}
        for row, name in enumerate(names):
            if not name or is_error(name):
                raise InputError(
                    f"{self.place(column, row)}: the name is missing. Add it, or set the "
                    f"{self.noun} aside with skip = [{self.lines[row]}] beside the file's name."
                )
            if (first := seen.setdefault(name.casefold(), row)) != row:
                raise InputError(
                    f"{self.place(column, row)}: {name!r} is a duplicate of the name in "
                    f"{self.noun} {self.lines[first]}. Rename one, choose the column of names with "
                    "`id`, or number the rows with id = false."
                )
        return names

    def continues_series(self, row: int) -> bool:
        """Whether the row is labelled as those above it are, such as A5 below A3 and A4."""
        labels = [label_of(own) for own in self.rows[max(row - 4, 0) : row + 1]]
        return common_shape(labels) is not None and not Amount(labels[-1]).values

    def choices(self, name: str, known: Sequence[object], examples: bool = False) -> list[Any]:
        """The column's words in the spelling of `known`.

        In a column of `examples`, a cell may also be a gap (None) or a range such as `fair..good`.
        """
        spelt = {folded(each): each for each in known} | {tidy(each): each for each in known}
        codes = set(map(folded, self.source.missing_codes or ()))

        def spelling(word: str) -> str | None:
            number = "" if word in spelt else tidy(Amount(word).values.get(self.decimal or "."))
            return next((key for key in (word, folded(word), number) if key in spelt), None)

        def matched(word: str, row: int) -> Any:
            if (key := spelling(word)) is not None:
                return spelt[key]
            ends = cell_ends(word, lambda end: spelling(end) is not None)
            if examples and (not ends or folded(word) in codes):
                return None
            if examples and len(ends) == 2:
                return "..".join(str(matched(end, row)) for end in ends)
            problem = f"{word!r} is not listed in the study" if word else "the cell is empty"
            place = self.place(self.position(name), row)
            raise InputError(f"{place}: {problem}. {suggest(word, known)}")

        return [matched(word, row) for row, word in enumerate(self.words(name))]

    @property
    def is_unicode(self) -> bool:
        return str(self.reading.get("encoding", "utf")).lower().startswith(_UNICODE)

    def accented(self, most: int = 6) -> list[str]:
        """Words that show whether a file that is not Unicode was read in its own encoding."""
        if self.is_unicode:
            return []
        cells = chain(self.columns, *self.rows[:20_000])
        return list(dict.fromkeys(tidy(cell) for cell in cells if not tidy(cell).isascii()))[:most]

    def encoding_note(self) -> str:
        """Also with the names as cp1250 has them, since no file is taken for that unasked."""
        encoding, words = self.reading["encoding"], self.accented()
        central = [word.encode(encoding, "replace").decode("cp1250", "replace") for word in words]
        shown, other = (listed([f"{word!r:.40}" for word in own]) for own in (words, central[:3]))
        return (
            f"{self.source.file} is not Unicode. Read as {encoding}, it has {shown}. If those look "
            'wrong, set `encoding`: "cp1250" for Polish, Czech or Hungarian'
            + (f" (which gives {other})" if central != words else "")
            + ', "cp1254" for Turkish, "cp1257" for the Baltic languages.'
        )

    def how_read(self) -> dict[str, Any]:
        """What was detected or stated, under the keys that override it."""
        decimal = {"decimal": self.decimal or "."} if "delimiter" in self.reading else {}
        return {"file": self.source.file, "rows": len(self), **self.reading, **decimal}


@contextmanager
def blaming_encoding(tables: Sequence[Frame]) -> Iterator[None]:
    """An error about a name with accents may come of reading one of `tables` in the wrong way."""
    try:
        yield
    except InputError as error:
        for table in tables if not str(error).isascii() else ():
            if table.accented():
                error.args = (f"{error} The encoding may be the cause: {table.encoding_note()}",)
                break
        raise


def _amounts(cell: object) -> list[Amount]:
    """The numbers that are typed in a cell, such as the 7,5 of `7,5 h`."""
    if (whole := Amount(cell)).values:
        return [whole]
    found = measure(cell)
    return [Amount(end) for end in found.ends] if found else []
