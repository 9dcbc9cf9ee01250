"""What the conclusions of a study assume, in words."""

from surefoot.core.blocks import counted, listed
from surefoot.preference.advice.answers import answered
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.inputs.criteria import SHAPES
from surefoot.preference.inputs.statements import Importance


def setting(compatible: CompatibleSet) -> tuple[str, ...]:
    """What the conclusions assume, in words."""
    table, settings = compatible.table, compatible.settings
    criteria = [
        f"{each.name} ({'ordered words' if each.levels else 'more' if each.sign > 0 else 'less'}"
        f"{'' if each.levels else ' is better'})"
        for each in table.criteria
    ]
    said = [
        f"{counted(table.count, 'alternative')} and {counted(len(compatible.texts), 'statement')}, "
        f"read with {compatible.model.title}.",
        f"The criteria are {listed(criteria, 12)}.",
    ]
    if table.tree:
        children = [f"{name} is {listed(own, 12)}" for name, own in table.tree.children.items()]
        said.append(f"In the tree, {'; '.join(children)}.")
    if compatible.model.marginal:
        rises = "always rises" if settings.monotone == "strict" else "never falls"
        said.append(
            f"A criterion's value {rises} as the criterion improves, and {_shapes(compatible)}."
        )
    if table.has_ranges:
        said.append(
            f"Of the cells, {len(table.unknowns):,} may lie anywhere in a range. Proofs hold for "
            "every value in it, and shares and chances draw one evenly."
        )
    if table.cited:
        names = listed([table.name(a) for a in table.cited])
        said.append(f"What is said about {names}, though left out, still counts as evidence.")
    if settings.margin:
        said.append(f"A strict statement holds by at least {float(settings.margin):g}.")
    if compatible.fit_leads:
        said += ["Cases to come are like the past ones, and each class is as common."] * bool(
            compatible.rule
        )
    elif settings.sampler != "vertices":
        said.append(f"Shares and chances count {compatible.measure(settings.share_prior)}.")
    if settings.slips and (answers := answered(compatible)):
        said.append(
            f"Chances allow for slips in {counted(len(answers), 'answer')}: each is wrong with a "
            f"chance of {100 * settings.slips:g}%, whatever was answered before. "
            "Proofs and shares of compatible models take "
            "the answers that are kept as right."
        )
    return tuple(said)


def _shapes(compatible: CompatibleSet) -> str:
    criteria = compatible.table.criteria
    kinds = {shape: [each.name for each in criteria if each.shape == shape] for shape in SHAPES}
    pieced = [each.name for each in criteria if each.breakpoints and each.shape != "linear"]
    kinds["straight between break points"] = pieced
    known = "; ".join(f"{kind} for {listed(names)}" for kind, names in kinds.items() if names)
    return f"is {known}" if known else "may have any shape"


def notes_on_weights(compatible: CompatibleSet) -> list[str]:
    """How figures that do not add up to 1 were read, and what fixed weights still leave open."""
    stated = [each for each in compatible.statements if isinstance(each, Importance)]
    notes = list(dict.fromkeys(each.note for each in stated if each.note))
    sides = (side for each in stated if each.signs == ["="] for side in each.terms)
    fixed = {side[0][1] for side in sides if len(side) == 1 and len(side[0][1]) == 1}
    table, model = compatible.table, compatible.model
    if model.marginal and (len(fixed) == len(table.criteria) or table.published):
        shapes = zip(table.criteria, model.shapes, strict=True)
        if free := [each.name for each, own in shapes if len(own.points) > 2 and not each.shaped]:
            notes.append(
                f"Weights alone fix no ranks, since the value of {listed(free, 3)} may rise in any "
                'shape. For a weighted sum, such as a published index, give each shape = "linear" '
                "and the range over which it is scaled."
            )
    return notes
