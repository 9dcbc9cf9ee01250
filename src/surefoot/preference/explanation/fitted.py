"""Reasons and least improvements in the fitted model, where no model fits all the statements."""

from itertools import pairwise

import numpy as np

from surefoot.core.blocks import Block, Bullets, Text, listed, sampled_share
from surefoot.core.errors import InputError
from surefoot.core.render import cell_text
from surefoot.preference.evaluation import TIE
from surefoot.preference.explanation.figures import Contrast
from surefoot.preference.explanation.placing import MOST_RIVALS
from surefoot.preference.explanation.result import Explanation, Rival
from surefoot.preference.fitting.fit import Fit
from surefoot.preference.inputs.statements import Comparison, Example, Statement
from surefoot.preference.robust.improvement import Improvement
from surefoot.preference.scoring.scored import Scored

ESTIMATE = "This is the fitted model's view, and no proof."


def why_statement(fit: Fit, statement: Statement, text: str) -> Explanation:
    match statement:
        case Example(a, low, high) if grading := fit.scored.grading:
            return why_row(fit, a, text, grading.labels[low : high + 1])
        case Comparison([(a,), (b,)], [sign], ()):
            values = fit.scored.ranks
            lead = np.sign(values[fit.scored.names[b]] - values[fit.scored.names[a]])
            return _pair(fit, a, b, text, "=><"[lead] in sign)
    raise InputError(
        "The statements contradict each other, so only the fitted model can be explained. Ask "
        "about one alternative, a pair, or a class."
    )


def why_pair(fit: Fit, a: int, b: int, verb: str) -> Explanation:
    scored = fit.scored
    first, second = scored.names[a], scored.names[b]
    level = bool(scored.classes and scored.classes[first] == scored.classes[second])
    holds = level or scored.ranks[first] <= scored.ranks[second]
    return _pair(fit, a, b, f"{first} {verb} {second}", holds)


def _pair(fit: Fit, a: int, b: int, claim: str, holds: bool) -> Explanation:
    scored, pair = fit.scored, _contrast(fit.scored, a, b)
    places = [
        f"{name} {100 * scored.values[name]:,.1f}"
        + (f" ({scored.classes[name]})" if scored.classes else "")
        for name in pair.names
    ]
    text = f"{'Yes' if holds else 'No'}: the points are {listed(places)}. {pair.sentence()}"
    if not pair.dominates and Contrast(scored.rows, b, a).dominates:
        text += f" So {pair.names[0]} can never be preferred."
    return Explanation(
        claim,
        False,
        False,
        f"Does it hold that {claim}?",
        [Text(text), pair.table(), Text(ESTIMATE)],
        never=not pair.dominates and Contrast(scored.rows, b, a).dominates,
        differences=tuple(pair.differences),
        fitted=holds,
    )


def _contrast(scored: Scored, a: int, b: int) -> Contrast:
    pair, scores = Contrast(scored.rows, a, b), scored.rows.scores
    if scored.scorer and scored.scorer.moebius is None:
        worths = scored.scorer.changes(scores[[b]], scores[a])[0].tolist()
        pair.valued(dict(zip(scored.rows.criterion_names.all, worths, strict=True)))
    return pair


def why_row(fit: Fit, a: int, claim: str = "", classes: tuple[str, ...] = ()) -> Explanation:
    """Its class or its rank; with a `claim`, whether it is in one of these `classes`."""
    scored, name = fit.scored, fit.scored.names[a]
    reasons, steps = scored.reasons.get(name, []), scored.improvements.get(name, [])
    rivals: list[Contrast] = []
    if scored.classes:
        label = scored.classes[name]
        holds, question = not claim or label in classes, f"Why is {name} in {label}?"
        blocks, claim = _graded(scored, name), claim or f"{name} is in {label}"
    else:
        holds, claim = scored.ranks[name] == 1, f"{name} is first"
        question = f"Why is {name} {'first' if holds else 'not first'}?"
        order = np.argsort(list(scored.ranks.values()), kind="stable").tolist()
        rivals = [_contrast(scored, a, b) for b in [b for b in order if b != a][:MOST_RIVALS]]
        lines = [f"Beside {each.names[1]}: {each.sentence()}" for each in rivals]
        text = (
            f"{name} has rank {scored.ranks[name]}, with {100 * scored.values[name]:,.1f} points."
        )
        blocks = [Text(text), Bullets(lines)]
    if reasons:
        lines = [
            f"{each['criterion']} ({cell_text(each['figure'])}): {100 * each['gain']:,.1f} points"
            for each in reasons
        ]
        blocks += [Text("Beside the best of each scale, it loses most on:"), Bullets(lines)]
    if steps:
        text = f"Any one of these would lift it to {steps[0]['to']}:"
        lines = [f"{scored.in_words(each)}, from {cell_text(each['current'])}" for each in steps]
        blocks += [Text(text), Bullets(lines)]
    elif name in scored.improvements:
        blocks.append(Text("No one criterion can lift it by a class."))
    return Explanation(
        claim,
        False,
        False,
        question,
        [*blocks, Text(ESTIMATE)],
        rivals=tuple(Rival(p.names[1], p.dominates, None, tuple(p.differences)) for p in rivals),
        fitted=holds,
        reasons=tuple(reasons),
        improvements=tuple(steps),
    )


def _graded(scored: Scored, name: str) -> list[Block]:
    assert scored.grading is not None
    starts, labels = [*scored.grading.thresholds.tolist(), np.inf], scored.grading.labels[1:]
    given = zip(labels, pairwise(starts), strict=True)
    limits = listed([f"{k} starts at {100 * low:,.1f}" for k, (low, high) in given if low < high])
    text = f"{name} has {100 * scored.values[name]:,.1f} points, and {limits}."
    if chances := (scored.probabilities or {}).get(name):
        shares = [f"{label} {sampled_share(chance).text}" for label, chance in chances.items()]
        text += f" Its chances are {listed(shares)}."
    if scored.grading.costs is not None:
        text += " It gets the class whose errors are expected to cost least."
    return [Text(text)]


def improvement(fit: Fit, a: int, j: int, rank: int | None, level: int, target: str) -> Improvement:
    scored, scorer, own = fit.scored, fit.model.scorer, fit.scored.rows.scores[[a]]
    if rank is None:
        assert scored.grading is not None
        goal = scored.grading.floors[level]
    else:
        table = range(len(scored.names) - len(fit.new))
        rivals = [scored.values[scored.names[b]] for b in table if b != a]
        goal = np.sort(rivals)[-rank] - TIE if rank <= len(rivals) else -np.inf
    needed, criterion = (
        float(scorer.least_scores(own, np.array([goal]))[0, j]),
        scored.rows.criteria[j],
    )
    reached = not np.isnan(needed)
    return Improvement(
        scored.names[a],
        criterion.name,
        target,
        False,
        scored.rows.shown(a, j),
        criterion.shown(needed) if reached else None,
        needed - float(own[0, j]) if reached else None,
        False,
        fitted=True,
    )
