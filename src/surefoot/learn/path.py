"""An estimator's certificates along its prices of violation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.bounds import Risk, percent
from surefoot.core.blocks import Section, Table
from surefoot.core.charts import CostRisk
from surefoot.core.result import frame
from surefoot.draw import Pictured

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Path(Pictured):
    """At each `rho`, the model's size (its `measure`) and bounds, which all hold at once."""

    measure: str
    rho: tuple[float, ...]
    sizes: tuple[float, ...]
    risks: tuple[Risk, ...]
    chosen: int
    target: float | None

    def _points(self) -> list[dict[str, Any]]:
        return [
            {"rho": rho, "size": size if np.isfinite(size) else None}
            | {"complexity": risk.complexity, "lower": risk.lower, "upper": risk.upper}
            for rho, size, risk in zip(self.rho, self.sizes, self.risks, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        chosen = {"chosen": self.chosen, "risk": self.risks[self.chosen].to_dict()}
        return {"measure": self.measure, "path": self._points(), "target": self.target, **chosen}

    def to_frame(self) -> "pd.DataFrame":
        points = frame(self._points()).astype({"size": float, "lower": float})
        return points.rename(columns={"size": self.measure}).set_index("rho")

    def describe(self) -> list[Section]:
        sizes, lower, upper = (
            np.array([point[key] for point in self._points()], dtype=float)
            for key in ("size", "lower", "upper")
        )
        title, name = f"The {self.measure} against the risk", self.measure.capitalize()
        curves = (np.array(self.rho), name, sizes, lower, upper)
        chart = CostRisk(title, "rho", *curves, self.target, self.chosen)
        rows = [
            (rho, size, risk.complexity, percent(risk.upper), "chosen" * (at == self.chosen))
            for at, (rho, size, risk) in enumerate(
                zip(self.rho, self.sizes, self.risks, strict=True)
            )
        ]
        table = Table(["rho", name, "Complexity", "Chance at most", ""], rows)
        return [*self.risks[self.chosen].describe(), Section(title, "evidence", [table, chart])]
