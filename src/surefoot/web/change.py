"""One form that was sent, and what comes of it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from surefoot.bounds.holdout import RiskNotMetError
from surefoot.core.errors import InputError, SurefootError
from surefoot.study.files.document import Study
from surefoot.study.files.editing import Draft
from surefoot.study.preference.problem import build
from surefoot.study.tables.cells import Amount, tidy


class FieldError(InputError):
    """A refusal that belongs beside one field of the form."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message[:1].upper() + message[1:])
        self.field = name


@contextmanager
def at_field(name: str) -> Iterator[None]:
    try:
        yield
    except FieldError:
        raise
    except InputError as error:
        raise FieldError(name, str(error)) from None


@contextmanager
def worded_for_page(draft: Draft) -> Iterator[None]:
    """The page names the study already. A risk that cannot be met belongs beside its field."""
    try:
        yield
    except SurefootError as error:
        error.args = (str(error).removeprefix(f"{draft.path}: "),)
        if isinstance(error, RiskNotMetError):
            raise FieldError("risk", str(error)) from None
        raise


@dataclass
class Change:
    """A form that saves itself sends only the `fields` that were typed in.

    Its handler edits `draft`, and may write `tables`, switch the `member` who speaks, and leave a
    `note` for the user. Nothing is saved if it raises.
    """

    draft: Draft
    fields: Mapping[str, str]
    member: str | None
    note: str = ""
    tables: dict[Path, bytes] = field(default_factory=dict)
    replaced: str = ""
    saved: bool = False

    @property
    def keys(self) -> dict[str, Any]:
        return self.draft.study().keys

    def text(self, name: str) -> str:
        return tidy(self.fields.get(name, ""))

    def number(self, name: str) -> float | None:
        return typed_number(name, self.text(name))

    @contextmanager
    def keeping_it_sound(self, name: str) -> Iterator[None]:
        """Refuse the edit, at the field `name`, if it is what stops the study from running."""
        before = fault_of(self.draft.study(), self.member)
        yield
        if not before and (fault := fault_of(self.draft.study(), self.member)):
            raise FieldError(name, str(fault))


def typed_number(name: str, text: str) -> float | None:
    """`text` from the field `name`, as people type a number: 0,5 or 10% or 1 200."""
    if not text.strip():
        return None
    amount = Amount(text)
    if not amount.values:
        raise FieldError(name, f"{text!r} is not a number.")
    if amount.doubtful and "," in text:
        raise FieldError(name, f"{text!r} can be read in two ways. Leave out the comma.")
    value = amount.values.get(".", max(amount.values.values()))
    return int(value) if value.is_integer() and abs(value) < 1e15 else value


def fault_of(study: Study, member: str | None) -> InputError | None:
    """Why the study cannot run, if it cannot. Nothing is solved."""
    try:
        if study.kind == "scenario":
            from surefoot.study.scenario.program import ScenarioStudy

            ScenarioStudy(study)
        else:
            build(study, member)
    except InputError as error:
        return error
    return None
