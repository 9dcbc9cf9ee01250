"""Checking the keys of a study file, with messages that name the key and the fix."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from surefoot.core.errors import InputError, suggest


class Keys(BaseModel):
    """A table of a study file, in which an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, Mapping) else ():
            if key not in known:
                raise ValueError(f"unknown key {key!r}. {suggest(key, known)}")
        return given


def as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


RowNumber = Annotated[int, Field(ge=1, strict=True)]
RowNumbers = Annotated[tuple[RowNumber, ...], BeforeValidator(as_list)]


class TableSource(Keys):
    """A table file, and whatever the study says about how to read it."""

    file: str
    sheet: str | None = None
    transpose: Annotated[bool, Field(strict=True)] | None = None
    header: RowNumber | Annotated[tuple[RowNumber, ...], Field(min_length=1)] | None = None
    last: RowNumber | None = None
    skip: RowNumbers | None = None
    keep: RowNumbers | Literal["all"] | None = None
    tags: Annotated[bool, Field(strict=True)] | None = None
    id: str | Literal[False] | None = None
    missing_codes: Annotated[tuple[float | str, ...], BeforeValidator(as_list)] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    delimiter: Annotated[str, Field(min_length=1, max_length=1)] | None = None

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @classmethod
    def of(cls, given: Any) -> Self:
        return given if isinstance(given, cls) else checked(cls, _spelt_out(given))

    def keeps(self, line: int) -> bool:
        """Whether the study says that this row is data, whatever it looks like."""
        return self.keep == "all" or line in self.kept

    @property
    def kept(self) -> tuple[int, ...]:
        return self.keep if isinstance(self.keep, tuple) else ()

    @property
    def header_rows(self) -> list[int]:
        return sorted(set(as_list(self.header))) if self.header else []


def _spelt_out(given: Any) -> Any:
    return {"file": given} if isinstance(given, str) else given


Source = Annotated[TableSource, BeforeValidator(_spelt_out)]
Model = TypeVar("Model", bound=BaseModel)

_EXPECTED = {
    "string": "text in quotes",
    "list": "a list in square brackets",
    "tuple": "a list in square brackets",
    "dict": "a table of keys",
    "model": "a table of keys",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
}


def checked(model: type[Model], given: Any) -> Model:
    """`given` as a `model`, or an error about its first fault."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InputError(_explain(error.errors()[0], given)) from None


def _explain(fault: Mapping[str, Any], given: Any) -> str:
    place = _place(fault["loc"], given)
    if fault["type"] == "missing":
        problem = f"the key {fault['loc'][-1]!r} is missing. Add it."
    elif fault["type"] == "value_error":
        problem = str(fault["ctx"]["error"])
    else:
        wanted = _EXPECTED.get(fault["type"].removesuffix("_type").removesuffix("_parsing"))
        rule = f"should be {wanted}" if wanted else fault["msg"].removeprefix("Input ")
        problem = f"{rule}, not {fault['input']!r:.60}."
    return f"{place}: {problem}" if place else problem


def _place(steps: Sequence[str | int], inside: Any) -> str:
    """Such as `uncertain[2]`. Steps that are not in the file name a branch of a union."""
    place = ""
    for step in steps:
        if isinstance(inside, Mapping) and step in inside:
            place, inside = f"{place}.{step}", inside[step]
        elif isinstance(inside, list) and isinstance(step, int) and step < len(inside):
            place, inside = f"{place}[{step + 1}]", inside[step]
    return place.removeprefix(".")
