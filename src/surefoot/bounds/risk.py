"""The certificate: bounds on the chance of violation, from the complexity of a decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from surefoot.bounds.levels import bound_words, confidence_words, percent, resolve_beta, whole
from surefoot.core.blocks import Block, Bullets, Section, Table, Text, counted
from surefoot.core.errors import InputError, suggest
from surefoot.core.result import Result, frame

if TYPE_CHECKING:
    import pandas as pd

METHODS = ("interval", "interval-4n", "upper")
VIOLATION = "a new scenario violates the decision"


@dataclass(frozen=True, eq=False, repr=False)
class Risk(Result):
    """P{lower <= risk <= upper} >= 1 - beta, over the draw of the scenarios.

    `lower` is None where no lower bound holds. `complexity`, `lower` and `upper` are arrays where
    an array of complexities was given. Among several `candidates`, `beta` is this one's share.
    """

    lower: Any
    upper: Any
    beta: float
    complexity: Any
    scenarios: int
    method: str
    candidates: int = 1
    event: str = VIOLATION
    noun: str = "scenario"
    assumptions: tuple[str, ...] = ()

    @property
    def confidence(self) -> float:
        """The chance that the bounds of all the candidates hold at once."""
        return 1 - self.beta * self.candidates

    def sentence(self) -> str:
        return bound_words(self.event, self.lower, self.upper, self.beta * self.candidates)

    def to_dict(self) -> dict[str, Any]:
        numbers = ("lower", "upper", "beta", "complexity", "scenarios", "method", "candidates")
        plain = {name: np.asarray(getattr(self, name)).tolist() for name in numbers}
        return {**plain, "assumptions": list(self.assumptions)}

    def to_frame(self) -> "pd.DataFrame":
        lower = np.nan if self.lower is None else np.ravel(self.lower)
        columns = {"complexity": np.ravel(self.complexity), "lower": lower}
        return frame({**columns, "upper": np.ravel(self.upper)}).set_index("complexity")

    def describe(self) -> list[Section]:
        total = counted(self.scenarios, self.noun)
        blocks: list[Block]
        if np.ndim(self.complexity):
            blocks = [Text(f"From {total}, with {confidence_words(self.beta)}:"), self._table()]
        else:
            basis = f"The result rests on {self.complexity:,} of the {total} (its complexity)."
            blocks = [Text(f"{self.sentence()} {basis}")]
        return [
            Section("Chance of violation", "certainty", blocks),
            Section("What the bound assumes", "assumptions", [Bullets(self.assumptions)]),
        ]

    def _table(self) -> Table:
        upper = np.ravel(self.upper)
        lower = np.zeros_like(upper) if self.lower is None else np.ravel(self.lower)
        rows = zip(np.ravel(self.complexity).tolist(), lower, upper, strict=True)
        return Table(
            ["Complexity", "At least", "At most"],
            [(k, percent(low, up=False), percent(high)) for k, low, high in rows],
        )


def risk_bounds(
    complexity: ArrayLike,
    scenarios: int,
    beta: float | None = None,
    *,
    confidence: float | None = None,
    method: str = "interval",
) -> Risk:
    """Bound the risk of a decision that rests on `complexity` of `scenarios` independent draws.

    `method` is "interval", "interval-4n" (Garatti and Campi 2022) or "upper" (Garatti and Campi
    2025), which spends all of beta on the upper bound. Both ends are rounded outwards.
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
) -> Risk:
    """The bounds of one decision among `candidates`, with the words that go with them.

    Ask for `lower` only where the support set is unique with probability one.
    """
    check_method(method)
    scenarios = whole("scenarios", scenarios, 1)
    candidates = whole("candidates", candidates, 1)
    counts = _counts(complexity, scenarios)
    share, lower = beta / candidates, lower and method != "upper"
    ends = _scalar_ends if isinstance(counts, int) else _ends
    low, high = ends(counts, scenarios, share, method, lower)
    stated = [f"The {noun}s are independent draws from the same distribution as future ones."]
    if lower:
        stated.append(
            f"For the lower bound only: just one irreducible set of {noun}s gives this result "
            "(non-degeneracy)."
        )
    if candidates > 1:
        stated.append(f"The bounds of {candidates:,} candidates hold at once: pick any of them.")
    words = (event, noun, (*stated, *assumptions))
    return Risk(low, high, share, counts, scenarios, method, candidates, *words)


def check_method(method: str) -> None:
    if method not in METHODS:
        raise InputError(f"There is no bound method {method!r}. {suggest(method, METHODS)}")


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
