"""What the check of a decision measured."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from surefoot.core.blocks import Block, Bullets, Cell, Section, Table, Text, counted
from surefoot.core.result import Result

_PROOFS = {
    "kkt": "The optimality conditions hold strictly, which proves the support set.",
    "re-solve": "Solving on the support set alone gave the same decision.",
    "held-out": "The bound rests on a count of held-out scenarios, and needs no optimum.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Diagnostics(Result):
    """The residuals of a decision, on your own expressions and in your own units.

    Attributes
    ----------
    certain_residual : float
        The largest violation of a certain constraint or a bound.
    scenario_residual : float
        The largest violation among the scenarios that count as satisfied.
    tolerance : float
        The violation past which a scenario counts as violated: the largest over its rows.
    duality_gap : float
        The objective less a dual bound. With integer variables, the bound is for their values.
    kkt_residual : float
        The largest derivative of the Lagrangian, as a share of the terms in it.
    support_proof : {"kkt", "re-solve", "held-out"}
        How the support set was shown: by the KKT conditions, or by solving on it alone. A
        held-out certificate has none, and the figures that it does not need are NaN.
    doubtful : int
        How many scenarios were counted without proof that they are needed.
    whitened : bool
        Whether nearly dependent variables were parted by a change of basis.
    retries : tuple of str
        Why each earlier try was set aside. They also go to the logger "surefoot.scenario".

    References
    ----------
    Boyd and Vandenberghe (2004). Convex Optimization, chapter 5. Cambridge University Press.

    Examples
    --------
    >>> import cvxpy as cp
    >>> import numpy as np
    >>> import surefoot as sf
    >>> stock, demand = cp.Variable(name="stock"), cp.Parameter(name="demand")
    >>> program = sf.ScenarioProgram(cp.Minimize(stock), uncertain=[demand <= stock])
    >>> found = program.solve({demand: [3, 9, 4]}).diagnostics
    >>> found.support_proof, found.duality_gap, found.retries
    ('kkt', 0.0, ())
    """

    certain_residual: float
    scenario_residual: float
    tolerance: float
    duality_gap: float
    kkt_residual: float
    support_proof: Literal["kkt", "re-solve", "held-out"]
    doubtful: int
    whitened: bool
    retries: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        known = {name: None if value != value else value for name, value in asdict(self).items()}
        return known | {"retries": list(self.retries)}

    def describe(self) -> list[Section]:
        rows: list[list[Cell]] = [
            ["Largest violation of a certain constraint", f"{self.certain_residual:.2g}"],
            ["Largest violation of a satisfied scenario", f"{self.scenario_residual:.2g}"],
            ["Tolerance for a scenario", f"{self.tolerance:.2g}"],
            ["Distance from the best possible objective", f"{self.duality_gap:.2g}"],
            ["Imbalance in the optimality conditions", f"{self.kkt_residual:.2g}"],
        ]
        doubt = f"{counted(self.doubtful, 'scenario')} counted without proof of being needed."
        blocks: list[Block] = [
            Table(["Check", "Found"], [row for row in rows if row[1] != "nan"]),
            Text(doubt if self.doubtful else _PROOFS[self.support_proof]),
        ]
        if self.retries:
            blocks.append(Bullets([f"A try was set aside: {each}." for each in self.retries]))
        return [Section("Checks of the decision", "evidence", blocks)]
