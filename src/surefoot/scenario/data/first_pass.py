"""The first pass over the scenarios: check them, and draw the sample that solving starts from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import InputError
from surefoot.scenario import tolerances as tol
from surefoot.scenario.data.independence import Dependence, dependence, head_length, sampled_rows
from surefoot.scenario.data.names import RowNames
from surefoot.scenario.data.pool import Pool
from surefoot.scenario.data.source import Field, Scenarios, check_finite, evenly

_WHOLE, _LARGEST_SAMPLE = 8_000, 4_000_000  # Rows that are solved directly; entries of a sample.
TYPICAL = 32


@dataclass(frozen=True, eq=False)
class FirstPass:
    """`least` and `most` are the extremes of each data expression, where they are needed.

    The `rare` scenarios show the spread of columns that are nearly always the same.
    """

    sample: Pool
    least: Floats
    most: Floats
    dependence: Dependence
    rare: Floats

    def typical(self, count: int = TYPICAL) -> Floats:
        """That many scenarios, evenly spread, and rare ones where those all agree in a column."""
        rows = self.sample.rows[evenly(len(self.sample), count)]
        return np.vstack([rows, _unlike(rows, self.sample.rows), _unlike(rows, self.rare)])


class Checked(Protocol):
    """What the first pass needs of a model. Data expressions hold no variable."""

    @property
    def fields(self) -> Sequence[Field]: ...
    @property
    def local(self) -> Sequence[Any]: ...
    @property
    def has_nonlinear_data(self) -> bool: ...
    def data_values(self, rows: Floats) -> Floats: ...
    def data_name(self, entry: int) -> str: ...


def first_pass(model: Checked, scenarios: Scenarios) -> FirstPass:
    count = scenarios.count
    whole = _WHOLE // 8 if model.local else _WHOLE
    largest = max(_LARGEST_SAMPLE // sum(field.places.size for field in model.fields), whole)
    wanted = count if count <= whole else min(max(count // 16, whole // 2), largest)
    tested = scenarios.names.in_time_order(sampled_rows(count))
    look = partial(_look, model, scenarios.names, evenly(count, wanted), np.sort(tested))
    parts = scenarios.map(look, "Checking scenarios")
    samples, heads, runs, least, most, rare = zip(*parts, strict=True)
    heads = tuple(filter(len, heads))
    head = heads[0] if len(heads) == 1 else np.concatenate(heads)
    signs = dependence(head, np.concatenate(runs).take(tested.argsort().argsort(), axis=0))
    sample = Pool.merged(list(samples))
    return FirstPass(sample, np.min(least, 0), np.max(most, 0), signs, np.vstack(rare))


def _unlike(usual: Floats, rows: Floats) -> Floats:
    """For columns in which the `usual` rows all agree, the first of the `rows` that differs."""
    flat = (usual == usual[0]).all(axis=0)
    if not flat.any() or not len(rows):
        return rows[:0]
    differs = rows[:, flat] != usual[0, flat]
    first: Ints = np.unique(differs.argmax(axis=0)[differs.any(axis=0)])
    return rows[first[evenly(len(first), TYPICAL)]]


def _look(
    model: Checked, names: RowNames, sampled: Ints, runs: Ints, start: int, rows: Floats
) -> tuple[Pool, Floats, Floats, Floats, Floats, Floats]:
    def here(numbers: Ints) -> Ints:
        return numbers[slice(*np.searchsorted(numbers, [start, start + len(rows)]))]

    check_finite(model.fields, names, start, rows)
    for field in model.fields:
        for claim in field.declared:
            _check_claim(field, claim, names, start, rows)
    least = most = np.zeros(0)
    if model.has_nonlinear_data:
        data = model.data_values(rows)
        if (bad := ~np.isfinite(data).all(axis=1)).any():
            culprit = model.data_name(int(np.isfinite(data[bad.argmax()]).argmin()))
            raise InputError(
                f"{culprit} is undefined or infinite in "
                f"{names.phrase([start + int(bad.argmax())])}. "
                "Change the expression, or leave that scenario out."
            )
        least, most = data.min(axis=0), data.max(axis=0)
    sample = Pool(here(sampled), rows.take(here(sampled) - start, axis=0))
    rare = _unlike(rows[evenly(len(rows), TYPICAL)], rows).copy()
    wanted = head_length(rows.shape[1]) - start
    # An empty view would keep the whole part in memory.
    head = rows[:wanted] if wanted > 0 else rows[:0].copy()
    return sample, head, rows.take(here(runs) - start, axis=0), least, most, rare


def _check_claim(field: Field, claim: str, names: RowNames, start: int, rows: Floats) -> None:
    """Convexity may rest on what a parameter declares, so its scenarios must live up to it."""
    values = rows[:, field.places] * (1 if claim in ("nonneg", "PSD") else -1)
    if claim in ("PSD", "NSD"):
        values = np.linalg.eigvalsh(values + values.swapaxes(-1, -2)).astype(float)
        values += tol.DEFINITE * np.abs(values).max(axis=-1, keepdims=True)
    if (bad := (values < 0).reshape(len(rows), -1).any(axis=1)).any():
        raise InputError(
            f"{field.name} is declared {claim}, but is not in "
            f"{names.phrase([start + int(bad.argmax())])}. Correct the scenario or the declaration."
        )
