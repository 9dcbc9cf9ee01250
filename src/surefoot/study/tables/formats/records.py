"""The hidden rows and uncomputed formulas of .xls and .xlsb workbooks, which calamine passes over.

Both are streams of records, as Microsoft's [MS-XLS] and [MS-XLSB] describe. Calamine has read the
file by now, so its structure is sound.
"""

import struct
from collections.abc import Iterator
from itertools import takewhile

from surefoot.study.tables.cells import Uncomputed
from surefoot.study.tables.formats.marks import Marks

Record = tuple[int, bytes]
_LAST_SECTOR = 0xFFFFFFF9
_FORMULA, _END, _SHEET, _RECALCULATED, _ROW = 0x06, 0x0A, 0x85, 0x1C1, 0x208
_ROW_HEADER, _TEXT_FORMULA, _NUMBER_FORMULA, _BUNDLED_SHEET, _CALCULATION = 0, 8, 9, 156, 157


def _numbers(data: bytes) -> list[int]:
    return [number for (number,) in struct.iter_unpack("<I", data[: len(data) // 4 * 4])]


def _chained(data: bytes, size: int, following: list[int], sector: int) -> bytes:
    parts: list[bytes] = []
    while sector < len(following) and len(parts) < len(following):
        parts.append(data[sector * size : (sector + 1) * size])
        sector = following[sector]
    return b"".join(parts)


def _workbook_stream(file: bytes) -> bytes:
    """From the compound file, a small file system with a table of each sector's successor."""
    size, header = 1 << file[30], _numbers(file[:512])
    data, tables, more = file[size:], header[19:], header[17]
    for _ in range(min(header[18], len(data) // size)):
        *listed, more = _numbers(data[more * size : (more + 1) * size])
        tables += listed
    used = (data[own * size : (own + 1) * size] for own in tables if own <= _LAST_SECTOR)
    following = _numbers(b"".join(used))
    entries = list(struct.iter_unpack("<64s52xII4x", _chained(data, size, following, header[12])))
    for name, start, length in entries:
        if name.decode("utf-16-le", "replace").partition("\0")[0] in ("Workbook", "Book"):
            if length >= header[14]:
                return _chained(data, size, following, start)
            # A short stream lies in small sectors, inside the first entry's.
            small = _numbers(_chained(data, size, following, header[15]))
            return _chained(_chained(data, size, following, entries[0][1]), 64, small, start)
    return b""


def _xls_records(stream: bytes, start: int) -> Iterator[Record]:
    while start + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, start)
        yield kind, stream[start + 4 : (start := start + 4 + length)]


def xls_marks(file: bytes, sheet: int) -> Marks:
    """A program that cannot compute gives every formula the value 0, or empty text.

    Nor does it write the record that names the engine that last calculated the workbook.
    """
    stream, marks = _workbook_stream(file), Marks()

    def part(start: int) -> list[Record]:
        return list(takewhile(lambda own: own[0] != _END, _xls_records(stream, start)))

    book = part(0)
    starts = [_numbers(data)[0] for kind, data in book if kind == _SHEET]
    computed = any(kind == _RECALCULATED for kind, _ in book)
    for kind, data in part(starts[sheet]):
        if kind == _ROW and data[12] & 0x20:
            row = int.from_bytes(data[:2], "little") + 1
            marks.hidden.append(range(row, row + 1))
        elif kind == _FORMULA and not computed:
            row, column, value = struct.unpack_from("<HH2xQ", data)
            computed = value not in (0, 0xFFFF_0000_0000_0003)
            marks.cells[row + 1, column + 1] = Uncomputed()
    return Marks(marks.hidden) if computed else marks


def _xlsb_records(data: bytes) -> Iterator[Record]:
    place = 0

    def number() -> int:
        """Seven bits to a byte, lowest first."""
        nonlocal place
        place += 1
        byte = data[place - 1]
        return byte if byte < 0x80 else byte - 0x80 + (number() << 7)

    while place < len(data):
        kind, length = number(), number()
        yield kind, data[place : (place := place + length)]


def xlsb_link(book: bytes, sheet: int) -> str:
    """The id under which the workbook's relationships list the sheet's part."""
    data = [data for kind, data in _xlsb_records(book) if kind == _BUNDLED_SHEET][sheet]
    return data[12 : 12 + 2 * _numbers(data)[2]].decode("utf-16-le")


def xlsb_marks(book: bytes, sheet: bytes) -> Marks:
    """As in .xlsx, a workbook that was never computed asks for a full calculation on loading."""
    unsaved = any(kind == _CALCULATION and data[24] & 1 for kind, data in _xlsb_records(book))
    marks, row = Marks(), 0
    for kind, data in _xlsb_records(sheet):
        if kind == _ROW_HEADER:
            row = _numbers(data)[0] + 1
            marks.hidden += [range(row, row + 1)] * bool(data[11] & 0x10)
        elif unsaved and kind in (_NUMBER_FORMULA, _TEXT_FORMULA):
            column, _, *value = _numbers(data[: 16 if kind == _NUMBER_FORMULA else 12])
            marks.cells |= {} if any(value) else {(row, column + 1): Uncomputed()}
    return marks
