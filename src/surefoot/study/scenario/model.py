"""The cvxpy objects of a scenario study."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import cvxpy as cp

from surefoot.core.errors import InputError, located
from surefoot.scenario.data.names import Axes
from surefoot.scenario.program import ScenarioProgram
from surefoot.study.expressions.builder import Expressions
from surefoot.study.expressions.functions import Value, lifted, shape_of, shape_words
from surefoot.study.expressions.syntax import NAME
from surefoot.study.scenario.keys import ScenarioKeys
from surefoot.study.scenario.variables import Shape, labelling, shapes_of, variable_of


def texts(keys: ScenarioKeys, *homes: str) -> Iterator[tuple[str, str]]:
    """The place and text of each expression under the keys `homes`."""
    for home in homes:
        given = getattr(keys, home)
        if isinstance(given, list):
            yield from ((f"{home}[{at + 1}]", text) for at, text in enumerate(given))
        elif given is not None:
            yield home, given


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
        self.variables, certain = {}, []
        for name, declared in keys.variables.items():
            with located(f"variables.{name}"):
                self.variables[name], limits = variable_of(name, declared, shapes[name], constants)
            certain += limits
        self.recourse = [self.variables[name] for name, v in keys.variables.items() if v.recourse]
        names = {**self.variables, **self.fields, **constants}
        self.build = Expressions(names, filter(NAME.fullmatch, columns))
        objective = self._objective(keys)
        uncertain = self._constraints(keys, "uncertain")
        certain += self._constraints(keys, "certain")
        if not any(self._data_in(each) for each in uncertain + certain):
            raise InputError(
                "uncertain: no constraint uses the scenarios. Name a column of "
                f"{keys.scenarios.file}, or a name under [data]."
            )
        self.warnings = self.build.warnings + [
            f"{name!r} is both declared in the study and a column; the column is not used."
            for name in constants
            if name in columns
        ]
        parts = (objective, *uncertain, *certain)
        used = {each.name() for part in parts for each in part.variables()}
        self.warnings += [
            f"The variable {name!r} is in no expression, so it gets no value."
            for name in self.variables
            if name not in used
        ]
        if keys.beta is not None and keys.beta > 0.5:
            self.warnings.append(
                f"beta is the chance that the bound is wrong. For {keys.beta:.0%} confidence, "
                f"write confidence = {keys.beta}."
            )
        used |= {each.name() for part in parts for each in part.parameters()}
        axes = {name: labels for name, (_, labels) in data.items()}
        like, labels = labelling(keys.variables, shapes, axes, used)
        self.program = ScenarioProgram(
            objective, uncertain, certain, self.recourse, like=like, labels=labels
        )

    def _data_in(self, part: Any) -> list[str]:
        return [each.name() for each in part.parameters() if each.name() in self.fields]

    def _objective(self, keys: ScenarioKeys) -> Any:
        [(place, text)] = texts(keys, "minimize", "maximize")
        with located(place):
            cost = lifted(self.build.value(text))
            if cost.size != 1:
                raise InputError(f"this is {shape_words(cost)}. Make it one number, with sum().")
            if data := self._data_in(cost):
                raise InputError(
                    f"{data[0]} differs from one scenario to the next, so it cannot be in the "
                    f"objective. Add a variable t, {place} t, and bound it under uncertain."
                )
            objective = (cp.Minimize if place == "minimize" else cp.Maximize)(cost)
            if not objective.is_dcp() and not cost.parameters():
                raise InputError("only a convex cost can be minimized, or a concave one maximized.")
        return objective

    def _constraints(self, keys: ScenarioKeys, home: str) -> list[Any]:
        made = []
        recourse = {each.name() for each in self.recourse}
        for place, text in texts(keys, home):
            with located(place):
                for constraint in self.build.constraints(text):
                    each_scenario = any(each.name() in recourse for each in constraint.variables())
                    if (
                        home == "certain"
                        and not each_scenario
                        and (data := self._data_in(constraint))
                    ):
                        raise InputError(f"{data[0]} is scenario data. Move this to uncertain.")
                    made.append(constraint.set_label(text))
        return made
