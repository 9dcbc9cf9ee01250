"""Cross-validation of a sorting's fit, which also sets how sure its class probabilities are.

The probabilities are Platt's scaling (Advances in Large Margin Classifiers, 1999) for ordered
classes: the slope is the one that best foretells examples that a fit has not seen.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.blocks import Cell, Section, Table, Text, counted
from surefoot.core.result import frame
from surefoot.core.work import progress
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.evaluation import values_at
from surefoot.preference.inputs.statements import Example
from surefoot.preference.results import Part, frozen
from surefoot.preference.scoring.grading import SATURATED, Grading, Noise
from surefoot.proof.forms import pack

if TYPE_CHECKING:
    import pandas as pd

FOLDS, FEWEST_EXAMPLES = 5, 10
# In log-odds over the whole range of values. The prior on its logarithm fades past `USUAL_SLOPE`.
SLOPES, USUAL_SLOPE = np.geomspace(0.5, 500, 61), 8.0
# The slope lies this many posterior deviations below the mean, in its logarithm.
CAUTION = 1.0
PSEUDOCOUNT = 2
HALVINGS = 30


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Part):
    """How the fit's method does on examples that it has not seen, in five folds.

    Attributes
    ----------
    confusion : ndarray
        Counts of true class x given class, in the order of the `labels`.
    accuracy, cost : float
        The share that got their own class, and the mean cost of a case. An error costs 1 unless
        the study has `costs`.

    References
    ----------
    Stone, "Cross-validatory choice and assessment of statistical predictions", Journal of the Royal
    Statistical Society B 36 (1974).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"x": dict(enumerate(range(20))), "grade": dict(enumerate("aaaaaaaabababbbbbbbb"))}
    >>> noisy = sf.Sorting(table, {"x": "max"}, ["a", "b"], examples="grade", errors="fit")
    >>> int(noisy.fit().validation.confusion.sum())
    20
    """

    labels: tuple[str, ...]
    confusion: Ints
    costs: Floats | None

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def cost(self) -> float:
        return float((self.confusion * self._prices).sum() / self.confusion.sum())

    @property
    def _prices(self) -> Floats:
        return 1 - np.eye(len(self.labels)) if self.costs is None else self.costs

    @property
    def warnings(self) -> tuple[str, ...]:
        count = int(self.confusion.sum())
        said = f"Chances that rest on only {count} examples are rough, and none reaches 95%."
        doubt = (len(self.labels) - 1) * _floor(count, len(self.labels))
        return (said,) if doubt > 0.05 else ()

    def to_dict(self) -> dict[str, Any]:
        rows = (dict(zip(self.labels, own, strict=True)) for own in self.confusion.tolist())
        confusion = dict(zip(self.labels, rows, strict=True))
        return {
            "folds": FOLDS,
            "confusion": confusion,
            "accuracy": self.accuracy,
            "cost": self.cost,
        }

    def to_frame(self) -> "pd.DataFrame":
        """The confusion matrix, with a row for each true class."""
        return frame(self.confusion, index=list(self.labels), columns=list(self.labels))

    def headline(self) -> str:
        """The result beside that of the best one class for all."""
        count = int(self.confusion.sum())
        blind = self.confusion.sum(axis=1) @ self._prices / count
        label, start = self.labels[blind.argmin()], f"In cross-validation on {count:,} past cases,"
        if self.costs is None:
            return (
                f"{start} {self.accuracy:.0%} got their own class, against "
                f"{1 - blind.min():.0%} if all were called {label}."
            )
        return (
            f"{start} errors cost {self.cost:.3g} a case, against {blind.min():.3g} if all were "
            f"called {label}; {self.accuracy:.0%} got their own class."
        )

    def describe(self) -> list[Section]:
        rows: list[list[Cell]] = [
            [label, *own] for label, own in zip(self.labels, self.confusion.tolist(), strict=True)
        ]
        text = (
            f"The past cases were dealt into {counted(FOLDS, 'fold')}, and each fold was sorted by "
            "a model that was fitted to the others."
        )
        table = Table(["True class", *(f"Called {label}" for label in self.labels)], rows)
        return [
            Section(
                "How often it is right", "certainty", [Text(f"{self.headline()} {text}"), table]
            )
        ]


class _Fold(NamedTuple):
    """One fit's value of each example and its thresholds, and the examples that it has seen."""

    values: Floats
    thresholds: Floats
    seen: Bools


def thresholds_at(compatible: CompatibleSet, x: Floats) -> Floats:
    assert compatible.rule is not None
    return np.asarray(values_at(pack(compatible.rule.thresholds), x[None])[0])


def with_thresholds(compatible: CompatibleSet, x: Floats, thresholds: Floats) -> Floats:
    """The same model with other thresholds. One past the span leaves a gap that is negative."""
    low, high = map(float, compatible.model.span)
    own, moved = slice(sum(compatible.model.blocks), sum(compatible.space.blocks)), x.copy()
    moved[own] = np.diff(thresholds, prepend=low, append=high) / (high - low)
    return moved


def validated(
    compatible: CompatibleSet,
    x: Floats,
    solve: Callable[[CompatibleSet], Floats],
    costs: Floats | None,
    by_noise: bool,
) -> tuple[Grading, CrossValidation] | None:
    """The grading for the fit x, which `solve` made. None where the examples are too few.

    With `by_noise`, the thresholds are those of least expected cost, and not the fit's own.
    """
    assert compatible.classes is not None
    labels, (low, high) = compatible.classes.all, compatible.model.span
    examples = [s for s in compatible.statements if isinstance(s, Example) and s.low == s.high]
    levels = np.array([each.low for each in examples])
    if len({each.alternative for each in examples}) < FEWEST_EXAMPLES or not np.ptp(levels):
        return None
    forms = pack([compatible.model.value(each.alternative) for each in examples])

    def fold(point: Floats, seen: Bools) -> _Fold:
        return _Fold(values_at(forms, point[None])[0], thresholds_at(compatible, point), seen)

    def grading(own: _Fold, slope: float) -> Grading:
        noise = _noise(own.values[own.seen], levels[own.seen], len(labels), slope)
        return Grading(
            labels, noise.thresholds(costs) if by_noise else own.thresholds, noise, costs
        )

    dealt, folds = _dealt(compatible, examples), []
    with progress("Cross-validating", FOLDS) as advance:
        for number in range(FOLDS):
            held = {a for a, own in dealt.items() if own == number}
            seen = np.array([each.alternative not in held for each in examples])
            folds.append(fold(solve(_without(compatible, held)), seen))
            advance(1)
    slope = _slope(folds, levels, len(labels), float(high - low))
    confusion = np.zeros((len(labels), len(labels)), np.int64)
    for own in folds:
        np.add.at(
            confusion, (levels[~own.seen], grading(own, slope).levels(own.values[~own.seen])), 1
        )
    whole = grading(fold(x, np.ones(len(levels), bool)), slope)
    return whole, CrossValidation(labels, frozen(confusion), costs)


def _dealt(compatible: CompatibleSet, examples: list[Example]) -> dict[int, int]:
    """Each example's fold. They are dealt by class and scores, whatever the rows' order."""
    table = compatible.table
    ordered = sorted(examples, key=lambda s: (s.low, *table.valued[0, table.row(s.alternative)]))
    return {a: k % FOLDS for k, a in enumerate(dict.fromkeys(s.alternative for s in ordered))}


def _without(compatible: CompatibleSet, held: set[int]) -> CompatibleSet:
    kept = [
        (text, said)
        for text, said in zip(compatible.texts, compatible.statements, strict=True)
        if not (isinstance(said, Example) and said.alternative in held)
    ]
    return compatible.stated(*zip(*kept, strict=True))


def _floor(examples: int, classes: int) -> float:
    """The least chance of a class, by a rule of succession: a few examples rule none out."""
    return PSEUDOCOUNT / (examples + PSEUDOCOUNT * classes)


def _noise(values: Floats, levels: Ints, classes: int, slope: float) -> Noise:
    """With the midpoints at which each class is expected as often as it occurs, plus a half."""
    counts = np.bincount(levels, minlength=classes) + 0.5
    shares = counts[::-1].cumsum()[::-1][1:] / counts.sum()
    low = np.full(classes - 1, values.min() - SATURATED / slope)
    high = np.full(classes - 1, values.max() + SATURATED / slope)
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        above = 0.5 + 0.5 * np.tanh(slope * (values[:, None] - middle) / 2).mean(axis=0) < shares
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return Noise(slope, high, _floor(len(levels), classes))


def _slope(folds: list[_Fold], levels: Ints, classes: int, span: float) -> float:
    """A low estimate, given the examples that were held out: few of them can flatter a fit."""
    evidence = -np.log1p(SLOPES / USUAL_SLOPE)
    for k, slope in enumerate(SLOPES / span):
        for values, _, seen in folds:
            chances = _noise(values[seen], levels[seen], classes, slope).chances(values[~seen])
            evidence[k] += np.log(chances[np.arange(len(chances)), levels[~seen]] + 1e-12).sum()
    weights, logs = np.exp(evidence - evidence.max()), np.log(SLOPES / span)
    mean = np.average(logs, weights=weights)
    return float(np.exp(mean - CAUTION * np.sqrt(np.average((logs - mean) ** 2, weights=weights))))
