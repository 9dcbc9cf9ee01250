"""Solve for all scenarios in a few passes: each keeps only those near or past the boundary."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.scenario.gauge import Gauge
from surefoot.scenario.setting import Setting
from surefoot.scenario.smoothing import approach
from surefoot.scenario.source import Scenarios
from surefoot.scenario.start import Start, finish, folds, pilot, runs_away
from surefoot.scenario.survey import Pool
from surefoot.scenario.working_set import Settled, highest
from surefoot.solvers.outcome import Status


@dataclass(frozen=True, eq=False)
class Optimum:
    """The answer for all scenarios. `pool` holds every one that is violated or nearly so."""

    setting: Setting
    pool: Pool
    settled: Settled
    next_pool: Pool


@dataclass(frozen=True, eq=False)
class _Scan:
    kept: Pool
    violated: Ints
    total: float


def optimise(
    setting: Setting, scenarios: Scenarios, sample: Pool, warm: Optimum | None = None
) -> Optimum:
    """`warm` is the optimum of a neighbouring program that violates no fewer scenarios."""
    if warm is not None:
        pool, settled = warm.next_pool, _continued(setting, warm)
    else:
        weight = scenarios.count / len(sample)
        light, start = pilot(setting.weighted(weight), sample.rows)
        setting, pool = replace(light, price=setting.price), sample
        if isinstance(start, Settled):
            settled = start
        elif weight > 1 and folds(setting, start.share * scenarios.count):
            x = approach(light, sample.rows, start.x)
            scan = _scan(setting, scenarios, x, setting.gauge(x), _spare(setting, sample), True)
            pool = scan.kept
            settled = finish(setting, pool.rows, replace(start, x=x), start.share * scenarios.count)
        else:
            settled = finish(light, sample.rows, start, start.share * len(sample))
            return _complete(setting, scenarios, sample, sample, settled, exact=weight == 1)
        if isinstance(start, Settled):
            return _complete(setting, scenarios, sample, pool, settled, exact=weight == 1)
    return _complete(setting, scenarios, sample, pool, settled, exact=True)


def _continued(setting: Setting, warm: Optimum) -> Settled:
    before, pool = warm.settled.found, warm.next_pool
    violated = float((setting.excess(before.x, pool.rows) > 0).sum())
    if setting.price and warm.setting.price:
        violated *= min(warm.setting.price / setting.price, 1)
    held = np.isin(pool.numbers, warm.pool.numbers[warm.settled.working[before.needed]])
    same = setting.model is warm.setting.model
    return finish(setting, pool.rows, Start(before.x, np.flatnonzero(held), 0, same), violated)


def _spare(setting: Setting, sample: Pool) -> float:
    """The share of satisfied scenarios worth keeping: a sample's decision is off by about that."""
    return min((3 * setting.size + 30) / len(sample), 0.25)


def _complete(
    setting: Setting, scenarios: Scenarios, sample: Pool, pool: Pool, settled: Settled, exact: bool
) -> Optimum:
    """Scan and solve until no scenario outside the pool objects.

    `settled` is `exact` if it is the pool's own optimum, and not that of a weighted sample.
    """
    spare, exact = _spare(setting, sample), exact or setting.price is None
    while settled.found.status is not Status.INFEASIBLE and len(pool) < scenarios.count:
        found, relaxed = settled.found, setting.price is not None
        gauge = settled.gauge(setting, pool.rows)
        scan = _scan(setting, scenarios, found.x, gauge, spare, relaxed and found.optimal)
        wider = Pool.merged(
            [pool if exact or setting.model.recourse.size else pool[settled.working], scan.kept]
        )
        working = np.searchsorted(wider.numbers, pool.numbers[settled.working])
        if exact and np.isin(scan.violated, pool.numbers, kind="table").all():
            return Optimum(setting, wider, replace(settled, working=working), scan.kept)
        if not found.optimal and relaxed and runs_away(setting, found.x, scan.total):
            break
        held = working if setting.integer or not found.optimal else working[found.needed]
        start = Start(found.x if found.optimal else np.zeros(0), held)
        violated = len(scan.violated) if relaxed else 0
        if not found.optimal and relaxed:
            setting, fresh = pilot(setting, wider.rows)
            start, violated = (
                (start, 0) if isinstance(fresh, Settled) else (fresh, int(fresh.share * len(wider)))
            )
            if isinstance(fresh, Settled):
                pool, settled, exact, spare = wider, fresh, True, min(4 * spare, 1.0)
                continue
        pool, settled = wider, finish(setting, wider.rows, start, violated)
        exact, spare = True, spare if found.optimal else min(4 * spare, 1.0)
    return Optimum(setting, pool, settled, pool)


def _scan(
    setting: Setting, scenarios: Scenarios, x: Floats, gauge: Gauge, spare: float, every: bool
) -> _Scan:
    """Keep the worst `spare` share of each part; with `every`, that many beyond the violated."""
    parts = scenarios.map(
        partial(_scan_part, setting, x, gauge, spare, every), "Scanning scenarios"
    )
    violated = np.concatenate([part.violated for part in parts])
    return _Scan(Pool.merged([part.kept for part in parts]), violated, sum(p.total for p in parts))


def _scan_part(
    setting: Setting, x: Floats, gauge: Gauge, spare: float, every: bool, start: int, rows: Floats
) -> _Scan:
    scores = gauge.scores(setting.margins(x, rows))
    positive, violated = int((scores > 0).sum()), np.flatnonzero(scores > 1)
    certain = positive + len(violated) // 3 if every else positive - len(violated)
    kept = highest(scores, certain + int(spare * len(rows)) + 16)
    relaxed = setting.price is not None and not every
    total = float(setting.excess(x, rows[violated]).clip(0).sum()) if relaxed else 0.0
    return _Scan(Pool(start + kept, rows[kept]), start + violated, total)
