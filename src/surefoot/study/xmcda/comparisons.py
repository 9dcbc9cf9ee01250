"""XMCDA's comparisons of alternatives and of criteria, as statements."""

import re
from collections.abc import Iterator

from surefoot.core.blocks import counted
from surefoot.core.errors import InputError
from surefoot.preference.inputs.statements import quoted
from surefoot.study.tables.cells import tidy
from surefoot.study.xmcda.elements import Part, Value, has_value, ids, value_of, words_of
from surefoot.study.xmcda.structure import Found

_LESS, _OR_EQUAL = r"\b(less|lower|smaller|worse|lt|lss)\b", r"(\bor equal|\bweak)"
# In the order in which they are tried, since "weakly less" says "weak" and "less" too.
_RELATIONS = {
    "not outranks": r"\bno[nt] ?outrank",
    "": r"\b(not?|non|neq?|unequal|inequal\w*|differen\w*|incompar\w*|inverse|reverse\w*)\b"
    r"|\bdispref|!=|<>",
    "outranks": r"outrank",
    "<=": rf"\bat ?most|\bleq?\b|<=|{_LESS}.*{_OR_EQUAL}|\bweak.*{_LESS}",
    ">=": rf"\bat ?least|\bgeq?\b|>=|{_OR_EQUAL}|\bor indif",
    "=": r"indif|equal|equivalen|\beq\b|^=+$",
    "<": rf"{_LESS}|^<$",
    ">": r"strong|strict|\b(gtr?|greater|better)\b|^>$",
}
_PREFERENCE = r"prefer|preorder"
_TRUTH = {"true": True, "false": False, "0": None}

Pair = tuple[list[str], list[str], float | None]


def _relation(part: Part) -> str:
    """The labels must agree, and a `comparisonType` must be one that is known."""
    part.refuse_results()
    stated = tidy(part.element.findtext("comparisonType"))
    for labels in (part.labels, [part.file_words]):
        said = {relation for label in labels if (relation := _said(label)) is not None}
        known = _said(words_of(stated)) is not None or re.search(_PREFERENCE, words_of(stated))
        if "" in said or len(said) > 1 or (stated and not known):
            break
        if said or any(re.search(_PREFERENCE, label) for label in labels):
            return said.pop() if said else ">"
    called = stated or part.element.get("mcdaConcept")
    raise InputError(
        f"the kind of comparison{f', {called!r:.60},' if called else ''} is not supported. Set "
        f"{'comparisonType' if stated else 'mcdaConcept'} to strong, weak or indif."
    )


def _said(label: str) -> str | None:
    return next((sign for sign, words in _RELATIONS.items() if re.search(words, label)), None)


def _written(part: Part, tag: str) -> Iterator[tuple[list[str], list[str], Value | None]]:
    """Version 2 lists pairs, and later ones a matrix. An entry without a value is true."""
    for pair in part.element.iter("pair"):
        value = value_of(pair) if has_value(pair) else True
        yield ids(pair.find("initial"), tag), ids(pair.find("terminal"), tag), value
    for row in part.element.iter("row"):
        for column in row.iter("column"):
            yield (
                ids(row, tag)[:1],
                ids(column, tag),
                value_of(column) if has_value(column) else True,
            )


def _pairs(part: Part, found: Found, kind: str, sizes: bool = False) -> Iterator[Pair]:
    """The pairs that hold, each with its gap if it has one.

    Numbers are 0 and 1 for false and true, or gaps below 1, unless all are `sizes` of gaps.
    """
    written = list(_written(part, f"{kind}ID"))
    numbers = {value for *_, value in written if type(value) is float}
    graded = part.element.find("valuation") is not None
    truths = not sizes and (part.element.tag.endswith("Matrix") or graded or 1 in numbers)
    if numbers == {0} and not (truths or sizes):
        found.warn(part, "the value 0 may mean false, or no gap, so its comparisons are left out.")
        truths = True
    if unknown := sum(value is None for *_, value in written):
        found.warn(part, f"{counted(unknown, 'comparison')} with the value <NA> left out.")
    for first, second, value in written:
        if isinstance(value, str) and value.lower() in _TRUTH:
            value = _TRUTH[value.lower()] is not False
        if value is None or value is False or (truths and value == 0):
            continue
        if not found.are_active(part, kind, *first, *second):
            continue
        if value is True or (truths and value == 1):
            yield first, second, None
        elif isinstance(value, float) and (sizes or (0 <= value < 1 and not graded)):
            yield first, second, value or None
        else:
            raise InputError(
                f"the value {value!r} between {_side(first)} and {_side(second)} is not supported."
            )


def _side(names: list[str]) -> str:
    return quoted(names[0]) if len(names) == 1 else f"({', '.join(map(quoted, names))})"


def of_alternatives(part: Part, found: Found) -> None:
    relation = _relation(part)
    by_class = bool(found.classes) and part.hint("as ?good ?as")
    criteria = [tidy(each.text) for each in part.element.findall("criterionID")]
    criteria += [tidy(each.text) for each in part.element.findall("criteriaSet//criterionID")]
    if criteria and (by_class or relation.endswith("outranks")):
        raise InputError(f"this kind of comparison on {criteria[0]!r} alone is not supported.")
    if not found.are_active(part, "criterion", *criteria):
        return
    on = f" on {', '.join(map(quoted, criteria))}" if criteria else ""
    found.outranking |= relation.endswith("outranks")
    for first, second, gap in _pairs(part, found, "alternative", sizes=by_class):
        one, other = _side(first), _side(second)
        if by_class:
            found.statements.append(f"class({one}) - class({other}) {relation} {tidy(gap or 0)}")
        elif gap and relation not in (">", ">="):
            raise InputError(f"the value {gap} between {one} and {other} is not supported.")
        elif relation.endswith("outranks"):
            found.statements.append(f"{relation.removesuffix('outranks')}{one} outranks {other}")
        elif gap:
            found.statements.append(f"{one} > {other}{on}")
            found.gaps[found.statements[-1]] = gap
            found.warn(part, "the values of comparisons were read as the least gaps, in `margin`.")
        else:
            found.statements.append(f"{one} {relation} {other}{on}")


def importance(names: list[str]) -> str:
    return f"{'weight' if len(names) == 1 else 'interaction'}({', '.join(map(quoted, names))})"


def of_criteria(part: Part, found: Found) -> None:
    relation = _relation(part)
    if relation.endswith("outranks"):
        raise InputError("outranking between criteria is not supported.")
    for first, second, gap in _pairs(part, found, "criterion"):
        if gap and relation not in (">", ">="):
            raise InputError(
                f"the value {gap} between {first[0]} and {second[0]} is not supported."
            )
        least = f" + {tidy(gap)}" if gap else ""
        found.statements.append(f"{importance(first)} {relation} {importance(second)}{least}")
