"""Changing a TOML list so that its comments stay with their entries.

tomlkit can do this only in part: it leaves out a comma when it appends below a comment.
"""

import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any

_TOKEN = re.compile(
    r"""
    "{3}(?:\\.|[^\\])*?"{3,5} | '{3}.*?'{3,5} | "(?:\\.|[^"\\])*" | '[^']*'  # Strings.
    | \#[^\n]* | [^"'\#]
    """,
    re.DOTALL | re.VERBOSE,
)
_OPENING = re.compile(r"\[([ \t]*#.*)?(?:\s*\n([ \t]*))?")


@dataclass(frozen=True)
class _Entry:
    """An entry's own spelling, the comment lines `above` it, and the comment `beside` it."""

    text: str
    above: tuple[str, ...] = ()
    beside: str = ""

    def lines(self) -> list[str]:
        own = [f"{self.text},  {self.beside}".rstrip()] if self.text else []
        return [*self.above, *own]

    def removed(self) -> "_Entry":
        """An entry with a comment beside it is commented out, so the comment keeps its sense."""
        own = [f"# {' '.join(self.text.split())},  {self.beside}"] if self.beside else []
        return _Entry("", (*self.above, *own))


def _entries(source: str) -> tuple[list[_Entry], tuple[str, ...]]:
    """The list's entries, and the comments below the last."""
    entries: list[_Entry] = []
    text, above, depth, same_line = "", list[str](), 0, False
    for token in _TOKEN.findall(f"{source.strip()[1:-1]}\n"):
        if depth or (token not in ",\n" and not token.startswith("#")):
            depth += (token in ("[", "{")) - (token in ("]", "}"))
            text += token
            continue
        if text.strip():
            entries.append(_Entry(text.strip(), tuple(above)))
            above, same_line = [], True
        if token.startswith("#") and same_line:
            entries[-1] = replace(entries[-1], beside=token.strip())
        elif token.startswith("#"):
            above.append(token.strip())
        text, same_line = "", same_line and token != "\n"
    return entries, tuple(above)


def edited_list(source: str, values: Sequence[Any], spelt: Callable[[Any], str]) -> str:
    """The list `source` with `values` as its entries, one a line."""
    opening = _OPENING.match(source)
    assert opening
    remark, indent = opening[1] or "", opening[2] or "    "
    old, below = _entries(source.replace(remark, "", 1))
    had = [repr(each) for each in tomllib.loads(f"list = {source}")["list"]]
    steps = SequenceMatcher(None, had, list(map(repr, values)), autojunk=False).get_opcodes()
    entries: list[_Entry] = []
    for step, start, end, first, last in steps:
        own, texts = old[start:end], list(map(spelt, values[first:last]))
        if step == "equal":
            entries += own
            continue
        entries += [replace(entry, text=text) for entry, text in zip(own, texts, strict=False)]
        entries += [
            *(each.removed() for each in own[len(texts) :]),
            *map(_Entry, texts[len(own) :]),
        ]
    lines = [*(line for entry in entries for line in entry.lines()), *below]
    body = "".join(f"{indent}{line}\n" for line in lines)
    return f"[{remark}\n{body}]" if body or remark else "[]"
