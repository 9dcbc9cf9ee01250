"""Answers to questions, which may be slips: which ones proofs keep, and their likelihood."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from surefoot.core.blocks import counted, listed
from surefoot.core.errors import UndecidedError
from surefoot.preference.compatible_set import CompatibleSet, SetAside
from surefoot.preference.inputs.statements import Answer, Comparison, Example, Outranks, Statement
from surefoot.preference.robust.conflicts import SECONDS, Subsets
from surefoot.proof.clock import within
from surefoot.proof.logic import Formula, all_of, negation, row
from surefoot.proof.prover import Prover
from surefoot.proof.search import Search

# In a chance, the answer "equal" says that two values differ by at most this share of the scale.
TOO_CLOSE_TO_CALL = Fraction(1, 50)


def marked(texts: Sequence[str], asked: Sequence[str]) -> list[str]:
    """The texts, with the last occurrence of each one in `asked` as an `Answer`."""
    left, found = Counter(asked), list(texts)
    for place, text in reversed(list(enumerate(texts))):
        if isinstance(text, str) and left[text] > 0:
            found[place], left[text] = Answer(text), left[text] - 1
    return found


def _pair(statement: Statement) -> tuple[int, int] | None:
    match statement:
        case Comparison([(a,), (b,)], _, ()):
            return a, b
    return None


def _places(compatible: CompatibleSet) -> list[int]:
    """Of the answers. A statement that no question could have led to is firm."""
    return [
        k
        for k, (text, statement) in enumerate(
            zip(compatible.texts, compatible.statements, strict=True)
        )
        if isinstance(text, Answer)
        and (isinstance(statement, Example | Outranks) or _pair(statement))
    ]


def _without(compatible: CompatibleSet, places: Sequence[int]) -> CompatibleSet:
    rest = sorted(set(range(len(compatible.texts))).difference(places))
    return compatible.stated(
        [compatible.texts[k] for k in rest], [compatible.statements[k] for k in rest]
    )


def reconciled(compatible: CompatibleSet) -> CompatibleSet:
    """Without the fewest answers that end a clash; later answers go first in the search.

    Firm statements are never set aside, so a contradiction among them stays.
    """
    places = _places(compatible)
    if not places or compatible.consistent:
        return compatible
    formulas, own = compatible.formulas, range(len(places))
    firm = all_of(formulas[k] for k in sorted(set(range(len(formulas))).difference(places)))
    subsets = Subsets(Prover(compatible.space, [formulas[k] for k in places]), firm)
    search = Search(subsets.attempt, len(places), goal=own)
    search.suggest(list(own)[::-1])
    with suppress(UndecidedError), within(SECONDS):
        search.run()
    if search.best is None:
        return compatible
    dropped = [places[k] for k in own if k not in search.best.kept]
    aside = tuple(SetAside(k, compatible.texts[k], compatible.statements[k]) for k in dropped)
    return replace(_without(compatible, dropped), set_aside=aside)


def kept(compatible: CompatibleSet) -> list[tuple[str, Statement]]:
    return [(compatible.texts[k], compatible.statements[k]) for k in _places(compatible)]


def answered(compatible: CompatibleSet) -> list[tuple[str, Statement]]:
    """Every answer, those set aside included."""
    return kept(compatible) + [(each.text, each.statement) for each in compatible.set_aside]


def subjects(compatible: CompatibleSet) -> dict[tuple[int, ...], int]:
    """What has been asked about, and by how many its commonest answer leads the next.

    A subject is an alternative, an ordered pair, or a pair in rising order.
    """
    heard: dict[tuple[int, ...], Counter[str]] = {}
    for text, each in answered(compatible):
        subject = tuple(sorted(_pair(each) or ()))
        if isinstance(each, Example | Outranks):
            subject = each[:1] if isinstance(each, Example) else each[:2]
        heard.setdefault(subject, Counter())[text] += 1
    counts = {subject: sorted([0, *own.values()]) for subject, own in heard.items()}
    return {subject: own[-1] - own[-2] for subject, own in counts.items()}


def called_equal(compatible: CompatibleSet) -> list[tuple[int, int]]:
    pairs = (_tie(each) for _, each in answered(compatible))
    return [pair for pair in pairs if pair and not any(map(compatible.table.is_outside, pair))]


def _tie(statement: Statement) -> tuple[int, int] | None:
    tied = isinstance(statement, Comparison) and statement.signs == ["="]
    return _pair(statement) if tied else None


def indifference_band(compatible: CompatibleSet) -> Fraction:
    low, high = compatible.model.span
    return TOO_CLOSE_TO_CALL * (high - low)


def likelihood(compatible: CompatibleSet) -> tuple[CompatibleSet, list[tuple[Formula, float]]]:
    """The study of the firm statements, and each open answer with the log odds that it is right.

    A slip picks any of the other classes, or the other side of a pair. Sorting by examples has no
    likelihood of one example, so it is read through the thresholds that separate the examples.
    """
    slips, answers = compatible.settings.slips, answered(compatible)
    if not slips or not answers:
        return compatible, []
    firm = _without(compatible, _places(compatible))
    if firm.settings.rule == "examples":
        firm = replace(firm, settings=replace(firm.settings, rule="thresholds"))
        if not firm.consistent:
            return compatible, []
    repeats, found = Counter(text for text, _ in answers), []
    for text, statement in dict(answers).items():
        formula = _formula(firm, statement)
        wrong = len(firm.classes or ()) - 1 if isinstance(statement, Example) else 1
        if firm.prover.find(formula) and firm.prover.find(negation(formula)):
            found.append((formula, repeats[text] * math.log((1 - slips) * wrong / slips)))
    return firm, found


def _formula(compatible: CompatibleSet, statement: Statement) -> Formula:
    if compatible.model.valued and (pair := _tie(statement)):
        lead = compatible.model.value(pair[0]) - compatible.model.value(pair[1])
        band = compatible.model.unit * indifference_band(compatible)
        return all_of([row(band - lead), row(band + lead)])
    return compatible.stating.formula(statement)


def set_aside_notes(compatible: CompatibleSet) -> tuple[str, ...]:
    """The sentence that tells the user, if there is anything to tell."""
    texts = compatible.set_aside_texts
    verb = "is" if len(texts) == 1 else "are"
    said = (
        f"{counted(len(texts), 'answer')} {verb} set aside, for a clash with the rest of what was "
        f"said: {listed(texts)}."
    )
    return (said,) if texts else ()
