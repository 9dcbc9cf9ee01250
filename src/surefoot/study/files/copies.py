"""A corrected copy of a table, which reads as the table did but for the corrections."""

import csv
import io
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

from surefoot.study.tables.cells import Amount, tidy
from surefoot.study.tables.table import Table

# The keys of a source that are about the cells. The others are about a layout that the copy loses.
_CELL_KEYS = ("id", "decimal", "missing_codes")
_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


class TableCopy:
    """The header and rows alone. A workbook is copied as a workbook, and text as CSV."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.columns = table.columns[table.first :]
        places = range(table.first, len(table.columns))
        self.rows = [list(row) for row in zip(*map(table.cells, places), strict=True)]
        self.ending = ".xlsx" if "sheet" in table.reading else ".csv"

    def typed(self, text: str, column: int) -> Any:
        """The cell that a spreadsheet would make of `text`."""
        amount, text = Amount(text), tidy(text)
        numeric = any(type(row[column]) in (int, float) for row in self.rows)
        if self.ending == ".csv" or not numeric or not amount.values:
            return text
        stated = amount.values.get(self.table.source.decimal or "")
        return text if amount.doubtful and stated is None else stated or max(amount.values.values())

    def source(self, file: str) -> dict[str, Any]:
        kept = self.table.source.model_dump(include=set(_CELL_KEYS), exclude_none=True)
        parting = {"delimiter": self._delimiter} if self.ending == ".csv" else {}
        return {"file": file, "header": 1, **parting, **kept}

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


def can_copy(table: Table) -> bool:
    return bool({"sheet", "delimiter"} & table.reading.keys())


def _workbook(rows: Sequence[Sequence[Any]]) -> bytes:
    import xlsxwriter

    buffer = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(buffer, options) as book:
        sheet = book.add_worksheet()
        styles = {kind: book.add_format({"num_format": code}) for kind, code in _FORMATS.items()}
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                write = sheet.write_string if cell and isinstance(cell, str) else sheet.write
                write(row, column, cell, styles.get(type(cell)))
    return buffer.getvalue()
