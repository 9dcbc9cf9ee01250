"""What each whole page shows. Nothing here is slow: findings arrive later, as panels."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from surefoot.core.errors import InputError
from surefoot.study.files.document import Study
from surefoot.study.files.examples import examples, is_study
from surefoot.study.files.loose import table_under
from surefoot.study.preference.switching import unused_in
from surefoot.web.change import fault_of
from surefoot.web.desk import Desk
from surefoot.web.screens import criteria, decide, model, question, reading, rules, table
from surefoot.web.versions import version_of

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(**values)


def start_page(desk: Desk, fault: str = "") -> str:
    bundled = {name: text for name, text in examples().items() if is_study(name)}
    return render(
        "start", folder=desk.folder, studies=desk.studies(), examples=bundled, fault=fault
    )


def address(name: str, member: str | None = None, **more: object) -> str:
    given = {"name": name, **more, "member": member}
    return f"study?{urlencode({key: each for key, each in given.items() if each})}"


def study_page(desk: Desk, name: str, asked: Mapping[str, str]) -> str:
    draft, history = desk.draft(name), desk.histories[name]
    page: dict[str, Any] = {
        "name": name,
        "version": version_of(draft),
        "ways": {way: history.allows(way, draft) for way in ("undo", "redo")},
        "text": draft.text,
    }
    try:
        study = draft.study()
    except InputError as error:
        page |= {"kind": None, "member": None, "members": [], "link": partial(address, name)}
        return render("file", **page, view="file", fault=str(error))
    members = list(table_under(study.keys, "members"))
    # A member may be gone, after Undo or an edit elsewhere.
    member = asked["member"] if asked.get("member") in members else None
    page |= {"kind": study.kind, "keys": study.keys, "title": study.title, "member": member}
    page |= {"members": members, "unfinished": ""}
    page |= {"link": partial(address, name, member), "unused": unused_in(draft.text)}
    if asked.get("view") == "file":
        return render("file", view="file", **page, fault=str(fault_of(study, member) or ""))
    screen = _scenario_screen if study.kind == "scenario" else _preference_screen
    template, own = screen(study, member, asked)
    if template == "table":
        own |= {"replaced": history.replaced_source(own["key"]) is not None}
    return render(template, **page | own)


def _preference_screen(
    study: Study, member: str | None, asked: Mapping[str, str]
) -> tuple[str, dict[str, Any]]:
    view = asked.get("view") if asked.get("view") in ("table", "rules", "analysis") else "decide"
    unfinished = criteria.unfinished(study)
    fault = reading.reading_fault(study) if unfinished else fault_of(study, member)
    own = {"view": view, "unfinished": unfinished} | reading.fault_view(study, fault)
    if view == "table":
        return "table", own | table.view(study, asked) | criteria.view(study)
    if view == "rules":
        return "rules", own | rules.view(study)
    return "decide", own | decide.view(study, member)


def _scenario_screen(
    study: Study, member: str | None, asked: Mapping[str, str]
) -> tuple[str, dict[str, Any]]:
    begun = question.has_model(study)
    fault = fault_of(study, member) if begun else reading.reading_fault(study)
    own = {"begun": begun} | reading.fault_view(study, fault)
    view = asked.get("view")
    if view == "table":
        return "table", own | {"view": view} | table.view(study, asked)
    if view == "question" or (view != "model" and (not begun or question.answers_of(study))):
        return "question", own | {"view": "question"} | question.view(study)
    fields = {"fields": model.model_fields(study.keys), "columns": question.columns_of(study)}
    return "model", own | fields | {"view": "model", "placed": model.placed}
