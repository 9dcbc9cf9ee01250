"""Which way each column points, and whether to rank or to sort. Nothing here is guessed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from surefoot.core.blocks import listed
from surefoot.core.errors import InputError
from surefoot.preference.inputs.criteria import UNSTATED, spelt_out
from surefoot.study.files.document import Study
from surefoot.study.files.editing import Document, put, put_section, section
from surefoot.study.files.loose import table_under, texts_under
from surefoot.study.preference.switching import shortest, switch, unused_in
from surefoot.study.tables.cells import folded, tidy
from surefoot.study.tables.columns import MOST_LEVELS, Column, distinct_words, survey
from surefoot.study.tables.measures import DATE, YES_NO
from surefoot.study.tables.table import Table
from surefoot.web.change import Change, FieldError
from surefoot.web.screens.table import main_table

_WAYS = {YES_NO: ("Yes", "No"), DATE: ("Later", "Earlier")}
# Ways to part words, each with the step that puts them worst first.
_PARTINGS = ((" < ", 1), (" > ", -1), ("<", 1), (">", -1), (";", 1), (",", 1))


def criteria_of(keys: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    return {name: spelt_out(each) for name, each in table_under(keys, "criteria").items()}


def tree_of(keys: Mapping[str, Any]) -> dict[str, list[str]]:
    tree = table_under(keys, "tree")
    return {node: texts_under(tree, node) for node in tree}


def regrouped(tree: dict[str, list[str]], child: str, parent: str) -> dict[str, list[str]]:
    """The tree with `child` under `parent`, or under none. A node that is left empty goes."""
    tree = {
        node: [each for each in own if folded(each) != folded(child)] for node, own in tree.items()
    }
    if parent:
        parent = next((node for node in tree if folded(node) == folded(parent)), parent)
        tree.setdefault(parent, []).append(child)
    for empty in (node for node, own in tree.items() if not own):
        return regrouped({node: own for node, own in tree.items() if node != empty}, empty, "")
    return tree


def unfinished(study: Study) -> str:
    """What the user has still to say on this screen, in its words."""
    criteria = criteria_of(study.keys)
    if not criteria:
        return "No column is used yet. Say which way is better for those that matter."
    if unstated := [name for name, own in criteria.items() if own.get("direction") == UNSTATED]:
        return f"Say which way is better for {listed(unstated)}, or choose Ignore."
    if study.kind == "sorting" and (not study.keys.get("classes") or "class_order" in study.keys):
        return "Name the classes, worst first."
    if study.kind == "sorting" and study.keys.get("model") == "electre":
        return "" if "profiles" in study.keys else "ELECTRE needs the table of class limits."
    return ""


def _name_for(table: Table | None, column: str, keys: Mapping[str, Any]) -> str:
    """The study's own spelling of a column."""
    names = list(table_under(keys, "criteria"))
    if column in names or not table or table.columns.count(column) != 1:
        return column
    return next((name for name in names if table.find(name) == table.find(column)), column)


def _words(table: Table | None, column: str) -> list[str]:
    try:
        cells = distinct_words(table, table.position(column)) if table else []
    except InputError:
        return []
    ends = (tidy(end) for cell in cells for end in cell.split(".."))
    return sorted({end.casefold(): end for end in ends if end}.values(), key=str.casefold)


def view(study: Study) -> dict[str, Any]:
    table, criteria = main_table(study), criteria_of(study.keys)
    examples, columns, rows = str(study.keys.get("examples", "")), [], []
    if table:
        with suppress(InputError):
            columns = survey(table, list(criteria))
            for column in (each for each in columns if folded(each.name) != folded(examples)):
                name = _name_for(table, column.name, study.keys)
                rows.append(_row(table, column, criteria.pop(name, {})))
            lost = (Column(name, "unusable", note="it is not in the table") for name in criteria)
            rows += [_row(table, column, criteria[column.name]) for column in lost]
    names, known = [each.name for each in columns], _words(table, examples) if examples else []
    return {
        "criteria": rows,
        "all_columns": names,
        "examples": next((each for each in names if folded(each) == folded(examples)), ""),
        "classes": " < ".join(texts_under(study.keys, "classes")),
        "class_words": known if len(known) <= MOST_LEVELS else [],
    }


def _row(table: Table, column: Column, own: Mapping[str, Any]) -> dict[str, Any]:
    words = _words(table, column.name)
    sample = ", ".join(words[:3]) + ", …" * (len(words) > 3)
    place = table.find(column.name) if column.kind == "numbers" else None
    unit = table.figures[place].unit if place in table.figures else ""
    stated = column.direction and column.direction == own.get("direction")
    return {
        "column": column.name,
        "sample": sample if column.kind != "unusable" else "",
        "note": f"as {column.source} says" if stated else column.note,
        "ways": _WAYS.get(unit, ("More", "Less")),
        "numeric": column.kind == "numbers",
        "use": "levels" if "levels" in own else own.get("direction", ""),
        "words": words if 1 < len(words) <= MOST_LEVELS else [],
        "levels": " < ".join(texts_under(own, "levels")) * (own.get("direction") != UNSTATED),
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
    table = main_table(study)
    name, words = _name_for(table, column, study.keys), _words(table, column)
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
        if not use:
            put_section(document, "tree", regrouped(tree_of(study.keys), name, ""))


def set_task(change: Change) -> None:
    study, fields = change.draft.study(), change.fields
    with change.draft.changing() as document:
        if "examples" in fields:
            put(document, "examples", fields["examples"] or None)
            # The answer must not be one of the criteria that predict it.
            name = _name_for(main_table(study), fields["examples"], study.keys)
            put(section(document, "criteria"), name, None)
        if "classes" in fields:
            column = str(document.get("examples", ""))
            known = _words(main_table(study), column) if column else []
            typed = change.text("classes") and _in_order(change, "classes", known)
            put(document, "classes", typed or None)
            put(document, "class_order", None)
            if set(typed or ()) != set(texts_under(study.keys, "classes")):
                _drop_costs(change, document)
    switch_with_note(change, kind=fields.get("kind", study.kind))


def _drop_costs(change: Change, document: Document) -> None:
    for home in (document, table_under(document, "unused")):
        if home.pop("costs", None) is not None:
            change.note = "The costs of errors were for the old classes. Set them again in Rules."


def switch_with_note(change: Change, **chosen: str) -> None:
    before = unused_in(change.draft.text)
    switch(change.draft, **chosen)
    if aside := [each for each in unused_in(change.draft.text) if each not in before]:
        change.note = f"Not used now, and kept for when you switch back: {listed(aside, 5)}."


FORMS = {"criterion": set_criterion, "task": set_task}
