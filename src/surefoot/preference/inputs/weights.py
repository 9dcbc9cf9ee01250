"""Weights as people state them: shares that nearly add up, and points out of any total."""

from collections.abc import Sequence
from fractions import Fraction

from surefoot.core.blocks import listed
from surefoot.core.errors import InputError
from surefoot.preference.inputs.statements import Figure, Importance, Statement, Summands

# Shares of all the criteria that miss 1 by no more than this were rounded.
ROUNDING = Fraction(2, 100)


class LonePointsError(InputError):
    """Points for one criterion alone, which others beside them would make readable."""


def resolved(statements: Sequence[Statement | Figure], criteria: int) -> tuple[Statement, ...]:
    """Each figure as a statement that stands alone, read beside those that were given with it."""
    figures = [each for each in statements if isinstance(each, Figure)]
    bare = [each for each in figures if not each.percent]
    values = {each.criteria: each.value for each in bare}.values()
    pointed = max(values, default=0) > 1 or sum(value == 1 for value in values) > 1
    found: dict[Figure, Importance] = {}
    for pool in _pools(bare if pointed else []):
        found |= _as_points(pool, criteria)
    found |= _as_shares([each for each in figures if each not in found], criteria)
    return tuple(found[each] if isinstance(each, Figure) else each for each in statements)


def _pools(figures: Sequence[Figure]) -> list[list[Figure]]:
    """Points compete with those under the same nearest node that has points of its own."""
    pools: dict[tuple[int, ...], list[Figure]] = {}
    nodes = {each.criteria for each in figures if len(each.criteria) > 1}
    for figure in figures:
        above = [node for node in nodes if set(figure.criteria) < set(node)]
        pools.setdefault(min(above, key=len, default=()), []).append(figure)
    return list(pools.values())


def _as_points(pool: Sequence[Figure], criteria: int) -> dict[Figure, Importance]:
    """Each takes its share of what the pool weighs, so points fix ratios and nothing else."""
    firsts = list({each.criteria: each for each in reversed(pool)}.values())[::-1]
    total, covered = sum(each.value for each in firsts), [j for f in firsts for j in f.criteria]
    if len(firsts) < 2 or not total:
        name, value = pool[0].name, f"{float(pool[0].value):g}"
        raise LonePointsError(
            f"weight({name}) = {value} has no total to be a share of. Write {value}% or "
            f"{value} out of 100, or give points to the other criteria in the same list."
        )
    whole = len(covered) == criteria
    note = (
        f"Weights are shares{'' if whole else ' of their sum'}, so the points, out of "
        f"{float(total):g}, are read as {_shares(firsts, total)}."
    )
    base: Summands = [(Fraction(1), ())] if whole else [(Fraction(1), (j,)) for j in covered]
    return {each: _stated(each, each.value / total, base, note) for each in pool}


def _as_shares(figures: Sequence[Figure], criteria: int) -> dict[Figure, Importance]:
    outermost = [f for f in figures if not any(set(f.criteria) < set(g.criteria) for g in figures)]
    covered = sorted(j for each in outermost for j in each.criteria)
    total, scale, note = sum((each.value for each in outermost), Fraction(0)), Fraction(1), ""
    if covered == list(range(criteria)) and total != 1:
        note = f"The stated weights add up to {float(100 * total):g}%, and weights add up to 100%"
        if abs(total - 1) <= ROUNDING:
            scale, note = (
                1 / total,
                f"{note}, so they are read as {_shares(outermost, total)}",
            )
        note += "."
    return {each: _stated(each, each.value * scale, [(Fraction(1), ())], note) for each in figures}


def _shares(figures: Sequence[Figure], total: Fraction | int) -> str:
    return listed([f"{each.name} {float(each.value / total):.3g}" for each in figures], 12)


def _stated(figure: Figure, share: Fraction, base: Summands, note: str) -> Importance:
    weight: Summands = [(Fraction(1), (j,)) for j in figure.criteria]
    low, high = (
        [(factor * share * (1 + side * figure.within), of) for factor, of in base]
        for side in (-1, 1)
    )
    if figure.within:
        return Importance([low, weight, high], ["<=", "<="], note)
    return Importance([weight, low], ["="], note)
