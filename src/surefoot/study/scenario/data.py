"""The numbers of a scenario study: its constants, and its columns under their names."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from surefoot.core.errors import InputError, located
from surefoot.scenario.data.blocks import UNITS, Blocks, blocks_of
from surefoot.scenario.data.gaps import without_gaps
from surefoot.scenario.data.names import Axes, Labelled, RowNames
from surefoot.study.expressions.builder import plain
from surefoot.study.expressions.functions import Value
from surefoot.study.files.document import Study
from surefoot.study.keys import TableSource
from surefoot.study.scenario.keys import DataKeys
from surefoot.study.scenario.partitions import (
    PART_ENTRIES,
    SUFFIXES,
    Field,
    PartedScenarios,
    partitions,
    split,
)
from surefoot.study.scenario.row_names import column_words, row_names
from surefoot.study.tables.grid import SAMPLE_ROWS
from surefoot.study.tables.series import is_dated, names_a_date


def numbers(given: Any) -> Value:
    """A number, a list or a list of rows, as the study gives it."""
    try:
        array = np.array(given)
    except ValueError:
        raise InputError("the rows of a matrix must be lists of one length.") from None
    if array.dtype.kind not in "iuf" or array.ndim > 2 or not array.size or np.isnan(array).any():
        raise InputError(
            f"should be a number, a list of numbers or a list of rows, not {given!r:.60}."
        )
    with np.errstate(invalid="ignore"):
        return plain(array)


def constant(study: Study, given: Any) -> Value:
    """Like `numbers`, or read from a file, in which one row or column is a vector."""
    if not isinstance(given, str | dict):
        return numbers(given)
    if isinstance(given, str) and given.lstrip("+-").replace(".", "", 1).isdigit():
        raise InputError(f"text names a file. For the number, write {given} without quotes.")
    return plain(study.matrix(given).squeeze())


class Scenarios:
    """A table of scenarios, and the fields that the study's expressions use.

    `fields` are as one row has them. In blocks, each has a further axis, which comes first.
    """

    def __init__(
        self, study: Study, source: TableSource, wanted: Sequence[str], block: Any, drop: bool
    ) -> None:
        """Rows with gaps stop the reading, unless they are to `drop`."""
        self._study, self._block, self._drop = study, block, drop
        self._files = partitions(study, source.file)
        self.table = study.table(source.model_copy(update={"file": self._files[0]}), wanted)
        self.fields: dict[str, Field] = {}

    def find(self, declared: Mapping[str, DataKeys], undeclared: Iterable[str]) -> None:
        for name, columns in declared.items():
            with located(f"data.{name}"):
                self.fields[name] = self._field(columns)
        for name in undeclared:
            if (place := self.table.find(name)) is not None:
                self.fields[name] = Field((self.table.columns[place],), ())

    def _field(self, keys: DataKeys) -> Field:
        places = [self.table.position(name) for name in keys.named()]
        if not keys.columns:
            if places[0] > places[1]:
                raise InputError(f"{keys.last!r} comes before {keys.first!r}. Swap from and to.")
            places = list(range(places[0], places[1] + 1))
            self._refuse_labels(places[1:-1])
        shape: tuple[int, ...] = () if isinstance(keys.columns, str) else (len(places),)
        if keys.size is not None and math.prod(shape := tuple(keys.size)) != len(places):
            raise InputError(f"size {keys.size} does not fit the {len(places):,} columns.")
        return Field(tuple(self.table.columns[place] for place in places), shape)

    def _refuse_labels(self, places: Sequence[int]) -> None:
        """A range takes in columns that the study never names."""
        for place in places:
            name = self.table.columns[place]
            if names_a_date(name) and is_dated(self.table.cells(place, SAMPLE_ROWS), name):
                raise InputError(
                    f"the range takes in {name!r}, which labels the scenarios. List the columns "
                    "by name."
                )

    def read(self, fields: Mapping[str, Field]) -> Mapping[str, Labelled] | PartedScenarios:
        """Those fields: in memory, or a part at a time where the files are large."""
        table = self.table
        columns = [column for field in fields.values() for column in field.columns]
        binary = self._files[0].lower().endswith(SUFFIXES)
        if len(self._files) > 1 or (binary and len(table) * len(columns) > PART_ENTRIES):
            if self._block is not None:
                raise InputError("block needs one table that fits in memory.")
            return PartedScenarios(self._study, self._files, fields, table, self._drop)
        values = table.with_gaps(columns) if self._drop else table.numbers(columns)
        names = row_names(table, {table.columns[table.position(each)] for each in columns})
        data = split(values, fields, names)
        if self._block is not None:
            blocks = self._blocks(names)
            data = {name: blocks.of(each) for name, each in data.items()}
        return dict(without_gaps(data, "drop")) if self._drop else data

    def layout(self, data: Any) -> dict[str, tuple[tuple[int, ...], Axes]]:
        """The shape and the labels of each field in one scenario, given what was `read`."""
        layout = {name: (field.shape, field.axes) for name, field in self.fields.items()}
        if self._block is None or not data:
            return layout
        some = next(iter(data.values()))
        return {
            name: ((some.array.shape[1], *shape), (some.axes[0], *axes))
            for name, (shape, axes) in layout.items()
        }

    def _blocks(self, names: RowNames) -> Blocks:
        """A column's name comes second to a unit of the calendar, where there are dates."""
        block, table = self._block, self.table
        by_calendar = isinstance(block, str) and block in UNITS and names.times is not None
        place = table.find(block) if isinstance(block, str) and not by_calendar else None
        keys = None if place is None else column_words(table, place)
        return blocks_of(names, len(table), block, keys)
