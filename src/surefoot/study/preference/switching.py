"""Changing a study's model or kind. What the new one cannot use waits under `[unused]`."""

from collections.abc import Callable, Iterator
from copy import copy, deepcopy
from dataclasses import fields
from typing import Any

from surefoot.core.errors import InputError
from surefoot.preference.inputs.criteria import spelt_out
from surefoot.preference.inputs.settings import Settings
from surefoot.preference.inputs.weights import LonePointsError
from surefoot.preference.models.registry import CRITERION_KEYS
from surefoot.study.files.document import parsed
from surefoot.study.files.editing import Draft, put, put_section
from surefoot.study.files.loose import table_under
from surefoot.study.preference.keys import RankingKeys, SortingKeys
from surefoot.study.preference.problem import build

Keys = dict[str, Any]
_MODELS_OF = {
    each.name: each.metadata["models"] for each in fields(Settings) if "models" in each.metadata
} | {"profiles": ("electre",)}
_SORTING_KEYS = SortingKeys.model_fields.keys() - RankingKeys.model_fields.keys()
_OF_SOME_MODEL = {key for keys in CRITERION_KEYS.values() for key in keys}


def switch(draft: Draft, **chosen: str) -> None:
    """Set `model` or `kind`, and move keys and statements to or from `[unused]` to suit."""
    sort_keys(draft, **chosen)
    if chosen.get("model") == "choquet" and not _builds(draft):
        rescaled = copy(draft)
        _rewrite(rescaled, lambda keys, unused: keys.update(rescale=True))
        if _builds(rescaled):
            draft.text = rescaled.text
    if problem := _builds(draft):
        _rewrite(draft, lambda keys, unused: _sort_statements(keys, unused, problem))


def sort_keys(draft: Draft, **chosen: str) -> None:
    """Set the `chosen` keys, and move the others to or from `[unused]` to suit."""
    _rewrite(draft, lambda keys, unused: _sort_keys(keys, unused, chosen))


def free_model(draft: Draft) -> None:
    """The additive model with any shapes, which asks the least of the statements."""
    switch(draft, model="additive")

    def drop_shapes(keys: Keys, unused: Keys) -> None:
        for name, criterion in _criteria(keys):
            keys["criteria"][name] = shortest(_split(criterion, _OF_SOME_MODEL.__contains__)[1])

    _rewrite(draft, drop_shapes)


def unused_in(text: str) -> list[str]:
    """Each key and statement under `[unused]`, in words."""
    unused = table_under(parsed(text), "unused")
    own = [f"{key} of {name}" for name, keys in _criteria(unused) for key in keys]
    said = [text for texts in _statement_lists(unused).values() for text in texts]
    return [
        *(key for key in unused if key not in ("criteria", "members", "statements")),
        *own,
        *said,
    ]


def shortest(criterion: Keys) -> Any:
    return criterion["direction"] if list(criterion) == ["direction"] else criterion


def _rewrite(draft: Draft, edit: Callable[[Keys, Keys], None]) -> None:
    old = parsed(draft.text)
    keys = deepcopy(old)
    unused = table_under(keys, "unused")
    edit(keys, unused)
    keys.pop("unused", None)
    with draft.changing() as document:
        for key in [*old, *keys]:
            if key != "unused":
                put(document, key, keys.get(key))
        put_section(document, "unused", _pruned(unused))


def _pruned(table: Keys) -> Keys:
    inner = {key: _pruned(each) if isinstance(each, dict) else each for key, each in table.items()}
    return {key: each for key, each in inner.items() if each not in ({}, [])}


def _criteria(keys: Keys) -> Iterator[tuple[str, Keys]]:
    return ((name, spelt_out(each)) for name, each in list(table_under(keys, "criteria").items()))


def _split(table: Keys, test: Callable[[str], bool]) -> tuple[Keys, Keys]:
    passed = {key: each for key, each in table.items() if test(key)}
    return passed, {key: each for key, each in table.items() if key not in passed}


def _sort_keys(keys: Keys, unused: Keys, chosen: dict[str, str]) -> None:
    keys.update(chosen)
    model = keys.get("model", "additive")
    if not isinstance(model, str) or model not in CRITERION_KEYS:
        raise InputError(f"model: {model!r} is not a model.")
    for key in sorted({*_MODELS_OF, *_SORTING_KEYS}):
        used = model in _MODELS_OF.get(key, (model,))
        used &= keys["kind"] == "sorting" or key not in _SORTING_KEYS
        used &= key != "published" or keys["kind"] == "ranking"
        used &= key != "costs" or (
            (unused | keys).get("errors") == "fit" and model in _MODELS_OF.get("errors", (model,))
        )
        if used and key in unused:
            keys.setdefault(key, unused.pop(key))
        elif not used and key in keys:
            unused[key] = keys.pop(key)
    foreign = _OF_SOME_MODEL.difference(CRITERION_KEYS[model])
    waiting = unused["criteria"] = table_under(unused, "criteria")
    for name, criterion in _criteria(keys):
        everything = criterion | table_under(waiting, name) | criterion
        waiting[name], own = _split(everything, foreign.__contains__)
        if own != criterion:
            keys["criteria"][name] = shortest(own)


def _builds(draft: Draft) -> Any:
    """The study's problem without its statements, if it has one."""
    study = draft.study()
    study.keys = _split(study.keys, ("statements", "members", "asked").__contains__)[1]
    try:
        return build(study)
    except InputError:
        return None


def _statement_lists(keys: Keys) -> dict[str | None, list[str]]:
    """The common statements under None, and each member's under their name."""
    lists: dict[Any, Any] = {None: keys.get("statements"), **table_under(keys, "members")}
    return {owner: texts for owner, texts in lists.items() if isinstance(texts, list)}


def _sort_statements(keys: Keys, unused: Keys, problem: Any) -> None:
    def readable(text: str) -> bool:
        try:
            problem.add(text)
        except InputError as error:
            return isinstance(error, LonePointsError)
        return True

    said, waiting = _statement_lists(keys), _statement_lists(unused)
    for owner in {None, *said}:
        texts = {text: readable(text) for text in [*said.get(owner, ()), *waiting.get(owner, ())]}
        for home, wanted in ((keys, True), (unused, False)):
            own = [t for t in [*said.get(owner, ()), *waiting.get(owner, ())] if texts[t] == wanted]
            if owner is not None:
                home.setdefault("members", {})[owner] = own
            elif own or "statements" in home:
                home["statements"] = own
