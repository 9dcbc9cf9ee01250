"""A study's findings, with what it takes to get them again."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from surefoot.core.blocks import Bullets, Section, Text, counted, listed
from surefoot.core.render import in_reading_order
from surefoot.core.result import Result
from surefoot.core.version import FORMAT, __version__
from surefoot.draw import Pictured
from surefoot.study.brief import Brief
from surefoot.study.files.document import Study
from surefoot.study.keys import as_list

_QUESTIONS = {
    "ranking": "which to choose",
    "sorting": "the class of each",
    "scenario": "the decision and its risk",
}
_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult(Pictured):
    """A study's findings, with what it takes to get them again. `run` makes one.

    Attributes
    ----------
    findings : Findings, Decision or Sweep
        The library's own result. Its attributes can be read from this object too.
    name, kind : str
        The study's file, and "ranking", "sorting" or "scenario".
    seed : int
        The seed of all sampling.
    input_hash : str
        SHA-256 of the study's keys and of every file that it reads.
    files : tuple of dict
        How each table was read.
    warnings : tuple of str
        From the tables and from the findings.
    title : str
        The study's own, or one made from its file's name.
    member : str or None
        The member whose view this is, if it is one member's.
    brief : callable
        Gives what a report adds to the findings: key figures, and the study's own inputs.

    Examples
    --------
    >>> import surefoot as sf
    >>> from surefoot.cli import main
    >>> _ = main(["example", "cars"])
    Copied cars ...
    >>> result = sf.run("cars/study.toml", only="relations")
    >>> result.kind, result.consistent, result.files[0]["rows"]
    ('ranking', True, 12)
    """

    findings: Result
    name: str
    kind: str
    seed: int
    input_hash: str
    files: tuple[Mapping[str, Any], ...]
    warnings: tuple[str, ...]
    title: str
    member: str | None = None
    brief: Callable[[], Brief] = Brief

    @classmethod
    def of(cls, study: Study, findings: Result, seed: int, warnings: Sequence[str] = ()) -> Self:
        """Stamp `findings` with the study's hash, files and warnings."""
        notes = [note for table in study.tables for note in table.warnings]
        notes += [*warnings, *getattr(findings, "warnings", ())]
        files = {table.source: table.how_read() for table in study.tables}
        return cls(
            findings,
            "/".join(study.path.resolve().parts[-2 if study.path.stem == "study" else -1 :]),
            study.kind,
            seed,
            study.input_hash(),
            tuple(files.values()),
            tuple(dict.fromkeys(notes)),
            study.title or _title_of(study),
        )

    def __getattr__(self, name: str) -> Any:
        if name == "findings" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.findings, name)

    def to_dict(self) -> dict[str, Any]:
        stamp = {
            "format": FORMAT,
            "kind": self.kind,
            "version": __version__,
            "seed": self.seed,
            "input_hash": self.input_hash,
            "files": [dict(file) for file in self.files],
            "warnings": list(self.warnings),
        }
        # The stamp comes first, and wins where the findings use one of its keys.
        return stamp | self.findings.to_dict() | stamp

    def describe(self) -> list[Section]:
        recipe = Text(
            f"Surefoot {__version__} ran {self.name} with seed {self.seed}. "
            f"The hash of the study and its files is {self.input_hash}."
        )
        files = Bullets([reading_in_words(file) for file in self.files])
        last = Section("To reproduce this", "reproduction", [recipe, files])
        return in_reading_order([*self.findings.describe(), last])


def _title_of(study: Study) -> str:
    """Such as "Fleet bids: which to choose" for fleet_bids.toml."""
    path = study.path.resolve()
    name = " ".join(re.split(r"[-_\s]+", path.parent.name if path.stem == "study" else path.stem))
    return f"{name[:1].upper()}{name[1:]}: {_QUESTIONS[study.kind]}"


def reading_in_words(file: Mapping[str, Any]) -> str:
    """Such as "cars.csv: 10 rows, utf-8, cells parted by commas, decimal point"."""
    facts = [counted(file["rows"], "row")]
    if "sheet" in file:
        facts.append(f"sheet {file['sheet']!r}")
    if "delimiter" in file:
        parting = _DELIMITERS.get(file["delimiter"], repr(file["delimiter"]))
        decimal = "comma" if file["decimal"] == "," else "point"
        facts += [file["encoding"], f"cells parted by {parting}", f"decimal {decimal}"]
    noun = "column" if file.get("transpose") else "row"
    if file.get("transpose"):
        facts.append("turned round")
    if "header" in file:
        rows = list(map(str, as_list(file["header"])))
        facts.append(f"header in {noun}{'s' * (len(rows) > 1)} {listed(rows)}")
    if "id" in file:
        facts.append(f"names from {file['id']!r}" if file["id"] else "rows numbered")
    if "last" in file:
        facts.append(f"last {noun} {file['last']}")
    if skipped := file.get("skip"):
        facts.append(
            f"{noun}{'s' * (len(skipped) > 1)} {listed(list(map(str, skipped)))} set aside"
        )
    if file.get("empty_rows"):
        facts.append(f"{counted(file['empty_rows'], 'empty row')} skipped")
    return f"{file['file']}: {', '.join(facts)}"


@dataclass(frozen=True, eq=False, repr=False)
class Contradiction(Result):
    """Stands for the findings of a study that has none, such as an infeasible program."""

    message: str
    contradicted: bool = True

    def to_dict(self) -> dict[str, Any]:
        return {"consistent": False, "conflict": self.message}

    def describe(self) -> list[Section]:
        lines = [Text(line) for line in self.message.splitlines()]
        return [Section("The evidence contradicts itself", "recommendation", lines)]
