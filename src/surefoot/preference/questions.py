"""The question whose answer is expected to say most about a goal."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.blocks import Block, Section, Table, Text, listed, sampled_share
from surefoot.core.errors import InputError
from surefoot.preference.comparisons import outranking_tests
from surefoot.preference.draws import TIE, class_levels, gathered, passing, standings, streams
from surefoot.preference.engine import Engine
from surefoot.preference.kernels import values_at
from surefoot.preference.results import Part
from surefoot.preference.statements import Answer, Comparison, Example, Outranks, Statement, quoted
from surefoot.proof.forms import pack

DRAWS = 2_000
SURE = 0.95
# Pairs come from this many alternatives: the leaders, or those whose rank is least clear.
CANDIDATES = 80


@dataclass(frozen=True, eq=False, repr=False)
class Question(Part):
    """`answers` maps each label to the statement that it stands for; no answer contradicts.

    `settled` is how much of the goal is known, and `done` says that there is no need to go on.
    """

    goal: str
    settled: float
    done: bool
    status: str
    text: str = ""
    subject: tuple[str, ...] = ()
    answers: dict[str, str] = field(default_factory=dict)
    bits: float = 0.0
    table: Table | None = None

    def to_dict(self) -> dict[str, Any]:
        found = {key: value for key, value in vars(self).items() if key != "table"}
        return found | {"subject": list(self.subject)}

    def describe(self) -> list[Section]:
        blocks: list[Block] = [Text(self.status + (" That is enough to stop." * self.done))]
        blocks += [Text(self.text), self.table] if self.table else [Text("Nothing is left to ask.")]
        return [Section("The next question", "recommendation", blocks)]


def _entropy(counts: Floats) -> Floats:
    """In bits, along the last axis."""
    shares = counts / counts.sum(axis=-1, keepdims=True)
    return np.asarray(-(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1))


def _information(answers: Bools, labels: Ints | None) -> Floats:
    """What each yes-or-no column says about the labels; without them, about the whole model."""

    def entropy(yes: Floats, total: Any) -> Floats:
        return _entropy(np.stack([yes, total - yes], axis=-1))

    bits = entropy(answers.sum(axis=0), len(answers))
    if labels is None:
        return bits
    order = np.argsort(labels, kind="stable")
    _, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    within = np.add.reduceat(answers[order], starts, axis=0, dtype=np.int32)
    # A little of the answer's own entropy breaks ties towards a pair that is still open.
    return np.asarray(1.001 * bits - sizes / len(labels) @ entropy(within, sizes[:, None]))


def _level(counts: Ints) -> bool:
    """Whether the two largest counts differ by less than three standard errors."""
    second, first = np.sort(np.append(counts, 0))[-2:]
    return bool(first - second < 3 * np.sqrt(first + second))


class _Inquiry:
    """Draws of the compatible models, turned into ranked subjects and a state of the goal."""

    def __init__(self, engine: Engine, goal: str, k: int, seed: int) -> None:
        self.engine, self.source = engine, streams(engine, seed)
        if goal == "classes":
            self._classes()
        elif engine.model.valued:
            self._ranks(1 if goal == "winner" else k if goal == "top" else None)
        else:
            self._outranking()

    def _classes(self) -> None:
        engine = self.engine
        assert engine.classes is not None
        levels = gathered(self.source, DRAWS, lambda x: class_levels(engine, x).reshape(len(x), -1))
        levels = levels.reshape(DRAWS, engine.table.count, -1)
        inside = [
            (levels[..., 0] <= h) & (h <= levels[..., -1]) for h in range(len(engine.classes))
        ]
        counts = np.stack([(own / sum(inside)).sum(axis=0) for own in inside], axis=1)
        self.subjects, self.bits = np.arange(len(counts))[:, None], _entropy(counts)
        self._shares(counts.max(axis=1) / DRAWS, "alternatives get the same class")

    def _outranking(self) -> None:
        tests, count = outranking_tests(self.engine), self.engine.table.count
        yes = gathered(self.source, DRAWS // 4, lambda x: passing(tests, x)).astype(bool)
        others = np.flatnonzero(~np.eye(count, dtype=bool))
        self.subjects = np.stack(np.divmod(others, count), axis=1)
        self.bits, shares = _information(yes[:, others], None), yes[:, others].mean(axis=0)
        self._shares(np.maximum(shares, 1 - shares), "ordered pairs get the same answer")

    def _ranks(self, top: int | None) -> None:
        packed, names = pack(self.engine.model.values), self.engine.names
        tie = TIE * abs(packed.levels[0]).max(initial=0)
        scores = gathered(self.source, DRAWS, lambda x: standings(values_at(packed, x), tie))
        labels, interest = None, scores.std(axis=0)
        if top is None:
            wins = np.array([(own[:, None] >= scores).mean(axis=0) for own in scores.T])
            pairs = np.triu_indices(len(names), 1)
            self._shares(np.maximum(wins, wins.T)[pairs], "pairs come in the same order")
            interest = -abs(wins - 0.5).min(axis=1)
        else:
            chosen = scores >= len(names) - top
            _, firsts, labels, sizes = np.unique(
                np.packbits(chosen, axis=1), True, True, True, axis=0
            )
            self.settled = sizes.max() / DRAWS
            self.done = self.settled >= SURE
            leaders = listed([names[a] for a in np.flatnonzero(chosen[firsts[sizes.argmax()]])])
            what = "First place goes to" if top == 1 else f"The top {top} are"
            share = sampled_share(self.settled).text
            self.status = f"{what} {leaders} in {share} of the compatible models."
            self.status += " Others are as likely, within sampling error." * _level(sizes)
            interest = chosen.std(axis=0) + 1e-6 * scores.mean(axis=0)
        among = np.sort(np.argsort(-interest, kind="stable")[:CANDIDATES])
        self.subjects = among[np.stack(np.triu_indices(len(among), 1), axis=1)]
        first, second = (scores[:, own] for own in self.subjects.T)
        self.bits = _information(first > second, labels)

    def _shares(self, likeliest: Floats, what: str) -> None:
        sure = likeliest >= SURE
        self.settled, self.done = sure.mean() if len(sure) else 1.0, sure.all()
        self.status = (
            f"{sure.sum():,} of {len(sure):,} {what} in at least {SURE:.0%} of the "
            "compatible models."
        )


def next_question(
    engine: Engine, goal: str, k: int, skip: Iterable[Collection[str]], seed: int
) -> Question:
    if (goal == "classes") != bool(engine.rule) and (goal == "classes" or not engine.model.valued):
        raise InputError(f"The goal {goal!r} does not suit this kind of study. Leave it out.")
    if goal in ("winner", "top") and not engine.model.valued:
        engine.model.refuse(f"The goal {goal!r}", 'Use "order".')
    inquiry = _Inquiry(engine, goal, k, seed)
    state = goal, float(inquiry.settled), bool(inquiry.done), inquiry.status
    find, directed = engine.table.names.find, not engine.model.valued
    skipped = {tuple(own if directed else sorted(own)) for own in ([*map(find, s)] for s in skip)}
    for place in np.argsort(-inquiry.bits.round(9), kind="stable").tolist():
        subject = tuple(inquiry.subjects[place].tolist())
        if inquiry.bits[place] <= 0:
            break
        if subject in skipped:
            continue
        text, options = _wording(engine, subject)
        answers: dict[str, str] = {
            label: Answer(words)
            for label, words, statement in options
            if engine.prover.find(engine.stating.formula(statement))
        }
        if len(answers) > 1:
            names = tuple(engine.names[a] for a in subject)
            rows = [
                [
                    each.name,
                    *(each.shown(engine.table.scores[a, j]) for a in subject),
                    _better(each.sign),
                ]
                for j, each in enumerate(engine.table.criteria)
            ]
            table = Table(["Criterion", *names, "Better is"], rows)
            return Question(*state, text, names, answers, float(inquiry.bits[place]), table)
    return Question(*state)


def _better(sign: int) -> str:
    return "higher" if sign > 0 else "lower"


def _wording(
    engine: Engine, subject: tuple[int, ...]
) -> tuple[str, list[tuple[str, str, Statement]]]:
    """The question, and for each answer its label, its words and its meaning."""
    names = [engine.names[a] for a in subject]
    if len(subject) == 1:
        assert engine.classes is not None
        return f"Which class does {names[0]} belong in?", [
            (label, f"{quoted(names[0])} in {quoted(label)}", Example(subject[0], h, h))
            for h, label in enumerate(engine.classes.all)
        ]
    (a, b), (first, second) = subject, map(quoted, names)
    if not engine.model.valued:
        return f"Is {names[0]} at least as good as {names[1]}?", [
            ("yes", f"{first} outranks {second}", Outranks(a, b, True)),
            ("no", f"not {first} outranks {second}", Outranks(a, b, False)),
        ]
    labels = [f'"{name}"' if name == "equal" else name for name in names]
    return f"Which do you prefer: {names[0]} or {names[1]}?", [
        (labels[0], f"{first} > {second}", Comparison([(a,), (b,)], [">"])),
        (labels[1], f"{second} > {first}", Comparison([(b,), (a,)], [">"])),
        ("equal", f"{first} = {second}", Comparison([(a,), (b,)], ["="])),
    ]
