"""A table as it was read: named columns, whose cells become numbers or words on request."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError, suggest
from surefoot.core.work import checkpoint
from surefoot.study.cells import Amount, decimal_mark, folded, read_column, tidy
from surefoot.study.keys import TableSource

# Rows that are looked at to find the header and the decimal mark.
SAMPLE_ROWS = 60
_TOTALS = {"total", "totals", "grand total", "sum", "average", "mean"}


@dataclass(eq=False)
class Table:
    """`rows` holds the cells below the header, and `lines` each row's number in the file.

    `first` is the first column that holds anything.
    """

    source: TableSource
    columns: list[str]
    rows: Sequence[Sequence[Any]]
    lines: Sequence[int]
    reading: dict[str, Any]
    first: int = 0
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, column in enumerate(self.columns):
            places.setdefault(folded(column), []).append(place)
        return places

    def find(self, name: str) -> int | None:
        """The column's position. An exact spelling wins over one in another letter case."""
        alike = self._places.get(folded(name), [])
        places = [place for place in alike if self.columns[place] == tidy(name)] or alike
        if len(places) > 1:
            raise InputError(
                f"{self.source.file}: columns {places[0] + 1} and {places[1] + 1} are both named "
                f"{name!r}. Rename one."
            )
        return places[0] if places else None

    def position(self, name: str) -> int:
        if (place := self.find(name)) is None:
            header = self.reading.get("header")
            hint = f" (Row {header} was read as the header; `header` names another.)"
            raise InputError(
                f"{self.source.file} has no column {name!r}. {suggest(name, self.columns)}"
                + (hint if header else "")
            )
        return place

    def cells(self, column: int, most: int | None = None) -> Sequence[Any]:
        return [row[column] if column < len(row) else "" for row in self.rows[:most]]

    def words(self, name: str, most: int | None = None) -> list[str]:
        """The column as text; an empty cell is an empty string."""
        return [tidy(cell) for cell in self.cells(self.position(name), most)]

    def numbers(self, names: Sequence[str]) -> Floats:
        """The columns as finite numbers, rows x names."""
        values = self._numbers([self.position(name) for name in names])
        self._refuse_totals(values)
        return values

    def _numbers(self, columns: Sequence[int]) -> Floats:
        """Halving keeps the slow reading, cell by cell, to the columns that need it."""
        checkpoint()
        values = self._at_once(columns) if columns else np.empty((len(self), 0))
        if values is not None and np.isfinite(values).all():
            return values
        if half := len(columns) // 2:
            return np.hstack([self._numbers(columns[:half]), self._numbers(columns[half:])])
        return np.array(self._column(columns[0]), dtype=float)[:, None]

    def _refuse_totals(self, values: Floats) -> None:
        """The name alone is not enough, since Total may be one of the alternatives."""
        label = next(filter(None, map(tidy, self.rows[-1])), "") if len(self.rows) > 2 else ""
        if label.casefold().rstrip(":") in _TOTALS:
            summaries = values[:-1].sum(axis=0), values[:-1].mean(axis=0)
            if (
                2 * np.isclose(summaries, values[-1], rtol=0.01).any(axis=0).sum()
                >= values.shape[1]
            ):
                raise InputError(
                    f"{self.source.file}, row {self.lines[-1]} ({label}) sums up the rows above "
                    "it. Remove it, or rename it if it is an entry of its own."
                )

    def _at_once(self, columns: Sequence[int]) -> Floats | None:
        """The columns in one step, where the kind of file allows it."""
        return None

    def _column(self, column: int) -> Sequence[float] | Floats:
        cells = self.cells(column)
        if all(type(cell) in (float, int) for cell in cells) and np.isfinite(cells).all():
            return cells
        return read_column(cells, self.source.decimal, self.decimal, partial(self.place, column))

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the study states, or that the file's first rows show."""
        amounts = [Amount(cell) for row in self.rows[:SAMPLE_ROWS] for cell in row]
        # Semicolons come from the countries where `1.234` may well be a thousand.
        usual = None if self.reading.get("delimiter") == ";" else "."
        has_comma = any("," in amount.digits and amount.values for amount in amounts)
        return self.source.decimal or decimal_mark(amounts) or (None if has_comma else usual)

    def place(self, column: int, row: int) -> str:
        """Such as `cars.csv, row 4 (Golf), column 'price'`."""
        label = tidy(self.rows[row][self.id_column]) if self.id_column < len(self.rows[row]) else ""
        named = f" ({label:.60})" if label and column != self.id_column else ""
        return f"{self.source.file}, row {self.lines[row]}{named}, column {self.columns[column]!r}"

    @property
    def id_column(self) -> int:
        return self.position(self.source.id) if self.source.id else self.first

    def names(self) -> list[str]:
        """The alternatives' names, each present and none twice."""
        column = self.id_column
        names = [tidy(cell) for cell in self.cells(column)]
        seen: dict[str, int] = {}
        for row, name in enumerate(names):
            if not name:
                raise InputError(f"{self.place(column, row)}: the name is missing. Fill it in.")
            if (first := seen.setdefault(name.casefold(), row)) != row:
                raise InputError(
                    f"{self.place(column, row)}: {name!r} is a duplicate of the name in row "
                    f"{self.lines[first]}. Rename one, or choose the column of names with `id`."
                )
        return names

    def choices(self, name: str, known: Sequence[object], examples: bool = False) -> list[Any]:
        """The column's words in the spelling of `known`.

        In a column of `examples`, a cell may also be empty (None) or a range such as `fair..good`.
        """
        spelt = {folded(each): each for each in known} | {tidy(each): each for each in known}

        def matched(word: str, row: int) -> Any:
            number = "" if word in spelt else tidy(Amount(word).values.get(self.decimal or "."))
            for key in (word, word.casefold(), number):
                if key in spelt:
                    return spelt[key]
            if examples and not word:
                return None
            if examples and len(ends := word.split("..")) == 2 and all(ends):
                return "..".join(str(matched(end.strip(), row)) for end in ends)
            problem = f"{word!r} is not listed in the study" if word else "the cell is empty"
            place = self.place(self.position(name), row)
            raise InputError(f"{place}: {problem}. {suggest(word, known)}")

        return [matched(word, row) for row, word in enumerate(self.words(name))]

    def how_read(self) -> dict[str, Any]:
        """What was detected or stated, under the keys that override it."""
        decimal = {"decimal": self.decimal or "."} if "delimiter" in self.reading else {}
        return {"file": self.source.file, "rows": len(self), **self.reading, **decimal}
