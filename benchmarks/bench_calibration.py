"""Whether what has a share of p comes true p of the time, for simulated people.

Claims that are proved either way are left out, since they would flatter the two ends.
"""

from functools import partial

import numpy as np

import surefoot as sf
from benchmarks.harness import Row
from benchmarks.people import choquet_person, person
from surefoot.preference.inputs.statements import Answer

PEOPLE = 320
STUDIES, PLAIN_DRAWS = 30, 150_000
STATED = (0, 3, 6, 12)
CLASSES = ("poor", "fair", "good")
ERROR = 0.02
# Some people have standards of their own, and some grade on a curve.
LIMITS = {
    "anywhere from 0.15 to 0.85": lambda values, random: np.sort(random.uniform(0.15, 0.85, 2)),
    "at quantiles of the table": lambda values, random: np.quantile(
        values, [random.uniform(0.15, 0.45), random.uniform(0.55, 0.85)]
    ),
}


def pair_claims(seed, person=person, **keys):
    """The share of each open comparison after a few random ones, and whether it is true."""
    who, random = person(seed), np.random.default_rng([seed, 2])
    names = list(who.table["g0"])
    pairs = (random.choice(names, 2, replace=False) for _ in range(STATED[seed // 4 % 4]))
    said = ["{} <= {}".format(*sorted(pair, key=who.value)) for pair in pairs]
    found = sf.Ranking(who.table, who.criteria, said, **keys).credibility(seed, ERROR)
    return found.shares[~found.proved], (who.values[:, None] >= who.values)[~found.proved]


def class_claims(seed, limits, **keys):
    """The same for classes, after a few random examples."""
    who, random = person(seed), np.random.default_rng([seed, 3])
    levels = np.digitize(who.values, LIMITS[limits](who.values, random) + 1e-9)
    shown = random.permutation(len(levels))[: STATED[seed // 4 % 4]]
    said = [f"a{a} in {CLASSES[levels[a]]}" for a in shown]
    found = sf.Sorting(who.table, who.criteria, CLASSES, said, **keys).credibility(seed, ERROR)
    truth = levels[:, None] == np.arange(len(CLASSES))
    return found.acceptability[~found.place_proved], truth[~found.place_proved]


def gaps(claims):
    """In points, for each tenth of the scale: how often its claims come true, less their share."""
    shares, truths = (np.concatenate(each) for each in zip(*claims, strict=True))
    tenths = np.minimum((10 * shares).astype(int), 9)
    return 100 * np.bincount(tenths, truths - shares) / np.bincount(tenths)


def deviations(seed, answered):
    """How far shares, or chances after answers, lie from plain rejection, in standard errors."""
    who, random = person(seed), np.random.default_rng([seed, 4])
    problem = sf.Ranking(who.table, who.criteria, slips=0.05)
    values = problem.sample(PLAIN_DRAWS, seed + 1).values
    weights = np.ones(len(values))
    for _ in range(8):
        pair = random.choice(problem.names, 2, replace=False)
        pair = problem.next_question(seed=seed).subject if answered else pair.tolist()
        [other] = set(pair) - {chosen := who.choice(pair, 0.075 * answered, random)}
        holds = np.subtract(*(values[:, problem.names.index(n)] for n in (chosen, other))) > 0
        if not answered and holds @ weights < PLAIN_DRAWS / 100:
            break
        weights *= np.where(holds, 0.95, 0.05) if answered else holds
        problem = problem.add((Answer if answered else str)(f"{chosen} > {other}"))
    found = problem.recommendation(seed + 2) if answered else problem.credibility(seed + 2)
    first = values == values.max(axis=1, keepdims=True)
    best = problem.names.index(found.best) if answered else (weights @ first).argmax()
    plain = np.average(first[:, best], weights=weights)
    variance = weights**2 @ (first[:, best] - plain) ** 2 / weights.sum() ** 2
    share = found.chance if answered else found.acceptability[best, 0]
    return (share - plain) / np.sqrt(found.error**2 + variance)


def rows():
    for what, answered in (("Shares", False), ("Chances after 8 answers", True)):
        spread = np.sqrt(np.mean([deviations(seed, answered) ** 2 for seed in range(STUDIES)]))
        work = f"{what}, {STUDIES} studies: root mean square gap from plain rejection"
        yield Row(work, "the 99.9% limit for true errors", spread, 1.41, 1, "standard errors")
    kinds = {f"Class shares, limits {key}": partial(class_claims, limits=key) for key in LIMITS}
    capacities = partial(pair_claims, person=choquet_person, model="choquet", additivity=3)
    kinds |= {"Pair shares": pair_claims, "Pair shares, 3-additive Choquet": capacities}
    for what, claims in kinds.items():
        worst = abs(gaps(map(claims, range(PEOPLE)))).max()
        work = f"{what}, {PEOPLE} people: the worst tenth's gap from what comes true"
        yield Row(work, "the allowance", worst, 7, 1, "points")
