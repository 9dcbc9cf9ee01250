"""Questions until one alternative wins in 95% of the compatible models, over simulated users."""

import numpy as np

import surefoot as sf
from benchmarks.harness import Row
from benchmarks.preferences import study

USERS = 30


def questions_needed(seed, at_random):
    problem = sf.Ranking(**study(30, 5, 0, seed=seed))
    truth, random = problem.sample(1, seed + 1000).values[0], np.random.default_rng(seed)
    while not (question := problem.next_question("winner", seed=seed)).done:
        if at_random:
            necessary = problem.relations().is_necessary
            pair = random.choice(np.argwhere(~necessary & ~necessary.T))
        else:
            pair = [problem.names.index(name) for name in question.subject]
        worse, better = sorted(pair, key=truth.__getitem__)
        problem = problem.add(f"a{better} > a{worse}")
    return len(problem.statements)


def rows():
    ours, theirs = (
        np.mean([questions_needed(seed, at_random) for seed in range(USERS)])
        for at_random in (False, True)
    )
    work = f"A winner 95% sure, 30 x 5, mean of {USERS} simulated users"
    yield Row(work, "random open pairs", ours, theirs, 2.5, "questions")
