"""The certificate: bounds on the chance of violation, from the complexity of a decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, cast, get_args, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from surefoot.bounds.levels import (
    Doubt,
    bound_words,
    confidence_words,
    percent,
    resolve_beta,
    whole,
)
from surefoot.core.arrays import Floats, Ints
from surefoot.core.blocks import Block, Bullets, Section, Table, Text, counted
from surefoot.core.errors import InputError, suggest
from surefoot.core.result import Result, frame

if TYPE_CHECKING:
    import pandas as pd
    import typing_extensions

    # With defaults, a bare `Risk` is that of one decision. `typing` has them from Python 3.13.
    Chance = typing_extensions.TypeVar("Chance", bound=float | Floats, default=float)
    Count = typing_extensions.TypeVar("Count", bound=int | Ints, default=int)
else:
    Chance, Count = TypeVar("Chance"), TypeVar("Count")

BoundMethod = Literal["interval", "interval-4n", "upper"]
METHODS = get_args(BoundMethod)
VIOLATION = "a new scenario violates the decision"


@dataclass(frozen=True, eq=False, repr=False)
class Risk(Result, Generic[Chance, Count]):
    """Bounds on the chance that a new scenario violates a decision.

    Over the draw of the scenarios, ``lower <= risk <= upper`` holds with probability at least
    ``1 - beta``. Every certified result has one, and `risk_bounds` makes one.

    Attributes
    ----------
    lower : float or None
        None where no lower bound holds.
    upper : float
        Holds for any consistent decision.
    beta : float
        The chance that these bounds are wrong. Among several candidates, it is this one's share.
    complexity : int
        The size of the support set. Where `risk_bounds` was given an array of them, this,
        ``lower`` and ``upper`` are arrays of that shape.
    scenarios : int
        The number N of independent scenarios.
    method : {"interval", "interval-4n", "upper", "binomial"}
        Which equation gave the bounds. "binomial" is a test on held-out scenarios: ``scenarios``
        then counts those alone, and there is no support set.
    candidates : int
        How many decisions you may choose among, such as the points of a sweep.
    event, noun : str
        The words for a violation and for a scenario, in the printed result.
    assumptions : tuple of str
        What must be true for the bounds to hold.
    doubts : tuple of {"resampled", "correlated", "drifting", "broken"}
        The signs that the scenarios are not independent draws. With any, the bounds are no
        guarantee.

    References
    ----------
    Garatti and Campi (2022). Risk and complexity in scenario optimization. Mathematical
    Programming 191, 243-279.

    Examples
    --------
    >>> import surefoot as sf
    >>> risk = sf.risk_bounds(complexity=50, scenarios=1000, confidence=0.999)
    >>> risk.confidence, round(risk.upper, 3)
    (0.999, 0.085)
    """

    lower: Chance | None
    upper: Chance
    beta: float
    complexity: Count
    scenarios: int
    method: BoundMethod | Literal["binomial"]
    candidates: int = 1
    event: str = VIOLATION
    noun: str = "scenario"
    assumptions: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()

    @property
    def confidence(self) -> float:
        """The chance that the bounds of all the candidates hold at once."""
        return 1 - self.beta * self.candidates

    def sentence(self: "Risk[float, int]") -> str:
        """The bounds of one decision in plain words, rounded outwards."""
        beta = self.beta * self.candidates
        return bound_words(self.event, self.lower, self.upper, beta, self.doubts, self.noun)

    def basis(self) -> str:
        """What the bounds of one decision rest on, in plain words."""
        total = counted(self.scenarios, self.noun)
        return f"The result rests on {self.complexity:,} of the {total} (its complexity)."

    def to_dict(self) -> dict[str, Any]:
        numbers = ("lower", "upper", "beta", "complexity", "scenarios", "method", "candidates")
        plain = {name: np.asarray(getattr(self, name)).tolist() for name in numbers}
        return {**plain, "assumptions": list(self.assumptions), "doubts": list(self.doubts)}

    def to_frame(self) -> "pd.DataFrame":
        """The lower and upper bound, in one row for each complexity."""
        lower = np.nan if self.lower is None else np.ravel(self.lower)
        columns = {"complexity": np.ravel(self.complexity), "lower": lower}
        return frame({**columns, "upper": np.ravel(self.upper)}).set_index("complexity")

    def describe(self) -> list[Section]:
        total = counted(self.scenarios, self.noun)
        blocks: list[Block]
        basis = [] if np.ndim(self.complexity) else [Text(self.basis())]
        if np.ndim(self.complexity):
            blocks = [Text(f"From {total}, with {confidence_words(self.beta)}:"), self._table()]
        else:
            blocks = [Text(cast(Risk, self).sentence())]
        return [
            Section("Chance of violation", "certainty", blocks),
            Section("What the bound assumes", "assumptions", [*basis, Bullets(self.assumptions)]),
        ]

    def _table(self) -> Table:
        upper = np.ravel(self.upper)
        lower = np.zeros_like(upper) if self.lower is None else np.ravel(self.lower)
        rows = zip(np.ravel(self.complexity).tolist(), lower, upper, strict=True)
        return Table(
            ["Complexity", "At least", "At most"],
            [(k, percent(low, up=False), percent(high)) for k, low, high in rows],
        )


@overload
def risk_bounds(
    complexity: int | np.integer[Any],
    scenarios: int,
    beta: float | None = None,
    *,
    confidence: float | None = None,
    method: BoundMethod = "interval",
) -> Risk[float, int]: ...
@overload
def risk_bounds(
    complexity: Sequence[int] | NDArray[Any],
    scenarios: int,
    beta: float | None = None,
    *,
    confidence: float | None = None,
    method: BoundMethod = "interval",
) -> Risk[Floats, Ints]: ...
def risk_bounds(
    complexity: ArrayLike,
    scenarios: int,
    beta: float | None = None,
    *,
    confidence: float | None = None,
    method: BoundMethod = "interval",
) -> Risk[Any, Any]:
    """Bound a decision's chance of violation, from the number of scenarios that it rests on.

    The bounds hold for any distribution, if the scenarios are independent draws from it. The
    lower one also needs a unique support set (non-degeneracy). Both are rounded outwards.

    Parameters
    ----------
    complexity : int or array of int
        The size of an irreducible subset of the scenarios that gives the same decision. Violated
        scenarios count.
    scenarios : int
        The number of scenarios.
    beta : float, default 1e-6
        The chance, over the draw of the scenarios, that the bounds are wrong.
    confidence : float, optional
        ``1 - beta``, in place of ``beta``.
    method : {"interval", "interval-4n", "upper"}, default "interval"
        "interval" spends half of beta on each bound. "interval-4n" is the interval of Garatti and
        Campi (2022). "upper" spends all of beta on the upper bound (Garatti and Campi 2025).

    Returns
    -------
    Risk
        With floats for one complexity, and arrays for an array.

    Raises
    ------
    InputError
        If a complexity exceeds ``scenarios``, or both ``beta`` and ``confidence`` are given.

    References
    ----------
    Garatti and Campi (2022). Risk and complexity in scenario optimization. Mathematical
    Programming 191, 243-279.

    Garatti and Campi (2025). Non-convex scenario optimization. Mathematical Programming 209,
    557-608.

    Examples
    --------
    >>> import surefoot as sf
    >>> risk = sf.risk_bounds(complexity=50, scenarios=1000, beta=1e-6)
    >>> round(risk.lower, 3), round(risk.upper, 3)
    (0.019, 0.099)
    >>> sf.risk_bounds([0, 10, 100], 1000, method="upper").upper.round(3)
    array([0.016, 0.038, 0.161])
    """
    beta = resolve_beta(beta, confidence)
    return certificate(complexity, scenarios, beta, lower=True, method=method)


def certificate(
    complexity: ArrayLike,
    scenarios: int,
    beta: float,
    *,
    lower: bool = False,
    method: str = "interval",
    candidates: int = 1,
    event: str = VIOLATION,
    noun: str = "scenario",
    assumptions: Sequence[str] = (),
    doubts: Sequence[Doubt] = (),
) -> Risk[Any, Any]:
    """The bounds of one decision among `candidates`, with the words that go with them.

    Ask for `lower` only where the support set is unique with probability one.
    """
    method = check_method(method)
    scenarios = whole("scenarios", scenarios, 1)
    candidates = whole("candidates", candidates, 1)
    counts = _counts(complexity, scenarios)
    share, lower = beta / candidates, lower and method != "upper"
    ends = _scalar_ends if isinstance(counts, int) else _ends
    low, high = ends(counts, scenarios, share, method, lower)
    stated = [independence(noun)]
    if lower:
        stated.append(
            f"For the lower bound only: just one irreducible set of {noun}s gives this result "
            "(non-degeneracy)."
        )
    if candidates > 1:
        stated.append(f"The bounds of {candidates:,} candidates hold at once: pick any of them.")
    words = (event, noun, (*stated, *assumptions), tuple(doubts))
    return Risk(low, high, share, counts, scenarios, method, candidates, *words)


def independence(noun: str) -> str:
    return f"The {noun}s are independent draws from the same distribution as future ones."


def check_method(method: str) -> BoundMethod:
    if method not in METHODS:
        raise InputError(f"There is no bound method {method!r}. {suggest(method, METHODS)}")
    return cast(BoundMethod, method)


def _counts(complexity: Any, scenarios: int) -> Any:
    counts = np.asarray(complexity)
    if counts.ndim == 0:
        found = most = whole("complexity", counts.item())
    elif counts.dtype.kind not in "iuf" or not np.all((counts >= 0) & (counts == counts.round())):
        raise InputError("complexity must hold whole numbers, at least 0.")
    else:
        most = counts.max(initial=0)
    if most > scenarios:
        raise InputError(
            f"A complexity of {most:,} is more than the {counted(scenarios, 'scenario')}: "
            "it counts those of them that the decision rests on."
        )
    return counts.astype(np.int64) if counts.ndim else found


def _ends(counts: Any, scenarios: int, beta: float, method: str, lower: bool) -> tuple[Any, Any]:
    from surefoot.bounds.roots import lower_root, upper_root  # SciPy loads on first use.

    if isinstance(counts, int):
        given = (np.float64(counts), float(scenarios), beta, method)
        return float(lower_root(*given)) if lower else None, float(upper_root(*given))
    distinct, places = np.unique(counts, return_inverse=True)
    many = (distinct.astype(float), float(scenarios), beta, method)
    return lower_root(*many)[places] if lower else None, upper_root(*many)[places]


_scalar_ends = lru_cache(maxsize=4096)(_ends)
