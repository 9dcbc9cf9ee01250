"""Parquet and npy scenarios that are read a part at a time, so that they need not fit in memory."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError
from surefoot.core.work import checkpoint
from surefoot.scenario.data.gaps import dropped_in_words
from surefoot.scenario.data.names import Axes, Labelled, RowNames, axis_labels
from surefoot.study.files.document import Study
from surefoot.study.keys import TableSource
from surefoot.study.scenario.row_names import row_names
from surefoot.study.tables.codes import blank_codes, check_codes, refuse_dates
from surefoot.study.tables.formats.binary import arrow_values
from surefoot.study.tables.gaps import gaps_in_words, some_of
from surefoot.study.tables.reading import read_table
from surefoot.study.tables.table import Table

PART_ENTRIES = 5_000_000
# Parquet cannot seek inside a row group, so one is split only when it is this many parts long.
_GROUP_PARTS = 5
_MOST_NAMED = 250_000  # Rows. Their names are held in memory, and travel with each part.
SUFFIXES = (".parquet", ".pq", ".npy")


@dataclass(frozen=True)
class Field:
    """The columns that make up one named piece of data, row by row."""

    columns: tuple[str, ...]
    shape: tuple[int, ...]

    @property
    def axes(self) -> Axes:
        return (axis_labels(self.columns),) if len(self.shape) == 1 else (None,) * len(self.shape)


def split(values: Floats, fields: Mapping[str, Field], rows: RowNames) -> dict[str, Labelled]:
    """Each field's share of `values`, whose columns are those of the fields in turn."""
    ends = np.cumsum([len(each.columns) for each in fields.values()])
    return {
        name: Labelled(block.reshape(len(values), *each.shape), each.axes, rows)
        for (name, each), block in zip(fields.items(), np.hsplit(values, ends[:-1]), strict=True)
    }


def partitions(study: Study, name: str) -> list[str]:
    """The file `name`, or the Parquet and npy files in the folder `name`, in counting order."""
    home = study.path.parent.resolve()
    try:
        folder = (home / name).resolve()
        if not folder.is_dir() or (study.confined and not folder.is_relative_to(home)):
            return [name]
    except (OSError, ValueError):
        return [name]  # Opening it as a file gives the message.
    inside = [path.relative_to(folder) for path in folder.rglob("*") if path.suffix in SUFFIXES]
    # Spark and others keep unfinished or private files under names that start with _ or a dot.
    files = [
        f"{name.rstrip('/')}/{path.as_posix()}"
        for path in inside
        if (folder / path).is_file() and not any(step[0] in "._" for step in path.parts)
    ]
    files = [file for file in files if not _is_empty(study.locate(file))]
    if not files:
        raise InputError(f"the folder {name!r} holds no Parquet or npy files with rows.")
    return sorted(files, key=lambda file: re.sub("[0-9]+", lambda run: run[0].zfill(20), file))


@dataclass(frozen=True)
class _Part:
    """Rows `start` to `stop` of a file; in Parquet they lie `skip` rows into `groups`."""

    path: Path
    name: str
    columns: tuple[Any, ...]
    start: int
    stop: int
    groups: tuple[int, ...] = ()
    skip: int = 0

    def read(self) -> Floats:
        if self.groups:
            return self._read_parquet()
        rows = np.lib.format.open_memmap(self.path, mode="r")[self.start : self.stop]
        if rows.dtype.names:
            fields = [rows.dtype.names[each] for each in self.columns]
            return np.array([_as_numbers(rows[name], name) for name in fields], float).T
        first, grid = self.columns[0], _as_numbers(rows, "c0").reshape(len(rows), -1)
        if self.columns == tuple(range(first, first + len(self.columns))):
            return np.asarray(grid[:, first : first + len(self.columns)], dtype=float)
        return np.asarray(grid.take(self.columns, axis=1), dtype=float)

    def _read_parquet(self) -> Floats:
        from pyarrow import parquet

        values = np.empty((self.stop - self.start, len(self.columns)), order="F")
        at, distinct = -self.skip, list(dict.fromkeys(self.columns))
        with parquet.ParquetFile(self.path, buffer_size=1 << 20, pre_buffer=False) as file:
            for batch in file.iter_batches(65_536, self.groups, distinct, use_threads=False):
                low, high = max(at, 0), min(at + len(batch), len(values))
                for place, column in enumerate(self.columns if high > low else ()):
                    piece = batch.column(column).slice(low - at, high - low)
                    values[low:high, place] = _as_numbers(arrow_values(piece), column)
                if (at := at + len(batch)) >= len(values):
                    break
        return values


def _as_numbers(values: NDArray[Any], column: str) -> NDArray[Any]:
    """NumPy would turn a date into its count of ticks, and a missing one into -9e18."""
    if values.dtype.kind == "m":
        return np.asarray(values / np.timedelta64(1, "s"))
    if values.dtype.kind in "Mc":
        raise ValueError(
            f"column {column!r} holds {'dates' if values.dtype.kind == 'M' else 'complex numbers'}."
        )
    return values


@dataclass
class _Gaps:
    """The first one's place, how many cells and which rows have one, and each part's rest.

    `rows` are in words, and `numbers` count through all the parts.
    """

    first: str = ""
    cells: int = 0
    rows: list[str] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)


class PartedScenarios:
    """A `scenario.source.Source` over files. It holds no open file, so it pickles.

    `table` is the first file's, and takes the warnings. To `drop` rows costs one more pass.
    """

    def __init__(
        self,
        study: Study,
        files: Sequence[str],
        fields: Mapping[str, Field],
        table: Table,
        drop: bool,
    ) -> None:
        self.fields, self.names, self.source = dict(fields), list(fields), table.source
        self.columns = [column for each in fields.values() for column in each.columns]
        paths = {name: study.locate(name) for name in files}
        self.parts = [part for name in files for part in _parts(paths[name], name, self.columns)]
        self._checked: set[_Part] = set()
        self._drop, self._lone_codes = drop, 0
        self.sizes = [part.stop - part.start for part in self.parts]
        self.row_names = RowNames()
        if sum(self.sizes) <= _MOST_NAMED:
            others = [read_table(paths[name], TableSource(file=name)) for name in files[1:]]
            used = {table.columns[table.position(each)] for each in self.columns}
            self.row_names = row_names(table, used, others)
        if drop and (gaps := self._gaps()).rows:
            table.warnings.append(
                dropped_in_words(len(gaps.rows), sum(self.sizes), some_of(gaps.rows))
            )
            if self.row_names.known:
                complete = np.delete(np.arange(sum(self.sizes)), gaps.numbers)
                self.row_names = self.row_names.take(complete)
            self.parts = [part for part, kept in zip(self.parts, gaps.kept, strict=True) if kept]
            self.sizes = [kept for kept in gaps.kept if kept]

    def read(self, part: int) -> dict[str, Labelled]:
        values = self._values(self.parts[part])
        if not math.isfinite(values.sum()) and (faulty := np.isnan(values).any(axis=1)).any():
            if not self._drop:
                gaps = self._gaps()
                raise InputError(gaps_in_words(gaps.first, "", gaps.cells, gaps.rows, "row", True))
            values = values[~faulty]
        return split(values, self.fields, RowNames())

    def _values(self, part: _Part) -> Floats:
        """With NaN for each gap."""
        try:
            values = part.read()
        except (OSError, TypeError, ValueError) as error:
            raise InputError(f"{part.name} cannot be read as numbers: {error}") from None
        if self.source.missing_codes:
            blank_codes(values := values.copy(), self.source)
        if part not in self._checked:
            for row, column in np.argwhere(np.isinf(values)):
                raise InputError(
                    f"{self._place(part, row, column)}: the value is not finite. Put a number "
                    "there, or remove the row."
                )
            own = self.source.model_copy(update={"file": part.name})
            refuse_dates(values, self.columns, own)
            lines = range(part.start + 1, part.stop + 1)
            self._lone_codes += len(
                check_codes(values, self.columns, own, lines, True, self._lone_codes)
            )
            self._checked.add(part)
        return values

    def _place(self, part: _Part, row: int, column: int) -> str:
        return f"{part.name}, row {part.start + row + 1}, column {self.columns[column]!r}"

    def _gaps(self) -> _Gaps:
        found = _Gaps()
        for part in self.parts:
            checkpoint()
            gaps = np.argwhere(np.isnan(self._values(part)))
            rows = np.unique(gaps[:, 0])
            found.first = found.first or (self._place(part, *gaps[0]) if len(gaps) else "")
            found.cells += len(gaps)
            found.rows += [f"{part.start + row + 1} of {part.name}" for row in rows]
            found.numbers += (sum(found.kept) + len(found.numbers) + rows).tolist()
            found.kept.append(part.stop - part.start - len(rows))
        return found


def _is_empty(path: Path) -> bool:
    """Whether a partition has no rows, which is usual after a filter."""
    try:
        if path.suffix == ".npy":
            return not np.lib.format.open_memmap(path, mode="r").size
        from pyarrow import parquet

        return bool(parquet.read_metadata(path).num_rows == 0)
    except (ImportError, OSError, ValueError):
        return False  # Reading it gives the message.


def _parts(path: Path, name: str, columns: Sequence[str]) -> Iterator[_Part]:
    table = read_table(path, TableSource(file=name))
    places = tuple(table.position(column) for column in columns)
    step = max(PART_ENTRIES // max(len(columns), 20), 1)
    if path.suffix.lower() == ".npy":
        for start in range(0, len(table), step):
            yield _Part(path, name, places, start, min(start + step, len(table)))
        return
    from pyarrow import parquet

    layout = parquet.read_metadata(path)
    spelt = tuple(table.columns[place] for place in places)
    start, stop, groups = 0, 0, []
    for group in range(layout.num_row_groups):
        groups.append(group)
        stop += layout.row_group(group).num_rows
        if stop - start >= step or group == layout.num_row_groups - 1:
            for first in range(start, stop, step * _GROUP_PARTS):
                last = min(first + step * _GROUP_PARTS, stop)
                yield _Part(path, name, spelt, first, last, tuple(groups), first - start)
            start, groups = stop, []
