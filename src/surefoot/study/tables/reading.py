"""The one way from a file to a table, for alternatives, scenarios and constants alike."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from surefoot.core.blocks import counted, listed
from surefoot.core.errors import InputError, check_limit, located
from surefoot.study.keys import TableSource
from surefoot.study.tables.cells import Uncomputed, filled
from surefoot.study.tables.doubts import DoubtError
from surefoot.study.tables.formats.binary import read_npy, read_parquet
from surefoot.study.tables.formats.delimited import DelimitedTable, read_lines
from surefoot.study.tables.grid import SAMPLE_ROWS, Grid, Lines, Row
from surefoot.study.tables.layout.header import find_header, headings
from surefoot.study.tables.layout.parting import Layout, lay_out
from surefoot.study.tables.layout.roles import role_in_words
from surefoot.study.tables.layout.sections import NOTE, SECOND
from surefoot.study.tables.layout.turning import names_rows, seems_turned, turned
from surefoot.study.tables.measures import is_figure
from surefoot.study.tables.table import Table

MOST_TABLE_BYTES = 500_000_000
_BINARY = {".npy": read_npy, ".parquet": read_parquet, ".pq": read_parquet}
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
TABLE_ENDINGS = {".csv", ".tsv", ".txt", ".tab", *_BINARY, *_WORKBOOKS}


def read_table(
    path: Path,
    source: TableSource,
    wanted: Sequence[str] = (),
    bare: bool = False,
    scenarios: bool = False,
    said: str = "",
) -> Table:
    """Read a table of alternatives, or of `scenarios`.

    `wanted` columns help to find the header; a `bare` table has none. `said` are the study's
    statements, which show the rows that they name to be entries.
    """
    with located(source.file):
        if read := _BINARY.get(path.suffix.lower()):
            table = read(path, source)
            table.scenarios = scenarios and not bare
            return table
        grid, reading = _read_grid(path, source, wanted, bare)
        hidden, rival, notes = reading.pop("hidden", ()), reading.pop("rival", None), list[str]()
        grid, doubt = _oriented(grid, wanted, not (bare or scenarios))
        grid = _as_stated(grid, notes)
        layout = (
            Layout([], [], grid)
            if bare
            else lay_out(grid, find_header(grid, wanted), wanted, not scenarios, said)
        )
        table = _table(layout, reading, scenarios and not bare)
    # Whoever names the criteria has said which way round the table is.
    table.doubts = [own for own in (None if wanted else doubt, layout.doubt) if own]
    notes += [str(own) for own in (doubt, layout.doubt) if own]
    if rival:
        notes.append(
            f"sheet {reading['sheet']!r} was read, but {rival!r} has the same columns. Choose one "
            "with `sheet`."
        )
    for note in [*notes, *_remarks(table, layout, hidden)]:
        table.warn(note)
    return table


def _read_grid(
    path: Path, source: TableSource, wanted: Sequence[str], bare: bool
) -> tuple[Grid, dict[str, Any]]:
    check_limit("bytes of table", path.stat().st_size, MOST_TABLE_BYTES)
    rows: Sequence[Row]
    if path.suffix.lower() in _WORKBOOKS:
        from surefoot.study.tables.formats.workbook import read_sheet

        rows, lines, reading = read_sheet(path, source.sheet, wanted)
    else:
        rows, lines, reading = read_lines(path, source, bare)
    if not lines:
        raise InputError("the file is empty. It needs a header and a row for each entry.")
    return Grid(source, rows, lines), reading


def _oriented(
    grid: Grid, wanted: Sequence[str], alternatives: bool
) -> tuple[Grid, DoubtError | None]:
    """The grid with a row for each entry, and any doubt that is left about that."""
    if grid.source.transpose is not None:
        return turned(grid) if grid.source.transpose else grid, None
    if names_rows(grid, wanted):
        return turned(grid), None
    if not alternatives:
        return grid, None
    header = find_header(grid, wanted).stop
    verdict = seems_turned(grid.rows[header - 1], grid.rows[header:])
    if verdict == "sure" and not wanted:
        return turned(grid), None
    doubt = DoubtError(
        "the criteria seem to be in rows, and the alternatives in columns.",
        {"read it so": {"transpose": True}, "read it as it stands": {"transpose": False}},
    )
    if verdict == "sure":
        raise doubt
    return grid, doubt if verdict else None


def _as_stated(grid: Grid, notes: list[str]) -> Grid:
    """Without the rows that the study sets aside."""
    source = grid.source
    for line in set(source.skip or ()) - set(grid.lines if source.skip else ()):
        raise InputError(f"skip names {grid.noun} {line}, but that is empty or past the end.")
    grid = grid.without(source.skip or ())
    stop = bisect_right(grid.lines, source.last) if source.last else len(grid)
    if not stop:
        raise InputError("`last` and `skip` leave nothing to read.")
    if stop < len(grid) and not grid.follows_gap(stop) and any(map(is_figure, grid.rows[stop][1:])):
        notes.append(f"last = {source.last} leaves out {grid.where(stop)} and all that follows.")
    return grid if stop == len(grid) else grid.part(0, stop)


def _table(layout: Layout, reading: dict[str, Any], scenarios: bool) -> Table:
    body, source = layout.body, layout.body.source
    if not len(body):
        raise InputError(
            f"there are no entries below the header in {body.noun} {layout.header_lines[-1]}."
        )
    for line, row in zip(layout.header_lines, layout.header, strict=True):
        if any(isinstance(cell, Uncomputed) for cell in row):
            raise InputError(f"{body.noun} {line}: {Uncomputed.FAULT}")
    top = layout.header_lines
    skipped = sorted(
        {*(source.skip or ()), *(own.line for own in layout.aside if own.role != SECOND)}
    )
    others = sum(max(top, default=0) < line < body.lines[-1] for line in skipped)
    reading |= {"transpose": True} if body.turned else {}
    reading |= {"header": top if len(top) > 1 else top[0]} if top else {}
    reading["empty_rows"] = body.lines[-1] - max(top, default=0) - len(body) - others
    cut = any(own.role == SECOND for own in layout.aside)
    reading |= {"last": body.lines[-1] if cut else source.last} if cut or source.last else {}
    reading |= {"skip": skipped} if skipped else {}
    if isinstance(body.rows, Lines):
        _check_widths(body.rows, body.lines, max(map(len, layout.header or body.rows[:1])))
    used = {place for row in (*layout.header, *body.rows[:SAMPLE_ROWS]) for place in filled(row)}
    columns, aliases = headings(layout.header, layout.units, max(used) + 1)
    kind = DelimitedTable if isinstance(body.rows, Lines) else Table
    return kind(
        source, columns, body.rows, body.lines, reading, min(used), aliases, layout.aside, scenarios
    )


def _remarks(table: Table, layout: Layout, hidden: Sequence[int]) -> list[str]:
    """What the user should know of the rows that were set aside, and of those that were not."""
    noun, remarks = table.noun, []
    for own in layout.aside:
        where = f"{noun} {own.line}" + (f" ({own.label:.60})" if own.label else "")
        if own.role == SECOND:
            remarks.append(
                f"a second table starts at {where}, and was set aside. The first has "
                f"last = {table.lines[-1]}."
            )
        elif own.role != NOTE:
            remarks.append(f"{where} holds {role_in_words(own.role)}, and was set aside.")
    if notes := [own for own in layout.aside if own.role == NOTE]:
        lines = listed(
            [f"{notes[0].line} ({notes[0].label:.60})", *(str(n.line) for n in notes[1:])]
        )
        remarks.append(
            f"{noun}s {lines} hold notes, and were set aside."
            if len(notes) > 1
            else f"{noun} {lines} holds a note, and was set aside."
        )
    if unseen := [] if table.turned else sorted(set(hidden).intersection(table.lines)):
        remarks.append(
            f"{counted(len(unseen), 'hidden row')} included: {listed(list(map(str, unseen)))}. To "
            "leave rows out, list them under `skip`."
        )
    # With one column, an empty row and a missing value look the same.
    empty = table.lines[-1] - table.lines[0] + 1 - len(table)
    if len(table.columns) == table.first + 1 and empty and "skip" not in table.reading:
        remarks.append(f"skipped {counted(empty, 'empty row')} among the data.")
    return remarks


def _check_widths(rows: Lines, lines: Sequence[int], width: int) -> None:
    """A stray delimiter shifts a row's values into the wrong columns."""
    widths = rows.widths()
    [(usual, _)] = Counter(widths).most_common(1)
    # An extra empty cell is harmless, unless it could be the last column's own, pushed aside.
    harmless = max(widths) > width and all(width - 1 in filled(row) for row in rows[:SAMPLE_ROWS])
    for index, count in enumerate(widths):
        if count > width and (
            any(cell.strip() for cell in rows[index][width:]) or not (harmless or count <= usual)
        ):
            raise InputError(
                f"row {lines[index]} ({rows[index][0].strip():.60}) has {count} cells, where "
                f"{width} are expected. Put quotes around a cell that holds the delimiter, "
                "such as a number with a comma, or give every column a heading, even the first."
            )
