"""Parquet and npy files, whose columns are read only when they are asked for."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError
from surefoot.study.keys import TableSource
from surefoot.study.tables.table import Table


class BinaryTable(Table):
    def __init__(
        self,
        source: TableSource,
        columns: list[str],
        size: int,
        read: Callable[[int], NDArray[Any]],
    ) -> None:
        if not size:
            raise InputError("the file has no rows.")
        super().__init__(source, columns, [], range(1, size + 1), {})
        self._read = read

    def cells(self, column: int, most: int | None = None) -> Sequence[Any]:
        values = self._read(column)[:most]
        if values.dtype.kind in "Mm":
            # Finer than microseconds, they would come out as plain integers.
            values = values.astype(f"{values.dtype.kind}8[us]")
        return list(values.tolist())

    def read_column(self, column: int) -> Floats:
        values = self._read(column)
        if values.dtype.kind not in "biuf":
            return super().read_column(column)
        for row in np.flatnonzero(np.isinf(values)).tolist():
            raise InputError(
                f"{self.place(column, row)}: {values[row]} is not a finite number. "
                "Put a number there, or remove the row."
            )
        return values.astype(float)

    def _at_once(self, columns: Sequence[int], rows: Sequence[int] | None = None) -> Floats | None:
        return None


def arrow_values(array: Any) -> NDArray[Any]:
    """A column of Arrow's, with NaN or None for its nulls."""
    from pyarrow import types

    if types.is_dictionary(array.type):
        # Converted as it is, a dictionary column gives each null one of its categories.
        array = array.cast(array.type.value_type)
    if types.is_boolean(array.type) or types.is_decimal(array.type):
        array = array.cast("string" if types.is_decimal(array.type) else "int8").cast("float64")
    return np.asarray(array.to_numpy(zero_copy_only=False))


def read_npy(path: Path, source: TableSource) -> Table:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise InputError(
            f"this is not an array of numbers that numpy.save wrote: {error}"
        ) from None
    if array.ndim not in (1, 2):
        raise InputError(f"the array has {array.ndim} axes. Save one row for each scenario.")
    if names := array.dtype.names:
        return BinaryTable(source, list(names), len(array), lambda column: array[names[column]])
    grid = array if array.ndim == 2 else array[:, None]
    columns = [f"c{column}" for column in range(grid.shape[1])]
    return BinaryTable(source, columns, len(grid), lambda column: grid[:, column])


def read_parquet(path: Path, source: TableSource) -> Table:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise InputError('Parquet needs an extra: pip install "surefoot[parquet]".') from None
    try:
        file = parquet.ParquetFile(path)
    except pyarrow.ArrowException as error:
        raise InputError(f"this is not a Parquet file: {error}") from None
    names = file.schema_arrow.names

    def read(column: int) -> NDArray[Any]:
        return arrow_values(file.read([names[column]]).column(0))

    return BinaryTable(source, names, file.metadata.num_rows, read)
