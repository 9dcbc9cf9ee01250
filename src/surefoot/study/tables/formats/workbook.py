"""Excel and OpenDocument workbooks."""

import struct
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import python_calamine as calamine

from surefoot.core.blocks import Percentage
from surefoot.core.errors import InputError, check_limit, suggest
from surefoot.study.tables.cells import folded, tidy
from surefoot.study.tables.formats.markup import MOST_CELLS, marks_of, opened


def read_sheet(
    path: Path, wanted: str | None, columns: Sequence[str]
) -> tuple[list[list[Any]], list[int], dict[str, Any]]:
    """The rows that are not empty, their numbers, and which sheet they are from."""
    try:
        # From the open file, the reader goes by content, so a wrong ending does no harm.
        with opened(path) as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            sheet, *rivals = _sheets(book, wanted, columns)
            last_row, last_column = sheet.end or (0, 0)
            check_limit("cells in the sheet", (last_row + 1) * (last_column + 1), MOST_CELLS)
            rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            marks = marks_of(path, sheet.name, book.sheet_names.index(sheet.name))
    except (
        calamine.CalamineError,
        zipfile.BadZipFile,
        OverflowError,
        IndexError,
        struct.error,
    ) as error:
        raise InputError(
            f"the workbook cannot be read ({error}). Save it again as .xlsx, with no password."
        ) from None
    for row, column in marks.percent:
        own = rows[row - 1] if 0 < row <= len(rows) else []
        if column <= len(own) and type(own[column - 1]) in (int, float):
            own[column - 1] = Percentage(own[column - 1])
    for (row, column), cell in marks.cells.items():
        rows += [[] for _ in range(row - len(rows))]
        rows[row - 1] += [""] * (column - len(rows[row - 1]))
        rows[row - 1][column - 1] = cell
    lines = [number for number, row in enumerate(rows, 1) if any(map(tidy, row))]
    cells = [
        [cell.value if type(cell) is calamine.CellError else cell for cell in rows[number - 1]]
        for number in lines
    ]
    hidden = [
        line for own in marks.hidden for line in range(own.start, min(own.stop, len(rows) + 1))
    ]
    reading = {"sheet": sheet.name, "hidden": hidden}
    return cells, lines, reading | ({"rival": rivals[0].name} if rivals else {})


def _sheets(
    book: calamine.CalamineWorkbook, wanted: str | None, columns: Sequence[str]
) -> list[calamine.CalamineSheet]:
    """The wanted sheet, or the visible ones with numbers under `columns`, or the likeliest one."""
    if wanted is not None:
        for name in book.sheet_names:
            if folded(name) == folded(wanted):
                return [book.get_sheet_by_name(name, load_merged_cells=False)]
        raise InputError(f"there is no sheet {wanted!r}. {suggest(wanted, book.sheet_names)}")
    headings, first = set(map(folded, columns)), None
    fitting: list[calamine.CalamineSheet] = []
    for each in book.sheets_metadata:
        if each.visible == calamine.SheetVisibleEnum.Visible and len(fitting) < 1 + bool(columns):
            sheet = book.get_sheet_by_name(each.name, load_merged_cells=False)
            top = sheet.to_python(nrows=200)
            if sum(any(type(cell) in (int, float) for cell in row) for row in top) > 1:
                first = first or sheet
                if any(headings <= set(map(folded, row)) for row in top):
                    fitting.append(sheet)
    return fitting or [first or book.get_sheet_by_index(0, load_merged_cells=False)]
