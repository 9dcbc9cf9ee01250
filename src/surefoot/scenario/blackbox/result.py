"""A decision that the user's own code made, with its certificate."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np

from surefoot.bounds import Risk, Validation, validation
from surefoot.core.arrays import Bools, Ints
from surefoot.core.blocks import Bullets, Section, Text, counted
from surefoot.core.result import Result
from surefoot.scenario.blackbox.samples import Samples, Violations
from surefoot.scenario.data.names import RowNames


@dataclass(frozen=True, eq=False, repr=False)
class Certified(Result):
    """A decision of your own code with its certificate, from `certify` or `pick_to_learn`.

    Attributes
    ----------
    decision : object
        What your function returned.
    support : array of int
        The 0-based rows that it rests on.
    violated : int
        How many of the scenarios it violates.
    risk : Risk
        An upper bound on its chance of violation.
    calls : int
        How often your solver was called.
    warnings : tuple of str
        Signs that the rows are not independent.

    References
    ----------
    Garatti and Campi (2025). Non-convex scenario optimization. Mathematical Programming 209,
    557-608.

    Examples
    --------
    >>> import numpy as np
    >>> import surefoot as sf
    >>> heights = np.random.default_rng(0).permutation(500)
    >>> found = sf.certify(np.max, lambda wall, height: height > wall, heights)
    >>> found.violates(np.array([100, 600])).tolist()
    [False, True]
    """

    decision: Any
    support: Ints
    violated: int
    risk: Risk
    calls: int
    warnings: tuple[str, ...]
    _violations: Violations
    _columns: dict[Any, list[Any]]
    _names: RowNames

    @property
    def complexity(self) -> int:
        """The number of scenarios in the support set."""
        return len(self.support)

    @property
    def scenarios(self) -> int:
        """The number of scenarios."""
        return self.risk.scenarios

    def violates(self, scenarios: Any) -> Bools:
        """Say which scenarios violate the decision.

        Parameters
        ----------
        scenarios : array, DataFrame, list, or a mapping of those
            One scenario along the first axis.

        Returns
        -------
        array of bool
        """
        return self._violations(self.decision, Samples(scenarios).with_columns(self._columns)) > 0

    def validate(
        self, fresh: Any, beta: float | None = None, *, confidence: float | None = None
    ) -> Validation:
        """Test the decision on scenarios that played no part in it.

        Parameters
        ----------
        fresh : array, DataFrame, list, or a mapping of those
            One scenario along the first axis.
        beta : float, default the certificate's
            The chance, over the draw of the scenarios, that the bounds are wrong.
        confidence : float, optional
            ``1 - beta``, in place of ``beta``.

        Returns
        -------
        Validation
        """
        violated = self.violates(fresh)
        beta = self.risk.beta if beta is None and confidence is None else beta
        return validation(int(violated.sum()), len(violated), beta, confidence=confidence)

    def to_dict(self) -> dict[str, Any]:
        return {
            "decision": plain(self.decision),
            "labels": _labels(self.decision),
            "scenarios": self.scenarios,
            "violated": self.violated,
            "complexity": self.complexity,
            "support": self.support.tolist(),
            **self._names.to_dict("support", self.support),
            "risk": self.risk.to_dict(),
            "calls": self.calls,
            "warnings": list(self.warnings),
        }

    def describe(self) -> list[Section]:
        found = [
            f"{self.decision!s:.400}",
            f"It violates {self.violated:,} of the {counted(self.scenarios, 'scenario')}, and took "
            f"{counted(self.calls, 'call')} of your solver.",
        ]
        if self._names.known and self.complexity:
            found.append(f"It rests on {self._names.phrase(self.support, most=12)}.")
        sections = [Section("Decision", "recommendation", [Text(each) for each in found])]
        warned = [Section("Warnings", "assumptions", [Bullets(self.warnings)])]
        return [*sections, *self.risk.describe(), *(warned if self.warnings else [])]


def _unpacked(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value


def _labels(value: Any) -> Any:
    """The labels of each pandas object in a decision, in the decision's own shape; or None."""
    value = _unpacked(value)
    if hasattr(value, "iloc"):
        axes = zip(("index", "columns"), value.axes, strict=False)
        return {name: [str(label) for label in axis] for name, axis in axes}
    if isinstance(value, Mapping):
        return {str(key): found for key, each in value.items() if (found := _labels(each))} or None
    if isinstance(value, list | tuple) and any(parts := [_labels(each) for each in value]):
        return parts
    return None


def plain(value: Any) -> Any:
    """`value` as JSON values; what has no such form becomes its repr."""
    value = _unpacked(value)
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, float) and not np.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else repr(value)
