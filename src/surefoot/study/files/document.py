"""A study file, and the files that it names."""

import hashlib
import json
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from surefoot.core.arrays import Floats
from surefoot.core.errors import InputError, check_limit, located, suggest
from surefoot.core.version import FORMAT, __version__
from surefoot.study.keys import TableSource
from surefoot.study.tables.formats.delimited import read_text
from surefoot.study.tables.frame import blaming_encoding
from surefoot.study.tables.reading import read_table
from surefoot.study.tables.table import Table

KINDS = ("ranking", "sorting", "scenario")
MOST_STUDY_BYTES = 10_000_000


def study_text(path: Path) -> str:
    if not path.is_file():
        fault = "this is a folder" if path.is_dir() else "there is no such file"
        raise InputError(f"{fault}. Name a study file, or write one with `surefoot init TABLE`.")
    check_limit("bytes of study", path.stat().st_size, MOST_STUDY_BYTES)
    return read_text(path)[0]


def parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"this is not valid TOML: {error}. {_advice(text, str(error))}") from None
    except RecursionError:
        raise InputError("the brackets are nested too deeply.") from None


def _advice(text: str, fault: str) -> str:
    """The line at fault, and the likeliest slip."""
    number = re.search(r"at line (\d+)", fault)
    line = text.split("\n")[int(number[1]) - 1].strip() if number else ""
    if odd := _odd_space(text, int(number[1]) if number else text.count("\n") + 1):
        return odd
    if "overwrite" in fault or "twice" in fault:
        advice = "That key is given twice. Keep one."
    elif "\\" in line:
        advice = "Write / in place of \\ in a file's name."
    elif "array" in fault:
        advice = "Put a comma between the entries of a list, and ] after the last."
    else:
        advice = 'A line reads key = value, with text in straight quotes, as in kind = "ranking".'
        advice += " For a table, run `surefoot init TABLE` first." * ("=" not in text)
    return f"The line is `{line:.100}`. {advice}" if line else advice


def _odd_space(text: str, number: int) -> str:
    """Text that was pasted from a web page or a document looks valid, and is not."""
    line = text.split("\n")[number - 1]
    for mark in re.sub(r"""".*?"|'.*?'|#.*""", "", line):
        if unicodedata.category(mark) in ("Zs", "Zl", "Zp", "Cf") and mark != " ":
            name = unicodedata.name(mark).lower()
            return (
                f"Line {number} holds a {name} (U+{ord(mark):04X}), shown here as a dot: "
                f"`{line.replace(mark, '·'):.100}`. Retype it as an ordinary space, or remove it."
            )
    return ""


class Study:
    """A study's keys. It opens the files that they name, and remembers which and how."""

    def __init__(self, path: Path, text: str, confined: bool = False) -> None:
        """A `confined` study may name no file outside its own folder."""
        self.path, self.confined = path, confined
        self.keys = parsed(text)
        _check_format(self.keys.pop("format", FORMAT))
        self.kind: str = self.keys.pop("kind", None)
        if self.kind not in KINDS:
            problem = f"{self.kind!r} is not a kind of study" if self.kind else "the key is missing"
            raise InputError(f"kind: {problem}. {suggest(self.kind or '', KINDS)}")
        self.title = self.keys.pop("title", "")
        if not isinstance(self.title, str):
            raise InputError(f"title: should be text in quotes, not {self.title!r:.60}.")
        # What another model or kind of study needed, kept for when that is chosen again.
        self.keys.pop("unused", None)
        self.tables: list[Table] = []
        self._files: dict[str, Path] = {}

    @classmethod
    def open(cls, path: str | Path) -> Self:
        with located(str(path)):
            return cls(Path(path), study_text(Path(path)))

    def locate(self, name: str) -> Path:
        """Where the named file is. It becomes part of the input hash."""
        folder = self.path.parent
        try:
            # A study written on Windows parts its folders with backslashes.
            path = (folder / name.replace("\\", "/")).resolve()
            if self.confined and not path.is_relative_to(folder.resolve()):
                raise InputError(f"{name} is outside the study's folder. Copy it there.")
            if not path.is_file():
                near = sorted(each.name for each in folder.iterdir() if each != self.path)
                raise InputError(
                    f"there is no file {name!r} beside the study. {suggest(name, near)}"
                )
        except InputError:
            raise
        except (OSError, ValueError) as error:
            raise InputError(f"{name!r:.80} cannot be opened: {error}.") from None
        self._files[name] = path
        return path

    def table(
        self,
        source: TableSource | Mapping[str, Any] | str,
        wanted: Sequence[str] = (),
        bare: bool = False,
        said: str = "",
    ) -> Table:
        source = TableSource.of(source)
        path, scenarios = self.locate(source.file), self.kind == "scenario"
        self.tables.append(read_table(path, source, wanted, bare, scenarios, said))
        return self.tables[-1]

    def matrix(self, source: TableSource | Mapping[str, Any] | str) -> Floats:
        """A file of bare numbers, always with two axes."""
        table = self.table(source, bare=True)
        return table.numbers(table.columns[table.first :])

    @contextmanager
    def located(self) -> Iterator[None]:
        """Name the study in any input error, and say where a file's encoding may be the cause."""
        with blaming_encoding(self.tables), located(str(self.path)):
            yield

    def has_opened(self, path: Path) -> bool:
        return path.exists() and any(map(path.samefile, self._files.values()))

    def input_hash(self) -> str:
        """SHA-256 of the keys and of each file that was opened. Comments do not count."""
        digest = hashlib.sha256(json.dumps([self.kind, self.keys], default=str).encode())
        for _, path in sorted(self._files.items()):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()


def _check_format(given: object) -> None:
    if type(given) is not int or given < 1:
        raise InputError(f"format: should be a whole number such as {FORMAT}, not {given!r}.")
    if given > FORMAT:
        raise InputError(
            f"format: the study has format {given}, and Surefoot {__version__} reads up to "
            f"format {FORMAT}. Upgrade Surefoot."
        )
