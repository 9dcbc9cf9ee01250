"""How a table's file is read, and the choices that settle a doubt about it."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from surefoot.core.errors import InputError
from surefoot.core.version import FORMAT
from surefoot.study.files.document import Study
from surefoot.study.files.editing import put, spelt
from surefoot.study.files.loose import table_under
from surefoot.study.files.starter import starter
from surefoot.study.tables.columns import survey
from surefoot.study.tables.doubts import DoubtError
from surefoot.web.change import Change, FieldError
from surefoot.web.screens.table import TABLES, main_key, source_keys, table_of

_WORDS = ("sheet", "id", "decimal", "encoding", "delimiter")
_ROWS = ("header", "last", "skip")


def bare_study(kind: str, source: Mapping[str, Any]) -> str:
    """A study that only names its table."""
    named = spelt(dict(source) if len(source) > 1 else source["file"])
    return f'format = {FORMAT}\nkind = "{kind}"\n{next(iter(TABLES[kind]))} = {named}\n'


def first_study(study: Study) -> str:
    """What a new study for this one's table says. A scenario study waits for its question."""
    source = source_keys(study.keys, main_key(study))
    with suppress(InputError):
        table = study.table(source)
        if study.kind != "scenario":
            return starter(table, study.kind)
        source |= {} if table.is_unicode else {"encoding": table.reading["encoding"]}
    return bare_study(study.kind, source)


def reading_fault(study: Study) -> InputError | None:
    """What is wrong with the main table, whatever the study will make of it."""
    try:
        table = table_of(study, main_key(study))
        columns = survey(table, list(table_under(study.keys, "criteria")))
        table.spans([each.name for each in columns if each.kind == "numbers" and not each.faulty])
        if not table.scenarios:
            table.names()
    except InputError as error:
        return error
    # Until the study has a model, the table's other readings are still to be ruled out.
    return None if study.keys.keys() - {main_key(study)} else next(iter(table.doubts), None)


def fault_view(study: Study, fault: InputError | None) -> dict[str, Any]:
    """The fault in words; where it is a doubt, with a button for each way to settle it."""
    if not isinstance(fault, DoubtError) or not fault.choices:
        return {"fault": str(fault or ""), "doubt": None}
    files = {key: str(source_keys(study.keys, key).get("file")) for key in TABLES[study.kind]}
    named = [key for key, file in files.items() if file in str(fault)]
    key = max(named, key=lambda key: len(files[key]), default=main_key(study))
    choices = {wish: json.dumps(dict(keys)) for wish, keys in fault.choices.items()}
    return {"fault": fault.cause, "doubt": (key, choices)}


def _typed(change: Change, key: str) -> Any:
    name = f"read:{key}"
    if key == "transpose":
        return {"yes": True, "no": False}.get(change.text(name), "")
    if key not in _ROWS or not change.text(name):
        return change.fields[name] if key == "delimiter" else change.text(name)
    if not re.fullmatch(r"[1-9]\d{0,8}(, ?[1-9]\d{0,8})*", change.text(name)):
        raise FieldError(name, "Give the number of a row, or several with commas between.")
    rows = list(map(int, change.text(name).split(",")))
    return rows if len(rows) > 1 or key == "skip" else rows[0]


def _read_with(change: Change, keys: dict[str, Any]) -> None:
    """A study that nobody has worked on starts again, since its columns may be others now."""
    study, key = change.draft.study(), change.fields["table"]
    untouched = key == main_key(study) and change.draft.text == first_study(study)
    source = {
        name: each for name, each in (source_keys(study.keys, key) | keys).items() if each != ""
    }
    with change.draft.changing() as document:
        put(document, key, source if len(source) > 1 else source.get("file"))
    if untouched:
        change.draft.text = first_study(change.draft.study())


def set_reading(change: Change) -> None:
    keys = (key for key in (*_WORDS, *_ROWS, "transpose") if f"read:{key}" in change.fields)
    _read_with(change, {key: _typed(change, key) for key in keys})


def settle(change: Change) -> None:
    _read_with(change, json.loads(change.fields["choice"]))


FORMS = {"reading": set_reading, "settle": settle}
