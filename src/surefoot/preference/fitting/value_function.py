"""One model, read out in the user's terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.blocks import Block, Cell, Section, Table, Text
from surefoot.core.charts import Curve, Marginals
from surefoot.core.result import frame
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.evaluation import class_levels, passing, values_at, worth
from surefoot.preference.results import Part, named
from surefoot.preference.robust.pairwise import outranking_tests
from surefoot.proof.forms import pack

if TYPE_CHECKING:
    import pandas as pd

_NOUNS = {
    "weights": "Weight of",
    "interactions": "Interaction of",
    "thresholds": "Least value for class",
    "cutting_level": "Cutting level",
    "vetoes": "Veto on",
}


@dataclass(frozen=True, eq=False, repr=False)
class ValueFunction(Part):
    """One model, read out in the user's terms.

    Attributes
    ----------
    values, weights : dict
        Of each alternative, and of each criterion.
    marginals : dict
        Each criterion's break points, worst first, and its values at them.
    parameters : dict
        The weights and any other parameters, by JSON key and name.
    classes, outranks : dict or None
        For a sorting, and for ELECTRE.

    References
    ----------
    Kadziński, Greco and Słowiński, "Selection of a representative value function in robust multiple
    criteria ranking and choice", European Journal of Operational Research 217 (2012).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> cars.representative().marginals["price"]["points"]
    [9.0, 7.0, 5.0]
    """

    key: str
    title: str
    summary: str
    values: dict[str, float]
    parameters: dict[str, dict[str, float]]
    curves: tuple[Curve, ...]
    classes: dict[str, str] | None
    outranks: dict[str, list[str]] | None

    @property
    def weights(self) -> dict[str, float]:
        """The weight of each criterion."""
        return self.parameters["weights"]

    @property
    def marginals(self) -> dict[str, dict[str, list[Any]]]:
        """Each criterion's break points, worst first, and its values at them."""
        return {
            curve.name: {"points": curve_points(curve), "values": np.asarray(curve.value).tolist()}
            for curve in self.curves
        }

    def contents(self) -> dict[str, Any]:
        """The model's values, parameters and marginals, as JSON values."""
        optional = {"classes": self.classes, "outranks": self.outranks}
        found = {"values": self.values, **unwrapped(self.parameters), "marginals": self.marginals}
        return found | {key: value for key, value in optional.items() if value is not None}

    def to_dict(self) -> dict[str, Any]:
        return {self.key: self.contents()}

    def to_frame(self) -> "pd.DataFrame":
        """Each alternative's value, and in a sorting its class."""
        return frame({"value": self.values} | ({"class": self.classes} if self.classes else {}))

    def describe(self) -> list[Section]:
        best_first = sorted(self.values, key=lambda name: -round(self.values[name], 6))
        return [Section(self.title, "evidence", [Text(self.summary), *self.blocks(best_first)])]

    def blocks(self, names: Sequence[str]) -> list[Block]:
        """These alternatives' values, then the parameters."""
        classes = self.classes or {}
        heads = ["Alternative", "Net share outranked" if self.outranks else "Value"]
        rows: list[list[Cell]] = [
            [name, round(self.values[name], 4), *([classes[name]] if classes else [])]
            for name in names
        ]
        parameters = [(label, round(value, 4) + 0.0) for label, value in labelled(self.parameters)]
        blocks: list[Block] = [Table(heads + ["Class"] * bool(classes), rows)] if rows else []
        blocks.append(Table(["Parameter", "Value"], parameters))
        return blocks + ([Marginals("Marginal values", self.curves)] if self.curves else [])


def labelled(parameters: Mapping[str, Mapping[str, Any]]) -> list[tuple[str, Any]]:
    return [
        (f"{noun} {name}".strip(), value)
        for key, noun in _NOUNS.items()
        for name, value in parameters.get(key, {}).items()
    ]


def unwrapped(parameters: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """A parameter with no name stands alone under its key."""
    return {key: own.get("", own) for key, own in parameters.items()}


def curve_points(curve: Curve) -> list[Any]:
    return list(curve.words or curve.points.tolist())


def curve(compatible: CompatibleSet, j: int, **lines: Floats) -> Curve:
    """Criterion j's function: of its values or, for outranking, of their differences."""
    criterion, points = compatible.table.criteria[j], compatible.model.shapes[j].points
    scores = np.array(points, float)
    if not compatible.model.marginal:
        return Curve(criterion.name, scores, words=None, percent=criterion.percent, **lines)
    words = [str(criterion.shown(each)) for each in points] if criterion.levels else None
    values = criterion.sign * scores + 0.0
    return Curve(criterion.name, values, words=words, percent=criterion.percent, **lines)


def read_function(
    compatible: CompatibleSet, x: Floats, newcomers: tuple[str, ...] = ()
) -> dict[str, Any]:
    """The fields of a `ValueFunction` at the point x, besides its words."""
    point, names = x[None], compatible.names + newcomers
    shapes, classes, outranks = compatible.model.shapes, None, None
    if compatible.classes:
        levels, labels = class_levels(compatible, point)[0].tolist(), compatible.classes.all
        ranges = ("..".join(dict.fromkeys(labels[h] for h in own)) for own in levels)
        classes = dict(zip(names, ranges, strict=True))
    elif not compatible.model.valued:
        found = passing(outranking_tests(compatible), point).reshape(len(names), -1)
        outranks = named(names, names, found)
    return {
        "values": dict(zip(names, worth(compatible, point)[0].tolist(), strict=True)),
        "parameters": {
            key: dict(zip(own, values_at(pack(own.values()), point)[0].tolist(), strict=True))
            for key, own in compatible.parameters.items()
        },
        "curves": tuple(
            curve(compatible, j, value=np.append(0, x[shape.start : shape.stop].cumsum()))
            for j, shape in enumerate(shapes)
        ),
        "classes": classes,
        "outranks": outranks,
    }
