"""The cvxpy objects of a scenario study."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import cvxpy as cp

from surefoot.core.errors import InputError, located
from surefoot.scenario.canon.averages import averages_in
from surefoot.scenario.data.names import Axes
from surefoot.scenario.program import ScenarioProgram
from surefoot.study.expressions.builder import Expressions
from surefoot.study.expressions.functions import Value, lifted, shape_of, shape_words
from surefoot.study.expressions.syntax import NAME
from surefoot.study.scenario.keys import ScenarioKeys
from surefoot.study.scenario.variables import Shape, labelling, shapes_of, variable_of


class Model:
    """`data` has each field's shape in one scenario, with its labels. `columns` are the table's."""

    def __init__(
        self,
        keys: ScenarioKeys,
        constants: dict[str, Value],
        data: Mapping[str, tuple[Shape, Axes]],
        columns: Sequence[str],
    ) -> None:
        fields = {name: shape for name, (shape, _) in data.items()}
        self.fields = {name: cp.Parameter(shape, name=name) for name, shape in fields.items()}
        fixed = {name: shape_of(value) for name, value in constants.items()}
        shapes = shapes_of(keys.variables, {**fields, **fixed})
        self.variables, bounds = {}, []
        for name, declared in keys.variables.items():
            with located(f"variables.{name}"):
                self.variables[name], limits = variable_of(name, declared, shapes[name], constants)
            bounds += limits
        self.recourse = [self.variables[name] for name, v in keys.variables.items() if v.recourse]
        names = {**self.variables, **self.fields, **constants}
        self.build = Expressions(names, filter(NAME.fullmatch, columns))
        objective = self._objective(keys)
        uncertain, certain = (self._constraints(keys, home) for home in ("uncertain", "certain"))
        certain = {"": bounds + certain.pop("", []), **certain}
        parts = [objective, *chain(*uncertain.values(), *certain.values())]
        parts += [each.term for each in averages_in(parts)]
        if not any(map(self._data_in, parts)):
            raise InputError(
                "uncertain: no constraint uses the scenarios. List what must hold in each, with a "
                f"column of {keys.scenarios.file} or a name under [data]."
            )
        used = {leaf.name() for part in parts for leaf in (*part.variables(), *part.parameters())}
        self.warnings = [*self.build.warnings, *_slips(keys, columns, used)]
        axes = {name: labels for name, (_, labels) in data.items()}
        like, labels = labelling(keys.variables, shapes, axes, used)
        self.program = ScenarioProgram(
            objective,
            uncertain.get("", uncertain),
            certain,
            self.recourse,
            like=like,
            labels=labels,
        )

    def _data_in(self, part: Any) -> list[str]:
        return [each.name() for each in part.parameters() if each.name() in self.fields]

    def _objective(self, keys: ScenarioKeys) -> Any:
        [(place, _, text)] = keys.texts("minimize", "maximize")
        with located(place):
            cost = lifted(self.build.value(text))
            if cost.size != 1:
                raise InputError(f"this is {shape_words(cost)}. Make it one number, with sum().")
            if varying := self._data_in(cost) or self._recourse_in(cost):
                raise InputError(
                    f"{varying[0]} differs from one scenario to the next. For the mean, write "
                    f"expected(...) around its term. For the worst case, {place} a new variable t, "
                    "and bound the term by t under uncertain."
                )
            objective = (cp.Minimize if place == "minimize" else cp.Maximize)(cost)
            if not objective.is_dcp() and not cost.parameters():
                raise InputError("only a convex cost can be minimized, or a concave one maximized.")
        return objective

    def _recourse_in(self, part: Any) -> list[str]:
        names = {each.name() for each in self.recourse}
        return [each.name() for each in part.variables() if each.name() in names]

    def _constraints(self, keys: ScenarioKeys, home: str) -> dict[str, list[Any]]:
        """By the name of their group, which is empty in a plain list."""
        made: dict[str, list[Any]] = {}
        for place, name, text in keys.texts(home):
            with located(place):
                for constraint in self.build.constraints(text):
                    shared = home == "certain" and not self._recourse_in(constraint)
                    if shared and (data := self._data_in(constraint)):
                        raise InputError(
                            f"{data[0]} is scenario data. Move this to uncertain, or limit a mean "
                            "with expected(...)."
                        )
                    made.setdefault(name, []).append(constraint.set_label(text))
        return made


def _slips(keys: ScenarioKeys, columns: Sequence[str], used: Collection[str]) -> Iterator[str]:
    for name in keys.constants:
        if name in columns:
            yield f"{name!r} is both declared in the study and a column; the column is not used."
    for name in keys.variables:
        if name not in used:
            yield f"The variable {name!r} is in no expression, so it gets no value."
    if keys.beta is not None and keys.beta > 0.5:
        yield (
            f"beta is the chance that the bound is wrong. For {keys.beta:.0%} confidence, "
            f"write confidence = {keys.beta}."
        )
