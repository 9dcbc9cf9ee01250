"""The keys of a scenario study."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from surefoot.core.errors import check_limit
from surefoot.study.expressions.syntax import NAME
from surefoot.study.keys import Keys, Source, as_list

MOST_CONSTRAINTS = 5_000


def _as_columns(given: Any) -> Any:
    return given if isinstance(given, dict) else {"columns": given}


Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Texts = Annotated[list[str], BeforeValidator(as_list)]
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


class ScenarioKeys(Keys):
    scenarios: Source
    minimize: str | None = None
    maximize: str | None = None
    uncertain: Texts
    certain: Texts = Field(default_factory=list)
    rho: Annotated[float, Field(strict=True)] | None = None
    shortfall: Number | None = None
    beta: Number | None = None
    confidence: Number | None = None
    method: str = "interval"
    target: Number | None = None
    pick: Number | list[Number] | None = None
    check: Source | None = None
    missing: Literal["stop", "drop"] = "stop"
    block: Any = None
    walk_forward: Annotated[bool, Field(strict=True)] | None = None
    variables: dict[str, VariableKeys]
    data: dict[str, Columns] = Field(default_factory=dict)
    constants: dict[str, Any] = Field(default_factory=dict)
    sweep: dict[str, Any] | None = None

    @model_validator(mode="after")
    def _check_together(self) -> "ScenarioKeys":
        check_limit("constraints", len(self.uncertain) + len(self.certain), MOST_CONSTRAINTS)
        if (self.minimize is None) == (self.maximize is None):
            raise ValueError('give the objective once, as minimize = "..." or maximize = "...".')
        if not self.uncertain:
            raise ValueError("uncertain is empty. List what must hold in each scenario.")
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
