"""Leaving out the scenarios that have gaps."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from surefoot.core.errors import InputError, suggest
from surefoot.scenario.data.blocks import paired_rows
from surefoot.scenario.data.labels import column_labels
from surefoot.scenario.data.names import Labelled, RowNames, axis_labels, row_names

Missing = Literal["stop", "drop"]


def without_gaps(data: Any, missing: Missing) -> Any:
    """`data`, or for "drop" its complete scenarios, whose names tell of the others."""
    if missing not in ("stop", "drop"):
        raise InputError(f"missing cannot be {missing!r}. {suggest(missing, ('stop', 'drop'))}")
    if missing == "stop":
        return data
    given, count = paired_rows(data, 'missing = "drop"')
    arrays = {key: _floats(values) for key, values in given.items()}
    gaps = np.any([np.isnan(own).reshape(count, -1).any(axis=1) for own in arrays.values()], axis=0)
    if not gaps.any():
        return data
    names, gone, kept = row_names(given.values()), np.flatnonzero(gaps), np.flatnonzero(~gaps)
    noun = "rows" if names.last_lines is None else "blocks"
    note = dropped_in_words(len(gone), count, names.phrase(gone, 5), noun)
    # Those that stay keep the numbers that they had.
    names = names if names.known else RowNames(np.arange(count), "scenario")
    names = replace(names.take(kept), notes=(note, *names.notes))
    return {key: _taken(values, arrays[key][kept], names) for key, values in given.items()}


def dropped_in_words(count: int, total: int, which: str, noun: str = "rows") -> str:
    """Refuses to leave nothing."""
    if count == total:
        raise InputError("Every scenario has a gap, so none is left. Use fewer columns.")
    return (
        f"{count:,} of {total:,} {noun} were dropped for gaps: {which}. The bound is about "
        f"complete {noun} only, and says nothing of cases like those that went."
    )


def _floats(values: Any) -> Any:
    try:
        if hasattr(values, "iloc"):
            return values.to_numpy(float, na_value=np.nan)
        return np.ma.filled(np.ma.asarray(values, float), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"Scenarios must be numbers: {error}.") from None


def _taken(values: Any, array: Any, names: RowNames) -> Labelled:
    if isinstance(values, Labelled):
        return replace(values, array=array, rows=names)
    columns = column_labels(values)
    axes = (axis_labels(columns),) if columns else (None,) * (array.ndim - 1)
    return Labelled(array, axes, names, columns)
