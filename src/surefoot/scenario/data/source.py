"""Scenarios as rows of numbers, held in memory or read part by part."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import InputError
from surefoot.core.work import progress, spread
from surefoot.scenario.data.labels import Labels, column_labels, in_column_order, in_row_order
from surefoot.scenario.data.names import (
    Axes,
    Labelled,
    RowNames,
    axis_labels,
    entry_names,
    row_names,
)

Answer = TypeVar("Answer")
_PART_ENTRIES = 2_500_000
HOW_TO_GIVE = "Give the scenarios as {parameter: values}, one scenario a row."


@runtime_checkable
class Source(Protocol):
    """Scenarios that are too many to hold at once, read part by part.

    Any object with ``sizes`` and ``read`` is one. It must pickle, and be safe across threads.

    Examples
    --------
    >>> import cvxpy as cp
    >>> import numpy as np
    >>> import surefoot as sf
    >>> stock, demand = cp.Variable(name="stock"), cp.Parameter(name="demand")
    >>> program = sf.ScenarioProgram(cp.Minimize(stock), uncertain=[demand <= stock])
    >>> class Years:
    ...     sizes = [365, 365]
    ...     def read(self, part):
    ...         return {"demand": np.random.default_rng(part).permutation(365) + part}
    >>> program.solve(Years()).cost
    365.0
    """

    @property
    def sizes(self) -> Sequence[int]:
        """The number of scenarios in each part."""

    def read(self, part: int) -> Mapping[str, Any]:
        """Read one part.

        Parameters
        ----------
        part : int
            Its number, from 0.

        Returns
        -------
        mapping
            Each parameter's name with its values, scenarios along the first axis.
        """


Data = Mapping[Any, Any] | Source


@dataclass(frozen=True, eq=False)
class Field:
    """A parameter that scenarios give. `places` has its shape, and says where it is in a row.

    `labels` are the columns by which frames are paired, and `axes` the labels that are shown.
    `title` is what a single number is called, if it has a name of the user's.
    """

    id: int
    name: str
    places: Ints
    declared: tuple[str, ...]
    labels: Labels = ()
    axes: Axes = ()
    title: str = ""

    def entries(self) -> list[str]:
        """The name of each entry, row by row."""
        return entry_names(self.title or self.name, self.places.shape, self.axes)

    def flattened(self, values: Any) -> Floats:
        shape, values = self.places.shape, in_column_order(self.name, values, self.labels)
        try:
            if np.iscomplexobj(values):
                raise TypeError("they are complex")
            array = np.ma.filled(np.asanyarray(values, float), np.nan).view(np.ndarray)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The scenarios of {self.name} must be real numbers: {error}."
            ) from None
        if not array.ndim or [n for n in array.shape[1:] if n != 1] != [n for n in shape if n != 1]:
            wanted = " x ".join(["N", *map(str, shape)])
            raise InputError(
                f"The scenarios of {self.name} have shape {array.shape}, but must be {wanted}: "
                "one scenario a row."
            )
        return array.reshape(len(array), self.places.size)


def fields_of(parameters: Sequence[Any], given: Mapping[int, Any]) -> list[Field]:
    """`given` holds some scenarios by parameter id. Their columns fix the order of later ones."""
    fields: list[Field] = []
    start = 0
    for each in parameters:
        labels = column_labels(given[each.id], [field.labels for field in fields])
        places = start + np.arange(each.size).reshape(each.shape)
        claims = {"nonneg": each.is_nonneg(), "nonpos": each.is_nonpos()}
        claims |= {name: each.attributes[name] for name in ("PSD", "NSD")}
        declared = tuple(name for name in claims if claims[name])
        shown = _axes(given[each.id], labels, each.shape), _title(each, given[each.id], labels)
        fields.append(Field(each.id, each.name(), places, declared, labels, *shown))
        start += each.size
    return fields


def _axes(values: Any, columns: Labels, shape: tuple[int, ...]) -> Axes:
    axes = [*values.axes] if isinstance(values, Labelled) else []
    if len(axes) != len(shape):
        axes = [None] * len(shape)
    if fitting := [axis for axis, size in enumerate(shape) if columns and size == len(columns)]:
        axes[fitting[-1]] = axis_labels(columns)
    return tuple(
        each if each and len(each) == n else None for each, n in zip(axes, shape, strict=True)
    )


def _title(parameter: Any, values: Any, columns: Labels) -> str:
    if parameter.shape:
        return ""
    if parameter.name() != f"param{parameter.id}":
        return str(parameter.name())
    own = columns[0] if columns else getattr(values, "name", None)
    return own if isinstance(own, str) else ""


class Scenarios:
    """The rows of a data set, in parts whose limits do not depend on the number of workers."""

    def __init__(self, data: Data, fields: Sequence[Field]) -> None:
        self.fields = fields
        self._held: Floats | Source
        if isinstance(data, Source):
            self._held, sizes = data, list(data.sizes)
            self.starts = np.cumsum([0, *sizes])
            self.names: RowNames = getattr(data, "row_names", RowNames())
        elif not isinstance(data, Mapping):
            raise InputError(HOW_TO_GIVE)
        else:
            given = self._aligned(data)
            self._held, self.names = self._joined(given), row_names(given.values())
            length = math.ceil(_PART_ENTRIES / self._held.shape[1])
            self.starts = np.append(np.arange(0, len(self._held), length), len(self._held))
        self.count = int(self.starts[-1])
        if not self.count:
            raise InputError("There are no scenarios: give at least one.")

    def map(
        self, work: Callable[[int, Floats], Answer], label: str, among: Ints | None = None
    ) -> list[Answer]:
        """`work(first row number, rows)` for each part: on the cluster, if parts are read.

        `among` are rising row numbers, and parts without any of them are passed over.
        """
        ends = self.starts if among is None or not len(among) else among.searchsorted(self.starts)
        parts = np.flatnonzero(np.diff(ends)).tolist()
        if len(parts) == 1:
            return [self._run(work, parts[0])]
        with progress(label, len(parts)) as advance:
            here = isinstance(self._held, np.ndarray)
            return spread(partial(self._run, work), parts, advance, here)

    def rows(self, numbers: Ints) -> Floats:
        """Those scenarios, in that order."""
        if isinstance(self._held, np.ndarray):
            return self._held[numbers]
        wanted, places = np.unique(numbers, return_inverse=True)
        parts = self.map(partial(_chosen, wanted), "Reading scenarios", wanted)
        return np.concatenate(parts)[places]

    def _run(self, work: Callable[[int, Floats], Answer], part: int) -> Answer:
        start, end = map(int, self.starts[part : part + 2])
        if isinstance(self._held, np.ndarray):
            rows = self._held[start:end]
        elif len(rows := self._joined(self._aligned(self._held.read(part)))) != end - start:
            raise InputError(f"Part {part} has {len(rows):,} scenarios, not {end - start:,}.")
        return work(start, rows)

    def _aligned(self, given: Mapping[Any, Any]) -> dict[Field, Any]:
        # A parameter is known by its name too, which outlasts the process that made it.
        keyed = {
            (key.id, key.name()) if hasattr(key, "id") else key: values
            for key, values in given.items()
        }
        keyed = {key[1]: values for key, values in keyed.items() if isinstance(key, tuple)} | keyed
        chosen = {f: keyed.get((f.id, f.name), keyed.get(f.name)) for f in self.fields}
        for field, values in chosen.items():
            if values is None:
                raise InputError(f"There are no scenarios for {field.name}.")
        return in_row_order(chosen)

    def _joined(self, given: Mapping[Field, Any]) -> Floats:
        columns = [field.flattened(values) for field, values in given.items()]
        if len(set(map(len, columns))) > 1:
            counts = [f"{f.name} has {len(c):,}" for f, c in zip(self.fields, columns, strict=True)]
            raise InputError(f"The numbers of scenarios differ: {', '.join(counts)}.")
        return columns[0] if len(columns) == 1 else np.hstack(columns)


def as_data(fields: Sequence[Field], rows: Floats, names: RowNames) -> dict[Field, Labelled]:
    """Joined rows, parted again."""
    return {f: Labelled(rows[:, f.places], f.axes, names, f.labels) for f in fields}


def _chosen(numbers: Ints, start: int, rows: Floats) -> Floats:
    return rows[numbers[(numbers >= start) & (numbers < start + len(rows))] - start]


def check_finite(fields: Sequence[Field], names: RowNames, start: int, rows: Floats) -> None:
    with np.errstate(all="ignore"):
        if math.isfinite(np.einsum("ij->", rows)):
            return
    for field in fields:
        if len(bad := np.argwhere(~np.isfinite(rows[:, field.places.ravel()]))):
            row, entry = bad[0]
            raise InputError(
                f"{field.entries()[entry]} has a missing or infinite value in "
                f"{names.phrase([start + row])}. Fill it in, or leave that scenario out."
            )


def distinct(rows: Floats) -> tuple[Ints, Ints, Ints]:
    """The first of each set of equal rows, each row's set, and the size of each set."""
    whole = np.ascontiguousarray(rows + 0.0).view(f"V{8 * rows.shape[1]}").ravel()
    _, first, group, counts = np.unique(whole, True, True, True)
    return first, group, counts


def evenly(count: int, wanted: int) -> Ints:
    """Up to `wanted` row numbers, evenly spread."""
    wanted = min(wanted, count)
    return np.arange(wanted) * count // max(wanted, 1)
