"""The error for a layout that can be read in several ways, with the keys that settle it."""

import json
from collections.abc import Mapping
from typing import Any

from surefoot.core.errors import InputError
from surefoot.study.keys import TableSource

Choices = Mapping[str, Mapping[str, Any]]


class DoubtError(InputError):
    """`choices` maps what the user may want to the keys of the table's source that say so."""

    def __init__(self, cause: str, choices: Choices | None = None) -> None:
        self.choices = choices or {}
        ways = [f"{_spelt(keys)} to {wish}" for wish, keys in self.choices.items()]
        advice = f" Beside the file's name in the study, write {', or '.join(ways)}."
        self.advice = advice if ways else ""
        super().__init__(cause + self.advice)

    @property
    def cause(self) -> str:
        return str(self).replace(self.advice, "")


def _spelt(keys: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {json.dumps(own, ensure_ascii=False)}" for key, own in keys.items())


def skip_or_keep(source: TableSource, *lines: int) -> Choices:
    them = "them" if len(lines) > 1 else "it"
    return {
        f"set {them} aside": {"skip": sorted({*(source.skip or ()), *lines})},
        f"read {them} as data": {"keep": sorted({*source.kept, *lines})},
    }
