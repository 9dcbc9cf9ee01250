"""CPU seconds for 10,000 effective draws, set-up included, beside hopsy's best walk.

10,000 draws give a share to a standard error of 0.005. Effective draws come from the spread
between the means of independent runs. hopsy is given every benefit: its runs start from finished
draws, with no burn-in, and the search for its best walk, with rounding or without, is free.
It is not installed with Surefoot, since it brings a GPL solver along: `pip install hopsy`.
"""

import sys
import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from itertools import count

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row
from surefoot.core.work import working
from surefoot.polytope.region import Cut
from surefoot.polytope.sampling import Chains
from tests.polytope.regions import full_order, ranking

WANTED = 10_000
RUNS = 96
TRIAL_RUNS = 16
KEPT = 200
LONGEST_RUN = 0.15
WALKS = ("UniformCoordinateHitAndRun", "UniformHitAndRun", "BilliardWalk")


def effective(means, variances, worst):
    """Effective draws in one run, for the worst or the median column of runs x columns."""
    varying = variances > 1e-24
    draws = variances[varying] / means[:, varying].var(axis=0, ddof=1)
    return draws.min() if worst else np.median(draws)


def ours(region, probes, variances, worst):
    """Sets of as many runs as hopsy's, repeated until they take long enough to time."""
    draws, seeds, start = 0.0, count(), time.process_time()
    while (seconds := time.process_time() - start) < 1.5:
        streams = (Chains(region, next(seeds)) for _ in range(RUNS // 16))
        means = [each.draw(WANTED // 16, lambda x: x @ probes.T).mean(axis=1) for each in streams]
        draws += RUNS * effective(np.concatenate(means), variances, worst)
    return seconds * WANTED / draws


class Peer:
    """One of hopsy's problems: the region without its last coordinate, perhaps rounded."""

    def __init__(self, hopsy, region, draws, rounded):
        rows = np.vstack([np.eye(len(region.inside)), *(cut.rows for cut in region.cuts)])
        start = time.process_time()
        self.hopsy, self.problem = hopsy, hopsy.Problem(rows[:, -1:] - rows[:, :-1], rows[:, -1])
        if rounded:
            self.problem = hopsy.round(self.problem, simplify=False)
        self.setup = time.process_time() - start
        self.starts = hopsy.transform(self.problem, draws[:, :-1]) if rounded else draws[:, :-1]

    def means(self, walk, runs, thinning):
        """The mean point of each run, and the seconds that one took."""
        hopsy, means, seconds = self.hopsy, [], 0.0
        for run in range(runs):
            proposal = getattr(hopsy, f"{walk}Proposal")
            chain = hopsy.MarkovChain(self.problem, proposal, starting_point=self.starts[run])
            if walk == "BilliardWalk":
                # A flight about as long as the region is wide.
                chain.proposal.stepsize = 2 * np.sqrt(np.var(self.starts, axis=0).sum())
            random, start = hopsy.RandomNumberGenerator(thinning, run), time.process_time()
            mean = hopsy.sample(chain, random, KEPT, thinning)[1][0].mean(axis=0)
            seconds += time.process_time() - start
            means.append([*mean, 1 - mean.sum()])
        return np.array(means), seconds / runs


def theirs(peers, probes, variances, worst):
    def cost(peer, walk, runs, thinning):
        means, seconds = peer.means(walk, runs, thinning)
        draws = effective(means @ probes.T, variances, worst)
        return peer.setup + seconds * WANTED / draws, draws, seconds

    trials = []
    for peer in peers:
        for walk in WALKS:
            # Short runs flatter a walk, as each is worth one draw by its start alone.
            thinning = 1
            while True:
                total, draws, seconds = cost(peer, walk, TRIAL_RUNS, thinning)
                if draws >= 10 or seconds > LONGEST_RUN / 3:
                    break
                thinning *= 3
            trials.append((total, walk, peer, thinning))
    finals = [
        (cost(peer, walk, RUNS, thinning)[0], walk + (", rounded" if peer is peers[1] else ""))
        for _, walk, peer, thinning in sorted(trials, key=lambda trial: trial[0])[:2]
    ]
    return min(finals)


def slabs(region, number, width):
    """The first statements become near-ties."""
    rows = [cut.rows - cut.rows @ region.inside + width / 2 for cut in region.cuts[:number]]
    thin = (Cut(np.vstack([row, width - row])) for row in rows)
    return replace(region, cuts=(*thin, *region.cuts[number:]))


def cases():
    """A name, a region, its value rows, and the goal for values if there is one."""
    yield "16 dimensions, 10 statements", *ranking(20, 4, 5, 10, seed=11), 20
    yield "36 dimensions, 150 statements", *ranking(200, 6, 7, 150, seed=11), 8
    yield "245 dimensions, 15 statements", *ranking(50, 5, None, 15, seed=11), 25
    yield "a full order of 20 weights", full_order(20), None, None
    thin = slabs(ranking(40, 6, 7, 20, seed=11)[0], 3, 1e-4)
    yield "36 dimensions, 3 slabs of width 1e-4", thin, None, None


def rows() -> Iterator[Row]:
    if find_spec("hopsy") is None:
        print("The sampler's rows are left out: hopsy is not installed.", file=sys.stderr)
        return
    with warnings.catch_warnings(action="ignore"):
        import hopsy
    for name, region, values, goal in cases():
        with working(jobs=1), threadpool_limits(1):
            draws = Chains(region, 99, count=RUNS).draw(64)
            peers = [Peer(hopsy, region, draws[:, -1], rounded) for rounded in (False, True)]
            measures = [("the worst coordinate", np.eye(len(region.inside)), True, 2)]
            measures += [("U", values, False, goal)] if goal else []
            found = []
            for what, probes, worst, aim in reversed(measures):
                variances = (draws @ probes.T).var(axis=(0, 1))
                other, walk = theirs(peers, probes, variances, worst)
                work = f"10,000 effective draws of {what}, {name}"
                own = ours(region, probes, variances, worst)
                found.append(Row(work, f"hopsy ({walk})", own, other, aim, "CPU s"))
        yield from found
