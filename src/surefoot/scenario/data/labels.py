"""pandas objects, put in order by their labels. pandas's own 0, 1, 2, ... are no labels."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from surefoot.core.blocks import listed
from surefoot.core.errors import InputError
from surefoot.scenario.data.names import Labelled, are_positions

Labels = tuple[Hashable, ...]
_BY_POSITION = "To pair them by position, pass .to_numpy()."


def column_labels(values: Any, known: Iterable[Labels] = ()) -> Labels:
    """The columns of a frame, in the order of any `known` labels that are the same ones."""
    framed = isinstance(values, Labelled) or (hasattr(values, "iloc") and values.ndim == 2)
    own = tuple(values.columns) if framed else ()
    return next((each for each in known if _is_reordered(own, each)), own)


def in_column_order(name: str, values: Any, wanted: Labels) -> Any:
    own = column_labels(values)
    if _is_reordered(own, wanted):
        order = [own.index(each) for each in wanted]
        return values.array[..., order] if isinstance(values, Labelled) else values.iloc[:, order]
    if own == wanted or len(own) != len(wanted) or len(own) == 1:
        return values
    if are_positions(own) or are_positions(wanted):
        return values
    raise InputError(
        f"The scenarios of {name} have the columns {listed([str(each) for each in own])}, where "
        f"{listed([str(each) for each in wanted])} were expected. {_BY_POSITION}"
    )


def in_entry_order(values: Any, known: Iterable[Labels]) -> Any:
    """A Series of constants, in the order of the scenarios' columns that it names."""
    if hasattr(values, "iloc") and values.ndim == 1:
        for each in known:
            if _is_reordered(own := tuple(values.index), each):
                return values.iloc[[own.index(label) for label in each]]
    return values


def in_row_order(given: Mapping[Any, Any]) -> dict[Any, Any]:
    """Each pandas value in the row order of the first. A key has a `name`."""
    ordered = dict(given)
    labelled = [key for key, values in given.items() if hasattr(values, "iloc")]
    for at, key in enumerate(labelled):
        for earlier in labelled[:at]:
            own, wanted = ordered[key].index, ordered[earlier].index
            if len(own) != len(wanted) or own.equals(wanted):
                continue
            unique = own.is_unique and wanted.is_unique
            if unique and ((places := own.get_indexer(wanted)) >= 0).all():
                ordered[key] = ordered[key].iloc[places]
            elif not are_positions(own) and not are_positions(wanted):
                raise InputError(
                    f"The scenarios of {earlier.name} and of {key.name} have different row labels, "
                    f"or repeated ones in another order. Give them one index. {_BY_POSITION}"
                )
    return ordered


def _is_reordered(one: Labels, other: Labels) -> bool:
    return one != other and len(one) == len(other) == len(set(one)) and set(one) == set(other)
