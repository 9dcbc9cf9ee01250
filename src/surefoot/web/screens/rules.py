"""A ranking's or sorting's rules: requirements, gaps, the tree, and the model with its keys."""

import re
from contextlib import suppress
from functools import partial
from itertools import permutations
from typing import Any

from surefoot.core.errors import InputError
from surefoot.preference.inputs.costs import read_costs
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.thresholds import THRESHOLDS
from surefoot.preference.models.registry import CRITERION_KEYS
from surefoot.study.files.document import Study
from surefoot.study.files.editing import append, put, put_section, remove_last, section
from surefoot.study.files.loose import texts_under
from surefoot.study.keys import as_list
from surefoot.study.preference.switching import free_model, shortest, sort_keys
from surefoot.study.tables.cells import folded, tidy
from surefoot.study.tables.table import Table
from surefoot.web.change import Change, FieldError, typed_number
from surefoot.web.screens.criteria import criteria_of, regrouped, switch_with_note, tree_of
from surefoot.web.screens.table import main_table

_SHAPES = ("linear", "concave", "convex")
_PIECES = (3, 4, 5)


def view(study: Study) -> dict[str, Any]:
    criteria, tree = criteria_of(study.keys), tree_of(study.keys)
    parents = {folded(child): node for node, children in tree.items() for child in children}
    keys = next((own for name, own in CRITERION_KEYS.items() if name == _model(study)), ())
    table = main_table(study)
    return {
        "columns": _columns(table) if table else [],
        "requirements": texts_under(study.keys, "require"),
        "error_costs": _error_costs(study.keys),
        "nodes": list(tree),
        "parents": {name: parents.get(folded(name), "") for name in [*criteria, *tree]},
        "shapes": {name: _shape(own) for name, own in criteria.items() if "breakpoints" in keys},
        "thresholds": [key for key in THRESHOLDS if key in keys],
        "limits": {
            name: {
                key: _threshold_text(own.get(key, ""), _in_percent(table, name))
                for key in THRESHOLDS
            }
            for name, own in criteria.items()
        },
    }


def _error_costs(keys: dict[str, Any]) -> dict[str, tuple[str, str, float]]:
    """For each field: the true class, the one given, and the cost of that error."""
    classes = texts_under(keys, "classes") if keys.get("errors") == "fit" else []
    with suppress(InputError):
        costs = read_costs(keys.get("costs", {}), Names("class", classes))
        return {
            f"cost:{true}:{given}": (
                classes[true],
                classes[given],
                float(costs[true, given] - costs[true, true]),
            )
            for true, given in permutations(range(len(classes)), 2)
        }
    return {}


def _columns(table: Table) -> list[str]:
    return [
        table.columns[at] for at in range(table.first, len(table.columns)) if at != table.id_column
    ]


def _model(study: Study) -> Any:
    return study.keys.get("model", "additive")


def _shape(own: dict[str, Any]) -> str:
    match own.get("shape"), own.get("breakpoints"):
        case (None, None):
            return ""
        case (None, 2):
            return "linear"
        case (None, count) if count in _PIECES:
            return str(count)
        case (shape, None) if shape in _SHAPES:
            return str(shape)
    return "own"


def _in_percent(table: Table | None, column: str) -> bool:
    place = table.find(column) if table else None
    return table is not None and place is not None and table.in_percent(place)


def _spelling(value: Any, percent: bool) -> str:
    return f"{100 * value:.12g}%" if percent and isinstance(value, int | float) else tidy(value)


def _figure(change: Change, name: str, column: str, text: str) -> float | None:
    """A number in the column's unit. Beside 0.9%, a bare 1 could mean 1% or 100%."""
    value, table = typed_number(name, text), main_table(change.draft.study())
    if value and _in_percent(table, column) and "%" not in text:
        raise FieldError(name, f"{column} is in percent. Write {text.strip()}% if you mean that.")
    return value


def _threshold_text(given: Any, percent: bool) -> str:
    if isinstance(given, dict) and isinstance(slope := given.get("slope"), int | float):
        better = " of the better" * (given.get("of") == "better")
        return (
            f"{100 * slope:g}% of value{better} + {_spelling(given.get('intercept', 0), percent)}"
        )
    return " to ".join(_spelling(end, percent) for end in as_list(given))


def _threshold(change: Change, key: str, column: str) -> Any:
    """A number, `2 to 5`, or `5% of value + 200`."""
    text, figure = change.text(key), partial(_figure, change, key, column)
    if line := re.fullmatch(r"(.+?) ?of value( of the better)?(?: ?\+ ?(.+))?", text):
        better = {"of": "better"} if line[2] else {}
        return {"slope": typed_number(key, line[1]), "intercept": figure(line[3] or "0"), **better}
    if "%" in text and not _in_percent(main_table(change.draft.study()), column):
        raise FieldError(key, f"{column} is not in percent. For a share, write 5% of value.")
    ends = [figure(end) for end in re.split(r"\.\.| to |(?<=[\d%]) ?[-\u2013]", text)]
    if len(ends) > 1 and None in ends:
        raise FieldError(key, "Give both ends, as in 2 to 5.")
    return ends if len(ends) > 1 else ends[0]


def tune_criterion(change: Change) -> None:
    name = change.fields["criterion"]
    own = criteria_of(change.keys)[name]
    thresholds = [key for key in THRESHOLDS if key in change.fields]
    own |= {key: _threshold(change, key, name) for key in thresholds}
    if (shape := change.fields.get("shape", "own")) != "own":
        own["shape"] = shape if shape in _SHAPES else None
        own["breakpoints"] = int(shape) if shape.isdecimal() else None
    own = {key: each for key, each in own.items() if each is not None}
    with change.keeping_it_sound([*thresholds, "shape"][0]), change.draft.changing() as document:
        put(section(document, "criteria"), name, shortest(own))


def set_parent(change: Change) -> None:
    tree = regrouped(tree_of(change.keys), change.fields["child"], change.text("parent"))
    with change.keeping_it_sound("parent"), change.draft.changing() as document:
        put_section(document, "tree", tree)


def require(change: Change) -> None:
    column, limit = change.fields["column"], change.text("limit")
    if not limit:
        raise FieldError("limit", "Type the limit first.")
    with change.keeping_it_sound("limit"), change.draft.changing() as document:
        append(document, "require", f"{column} {change.fields['sign']} {limit}")


def waive(change: Change) -> None:
    with change.draft.changing() as document:
        remove_last(document, "require", change.fields["text"])


def choose_model(change: Change) -> None:
    if "rescale" in change.fields:
        with change.draft.changing() as document:
            put(document, "rescale", bool(change.fields["rescale"]) or None)
    if "model" in change.fields:
        switch_with_note(change, model=change.fields["model"])


def set_costs(change: Change) -> None:
    costs: dict[str, dict[str, float]] = {}
    for name, (true, given, old) in _error_costs(change.keys).items():
        cost = change.number(name) if name in change.fields else old
        if cost is not None and cost != 1:
            costs.setdefault(true, {})[given] = cost
    with (
        change.keeping_it_sound(next(iter(change.fields), "")),
        change.draft.changing() as document,
    ):
        put(document, "costs", costs or None)


def set_published(change: Change) -> None:
    with change.keeping_it_sound("published"), change.draft.changing() as document:
        put(document, "published", change.fields["published"] or None)


def loosen_model(change: Change) -> None:
    free_model(change.draft)


def set_options(change: Change) -> None:
    """Keys that are a word or a line of text. An empty one goes back to its default."""
    with change.draft.changing() as document:
        for key in change.fields.keys() & {"title", "missing", "errors"}:
            put(document, key, change.text(key) or None)
    if "errors" in change.fields:
        sort_keys(change.draft)


FORMS = {
    "tune": tune_criterion,
    "parent": set_parent,
    "require": require,
    "waive": waive,
    "choose-model": choose_model,
    "costs": set_costs,
    "published": set_published,
    "loosen-model": loosen_model,
    "options": set_options,
}
