"""Scenarios in the user's own container, and the user's own test of them."""

import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import cloudpickle
import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import CancelledError, InputError
from surefoot.core.labels import check_same_row_order, is_reordered
from surefoot.core.work import checkpoint
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.independence import Dependence, dependence, head_length, sampled_rows
from surefoot.scenario.data.names import RowNames, row_names

Test = Callable[[Any, Any], Any]


class Samples:
    """An array, DataFrame or list with one scenario a row, or a dict of those."""

    def __init__(self, given: Any) -> None:
        self.given = given
        parts = list(given.values()) if isinstance(given, Mapping) else [given]
        try:
            sizes = {len(part) for part in parts}
        except TypeError:
            sizes = set()
        if len(sizes) != 1 or 0 in sizes or isinstance(given, str | set):
            raise InputError(
                "scenarios must be an array, a DataFrame or a list with one scenario a row, or a "
                "dict of those of one length, and must not be empty."
            )
        [self.count] = sizes
        if isinstance(given, Mapping):
            check_same_row_order({repr(key): part for key, part in given.items()})

    @cached_property
    def names(self) -> RowNames:
        return row_names(self.given.values() if isinstance(self.given, Mapping) else [self.given])

    def take(self, rows: Any) -> Any:
        """A copy of `rows` in the same kind of container, which the user's code may change."""
        return _select(self.given, np.asarray(rows, dtype=np.int64))

    def one(self, row: int) -> Any:
        return _select(self.given, int(row))

    @property
    def columns(self) -> dict[Any, list[Any]]:
        """The column labels of each DataFrame, by its key in a dict or else by None."""
        parts = self.given if isinstance(self.given, Mapping) else {None: self.given}
        return {key: list(part.columns) for key, part in parts.items() if hasattr(part, "columns")}

    def with_columns(self, wanted: Mapping[Any, list[Any]]) -> "Samples":
        """With each DataFrame's columns in the `wanted` order, for a test that goes by position."""
        if not isinstance(self.given, Mapping):
            return Samples(_in_order(self.given, wanted.get(None)))
        return Samples({key: _in_order(part, wanted.get(key)) for key, part in self.given.items()})

    def numbers(self, rows: Ints) -> Floats | None:
        """The numeric content of `rows`, side by side, if there is any."""
        taken, blocks = self.take(rows), []
        if hasattr(taken, "select_dtypes"):
            taken = taken.select_dtypes(["number", "bool"])
        for part in taken.values() if isinstance(taken, Mapping) else [taken]:
            try:
                blocks.append(np.asarray(part, dtype=float).reshape(len(rows), -1))
            except (TypeError, ValueError):
                continue
        return np.hstack(blocks) if blocks else None

    def dependence(self) -> Dependence:
        tested = self.names.in_time_order(sampled_rows(self.count))
        if (runs := self.numbers(tested)) is None or not runs.size:
            return Dependence()
        head = self.numbers(np.arange(min(self.count, head_length(runs.shape[1]))))
        return dependence(runs if head is None else head, runs)

    def by_priority(self, rows: Ints, amounts: Floats, most: int) -> Ints:
        """The `most` worst of `rows`. Ties go by a hash of the content, not by position."""
        if len(rows) > most:
            rows = rows[amounts[rows] >= np.partition(amounts[rows], -most)[-most]]
        values = self.numbers(rows) if len(rows) > 1 else None
        bits = (rows[:, None] + 1.0) if values is None or not values.size else values
        mixed = np.zeros(len(rows), dtype=np.uint64)
        for column in np.ascontiguousarray(bits.T).view(np.uint64):
            mixed = (mixed ^ column ^ (column >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        return rows[np.lexsort((mixed, -amounts[rows]))[:most]]


def _in_order(part: Any, wanted: list[Any] | None) -> Any:
    """Known columns come first. Any others stay, for a test that looks them up by name."""
    if not wanted or not hasattr(part, "iloc") or part.ndim != 2 or list(part.columns) == wanted:
        return part
    places = {label: place for place, label in enumerate(wanted)}
    order = np.argsort([places.get(label, len(wanted)) for label in part.columns], kind="stable")
    return part.iloc[:, order]


def _select(given: Any, rows: Any) -> Any:
    if isinstance(given, Mapping):
        return {key: _select(part, rows) for key, part in given.items()}
    if hasattr(given, "iloc"):
        return given.iloc[rows]
    if isinstance(given, Sequence) and not isinstance(rows, int):
        return [given[row] for row in rows]
    return given[rows]


class Violations:
    """Applies `test(decision, scenario)` to every scenario: positive or True means violated.

    Unless told whether the test takes many scenarios at once, it tries that, and keeps checking
    the answers against single calls wherever those work too.
    """

    def __init__(self, test: Test, vectorized: bool | None) -> None:
        self.test, self.vectorized = test, vectorized

    def __getstate__(self) -> dict[str, Any]:
        """A test is often a lambda, which plain pickle cannot store."""
        return {**vars(self), "test": cloudpickle.dumps(self.test)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, test=pickle.loads(state["test"]))

    def __call__(self, decision: Any, samples: Samples) -> Floats:
        every = np.arange(samples.count)
        if self.vectorized:
            return self._together(decision, samples, every)
        if (
            self.vectorized is None
            and (amounts := self._try_together(decision, samples)) is not None
        ):
            return amounts
        amounts = self._singly(decision, samples, every)
        self.vectorized = False
        return amounts

    def _try_together(self, decision: Any, samples: Samples) -> Floats | None:
        try:
            # Two sizes, since one might match the length of a scenario by accident.
            self._together(decision, samples, np.zeros(2 + (samples.count == 2), dtype=np.int64))
            amounts = self._together(decision, samples, np.arange(samples.count))
        except CancelledError:
            raise
        except Exception:
            return None
        violated = np.flatnonzero(amounts > 0)
        spots = np.r_[
            violated[:: len(violated) // 4 + 1], 0 : samples.count : samples.count // 12 + 1
        ]
        try:
            singles = self._singly(decision, samples, spots)
        except CancelledError:
            raise
        except Exception:
            self.vectorized = True
            return amounts
        size = np.abs(singles[np.isfinite(singles)]).max(initial=0)
        return amounts if np.allclose(singles, amounts[spots], 0, tol.SAME_ALONE * size) else None

    def _together(self, decision: Any, samples: Samples, rows: Ints) -> Floats:
        taken = samples.take(rows)
        found = self.test(decision, taken)
        # Arithmetic on Series may sort them by label, and the answers are read by position.
        parts = taken.values() if isinstance(taken, Mapping) else [taken]
        answer = _amounts(_in_row_order(found, parts))
        if answer.shape[:1] != rows.shape:
            raise InputError(
                f"The test gave shape {answer.shape} for {len(rows):,} scenarios. It must give "
                "one answer for each; or pass vectorized=False."
            )
        worst: Floats = answer.reshape(len(rows), -1).max(axis=1)
        return worst

    def _singly(self, decision: Any, samples: Samples, rows: Ints) -> Floats:
        amounts = np.empty(len(rows))
        for place, row in enumerate(rows):
            checkpoint()
            amounts[place] = _amounts(self.test(decision, samples.one(row))).max()
        return amounts


def _in_row_order(answer: Any, parts: Iterable[Any]) -> Any:
    if not hasattr(answer, "iloc"):
        return answer
    for part in parts:
        if hasattr(part, "iloc") and is_reordered(answer.index, part.index):
            if not part.index.is_unique:
                raise InputError(
                    "The test gave its answers in another order, and the scenarios' row labels "
                    "repeat. Give each row a label of its own, or pass vectorized=False."
                )
            return answer.reindex(part.index)
    return answer


def _amounts(answer: Any) -> Floats:
    if answer is None:
        raise InputError("The test returned None. It must return True or False, or a number.")
    amounts = np.asarray(answer, dtype=float)
    return np.where(np.isnan(amounts), np.inf, amounts)  # A failed simulation is no success.
