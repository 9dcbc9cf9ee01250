"""Why a conclusion is necessary (a preferential reduct), or a model in which it fails."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from surefoot.core.arrays import Floats
from surefoot.core.blocks import Block, Bullets, Text, counted, listed
from surefoot.core.charts import Marginals
from surefoot.core.errors import UndecidedError
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.explanation.figures import Contrast, weights_in_words
from surefoot.preference.explanation.result import Explanation
from surefoot.preference.fitting.lp import choose
from surefoot.preference.fitting.value_function import ValueFunction, read_function
from surefoot.preference.robust.conflicts import Subsets
from surefoot.proof.clock import within
from surefoot.proof.logic import Formula, negation
from surefoot.proof.search import Attempt, Search

SECONDS = 10.0
# A criterion whose worth is below this shows as 0 points.
IDLE = 0.005
YES = "Yes, in every compatible model."


def decided(
    compatible: CompatibleSet, claim: Formula, text: str, newcomers: tuple[str, ...] = ()
) -> tuple[Explanation, Floats | None]:
    """An explanation without words, and the point of its counterexample."""
    prover, question = compatible.prover, f"Must it hold that {text}?"
    if not (cell := prover.find(negation(claim))):
        forcing, fewest = _excluding(compatible, negation(claim))
        return Explanation(text, True, True, question, statements=forcing, fewest=fewest), None
    x, summary = choose(prover, [], cell), f"In it, {text} fails."
    fields = read_function(compatible, x, newcomers)
    model = ValueFunction("counterexample", "A model that fits", summary, **fields)
    possible = prover.find(claim) is not None
    found = Explanation(text, False, possible, question, counterexample=model)
    return found if possible else _ruled_out(found, compatible, claim), x


def why_statement(
    compatible: CompatibleSet, claim: Formula, text: str, subjects: Sequence[int]
) -> Explanation:
    found, _ = decided(compatible, claim, text)
    verdict = "No. It holds in some compatible models, but not in all."
    verdict = YES if found.necessary else verdict if found.possible else "Never, in any model."
    pair = Contrast(compatible.table, *subjects) if len(subjects) == 2 else None
    blocks: list[Block] = [Text(f"{verdict} {pair.sentence()}" if pair else verdict)]
    blocks += grounds(found, compatible, plain=bool(pair))
    if found.possible and found.counterexample:
        blocks += _refutation(found.counterexample, [compatible.names[a] for a in subjects])
    if pair:
        found = replace(found, differences=tuple(pair.differences))
    return replace(found, _blocks=blocks + ([pair.table()] if pair else []))


def why_pair(compatible: CompatibleSet, a: int, b: int) -> Explanation:
    pair, at_least = Contrast(compatible.table, a, b), compatible.concluding.at_least_as_good
    found, x = decided(compatible, at_least(a, b), f" {verb(compatible)} ".join(pair.names))
    ahead = negation(at_least(b, a))
    if not found.necessary and found.possible and not compatible.prover.find(ahead):
        found = _ruled_out(found, compatible, ahead)
    verdict = YES if found.necessary else "No: that depends on preferences that are still open."
    if found.never:
        place = "in a higher class than" if compatible.rule else "preferred to"
        tie = " At best the two are level." if found.possible else " Nor can it draw level."
        verdict = f"No: {pair.names[0]} can never be {place} {pair.names[1]}.{tie}"
    elif not found.necessary and not found.possible:
        verdict = "Never, in any model."
    plain = pair.dominates if found.necessary else Contrast(compatible.table, b, a).dominates
    blocks: list[Block] = [Text(f"{verdict} {pair.sentence()}"), *grounds(found, compatible, plain)]
    if found.counterexample and x is not None and not found.never:
        if compatible.model.marginal:
            partial, names = compatible.model.partial, compatible.table.criterion_names.all
            pair.valued({n: (partial(a, j) - partial(b, j)).at(x) for j, n in enumerate(names)})
        idle = [
            d.criterion
            for d in pair.differences
            if d.better and d.worth is not None and d.worth < IDLE
        ]
        blind = f", sees next to nothing in {pair.names[0]}'s lead on {listed(idle)}"
        blocks += _refutation(found.counterexample, pair.names, blind * bool(idle))
    return replace(found, _blocks=[*blocks, pair.table()], differences=tuple(pair.differences))


def verb(compatible: CompatibleSet) -> str:
    """What the study's relation says of one alternative beside another."""
    if compatible.rule:
        return "is in a class at least as high as"
    return "is at least as good as" if compatible.model.valued else "outranks"


def grounds(found: Explanation, compatible: CompatibleSet, plain: bool = False) -> list[Block]:
    """The statements behind a proof. Where there are none, `plain` figures speak for themselves."""
    if texts := found.statements or found.against:
        proof = "no fewer do" if found.fewest else "none can be spared, but others may be fewer"
        return [
            Text(f"That follows from {counted(len(texts), 'statement')}, and {proof}:"),
            Bullets(texts),
        ]
    if plain or not (found.necessary or found.never):
        return []
    given = "the criteria as the study defines them"
    given = (
        "the examples, which mark the classes" if compatible.settings.rule == "examples" else given
    )
    return [Text(f"That needs no statement, only the figures and {given}.")]


def _refutation(model: ValueFunction, names: Sequence[str], remark: str = "") -> list[Block]:
    text = f"It fails for someone who weighs {weights_in_words(model.weights)}{remark}"
    if model.classes and names:
        text += f", and puts {listed([f'{name} in {model.classes[name]}' for name in names])}"
    elif names and not model.outranks:
        values = [100 * model.values[name] for name in names]
        apart = len({round(value, 7) for value in values})
        digits = next(d for d in range(8) if len({round(value, d) for value in values}) >= apart)
        points = [f"{name} {value:,.{digits}f}" for name, value in zip(names, values, strict=True)]
        text += f", and gives these points: {listed(points)}"
    chart = [Marginals("Marginal values", model.curves)] if model.curves else []
    return [Text(f"{text}. Such a person fits all the statements."), *chart]


def _ruled_out(found: Explanation, compatible: CompatibleSet, claim: Formula) -> Explanation:
    against, fewest = _excluding(compatible, claim)
    return replace(found, never=True, against=against, fewest=fewest)


def _excluding(compatible: CompatibleSet, claim: Formula) -> tuple[tuple[str, ...], bool]:
    """The fewest statements that exclude a claim, and whether none are proved to be fewer."""
    places, fewest = _fewest(Subsets(compatible.prover, claim))
    return tuple(compatible.texts[k] for k in places), fewest


def _fewest(subsets: Subsets) -> tuple[list[int], bool]:
    """The most statements that can be spared, while the rest still exclude the opposite claim.

    Whatever a largest set that allows the opposite leaves out cannot all be spared.
    """
    everything = range(subsets.size)
    forcing = subsets.minimal(subsets.core(everything) or [])

    def oracle(spared_first: list[int]) -> Attempt[bool]:
        cores = subsets.attempt(spared_first[::-1]).cores
        return Attempt(set(everything) - set(cores[0]), [[core[0] for core in cores]], True)

    if len(forcing) < 2:
        return forcing, True
    search = Search(oracle, subsets.size, goal=everything)
    search.score = subsets.size - len(forcing)
    with suppress(UndecidedError), within(SECONDS):
        search.run()
    if search.best:
        forcing = subsets.minimal([k for k in everything if k not in search.best.kept])
    return forcing, search.finished
