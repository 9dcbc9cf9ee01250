"""A corrected copy of a table, which reads as the table did but for the corrections."""

import csv
import io
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from surefoot.core.blocks import Percentage
from surefoot.core.errors import InputError
from surefoot.study.keys import TableSource
from surefoot.study.tables.cells import Amount, Uncomputed, folded, tidy
from surefoot.study.tables.reading import read_table
from surefoot.study.tables.table import Table

# The keys of a source that are about the cells. The others are about a layout that the copy loses.
_CELL_KEYS = ("tags", "id", "decimal", "missing_codes")
_FORMATS = {
    Percentage: "0.0#####%",
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


class TableCopy:
    """The header and rows alone. A workbook is copied as a workbook, and text as CSV."""

    def __init__(self, table: Table, names: Iterable[str] = ()) -> None:
        """A column that one of `names` finds in a header of several rows gets that name."""
        self.table, places = table, range(table.first, len(table.columns))
        own = set(map(folded, table.columns))
        aliases = {folded(each) for others in table.aliases for each in others} - own
        called = {table.position(name): name for name in names if folded(name) in aliases}
        self.columns = [called.get(place, table.columns[place]) for place in places]
        self.kept = [line in (table.source.keep or ()) for line in table.lines]
        self.rows = [list(row) for row in zip(*map(table.cells, places), strict=True)]
        self.ending = ".xlsx" if "sheet" in table.reading else ".csv"

    def typed(self, text: str, column: int) -> Any:
        """The cell that a spreadsheet would make of `text`."""
        amount, text = Amount(text), tidy(text)
        kinds = {type(row[column]) for row in self.rows}
        if self.ending == ".csv" or not kinds & {int, float, Percentage} or not amount.values:
            return text
        # 1.234 is a number as the page shows one; 1,234 is left for the reader to judge.
        if amount.doubtful and "," in text:
            return text
        value = amount.values.get(".", max(amount.values.values()))
        if Percentage in kinds and value and amount.unit != "%":
            raise InputError(
                f"{self.columns[column]} is in percent. Write {text}% if you mean that."
            )
        return Percentage(value) if amount.unit == "%" else value

    def add(self, texts: Sequence[str]) -> None:
        self.rows.append([self.typed(text, column) for column, text in enumerate(texts)])
        self.kept.append(False)

    def remove(self, row: int) -> None:
        del self.rows[row], self.kept[row]

    def source(self, file: str) -> dict[str, Any]:
        """The keys that read the copy. Every row of it is an entry, whatever it looks like."""
        keys = {"file": file, "header": 1}
        keys |= {"delimiter": self._delimiter} if self.ending == ".csv" else {}
        keys |= {"transpose": False} if self.table.source.transpose is not None else {}
        keys |= self.table.source.model_dump(
            include=set(_CELL_KEYS), exclude_none=True, mode="json"
        )
        lines = {line for line, kept in enumerate(self.kept, 2) if kept}
        with tempfile.TemporaryDirectory() as trial, suppress(InputError):
            (path := Path(trial, file)).write_bytes(self.data())
            read = read_table(path, TableSource.of(keys), scenarios=self.table.scenarios)
            lines |= {row.line for row in read.aside}
        return keys | ({"keep": sorted(lines)} if lines else {})

    @property
    def _delimiter(self) -> str:
        return str(self.table.reading.get("delimiter", ","))

    def data(self) -> bytes:
        rows = [self.columns, *self.rows]
        if self.ending == ".xlsx":
            return _workbook(rows)
        text = io.StringIO()
        csv.writer(text, delimiter=self._delimiter).writerows(rows)
        # Excel takes a file for UTF-8 only if it starts with the mark.
        return text.getvalue().encode("utf-8-sig")


def written(cell: object) -> str:
    """A cell as its user would type it."""
    return str(cell) if isinstance(cell, Percentage) else tidy(cell)


def can_copy(table: Table) -> bool:
    return bool({"sheet", "delimiter"} & table.reading.keys())


def _workbook(rows: Sequence[Sequence[Any]]) -> bytes:
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        styles = {kind: book.add_format({"num_format": code}) for kind, code in _FORMATS.items()}
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if cell and isinstance(cell, str | Uncomputed):
                    sheet.write_string(row, column, str(cell))
                else:
                    sheet.write(row, column, cell, styles.get(type(cell)))
    return buffer.getvalue()
