"""The findings that a page asks for once it is on screen."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from html import escape
from typing import Any

from surefoot.core.blocks import Bullets, Role, Section, Table
from surefoot.core.charts import Chart, CostRisk, Hasse, Placement
from surefoot.core.errors import (
    ContradictionError,
    InputError,
    LimitError,
    SolverError,
    SurefootError,
)
from surefoot.core.render import HTML_ROWS, as_html, cell_text
from surefoot.core.result import Result
from surefoot.draw.figures import svg
from surefoot.preference.inputs.statements import quoted
from surefoot.preference.robust.conflicts import ALONE
from surefoot.report.outline import contenders_first, has_picture, lead_and_rest, record_last
from surefoot.report.page import figures_html
from surefoot.study.files.differences import differences
from surefoot.study.files.document import Study
from surefoot.study.files.editing import Draft, put
from surefoot.study.preference.problem import build
from surefoot.study.preference.switching import free_model
from surefoot.study.result import StudyResult
from surefoot.study.running import run_study
from surefoot.web.history import History
from surefoot.web.pages import render
from surefoot.web.results import Results
from surefoot.web.screens.decide import statements_of
from surefoot.web.screens.table import main_key, table_of

_LEADERS = 5


@dataclass(frozen=True)
class Query:
    """What a panel is asked: about which study, for whom, and with which choices."""

    draft: Draft
    member: str | None
    choices: Mapping[str, str]
    history: History
    results: Results

    @cached_property
    def study(self) -> Study:
        return self.draft.study()


def _picture(swept: Sequence[str], chart: Chart) -> str:
    """A chart, with what the script needs to tell which part was clicked."""
    if isinstance(chart, Hasse):
        names = [node[0] for node in chart.nodes]
        return f'<div data-nodes="{escape(json.dumps(names))}">{svg(chart)}</div>'
    if isinstance(chart, CostRisk):
        return f'<div data-points="{escape(json.dumps(swept))}">{svg(chart)}</div>'
    if isinstance(chart, Placement):
        form = "rank({})" if chart.axis.lower().startswith("rank") else "{}"
        words = [form.format(quoted(name)) for name in chart.names], [*map(quoted, chart.places)]
        return f'<div data-spans="{escape(json.dumps(words))}">{svg(chart)}</div>'
    return svg(chart)


def _findings(
    sections: Sequence[Section],
    warnings: Sequence[str] = (),
    swept: Sequence[str] = (),
    figures: str = "",
    details: Sequence[Section] = (),
) -> str:
    body, more = (as_html(each, partial(_picture, swept)) for each in (sections, details))
    return render("findings", body=figures + body, details=more, warnings=warnings)


def _overview(result: Result, *roles: Role) -> list[Section]:
    """An overview: a table that has a picture beside it is left to the full analysis."""
    return [
        replace(each, blocks=[block for block in each.blocks if not isinstance(block, Table)])
        if has_picture(each)
        else each
        for each in result.describe()
        if each.role in roles
    ]


def _needs_no_table(section: Section) -> bool:
    return not any(isinstance(block, Table) for block in section.blocks)


def _model_is_at_fault(asked: Query) -> bool:
    """Whether statements that clash would all hold if the model asked less of them."""
    free = copy(asked.draft)
    members = [asked.member] if asked.member else [None, *asked.study.keys.get("members", ())]
    try:
        free_model(free)
        if statements_of(free.study(), asked.member) != statements_of(asked.study, asked.member):
            return False
        problems = (build(free.study(), member) for member in members)
        return all(each.consistent and not each.set_aside for each in problems)
    except SurefootError:
        return False


def _conflicts(asked: Query, result: StudyResult) -> str:
    return render(
        "conflicts",
        conflicts=result.to_dict()["conflicts"],
        owners=dict(statements_of(asked.study, asked.member)),
        alone=ALONE,
        strict_model=_model_is_at_fault(asked),
        can_fit=asked.study.keys.get("model") != "electre",
    )


def order(asked: Query) -> str:
    parts = ["classes", "relations"] if asked.study.kind == "sorting" else ["relations"]
    if asked.study.keys.get("errors") == "fit":
        parts.append("fit")
    try:
        result, notes = run_study(asked.study, [*parts, "recommendation"], member=asked.member), []
    except (SolverError, LimitError) as error:
        result = run_study(asked.study, parts, member=asked.member)
        notes = [f"No chances can be given. {error}"]
    if result.contradicted:
        return _conflicts(asked, result)
    pictured = filter(_needs_no_table, _overview(result, "certainty"))
    strict = render("strict_model") if result.set_aside and _model_is_at_fault(asked) else ""
    rows = HTML_ROWS if asked.study.kind == "sorting" else _LEADERS
    lead = [each for each in lead_and_rest(result, rows)[0] if not has_picture(each)]
    rest = [each for each in pictured if each.title not in (own.title for own in lead)]
    sections = contenders_first([*lead, *rest], result.brief().order)
    return strict + _findings(sections, [*notes, *result.warnings])


def volume(asked: Query) -> str:
    problem = build(asked.study, asked.member)
    owners = {owner for _, owner in statements_of(asked.study, asked.member)}
    if not owners & {"", asked.member} and "examples" not in asked.study.keys:
        return ""
    found = problem.volume(seed=0)
    return _findings(_overview(found, "evidence"), found.warnings)


def question(asked: Query) -> str:
    goal: Any
    goal, _, top = asked.choices.get("goal", "").partition(":")
    skip = [tuple(subject) for subject in json.loads(asked.choices.get("skip", "[]"))]
    found = build(asked.study, asked.member).next_question(
        goal=goal or None, k=int(top or 3), skip=skip, seed=0
    )
    return render("next_question", question=found, body=as_html(found.describe()))


def why(asked: Query) -> str:
    words = [asked.choices[key] for key in ("first", "second") if asked.choices.get(key)]
    return _findings(build(asked.study, asked.member).why(*words or [""]).describe())


def _curve_first(section: Section) -> Section:
    if not any(isinstance(block, CostRisk) for block in section.blocks):
        return section
    return replace(section, blocks=sorted(section.blocks, key=lambda each: isinstance(each, Table)))


def everything(asked: Query) -> str:
    result = asked.results.of(asked.draft, asked.member)
    if getattr(result, "contradicted", False):
        return _conflicts(asked, result)
    swept = [str(point.value) for point in getattr(result, "points", ())]
    if result.kind != "scenario":
        return _findings(contenders_first(result.describe(), result.brief().order), result.warnings)
    lead, rest = lead_and_rest(result)
    figures = figures_html(result.brief().figures)
    shown = list(map(_curve_first, record_last(lead)))
    return _findings(shown, result.warnings, swept, figures, rest)


def changes(asked: Query) -> str:
    """What the newest file for a table changed: in its cells, and in the recommendation."""
    key = asked.choices.get("table") or main_key(asked.study)
    earlier = copy(asked.draft)
    with earlier.changing() as document:
        put(document, key, asked.history.replaced_source(key) or document[key])
    old, new = (table_of(each.study(), key) for each in (earlier, asked.draft))
    sections = [Section(f"Since {old.source.file}", "evidence", differences(old, new))]
    for title, draft in (("The result before", earlier), ("The result now", asked.draft)):
        with suppress(InputError, ContradictionError):
            result = run_study(draft.study(), "recommendation", member=asked.member)
            figures = [f"{name}: {cell_text(own)}" for name, own in result.brief().figures]
            blocks = [Bullets(figures)] if figures else result.describe()[0].blocks[:1]
            sections.append(Section(title, "evidence", blocks))
    return _findings(sections)


PANELS = {panel.__name__: panel for panel in (order, volume, question, why, everything, changes)}
