"""Everything that stays fixed while subsets of the scenarios are solved."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import InputError
from surefoot.scenario.canon.basis import Basis
from surefoot.scenario.canon.conic_blocks import Blocks, Shared, is_polyhedral, tangent_form
from surefoot.scenario.canon.model import Model
from surefoot.scenario.canon.pieces import Pieces, RowSample
from surefoot.scenario.canon.problem_data import Form, alike
from surefoot.scenario.data.first_pass import TYPICAL, FirstPass
from surefoot.scenario.data.source import evenly
from surefoot.scenario.data.spread import largest
from surefoot.scenario.gate.screen import Screen
from surefoot.scenario.gate.tolerance import Tolerance, measure_tolerance
from surefoot.scenario.numerics.centring import centred_scaling
from surefoot.scenario.numerics.equilibrate import Scaling, fit_scaling, levelled
from surefoot.scenario.numerics.whitening import MOST_COLUMNS, find_basis, rebased
from surefoot.scenario.solve.second_stage import Recourse
from surefoot.solvers import tolerances as solver

_LEAST_COPIES = 3  # Of a wide program's sampled rows, to tell columns apart on.
_BATCH_ENTRIES = 2_000_000
_MOST_AGGREGATED = 1_000  # Aggregation works with dense square matrices of the decision's size.


class ConicData:
    """A model's conic form. Making it takes milliseconds, and a sweep often gets by without."""

    def __init__(self, model: Model, least: Floats, most: Floats) -> None:
        self._model, self.ranges = model, (least, most)
        self._sample: RowSample | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return ConicData, (self._model, *self.ranges)

    @cached_property
    def shared(self) -> Shared:
        return Shared.of(self._model)

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self._model, *self.ranges)

    def sample(self, typical: Floats) -> RowSample:
        assert self._model.pieces is not None
        size = self._model.layout.size
        self._sample = self._sample or RowSample(self._model.pieces.tape, size, typical)
        return self._sample


@dataclass(frozen=True, eq=False)
class CompiledProblem:
    """A compiled model with its penalty on violation (None: robust) and some `typical` scenarios.

    `compiled` and `sampled`, the form of some scenarios, are in the user's variables. All else is
    in the model's basis. `provisional` units give way if the solution shows better ones, and
    `backoff` keeps the solver that far inside the cones. With a `tangent_point`, the solver sees
    each scenario's tangents there in place of its cones. A `fractional` problem is the linear
    relaxation of an integer one. A `wide` one has so many affine rows in a scenario that the solver
    gets single ones, and `sampled` has only a `sample` of them.
    """

    model: Model
    compiled: ConicData
    scaling: Scaling
    typical: Floats
    sampled: Form
    polyhedral: bool
    rho: float | None
    provisional: bool = True
    backoff: float = 0.0
    tangent_point: Floats | None = None
    fractional: bool = False
    wide: bool = False

    @classmethod
    def compile(
        cls,
        model: Model,
        first_pass: FirstPass,
        rho: float | None,
        any_solver: bool = False,
        whole: bool = False,
    ) -> "CompiledProblem":
        """With `any_solver`, the decision's integers may go with curved terms.

        A caller that takes `whole` scenarios from `forms` gets no wide program.
        """
        compiled, typical = (
            ConicData(model, first_pass.least, first_pass.most),
            first_pass.typical(),
        )
        shared = compiled.shared
        # Relaxed programs are grouped by their multipliers, which integer ones do not have.
        whole = whole or (rho is not None and len(model.integers) > 0)
        if wide := not whole and _is_wide(model, shared):
            forms = [compiled.sample(typical).form(typical)]
        else:
            # Columns can be told apart only on more rows than there are columns.
            count = 2 * min(model.size, MOST_COLUMNS) // model.width * compiled.blocks.quick
            forms = compiled.blocks.forms(first_pass.typical(max(TYPICAL, count)))
        polyhedral, sampled = is_polyhedral([shared.form, *forms]), alike(forms)
        integers = _integer_columns(model, shared)
        curved = not polyhedral or shared.quadratic is not None
        if curved and len(model.recourse.integer if any_solver else integers):
            raise InputError(
                "Integer variables need a linear objective and linear constraints (abs and max "
                "are fine). Drop the curved terms. Or, unless those are recourse variables, name "
                'a solver that takes them, such as solver="SCIP" (pip install pyscipopt).'
            )
        rank = (np.isfinite(shared.lower) | np.isfinite(shared.upper))[: model.size].astype(
            np.int64
        )
        rank[model.layout.integer] = 2
        form = sampled
        copies = (
            2 * min(model.size, MOST_COLUMNS) // len(sampled.cones) + _LEAST_COPIES
            if wide
            else None
        )
        few = replace(sampled, values=sampled.values[:copies], limits=sampled.limits[:copies])
        if basis := find_basis(few, shared.form, model.layout.size, rank, polyhedral):
            model, shared = model.in_basis(basis), _rebased_shared(shared, basis)
            (form,) = rebased([sampled], basis)
        scaling = fit_scaling(shared, form, integers, rho is not None)
        scaling = levelled(scaling, form) if wide and not len(integers) else scaling
        return cls(model, compiled, scaling, typical, sampled, polyhedral, rho, wide=wide)

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledProblem, tuple(getattr(self, each.name) for each in fields(self))

    def steps(self, x: Floats) -> Floats:
        """How many sizes each entry of x is from the origin."""
        return np.abs(x - self.scaling.origin[: len(x)]) / self.scaling.size[: len(x)]

    def with_rho(self, rho: float | None) -> "CompiledProblem":
        return self if rho == self.rho else replace(self, rho=rho)

    def relaxation(self) -> "CompiledProblem":
        """Of an integer program, in the same units."""
        wide = _is_wide(self.model, self.shared)
        return replace(self, fractional=True, provisional=False, wide=wide)

    def centred(self) -> "CompiledProblem | None":
        """In units about the large offsets in its limits, if it has any."""
        scaling = centred_scaling(
            self.shared, self.typical_form, self.integers, self.rho is not None
        )
        return None if scaling is None else replace(self, scaling=scaling)

    def weighted(self, weight: float) -> "CompiledProblem":
        """For a sample in which each scenario stands for `weight` of them."""
        return self if self.rho is None else self.with_rho(self.rho * weight)

    @cached_property
    def shared(self) -> Shared:
        basis, shared = self.model.basis, self.compiled.shared
        return shared if basis is None else _rebased_shared(shared, basis)

    def forms(self, rows: Floats) -> list[Form]:
        if self.tangent_point is not None and self.model.measure is not None and len(rows):
            return [tangent_form(self.model.measure, self.tangent_point, rows)]
        return self._in_basis(self.compiled.blocks.forms(rows))

    @cached_property
    def typical_form(self) -> Form:
        return self._in_basis([self.sampled])[0]

    @property
    def pieces(self) -> Pieces:
        assert self.model.pieces is not None
        return self.model.pieces

    @property
    def screens(self) -> bool:
        """Whether a scenario has so many more rows than numbers that slopes beat the tape."""
        return self.wide and 3 * self.typical.shape[1] < self.model.width

    @property
    def sample(self) -> RowSample:
        return self.compiled.sample(self.typical)

    def sampled_form(self, rows: Floats) -> Form:
        """Like `typical_form`, for other scenarios of a wide program."""
        return self._in_basis([self.sample.form(rows)])[0]

    @property
    def size(self) -> int:
        return self.model.layout.size

    @property
    def integer(self) -> bool:
        return bool(len(self.model.integers)) and not self.fractional

    @property
    def integers(self) -> Ints:
        """The integer columns, among the shared ones and then a block's own."""
        return _integer_columns(self.model, self.shared)

    @property
    def linear(self) -> bool:
        """Whether the simplex method solves it."""
        return self.polyhedral and self.model.linear_cost

    @property
    def smooth(self) -> bool:
        """Whether scenarios have tangents, which lie below them."""
        measure = self.model.measure
        convex = self.model.convex or self.compiled.blocks.convex
        sloped = measure is not None and measure.differentiable and convex
        return sloped and not self.integer and self.size <= _MOST_AGGREGATED

    @property
    def aggregable(self) -> bool:
        """Whether violated scenarios can be replaced by their tangents."""
        return self.smooth and self.rho is not None and self.tangent_point is None and not self.wide

    @property
    def batch(self) -> int:
        """How many scenarios are worth adding to a working set at a time."""
        return max(8, min(3 * self.size, _BATCH_ENTRIES // self.size) // self.model.width)

    @cached_property
    def recourse(self) -> Recourse:
        return Recourse(self.model, self.forms, self.scaling)

    def second_stage(self, x: Floats, rows: Floats, violation: str) -> Floats:
        return self.recourse.solve(x, rows, violation)

    def stated(self, x: Floats) -> Floats:
        """The decision x in the user's variables."""
        if (basis := self.model.basis) is None:
            return x
        shared = self.compiled.shared
        return self.model.stated.tightened((basis.matrix @ x).clip(shared.lower, shared.upper))

    def margins(self, x: Floats, rows: Floats) -> Floats:
        """Scenarios by rows of the uncertain constraints; positive entries are violated."""
        if self.model.measure is None:
            return self.recourse.solve(x, rows, "relative")[:, -1:]
        return self.model.measure.values(x, rows)

    def scores(self, x: Floats, rows: Floats, tolerance: Tolerance) -> Floats:
        """Each scenario's worst row, in tolerances. They rank scenarios, and clear none."""
        if self.screens:
            return Screen(self.pieces, rows).at(x).scores(tolerance)
        return tolerance.scores(self.margins(x, rows))

    def excess(self, x: Floats, rows: Floats) -> Floats:
        """Each scenario's violation in the user's units; not positive where there is none."""
        if self.model.measure is None:
            return self.recourse.solve(x, rows, "stated")[:, -1]
        return largest(self.margins(x, rows))

    def total_violation(self, x: Floats, rows: Floats) -> float:
        return float(self.excess(x, rows).clip(0).sum())

    def subgradients(self, x: Floats, rows: Floats) -> Floats:
        """A subgradient of each scenario's excess, where the problem is `aggregable`."""
        assert self.model.measure is not None
        return self.model.measure.subgradients(x, rows)

    def penalty_subgradient(self, x: Floats, rows: Floats, shares: Floats | float = 1.0) -> Floats:
        """The subgradient of the penalty, if each scenario pays that share of the penalty."""
        assert self.model.measure is not None and self.rho is not None
        return self.rho * self.model.measure.total_subgradient(x, rows, shares)

    def reference(self, holding: Floats | None) -> Floats:
        """The scenarios that set the tolerance: typical ones, and some on the boundary."""
        if holding is None:
            return self.typical
        return np.concatenate([self.typical, holding[evenly(len(holding), TYPICAL)]])

    def tolerance(
        self, x: Floats, holding: Floats | None = None, finest: bool = False
    ) -> Tolerance:
        """For `margins` at x. With recourse, those are in the solver's units."""
        if (measure := self.model.stated.measure) is None:
            floor = np.full(
                1, solver.LINEAR_NEGLIGIBLE if self.polyhedral else solver.CONE_NEGLIGIBLE
            )
            return Tolerance(floor, floor, np.ones(1))
        point = x if self.model.basis is None else self.model.basis.matrix @ x
        return measure_tolerance(measure, point, self.reference(holding), self.polyhedral or finest)

    def _in_basis(self, forms: list[Form]) -> list[Form]:
        return forms if self.model.basis is None else rebased(forms, self.model.basis)


def _is_wide(model: Model, shared: Shared) -> bool:
    return model.pieces is not None and is_polyhedral([shared.form])


def _integer_columns(model: Model, shared: Shared) -> Ints:
    return np.concatenate([model.layout.integer, len(shared.cost) + model.recourse.integer])


def _rebased_shared(shared: Shared, basis: Basis) -> Shared:
    integers = basis.padded(shared.form.own)
    quadratic = (
        None if shared.quadratic is None else (integers.T @ shared.quadratic @ integers).tocsr()
    )
    return Shared(
        rebased([shared.form], basis)[0], shared.cost @ integers, shared.offset, quadratic
    )
