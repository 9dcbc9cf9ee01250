"""A study's version, which changes with its text and with any table that it names."""

import hashlib
from contextlib import suppress
from pathlib import Path

from surefoot.core.errors import InputError
from surefoot.study.files.document import parsed
from surefoot.study.files.editing import Draft
from surefoot.study.files.loose import texts_in

_FILE_KEYS = ("table", "new", "profiles", "scenarios", "check", "constants")


def version_of(draft: Draft) -> str:
    return hashlib.sha256(f"{draft.text}{file_states(draft)}".encode()).hexdigest()[:16]


def file_states(draft: Draft) -> list[tuple[int, ...]]:
    """No file is read: a table may be large, and the page asks every other second."""
    states: list[tuple[int, ...]] = []
    with suppress(InputError):
        keys = parsed(draft.text)
        for name in texts_in([keys.get(key) for key in _FILE_KEYS]):
            with suppress(OSError, ValueError):
                states += map(_state, _files(draft.path.parent, name))
    return states


def _files(folder: Path, name: str) -> list[Path]:
    path = (folder / name.replace("\\", "/")).resolve()
    if folder.resolve() not in path.parents:
        return []
    return sorted(path.rglob("*")) if path.is_dir() else [path]


def _state(path: Path) -> tuple[int, ...]:
    found = path.stat()
    return found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino
