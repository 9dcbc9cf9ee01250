"""The changes that the page made to one study, to undo and redo."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from surefoot.core.errors import InputError
from surefoot.study.files.document import parsed
from surefoot.study.files.editing import Draft
from surefoot.study.files.saving import write_atomically

_MOST_STEPS, _MOST_BYTES = 200, 200_000_000


@dataclass(frozen=True)
class State:
    """A study's text, and the bytes of the tables that a change touches: None for no file."""

    text: str
    tables: Mapping[Path, bytes | None]

    def holds(self, draft: Draft) -> bool:
        return draft.text == self.text and all(
            contents(path) == data for path, data in self.tables.items()
        )

    def write(self, draft: Draft) -> None:
        """In an order that never leaves the study naming a table that is not there."""
        for path, data in self.tables.items():
            if data is not None:
                write_atomically(path, data)
        draft.text = self.text
        draft.save()
        for path, data in self.tables.items():
            if data is None:
                path.unlink(missing_ok=True)


def contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


@dataclass(frozen=True)
class Step:
    """`replaced` is the key of the table that a newer file took the place of, if any."""

    before: State
    after: State
    replaced: str = ""

    def reversed(self) -> "Step":
        return Step(self.after, self.before, self.replaced)

    @property
    def size(self) -> int:
        return sum(len(data or b"") for data in self.after.tables.values())


@dataclass
class History:
    """Neither way leads across an edit made elsewhere, which that would wipe out."""

    steps: dict[str, list[Step]] = field(default_factory=lambda: {"undo": [], "redo": []})

    def record(self, step: Step) -> None:
        done = [*self.steps["undo"], step][-_MOST_STEPS:]
        while sum(each.size for each in done[:-1]) > _MOST_BYTES:
            del done[0]
        self.steps = {"undo": done, "redo": []}

    def allows(self, way: str, draft: Draft) -> bool:
        return any(step.after.holds(draft) for step in self.steps[way][-1:])

    def travel(self, way: str, draft: Draft) -> None:
        if not self.allows(way, draft):
            raise InputError(f"There is nothing to {way}.")
        self.steps[way][-1].before.write(draft)
        self.steps["redo" if way == "undo" else "undo"].append(self.steps[way].pop().reversed())

    def replaced_source(self, key: str) -> Any:
        """What the study said of the table `key` before a file last replaced it, if one has."""
        steps = (step for step in reversed(self.steps["undo"]) if step.replaced == key)
        return next((parsed(step.before.text)[key] for step in steps), None)
