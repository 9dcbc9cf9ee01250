"""Why an alternative is first, or is not; and why it is in its class."""

from dataclasses import replace

import numpy as np

from surefoot.core.blocks import Block, Bullets, Text, counted, listed
from surefoot.preference.advice.answers import answered
from surefoot.preference.advice.posterior import Posterior, posterior
from surefoot.preference.advice.recommendation import FEWEST_WINS
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.explanation.figures import Contrast, weights_in_words
from surefoot.preference.explanation.proved import decided, grounds
from surefoot.preference.explanation.result import Explanation, Rival
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.statements import Example
from surefoot.preference.results import chance_in_words
from surefoot.proof.logic import all_of, negation

MOST_RIVALS = 8


def why_first(compatible: CompatibleSet, a: int, seed: int, group: str = "") -> Explanation:
    """`group` is a committee's own verdict, which takes the place of the chances."""
    drawn, name = posterior(compatible, seed), compatible.names[a]
    others = [b for b in drawn.favourites if b != a]
    claim = all_of(compatible.concluding.at_least_as_good(a, b) for b in others)
    valued = compatible.model.valued
    found, _ = decided(
        compatible, claim, f"{name} {'is first' if valued else 'outranks all others'}"
    )
    chances, leader = drawn.first.mean(axis=0), drawn.favourites[0]
    leads, own = chances[a] == chances[leader], chance_in_words(chances[a])
    said = [f"{name}'s chance of being the best is {own}, and no other's is higher."]
    if group:
        said = [group, "What follows rests on the statements that all members share."]
    elif not leads:
        chance = chance_in_words(chances[leader])
        said = [f"{compatible.names[leader]} leads, with a chance of {chance} against {own}."]
    if found.necessary:
        said.append(f"It is proved that {found.claim}.")
    elif found.never:
        said.append(f"{name} can never {'be first' if valued else 'outrank all others'}.")
    elif not group:
        said.append("That is an estimate, and no proof.")
    blocks: list[Block] = [Text(" ".join(said)), *grounds(found, compatible, plain=True)]
    rivals = [_rival(compatible, a, b, None if group else drawn) for b in others[:MOST_RIVALS]]
    if rivals:
        some = f"the strongest {MOST_RIVALS} of " * (len(others) > MOST_RIVALS)
        blocks.append(Text(f"Beside {some}its {counted(len(others), 'rival')}:"))
        blocks.append(Bullets([line for _, line in rivals]))
    if not group and not found.necessary and drawn.first[:, a].sum() >= FEWEST_WINS:
        weights = drawn.weights[drawn.first[:, a]].mean(axis=0).tolist()
        named = weights_in_words(
            dict(zip(compatible.table.criterion_names.all, weights, strict=True))
        )
        blocks.append(Text(f"Those who put {name} first weigh, on average, {named}."))
    question = f"Why is {name} {'first' if leads else 'not first'}?"
    return replace(
        found,
        question=f"Where does {name} stand?" if group else question,
        _blocks=blocks + _about_answers(compatible),
        rivals=tuple(rival for rival, _ in rivals),
    )


def _rival(compatible: CompatibleSet, a: int, b: int, drawn: Posterior | None) -> tuple[Rival, str]:
    """Row b as a rival of row a, and that in words."""
    pair, at_least = Contrast(compatible.table, a, b), compatible.concluding.at_least_as_good
    proved, chance = not compatible.prover.find(negation(at_least(a, b))), None
    claim = f"{pair.names[0]} {'is at least as good' if compatible.model.valued else 'outranks it'}"
    if drawn and compatible.model.valued:
        chance = float(np.mean(drawn.scores[:, a] >= drawn.scores[:, b]))
    elif drawn:
        chance = float(drawn.outranking[a, b])
    if proved:
        status = f"It is proved that {claim}."
    elif not compatible.prover.find(negation(at_least(b, a))):
        status = f"{pair.names[0]} can never be preferred."
    elif chance is None:
        status = "That is open."
    else:
        status = f"The chance that {claim} is {chance_in_words(chance)}."
    rival = Rival(pair.names[1], proved, chance, tuple(pair.differences))
    return rival, f"{rival.name}. {pair.sentence()} {status}"


def _about_answers(compatible: CompatibleSet) -> list[Block]:
    text = "Chances allow for slips. Proofs take every answer that is kept as right."
    return [Text(text)] if answered(compatible) else []


def why_class(
    compatible: CompatibleSet, a: int, seed: int, newcomers: tuple[str, ...] = ()
) -> Explanation:
    """`newcomers` name the new alternatives of the set, of which row a may be one."""
    rows = replace(compatible.table, names=Names("alternative", compatible.names + newcomers))
    assert compatible.classes is not None
    chances, labels = posterior(compatible, seed).class_chances[a], compatible.classes.all
    level, name = int(chances.argmax()), rows.names.all[a]
    claim = compatible.concluding.formula(Example(a, level, level))
    found, _ = decided(compatible, claim, f"{name} is in {labels[level]}", newcomers)
    shares = [
        f"{labels[h]} {chance_in_words(chances[h])}" for h in np.argsort(-chances) if chances[h]
    ]
    proof = "Every compatible model puts it there." if found.necessary else "That is no proof."
    likely = f"It is the likeliest class: the chances are {listed(shares)}. "
    blocks: list[Block] = [Text(likely * bool(len(shares) > 1 or not found.necessary) + proof)]
    if found.necessary:
        blocks += grounds(found, compatible)
    rivals, lines = [], []
    for example in _nearest_examples(compatible, a, found.statements):
        pair = Contrast(rows, a, example.alternative)
        span = "..".join(dict.fromkeys([labels[example.low], labels[example.high]]))
        rivals.append(Rival(pair.names[1], pair.dominates, None, tuple(pair.differences)))
        lines.append(f"{pair.names[1]}, in {span}. {pair.sentence()}")
    blocks += [Text("Beside the examples:"), Bullets(lines)] if lines else []
    question = f"Why is {name} in {labels[level]}?"
    return replace(
        found, question=question, _blocks=blocks + _about_answers(compatible), rivals=tuple(rivals)
    )


def _nearest_examples(compatible: CompatibleSet, a: int, texts: tuple[str, ...]) -> list[Example]:
    """The examples among these statements or, without any, the most like row a in each class."""
    table = compatible.table
    examples = {
        text: said
        for text, said in zip(compatible.texts, compatible.statements, strict=True)
        if isinstance(said, Example)
        and said.alternative != a
        and not table.is_outside(said.alternative)
    }
    if texts:
        return [examples[text] for text in texts if text in examples][:MOST_RIVALS]
    widths = np.ptp(table.scores, axis=0)
    distances = (abs(table.scores - table.scores[a]) / np.where(widths, widths, 1)).sum(axis=1)
    farthest_first = sorted(examples.values(), key=lambda each: -distances[each.alternative])
    nearest = {(each.low, each.high): each for each in farthest_first}
    return [nearest[key] for key in sorted(nearest, reverse=True)]
