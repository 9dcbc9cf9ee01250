"""The study's tables: all their cells, and corrections to them."""

import re
from collections.abc import Mapping
from typing import Any

from surefoot.core.blocks import counted, listed
from surefoot.core.errors import InputError, check_limit
from surefoot.study.files.copies import TableCopy, can_copy, written
from surefoot.study.files.document import Study
from surefoot.study.files.editing import put
from surefoot.study.files.loose import table_under, texts_in, texts_under
from surefoot.study.files.saving import free_stem
from surefoot.study.keys import TableSource
from surefoot.study.preference.renaming import rename, statements_about
from surefoot.study.result import reading_in_words
from surefoot.study.tables.cells import tidy
from surefoot.study.tables.formats.delimited import COMMON_ENCODINGS
from surefoot.study.tables.table import Table
from surefoot.web.change import Change

# The tables that each kind of study can have, the main one first.
TABLES = {
    "ranking": {"table": "Alternatives"},
    "sorting": {"table": "Alternatives", "new": "New ones to classify", "profiles": "Class limits"},
    "scenario": {"scenarios": "Rows to decide on", "check": "Later rows to check on"},
}
MOST_EDITED_CELLS = 1_000_000
_PAGE_ROWS, _PAGE_CELLS = 100, 2_000


def main_key(study: Study) -> str:
    return next(iter(TABLES[study.kind]))


def source_keys(keys: Mapping[str, Any], key: str) -> dict[str, Any]:
    return {"file": keys[key]} if isinstance(keys.get(key), str) else dict(table_under(keys, key))


def table_of(study: Study, key: str) -> Table:
    """As the study reads it. A table that it does not have yet is a blank one to fill in."""
    if key not in study.keys and key != main_key(study):
        return _blank(study, key)
    source = TableSource.of(study.keys.get(key, ""))
    read = (
        table for table in study.tables if table.source == source and "dropped" not in table.reading
    )
    return next(read, None) or study.table(source, list(table_under(study.keys, "criteria")))


def main_table(study: Study) -> Table | None:
    """Where it cannot be read, the page's fault says why."""
    try:
        return table_of(study, main_key(study))
    except InputError:
        return None


def _blank(study: Study, key: str) -> Table:
    main = table_of(study, main_key(study))
    columns, rows = main.columns[main.first :], []
    if study.kind != "scenario":
        names = (
            "Lower limit of" if key == "profiles" else main.columns[main.id_column or main.first]
        )
        columns = [names, *table_under(study.keys, "criteria")]
    if key == "profiles":
        rows = [[name] for name in texts_under(study.keys, "classes")[1:]]
    reading = {"delimiter": main.reading.get("delimiter", ",")}
    source = TableSource(file="", decimal=main.source.decimal)
    return Table(source, columns, rows, range(2, len(rows) + 2), reading, scenarios=main.scenarios)


def view(study: Study, asked: Mapping[str, str]) -> dict[str, Any]:
    tables = dict(TABLES[study.kind])
    if study.keys.get("model") != "electre":
        tables.pop("profiles", None)
    key = asked["table"] if asked.get("table") in tables else main_key(study)
    shown: dict[str, Any] = {"tables": tables, "key": key, "stated": source_keys(study.keys, key)}
    shown |= {"encodings": COMMON_ENCODINGS}
    try:
        table = table_of(study, key)
    except InputError:
        return shown | {"grid": None, "reading": {}, "sentence": "", "warnings": [], "accented": []}
    reading = table.how_read() if table.source.file else {}
    return shown | {
        "grid": _grid(table, asked.get("page", "")),
        "is_copy": _is_copy(study, key, table),
        "reading": reading,
        "sentence": reading_in_words(reading) if reading else "",
        "warnings": table.warnings,
        "accented": table.accented(),
    }


def _grid(table: Table, page: str) -> dict[str, Any]:
    columns = table.columns[table.first :]
    size = max(min(_PAGE_ROWS, _PAGE_CELLS // len(columns)), 5)
    pages = max(-(-len(table) // size), 1)
    number = min(max(int(page), 1), pages) if page.isdecimal() else 1
    start, rows = (number - 1) * size, []
    for row, cells in enumerate(table.rows[start : start + size], start):
        texts = list(map(written, cells[table.first :]))
        rows.append((row, table.lines[row], [*texts, *[""] * len(columns)][: len(columns)]))
    return {
        "columns": columns,
        "rows": rows,
        "count": len(table),
        "page": number,
        "pages": pages,
        "editable": can_copy(table) and len(table) * len(columns) <= MOST_EDITED_CELLS,
    }


def _copy_stem(study: Study, key: str) -> str:
    return f"{study.path.stem}.{key}-edited"


def _is_copy(study: Study, key: str, table: Table) -> bool:
    """Whether the file is the page's own copy for this study, which alone it may change."""
    own = rf"{re.escape(_copy_stem(study, key))}(-\d+)?\.(csv|xlsx)"
    return bool(re.fullmatch(own, table.source.file))


def _copied(change: Change) -> TableCopy:
    study = change.draft.study()
    if change.fields["table"] not in TABLES[study.kind]:
        raise InputError(f"This study has no table {change.fields['table']!r}.")
    table = table_of(study, change.fields["table"])
    check_limit("cells to edit here", len(table) * len(table.columns), MOST_EDITED_CELLS)
    if not can_copy(table):
        raise InputError("Only CSV files and workbooks can be edited here.")
    return TableCopy(table, texts_in(study.keys))


def _keep(change: Change, copy: TableCopy) -> None:
    study, key, file = change.draft.study(), change.fields["table"], copy.table.source.file
    folder = study.path.parent
    if not _is_copy(study, key, copy.table):
        original = f" {file} is unchanged, and no longer read." if file else ""
        file = free_stem(folder, _copy_stem(study, key), {copy.ending: None}) + copy.ending
        change.note = f"Your changes are kept in {file}.{original}"
    change.tables[folder / file] = copy.data()
    with change.draft.changing() as document:
        put(document, key, copy.source(file))


def set_cells(change: Change) -> None:
    copy = _copied(change)
    for name in change.fields.keys() - {"table"}:
        row, column = map(int, name.split(":")[1:])
        if written(copy.rows[row][column]) != change.text(name):
            copy.rows[row][column] = copy.typed(change.text(name), column)
    if copy.rows != TableCopy(copy.table).rows:
        _keep(change, copy)
        _follow_names(change, copy)


def _names(change: Change, table: Table) -> list[str]:
    """Those that statements can use: none in another table, or while one is missing or repeated."""
    if change.fields["table"] != "table" or table.id_column is None:
        return []
    try:
        return table.names()
    except InputError:
        return []


def _follow_names(change: Change, copy: TableCopy) -> None:
    if not (old := _names(change, copy.table)):
        return
    column, kept = (copy.table.id_column or 0) - copy.table.first, TableCopy(copy.table).rows
    new = [
        name if now[column] == was[column] else tidy(now[column])
        for name, was, now in zip(old, kept, copy.rows, strict=True)
    ]
    if "" in new:
        raise InputError("Each row needs a name.")
    if new != old and (count := rename(change.draft, old, new)):
        told = f"The new name is now in {counted(count, 'statement')} too."
        change.note = f"{change.note} {told}".strip()


def add_row(change: Change) -> None:
    copy = _copied(change)
    texts = [change.text(f"new:{column}") for column in range(len(copy.columns))]
    if not any(texts):
        raise InputError("Fill in the new row first.")
    copy.add(texts)
    _keep(change, copy)


def remove_row(change: Change) -> None:
    copy = _copied(change)
    copy.remove(row := int(change.fields["row"]))
    if copy.table.id_column is None and not copy.table.scenarios and row < len(copy.rows):
        raise InputError("The rows are known by their numbers, which removing one would change.")
    names = _names(change, copy.table)
    if names and (said := statements_about(change.keys, names, row)):
        raise InputError(
            f"{names[row]} is named in {listed(list(map(repr, said)), 3)}. Remove "
            f"{'those' if said[1:] else 'that'} under Decide first."
        )
    if copy.rows:
        _keep(change, copy)
    else:
        drop_table(change)


def drop_table(change: Change) -> None:
    study = change.draft.study()
    if (key := change.fields["table"]) not in list(TABLES[study.kind])[1:]:
        raise InputError("A study needs this table, with a row or more.")
    change.note = f"{source_keys(study.keys, key).get('file')} is unchanged, and no longer read."
    with change.draft.changing() as document:
        put(document, key, None)


FORMS = {
    "cells": set_cells,
    "add-row": add_row,
    "remove-row": remove_row,
    "drop-table": drop_table,
}
