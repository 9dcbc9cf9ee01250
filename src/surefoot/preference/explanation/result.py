"""The answer to a "why"."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from surefoot.core.blocks import Block, Section
from surefoot.preference.explanation.figures import Difference
from surefoot.preference.fitting.value_function import ValueFunction
from surefoot.preference.results import Part


@dataclass(frozen=True)
class Rival:
    """Another alternative beside the one that was asked about.

    `proved` says that this one is never behind the rival, and `chance` how often it is not.
    """

    name: str
    proved: bool
    chance: float | None
    differences: tuple[Difference, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Part):
    """Why a claim is necessary, or a compatible model in which it fails; and the figures.

    Attributes
    ----------
    necessary, possible : bool
        Whether the `claim` holds in every compatible model, and in some.
    statements : tuple of str
        Those that force a necessary claim; `fewest` says that no shorter list would.
    counterexample : ValueFunction or None
        For any other claim, a model that refutes it.
    never : bool
        Whether no model has the claim hold or, for a pair, has the first strictly ahead.
    against : tuple of str
        The fewest statements that make it so.
    differences : tuple of Difference
        For a pair, each criterion on which they differ, with the table's figures.
    rivals : tuple of Rival
        For "why is A first?", the nearest others.
    fitted : bool or None
        Where a fit stands in for proofs: whether the claim holds in it. Nothing is then
        `necessary` or `possible`.
    reasons, improvements : tuple of dict
        There, for one alternative, as in `Scored`.

    References
    ----------
    Kadziński, Corrente, Greco and Słowiński, "Preferential reducts and constructs in robust
    multiple criteria ranking and sorting", OR Spectrum 36 (2014).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> reason = cars.why("B", "C")
    >>> reason.necessary, reason.possible, reason.differences[0].by
    (False, True, 2.0)
    """

    claim: str
    necessary: bool
    possible: bool
    question: str
    _blocks: Sequence[Block] = ()
    statements: tuple[str, ...] = ()
    fewest: bool = True
    counterexample: ValueFunction | None = None
    never: bool = False
    against: tuple[str, ...] = ()
    differences: tuple[Difference, ...] = ()
    rivals: tuple[Rival, ...] = ()
    fitted: bool | None = None
    reasons: tuple[dict[str, Any], ...] = ()
    improvements: tuple[dict[str, Any], ...] = ()

    def to_dict(self) -> dict[str, Any]:
        keys = "claim", "necessary", "possible", "fewest", "never", "fitted"
        lists = "statements", "against", "reasons", "improvements"
        return {
            **{key: getattr(self, key) for key in keys},
            **{key: list(getattr(self, key)) for key in lists},
            "counterexample": self.counterexample and self.counterexample.contents(),
            "differences": list(map(asdict, self.differences)),
            "rivals": [
                vars(each) | {"differences": list(map(asdict, each.differences))}
                for each in self.rivals
            ],
        }

    def describe(self) -> list[Section]:
        return [Section(self.question, "recommendation", self._blocks)]
