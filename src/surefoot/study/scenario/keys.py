"""The keys of a scenario study."""

import re
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, ConfigDict, Discriminator, Field, Tag, model_validator

from surefoot.core.errors import check_limit
from surefoot.study.expressions.syntax import NAME
from surefoot.study.keys import Keys, Source, as_list

MOST_CONSTRAINTS = 5_000
# No unused constant has these names. The list cannot grow: stored studies may use any other.
RESERVED = (
    *("scenarios", "minimize", "maximize", "uncertain", "certain", "variables", "data", "sweep"),
    *("constants", "rho", "shortfall", "beta", "confidence", "method", "target"),
)
_COMPARES = re.compile("[<>=]")


def _as_columns(given: Any) -> Any:
    return given if isinstance(given, dict) else {"columns": given}


Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Texts = Annotated[list[str], BeforeValidator(as_list)]
Constraints = Annotated[
    Annotated[Texts, Tag("listed")] | Annotated[dict[str, Texts], Tag("by name")],
    Discriminator(lambda given: "by name" if isinstance(given, dict) else "listed"),
]
Size = Annotated[
    list[Annotated[int, Field(ge=1, strict=True)]], BeforeValidator(as_list), Field(max_length=2)
]


class VariableKeys(Keys):
    """`min` and `max` are a number, a list, or an expression over the constants."""

    size: Size | None = None
    like: Texts = Field(default_factory=list)
    labels: list[Any] | None = None
    min: Any = None
    max: Any = None
    integer: bool = False
    symmetric: bool = False
    recourse: bool = False


class DataKeys(Keys):
    """Columns by name or as a range; `size` folds them into a matrix, row by row."""

    first: str | None = Field(None, alias="from")
    last: str | None = Field(None, alias="to")
    columns: str | list[str] = Field(default_factory=list)
    size: Size | None = None

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="after")
    def _check_choice(self) -> "DataKeys":
        if [self.first is None, self.last is None] != [bool(self.columns)] * 2:
            raise ValueError('give a column, a list of columns, or { from = "A", to = "B" }.')
        return self

    def named(self) -> list[str]:
        ends = [end for end in (self.first, self.last) if end is not None]
        return ends or ([self.columns] if isinstance(self.columns, str) else self.columns)


Columns = Annotated[DataKeys, BeforeValidator(_as_columns)]


class Written(NamedTuple):
    """An expression, with its place in the study and the name of its group, if it has one."""

    place: str
    name: str
    text: str


class ScenarioKeys(Keys):
    scenarios: Source
    minimize: str | None = None
    maximize: str | None = None
    uncertain: Constraints = Field(default_factory=list)
    certain: Constraints = Field(default_factory=list)
    risk: Any = None
    rho: Annotated[float, Field(strict=True)] | None = None
    shortfall: Number | None = None
    beta: Number | None = None
    confidence: Number | None = None
    method: str = "interval"
    time_limit: Annotated[float, Field(strict=True, gt=0)] | None = None
    gap: Number | None = None
    solver: str | None = None
    target: Any = None
    pick: Number | list[Number] | None = None
    check: Source | None = None
    missing: Literal["stop", "drop"] = "stop"
    block: Any = None
    walk_forward: Annotated[bool, Field(strict=True)] | None = None
    variables: dict[str, VariableKeys]
    data: dict[str, Columns] = Field(default_factory=dict)
    constants: dict[str, Any] = Field(default_factory=dict)
    sweep: dict[str, Any] | None = None

    def texts(self, *homes: str) -> list[Written]:
        """Each expression under those keys."""
        found = []
        for home in homes:
            if isinstance(given := getattr(self, home), str):
                found.append(Written(home, "", given))
                continue
            for name, texts in (given if isinstance(given, dict) else {"": given or []}).items():
                place = f"{home}.{name}" if name else home
                alone = name and len(texts) == 1
                found += [
                    Written(place if alone else f"{place}[{at + 1}]", name, text)
                    for at, text in enumerate(texts)
                ]
        return found

    @model_validator(mode="before")
    @classmethod
    def _check_placed(cls, given: Any) -> Any:
        """TOML gives every line below a table's heading to that table."""
        homes = ("uncertain", "certain", "risk")
        tables = {home: given[home] for home in homes if isinstance(given.get(home), dict)}
        # A constraint may well be called `shortfall` or `gap`.
        named = {
            k for table in tables.values() for k, v in table.items() if _COMPARES.search(str(v))
        }
        for home, table in tables.items():
            for name in table:
                if name in homes[:2] or (name in cls.model_fields and name not in named):
                    raise ValueError(f"{name}: this line is below [{home}]. Move it above.")
        return given

    @model_validator(mode="after")
    def _check_together(self) -> "ScenarioKeys":
        check_limit("constraints", len(self.texts("uncertain", "certain")), MOST_CONSTRAINTS)
        if (self.minimize is None) == (self.maximize is None):
            raise ValueError('give the objective once, as minimize = "..." or maximize = "...".')
        for key in ("risk", "gap", "solver") if self.sweep is not None else ():
            if getattr(self, key) is not None:
                advice = "Write target in its place" if key == "risk" else "Remove one of them"
                raise ValueError(f"{key} is for one decision, and not for a [sweep]. {advice}.")
        if self.pick is not None and self.sweep is None:
            raise ValueError("pick was chosen from a sweep, and has no bound without that [sweep].")
        if self.target is not None and self.sweep is None:
            raise ValueError('target picks a point of a sweep. Add [sweep] with rho = "auto".')
        return self

    @model_validator(mode="after")
    def _check_names(self) -> "ScenarioKeys":
        homes: dict[str, str] = {}
        for home in ("variables", "data", "constants"):
            for name in getattr(self, home):
                if not NAME.fullmatch(name):
                    raise ValueError(
                        f"{home}: {name!r:.60} cannot be used in an expression. Use letters, "
                        "digits and _, and start with a letter."
                    )
                if homes.setdefault(name, home) != home:
                    raise ValueError(f"{name!r} is under both [{homes[name]}] and [{home}].")
        return self
