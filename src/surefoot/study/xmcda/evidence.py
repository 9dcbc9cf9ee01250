"""XMCDA's assignments and values, as statements."""

from itertools import pairwise
from xml.etree.ElementTree import Element

from surefoot.core.errors import InputError, suggest
from surefoot.preference.inputs.statements import quoted
from surefoot.study.tables.cells import tidy
from surefoot.study.xmcda.comparisons import importance
from surefoot.study.xmcda.elements import (
    Part,
    Value,
    entries,
    has_value,
    ids,
    number,
    value_of,
    whole,
)
from surefoot.study.xmcda.structure import Found

Given = list[tuple[list[str], Value | None]]
_RANK = r"\brank"


def _span(value: Value | None, lowest: float, highest: float) -> str:
    low, high = value if isinstance(value, tuple) else (number(value), number(value))
    return f"{tidy(lowest if low is None else low)}..{tidy(highest if high is None else high)}"


def _given(part: Part, found: Found, kind: str) -> Given:
    """Each entry's names and value, but for those that are inactive or say NA."""
    given = [(ids(each, f"{kind}ID"), value_of(each)) for each in entries(part.element)]
    given = [each for each in given if found.are_active(part, kind, *each[0])]
    for names in (names for names, value in given if value is None):
        found.warn(part, f"the value of {names[0]!r} is <NA>, and was left out.")
    return [each for each in given if each[1] is not None]


def criteria_values(part: Part, found: Found) -> None:
    meanings = {
        "direction": _directions,
        r"(characteristic|break|number of|nb) ?points?|^points?$": _points,
        "segment": _segments,
        "weight|importance|shapley|interaction": _weights,
    }
    for says in (part.hint, part.named):
        for words, read in meanings.items():
            if says(words):
                return read(part, found, _given(part, found, "criterion"))
    raise InputError(
        "the meaning of these values is not supported. Set mcdaConcept to "
        "preferenceDirection, characteristicPoints, segments or weights."
    )


def _directions(part: Part, found: Found, given: Given) -> None:
    words = {"max": "max", "min": "min", "gain": "max", "benefit": "max", "cost": "min"}
    numbers = {value for _, value in given if not isinstance(value, str)}
    if -1 in numbers or (numbers and found.rorutadis):
        gain, cost = ("1", "-1") if -1 in numbers else ("0", "1")
        words |= {gain: "max", cost: "min"}
        found.warn(part, f"the directions {gain} and {cost} were read as max and min.")
    for names, value in given:
        if way := words.get(tidy(value).lower()):
            found.direct(names[0], way)
        elif value in (0, 1):
            found.warn(part, "programs differ on the directions 0 and 1, so they are left out.")
        else:
            raise InputError(f"{value!r} is no direction. Give {names[0]!r} max or min.")


def _points(part: Part, found: Found, given: Given, more: int = 0) -> None:
    for names, value in given:
        # Zero stands for a free shape.
        if count := whole(value):
            found.criterion(names[0])["breakpoints"] = count + more


def _segments(part: Part, found: Found, given: Given) -> None:
    _points(part, found, given, more=1)


def _weights(part: Part, found: Found, given: Given) -> None:
    """Exact weights become ratios to the largest, since they need not add up to 1."""
    exact = [(names, number(value)) for names, value in given if not isinstance(value, tuple)]
    for names, value in given:
        if isinstance(value, tuple):
            span = _span(value, 0.0 if len(names) == 1 else -1.0, 1.0)
            found.statements.append(f"{importance(names)} in {span}")
    if not exact:
        return
    largest, most = max(exact, key=lambda entry: entry[1])
    if most <= 0 or any(len(names) > 1 or weight < 0 for names, weight in exact):
        raise InputError("these weights are not supported. Give intervals, or positive weights.")
    if len(exact) == 1 and len(found.criteria) > 1:
        found.warn(part, f"the lone weight of {largest[0]!r} has no scale, and was left out.")
    found.statements += [
        f"{tidy(most)} * {importance(names)} = {tidy(weight)} * {importance(largest)}"
        for names, weight in exact
        if names != largest
    ]


def alternatives_values(part: Part, found: Found) -> None:
    part.refuse_results("best|worst|score|flow")
    if not (part.hint(_RANK) or part.named(_RANK)):
        raise InputError("the meaning of these values is not supported. Only ranks are.")
    ranks = {}
    for names, value in _given(part, found, "alternative"):
        name = quoted(names[0])
        if isinstance(value, tuple):
            found.statements.append(f"rank({name}) in {_span(value, 1, len(found.rows))}")
        elif 0 < number(value) < 1 or number(value) < 0:
            raise InputError(f"{value} is no rank. Give {name} one from 1 up, or 0 for none.")
        elif value:
            ranks[name] = number(value)
    for better, worse in pairwise(sorted(ranks, key=ranks.__getitem__)):
        found.statements.append(f"{better} {'=' if ranks[better] == ranks[worse] else '>'} {worse}")


def assignments(part: Part, found: Found) -> None:
    part.refuse_results()
    classes = found.worst_first()
    if not classes:
        raise InputError("there are assignments but no <categories>. Add that file.")
    for entry in entries(part.element):
        names, value = ids(entry, "alternativeID"), value_of(entry) if has_value(entry) else True
        if value in (None, 0):
            said = "<NA>" if value is None else tidy(value).lower()
            found.warn(part, f"the assignment of {names[0]!r} has the value {said}: left out.")
        elif value != 1:
            raise InputError(
                f"the assignment of {names[0]!r} to a degree, {value!r}, is not supported."
            )
        elif found.are_active(part, "category", *ids(entry, "categoryID")):
            low, high = (quoted(end) for end in _class_range(entry, classes))
            span = low if low == high else f"{low}..{high}"
            active = (name for name in names if found.are_active(part, "alternative", name))
            found.statements += [f"{quoted(name)} in {span}" for name in active]


def _class_range(entry: Element, classes: list[str]) -> tuple[str, str]:
    if (interval := entry.find("categoriesInterval")) is not None:
        low = tidy(interval.findtext("lowerBound/categoryID", classes[0]))
        return low, tidy(interval.findtext("upperBound/categoryID", classes[-1]))
    named = set(ids(entry, "categoryID"))
    places = [place for place, name in enumerate(classes) if name in named]
    if len(places) != len(named) or places[-1] - places[0] >= len(named):
        raise InputError(f"{sorted(named)} is not a run of neighbouring categories.")
    return classes[places[0]], classes[places[-1]]


def categories_values(part: Part, found: Found) -> None:
    sizes, ranks = part.hint("cardinal|size") or part.named("cardinal|size"), {}
    for (name, *_), value in _given(part, found, "category"):
        if found.classes and name not in found.classes:
            raise InputError(f"there is no category {name!r}. {suggest(name, found.classes)}")
        if sizes or isinstance(value, tuple):
            found.statements.append(f"count({quoted(name)}) in {_span(value, 0, len(found.rows))}")
        elif part.hint(_RANK) or part.named(_RANK):
            ranks[name] = number(value)
        else:
            raise InputError(
                "the meaning of these values is not supported. Set mcdaConcept to ranks (1 is "
                "the best class) or cardinalities."
            )
    found.rank_classes(ranks)
