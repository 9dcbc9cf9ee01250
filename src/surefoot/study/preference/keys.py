"""The keys of a ranking or sorting study. The library checks their values."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, create_model

from surefoot.core.errors import InputError
from surefoot.preference.inputs.criteria import UNSTATED
from surefoot.preference.inputs.settings import Options
from surefoot.study.files.document import Study
from surefoot.study.keys import Keys, Source, checked

if TYPE_CHECKING:
    _OptionKeys = Keys
else:
    _OptionKeys = create_model(
        "_OptionKeys", __base__=Keys, **dict.fromkeys(Options.__annotations__, (Any, None))
    )


class RankingKeys(_OptionKeys):
    table: Source
    criteria: dict[str, Any]
    statements: list[str] = Field(default_factory=list)
    asked: list[str] = Field(default_factory=list)
    require: list[str] = Field(default_factory=list)
    published: str | None = None
    members: dict[str, list[str]] = Field(default_factory=dict)


class SortingKeys(RankingKeys):
    classes: list[Any]
    class_order: Literal["?"] | None = None
    examples: str | None = None
    new: Source | None = None
    profiles: Source | None = None
    rule: Any = None
    costs: Any = None


def preference_keys(study: Study) -> RankingKeys:
    for table in ("criteria", "members", "tree"):
        _refuse_strays(table, study.keys)
    if study.kind == "sorting":
        return checked(SortingKeys, study.keys)
    for key in study.keys:
        if key in SortingKeys.model_fields and key not in RankingKeys.model_fields:
            raise InputError(
                f'{key}: only a sorting has this key. Remove it, or set kind = "sorting".'
            )
    return checked(RankingKeys, study.keys)


def _refuse_strays(table: str, keys: Mapping[str, Any]) -> None:
    """TOML gives every line below `[criteria]` to that table, which is easy to forget."""
    inside = keys[table] if isinstance(keys.get(table), dict) else {}
    # A column or a member may well be called `margin` or `model`, so the value decides.
    for key in inside.keys() & SortingKeys.model_fields.keys():
        if table != "criteria":
            # Stored studies may have a member of any other name.
            lists = ("statements", "asked", "classes", *["require"] * (table == "tree"))
            stray = key in lists or not isinstance(inside[key], list)
        else:
            stray = str(inside[key]).lower()[:3] not in ("min", "max", UNSTATED)
            stray &= not isinstance(inside[key], dict)
        if stray:
            raise InputError(f"{key}: this line is below [{table}]. Move it above.")
