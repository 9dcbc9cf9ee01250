"""Files that were dropped on the page. Each is kept under a name that overwrites nothing."""

import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from surefoot.core.errors import InputError
from surefoot.study.files.document import Study
from surefoot.study.files.editing import put
from surefoot.study.files.loose import table_under
from surefoot.study.files.saving import free_stem, write_new
from surefoot.study.tables.doubts import DoubtError
from surefoot.study.tables.reading import TABLE_ENDINGS
from surefoot.web.change import Change
from surefoot.web.screens.reading import bare_study, first_study
from surefoot.web.screens.table import TABLES, source_keys


def stem_and_ending(file_name: str) -> tuple[str, str]:
    given = Path(file_name.replace("\\", "/"))
    if given.suffix.lower() not in TABLE_ENDINGS:
        raise InputError(f"{given.name} is not a table. Drop a CSV file or a workbook.")
    return re.sub(r"[^\w .()-]", "_", given.stem).strip(" .")[:60] or "table", given.suffix


def study_for(path: Path, kind: str) -> str:
    """A table that can be read in several ways is kept, for the user to say which."""
    if kind not in TABLES:
        raise InputError(f"{kind!r} is not a kind of study.")
    study = Study(path.with_suffix(".toml"), bare_study(kind, {"file": path.name}))
    with suppress(DoubtError):
        study.table(path.name)
    return first_study(study)


def replace_table(data: bytes, change: Change) -> None:
    """Point one of the study's tables at a dropped file, and keep everything else."""
    key, folder = change.fields["table"], change.draft.path.parent
    if key not in TABLES[change.draft.study().kind]:
        raise InputError(f"This study has no table {key!r}.")
    stem, ending = stem_and_ending(change.fields["file"])
    file = free_stem(folder, stem, {ending: data}) + ending
    old = source_keys(change.keys, key)
    with tempfile.TemporaryDirectory() as trial:
        Path(trial, file).write_bytes(data)
        source = _reading(Study(Path(trial, "study.toml"), change.draft.text), file, old)
    write_new({folder / file: data})
    with change.draft.changing() as document:
        put(document, key, source if len(source) > 1 else file)
    change.replaced = key if old else ""
    change.note = f"The study now reads {file}."
    if old.get("file", file) != file:
        change.note += f" {old['file']} is unchanged, and no longer read."


def _reading(study: Study, file: str, old: Mapping[str, Any]) -> dict[str, Any]:
    """Of how the older file was read, only what is no part of its layout may still hold."""
    source = {"file": file} | {key: old[key] for key in ("missing_codes", "tags") if key in old}
    wanted = list(table_under(study.keys, "criteria"))
    for key in (key for key in ("sheet", "id") if key in old):
        with suppress(InputError):
            with suppress(DoubtError):
                study.table(source | {key: old[key]}, wanted).where(0)
            source[key] = old[key]
    with suppress(DoubtError):
        if not (table := study.table(source, wanted)).is_unicode:
            stated = str(old.get("encoding", "utf-8"))
            source["encoding"] = table.reading["encoding"] if "utf" in stated.lower() else stated
    return source
