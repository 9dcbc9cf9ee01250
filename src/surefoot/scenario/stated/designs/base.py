"""What a design is given, and what it must offer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from surefoot.core.arrays import Floats
from surefoot.core.errors import SolverError
from surefoot.scenario import tolerances as tol
from surefoot.scenario.canon.model import Model
from surefoot.scenario.solve.compiled import CompiledProblem
from surefoot.scenario.stated.designs.formulation import Knot, Means
from surefoot.scenario.stated.designs.optimiser import Optimiser
from surefoot.scenario.stated.request import Request
from surefoot.solvers.outcome import Status
from surefoot.solvers.problem import Solution

_MOST_ENTRIES, _MOST_INTEGER_ENTRIES = 200_000, 20_000
_FEWEST_HELD = 32


class NoOptimumError(SolverError):
    """A design's program has no optimum at some step."""

    def __init__(self, status: Status) -> None:
        super().__init__(f"The design ended as {status.value}.")
        self.status = status


@dataclass(frozen=True, eq=False)
class Brief:
    """A design's task. `trials` other scenarios will test it, with `allowed` failures a group."""

    problem: CompiledProblem
    means: Means
    request: Request
    rows: Floats
    trials: int
    allowed: list[int]

    @property
    def aims(self) -> Floats:
        """For each group, the normal quantile of the risk that would just pass."""
        return np.asarray(-ndtri((np.array(self.allowed) + 0.6) / (self.trials + 0.2)))

    @property
    def noise(self) -> Floats:
        """The standard error of that quantile, from the test and from the design."""
        aims, share = self.aims, (np.array(self.allowed) + 1) / (self.trials + 2)
        tested = share * (1 - share) / self.trials / density(aims) ** 2
        return np.asarray(np.sqrt(tested + (1 + aims**2 / 2) / len(self.rows)))


class Design(ABC):
    """Step 0 aims at what the test allows. Each further step is one standard error safer.

    `_owner` is the group of each margin, and `_spreads` how the summands of the means vary.
    """

    def __init__(self, brief: Brief, optimiser: Optimiser) -> None:
        self.brief, self.optimiser = brief, optimiser
        self._spreads = np.zeros(len(brief.means.columns))
        self._owner = np.argmax([group.entries for group in brief.request.groups], axis=0)

    @abstractmethod
    def knot(self, step: float, rough: bool = False) -> Knot:
        """Raises `SolverError` where there is none."""

    @abstractmethod
    def calibrate(self) -> Knot:
        """Bring step 0 near its aim, and return a rough knot that was met on the way."""

    def _shifts(self, step: float) -> Floats:
        """How much to hold back from the limits on means."""
        brief, means = self.brief, self.brief.means
        tested, designed = brief.trials**-0.5, len(brief.rows) ** -0.5
        errors = tol.LIMIT_ERRORS * tested + step * np.hypot(tested, designed)
        return np.asarray(means.senses * means.limited * self._spreads * errors)


def optimal(solution: Solution) -> Solution:
    if solution.status is not Status.OPTIMAL:
        raise NoOptimumError(solution.status)
    return solution


def density(quantiles: Floats) -> Floats:
    return np.asarray(np.exp(-(quantiles**2) / 2) / np.sqrt(2 * np.pi))


def cells(model: Model) -> int:
    """The least that a scenario adds to a program, as far as that shows before compiling."""
    data = sum(field.places.size for field in model.fields)
    return model.width + sum(each.size for each in model.hard) + model.recourse.size + data


def held_rows(problem: CompiledProblem) -> int:
    """How many scenarios a design's program can hold, and still be quick to solve."""
    most = _MOST_INTEGER_ENTRIES if problem.integer else _MOST_ENTRIES
    return max(most // (len(problem.sampled.row) + len(problem.sampled.cones)), _FEWEST_HELD)


def with_signs_of(rows: Floats, moved: Floats) -> Floats:
    """A column that never changes sign keeps it, since convexity may rest on that."""
    low, high = rows.min(axis=0) >= 0, rows.max(axis=0) <= 0
    return moved.clip(np.where(low, 0, -np.inf), np.where(high, 0, np.inf))
