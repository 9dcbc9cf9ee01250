"""From a table as given to the alternatives that take part: requirements first, then gaps."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.blocks import counted, listed
from surefoot.core.checks import whole
from surefoot.core.errors import InputError, located
from surefoot.preference.inputs.cells import Gap, read_interval
from surefoot.preference.inputs.checks import exact
from surefoot.preference.inputs.criteria import Criterion
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.requirements import Requirement, Verdict, read_requirements
from surefoot.preference.inputs.settings import Settings
from surefoot.preference.inputs.table import (
    Flag,
    NewAlternatives,
    Performance,
    Record,
    cell_place,
    cells_of,
    ranged,
    read_ends,
)
from surefoot.preference.inputs.tree import read_tree

MOST_GAPS_NAMED = 20


class _Screened(NamedTuple):
    """`ends` still has NaN for each gap."""

    names: tuple[str, ...]
    ends: Floats
    kept: Bools
    record: Record

    def rows(self, chosen: Bools) -> NewAlternatives:
        ends = self.ends[:, chosen]
        return NewAlternatives(tuple(compress(self.names, chosen)), ends.mean(axis=0), ranged(ends))


def read_performance(
    frame: Any, criteria: tuple[Criterion, ...], settings: Settings
) -> Performance:
    screened = _screened(frame, criteria, settings)
    absent = _absences(screened)
    if not screened.kept.any():
        raise InputError(f"No alternative is left. {listed(list(absent.values()), 12, '')}")
    tree = read_tree(settings.tree, Names("criterion", (each.name for each in criteria)))

    def table_of(screened: _Screened) -> Performance:
        (names, scores, ends), outside = screened.rows(screened.kept), screened.rows(~screened.kept)
        own = Names("alternative", names, absent)
        others = outside if outside.names else None
        return Performance(own, criteria, scores, ends, tree, screened.record, others)

    table = table_of(_filled(screened, table_of(screened), settings))
    _check_ranges(table)
    if settings.published is None:
        return table
    with located("published"):
        cells = compress(cells_of(frame, settings.published, criteria), screened.kept)
        return replace(table, published=tuple(map(_rank, cells)))


def read_new(
    frame: Any, table: Performance, settings: Settings
) -> tuple[NewAlternatives | None, Record]:
    """Further alternatives under the same rules, on the table's scales; None if none is left."""
    screened = _filled(_screened(frame, table.criteria, settings), table, settings)
    return screened.rows(screened.kept) if screened.kept.any() else None, screened.record


def _screened(frame: Any, criteria: tuple[Criterion, ...], settings: Settings) -> _Screened:
    names, ends = read_ends(frame, criteria)
    failed, undecided = list[tuple[int, Flag]](), list[tuple[int, Flag]]()
    gaps = {(a, criteria[j].name) for a, j in np.argwhere(np.isnan(ends[0])).tolist()}
    by_name = Names("criterion", (each.name for each in criteria))
    for rule in read_requirements(settings.require):
        criterion = criteria[by_name.find(rule.column)] if rule.column in by_name else None
        name = criterion.name if criterion else rule.column
        with located(f"require: {rule.text!r}"):
            verdicts = _verdicts(rule, names, cells_of(frame, name, criteria), criterion)
        for a, (passes, figure) in enumerate(verdicts):
            if not passes:
                flagged = undecided if passes is None else failed
                flagged.append((a, Flag(names.all[a], rule.text, figure)))
            if figure is None:
                gaps.add((a, name))
    kept = np.ones(len(names), bool)
    kept[[a for a, _ in failed]] = False
    open_gaps = sorted((a, name) for a, name in gaps if kept[a])
    if open_gaps and settings.missing == "stop":
        raise InputError(_about_gaps(frame, criteria, names, open_gaps))
    if settings.missing == "drop":
        kept[[a for a, _ in open_gaps]] = False
    record = Record(
        tuple(flag for _, flag in sorted(failed, key=lambda each: each[0])),
        tuple(flag for a, flag in sorted(undecided, key=lambda each: each[0]) if kept[a]),
        tuple((names.all[a], name) for a, name in open_gaps),
    )
    return _Screened(names.all, ends, kept, record)


def _verdicts(
    rule: Requirement, names: Names, cells: Sequence[Any], criterion: Criterion | None
) -> list[Verdict]:
    if not criterion and not rule.numeric:
        return list(map(rule.on_word, cells))
    levels, verdicts = criterion.levels if criterion else None, []
    limits = rule.limits(levels)
    for name, cell in zip(names.all, cells, strict=True):
        with located(cell_place(name, rule.column)):
            verdicts.append(rule.on_interval(cell, levels, limits))
    return verdicts


def _about_gaps(
    frame: Any, criteria: tuple[Criterion, ...], names: Names, gaps: list[tuple[int, str]]
) -> str:
    places = []
    for a, name in gaps[:MOST_GAPS_NAMED]:
        cell = cells_of(frame, name, criteria)[a]
        places.append(cell.place if isinstance(cell, Gap) else cell_place(names.all[a], name))
    more = f"; and {len(gaps) - len(places):,} more" * (len(gaps) > len(places))
    rows = counted(len({a for a, _ in gaps}), "alternative")
    return (
        f"The table has {counted(len(gaps), 'gap')}, in {rows}: {'; '.join(places)}{more}. Fill in "
        "each cell that is empty or marked as missing, with a value or a range such as 10..12. Or "
        'set missing = "unknown" (it may lie anywhere in the criterion\'s range), "worst" (it '
        'takes the worst value of that range) or "drop" (the alternative is left out).'
    )


def _filled(screened: _Screened, table: Performance, settings: Settings) -> _Screened:
    """With each gap as the whole of the table's scale, or as its worst end."""
    ends = screened.ends.copy()
    for j, criterion in enumerate(table.criteria):
        if (gaps := np.isnan(ends[0, :, j])).any():
            low, high = table.span(j)
            if low == high and screened.kept[gaps].any():
                raise InputError(
                    f"criteria.{criterion.name}: the known values show no range for its gaps to "
                    "lie in. State one, as in range = [0, 100]."
                )
            ends[0, gaps, j], ends[1, gaps, j] = low, low if settings.missing == "worst" else high
    return screened._replace(ends=ends)


def _absences(screened: _Screened) -> dict[str, str]:
    failed: dict[str, list[str]] = {}
    for flag in screened.record.failed:
        failed.setdefault(flag.alternative, []).append(repr(flag.requirement))
    return {
        name: f"{name} is excluded, since it fails {listed(failed[name])}."
        if name in failed
        else f"{name} is dropped, since it has a gap."
        for name in compress(screened.names, ~screened.kept)
    }


def _check_ranges(table: Performance) -> None:
    for j, criterion in enumerate(table.criteria):
        worst, best = int(table.low[:, j].argmin()), int(table.high[:, j].argmax())
        for a, score in ((worst, table.low[worst, j]), (best, table.high[best, j])):
            if criterion.range and not criterion.range[0] <= exact(score) <= criterion.range[1]:
                raise InputError(
                    f"{cell_place(table.names.all[a], criterion.name)}: "
                    f"{criterion.shown(score)} lies outside the stated range. Widen the range."
                )


def _rank(cell: Any) -> int | None:
    rank = read_interval(cell, None)[0]
    return None if np.isnan(rank) else whole("A rank", rank, 1)
