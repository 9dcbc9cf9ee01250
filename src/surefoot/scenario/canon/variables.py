"""cvxpy variables as entries of one flat vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine import wraps
from scipy import sparse

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.errors import InputError, check_limit

MOST_ENTRIES = 20_000


@dataclass(frozen=True, eq=False)
class Slot:
    """One variable. `places` has its shape, and says where each entry is kept (-1: always 0)."""

    name: str
    places: Ints
    start: int
    size: int


class Layout:
    """The free entries of some variables, side by side. Mirrored entries are kept once."""

    def __init__(self, variables: Sequence[Any]) -> None:
        check_limit("entries of variables", sum(each.size for each in variables), MOST_ENTRIES)
        self.slots: dict[int, Slot] = {}
        self.size, integers = 0, [np.zeros(0, np.int64)]
        for variable in variables:
            own = _free_entries(variable)
            places = np.where(own < 0, -1, own + self.size)
            slot = Slot(variable.name(), places, self.size, int(own.max()) + 1)
            self.slots[variable.id] = slot
            self.size += slot.size
            integers.append(places[_marked(variable, "integer") | _marked(variable, "boolean")])
        self.integer: Ints = np.setdiff1d(np.concatenate(integers), [-1])

    def counts(self) -> Floats:
        """How often each free entry appears in its variable: its weight in a norm."""
        places = np.concatenate([slot.places.ravel() for slot in self.slots.values()])
        return np.bincount(places[places >= 0]).astype(float)

    def names(self, entries: Bools) -> list[str]:
        """The variables that hold the marked entries."""
        slots = self.slots.values()
        return [slot.name for slot in slots if entries[slot.start : slot.start + slot.size].any()]


def gathered(flat: Floats, places: Ints) -> Floats:
    """The entries at `places` along the last axis, where -1 stands for 0."""
    taken = flat.take(places, axis=-1)  # Indexing would give columns first, which is slow to add.
    return np.where(places < 0, 0.0, taken) if places.min() < 0 else taken


def stand_in(variable: Any, slot: Slot) -> tuple[Any, Any]:
    """A plain variable of the free entries, and `variable` written in terms of it.

    cvxpy would otherwise renumber the entries, and repeat the attributes in every scenario.
    """
    if variable.ndim < 2 and slot.size == variable.size:
        plain = written = cp.Variable(variable.shape)
    else:
        plain, places = cp.Variable(slot.size), slot.places.ravel()
        kept = np.flatnonzero(places >= 0)
        entries = (np.ones(len(kept)), (kept, places[kept] - slot.start))
        spread = sparse.csr_array(entries, (len(places), slot.size))
        written = cp.reshape(spread @ plain, variable.shape, order="C")
    if variable.is_nonneg():
        written = wraps.nonneg_wrap(written)
    elif variable.is_nonpos():
        written = wraps.nonpos_wrap(written)
    if variable.ndim == 2 and variable.is_symmetric():
        written = wraps.symmetric_wrap(written)
    return plain, written


def own_constraints(variable: Any) -> list[Any]:
    """What the attributes of a variable demand, but for being integer."""
    binary = _marked(variable, "boolean")
    if not binary.any():
        return list(variable.domain)
    chosen = variable if binary.all() else variable[binary]
    return [*variable.domain, chosen >= 0, chosen <= 1]


def _free_entries(variable: Any) -> Ints:
    attributes, shape = variable.attributes, variable.shape
    free = np.ones(shape, bool)
    mirrored = attributes["symmetric"] or attributes["PSD"] or attributes["NSD"]
    if attributes["diag"]:
        free = np.eye(shape[0], dtype=bool)
    elif variable.sparse_idx is not None:
        free = np.zeros(shape, bool)
        free[tuple(variable.sparse_idx)] = True
    elif mirrored:
        free = np.triu(free)
    places = np.where(free, np.cumsum(free).reshape(shape) - 1, -1)
    return np.maximum(places, places.swapaxes(-1, -2)) if mirrored else places


def _marked(variable: Any, attribute: str) -> Bools:
    """cvxpy takes a list of coordinates, or a tuple with an array for each axis."""
    given, marked = variable.attributes[attribute], np.zeros(variable.shape, bool)
    if isinstance(given, bool | np.bool_):
        return np.full(variable.shape, given)
    try:
        axes = given if isinstance(given, tuple) else tuple(np.array(list(given), np.int64).T)
        if len(axes) not in (0, max(variable.ndim, 1)):
            raise IndexError("each needs one number for each axis, as in [(0,), (2,)]")
        np.atleast_1d(marked)[axes] = bool(axes)
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(
            f"The {attribute} entries of {variable.name()} must be a list of coordinates: {error}."
        ) from None
    return marked
