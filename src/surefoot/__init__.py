"""Decisions from limited evidence that say how far they can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from surefoot.core.errors import (
    CancelledError,
    ContradictionError,
    InputError,
    LimitError,
    SolverError,
    SurefootError,
    UndecidedError,
)
from surefoot.core.version import __version__

if TYPE_CHECKING:
    from surefoot.bounds import Risk as Risk
    from surefoot.bounds import plan as plan
    from surefoot.bounds import risk_bounds as risk_bounds
    from surefoot.core.work import working as working
    from surefoot.preference.ranking import Ranking as Ranking
    from surefoot.preference.sorting import Sorting as Sorting
    from surefoot.report import write_report as write_report
    from surefoot.scenario.decision import Decision as Decision
    from surefoot.scenario.decision_map import InconsistentMapError as InconsistentMapError
    from surefoot.scenario.decision_map import certify as certify
    from surefoot.scenario.errors import InfeasibleError as InfeasibleError
    from surefoot.scenario.errors import UnboundedError as UnboundedError
    from surefoot.scenario.evaluate import Applied as Applied
    from surefoot.scenario.picking import pick_to_learn as pick_to_learn
    from surefoot.scenario.program import ScenarioProgram as ScenarioProgram
    from surefoot.scenario.simulation import simulate as simulate
    from surefoot.scenario.source import Source as Source
    from surefoot.scenario.sweep import Sweep as Sweep
    from surefoot.scenario.variational import VariationalInequality as VariationalInequality
    from surefoot.study.running import load as load
    from surefoot.study.running import run as run

# Each name loads its module on first use, so that a ranking never imports cvxpy.
_HOMES = {
    "Applied": "scenario.evaluate",
    "Source": "scenario.source",
    "UnboundedError": "scenario.errors",
    "InfeasibleError": "scenario.errors",
    "Sweep": "scenario.sweep",
    "Decision": "scenario.decision",
    "ScenarioProgram": "scenario.program",
    "VariationalInequality": "scenario.variational",
    "simulate": "scenario.simulation",
    "pick_to_learn": "scenario.picking",
    "certify": "scenario.decision_map",
    "InconsistentMapError": "scenario.decision_map",
    "risk_bounds": "bounds",
    "plan": "bounds",
    "Risk": "bounds",
    "load": "study.running",
    "run": "study.running",
    "write_report": "report",
    "working": "core.work",
    "Ranking": "preference.ranking",
    "Sorting": "preference.sorting",
}

__all__ = [
    "CancelledError",
    "ContradictionError",
    "InputError",
    "LimitError",
    "SolverError",
    "SurefootError",
    "UndecidedError",
    "__version__",
]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'surefoot' has no attribute {name!r}")
    return getattr(import_module(f"surefoot.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
