"""Files that were dropped on the page. Each is kept under a name that overwrites nothing."""

import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from surefoot.core.errors import InputError
from surefoot.core.version import FORMAT
from surefoot.study.files.editing import put, spelt
from surefoot.study.files.saving import free_stem, write_new
from surefoot.study.files.starter import starter
from surefoot.study.keys import TableSource
from surefoot.study.tables.reading import TABLE_ENDINGS, read_table
from surefoot.web.change import Change, table_under
from surefoot.web.screens.table import TABLES, source_keys


def stem_and_ending(file_name: str) -> tuple[str, str]:
    given = Path(file_name.replace("\\", "/"))
    if given.suffix.lower() not in TABLE_ENDINGS:
        raise InputError(f"{given.name} is not a table. Drop a CSV file or a workbook.")
    return re.sub(r"[^\w .()-]", "_", given.stem).strip(" .")[:60] or "table", given.suffix


def first_study(path: Path, kind: str) -> str:
    """A scenario study starts with no model, since its user has yet to say what the question is."""
    table = read_table(path, TableSource(file=path.name), scenarios=kind == "scenario")
    if kind != "scenario":
        return starter(table, kind)
    return f'format = {FORMAT}\nkind = "scenario"\nscenarios = {spelt(path.name)}\n'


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
        source = _reading(Path(trial, file), old, list(table_under(change.keys, "criteria")))
    write_new({folder / file: data})
    with change.draft.changing() as document:
        put(document, key, source if len(source) > 1 else file)
    change.replaced = key if old else ""
    change.note = f"The study now reads {file}."
    if old.get("file", file) != file:
        change.note += f" {old['file']} is unchanged, and no longer read."


def _reading(path: Path, old: Mapping[str, Any], wanted: list[str]) -> dict[str, Any]:
    """Of how the older file was read, only the sheet and the column of names may still hold."""
    for keys in (("sheet", "id"), ("id",), ("sheet",)):
        source = {"file": path.name} | {key: old[key] for key in keys if key in old}
        with suppress(InputError):
            if read_table(path, TableSource.of(source), wanted).id_column is not None:
                return source
    read_table(path, TableSource(file=path.name), wanted)
    return {"file": path.name}
