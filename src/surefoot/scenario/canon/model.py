"""A scenario program once it is known which parameters are data and which are constants."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.binary_operators import DivExpression
from cvxpy.constraints import Equality, Zero

from surefoot.core.arrays import Bools, Floats
from surefoot.core.errors import InputError
from surefoot.scenario.canon import splitting
from surefoot.scenario.canon.basis import Basis
from surefoot.scenario.canon.inputs import Input, Signs, signs_of, uncached
from surefoot.scenario.canon.pieces import Pieces
from surefoot.scenario.canon.rewrite import (
    margins,
    nodes,
    quoted,
    real_form,
    residuals,
    rewritten,
    selection,
    standard_form,
    with_constants,
)
from surefoot.scenario.canon.statement import Statement
from surefoot.scenario.canon.tapes.tape import Tape, may_touch_zero
from surefoot.scenario.canon.variables import Layout, own_constraints
from surefoot.scenario.data.source import Field

NO_DATA = np.zeros((1, 0))


class Model:
    """The parts of the program, sorted by what they depend on.

    `cost` is minimised under the `shared` constraints. Each scenario adds `margins`, which are at
    most its violation, and `hard` constraints on its own recourse variables. A data expression is
    a largest subexpression of the data alone. An epigraph variable stands for a curved
    subexpression of the decision alone, so that scenarios need not repeat it.

    With a `basis`, the tapes take the decision in it, and `stated` is the model without. `certain`
    holds the user's certain constraints and those of the variables' attributes, or a part of them.
    The constants with `signs` are inputs: `with_constants` changes them without compiling again.
    """

    def __init__(
        self,
        statement: Statement,
        fields: Sequence[Field],
        constants: Mapping[int, Any],
        basis: Basis | None = None,
        stated: "Model | None" = None,
        certain: Sequence[Any] | None = None,
        signs: Signs | None = None,
    ) -> None:
        self.basis, self._stated, self._signs = basis, stated, signs or {}
        self.statement, self.fields, self.constants = statement, fields, constants
        self.templates: dict[Any, Any] = {}  # What is compiled once for all values of the inputs.
        inputs = (e for e in statement.leaves("parameters") if e.id in self._signs)
        constants = {**constants, **{e.id: Input(e, self._signs[e.id]) for e in inputs}}
        self._local = {each.id for each in statement.recourse}
        everyone = sorted(statement.leaves("variables"), key=lambda each: each.id)
        self.decided = [each for each in everyone if each.id not in self._local]
        self.maximises = isinstance(statement.objective, cp.Maximize)
        objective = real_form(*with_constants(statement.objective.args, constants))[0]
        self.cost = -objective if self.maximises else objective
        self.local = list(statement.recourse)
        self._selectors: list[Any] = []
        self.hard: list[Any] = []
        self.shared: list[Any] = []
        self.origins: dict[int, Any] = {}
        attributes = (rule for each in everyone for rule in own_constraints(each))
        self.certain = [*statement.certain, *attributes] if certain is None else certain
        self._sort(self.certain, constants)
        self._check_shared()
        uncertain = with_constants(statement.uncertain, constants)
        self._uncertain_parts = [standard_form(each) for each in uncertain]
        self.uncertain = [part for parts in self._uncertain_parts for part in parts]
        self.convex = all(each.is_dcp() for each in (*self.uncertain, *self.hard))
        pairs = [(margin, each) for each in self.uncertain for margin in margins(each)]
        self.margins, self.margin_origins = [m for m, _ in pairs], [each for _, each in pairs]
        if not self.margins:
            raise InputError(
                "The uncertain constraints are empty, so the scenarios decide nothing."
            )
        epigraphs = self._add_epigraph_variables() if self.convex else []
        self._split()
        self.variables = [*self.decided, *self._selectors, *(variable for variable, _ in epigraphs)]
        self.layout, self.recourse = Layout(self.variables), Layout(self.local)
        self.size = sum(self.layout.slots[e.id].size for e in (*self.decided, *self._selectors))
        self._meanings = [meaning for _, meaning in epigraphs]
        found = nodes([*self.margins, *self.hard], is_data_expression)
        self.data_expressions = [node for node in found if is_data_expression(node)]
        self.has_nonlinear_data = not self.convex or any(
            isinstance(node, DivExpression) or (node.args and not node.is_atom_affine())
            for node in nodes(self.data_expressions)
        )
        self.integers = np.append(self.layout.integer, self.layout.size + self.recourse.integer)
        self.width = sum(each.size for each in self.margins)
        self.linear_cost = bool(self.cost.is_pwl())
        self.piecewise = all(each.is_pwl() for each in self.margins)
        self.affine = all(each.is_affine() for each in self.margins)
        self.flat = self.affine and self.width == 1

    def __reduce__(self) -> tuple[Any, ...]:
        """Tapes do not pickle, and are quickly made again."""
        made_of = (self.statement, self.fields, self.constants, self.basis, self._stated)
        return Model, (*made_of, None, self._signs)

    @property
    def stated(self) -> "Model":
        return self._stated or self

    def in_basis(self, basis: Basis | None) -> "Model":
        if basis is None:
            return self
        return Model(self.statement, self.fields, self.constants, basis, self, None, self._signs)

    def with_constants(self, fields: Sequence[Field], constants: Mapping[int, Floats]) -> "Model":
        """The stated model for other constants, and for other data in the same parameters."""
        changed = {k for k, value in constants.items() if (value != self.constants[k]).any()}
        if all(np.isfinite(constants[key]).all() for key in changed):
            signs = signs_of([self.constants, constants], changed | {*self._signs}, self._signs)
            if signs == self._signs:
                return self._with_inputs(fields, constants)
            # Convexity, or an atom, may rest on more than the sign of a constant.
            with suppress(ValueError):
                if (model := Model(self.statement, fields, constants, signs=signs)).convex:
                    return model
        return Model(self.statement, fields, constants)

    def _with_inputs(self, fields: Sequence[Field], constants: Mapping[int, Floats]) -> "Model":
        model = uncached(self)
        model.fields, model.constants = fields, constants
        return model

    def kept_tape(self, key: Any, parts: Sequence[Any], guarded: bool = True) -> Tape:
        """The tape of those `parts`, compiled once for all values of the inputs."""
        if ("tape", key) not in self.templates:
            self.templates["tape", key] = self.tape(parts, guarded)
        kept: Tape = self.templates["tape", key]
        return kept.with_inputs(self.constants)

    @cached_property
    def measure(self) -> Tape | None:
        """The margins, unless they hold recourse variables."""
        return None if self._local else self.kept_tape("margins", self.margins)

    @cached_property
    def pieces(self) -> Pieces | None:
        """The entries of the margins, if they are affine and many, and hold no recourse."""
        if not self.affine or self.width < splitting.WIDE or (tape := self.measure) is None:
            return None
        pieces = Pieces(self.margins, tape, self.kept_tape, self.layout.size)
        return pieces if tape.differentiable else None

    @cached_property
    def margin_groups(self) -> list[str]:
        """The name of the group of each entry of the margins."""
        names = self.statement.groups or [""] * len(self._uncertain_parts)
        pairs = zip(names, self._uncertain_parts, strict=True)
        named = {id(part): name for name, parts in pairs for part in parts}
        origins = zip(self.margins, self.margin_origins, strict=True)
        return [named[id(origin)] for margin, origin in origins for _ in range(margin.size)]

    @cached_property
    def common_parts(self) -> list[tuple[Any, Any]]:
        """The cost, and then each shared constraint's residuals, each with what it comes from."""
        parts = [(self.cost, self.statement.objective)]
        for each in self.shared:
            parts += [(part, each) for part in residuals(each)[: 1 if is_equality(each) else None]]
        return parts

    @cached_property
    def common(self) -> Tape:
        """The `common_parts`. Those after the cost are at most 0, or `equal` to it."""
        return self.kept_tape("common", [part for part, _ in self.common_parts])

    @cached_property
    def curved_common(self) -> Tape:
        """Those of the `common_parts` that are not affine."""
        curved = [part for part, _ in self.common_parts if not part.is_affine()]
        return self.kept_tape("curved", curved)

    @cached_property
    def equal(self) -> Bools:
        parts = self.common_parts
        return np.repeat([is_equality(each) for _, each in parts], [part.size for part, _ in parts])

    def common_origin(self, entry: int) -> Any:
        """The user's constraint behind an entry of `common`."""
        ends = np.cumsum([part.size for part, _ in self.common_parts])
        constraint = self.common_parts[np.searchsorted(ends, entry, "right")][1]
        return self.origins.get(id(constraint), constraint)

    @cached_property
    def checks(self) -> Tape:
        """All that is at most 0 in a scenario: first the margins, last the edges of domains."""
        parts = [*self.margins, *(part for each in self.hard for part in residuals(each))]
        edges = [-node.args[0] for node in nodes(parts) if may_touch_zero(node)]
        if self.measure is not None and not edges:
            return self.measure
        return self.kept_tape("checks", [*parts, *edges])

    @property
    def has_domain_constraints(self) -> bool:
        """Whether a scenario can hold the decision while its margins still have room."""
        if self.measure is None:
            return any(each.parameters() for each in self.hard) or not self.piecewise
        return self.measure.has_domain

    @cached_property
    def norm_weights(self) -> Floats:
        """The weight of each entry's square in the norm that breaks ties."""
        return self.layout.counts() * (np.arange(self.layout.size) < self.size)

    def norm_gradient(self, x: Floats) -> Floats:
        """Of half the squared norm, which is in the user's variables."""
        if self.basis is None:
            return self.norm_weights * x
        return np.asarray(self.norm_weights * (self.basis.matrix @ x) @ self.basis.matrix)

    def tape(self, expressions: Sequence[Any], guarded: bool = False) -> Tape:
        """Its points are decisions, followed by a scenario's recourse values if it needs them."""
        places = {key: slot.places for key, slot in self.layout.slots.items()}
        if self.basis is not None:
            flat = cp.Variable(self.layout.size)
            expressions = self.basis.substituted(expressions, places, flat)
            places[flat.id] = np.arange(self.layout.size)
        if self.local and any(map(self._is_local, expressions)):
            for key, slot in self.recourse.slots.items():
                places[key] = np.where(slot.places < 0, -1, slot.places + self.layout.size)
        data = {field.id: field.places for field in self.fields}
        return Tape(expressions, places, data, guarded, self.constants)

    def value(self, expression: Any, x: Floats) -> Floats:
        """An expression of the decision alone."""
        return self.tape([expression]).values(x, NO_DATA).reshape(expression.shape)

    @cached_property
    def _cost(self) -> Tape:
        return self.kept_tape("cost", [self.cost], guarded=False)

    def cost_at(self, x: Floats) -> float:
        return float(self._cost.values(x, NO_DATA)[0, 0])

    @cached_property
    def _epigraphs(self) -> Tape:
        return self.kept_tape("epigraphs", self._meanings, guarded=False)

    def tightened(self, x: Floats) -> Floats:
        """`x` with each epigraph variable at the value of what it stands for."""
        if not self._meanings:
            return x
        exact = self._epigraphs.values(x, NO_DATA)[0]
        return np.append(x[: self.size], np.where(np.isfinite(exact), exact, x[self.size :]))

    @cached_property
    def _data_tape(self) -> Tape:
        return self.kept_tape("data", self.data_expressions, guarded=False)

    def data_values(self, rows: Floats) -> Floats:
        return self._data_tape.values(np.zeros(0), rows)

    def data_name(self, entry: int) -> str:
        ends = np.cumsum([each.size for each in self.data_expressions])
        return quoted(self.data_expressions[np.searchsorted(ends, entry, "right")])

    def _sort(self, certain: Sequence[Any], constants: Mapping[int, Any]) -> None:
        """Into `hard` and `shared`. `origins` leads back, by id, to what the user wrote."""
        for stated, known in zip(certain, with_constants(certain, constants), strict=True):
            parts, local = standard_form(known), self._is_local(known)
            if parts and isinstance(known, cp.FiniteSet):
                selector, parts = selection(known)
                (self.local if local else self._selectors).append(selector)
            (self.hard if local else self.shared).extend(parts)
            self.origins |= {id(part): stated for part in parts}

    def _split(self) -> None:
        """`margin_entries` says which entry of its origin each entry of a margin belongs to."""
        parts = (splitting.whole if self._local else splitting.split)(self.margins)
        pairs = zip(parts, self.margin_origins, strict=True)
        self.margin_origins = [origin for some, origin in pairs for _ in some]
        self.margins = [margin for some in parts for margin, _ in some]
        self.margin_entries = [entries for some in parts for _, entries in some]

    def _is_local(self, item: Any) -> bool:
        return any(each.id in self._local for each in item.variables())

    def _check_shared(self) -> None:
        if self._is_local(self.cost) or self.cost.parameters():
            raise InputError(
                "The objective cannot hold scenario data or recourse variables as they are. For "
                "their mean, put that term in expected(...). For their worst case, which costs "
                "more, optimise a new variable and bound it by the term in an uncertain constraint."
            )
        if not self.cost.is_convex():
            shape = "concave" if self.maximises else "convex"
            raise InputError(
                f"The objective {quoted(self.statement.objective)} is not {shape}.{HINT}"
            )
        for each in self.shared:
            if each.parameters():
                raise InputError(
                    f"The certain constraint {quoted(each)} holds scenario data. Move it to the "
                    "uncertain ones: a constraint fitted to the scenarios voids the certificate."
                )
            if not each.is_dcp():
                raise InputError(f"The constraint {quoted(each)} is not convex.{HINT}")

    def _add_epigraph_variables(self) -> list[tuple[Any, Any]]:
        epigraphs: list[tuple[Any, Any]] = []

        def epigraph(node: Any) -> Any:
            if node.is_affine() or node.parameters() or self._is_local(node):
                return None
            variable = cp.Variable(node.shape, nonneg=node.is_nonneg())
            if node.is_nonpos() and not node.is_nonneg():
                variable = cp.Variable(node.shape, nonpos=True)
            epigraphs.append((variable, node))
            self.shared += [node <= variable if node.is_convex() else node >= variable]
            self.shared += own_constraints(variable)
            return variable

        self.margins = rewritten(self.margins, epigraph)
        return epigraphs


HINT = " Write it by cvxpy's rules of convexity, or certify a local solver with pick_to_learn."


def is_equality(constraint: Any) -> bool:
    return isinstance(constraint, Equality | Zero)


def is_data_expression(node: Any) -> bool:
    return not node.variables() and bool(node.parameters())
