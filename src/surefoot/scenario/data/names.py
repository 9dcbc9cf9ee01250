"""What scenarios are called: by their own date or name, and by their row in a file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from functools import cached_property
from typing import Any

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.blocks import listed
from surefoot.core.dates import Times, times_of

# For each axis of an array, the labels along it, if it has any.
Axes = tuple[tuple[str, ...] | None, ...]


@dataclass(frozen=True, eq=False)
class RowNames:
    """Each array has one entry a scenario. Without any, scenarios are known by position.

    `heading` is that of the `labels`. `lines` are rows of a file, up to `last_lines` for blocks.
    `dates` are given where they are not the labels, with NaT for any that cannot be read. `notes`
    tell of rows that were left out.
    """

    labels: Any = None
    heading: str = ""
    lines: Sequence[int] | Ints | None = None
    last_lines: Ints | None = None
    dates: Times | None = None
    notes: tuple[str, ...] = ()

    @property
    def known(self) -> bool:
        return self.labels is not None or self.lines is not None

    @cached_property
    def _dates(self) -> Times | None:
        if self.dates is not None or self.labels is None:
            return self.dates
        return times_of(self.labels, self.heading)

    @cached_property
    def _undated(self) -> Ints:
        return np.flatnonzero([] if self._dates is None else np.isnat(self._dates))

    @property
    def times(self) -> Times | None:
        """None unless every scenario has a date."""
        return None if len(self._undated) else self._dates

    @property
    def unread(self) -> str:
        """Where most scenarios have dates, a sentence about those that have none."""
        if not len(self._undated):
            return ""
        return f"No date can be read for {self.phrase(self._undated, 3)}."

    @property
    def warnings(self) -> tuple[str, ...]:
        result = "Until that is mended, no dates are used, and rows count in the order given."
        return (*self.notes, f"{self.unread} {result}") if self.unread else self.notes

    @cached_property
    def order(self) -> Ints | None:
        """The scenarios from the earliest to the latest, if they have dates."""
        if (times := self.times) is None:
            return None
        # Where the newest come first, so do those within one date.
        rows = np.arange(len(times))[
            :: -1 if (times[1:] <= times[:-1]).all() and times[-1] < times[0] else 1
        ]
        return rows[np.argsort(times[rows], kind="stable")]

    def in_time_order(self, places: Ints) -> Ints:
        """The scenarios at those places in time. Without dates, that is the order of the rows."""
        return places if self.order is None else self.order[places]

    def take(self, numbers: Ints) -> "RowNames":
        """The names of those scenarios alone."""
        lines = None if self.lines is None else np.asarray(self.lines)
        arrays = {"labels": self.labels, "lines": lines, "last_lines": self.last_lines}
        arrays["dates"] = self._dates
        return replace(self, **{k: v[numbers] for k, v in arrays.items() if v is not None})

    def label(self, number: int) -> str:
        """Such as "2020-03-16" or "year 1987"; for want of a label, "row 17" or "scenario 15"."""
        if self.labels is None or not (text := label_text(self.labels[number])):
            return f"scenario {number}" if self.lines is None else self._line(number)
        return f"{self.heading or 'index'} {text}" if text.isdigit() else text

    def name(self, number: int) -> str:
        """The label, with the row of the file."""
        label = self.label(number)
        plain = self.lines is None or label == self._line(number)
        return label if plain else f"{label} ({self._line(number)})"

    def phrase(self, numbers: Sequence[int] | Ints, most: int = 30) -> str:
        """Such as "2020-03-16 (row 17) and 3 more", or "scenarios 1 and 4 (counting from 0)"."""
        name = self.name if self.known else str
        names = [name(int(each)) for each in numbers[: most + 1]]
        text = listed(names + [""] * (len(numbers) - len(names)), most)
        return (
            text if self.known else f"scenario{'s' * (len(numbers) > 1)} {text} (counting from 0)"
        )

    def to_dict(self, key: str, numbers: Ints) -> dict[str, Any]:
        """The labels and the rows of some scenarios, under `key`_labels and `key`_rows."""
        found: dict[str, Any] = {}
        if self.labels is not None:
            found[f"{key}_labels"] = [label_text(each) for each in self.labels[numbers]]
        if self.lines is not None:
            found[f"{key}_rows"] = [int(self.lines[each]) for each in numbers]
        return found

    def _line(self, number: int) -> str:
        assert self.lines is not None
        if self.last_lines is None or self.last_lines[number] == self.lines[number]:
            return f"row {self.lines[number]}"
        return "rows {} to {}".format(*sorted((self.lines[number], self.last_lines[number])))


@dataclass(frozen=True, eq=False)
class Labelled:
    """The scenarios of one parameter, with the labels of its `axes` and the names of its `rows`.

    With `columns`, the last axis is paired by those labels, as a frame's is.
    """

    array: Floats
    axes: Axes
    rows: RowNames
    columns: tuple[Any, ...] = ()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.array, dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.array)


def row_names(given: Iterable[Any]) -> RowNames:
    """Those of the first value that has any. Rows stand in the order of the first pandas value."""
    given = list(given)
    for values in given:
        if isinstance(values, Labelled):
            return values.rows
    indexes = [values.index for values in given if hasattr(values, "iloc")]
    for index in indexes:
        if not are_positions(index):
            return _of_index(index)
    return RowNames()


def _of_index(index: Any) -> RowNames:
    """The first level that holds dates, if there are several, tells the time."""
    levels = map(index.get_level_values, range(index.nlevels)) if index.nlevels > 1 else ()
    dates = (times_of(level, str(level.name)) for level in levels)
    return RowNames(
        index, str(index.name or ""), dates=next((d for d in dates if d is not None), None)
    )


def are_positions(labels: Any) -> bool:
    """Whether these are pandas's own 0, 1, 2, ..., which are no labels."""
    return all(label == place for place, label in enumerate(labels[:2])) and np.array_equal(
        np.asarray(labels, None if hasattr(labels, "dtype") else object), np.arange(len(labels))
    )


def label_text(label: Any) -> str:
    if isinstance(label, tuple):
        return " ".join(map(label_text, label))
    if isinstance(label, np.datetime64):
        label = label.astype("datetime64[us]").item()
    if isinstance(label, datetime):
        if label != label:  # NaT is a datetime too.
            return ""
        text = label.replace(tzinfo=None).isoformat(" ")
        return text[:10] if label.time() == time() else text.removesuffix(":00")
    return str(label)


def axis_labels(labels: Sequence[Any]) -> tuple[str, ...] | None:
    """As text, if they tell the entries apart."""
    texts = tuple(map(label_text, labels))
    return None if are_positions(labels) or len(set(texts)) < len(texts) else texts


def entry_names(name: str, shape: tuple[int, ...], axes: Axes = ()) -> list[str]:
    """Such as "weights[gold]" for each entry, row by row. An axis without labels counts from 0."""
    along = [
        labels or range(size)
        for size, labels in zip(shape, axes or [None] * len(shape), strict=True)
    ]
    return [
        f"{name}[{', '.join(str(each[at]) for each, at in zip(along, place, strict=True))}]"
        if place
        else name
        for place in np.ndindex(shape)
    ]
