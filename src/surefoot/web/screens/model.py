"""A scenario model of the user's own, as the text of a form's fields, and back."""

import re
from collections.abc import Mapping
from typing import Any

from surefoot.core.errors import InputError
from surefoot.study.files.document import parsed
from surefoot.study.files.editing import Document, put, put_section, spelt, spelt_key
from surefoot.study.files.loose import table_under
from surefoot.study.keys import as_list
from surefoot.study.tables.cells import tidy
from surefoot.web.change import Change, FieldError, at_field, typed_number

_LISTS = ("uncertain", "certain")
_TABLES = ("variables", "data", "constants", "sweep")
_PRICES = ("rho", "shortfall")
_CHANCES = ("risk", "target", "confidence")
_NUMBERS = (*_PRICES, "beta", "pick")
# Setting one of these keys takes away those that would overrule or contradict it.
_RIVALS = {
    "risk": (*_PRICES, "sweep", "target", "pick"),
    "rho": ("risk", "shortfall"),
    "shortfall": ("risk", "rho"),
    "sweep": ("risk",),
    "target": ("pick",),
    "beta": ("confidence",),
    "confidence": ("beta",),
}


def swept_in(keys: Mapping[str, Any]) -> str:
    return next(iter(table_under(keys, "sweep")), "")


def chance_text(given: Any) -> str:
    if isinstance(given, dict):
        return "; ".join(f"{name}: {chance_text(own)}" for name, own in given.items())
    return f"{100 * given:.12g}%" if isinstance(given, float) else tidy(given)


def typed_chance(name: str, text: str) -> float | None:
    """Such as 10%, 0.1 or "at most 10%". A bare 10 is a percentage too, but 1 could be either."""
    text = re.sub(r"(?i)^(at most|<=?|\u2264) ?", "", tidy(text))
    value = typed_number(name, text)
    if value is not None and value > 1 and "%" not in text:
        value = float(f"{value}e-2")
    if value is not None and not 0 < value < 1:
        raise FieldError(name, "Give a chance above 0% and below 100%, such as 10%.")
    return value


def model_fields(keys: Mapping[str, Any]) -> dict[str, str]:
    sense = "maximize" if "maximize" in keys else "minimize"
    fields = {"sense": sense, "objective": str(keys.get(sense, ""))}
    for key in _LISTS:
        given = keys.get(key, [])
        groups = given if isinstance(given, dict) else {"": given}
        fields[key] = "\n".join(
            f"{name}: " * bool(name) + " ".join(str(text).split("\n"))
            for name, texts in groups.items()
            for text in as_list(texts)
        )
    for key in _TABLES:
        pairs = table_under(keys, key).items()
        fields[key] = "\n".join(f"{spelt_key(name)} = {spelt(value)}" for name, value in pairs)
    fields |= {key: tidy(keys.get(key)) for key in (*_NUMBERS, "block")}
    if swept_in(keys) in _PRICES and "pick" in keys:
        fields[swept_in(keys)] = fields["pick"]
    return fields | {key: chance_text(keys.get(key)) for key in _CHANCES}


def placed(fault: str) -> tuple[str, str]:
    """The field that a fault such as `uncertain[2]: ...` is about, and the rest of the message."""
    if re.match(r"(?i)(?:\w+: )?blocks?\b", fault):
        return "block", fault.removeprefix("scenarios: ")
    found = re.match(r"(\w+)(?:\[(\d+)\])?[.:] ?(.*)", fault, re.DOTALL)
    key = "objective" if found and found[1] in ("minimize", "maximize") else found and found[1]
    if not found or key not in ("objective", *_LISTS, *_TABLES, *_CHANCES, *_PRICES, "beta"):
        return "", fault
    return key, f"Line {found[2]}: {found[3]}" if found[2] else found[3]


def set_model(change: Change) -> None:
    """Save the model even where it is not valid yet, so that no typing is lost."""
    keys, old = change.keys, model_fields(change.keys)
    typed = {
        key: _value(change, key)
        for key in (*_LISTS, *_TABLES, *_CHANCES, *_NUMBERS, "block")
        if change.fields.get(key, old[key]) != old[key]
    }
    sense, objective = (change.fields.get(key, old[key]) for key in ("sense", "objective"))
    with change.draft.changing() as document:
        if (sense, objective) != (old["sense"], old["objective"]):
            put(document, "minimize" if sense == "maximize" else "maximize", None)
            put(document, "maximize" if sense == "maximize" else "minimize", objective.strip())
        if "sweep" in typed:
            _change_sweep(change, document, keys, typed["sweep"])
        swept = swept_in(typed if "sweep" in typed else keys)
        if swept in _PRICES and swept in typed:
            # A price that is typed in sight of the curve is a choice among its points too.
            typed["pick"], typed[swept] = typed[swept], None
        for key, value in typed.items():
            set_key(document, key, value)


def set_key(document: Document, key: str, value: Any) -> None:
    for rival in _RIVALS.get(key, ()) if value else ():
        put(document, rival, None)
    if key in _TABLES or (key in _LISTS and isinstance(value, dict)):
        if not isinstance(document.get(key, {}), dict):
            del document[key]
        put_section(document, key, value or {})
    else:
        if isinstance(document.get(key), dict) and not isinstance(value, dict):
            del document[key]
        put(document, key, value)


def _change_sweep(
    change: Change, document: Document, keys: Mapping[str, Any], sweep: Mapping[str, Any]
) -> None:
    """A value that was picked from a sweep goes with that sweep, as its bound does."""
    was, now = swept_in(keys), swept_in({"sweep": sweep})
    picked = document.pop(was, None) if was in _PRICES else None
    picked = document.pop("pick", picked)
    if picked is not None:
        change.note = (
            f"The choice of {was} = {picked} is dropped, because its bound held only for the sweep "
            "that it was picked from. Undo brings both back."
        )
    if now in _PRICES and now in document:
        put(document, "pick", document.pop(now))
    if not now:
        put(document, "target", None)


def _value(change: Change, key: str) -> Any:
    text = change.fields[key]
    if key in _LISTS:
        return _constraints(key, [line.strip() for line in text.splitlines() if line.strip()])
    if key in _TABLES:
        with at_field(key):
            return _entries(text)
    if key == "block":
        return int(word) if (word := tidy(text)).isdecimal() else word or None
    if key == "risk" and ":" in text:
        pairs = (each.partition(":") for each in re.split(r";|, ", text) if each.strip())
        return {tidy(name): typed_chance(key, own or "0") for name, _, own in pairs}
    return typed_chance(key, text) if key in _CHANCES else change.number(key)


def _constraints(key: str, lines: list[str]) -> list[str] | dict[str, Any]:
    """A list; or a table, where the lines start with names, as in `reserve: spare >= 5`."""
    named = [re.fullmatch(r"([^:\[]+): *(.*)", line) for line in lines]
    if not any(named):
        return lines
    groups: dict[str, list[str]] = {}
    for number, found in enumerate(named, 1):
        if not found:
            raise FieldError(key, f"Line {number} has no name. Name every line, or none.")
        groups.setdefault(found[1].strip(), []).append(found[2])
    return {name: texts if len(texts) > 1 else texts[0] for name, texts in groups.items()}


def _entries(text: str) -> dict[str, Any]:
    try:
        return parsed(text)
    except InputError as error:
        reason = str(error).partition(": ")[2].partition(". ")[0]
        raise InputError(f"not saved yet. {reason}. Each line reads name = value.") from None


def start_sweep(change: Change) -> None:
    set_model(change)
    if not swept_in(change.keys):
        price = "shortfall" if "shortfall" in change.keys else "rho"
        change.fields = {
            "sweep": f'{price} = "auto"',
            "target": chance_text(change.keys.get("risk")),
        }
        set_model(change)


FORMS = {"model": set_model, "sweep": start_sweep}
