"""How a model puts alternatives in classes."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from surefoot.core.errors import InputError, check_limit
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.statements import Example
from surefoot.preference.models.base import Model
from surefoot.proof.claims import Tests
from surefoot.proof.forms import Form
from surefoot.proof.logic import FALSE, TRUE, Formula, all_of, negation, row

MOST_CLASSES = 30
MOST_COMPARISONS = 5_000_000


class Rule:
    """A model gives each alternative a lowest and a highest class: one class, if `sides` is 1.

    `marks` has a test for each alternative, side and boundary between classes, in that order:
    whether that side lies above the boundary.
    """

    sides = 1

    def __init__(self, model: Model, classes: Names) -> None:
        self.model, self.classes = model, classes
        self.boundaries = len(classes) - 1
        self.blocks: list[int] = []
        self.spare = 0
        self.thresholds: list[Form] = []

    @property
    def marks(self) -> Tests:
        raise NotImplementedError

    def reaches(self, a: int, level: int, side: int = 0) -> Formula:
        if not 0 < level <= self.boundaries:
            return TRUE if level <= 0 else FALSE
        if self.model.table.is_outside(a):
            return self._outsider_reaches(a, level)
        return self.marks.formula((a * self.sides + side) * self.boundaries + level - 1)

    def _outsider_reaches(self, a: int, level: int) -> Formula:
        """For an alternative that was screened out, and so has no marks."""
        raise NotImplementedError

    def admits(self, a: int, low: int, high: int) -> Formula:
        """The model allows a class from `low` to `high`."""
        return all_of([self.reaches(a, low, self.sides - 1), negation(self.reaches(a, high + 1))])

    def example(self, example: Example, gap: Form) -> Formula:
        return self.admits(*example)


class Thresholds(Rule):
    """Class h is t[h - 1] <= U < t[h]. The parameters are the gaps, all positive."""

    def __init__(self, model: Model, classes: Names) -> None:
        super().__init__(model, classes)
        self.blocks = [len(classes)]
        start, (low, high) = sum(model.blocks), model.span
        self.thresholds = [
            model.unit * low + Form.run(start, start + h) * (high - low)
            for h in range(1, len(classes))
        ]

    @cached_property
    def marks(self) -> Tests:
        count = len(self.model.values)
        left, right = np.divmod(np.arange(count * self.boundaries), self.boundaries)
        return Tests.single([*self.model.values, *self.thresholds], left, count + right)

    def _outsider_reaches(self, a: int, level: int) -> Formula:
        return row(self.model.value(a) - self.thresholds[level - 1])

    def example(self, example: Example, gap: Form) -> Formula:
        a, low, high = example
        value = self.model.value(a)
        above = [row(value - limit) for limit in self.thresholds[max(low - 1, 0) : low]]
        below = [row(limit - value - gap, not gap.steps) for limit in self.thresholds[high:][:1]]
        return all_of(above + below)


class Examples(Thresholds):
    """An alternative is no lower than the examples that it reaches, nor above those that reach it.

    The examples are in order exactly where some thresholds separate them. Those serve as spare
    parameters here, so that each example is a statement of its own.
    """

    sides = 2

    def __init__(self, model: Model, classes: Names, examples: Sequence[Example]) -> None:
        super().__init__(model, classes)
        self.blocks, self.spare, self.examples = [], len(classes), examples

    @cached_property
    def marks(self) -> Tests:
        count = len(self.model.values)
        shape = count, 2, self.boundaries, len(self.examples)
        check_limit('comparisons under rule = "examples"', int(np.prod(shape)), MOST_COMPARISONS)
        values = self.model.row_values
        rows = [(self.model.table.row(a) % len(values), *ends) for a, *ends in self.examples]
        alternative, low, high = np.array(rows, np.int64).reshape(-1, 3).T
        own, side, boundary, _ = np.indices(shape, sparse=True)
        used = np.where(side, high <= boundary, low > boundary)
        tables = [own, alternative, side > 0, used]
        left, right, strict, used = (
            np.broadcast_to(each, shape).reshape(count * 2 * self.boundaries, -1) for each in tables
        )
        need = np.where(np.arange(len(used)) // self.boundaries % 2, used.sum(axis=1), 1)
        return Tests(values, left, right, strict, used, need)

    def in_order(self, example: Example, earlier: Sequence[Example], gap: Form) -> Formula:
        """The same example without thresholds, against the earlier ones."""
        value = self.model.value
        return all_of(
            row(value(better.alternative) - value(worse.alternative) - gap, not gap.steps)
            for other in [*earlier, example]
            for better, worse in ((example, other), (other, example))
            if better.low > worse.high
        )


class Profiles(Rule):
    """An alternative is in the highest class whose lower profile it outranks."""

    @cached_property
    def marks(self) -> Tests:
        count = len(self.model.table.scores)
        first, second = np.divmod(np.arange(count * self.boundaries), self.boundaries)
        return self.model.outranking(first, count + second)

    def _outsider_reaches(self, a: int, level: int) -> Formula:
        table = self.model.table
        first, second = np.array([[table.row(a)], [len(table.scores) + level - 1]])
        return self.model.outranking(first, second).formula(0)


def read_classes(classes: Sequence[object]) -> Names:
    if len(classes) < 2:
        raise InputError('classes must list two or more, worst first, such as ["poor", "good"].')
    check_limit("classes", len(classes), MOST_CLASSES)
    return Names("class", classes)
