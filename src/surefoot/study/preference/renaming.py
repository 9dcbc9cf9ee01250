"""Keeping a study's statements in step with the names of its alternatives."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice
from typing import Any

from surefoot.core.errors import InputError
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.parser import Parser
from surefoot.preference.inputs.statements import involved, quoted
from surefoot.study.files.editing import Document, Draft, put
from surefoot.study.files.loose import table_under, texts_under

_MOST_SPELLINGS = 256


def rename(draft: Draft, old: Sequence[str], new: Sequence[str]) -> int:
    """Rewrite the statements for the alternatives' `new` names, and count those that changed.

    A rewriting is taken only if it reads as the statement did. Without one, this raises.
    """
    with draft.changing() as document:
        before, after = _parser(document, old), _parser(document, new)
        names = {was: now for was, now in zip(old, new, strict=True) if was != now}
        changed = set()
        for table, key in _lists(document):
            texts = texts_under(table, key)
            rewritten = [_rewritten(text, names, before, after) for text in texts]
            if rewritten != texts:
                changed |= set(texts) - set(rewritten)
                put(table, key, rewritten)
    return len(changed)


def statements_about(keys: Document, names: Sequence[str], place: int) -> list[str]:
    """Those in use that name the alternative at `place`."""
    parser = _parser(keys, names)
    members = table_under(keys, "members")
    own = (text for member in members for text in texts_under(members, member))
    texts = dict.fromkeys([*texts_under(keys, "statements"), *own])
    return [text for text in texts if place in involved(_meaning(parser, text))]


def _lists(keys: Document) -> Iterator[tuple[Document, str]]:
    for home in (keys, table_under(keys, "unused")):
        members = table_under(home, "members")
        yield from [(home, "statements"), (home, "asked"), *((members, name) for name in members)]


def _parser(keys: Document, names: Sequence[str]) -> Parser:
    """It also reads what waits under `[unused]`."""
    criteria = dict.fromkeys([*table_under(keys, "criteria"), *table_under(keys, "tree")])
    classes = texts_under(keys, "classes") or texts_under(table_under(keys, "unused"), "classes")
    return Parser(
        Names("alternative", names), Names("criterion", criteria), Names("class", classes)
    )


def _meaning(parser: Parser, text: str) -> Any:
    with suppress(InputError):
        return parser.parse(text)
    return None


def _rewritten(text: str, names: Mapping[str, str], before: Parser, after: Parser) -> str:
    if (meaning := _meaning(before, text)) in (None, _meaning(after, text)):
        return text
    for spelling in islice(_spellings(text, names), _MOST_SPELLINGS):
        if _meaning(after, spelling) == meaning:
            return spelling
    raise InputError(f"The statement {text!r} cannot follow this name. Remove it first.")


def _spellings(text: str, names: Mapping[str, str]) -> Iterator[str]:
    """With every place that looks like an old name replaced, and then with fewer."""
    olds = sorted(names, key=len, reverse=True)
    words = (
        r"\s+".join(re.escape(word).replace('"', '"+') for word in old.split()) for old in olds
    )
    pattern = "|".join(rf'(["“]{each}["”]|(?<!\w){each}(?!\w))' for each in words)
    places = list(re.finditer(pattern, text, re.IGNORECASE))
    for count in range(len(places), 0, -1):
        for chosen in combinations(places, count):
            spelling = text
            for found in reversed(chosen):
                name = quoted(names[olds[(found.lastindex or 1) - 1]])
                spelling = spelling[: found.start()] + name + spelling[found.end() :]
            yield spelling
