"""The question whose answer is expected to say most about a goal."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from surefoot.core.arrays import Bools, Floats, Ints
from surefoot.core.blocks import Block, Section, Table, Text, listed
from surefoot.core.errors import InputError
from surefoot.preference.advice.answers import subjects
from surefoot.preference.advice.posterior import SURE, posterior
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.inputs.criteria import Criterion
from surefoot.preference.inputs.statements import Answer, quoted
from surefoot.preference.results import Part, chance_in_words

Goal = Literal["winner", "top", "order", "classes"]
# Pairs come from this many alternatives: the leaders, or those whose rank is least clear.
CANDIDATES = 80
# People tend to repeat a mistake, so each like answer leaves a question this share of its worth.
REPEATED = 0.3


@dataclass(frozen=True, eq=False, repr=False)
class Question(Part):
    """The next question, and how sure the goal is without it.

    Attributes
    ----------
    subject : tuple of str
        What the `text` asks about.
    answers : dict
        Each label with the statement that it stands for. Any may be given; there is none if nothing
        is left to ask.
    leader : str or None
        In a ranking, the likeliest best.
    settled : float
        How much of the goal is known: for the winner, the leader's chance.
    done : bool
        Whether the goal is 95% sure, with slips allowed for.
    set_aside : tuple of str
        The answers that clashed.

    References
    ----------
    Ciomek, Kadziński and Tervonen, "Heuristics for prioritizing pair-wise elicitation questions
    with additive multi-attribute value models", Omega 71 (2017).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> cars.next_question().answers
    {'B': 'B > C', 'C': 'C > B', 'equal': 'B = C'}
    """

    goal: Goal
    settled: float
    done: bool
    status: str
    leader: str | None
    set_aside: tuple[str, ...]
    notes: tuple[str, ...]
    text: str = ""
    subject: tuple[str, ...] = ()
    answers: dict[str, str] = field(default_factory=dict)
    bits: float = 0.0
    table: Table | None = None

    @property
    def progress(self) -> str:
        """`settled` in words, rounded as the recommendation's chance is."""
        if self.goal in ("winner", "top"):
            return f"{chance_in_words(self.settled)} sure"
        return f"{int(100 * self.settled)}% settled"

    def to_dict(self) -> dict[str, Any]:
        found = {key: value for key, value in vars(self).items() if key != "table"}
        return found | {key: list(found[key]) for key in ("subject", "set_aside", "notes")}

    def describe(self) -> list[Section]:
        blocks: list[Block] = [Text(self.status + (" That is enough to stop." * self.done))]
        blocks += map(Text, self.notes)
        blocks += [Text(self.text), self.table] if self.table else [Text("Nothing is left to ask.")]
        return [Section("The next question", "recommendation", blocks)]


def _entropy(counts: Floats) -> Floats:
    """In bits, along the last axis."""
    shares = counts / counts.sum(axis=-1, keepdims=True)
    return np.asarray(-(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1))


def _heard(chances: Floats, slips: float) -> Floats:
    """The entropy of an answer that may be a slip, from the chances of the true answers."""
    others = slips / (chances.shape[-1] - 1)
    return _entropy(chances * (1 - slips - others) + others)


def _either(yes: Floats, slips: float) -> Floats:
    return _heard(np.stack([yes, 1 - yes], axis=-1), slips)


def _about_model(chances: Floats, slips: float) -> Floats:
    """The mutual information between an answer and the whole model."""
    return np.asarray(_heard(chances, slips) - _heard(np.eye(chances.shape[-1])[0], slips))


def _information(answers: Bools, labels: Ints | None, slips: float) -> Floats:
    """What each yes-or-no column says about the labels; without them, about the whole model."""
    yes = answers.mean(axis=0)
    bits = _about_model(np.stack([yes, 1 - yes], axis=-1), slips)
    if labels is None:
        return bits
    order = np.argsort(labels, kind="stable")
    _, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    within = np.add.reduceat(answers[order], starts, axis=0, dtype=np.int32) / sizes[:, None]
    # A little of the former breaks ties towards a pair that is still open.
    mutual = _either(yes, slips) - sizes / len(labels) @ _either(within, slips)
    return np.where(bits > 0, mutual + 0.001 * bits, 0.0)


class _Inquiry:
    """Draws of the posterior, turned into ranked subjects and a state of the goal."""

    def __init__(self, compatible: CompatibleSet, goal: Goal, k: int, seed: int) -> None:
        self.drawn, self.slips = posterior(compatible, seed), compatible.settings.slips
        self.names = compatible.names
        self.leader = None if compatible.rule else self.names[self.drawn.favourites[0]]
        if goal == "classes":
            self._classes()
        elif compatible.model.valued:
            self._ranks(1 if goal == "winner" else k if goal == "top" else None)
        else:
            self._outranking()

    def _classes(self) -> None:
        chances = self.drawn.class_chances
        self.subjects = np.arange(len(chances))[:, None]
        self.bits = _about_model(chances, self.slips)
        self._shares(chances.max(axis=1), "classes")

    def _outranking(self) -> None:
        self.subjects = np.argwhere(~np.eye(len(self.names), dtype=bool))
        yes = self.drawn.outranking[tuple(self.subjects.T)]
        self.bits = _about_model(np.stack([yes, 1 - yes], axis=-1), self.slips)
        self._shares(np.maximum(yes, 1 - yes), "outrankings")

    def _ranks(self, top: int | None) -> None:
        scores, labels = self.drawn.scores, None
        if top is None:
            wins = np.array([(own[:, None] >= scores).mean(axis=0) for own in scores.T])
            self._shares(np.maximum(wins, wins.T)[np.triu_indices(len(wins), 1)], "comparisons")
            interest = -abs(wins - 0.5).min(axis=1)
        else:
            chosen = scores >= len(self.names) - top
            labels = self._leaders(chosen, top)
            interest = chosen.std(axis=0) + 1e-6 * scores.mean(axis=0)
        among = np.sort(np.argsort(-interest, kind="stable")[:CANDIDATES])
        self.subjects = among[np.stack(np.triu_indices(len(among), 1), axis=1)]
        first, second = (scores[:, own] for own in self.subjects.T)
        self.bits = _information(first > second, labels, self.slips)

    def _leaders(self, chosen: Bools, top: int) -> Ints:
        """State how sure the goal is, and label each draw by the set that it puts on top."""
        sets = np.packbits(chosen, axis=1)
        _, firsts, labels, sizes = np.unique(sets.view(f"V{sets.shape[1]}")[:, 0], True, True, True)
        if top == 1:
            self.settled = chosen[:, self.drawn.favourites[0]].mean()
            claim = f"{self.leader} is the best"
        else:
            self.settled = sizes.max() / len(chosen)
            leaders = [self.names[a] for a in np.flatnonzero(chosen[firsts[sizes.argmax()]])]
            claim = f"the top {top} are {listed(leaders)}"
        self.done = self.settled >= SURE
        self.status = f"The chance that {claim} is {chance_in_words(self.settled)}."
        return labels

    def _shares(self, likeliest: Floats, what: str) -> None:
        sure = likeliest >= SURE
        self.settled, self.done = sure.mean() if len(sure) else 1.0, sure.all()
        self.status = f"{sure.sum():,} of {len(sure):,} {what} are at least {SURE:.0%} sure."


def next_question(
    compatible: CompatibleSet, goal: Goal, k: int, skip: Iterable[Collection[str]], seed: int
) -> Question:
    if (goal == "classes") != bool(compatible.rule) and (
        goal == "classes" or not compatible.model.valued
    ):
        raise InputError(f"The goal {goal!r} does not suit this kind of study. Leave it out.")
    if goal in ("winner", "top") and not compatible.model.valued:
        compatible.model.refuse(f"The goal {goal!r}", 'Use "order".')
    inquiry = _Inquiry(compatible, goal, k, seed)
    aside, notes = compatible.set_aside_texts, inquiry.drawn.notes(compatible)
    settled, done = float(inquiry.settled), bool(inquiry.done)
    state = Question(goal, settled, done, inquiry.status, inquiry.leader, aside, notes)
    find, directed = compatible.table.names.find, not compatible.model.valued
    skipped = {tuple(own if directed else sorted(own)) for own in ([*map(find, s)] for s in skip)}
    bits = inquiry.bits.round(9)
    worths = bits.copy()
    for asked, lead in subjects(compatible).items():
        if len(asked) == inquiry.subjects.shape[1]:
            worths[(inquiry.subjects == asked).all(axis=1)] *= REPEATED**lead
    for place in np.argsort(-worths, kind="stable")[: np.count_nonzero(bits > 0)].tolist():
        if (subject := tuple(inquiry.subjects[place].tolist())) not in skipped:
            return _asking(replace(state, bits=float(bits[place])), compatible, subject)
    return state


def _asking(state: Question, compatible: CompatibleSet, subject: tuple[int, ...]) -> Question:
    text, options = _wording(compatible, subject)
    if subject in subjects(compatible):
        text = f"Once more, since the result hangs on it. {text}"
    names, table = tuple(compatible.names[a] for a in subject), compatible.table
    rows = [
        [each.name, *(table.shown(a, j) for a in subject), _better(each)]
        for j, each in enumerate(table.criteria)
    ]
    answers: dict[str, str] = {label: Answer(words) for label, words in options.items()}
    shown = Table(["Criterion", *names, "Better is"], rows)
    return replace(state, text=text, subject=names, answers=answers, table=shown)


def _better(criterion: Criterion) -> str:
    if criterion.levels:
        return f"nearer to {criterion.levels.all[-1]}"
    return "higher" if criterion.sign > 0 else "lower"


def _wording(compatible: CompatibleSet, subject: tuple[int, ...]) -> tuple[str, dict[str, str]]:
    """The question, and the statement that each answer's label stands for."""
    names = [compatible.names[a] for a in subject]
    if len(subject) == 1:
        assert compatible.classes is not None
        return f"Which class does {names[0]} belong in?", {
            label: f"{quoted(names[0])} in {quoted(label)}" for label in compatible.classes.all
        }
    first, second = map(quoted, names)
    if not compatible.model.valued:
        return f"Is {names[0]} at least as good as {names[1]}?", {
            "yes": f"{first} outranks {second}",
            "no": f"not {first} outranks {second}",
        }
    labels = [f'"{name}"' if name == "equal" else name for name in names]
    return f"Which do you prefer: {names[0]} or {names[1]}?", {
        labels[0]: f"{first} > {second}",
        labels[1]: f"{second} > {first}",
        "equal": f"{first} = {second}",
    }
