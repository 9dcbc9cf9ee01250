"""The keys of a preference study that choose the model and the method.

`Options` is what a caller or a study file may give, and `Settings` is the same once it is checked.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import Any, Literal, TypedDict, get_args, get_origin

from surefoot.core.checks import whole
from surefoot.core.errors import InputError
from surefoot.preference.inputs import checks
from surefoot.preference.inputs.checks import Interval

ModelName = Literal["additive", "choquet", "electre", "promethee"]
Monotone = Literal["weak", "strict"]
Errors = Literal["stop", "fit"]
PriorName = Literal["uniform", "balanced"]
Sampler = Literal["uniform", "vertices"]
Flows = Literal["net", "both"]
Method = Literal["auto", "uta", "utastar", "utadis", "regularised"]
RuleName = Literal["thresholds", "examples"]
Missing = Literal["stop", "unknown", "worst", "drop"]


class Options(TypedDict, total=False):
    """The further keys of a ranking, under the names that a study file gives them."""

    model: ModelName
    monotone: Monotone
    errors: Errors
    prior: PriorName
    sampler: Sampler
    flows: Flows
    method: Method
    margin: float | None
    additivity: int
    rescale: bool
    cutting_level: float | Sequence[float]
    slips: float
    sampled: bool
    asked: Sequence[str]
    beta: float | None
    confidence: float | None
    require: Sequence[str]
    missing: Missing
    tree: Mapping[str, Sequence[str]]
    published: str | None


class SortingOptions(Options, total=False):
    rule: RuleName
    costs: Mapping[Any, Mapping[Any, float]] | Sequence[Sequence[float]] | None


_VALUED: tuple[ModelName, ...] = ("additive", "choquet", "promethee")


@dataclass(frozen=True)
class Settings:
    """Where a key lists `models`, another value than its default has a meaning only in those."""

    model: ModelName = "additive"
    monotone: Monotone = field(default="weak", metadata={"models": ("additive", "choquet")})
    errors: Errors = field(default="stop", metadata={"models": _VALUED})
    prior: PriorName | None = None
    sampler: Sampler = field(default="uniform", metadata={"models": ("additive",)})
    flows: Flows = field(default="net", metadata={"models": ("promethee",)})
    method: Method = "auto"
    rule: RuleName = field(default="thresholds", metadata={"models": _VALUED})
    margin: Fraction | None = field(default=None, metadata={"models": _VALUED})
    additivity: int = field(default=2, metadata={"models": ("choquet",)})
    rescale: bool = field(default=False, metadata={"models": ("choquet",)})
    cutting_level: Interval = field(
        default=(Fraction(1, 2), Fraction(1)), metadata={"models": ("electre",)}
    )
    slips: float = 0.08
    sampled: bool = False
    asked: tuple[str, ...] = ()
    beta: float | None = None
    confidence: float | None = None
    require: tuple[str, ...] = ()
    missing: Missing = "stop"
    # As given, until a sorting reads them into rows of true class x given class.
    costs: Any = None
    tree: Mapping[str, Sequence[str]] | None = field(
        default=None, metadata={"models": ("additive", "promethee")}
    )
    published: str | None = field(default=None, metadata={"models": _VALUED})

    @property
    def share_prior(self) -> PriorName:
        """Of shares, samples and chances."""
        return self.prior or "balanced"

    @property
    def volume_prior(self) -> PriorName:
        return self.prior or "uniform"


def read_settings(keys: Mapping[str, Any]) -> Settings:
    checks.known_keys(keys, ["members", *SortingOptions.__annotations__])
    settings = Settings(**{k: _checked(k, v) for k, v in keys.items() if v is not None})
    for each in fields(Settings):
        models = each.metadata.get("models", get_args(ModelName))
        if settings.model not in models and getattr(settings, each.name) != each.default:
            raise InputError(
                f"{each.name} = {keys[each.name]!r} has no meaning for the {settings.model} model, "
                f"only for {' and '.join(models)}. Remove it."
            )
    if settings.sampler == "vertices" and settings.prior == "balanced":
        raise InputError('sampler = "vertices" follows no prior. Remove one of the two.')
    if settings.costs is not None and settings.errors != "fit":
        raise InputError('costs move the cut-offs of a fitted model. Add errors = "fit".')
    if settings.beta is not None or settings.confidence is not None:
        from surefoot.bounds import resolve_beta

        resolve_beta(settings.beta, settings.confidence)
    return settings


def _checked(key: str, value: Any) -> Any:
    match key:
        case "margin":
            if checks.number(key, value) <= 0:
                raise InputError(f"margin must be above 0, not {value}. Leave it out for none.")
            return checks.number(key, value)
        case "slips":
            if not 0 <= checks.number(key, value) < 0.5:
                raise InputError(f"slips is a chance from 0 up to below 0.5, not {value}.")
            return float(value)
        case "additivity":
            return whole(key, value, 1)
        case "cutting_level":
            low, high = checks.interval(key, value)
            if low < 0.5 or high > 1:
                raise InputError(f"cutting_level must lie between 0.5 and 1, not {value}.")
            return low, high
        case "rescale" | "sampled" if not isinstance(value, bool):
            raise InputError(f"{key} must be true or false, not {value!r}.")
        case "published" if not isinstance(value, str):
            raise InputError(f"published must name a column of ranks, not {value!r}.")
        case "asked" | "require":
            return tuple(checks.sequence(key, value))
    kind = SortingOptions.__annotations__[key]
    return (
        checks.one_of(key, value, get_args(kind))
        if get_origin(kind) is get_origin(ModelName)
        else value
    )
