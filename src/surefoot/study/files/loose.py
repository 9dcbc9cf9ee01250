"""Reading a study's keys before they are checked, when anything may stand under any key."""

from collections.abc import Iterator, Mapping
from typing import Any


def texts_in(value: Any) -> Iterator[str]:
    """Every key and text, however deep."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from texts_in(each)


def table_under(keys: Mapping[str, Any], key: str) -> dict[str, Any]:
    return keys[key] if isinstance(keys.get(key), dict) else {}


def texts_under(keys: Mapping[str, Any], key: str) -> list[str]:
    return list(map(str, keys[key])) if isinstance(keys.get(key), list) else []
