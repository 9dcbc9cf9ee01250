"""Everything that stays fixed while subsets of the scenarios are solved."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import InputError
from surefoot.scenario.forms import Blocks, Shared, is_polyhedral
from surefoot.scenario.gauge import Gauge, largest, take_gauge
from surefoot.scenario.model import Model
from surefoot.scenario.recourse import HOPELESS, Recourse
from surefoot.scenario.scaling import Scaling, fit_scaling
from surefoot.scenario.source import evenly
from surefoot.scenario.survey import Survey

_BATCH_ENTRIES = 2_000_000
_MOST_FOLDED = 1_000  # Folding works with dense square matrices of the decision's size.


class Compiled:
    """A model's conic form. Making it takes milliseconds, and a sweep often gets by without."""

    def __init__(self, model: Model, survey: Survey) -> None:
        self._model, self._ranges = model, (survey.least, survey.most)

    @cached_property
    def shared(self) -> Shared:
        return Shared(self._model)

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self._model, *self._ranges)


@dataclass(frozen=True, eq=False)
class Setting:
    """A compiled model with its price of violation (None: robust) and some `typical` scenarios."""

    model: Model
    compiled: Compiled
    scaling: Scaling
    typical: Floats
    polyhedral: bool
    price: float | None

    @classmethod
    def compile(cls, model: Model, survey: Survey, price: float | None) -> "Setting":
        compiled = Compiled(model, survey)
        shared, blocks = compiled.shared, compiled.blocks
        typical = survey.sample.rows[evenly(len(survey.sample), 32)]
        forms = blocks.forms(typical)
        polyhedral = is_polyhedral([shared.form, *forms])
        whole = _whole_columns(model, shared)
        if len(whole) and (not polyhedral or shared.quadratic is not None):
            raise InputError(
                "Integer variables need a linear objective and linear constraints (abs and max "
                "are fine). Drop the curved terms, or certify another solver with pick_to_learn."
            )
        scaling = fit_scaling(shared, forms, whole, price is not None)
        return cls(model, compiled, scaling, typical, polyhedral, price)

    def rescaled(
        self, origin: Floats | None = None, seen: Floats | None = None, wary: bool = True
    ) -> "Setting":
        whole, forms = _whole_columns(self.model, self.shared), self.blocks.forms(self.typical)
        if origin is not None:
            origin[whole] = origin[whole].round()
        scaling = fit_scaling(self.shared, forms, whole, self.price is not None, origin, seen, wary)
        return replace(self, scaling=scaling)

    def steps(self, x: Floats) -> Floats:
        """How many sizes each entry of x is from home."""
        return np.abs(x - self.scaling.origin[: len(x)]) / self.scaling.size[: len(x)]

    def priced(self, price: float | None) -> "Setting":
        return replace(self, price=price)

    def weighted(self, weight: float) -> "Setting":
        """For a sample in which each scenario stands for `weight` of them."""
        return self if self.price is None else self.priced(self.price * weight)

    @property
    def shared(self) -> Shared:
        return self.compiled.shared

    @property
    def blocks(self) -> Blocks:
        return self.compiled.blocks

    @property
    def size(self) -> int:
        return self.model.layout.size

    @property
    def integer(self) -> bool:
        return bool(len(self.model.layout.integer) + len(self.model.recourse.integer))

    @property
    def foldable(self) -> bool:
        """Whether violated scenarios can be replaced by their tangents."""
        measure = self.model.measure
        smooth = measure is not None and measure.differentiable and self.blocks.convex
        return smooth and self.price is not None and not self.integer and self.size <= _MOST_FOLDED

    @property
    def batch(self) -> int:
        """How many scenarios are worth adding to a working set at a time."""
        height = sum(each.size for each in self.model.margins)
        return max(8, min(3 * self.size, _BATCH_ENTRIES // self.size) // height)

    @cached_property
    def recourse(self) -> Recourse:
        return Recourse(self.model, self.blocks, self.scaling)

    def margins(self, x: Floats, rows: Floats) -> Floats:
        """Scenarios by rows of the uncertain constraints; positive entries are violated."""
        if self.model.measure is None:
            return self.recourse.margins(x, rows, "relative")[:, None]
        return self.model.measure.values(x, rows)

    def excess(self, x: Floats, rows: Floats) -> Floats:
        """Each scenario's violation in the user's units; not positive where there is none."""
        if self.model.measure is None:
            return self.recourse.margins(x, rows, "stated")
        return largest(self.margins(x, rows))

    def total_violation(self, x: Floats, rows: Floats) -> float:
        return float(self.excess(x, rows).clip(0).sum())

    def slopes(self, x: Floats, rows: Floats) -> Floats:
        """A subgradient of each scenario's excess, where the setting is `foldable`."""
        assert self.model.measure is not None
        return self.model.measure.slopes(x, rows)

    def penalty_slope(self, x: Floats, rows: Floats, shares: Floats | float = 1.0) -> Floats:
        """The slope of the penalty, if each scenario pays that share of the price."""
        assert self.model.measure is not None and self.price is not None
        return self.price * self.model.measure.total_slope(x, rows, shares)

    def gauge(self, x: Floats, met: Floats | None = None) -> Gauge:
        """`met` are scenarios that the solver was told to satisfy at x."""
        rows = self.typical if met is None else np.concatenate([self.typical, met])
        accuracy = 1e-11 if self.polyhedral else 1e-7
        floor = (1e-9 if self.polyhedral else 1e-7) if self.model.measure is None else 0.0
        origin, size = self.scaling.origin[: self.size], self.scaling.size[: self.size]

        def margins(point: Floats) -> Floats:
            found = self.margins(point, rows)
            return np.where(found < HOPELESS, found, np.inf) if floor else found

        return take_gauge(margins, len(self.typical), x, origin, size, accuracy, floor)


def _whole_columns(model: Model, shared: Shared) -> Ints:
    return np.concatenate([model.layout.integer, len(shared.cost) + model.recourse.integer])
