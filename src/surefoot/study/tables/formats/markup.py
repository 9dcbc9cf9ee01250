"""What a workbook's XML shows and its cells' values do not: its size, formulas and hidden rows."""

import html
import io
import re
import zipfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from surefoot.core.errors import check_limit
from surefoot.study.tables.cells import Uncomputed
from surefoot.study.tables.formats.marks import Marks
from surefoot.study.tables.formats.records import xls_marks, xlsb_link, xlsb_marks

MOST_UNPACKED_BYTES = 500_000_000
MOST_CELLS = 30_000_000
# A number of ten digits or more. No date or duration is that many days.
_HUGE = re.compile(
    rb'(<(?:\w+:)?c\b[^<>]*?) s="\d+"([^<>]*>(?:<(?:\w+:)?f\b[^<]*(?:</[^<]*)?)?'
    rb"<(?:\w+:)?v>-?(?:\d{10}|[\d.]+[eE]\+?0*(?:9|[1-9]\d)))"
)
_EXCEL_TAG = re.compile(
    rb"<(?:\w+:)?(row|c)\b([^<>]*)>((?:\s*<(?:\w+:)?[fv]\b[^<]*(?:</(?:\w+:)?[fv]>)?)*)"
)
_OPEN_TAG = re.compile(
    rb"<table:(?:covered-)?table-(row|cell)(?!-|s)([^<>]*)>(?:\s*<text:p>(#[A-Z/0]+[!?]?|Err:\d+)<)?"
)


def opened(path: Path) -> BinaryIO:
    """The workbook, in a form that is safe to read.

    A small archive can unpack to gigabytes, and one far cell makes a sheet of billions. A huge
    number under a format for durations overflows in the reader, so it loses its format.
    """
    if not zipfile.is_zipfile(path):
        return path.open("rb")
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_limit("bytes in the unpacked workbook", unpacked, MOST_UNPACKED_BYTES)
        mended = {}
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                check_limit(
                    "cells in the sheet", _excel_extent(xml := archive.read(name)), MOST_CELLS
                )
                if re.search(rb"v>-?(?:\d{10}|[\d.]+[eE]\+?\d)", xml):
                    mended[name] = _HUGE.sub(rb"\1\2", xml)
            elif name == "content.xml":
                check_limit("cells in the sheets", _open_extent(archive.read(name)), MOST_CELLS)
        if not mended:
            return path.open("rb")
        with zipfile.ZipFile(data := io.BytesIO(), "w") as copy:
            for name in dict.fromkeys(archive.namelist()):
                copy.writestr(name, mended.get(name) or archive.read(name))
    data.seek(0)
    return data


def marks_of(path: Path, sheet: str, place: int) -> Marks:
    """`place` is the sheet's among all the workbook's."""
    if not zipfile.is_zipfile(path):
        return xls_marks(path.read_bytes(), place)
    with zipfile.ZipFile(path) as archive:
        members = {name.lower(): name for name in archive.namelist()}

        def read(name: str) -> bytes:
            return archive.read(members[name.lower()]) if name.lower() in members else b""

        def part(book: str, link: str) -> bytes:
            links = _tags(read(f"xl/_rels/{book}.rels"), "Relationship")
            targets = (_attribute(tag, "Target") for tag in links if _attribute(tag, "Id") == link)
            return read(str(PurePosixPath("/xl", next(targets, "")))[1:])

        if content := read("content.xml"):
            tables = re.split(rb"<table:table(?=[\s>])", content)[1:]
            named = (xml for xml in tables if _attribute(xml.partition(b">")[0], "name") == sheet)
            return _open_marks(next(named, b""))
        if book := read("xl/workbook.bin"):
            return xlsb_marks(book, part("workbook.bin", xlsb_link(book, place)))
        book = read("xl/workbook.xml")
        ids = (_attribute(t, "id") for t in _tags(book, "sheet") if _attribute(t, "name") == sheet)
        unsaved = any(_is_set(tag, "fullCalcOnLoad") for tag in _tags(book, "calcPr"))
        marks = _excel_marks(xml := part("workbook.xml", next(ids, "")), unsaved)
        marks.percent = _excel_percent(xml, read("xl/styles.xml"))
        return marks


def _tags(xml: bytes, name: str) -> list[bytes]:
    return re.findall(rb"<(?:\w+:)?%b(\s[^<>]*)>" % name.encode(), xml)


def _attribute(tag: bytes, name: str) -> str:
    found = re.search(rb"""\s(?:[\w-]+:)?%b=(["'])(.*?)\1""" % name.encode(), tag)
    return html.unescape(found[2].decode(errors="replace")) if found else ""


def _is_set(tag: bytes, name: str) -> bool:
    return _attribute(tag, name) in ("1", "true")


def _excel_marks(xml: bytes, unsaved: bool) -> Marks:
    """A program that cannot compute leaves a formula's value out, or writes 0 for it.

    It then asks for a full calculation on loading, and the workbook is `unsaved`. There no 0 of a
    formula can be told from that stand-in.
    """
    marks, row, column = Marks(), 0, 0
    if not re.search(rb"<(?:\w+:)?f[\s>/]|\shidden=", xml):
        return marks
    for kind, tag, inside in map(re.Match.groups, _EXCEL_TAG.finditer(xml)):
        place = re.search(rb' r="([A-Z]{0,3})(\d{1,9})"', tag)
        if kind == b"row":
            row, column = int(place[2]) if place else row + 1, 0
            marks.hidden += [range(row, row + 1)] * _is_set(tag, "hidden")
            continue
        column = _column_number(place[1]) if place else column + 1
        if not re.match(rb"\s*<(?:\w+:)?f\b", inside):
            continue
        value = re.search(rb"<(?:\w+:)?v\b[^<>/]*>([^<]+)", inside)
        stand_in = unsaved and (not value or value[1] in (b"0", b"0.0"))
        if stand_in or (not value and _attribute(tag, "t") != "str"):
            marks.cells[row, column] = Uncomputed()
    return marks


def _excel_percent(xml: bytes, styles: bytes) -> list[tuple[int, int]]:
    """Formats 9 and 10 are the built-in percentages. A quoted or escaped % is mere text."""
    formats = {"9", "10"} | {
        _attribute(tag, "numFmtId")
        for tag in _tags(styles, "numFmt")
        if "%" in re.sub(r'"[^"]*"|\\.', "", _attribute(tag, "formatCode"))
    }
    used = enumerate(_tags(styles.partition(b"cellXfs")[2], "xf"))
    numbers = b"|".join(b"%d" % at for at, tag in used if _attribute(tag, "numFmtId") in formats)
    cells = re.findall(rb' r="([A-Z]{1,3})(\d{1,9})" s="(?:%b)"' % numbers, xml) if numbers else ()
    return [(int(row), _column_number(letters)) for letters, row in cells]


def _excel_extent(xml: bytes) -> int:
    """Rows times columns, up to the last cell that holds a value."""
    rows = re.findall(rb' r="[A-Z]{1,3}(\d{1,9})"[^<>/]*>', xml)
    far = set(re.findall(rb' r="([A-Z]{2,3})\d+"[^<>/]*>', xml))
    return max(map(int, rows), default=0) * max(map(_column_number, far), default=26)


def _column_number(letters: bytes) -> int:
    return int(sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1])))


def _open_cells(sheet: bytes) -> Iterator[tuple[range, range, re.Match[bytes]]]:
    """The rows and columns of each tag of an OpenDocument sheet, where one can stand for millions.

    A row's own tag has no columns.
    """
    rows = columns = range(1, 1)
    for tag in _OPEN_TAG.finditer(sheet):
        repeated = re.search(rb"-repeated=.(\d{1,18})", tag[2])
        count = int(repeated[1]) if repeated else 1
        if tag[1] == b"row":
            rows, columns = range(rows.stop, rows.stop + count), range(1, 1)
        else:
            columns = range(columns.stop, columns.stop + count)
        yield rows, columns, tag


def _open_extent(xml: bytes) -> int:
    """The same for all of OpenDocument's sheets."""
    cells = 0
    for sheet in re.split(rb"<table:table[\s>]", xml):
        height = width = 0
        for rows, columns, tag in _open_cells(sheet):
            if b"value" in tag[2] or b"formula" in tag[2]:
                height, width = rows.stop - 1, max(width, columns.stop - 1)
        cells += height * width
    return cells


def _open_marks(sheet: bytes) -> Marks:
    """Older programs give a formula that failed the value 0, and show the error as its text."""
    marks = Marks()
    for rows, columns, tag in _open_cells(sheet):
        if not columns and _attribute(tag[2], "visibility") in ("collapse", "filter"):
            marks.hidden.append(rows)
        elif b":formula=" in tag[2] and (tag[3] or b"value" not in tag[2]):
            cell = tag[3].decode() if tag[3] else Uncomputed()
            marks.cells |= {(row, column): cell for row in rows for column in columns}
        elif b'value-type="percentage"' in tag[2]:
            marks.percent += product(rows, columns)
    return marks
