"""A report as a workbook: the decision on the first sheet, then the details and their tables."""

import io
import math
import re
import textwrap
from collections.abc import Sequence
from functools import cache
from itertools import chain, count, repeat
from typing import Any

import xlsxwriter

from surefoot.core.blocks import Block, Bullets, Cell, Percent, Section, Table, Text
from surefoot.core.charts import Chart
from surefoot.core.render import cell_text, printable
from surefoot.draw.figures import png
from surefoot.report.outline import Outline

# The columns of a sheet that is read as a page, in characters. Text runs across them all.
_WIDTHS = (36, 24, 20, 18, 16, 16)
_LINE_POINTS, _ROW_PIXELS = 15, 20
_MOST_ROWS = 1_048_000
_HEADER: dict[str, Any] = {"bold": True, "bg_color": "#e6f2fa", "text_wrap": True, "valign": "top"}
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16, "text_wrap": True},
    "heading": {"bold": True, "font_size": 12, "bottom": 1},
    "text": {"text_wrap": True, "valign": "top"},
    "cell": {"text_wrap": True, "valign": "top", "align": "left", "indent": 1},
    "link": {"font_color": "#0072b2", "underline": 1},
    "header": _HEADER | {"align": "left", "indent": 1},
    "number header": _HEADER | {"align": "right"},
}


def workbook_report(report: Outline) -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        writer = _Writer(book)
        writer.begin("Decision")
        writer.line(report.title, "title")
        writer.line(report.byline)
        writer.row += 1
        writer.rows(report.figures)
        writer.sections(report.lead, inline=True)
        if report.body or report.method:
            writer.begin("Details")
            writer.sections([*report.body, *report.method], inline=False)
    return buffer.getvalue()


class _Writer:
    """Text is only ever written with `write_string`, which never makes a formula or a link."""

    def __init__(self, book: Any) -> None:
        self.book, self.row = book, 0
        self.styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        self.number_style = cache(
            lambda code: book.add_format({"num_format": code, "valign": "top"})
        )

    def begin(self, name: str) -> None:
        self.sheet, self.row = self.book.add_worksheet(name), 0
        for column, width in enumerate([*_WIDTHS, *_WIDTHS[-1:] * 10]):
            self.sheet.set_column(column, column, width)
        self.sheet.hide_gridlines(2)
        self.sheet.fit_to_pages(1, 0)

    def line(self, text: str, style: str = "text") -> None:
        """A spreadsheet does not fit the height of merged cells to their text by itself."""
        size = _STYLES[style].get("font_size", 11) / 11
        lines = _lines(text, sum(_WIDTHS) / size / 1.05)
        self.sheet.merge_range(self.row, 0, self.row, len(_WIDTHS) - 1, "", self.styles[style])
        self.sheet.write_string(self.row, 0, printable(text), self.styles[style])
        self.sheet.set_row(self.row, lines * size * _LINE_POINTS + 4)
        self.row += 1

    def sections(self, sections: Sequence[Section], inline: bool) -> None:
        for section in sections:
            self.row += self.row > 0
            self.line(section.title, "heading")
            for block in section.blocks:
                self._block(section.title, block, inline)

    def rows(self, rows: Sequence[Sequence[Cell | Percent]]) -> None:
        for cells in rows[:_MOST_ROWS]:
            self._cells(self.sheet, self.row, cells)
            self._end_row(cells)

    def _end_row(self, cells: Sequence[Cell | Percent]) -> None:
        widths = chain(_WIDTHS, repeat(_WIDTHS[-1]))
        lines = (_lines(cell_text(cell), next(widths) - 2) for cell in cells)
        self.sheet.set_row(self.row, max(lines) * _LINE_POINTS + 1)
        self.row += 1

    def _block(self, title: str, block: Block, inline: bool) -> None:
        if isinstance(block, Text):
            self.line(block.text)
        elif isinstance(block, Bullets):
            for item in block.items:
                self.line(f"• {item}")
        elif isinstance(block, Chart):
            self._picture(block)
        elif block.rows and inline:
            self._header(self.sheet, self.row, block)
            self._end_row(block.columns)
            self.rows(block.rows)
        elif block.rows:
            name = self._own_sheet(title, block)
            link = f"internal:'{name}'!A1"
            self.sheet.write_url(self.row, 0, link, self.styles["link"], f"See the sheet {name}")
            self.row += 1

    def _picture(self, chart: Chart) -> None:
        image = png(chart)
        options = {"image_data": io.BytesIO(image), "description": printable(chart.title)}
        self.sheet.insert_image(self.row, 0, "picture.png", options)
        height = int.from_bytes(image[20:24])  # Where a PNG's header keeps it.
        # A picture is pinned to rows, and would be squeezed where a program picks their height.
        for _ in range(math.ceil(height / _ROW_PIXELS) + 1):
            self.sheet.set_row_pixels(self.row, _ROW_PIXELS + 1)
            self.row += 1

    def _own_sheet(self, title: str, table: Table) -> str:
        plain = re.sub(r"[^\w ,-]", "", title)
        name = f"{len(self.book.worksheets()) - 1} {plain}"[:31].strip()
        sheet = self.book.add_worksheet(name)
        sheet.freeze_panes(1, 1)
        sheet.fit_to_pages(1, 0)
        self._header(sheet, 0, table)
        for column in range(len(table.columns)):
            widest = max(len(cell_text(row[column])) for row in (table.columns, *table.rows[:500]))
            sheet.set_column(column, column, min(widest + 3, 70))
        for row, cells in enumerate(table.rows[:_MOST_ROWS], 1):
            self._cells(sheet, row, cells)
        return name

    def _header(self, sheet: Any, row: int, table: Table) -> None:
        for column, heading in enumerate(table.columns):
            worded = any(
                isinstance(_as_number(own[column], column), str) for own in table.rows[:20]
            )
            style = self.styles["header" if worded else "number header"]
            sheet.write_string(row, column, printable(heading), style)

    def _cells(self, sheet: Any, row: int, cells: Sequence[Cell | Percent]) -> None:
        for column, cell in enumerate(map(_as_number, cells, count())):
            value = cell.value if isinstance(cell, Percent) else cell
            if isinstance(value, str) or (value is not None and not math.isfinite(value)):
                sheet.write_string(row, column, cell_text(cell), self.styles["cell"])
            elif value is not None:
                style = self.number_style(_number_format(value, cell_text(cell)))
                sheet.write_number(row, column, value, style)


def _lines(text: str, width: float) -> int:
    return len(textwrap.wrap(text, int(width))) or 1


def _as_number(cell: Cell | Percent, column: int) -> Cell | Percent:
    """A table may spell a rounded share as text. In the first column, that is a name."""
    if column and isinstance(cell, str) and re.fullmatch(r"\d+(\.\d+)?%", cell):
        return Percent(float(f"{cell[:-1]}e-2"), cell)
    return cell


def _number_format(value: float, words: str) -> str:
    """One that shows `value` as `words`, so a sample never reads as a proof, nor a bound lower."""
    plain = re.fullmatch(r'(-?[\d,]+(?:\.(\d+))?)(%| [^\d"]+)?', words)
    if plain:
        decimals, scale = len(plain[2] or ""), 100 if plain[3] == "%" else 1
        if f"{scale * value:.{decimals}f}" == plain[1].replace(",", ""):
            unit = f'"{plain[3]}"' if plain[3] and scale == 1 else plain[3] or ""
            return f"#,##0{'.' * bool(decimals)}{'0' * decimals}{unit}"
    if re.fullmatch(r"-?[\d.]+e[-+]\d+", words):
        return "General"
    literal = '"{}"'.format(words.replace('"', ""))
    return f"{literal};{literal}"
