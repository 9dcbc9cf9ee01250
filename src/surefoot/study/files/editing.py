"""Changing a study file in place, keeping its comments. `ask` and the web page share this."""

from collections.abc import Container, Iterator, Mapping, MutableMapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array, Table

from surefoot.core.errors import InputError
from surefoot.study.files.document import Study, parsed, study_text
from surefoot.study.files.lists import edited_list
from surefoot.study.files.saving import write_atomically

Document = MutableMapping[str, Any]


class EditedElsewhereError(InputError):
    """The file is no longer the one that a change was made to."""


class Draft:
    """A study's text as it was read, and the changes that are not saved yet."""

    def __init__(self, path: Path, confined: bool = False) -> None:
        self.path, self.confined = path, confined
        self.text = self.original = study_text(path)

    @contextmanager
    def changing(self) -> Iterator[Document]:
        known = parsed(self.text)
        document = tomlkit.parse(self.text)
        tables = [(item, item.trivia.indent) for _, item in document.body if type(item) is Table]
        yield document
        # tomlkit parts the first table from its comments with any new key, and an empty line.
        _lift_new_keys(document, known)
        for table, indent in tables:
            table.trivia.indent = indent
        self.text = _read_back(document)

    def study(self) -> Study:
        return Study(self.path, self.text, self.confined)

    def save(self) -> None:
        if study_text(self.path) != self.original:
            raise EditedElsewhereError(
                f"{self.path.name} was edited elsewhere just now, so this change was not saved."
            )
        if self.text != self.original:
            ending = "\r\n" if b"\r\n" in self.path.read_bytes() else "\n"
            write_atomically(self.path, self.text.replace("\n", ending).encode())
            self.original = self.text


def _read_back(document: tomlkit.TOMLDocument) -> str:
    """The document's text, which is never saved unless it can be read again."""
    text = tomlkit.dumps(document)
    with suppress(InputError):
        parsed(text)
        return text
    raise InputError("This change does not fit how the study is laid out. Edit its text.")


def _lift_new_keys(document: tomlkit.TOMLDocument, known: Container[str]) -> None:
    """Move each new top-level key up, to just below the key before it."""
    body, below_last = document.body, 0
    for place, (key, item) in enumerate(body):
        if isinstance(item, Table | AoT):
            break
        if key is not None:
            if key.key not in known:
                body.insert(below_last, body.pop(place))
                place = below_last
            below_last = place + 1


def listed_under(table: Document, key: str) -> list[Any]:
    if not isinstance(given := table.get(key, []), list):
        raise InputError(f"{key}: should be a list in square brackets.")
    return list(_plain(given))


def append(table: Document, key: str, text: str) -> None:
    _put_lines(table, key, [*listed_under(table, key), text])


def remove_last(table: Document, key: str, text: str) -> None:
    if text not in (texts := listed_under(table, key)):
        raise InputError(f"The study no longer has {text!r}.")
    del texts[-1 - texts[::-1].index(text)]
    put(table, key, texts)


def _put_lines(table: Document, key: str, values: list[Any]) -> None:
    source = table[key].as_string() if key in table else "[]"
    table[key] = tomlkit.value(edited_list(source, values, spelt))


def _plain(item: Any) -> Any:
    return item.unwrap() if hasattr(item, "unwrap") else item


def _owner(document: Document, member: str | None) -> tuple[Document, str]:
    if member is None:
        return document, "statements"
    if member not in document.get("members", {}):
        raise InputError(f"members: there is no {member!r}.")
    return document["members"], member


def add_statement(document: Document, text: str, member: str | None, asked: bool = False) -> None:
    append(*_owner(document, member), text)
    if asked:
        append(document, "asked", text)


def remove_statement(document: Document, text: str, member: str | None) -> None:
    table, key = _owner(document, member)
    remove_last(table, key, text)
    if text in document.get("asked", ()):
        remove_last(document, "asked", text)
        if document["asked"].as_string() == "[]":
            del document["asked"]


def last_answer(document: Document, member: str | None) -> str | None:
    """The latest statement that came from a question."""
    table, key = _owner(document, member)
    latest_first = reversed(list(document.get("asked", ())))
    return next((str(each) for each in latest_first if each in table.get(key, ())), None)


def put(table: Document, key: str, value: Any) -> None:
    """Set a key, or remove it for None. What is unchanged keeps its spelling and its comments."""
    old = table.get(key)
    if value is None:
        table.pop(key, None)
    elif key in table and _plain(old) == value:
        return
    elif isinstance(old, Array) and isinstance(value, list) and "\n" in old.as_string():
        _put_lines(table, key, value)
    elif isinstance(old, Table) and isinstance(value, dict):
        for name in [*old, *value]:
            put(old, name, value.get(name))
    else:
        table[key] = inline(value)


def put_section(document: Document, key: str, entries: Mapping[str, Any]) -> None:
    """Set the whole table `[key]`, or remove it if it would be empty."""
    if entries:
        section(document, key)
    put(document, key, dict(entries) or None)


def inline(value: Any) -> Any:
    """A value that is written on its key's own line."""
    if not isinstance(value, dict):
        return value
    return tomlkit.value(spelt(value))


def spelt(value: Any) -> str:
    """A value as TOML, on one line."""
    if isinstance(value, dict):
        pairs = ", ".join(f"{spelt_key(key)} = {spelt(each)}" for key, each in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(spelt, value))}]"
    return str(tomlkit.item(value).as_string())


def spelt_key(key: str) -> str:
    return str(tomlkit.key(key).as_string())


def section(document: Document, key: str) -> Any:
    """The table `[key]`, which is added where it is missing."""
    if key not in document:
        document[key] = tomlkit.table()
    if not isinstance(document[key], dict):
        raise InputError(f"{key}: should be a table of keys, under a line [{key}].")
    return document[key]
