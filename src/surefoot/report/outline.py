"""What a report says, and in which order: the decision, then what it rests on, then the method."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from surefoot.core.blocks import Block, Bullets, Cell, Percent, Section, Table, Text, counted
from surefoot.core.charts import Chart, Hasse, Record
from surefoot.core.render import in_reading_order
from surefoot.core.result import Result
from surefoot.study.brief import Brief
from surefoot.study.result import StudyResult

LEAD_ROWS = 12
# A diagram with more boxes than this is shown for the contenders alone, before the whole.
_MOST_BOXES, _CONTENDERS = 50, 12


@dataclass(frozen=True)
class Outline:
    """`lead` and `figures` make the first page; `body` and then `method` follow."""

    title: str
    byline: str
    figures: Sequence[tuple[str, Cell | Percent]]
    lead: Sequence[Section]
    body: Sequence[Section]
    method: Sequence[Section]


def outline(result: Result, title: str | None = None) -> Outline:
    study = result if isinstance(result, StudyResult) else None
    brief = study.brief() if study else Brief()
    lead, rest = lead_and_rest(result)
    rest = contenders_first(rest, brief.order)
    warnings = Bullets(getattr(result, "warnings", ()))
    lead[1:1] = [Section("Warnings", "certainty", [warnings])] * bool(warnings.items)
    rest = in_reading_order([*brief.inputs(), *rest])
    method = [each for each in rest if each.role in ("assumptions", "reproduction")]
    today = date.today()
    view = f"The view of {study.member} alone. " if study and study.member else ""
    return Outline(
        title or (study.title if study else "Findings"),
        f"{view}{today.day} {today:%B %Y}",
        brief.figures,
        record_last(lead),
        rest[: len(rest) - len(method)],
        method,
    )


def lead_and_rest(result: Result, rows: int = LEAD_ROWS) -> tuple[list[Section], list[Section]]:
    """The recommendation with how sure it is, and all else.

    A ranking or sorting has many measures of that, and leads with the first alone. Where its table
    is cut to the first `rows`, the rest holds it again in full.
    """
    ordered = in_reading_order(result.describe())
    roles = ["recommendation"] + ["certainty"] * (getattr(result, "kind", "") == "scenario")
    count = sum(each.role in roles for each in ordered)
    lead, rest = ordered[:count], ordered[count:]
    if rest and rest[0].role == "certainty" and not _is_picture(rest[0]):
        short = replace(rest[0], blocks=[b for each in rest[0].blocks for b in _cut(each, rows)])
        whole = len(short.blocks) == len(rest[0].blocks)
        return [*lead, short], rest[1:] if whole else rest
    return lead, rest


def record_last(lead: Sequence[Section]) -> list[Section]:
    """A walk-forward record leads in words. Its picture would push the decision out of sight."""
    charts = [block for each in lead for block in each.blocks if isinstance(block, Record)]
    words = [
        replace(each, blocks=[block for block in each.blocks if not isinstance(block, Record)])
        for each in lead
    ]
    return words + [Section("The record over time", "certainty", charts)] * bool(charts)


def in_short(result: Result) -> list[Section]:
    """For a terminal, which cuts long tables by itself: the lead, and the titles of the rest."""
    lead, rest = lead_and_rest(result, sys.maxsize)
    titles = list(dict.fromkeys(each.title[:1].lower() + each.title[1:] for each in rest))
    more = Text(f"Add --full, or --report FILE.html, for: {'; '.join(titles)}.")
    return lead + [Section("More", "reproduction", [more])] * bool(rest)


def _is_picture(section: Section) -> bool:
    return any(isinstance(block, Hasse) for block in section.blocks)


def _cut(block: Block, rows: int) -> list[Block]:
    if not isinstance(block, Table) or len(block.rows) <= rows + 3:
        return [block]
    more = counted(len(block.rows) - rows, "more row")
    return [replace(block, rows=block.rows[:rows]), Text(f"The full table has {more}.")]


def contenders_first(sections: Sequence[Section], order: Sequence[str]) -> list[Section]:
    def charts(block: Block) -> list[Block]:
        if not order or not isinstance(block, Hasse) or len(block.nodes) <= _MOST_BOXES:
            return [block]
        return [block.above(set(order[:_CONTENDERS]), "The contenders"), block]

    return [
        replace(each, blocks=[chart for block in each.blocks for chart in charts(block)])
        for each in sections
    ]


def has_picture(section: Section) -> bool:
    return any(isinstance(block, Chart) for block in section.blocks)
