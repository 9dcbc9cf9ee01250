"""A fit to keep: all that it takes to judge further rows without the study."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surefoot.core.blocks import Block, Section, Table, Text
from surefoot.core.charts import Curve, Marginals
from surefoot.core.errors import InputError
from surefoot.core.version import __version__
from surefoot.preference.exclusions import screening
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.screening import read_new
from surefoot.preference.inputs.settings import Missing, Settings
from surefoot.preference.inputs.table import NewAlternatives, Performance
from surefoot.preference.results import Part
from surefoot.preference.scoring.grading import Grading
from surefoot.preference.scoring.scored import Scored
from surefoot.preference.scoring.scorer import Scale, Scorer

MODEL_FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel(Part):
    """A fit to keep. `save_model` writes one to a file, and `load_model` reads it back.

    Attributes
    ----------
    method : str
        How it was fitted.
    require, missing
        The study's requirements and its rule for gaps, which hold for further rows too.
    missing_codes : tuple
        What stands for a gap in a table file, if the study said so.
    weights : dict
        Of each criterion.
    thresholds : dict
        In a sorting, the least value of each class but the worst.

    References
    ----------
    Jacquet-Lagrèze and Siskos, "Assessing a set of additive utility functions for multicriteria
    decision-making, the UTA method", European Journal of Operational Research 10 (1982).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> model = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"]).fit().model
    >>> model.apply({"price": {"D": 6, "E": 8}, "speed": {"D": 8, "E": 5}}).ranks
    {'D': 1, 'E': 2}
    """

    scorer: Scorer
    grading: Grading | None
    method: str
    require: tuple[str, ...] = ()
    missing: Missing = "stop"
    missing_codes: tuple[float | str, ...] = ()

    @property
    def weights(self) -> dict[str, float]:
        return self.scorer.weights

    @property
    def thresholds(self) -> dict[str, float]:
        if not self.grading:
            return {}
        return dict(zip(self.grading.labels[1:], self.grading.thresholds.tolist(), strict=True))

    def apply(self, table: Any) -> Scored:
        """Score or classify further rows.

        Parameters
        ----------
        table : pandas.DataFrame or mapping
            It has the model's criteria, and any column that a requirement names.

        Returns
        -------
        Scored
            Each row's value and reasons and, in a sorting, its class.

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> model = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"]).fit().model
        >>> round(model.apply({"price": {"D": 5}, "speed": {"D": 8}}).values["D"], 6)
        1.0
        """
        criteria = tuple(each.ranged for each in self.scorer.scales)
        scales = Performance(Names("alternative", ()), criteria, np.empty((0, len(criteria))))
        settings = Settings(require=self.require, missing=self.missing)
        rows, record = read_new(table, scales, settings)
        screened = screening(record, settings)
        if rows is None:
            raise InputError(f"No alternative is left. {screened.headline()}")
        return replace(self.scored(rows), _screening=screened if screened.to_dict() else None)

    def scored(self, rows: NewAlternatives) -> Scored:
        """The same for rows that have been read and screened."""
        criteria = tuple(each.criterion for each in self.scorer.scales)
        table = Performance(Names("alternative", rows.names), criteria, rows.scores, rows.ends)
        return Scored(table, self.scorer.values(rows.scores), self.grading, self.scorer)

    def to_dict(self) -> dict[str, Any]:
        moebius, names = self.scorer.moebius, list(self.weights)
        found: dict[str, Any] = {
            "format": MODEL_FORMAT,
            "kind": "model",
            "version": __version__,
            "method": self.method,
            "criteria": dict(zip(names, map(_written, self.scorer.scales), strict=True)),
        }
        if moebius is not None:
            found["moebius"] = [
                {"criteria": [names[j] for j in own], "value": m} for own, m in moebius.items()
            ]
        if grading := self.grading:
            found |= {"classes": list(grading.labels), "thresholds": grading.thresholds.tolist()}
            if noise := grading.noise:
                found["noise"] = noise._asdict() | {"midpoints": noise.midpoints.tolist()}
            if grading.costs is not None:
                found["costs"] = grading.costs.tolist()
        found |= {"missing_codes": list(self.missing_codes)} if self.missing_codes else {}
        return found | {"require": list(self.require), "missing": self.missing}

    def describe(self) -> list[Section]:
        kind = "An additive value function" if self.scorer.moebius is None else "A Choquet integral"
        rows = [(f"Weight of {name}", round(own, 4)) for name, own in self.weights.items()]
        rows += [
            (f"Least value for class {k}", round(own, 4)) for k, own in self.thresholds.items()
        ]
        curves = list(map(_curve, self.scorer.scales))
        blocks: list[Block] = [
            Text(f"{kind}, fitted by the method {self.method!r}."),
            Table(["Parameter", "Value"], rows),
            Marginals("Marginal values", curves),
        ]
        return [Section("The fitted model", "evidence", blocks)]


def _curve(scale: Scale) -> Curve:
    own = scale.criterion
    words = own.levels.all if own.levels else None
    return Curve(
        own.name, own.sign * scale.points + 0.0, scale.values, words=words, percent=own.percent
    )


def _written(scale: Scale) -> dict[str, Any]:
    criterion = scale.criterion
    points = list(map(criterion.shown, scale.points.tolist()))
    found: dict[str, Any] = {"levels": points}
    if not criterion.levels:
        found = {"direction": "max" if criterion.sign > 0 else "min", "points": points}
        found |= {"shape": criterion.shape} if criterion.shape else {}
    found |= {"percent": True} if criterion.percent else {}
    return found | {"values": (scale.values + 0.0).tolist()}
