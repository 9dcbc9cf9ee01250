"""What one model says of some rows: values and, in a sorting, classes with their reasons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.blocks import (
    Block,
    Cell,
    Percent,
    Section,
    Table,
    Text,
    counted,
    listed,
    sampled_share,
)
from surefoot.core.render import cell_text
from surefoot.core.result import frame
from surefoot.preference.evaluation import TIE, standings
from surefoot.preference.exclusions import Screening
from surefoot.preference.inputs.checks import exact
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.table import Performance
from surefoot.preference.results import Lead, class_sizes
from surefoot.preference.scoring.grading import Grading
from surefoot.preference.scoring.scorer import Scorer

if TYPE_CHECKING:
    import pandas as pd

MOST_REASONS = 3
MOST_CHANCE_COLUMNS = 5
# A criterion that costs a row less than this share of the scale is no reason.
SLIGHT = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Scored(Lead):
    """What one fitted model says of some rows. It is an estimate, and no proof.

    Attributes
    ----------
    values, ranks : dict
        Each row's value, and its rank among these rows. A range counts as its midpoint.
    classes : dict or None
        In a sorting, each row's class.
    probabilities : dict or None
        After a fit to noisy examples, each row's chance of each class.
    reasons : dict
        For each row, the three criteria that hold it back most: its `figure` there, and the value
        that it would `gain` at the best of the scale.
    improvements : dict
        For each row below the top class, each criterion that alone can lift it by a class, with
        the `value` needed. The smallest share of a range comes first.
    value_ranges : dict
        For each row with a range or a gap, its least and its greatest value.

    References
    ----------
    Kadziński, Ciomek, Rychły and Słowiński, "Post factum analysis for robust multiple criteria
    ranking and sorting", Journal of Global Optimization 65 (2016).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> said = ["B in good", "C in poor"]
    >>> cars = sf.Sorting(table, {"price": "min", "speed": "max"}, ["poor", "good"], said)
    >>> found = cars.fit().model.apply({"price": {"D": 5}, "speed": {"D": 4}})
    >>> found.classes, found.reasons["D"][0]["criterion"]
    ({'D': 'poor'}, 'speed')
    """

    rows: Performance
    _values: Floats
    grading: Grading | None
    # PROMETHEE's flows are no function of one row, so they have no scorer and no reasons.
    scorer: Scorer | None
    _screening: Screening | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """The rows that passed the requirements, in the table's order."""
        return self.rows.names.all

    @cached_property
    def values(self) -> dict[str, float]:
        return dict(zip(self.names, self._values.tolist(), strict=True))

    @cached_property
    def ranks(self) -> dict[str, int]:
        tie = TIE * max(1.0, float(abs(self._values).max()))
        ranks = len(self.names) - standings(self._values[None], tie)[0]
        return dict(zip(self.names, ranks.tolist(), strict=True))

    @cached_property
    def classes(self) -> dict[str, str] | None:
        if not self.grading:
            return None
        labels = self.grading.labels
        return {name: labels[h] for name, h in zip(self.names, self._levels, strict=True)}

    @cached_property
    def probabilities(self) -> dict[str, dict[str, float]] | None:
        if not self.grading or not self.grading.noise:
            return None
        rows, labels = self.grading.noise.chances(self._values).tolist(), self.grading.labels
        each = (dict(zip(labels, own, strict=True)) for own in rows)
        return dict(zip(self.names, each, strict=True))

    @cached_property
    def reasons(self) -> dict[str, list[dict[str, Any]]]:
        if not self.scorer:
            return {}
        rows, names = self.rows, self.rows.criterion_names.all
        gains = self.scorer.changes(rows.scores, self.scorer.end(-1))
        order = np.argsort(-gains, axis=1, kind="stable")[:, :MOST_REASONS].tolist()
        return {
            name: [
                {"criterion": names[j], "figure": rows.shown(a, j), "gain": float(gains[a, j])}
                for j in order[a]
                if gains[a, j] > SLIGHT
            ]
            for a, name in enumerate(self.names)
        }

    @cached_property
    def improvements(self) -> dict[str, list[dict[str, Any]]]:
        if not self.scorer or not self.grading:
            return {}
        rows, labels, levels = self.rows, self.grading.labels, self._levels
        needed = self.scorer.least_scores(rows.scores, self.grading.floors[levels + 1])
        widths = self.scorer.end(-1) - self.scorer.end(0)
        order = np.argsort((needed - rows.scores) / np.where(widths, widths, 1), kind="stable")
        # A class that is never given is passed over.
        above = [*self.grading.levels(self.grading.thresholds).tolist()]
        return {
            name: [
                {
                    "criterion": rows.criteria[j].name,
                    "current": rows.shown(a, j),
                    "value": rows.criteria[j].shown(needed[a, j]),
                    "to": labels[above[levels[a]]],
                }
                for j in order[a].tolist()
                if not np.isnan(needed[a, j])
            ]
            for a, name in enumerate(self.names)
            if levels[a] < len(above)
        }

    @cached_property
    def value_ranges(self) -> dict[str, list[float]]:
        if not self.scorer or self.rows.ends is None:
            return {}
        ends = np.transpose([self.scorer.values(own) for own in self.rows.ends]).tolist()
        ranged = (self.rows.low < self.rows.high).any(axis=1)
        return {self.names[a]: ends[a] for a in np.flatnonzero(ranged).tolist()}

    @cached_property
    def _levels(self) -> Ints:
        assert self.grading is not None
        return self.grading.levels(self._values)

    @property
    def warnings(self) -> tuple[str, ...]:
        said, grading = [*(self._screening.warnings if self._screening else ())], self.grading
        if hanging := [
            name
            for name, ends in self.value_ranges.items()
            if not grading or np.ptp(grading.levels(np.array(ends)))
        ]:
            said.append(
                f"The {'class' if grading else 'value'} of {listed(hanging)} hangs on a range or "
                "a gap, which counts as its midpoint here."
            )
        if self.scorer:
            past = (self.rows.low < self.scorer.end(0)) | (self.rows.high > self.scorer.end(-1))
            cells = [
                f"{self.names[a]} ({self.rows.criteria[j].name})" for a, j in np.argwhere(past)
            ]
            said += [f"Beyond the ranges that the model has seen: {listed(cells)}."] * bool(cells)
        return tuple(said)

    def only(self, names: Sequence[str], first: int) -> "Scored":
        """The rows from the `first` on, under these names."""
        own, ends = Names("alternative", names), self.rows.ends
        rows = replace(
            self.rows,
            names=own,
            scores=self.rows.scores[first:],
            ends=None if ends is None else ends[:, first:],
        )
        return replace(self, rows=rows, _values=self._values[first:])

    def to_dict(self) -> dict[str, Any]:
        keys = "classes", "probabilities", "reasons", "improvements", "value_ranges"
        found: dict[str, Any] = {"values": self.values}
        found |= {} if self.grading else {"ranks": self.ranks}
        found |= {key: getattr(self, key) for key in keys if getattr(self, key)}
        return found | (self._screening.to_dict() if self._screening else {})

    def to_frame(self) -> "pd.DataFrame":
        """Each row's value, and its rank or its class, with any chances."""
        place = {"class": self.classes} if self.classes else {"rank": self.ranks}
        found = frame({"value": self.values} | place)
        if self.probabilities:
            return found.join(frame(self.probabilities).T.add_prefix("chance of "))
        return found

    def headline(self) -> str:
        return self.summary(self.names, "alternative")

    def summary(self, names: Sequence[str], noun: str) -> str:
        """The classes of these rows, or the first among them, in a sentence."""
        count = counted(len(names), noun)
        if self.grading and self.classes:
            sizes = class_sizes({name: self.classes[name] for name in names}, self.grading.labels)
            return f"Of {count}, the fitted model puts {sizes}."
        best = min(map(self.ranks.__getitem__, names))
        first = [name for name in names if self.ranks[name] == best]
        return f"Of {count}, the fitted model puts {listed(first)} first."

    def lead(self) -> list[Block]:
        return [Text(f"{self.headline()} That is one model's estimate, and no proof.")]

    def details(self) -> list[Section]:
        table = Section("The alternatives", "certainty", [self.table(self.names)])
        return [table, *(self._screening.describe() if self._screening else ())]

    def table(self, names: Sequence[str]) -> Table:
        """These rows, the best first."""
        ordered = sorted(names, key=self.ranks.__getitem__)
        columns: dict[str, Sequence[Cell | Percent]] = {
            "Alternative": ordered,
            "Class" if self.classes else "Rank": [(self.classes or self.ranks)[n] for n in ordered],
            "Value": [round(self.values[name], 3) + 0.0 for name in ordered],
        }
        if self.grading and self.classes and (chances := self.probabilities):
            for label in self.grading.labels:
                if len(self.grading.labels) <= MOST_CHANCE_COLUMNS:
                    columns[f"P({label})"] = [sampled_share(chances[n][label]) for n in ordered]
            if len(self.grading.labels) > MOST_CHANCE_COLUMNS:
                columns["Chance"] = [sampled_share(chances[n][self.classes[n]]) for n in ordered]
        if self.scorer:
            held = ([each["criterion"] for each in self.reasons[name][:2]] for name in ordered)
            columns["Held back by"] = list(map(", ".join, held))
        if self.improvements:
            least = (self.improvements.get(name, ())[:1] for name in ordered)
            columns["A class up with"] = ["".join(map(self.in_words, own)) for own in least]
        return Table(list(columns), list(zip(*columns.values(), strict=True)))

    def in_words(self, improvement: dict[str, Any]) -> str:
        """One of the `improvements`, such as "price 1,250", rounded so that it is still enough."""
        name, value = improvement["criterion"], improvement["value"]
        if isinstance(value, float) and self.scorer:
            scale = self.scorer.scales[self.rows.criterion_names.find(name)]
            sign, width = scale.criterion.sign, float(np.ptp(scale.points)) or 1.0
            step = exact(10.0 ** (math.floor(math.log10(width)) - 2))
            score = min(math.ceil(exact(sign * value) / step) * step, exact(scale.points[-1]))
            value = scale.criterion.shown(score)
        return f"{name} {cell_text(value)}"
