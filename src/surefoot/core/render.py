"""Descriptions as plain text and as HTML. Users' text stays text in both."""

import re
import textwrap
import unicodedata
from collections.abc import Callable, Sequence
from html import escape
from numbers import Integral
from typing import get_args

from surefoot.core.blocks import (
    Block,
    Bullets,
    Cell,
    Percent,
    Percentage,
    Role,
    Section,
    Table,
    Text,
    counted,
)
from surefoot.core.charts import Chart

WIDTH = 96
TEXT_ROWS = 20
HTML_ROWS = 250
_CELL_WIDTH = 60
_FIGURE = re.compile(r"([<>] )?[-+\d.,e]*%?")
# Control characters would drive the terminal, and direction overrides would reorder a sentence.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def in_reading_order(sections: Sequence[Section]) -> list[Section]:
    """The recommendation first, and what reproduces it last."""
    return sorted(sections, key=lambda section: get_args(Role).index(section.role))


def cell_text(cell: Cell | Percent) -> str:
    if isinstance(cell, Percent):
        return printable(cell.text)
    if isinstance(cell, Percentage):
        return f"{cell_text(float(f'{100 * cell:.12g}'))}%"
    if isinstance(cell, Integral):
        return f"{cell:,}"
    if isinstance(cell, float):
        # A short number was probably typed, and rounding it could hide a difference.
        digits = 9 if float(f"{cell:.9g}") == cell else 5
        return f"{cell:,.0f}" if 10**digits <= abs(cell) < 1e15 else f"{cell + 0.0:,.{digits}g}"
    return "" if cell is None else printable(str(cell))


def _column_texts(cells: Sequence[Cell | Percent]) -> list[str]:
    """A column's fractions share their number of decimals, so that they line up."""
    texts = [cell_text(cell) for cell in cells]
    fractions = [text for text, cell in zip(texts, cells, strict=True) if isinstance(cell, float)]
    decimals = max((len(text.partition(".")[2]) for text in fractions), default=0)
    mostly_whole = 2 * sum("." in text for text in fractions) <= len(fractions)
    if (
        mostly_whole
        or any(isinstance(cell, Percentage) for cell in cells)
        or decimals > 6
        or any(len(text.partition(".")[0].lstrip("-")) + decimals > 8 for text in fractions)
        or any("e" in text or len(text) > 7 + decimals for text in fractions)
    ):
        return texts
    return [
        f"{cell + 0.0:,.{decimals}f}" if isinstance(cell, float) else text
        for text, cell in zip(texts, cells, strict=True)
    ]


def _row_texts(table: Table, most: int) -> list[Sequence[str]]:
    """The header, and then the first rows."""
    columns = map(_column_texts, zip(*table.rows[:most], strict=True))
    return [list(map(printable, table.columns)), *zip(*columns, strict=True)]


def _numeric_columns(table: Table) -> list[bool]:
    return [
        all(not isinstance(cell, str) or _FIGURE.fullmatch(cell) for cell in column)
        for column in zip(*table.rows[:HTML_ROWS], strict=True)
    ]


def as_text(sections: Sequence[Section], width: int = WIDTH) -> str:
    """For a terminal: charts are left out, and tables are cut to their first rows."""
    parts = []
    for section in sections:
        if blocks := [text for block in section.blocks if (text := _block_text(block, width))]:
            title = printable(section.title)
            parts.append(f"{title}\n{'-' * min(_width(title), width)}\n" + "\n\n".join(blocks))
    return "\n\n".join(parts)


def _block_text(block: Block, width: int) -> str:
    if isinstance(block, Text):
        return _wrapped(block.text, width)
    if isinstance(block, Bullets):
        return "\n".join(_wrapped(item, width, "  - ") for item in block.items)
    return _table_text(block) if isinstance(block, Table) and block.rows else ""


def _wrapped(text: str, width: int, bullet: str = "") -> str:
    return textwrap.fill(
        printable(text),
        width,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _table_text(table: Table) -> str:
    rows = [list(map(_one_line, row)) for row in _row_texts(table, TEXT_ROWS)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    numeric = _numeric_columns(table)
    lines = []
    for row in rows:
        cells = []
        for text, width, right in zip(row, widths, numeric, strict=True):
            padding = " " * (width - _width(text))
            cells.append(padding + text if right else text + padding)
        lines.append(f"  {'  '.join(cells)}".rstrip())
    if (hidden := len(table.rows) - TEXT_ROWS) > 0:
        lines.append(f"  ... and {counted(hidden, 'more row')}")
    return "\n".join(lines)


def _one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _CELL_WIDTH else f"{text[: _CELL_WIDTH - 3]}..."


def _width(text: str) -> int:
    """Columns on a terminal, where a CJK character takes two."""
    return sum(
        0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF")
        for each in text
    )


def as_html(
    sections: Sequence[Section],
    picture: Callable[[Chart], str] | None = None,
    most_rows: int = HTML_ROWS,
) -> str:
    """An HTML fragment. `picture` gives a chart's markup; without it, charts are left out."""
    parts = []
    for section in sections:
        if body := "".join(_block_html(block, picture, most_rows) for block in section.blocks):
            title = _markup(section.title)
            parts.append(f'<section class="{section.role}"><h2>{title}</h2>{body}</section>')
    return "\n".join(parts)


def _markup(text: str) -> str:
    return escape(printable(text))


def _block_html(block: Block, picture: Callable[[Chart], str] | None, most_rows: int) -> str:
    if isinstance(block, Text):
        return f"<p>{_markup(block.text)}</p>"
    if isinstance(block, Bullets):
        items = "".join(f"<li>{_markup(item)}</li>" for item in block.items)
        return f"<ul>{items}</ul>" if items else ""
    if isinstance(block, Table):
        return _table_html(block, most_rows) if block.rows else ""
    return f'<figure tabindex="0">{picture(block)}</figure>' if picture else ""


def _table_html(table: Table, most_rows: int) -> str:
    numeric = _numeric_columns(table)

    def row_html(tag: str, row: Sequence[Cell | Percent], texts: Sequence[str]) -> str:
        cells = []
        for cell, text, right in zip(row, texts, numeric, strict=True):
            style = ' class="number"' if right else ""
            if isinstance(cell, Percent) and cell.bar:
                style = f' class="number share" style="--share:{cell.value:.1%}"'
            cells.append(f"<{tag}{style}>{escape(text)}</{tag}>")
        return f"<tr>{''.join(cells)}</tr>"

    header, *texts = _row_texts(table, most_rows)
    body = "".join(row_html("td", *each) for each in zip(table.rows, texts, strict=False))
    hidden = len(table.rows) - most_rows
    more = f'<p class="more">... and {counted(hidden, "more row")}</p>' if hidden > 0 else ""
    head = row_html("th", table.columns, header)
    whole = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
    if len(texts) <= TEXT_ROWS:
        return f'<div class="table" tabindex="0">{whole}</div>{more}'
    # Many systems hide scroll bars, and the table would seem to end early.
    hint = f'<p class="more scroll">Scroll the table for its {len(texts):,} rows.</p>'
    return f'<div class="table long" tabindex="0">{whole}</div>{hint}{more}'
