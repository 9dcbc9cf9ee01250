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
    """An estimator's size and bounds at each price that it fitted: its ``path_``.

    The bounds all hold at once, so any point may be picked after seeing them. A model that was
    tested on held-out rows has one point.

    Attributes
    ----------
    measure : str
        What the sizes are: "half-width", "margin" or "radius".
    rho, sizes : tuple of float
        The prices in rising order, and the model's size at each.
    risks : tuple of surefoot.Risk
        The bounds at each price.
    chosen : int
        The number of the point that the estimator kept.
    target : float or None
        The estimator's ``risk``.

    References
    ----------
    Campi and Garatti (2021). A theory of the risk for optimization with relaxation and its
    application to support vector machines. Journal of Machine Learning Research 22(288), 1-38.

    Examples
    --------
    >>> import numpy as np
    >>> from surefoot.learn import SphereDetector
    >>> X = np.random.default_rng(0).normal(size=(500, 2))
    >>> path = SphereDetector(rho=[0.02, 0.2]).fit(X).path_
    >>> path.to_frame().columns.tolist(), path.rho[path.chosen]
    (['radius', 'complexity', 'lower', 'upper'], 0.2)
    """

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
        """The size, the complexity and the bounds, in one row for each price."""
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
