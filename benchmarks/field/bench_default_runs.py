"""Default runs of large preference studies, beside the last release.

Each side runs in a process of its own, after small studies have compiled its kernels. What is
proved must be equal. No rank range may be wider than the release's, and no standard error larger
than both the release's and the one that either side aims at.
"""

import pickle
import subprocess
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.harness import RELEASE, Row, clock, released

GOAL = 5
AIMS = {"credibility_error": 0.005, "volume_error": 0.05}
PROVED = "necessary", "possible", "classes"

_RUN = """
import pickle, sys, time
import surefoot as sf
clock, studies = pickle.load(sys.stdin.buffer)
for kind, given in studies:
    start = getattr(time, clock)()
    found = getattr(sf, kind)(**given).analyse()
    str(found)
    seconds = getattr(time, clock)() - start
pickle.dump((seconds, found.to_dict()), sys.stdout.buffer)
"""


def hidden(alternatives, seed):
    """A table of six continuous criteria, and one person's values of its rows."""
    random = np.random.default_rng(seed)
    scores = np.round(100 * random.random((alternatives, 6)), 1)
    table = pd.DataFrame(scores).rename(index="a{}".format, columns="g{}".format)
    given = {"table": table, "criteria": dict.fromkeys(table, "max")}
    return given, np.sqrt(scores) @ random.dirichlet(np.full(6, 3.0)), random


def ranking(alternatives, statements, seed=0):
    given, values, random = hidden(alternatives, seed)
    pairs = (random.choice(alternatives, 2, replace=False) for _ in range(statements))
    said = ["a{} > a{}".format(*pair[np.argsort(-values[pair])]) for pair in pairs]
    return "Ranking", given | {"statements": said}


def sorting(alternatives, examples, seed=0):
    given, values, _ = hidden(alternatives, seed)
    classes = np.digitize(values, np.quantile(values, [0.33, 0.66]))
    said = [f"a{a} in {'ABC'[classes[a]]}" for a in range(examples)]
    return "Sorting", given | {"classes": list("ABC"), "statements": said}


def run(studies, environment=None):
    """The time that the last of the studies takes, and its findings."""
    message = pickle.dumps((clock.__name__, studies))
    command = [sys.executable, "-c", _RUN]
    return pickle.loads(subprocess.check_output(command, input=message, env=environment))


def check(ours, theirs):
    shared = [key for key in PROVED if key in theirs]
    assert shared and all(ours[key] == theirs[key] for key in shared), "the proofs differ"
    for name, (best, worst) in theirs.get("ranks", {}).items():
        assert best <= ours["ranks"][name][0] and ours["ranks"][name][1] <= worst, name
    own, other = (found | {"volume_error": found["volume"]["error"]} for found in (ours, theirs))
    for key, aim in AIMS.items():
        assert own[key] <= max(other[key], aim), (key, own[key], other[key])
    apart = abs(ours["volume"]["log10"] - theirs["volume"]["log10"])
    assert apart < 4 * np.hypot(own["volume_error"], other["volume_error"]), "the volumes differ"


def rows() -> Iterator[Row]:
    cases = {
        "a sorting of 500 with 250 examples": [sorting(80, 50), sorting(500, 250)],
        "a ranking of 250 with 100 statements": [ranking(40, 30), ranking(250, 100)],
    }
    with released() as environment:
        for name, studies in cases.items():
            (own, ours), (other, theirs) = run(studies), run(studies, environment)
            check(ours, theirs)
            yield Row(f"Default run, {name}", f"commit {RELEASE}", own, other, GOAL)
