"""Run the parts of a study, for its common statements and for each member."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import cast

from surefoot.core.errors import ContradictionError, LimitError, SolverError, UndecidedError
from surefoot.core.work import progress, spread
from surefoot.preference.advice.answers import set_aside_notes
from surefoot.preference.assumptions import notes_on_weights, setting
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.findings import Findings, Parts
from surefoot.preference.groups import group
from surefoot.preference.nodes import NODE_PARTS
from surefoot.preference.parts import PARTS, PartName, Request
from surefoot.preference.results import Part
from surefoot.preference.robust.conflicts import conflicts
from surefoot.proof.clock import within

LEAST_SECONDS = 30.0


def time_for_consistency(limit: float | None) -> AbstractContextManager[None]:
    """More than a short limit allows, since nothing can be said without it."""
    return within(None if limit is None else max(limit, LEAST_SECONDS))


def analyse(compatible: CompatibleSet, request: Request) -> Findings:
    with time_for_consistency(request.time_limit), progress("Checking the statements"):
        consistent = compatible.consistent
        clashes: Parts = {} if consistent else {"conflicts": conflicts(compatible)}
    if not consistent and compatible.settings.errors != "fit":
        return Findings(False, True, clashes, setting(compatible))
    notes = [*set_aside_notes(compatible), *notes_on_weights(compatible)]
    wanted = request.only or [name for name, own in PARTS.items() if own.by_default(compatible)]
    if not request.only and request.new and request.new.ends is not None:
        wanted = [*wanted, "unknowns"]
    if not consistent:
        notes.append(
            "The statements contradict each other, so nothing is proved; one model is fitted."
        )
        chances = ["recommendation", *["credibility"] * bool(request.only)] * bool(compatible.rule)
        wanted = ["fit", *(name for name in wanted if name in ("certificate", *chances))]
    elif compatible.table.tree and (theirs := [name for name in wanted if name in NODE_PARTS]):
        # A sorting has no ranks of its own by default, but its nodes have nothing else.
        ranked: list[PartName] = ["ranks"] if not request.only and "relations" in theirs else []
        wanted, request = [*wanted, "nodes"], replace(request, on_nodes=(*theirs, *ranked))
    names, found = [name for name in PARTS if name in wanted], dict[PartName, Part]()
    with within(request.time_limit):
        for place, name in enumerate(names, 1):
            try:
                with progress(f"Part {place} of {len(names)}: {name}"):
                    last = place == len(names)
                    found[name] = PARTS[name].run(compatible, replace(request, last=last))
            except ContradictionError as error:
                notes += [f"The part {name!r} is left out. {error}"] * bool(request.only)
            except (SolverError, LimitError) as error:
                if request.only and not isinstance(error, UndecidedError):
                    raise
                notes.append(f"The part {name!r} is left out. {error}")
    ordered = {name: found[name] for name in sorted(found, key=lambda name: PARTS[name].place)}
    return Findings(
        consistent,
        False,
        cast(Parts, ordered) | clashes,
        setting(compatible),
        tuple(notes),
        compatible.set_aside_texts,
        tuple(name for name in found if not request.only and not PARTS[name].printed),
        compatible.fit_leads,
    )


def analyse_group(
    common: CompatibleSet, members: Mapping[str, CompatibleSet], request: Request
) -> Findings:
    """Each member's set holds the common statements, then that member's own."""
    found = analyse(common, request)
    if not found.consistent:
        return found
    start = len(common.texts) + len(common.set_aside)
    owners: list[str | None] = [None] * len(common.texts)
    pooled = common
    for name, own in members.items():
        if not own.consistent:
            note = f"The statements of {name} contradict each other or the common ones."
            return Findings(False, True, {"conflicts": conflicts(own)}, setting(own), (note,))
        texts, statements = own.texts[own.since(start)], own.statements[own.since(start)]
        owners += [name] * len(texts)
        pooled = pooled.stated(pooled.texts + texts, pooled.statements + statements)
    needed: PartName = "classes" if common.rule else "relations"
    each = replace(request, only=request.only and (*request.only, needed))
    with progress("Analysing each member", len(members) + 1) as advance:
        views = [*members.values(), pooled]
        *theirs, together = spread(partial(analyse, request=each), views, advance)
    by_name = dict(zip(members, theirs, strict=True))
    first: Parts = {"group": group(pooled, owners, by_name, together, found, request.seed)}
    return replace(found, parts=first | found.parts)
