"""A ranking or sorting in brief: its key figures, its table, and who said what."""

from functools import partial
from typing import Any

from surefoot.core import blocks
from surefoot.core.blocks import Block, Bullets, Cell, Percent, Percentage, Section, Text, listed
from surefoot.preference.findings import Findings
from surefoot.preference.inputs.criteria import spelt_out
from surefoot.study.brief import Brief
from surefoot.study.files.document import Study
from surefoot.study.preference.keys import RankingKeys, SortingKeys, preference_keys
from surefoot.study.tables.cells import Amount, tidy
from surefoot.study.tables.table import Table


def preference_brief(study: Study, member: str | None, findings: Findings) -> Brief:
    advice = _advice(findings)
    order = list(dict.fromkeys([*advice.get("short_list", ()), *advice.get("order", ())]))
    figures = _key_figures(advice, "group" in findings.parts)
    return Brief(figures, partial(_inputs, study, member, findings, order), order)


def _inputs(
    study: Study, member: str | None, findings: Findings, order: list[str]
) -> list[Section]:
    keys = preference_keys(study)
    titles = {"table": "The alternatives", "new": "The new ones", "profiles": "The class limits"}
    tables = {table.source: table for table in study.tables}
    sections = [
        Section(title, "inputs", [_figures(tables[source], keys, order)])
        for key, title in titles.items()
        if (source := getattr(keys, key, None)) in tables
    ]
    return [*sections, Section("What was said", "inputs", _statements(keys, member, findings))]


def _advice(findings: Findings) -> dict[str, Any]:
    group: Any = findings.parts.get("group")
    own = findings.parts.get("recommendation")
    found: dict[str, Any] = {}
    for advice in filter(None, (own, group and group.recommendation)):
        found |= advice.to_dict()["recommendation"]
    return found


def _key_figures(advice: dict[str, Any], group: bool) -> list[tuple[str, Cell | Percent]]:
    from surefoot.preference.advice.posterior import SURE
    from surefoot.preference.results import chance_in_words

    if "best" not in advice:
        return []
    chance = Percent(advice["chance"], chance_in_words(advice["chance"]), bar=False)
    rivals = [name for name in advice["short_list"] if name != advice["best"]]
    return [
        ("Recommended" if chance.value >= SURE else "In the lead", advice["best"]),
        ("Chance that it stays the choice" if group else "Chance that it is the best", chance),
        *([("Also on the short list", listed(rivals, 3))] if rivals else []),
    ]


def _figures(table: Table, keys: RankingKeys, order: list[str]) -> blocks.Table:
    """The cells as the file has them, for the columns that count."""
    heads = {name: _heading(name, own) for name, own in keys.criteria.items()}
    if isinstance(keys, SortingKeys) and keys.examples and table.source == keys.table:
        heads[keys.examples] = keys.examples
    columns = [
        [_shown(cell, table) for cell in table.cells(table.position(name))] for name in heads
    ]
    place = {name: at for at, name in enumerate(order)}
    rows = zip(table.names(), *columns, strict=True)
    ordered = sorted(rows, key=lambda row: place.get(str(row[0]), len(place)))
    return blocks.Table(["Name", *heads.values()], ordered)


def _heading(name: str, criterion: Any) -> str:
    keys = spelt_out(criterion)
    if "levels" in keys:
        return f"{name} (best: {keys['levels'][-1]})"
    return f"{name} ({'less' if keys['direction'] == 'min' else 'more'} is better)"


def _shown(cell: object, table: Table) -> Cell | Percent:
    amount = Amount(cell)
    values = set(amount.values.values())
    value = values.pop() if len(values) == 1 else amount.values.get(table.decimal or "")
    if value is None:
        return tidy(cell)
    if amount.unit == "%" or isinstance(cell, Percentage):
        return Percentage(value)
    return Percent(value, f"{value:,.12g} {amount.unit}", bar=False) if amount.unit else value


def _statements(keys: RankingKeys, member: str | None, findings: Findings) -> list[Block]:
    def told(text: str) -> str:
        if text in findings.set_aside:
            return f"{text} (an answer that is set aside)"
        return f"{text} (an answer to a question)" if text in keys.asked else text

    members = {name: own for name, own in keys.members.items() if member in (None, name)}
    said: list[Block] = []
    for who, texts in (("Everyone", keys.statements), *members.items()):
        if texts:
            said += [Text(f"{who}:")] * bool(members)
            said.append(Bullets(list(map(told, texts))))
        elif who in members:
            said.append(Text(f"{who}: nothing of their own."))
    if examples := getattr(keys, "examples", None):
        said.append(Text(f"The classes in the column {examples} are taken as examples."))
    return said or [Text("Nothing yet: the findings rest on the table alone.")]
