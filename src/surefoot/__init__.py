"""Decisions from limited evidence that say how far they can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING

from surefoot.core.version import __version__ as __version__

# Each name loads its module on first use, so that a ranking never imports cvxpy.
_HOMES = {
    "Plan": "bounds",
    "Risk": "bounds",
    "Validation": "bounds",
    "plan": "bounds",
    "risk_bounds": "bounds",
    "CancelledError": "core.errors",
    "ContradictionError": "core.errors",
    "InputError": "core.errors",
    "LimitError": "core.errors",
    "SolverError": "core.errors",
    "SurefootError": "core.errors",
    "UndecidedError": "core.errors",
    "Result": "core.result",
    "working": "core.work",
    "ClassCompromise": "preference.advice.compromise",
    "Compromise": "preference.advice.compromise",
    "Assignment": "preference.advice.likely_classes",
    "Question": "preference.advice.questions",
    "Recommendation": "preference.advice.recommendation",
    "Unknowns": "preference.advice.unknowns",
    "Screening": "preference.exclusions",
    "Nodes": "preference.nodes",
    "Certificate": "preference.certificate",
    "Explanation": "preference.explanation.result",
    "Findings": "preference.findings",
    "Fit": "preference.fitting.fit",
    "Ranges": "preference.fitting.ranges",
    "ValueFunction": "preference.fitting.value_function",
    "CrossValidation": "preference.fitting.validation",
    "FittedModel": "preference.scoring.model",
    "Scored": "preference.scoring.scored",
    "Group": "preference.groups",
    "Ranking": "preference.ranking",
    "Classes": "preference.robust.assignments",
    "Conflicts": "preference.robust.conflicts",
    "Ranks": "preference.robust.extreme_ranks",
    "Improvement": "preference.robust.improvement",
    "Relations": "preference.robust.relations",
    "Sorting": "preference.sorting",
    "Credibility": "preference.stochastic.credibility",
    "Sample": "preference.stochastic.draws",
    "Volume": "preference.stochastic.volume",
    "write_report": "report",
    "showing_progress": "report.progress",
    "Certified": "scenario.blackbox.result",
    "Decision": "scenario.results.decision",
    "InconsistentMapError": "scenario.blackbox.certify",
    "certify": "scenario.blackbox.certify",
    "Diagnostics": "scenario.results.diagnostics",
    "InfeasibleError": "scenario.errors",
    "UnboundedError": "scenario.errors",
    "RiskNotMetError": "bounds.holdout",
    "expected": "scenario.canon.averages",
    "shortfall": "scenario.canon.averages",
    "Applied": "scenario.canon.tapes.applied",
    "pick_to_learn": "scenario.blackbox.pick_to_learn",
    "ScenarioProgram": "scenario.program",
    "Simulation": "scenario.simulation",
    "simulate": "scenario.simulation",
    "Source": "scenario.data.source",
    "Point": "scenario.sweep.result",
    "Sweep": "scenario.sweep.result",
    "WalkForward": "scenario.results.walk_forward",
    "Equilibrium": "scenario.variational",
    "VariationalInequality": "scenario.variational",
    "StudyResult": "study.result",
    "load_model": "study.model_file",
    "save_model": "study.model_file",
    "load": "study.running",
    "run": "study.running",
}

# Type checkers must not see `__getattr__`, or they would accept any name at all.
if TYPE_CHECKING:
    from surefoot.bounds import Plan as Plan
    from surefoot.bounds import Risk as Risk
    from surefoot.bounds import Validation as Validation
    from surefoot.bounds import plan as plan
    from surefoot.bounds import risk_bounds as risk_bounds
    from surefoot.bounds.holdout import RiskNotMetError as RiskNotMetError
    from surefoot.core.errors import CancelledError as CancelledError
    from surefoot.core.errors import ContradictionError as ContradictionError
    from surefoot.core.errors import InputError as InputError
    from surefoot.core.errors import LimitError as LimitError
    from surefoot.core.errors import SolverError as SolverError
    from surefoot.core.errors import SurefootError as SurefootError
    from surefoot.core.errors import UndecidedError as UndecidedError
    from surefoot.core.result import Result as Result
    from surefoot.core.work import working as working
    from surefoot.preference.advice.compromise import ClassCompromise as ClassCompromise
    from surefoot.preference.advice.compromise import Compromise as Compromise
    from surefoot.preference.advice.likely_classes import Assignment as Assignment
    from surefoot.preference.advice.questions import Question as Question
    from surefoot.preference.advice.recommendation import Recommendation as Recommendation
    from surefoot.preference.advice.unknowns import Unknowns as Unknowns
    from surefoot.preference.certificate import Certificate as Certificate
    from surefoot.preference.exclusions import Screening as Screening
    from surefoot.preference.explanation.result import Explanation as Explanation
    from surefoot.preference.findings import Findings as Findings
    from surefoot.preference.fitting.fit import Fit as Fit
    from surefoot.preference.fitting.ranges import Ranges as Ranges
    from surefoot.preference.fitting.validation import CrossValidation as CrossValidation
    from surefoot.preference.fitting.value_function import ValueFunction as ValueFunction
    from surefoot.preference.groups import Group as Group
    from surefoot.preference.nodes import Nodes as Nodes
    from surefoot.preference.ranking import Ranking as Ranking
    from surefoot.preference.robust.assignments import Classes as Classes
    from surefoot.preference.robust.conflicts import Conflicts as Conflicts
    from surefoot.preference.robust.extreme_ranks import Ranks as Ranks
    from surefoot.preference.robust.improvement import Improvement as Improvement
    from surefoot.preference.robust.relations import Relations as Relations
    from surefoot.preference.scoring.model import FittedModel as FittedModel
    from surefoot.preference.scoring.scored import Scored as Scored
    from surefoot.preference.sorting import Sorting as Sorting
    from surefoot.preference.stochastic.credibility import Credibility as Credibility
    from surefoot.preference.stochastic.draws import Sample as Sample
    from surefoot.preference.stochastic.volume import Volume as Volume
    from surefoot.report import write_report as write_report
    from surefoot.report.progress import showing_progress as showing_progress
    from surefoot.scenario.blackbox.certify import InconsistentMapError as InconsistentMapError
    from surefoot.scenario.blackbox.certify import certify as certify
    from surefoot.scenario.blackbox.pick_to_learn import pick_to_learn as pick_to_learn
    from surefoot.scenario.blackbox.result import Certified as Certified
    from surefoot.scenario.canon.averages import expected as expected
    from surefoot.scenario.canon.averages import shortfall as shortfall
    from surefoot.scenario.canon.tapes.applied import Applied as Applied
    from surefoot.scenario.data.source import Source as Source
    from surefoot.scenario.errors import InfeasibleError as InfeasibleError
    from surefoot.scenario.errors import UnboundedError as UnboundedError
    from surefoot.scenario.program import ScenarioProgram as ScenarioProgram
    from surefoot.scenario.results.decision import Decision as Decision
    from surefoot.scenario.results.diagnostics import Diagnostics as Diagnostics
    from surefoot.scenario.results.walk_forward import WalkForward as WalkForward
    from surefoot.scenario.simulation import Simulation as Simulation
    from surefoot.scenario.simulation import simulate as simulate
    from surefoot.scenario.sweep.result import Point as Point
    from surefoot.scenario.sweep.result import Sweep as Sweep
    from surefoot.scenario.variational import Equilibrium as Equilibrium
    from surefoot.scenario.variational import VariationalInequality as VariationalInequality
    from surefoot.study.model_file import load_model as load_model
    from surefoot.study.model_file import save_model as save_model
    from surefoot.study.result import StudyResult as StudyResult
    from surefoot.study.running import load as load
    from surefoot.study.running import run as run
else:
    __all__ = ["__version__", *_HOMES]

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'surefoot' has no attribute {name!r}")
        return getattr(import_module(f"surefoot.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted(__all__)
