"""The folder that the page works in: its studies, their history, and new files."""

import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

from surefoot.core.errors import InputError
from surefoot.study.files.editing import Draft, EditedElsewhereError
from surefoot.study.files.examples import example_files
from surefoot.study.files.saving import free_stem, write_new
from surefoot.web.change import Change
from surefoot.web.history import History, State, Step, contents
from surefoot.web.uploads import stem_and_ending, study_for
from surefoot.web.versions import version_of


class Desk:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.writing = threading.Lock()
        self.histories: dict[str, History] = defaultdict(History)

    def path(self, name: str) -> Path:
        inside = "\0" not in name and (self.folder / name).resolve().is_relative_to(self.folder)
        if not inside or not name.lower().endswith(".toml"):
            raise InputError(f"{name!r} is not a .toml file in the page's folder.")
        return self.folder / name

    def draft(self, name: str) -> Draft:
        return Draft(self.path(name), confined=True)

    def studies(self) -> list[tuple[str, str]]:
        """The name and kind of each study in the folder, and in the folders just below it."""
        found = []
        for path in sorted([*self.folder.glob("*.toml"), *self.folder.glob("[!.]*/*.toml")]):
            name = path.relative_to(self.folder).as_posix()
            try:
                found.append((name, self.draft(name).study().kind))
            except (InputError, OSError):
                continue
        return found

    def change(
        self,
        name: str,
        version: str,
        edit: Callable[[Change], None],
        fields: Mapping[str, str],
        member: str | None,
    ) -> Change:
        """Edit and save the study, if it is still at `version`."""
        with self.writing:
            draft = self._draft_at(name, version)
            edit(change := Change(draft, fields, member))
            before = State(draft.original, {path: contents(path) for path in change.tables})
            after = State(draft.text, change.tables)
            change.saved = after != before
            if change.saved:
                after.write(draft)
                self.histories[name].record(Step(before, after, change.replaced))
        return change

    def travel(self, name: str, version: str, way: str) -> None:
        """Undo or redo."""
        with self.writing:
            self.histories[name].travel(way, self._draft_at(name, version))

    def _draft_at(self, name: str, version: str) -> Draft:
        draft = self.draft(name)
        if version_of(draft) != version:
            raise EditedElsewhereError(
                "The study was changed elsewhere, and the page now shows that. "
                "Your last change is not saved."
            )
        return draft

    def take_table(self, file_name: str, data: bytes, kind: str) -> str:
        """Keep an uploaded table with a new study for it. Returns the study's name."""
        stem, ending = stem_and_ending(file_name)
        with self.writing, tempfile.TemporaryDirectory() as trial:
            stem = free_stem(self.folder, stem, {".toml": None, ending: data})
            table, name = f"{stem}{ending}", f"{stem}.toml"
            Path(trial, table).write_bytes(data)
            text = study_for(Path(trial, table), kind)
            write_new({self.folder / table: data, self.folder / name: text.encode()})
        return name

    def take_example(self, example: str) -> str:
        files = example_files(example)
        with self.writing:
            home = free_stem(self.folder, example, {"": None})
            write_new({self.folder / home / file: data for file, data in files.items()})
        return f"{home}/study.toml"
