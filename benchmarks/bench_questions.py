"""Questions until one alternative wins in 95% of the compatible models, over simulated users.

The random pairs are ones that a sample of compatible models still orders both ways, which is a
stronger rival than any pair without a proof.
"""

import numpy as np

import surefoot as sf
from benchmarks.harness import Row
from benchmarks.preferences import study

USERS = 30


def questions_needed(seed, at_random, shape):
    problem = sf.Ranking(**study(30, 5, 0, seed=seed, shape=shape))
    truth, random = problem.sample(1, seed + 1000).values[0], np.random.default_rng(seed)
    while not (question := problem.next_question("winner", seed=seed)).done:
        if at_random:
            values = problem.sample(200, seed).values
            ahead = (values[:, :, None] > values[:, None]).any(axis=0)
            pair = random.choice(np.argwhere(ahead & ahead.T))
        else:
            pair = [problem.names.index(name) for name in question.subject]
        worse, better = sorted(pair, key=truth.__getitem__)
        problem = problem.add(f"a{better} > a{worse}")
    return len(problem.statements)


def rows():
    for name, shape in (("continuous", {}), ("with 3 break points", {"breakpoints": 3})):
        ours, theirs = (
            np.mean([questions_needed(seed, at_random, shape) for seed in range(USERS)])
            for at_random in (False, True)
        )
        work = f"A winner 95% sure, 30 x 5 {name}, mean of {USERS} simulated users"
        yield Row(work, "random open pairs", ours, theirs, 2.5, "questions")
