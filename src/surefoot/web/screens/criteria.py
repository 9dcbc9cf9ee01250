"""Which way each column points, and whether to rank or to sort. Nothing here is guessed."""

from collections.abc import Mapping, Sequence
from typing import Any

from surefoot.core.blocks import listed
from surefoot.core.errors import InputError
from surefoot.preference.inputs.criteria import UNSTATED
from surefoot.study.files.document import Study
from surefoot.study.files.editing import put, section
from surefoot.study.preference.switching import shortest, spelt_out, switch, unused_in
from surefoot.study.tables.cells import folded, tidy
from surefoot.study.tables.columns import MOST_LEVELS, distinct_words, holds_numbers, survey
from surefoot.study.tables.table import Table
from surefoot.web.change import Change, FieldError, table_under, texts_under
from surefoot.web.screens.table import main_table

# Ways to part words, each with the step that puts them worst first.
_PARTINGS = ((" < ", 1), (" > ", -1), ("<", 1), (">", -1), (";", 1), (",", 1))


def criteria_of(keys: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return {name: spelt_out(each) for name, each in table_under(keys, "criteria").items()}


def unfinished(study: Study) -> str:
    """What the user has still to say on this screen, in its words."""
    criteria = criteria_of(study.keys)
    if not criteria:
        return "No column is used yet. Say which way is better for those that matter."
    if unstated := [name for name, own in criteria.items() if own.get("direction") == UNSTATED]:
        return f"Say which way is better for {listed(unstated)}, or choose Ignore."
    if study.kind == "sorting" and not study.keys.get("classes"):
        return "Name the classes, worst first."
    return ""


def _name_for(column: str, keys: Mapping[str, Any]) -> str:
    """The study's own spelling of a column."""
    names = list(table_under(keys, "criteria"))
    alike = (name for name in names if folded(name) == folded(column))
    return column if column in names else next(alike, column)


def _words(table: Table | None, column: str) -> list[str]:
    try:
        cells = distinct_words(table, table.position(column)) if table else []
    except InputError:
        return []
    ends = (tidy(end) for cell in cells for end in cell.split(".."))
    return sorted({end.casefold(): end for end in ends if end}.values(), key=str.casefold)


def view(study: Study) -> dict[str, Any]:
    table, criteria = main_table(study), criteria_of(study.keys)
    examples = str(study.keys.get("examples", ""))
    try:
        columns = [column.name for column in survey(table)] if table else []
    except InputError:
        columns = []
    rows = [
        _row(table, column, criteria.pop(_name_for(column, study.keys), {}))
        for column in columns
        if folded(column) != folded(examples)
    ]
    known = _words(table, examples) if examples else []
    return {
        "criteria": rows + [_row(None, name, own) for name, own in criteria.items() if table],
        "all_columns": columns,
        "examples": next((each for each in columns if folded(each) == folded(examples)), ""),
        "classes": " < ".join(texts_under(study.keys, "classes")),
        "class_words": known if len(known) <= MOST_LEVELS else [],
    }


def _row(table: Table | None, column: str, own: Mapping[str, Any]) -> dict[str, Any]:
    words = _words(table, column)
    ordered = own.get("direction") != UNSTATED
    sample = ", ".join(words[:3]) + ", …" * (len(words) > 3)
    return {
        "column": column,
        "sample": sample if table else "not in the table",
        "numeric": not table or holds_numbers(table, column),
        "use": "levels" if "levels" in own else own.get("direction", ""),
        "words": words if len(words) <= MOST_LEVELS else [],
        "levels": " < ".join(texts_under(own, "levels")) if ordered else "",
    }


def _in_order(change: Change, name: str, needed: Sequence[str]) -> list[str]:
    """The words that were typed in the field `name`, worst first. They must include `needed`."""
    text = change.text(name)
    readings = [
        [word for word in map(tidy, text.split(mark)) if word][::step]
        for mark, step in _PARTINGS
        if mark in text
    ] or [[text]]

    def lacking(words: list[str]) -> list[str]:
        return [each for each in needed if folded(each) not in map(folded, words)]

    words = min(readings, key=lambda words: len(lacking(words)))
    if left := lacking(words):
        raise FieldError(name, f"Still to place: {listed(left)}.")
    if len(set(map(folded, words))) < max(len(words), 2):
        raise FieldError(name, "List two or more, each once, as in low < medium < high.")
    return words


def set_criterion(change: Change) -> None:
    study, column = change.draft.study(), change.fields["column"]
    name, words = _name_for(column, study.keys), _words(main_table(study), column)
    own = criteria_of(study.keys).get(name, {})
    use = change.fields.get("use", "levels")
    if use == "levels" and change.text("levels"):
        own.pop("direction", None)
        own["levels"] = _in_order(change, "levels", words)
    elif use == "levels":
        own |= {"levels": own.get("levels", words), "direction": UNSTATED}
    else:
        own.pop("levels", None)
        own["direction"] = use
    with change.draft.changing() as document:
        put(section(document, "criteria"), name, shortest(own) if use else None)


def set_task(change: Change) -> None:
    study, fields = change.draft.study(), change.fields
    with change.draft.changing() as document:
        if "examples" in fields:
            put(document, "examples", fields["examples"] or None)
            # The answer must not be one of the criteria that predict it.
            put(section(document, "criteria"), _name_for(fields["examples"], study.keys), None)
        if "classes" in fields:
            column = str(document.get("examples", ""))
            known = _words(main_table(study), column) if column else []
            typed = change.text("classes") and _in_order(change, "classes", known)
            put(document, "classes", typed or None)
    switch_with_note(change, kind=fields.get("kind", study.kind))


def switch_with_note(change: Change, **chosen: str) -> None:
    before = unused_in(change.draft.text)
    switch(change.draft, **chosen)
    if aside := [each for each in unused_in(change.draft.text) if each not in before]:
        change.note = f"Not used now, and kept for when you switch back: {listed(aside, 5)}."


FORMS = {"criterion": set_criterion, "task": set_task}
