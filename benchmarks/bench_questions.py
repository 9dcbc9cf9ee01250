"""Interviews with simulated people: how often a stop is right, and how soon it comes.

The random pairs have no proof, and 200 of the likely models still order them both ways: a
stronger rival than any pair without a proof. Where no such pair is left, it asks Surefoot's own.
It stops by the same rule, and counts as `SOON` questions where it has not stopped by then.
"""

from typing import NamedTuple

import numpy as np

import surefoot as sf
from benchmarks.harness import Row
from benchmarks.people import person
from surefoot.preference.inputs.statements import Answer

PEOPLE, PEOPLE_AT_RANDOM, STUBBORN = 300, 12, 100
SOON, MOST_QUESTIONS = 30, 60


class Outcome(NamedTuple):
    questions: int
    stopped: bool
    right: bool


def open_pair(problem, seed, random):
    regrets = problem.recommendation(seed).regrets[:200]
    ahead = (regrets[:, :, None] < regrets[:, None]).any(axis=0) & problem.relations().is_possible
    pairs = np.argwhere(ahead & ahead.T)
    return [problem.names[a] for a in random.choice(pairs)] if len(pairs) else None


def interview(seed, slips, at_random=False, stubborn=False):
    """A `stubborn` person gives a pair the same answer each time, even if that is a mistake."""
    who, random = person(seed), np.random.default_rng([seed, 1])
    problem, said = sf.Ranking(who.table, who.criteria), {}
    while True:
        question, asked = problem.next_question(seed=seed), len(problem.statements)
        if (
            question.done
            or not question.answers
            or asked == (SOON if at_random else MOST_QUESTIONS)
        ):
            return Outcome(asked, question.done, who.is_best(question.leader))
        pair = (at_random and open_pair(problem, seed, random)) or question.subject
        chosen = who.choice(pair, slips, random)
        if stubborn:
            chosen = said.setdefault(frozenset(pair), chosen)
        [other] = set(pair) - {chosen}
        problem = problem.add(Answer(f"{chosen} > {other}"))


def rows():
    for slips, most in ((0, 12), (0.075, 15)):
        asked, stopped, right = np.array([interview(seed, slips) for seed in range(PEOPLE)]).T
        work = f"{PEOPLE} people, {slips:.1%} slips"
        wrong, late = (
            100 * (1 - right[stopped > 0].mean()),
            100 * np.mean(asked > SOON),
        )
        yield Row(f"{work}: stops with a wrong winner", "the allowance", wrong, 8, 1, "%")
        yield Row(f"{work}: no stop within {SOON} questions", "the allowance", late, 10, 1, "%")
        yield Row(f"{work}: mean length", "the allowance", asked.mean(), most, 1, "questions")
        ours = asked[:PEOPLE_AT_RANDOM].mean()
        theirs = np.mean([interview(s, slips, True).questions for s in range(PEOPLE_AT_RANDOM)])
        work = f"The first {PEOPLE_AT_RANDOM} of them: mean length"
        yield Row(work, "random open pairs", ours, theirs, 2, "questions")
    _, stopped, right = np.array([interview(s, 0.075, stubborn=True) for s in range(STUBBORN)]).T
    work = f"{STUBBORN} people who repeat all their 7.5% mistakes: stops with a wrong winner"
    yield Row(work, "the allowance", 100 * (1 - right[stopped > 0].mean()), 8, 1, "%")
