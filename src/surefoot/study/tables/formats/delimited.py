"""CSV and TSV files."""

import csv
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import chardet
import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.checks import INVISIBLE
from surefoot.core.errors import InputError
from surefoot.study.keys import TableSource
from surefoot.study.tables.grid import SAMPLE_ROWS, Lines
from surefoot.study.tables.measures import is_figure
from surefoot.study.tables.table import Table

# A table holds too few letters to tell the Latin code pages apart, so only the commonest is here.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "gb18030"),
)
# What a spreadsheet program writes where it does not write Unicode.
COMMON_ENCODINGS = {
    "cp1252": "Western European",
    "cp1250": "Polish, Czech, Slovak, Hungarian",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1257": "Baltic",
    "cp932": "Japanese",
    "gb18030": "Chinese",
    "cp949": "Korean",
}
_UNSEEN = "".join([*map(chr, INVISIBLE), *filter(str.isspace, map(chr, range(0x3001)))])
_DELIMITERS = ",;\t|"
_QUOTED = re.compile(r'(?:"[^"]*")+')
_ROW_NAME = re.compile(rf"{_QUOTED.pattern}([{_DELIMITERS} ])")


def read_text(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """The file's text with plain line ends, and its encoding."""
    data = path.read_bytes()
    found = encoding or str(
        chardet.detect(
            data, include_encodings=_ENCODINGS, compat_names=False, max_bytes=len(data) + 1
        )["encoding"]
    )
    try:
        text = data.decode(found)
    except (UnicodeError, LookupError):
        raise InputError(
            f"this is not {encoding or 'readable'} text. Save the file as UTF-8, or state its "
            '`encoding`, such as "cp1250".'
        ) from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removeprefix("\ufeff"), found


# Parts the cells of a quoted row once its quotes are gone: ASCII's own unit separator.
_PARTING = "\x1f"


def read_lines(
    path: Path, source: TableSource, bare: bool
) -> tuple[Lines, list[int], dict[str, Any]]:
    """The rows that are not empty, their numbers, and how they were read."""
    text, encoding = read_text(path, source.encoding)
    texts = text.split("\n")
    if (delimiter := _before_row_names(texts)) and not bare:
        texts[0] = f'""{delimiter}{texts[0]}'
    parting = delimiter = source.delimiter or delimiter or _delimiter(texts, source, bare)
    if '"' in text or delimiter == " ":
        texts, parting = _unquoted(texts, delimiter), _PARTING
    blank = parting + _UNSEEN
    lines = [number for number, each in enumerate(texts, 1) if each.strip(blank)]
    rows = Lines([texts[number - 1] for number in lines], parting)
    return rows, lines, {"encoding": encoding, "delimiter": delimiter}


def _before_row_names(texts: list[str]) -> str | None:
    """The delimiter of a file from R's `write.table`, whose header has no cell for the rows' names.

    R quotes headings and names. Without that sign, the extra cell may be a decimal comma's.
    """
    sample = [text for text in texts[:SAMPLE_ROWS] if text]
    starts = {found and found[1] for found in map(_ROW_NAME.match, sample[1:])}
    if len(starts) != 1 or not (mark := starts.pop()):
        return None
    header, *rows = (_QUOTED.sub('"', text).split(mark) for text in sample)
    short = set(header) == {'"'} and {len(row) for row in rows} == {len(header) + 1}
    return mark if short and any(row[-1] for row in rows) and texts[0] else None


def _delimiter(texts: list[str], source: TableSource, bare: bool) -> str:
    start = 0 if source.transpose else min(source.header_rows, default=1) - 1
    sample = [text for text in texts[start : start + 40] if text.strip()]
    present = [mark for mark in _DELIMITERS if any(mark in text for text in sample)]
    if present == [","] and _is_one_column(sample, bare, source.decimal):
        return ";"
    if len(present) < 2:
        return present[0] if present else " " if _is_spaced(sample, bare) else ","
    # CleverCSV is slow to load, and only needed where there is a choice to make.
    from clevercsv import Detector

    # Its time grows much faster than the length of a cell, so long cells and lines are cut.
    sample = [re.sub(r'([^,;\t|"]{40})[^,;\t|"]+', r"\1", text[:20_000]) for text in sample]
    while len(sample) > 3 and sum(map(len, sample)) > 20_000:
        sample.pop()
    dialect = Detector().detect("\n".join(sample), delimiters=present)
    if dialect is None or not dialect.delimiter:
        raise InputError('it is unclear what parts the cells. Say so, as in delimiter = ";".')
    return str(dialect.delimiter)


def _is_spaced(sample: list[str], bare: bool) -> bool:
    """Whether spaces part the cells. One column of `1 200` or of `10 h` has spaces too."""
    sample = [_QUOTED.sub("name", text) for text in sample]
    counts = {len(text.split()) for text in sample}
    if bare or 1 in counts:
        return 1 not in counts
    # The second row may give units.
    numbers = all(sum(map(is_figure, text.split())) > 1 for text in sample[2:] or sample[1:])
    return len(counts) == 1 and numbers and not all(map(is_figure, sample[1:]))


def _is_one_column(sample: list[str], bare: bool, decimal: str | None) -> bool:
    """One heading above `0,5` and `1,25` shows that the commas are decimal marks."""
    numbers = [bool(re.fullmatch(r"\s*[-+]?\d+(,\d+)?([eE][-+]?\d+)?\s*", each)) for each in sample]
    first = numbers.index(True) if any(numbers) else 0
    headed = decimal == "," if bare else first > 0 and "," not in sample[first - 1]
    return headed and all(numbers[first:])


def _unquoted(texts: list[str], delimiter: str) -> list[str]:
    reader = csv.reader((f"{text}\n" for text in texts), delimiter=delimiter, skipinitialspace=True)
    rows: list[str] = []
    try:
        for row in reader:
            rows.append(_PARTING.join(row).replace("\n", " "))
            if row and reader.line_num == len(texts) and row[-1].endswith("\n"):
                rows.pop()
                raise csv.Error
    except csv.Error:
        raise InputError(
            f"row {len(rows) + 1} opens a quote that never closes. Close it."
        ) from None
    return rows


class DelimitedTable(Table):
    rows: Lines

    def _at_once(self, columns: Sequence[int], rows: Sequence[int] | None = None) -> Floats | None:
        """NumPy's parser takes plain numbers; anything else is left to the careful reading."""
        texts, parting = self.rows.texts, self.rows.delimiter
        texts = texts if rows is None else [texts[row] for row in rows]
        if self.decimal != ".":
            if parting == ",":
                return None
            # With the marks swapped, a thousands dot is a comma, and NumPy refuses it.
            comma = "." if self.decimal else "?"
            texts = [text.replace(".", "?").replace(",", comma) for text in texts]
        try:
            with warnings.catch_warnings(action="ignore"):
                return np.loadtxt(texts, delimiter=parting, usecols=columns, comments=None, ndmin=2)
        except ValueError:
            return None
