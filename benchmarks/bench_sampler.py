"""CPU seconds for 10,000 effective draws, set-up included, beside hopsy's best walk.

10,000 draws give a share to a standard error of 0.005. Effective draws come from the spread
between the means of independent runs. Each of our runs on a table reads it, checks the statements
and tunes its walk. hopsy is given every benefit: it gets its matrices, its runs start from finished
draws, with no burn-in, and the search for its best walk, with rounding or without, is free.
It is not installed with Surefoot, since it brings a GPL solver along: `pip install hopsy`.
"""

import sys
import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import count

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import surefoot as sf
from benchmarks.harness import Row
from surefoot.core.work import working
from surefoot.polytope.region import Cut
from surefoot.polytope.sampling import Chains
from tests.polytope import regions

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


def streams(region, seed):
    """The mean points of 16 runs that share their set-up."""
    return Chains(region, seed).draw(WANTED // 16).mean(axis=1)


def from_table(given, seed):
    """The mean point of one run, from the table on."""
    return [sf.Ranking(**given).sample(WANTED, seed).points.mean(axis=0)]


def ours(run, probes, variances, worst):
    """Sets of as many runs as hopsy's, repeated until they take long enough to time."""
    run(0)
    draws, seeds, start = 0.0, count(), time.process_time()
    while (seconds := time.process_time() - start) < 1.5:
        means = []
        while len(means) < RUNS:
            means += [*run(next(seeds))]
        draws += RUNS * effective(np.array(means) @ probes.T, variances, worst)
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


def trade_offs(alternatives, criteria, levels, statements, seed=11):
    """A table whose rows have one total, so that few are dominated: its run, region, values."""
    random = np.random.default_rng(seed)
    shares = random.dirichlet(np.full(criteria, 2.0), alternatives)
    scores = shares.argsort(axis=0).argsort(axis=0) * levels // alternatives
    values = 1.0 * (scores[..., None] >= np.arange(1, levels)).reshape(alternatives, -1)
    weights = random.dirichlet(np.full(criteria, 3.0))
    truth = np.outer(weights, np.diff(np.sqrt(np.linspace(0, 1, levels)))).ravel()
    pairs = set()
    while len(pairs) < statements:
        a, b = random.choice(alternatives, 2, replace=False)
        if (values[a] - values[b]) @ truth > 1e-9 and (values[a] < values[b]).any():
            pairs.add((a, b))
    table = pd.DataFrame(scores).rename(index="a{}".format, columns="g{}".format)
    said = [f"a{a} > a{b}" for a, b in sorted(pairs)]
    given = {"table": table, "criteria": dict.fromkeys(table, "max"), "statements": said}
    region = regions.region(truth, [values[a] - values[b] for a, b in sorted(pairs)])
    return partial(from_table, given | {"prior": "uniform"}), region, values


def cases():
    """A name, our run, a region, its value rows, and the goal for values if there is one."""
    yield "16 dimensions, 10 statements", *trade_offs(20, 4, 5, 10), 20
    yield "36 dimensions, 150 statements", *trade_offs(200, 6, 7, 150), 20
    yield "245 dimensions, 15 statements", *trade_offs(50, 5, 50, 15), 30
    order = regions.full_order(20)
    yield "a full order of 20 weights", partial(streams, order), order, None, None
    thin = slabs(regions.ranking(40, 6, 7, 20, seed=11)[0], 3, 1e-4)
    yield "36 dimensions, 3 slabs of width 1e-4", partial(streams, thin), thin, None, None


def rows() -> Iterator[Row]:
    if find_spec("hopsy") is None:
        print("The sampler's rows are left out: hopsy is not installed.", file=sys.stderr)
        return
    with warnings.catch_warnings(action="ignore"):
        import hopsy
    for name, run, region, values, goal in cases():
        with working(jobs=1), threadpool_limits(1):
            draws = Chains(region, 99, count=RUNS).draw(64)
            if (
                abs(np.mean(run(0), axis=0) - draws.mean(axis=(0, 1))).max()
                > 0.2 * draws.std(axis=(0, 1)).max()
            ):
                raise AssertionError(f"the two sides sample different sets: {name}")
            peers = [Peer(hopsy, region, draws[:, -1], rounded) for rounded in (False, True)]
            measures = [("the worst coordinate", np.eye(len(region.inside)), True, 2)]
            measures += [("U", values, False, goal)] if goal else []
            found = []
            for what, probes, worst, aim in reversed(measures):
                variances = (draws @ probes.T).var(axis=(0, 1))
                other, walk = theirs(peers, probes, variances, worst)
                work = f"10,000 effective draws of {what}, {name}"
                own = ours(run, probes, variances, worst)
                found.append(Row(work, f"hopsy ({walk})", own, other, aim, "CPU s"))
        yield from found
