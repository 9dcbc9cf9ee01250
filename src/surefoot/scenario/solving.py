"""Solve a program in full: from a neighbour, else from the start, else by its slopes alone."""

from contextlib import suppress

from surefoot.core.errors import SolverError
from surefoot.scenario.following import settle
from surefoot.scenario.passes import Neighbour, nearest, optimise
from surefoot.scenario.setting import Setting
from surefoot.scenario.smoothing import approach, is_far
from surefoot.scenario.solved import Solved, conclude, upheld
from surefoot.scenario.source import Scenarios
from surefoot.scenario.start import Start, pilot
from surefoot.scenario.survey import Pool

_MOST_SCANS = 4


def solve(
    setting: Setting,
    scenarios: Scenarios,
    sample: Pool,
    warm: Neighbour | None = None,
    effort: float = 1.0,
) -> Solved:
    """Raises if the program is unbounded or infeasible, with that `effort` to find a conflict."""
    if warm and warm.suits(setting):
        # A start that is far off can mislead the solver, so only an optimum is believed.
        with suppress(SolverError):
            if (optimum := optimise(setting, scenarios, sample, warm)).settled.found.optimal:
                return conclude(optimum, scenarios, effort)
    try:
        return conclude(optimise(setting, scenarios, sample), scenarios, effort)
    except SolverError:
        if setting.foldable and (solved := _descend(setting, scenarios, sample)):
            return solved
        raise


def _descend(setting: Setting, scenarios: Scenarios, sample: Pool) -> Solved | None:
    """Newton's method needs no cones, whose solver can fail on high powers and exponentials."""
    light, start = pilot(setting.weighted(scenarios.count / len(sample)), sample.rows)
    if not isinstance(start, Start):
        return None
    setting, x = light.priced(setting.price), start.x
    x = approach(light, sample.rows, x, start.share * len(sample))
    for _ in range(_MOST_SCANS):
        if is_far(setting, x):
            break
        pool = nearest(setting, scenarios, sample, x, setting.gauge(x))
        x = approach(setting, pool.rows, x, start.share * scenarios.count)
        if regular := settle(setting, pool.rows, x):
            solved, x = Solved.of(regular, pool), regular.x
            if upheld([solved.claim], scenarios)[0]:
                return solved
    return None
