"""A report as a workbook: the story on the first sheet, and each long table on its own."""

import io
import math
import re
from collections.abc import Sequence
from typing import Any

import xlsxwriter

from surefoot.core.blocks import Block, Bullets, Cell, Percent, Table, Text
from surefoot.core.charts import Chart
from surefoot.core.render import cell_text, printable
from surefoot.core.result import Result
from surefoot.draw.figures import png
from surefoot.report import report_sections, report_title

_LINE = 110
_ROW_PIXELS = 20
_MOST_ROWS = 1_048_575


def workbook_report(result: Result) -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        writer = _Writer(book)
        writer.line(report_title(result), "title")
        for section in report_sections(result):
            writer.row += 1
            writer.line(section.title, "heading")
            for block in section.blocks:
                writer.block(section.title, block)
    return buffer.getvalue()


class _Writer:
    """Text is only ever written with `write_string`, which never makes a formula or a link."""

    def __init__(self, book: Any) -> None:
        self.book, self.row = book, 0
        self.story = book.add_worksheet("Report")
        self.story.set_column(0, 0, _LINE)
        self.story.hide_gridlines(2)
        self.story.fit_to_pages(1, 0)
        self.styles = {
            "title": book.add_format({"bold": True, "font_size": 16}),
            "heading": book.add_format({"bold": True, "font_size": 12, "bottom": 1}),
            "text": book.add_format({"text_wrap": True, "valign": "top"}),
            "link": book.add_format({"font_color": "#0072b2", "underline": 1}),
            "header": book.add_format({"bold": True, "bg_color": "#e6f2fa"}),
        }
        self.shares: dict[str, Any] = {}

    def line(self, text: str, style: str = "text") -> None:
        self.story.write_string(self.row, 0, printable(text), self.styles[style])
        self.row += 1

    def block(self, title: str, block: Block) -> None:
        if isinstance(block, Text):
            self.line(block.text)
        elif isinstance(block, Bullets):
            for item in block.items:
                self.line(f"• {item}")
        elif isinstance(block, Chart):
            self._picture(block)
        elif block.rows:
            name = self._table(title, block)
            link = f"internal:'{name}'!A1"
            self.story.write_url(self.row, 0, link, self.styles["link"], f"See the sheet {name}")
            self.row += 1

    def _picture(self, chart: Chart) -> None:
        image = png(chart)
        options = {"image_data": io.BytesIO(image), "description": printable(chart.title)}
        self.story.insert_image(self.row, 0, "picture.png", options)
        height = int.from_bytes(image[20:24])  # Where a PNG's header keeps it.
        self.row += math.ceil(height / _ROW_PIXELS) + 1

    def _table(self, title: str, table: Table) -> str:
        plain = re.sub(r"[^\w ,-]", "", title)
        name = f"{len(self.book.worksheets())} {plain}"[:31].strip()
        sheet = self.book.add_worksheet(name)
        sheet.freeze_panes(1, 1)
        for column, heading in enumerate(table.columns):
            sheet.write_string(0, column, printable(heading), self.styles["header"])
            widest = max(len(cell_text(row[column])) for row in (table.columns, *table.rows[:500]))
            sheet.set_column(column, column, min(widest + 3, 70))
        for row, cells in enumerate(table.rows[:_MOST_ROWS], 1):
            self._cells(sheet, row, cells)
        return name

    def _cells(self, sheet: Any, row: int, cells: Sequence[Cell | Percent]) -> None:
        for column, cell in enumerate(cells):
            if isinstance(cell, Percent) and math.isfinite(cell.value):
                sheet.write_number(row, column, cell.value, self._share_style(cell.text))
            elif isinstance(cell, str | Percent) or (cell is not None and not math.isfinite(cell)):
                sheet.write_string(row, column, cell_text(cell))
            elif cell is not None:
                sheet.write_number(row, column, cell)

    def _share_style(self, words: str) -> Any:
        """The cell holds the number but shows the words, so a sample never reads as a proof."""
        if words not in self.shares:
            shown = words.replace('"', "")
            plain = re.fullmatch(r"\d+\.\d%", words) and words not in ("0.0%", "100.0%")
            self.shares[words] = self.book.add_format(
                {"num_format": "0.0%" if plain else f'"{shown}"'}
            )
        return self.shares[words]
