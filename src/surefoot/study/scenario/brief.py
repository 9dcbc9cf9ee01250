"""A scenario study in brief: its cost and risk, its model, and what counts as a failure."""

from collections.abc import Mapping
from typing import Any

from surefoot.bounds import percent
from surefoot.bounds.levels import percent_cell
from surefoot.core.blocks import (
    Block,
    Bullets,
    Cell,
    Percent,
    Percentage,
    Section,
    Table,
    Text,
    listed,
)
from surefoot.scenario.results.decision import Decision
from surefoot.scenario.sweep.result import Sweep
from surefoot.study.brief import Brief
from surefoot.study.files.editing import spelt
from surefoot.study.keys import as_list
from surefoot.study.scenario.questions import Answers, answers_in

# For each question: the aim, what fails, and what the objective is called.
_WORDS = {
    "cover": (
        "Hold enough for {columns}, at the least cost.",
        "any one of them is more than its stock",
        "Cost",
    ),
    "total": (
        "Find the cheapest capacity that carries {columns} together.",
        "their sum is more than the capacity",
        "Cost",
    ),
    "peak": (
        "Find the cheapest capacity that carries each of {columns}.",
        "any one of them is more than the capacity",
        "Cost",
    ),
    "gains": (
        "Share a whole among {columns}, so that the return it can count on is as high as can be.",
        "the mix returns less than the assured return",
        "Assured return",
    ),
    "costs": (
        "Share a whole among {columns}, so that the limit on its cost is as low as can be.",
        "the mix costs more than the cost limit",
        "Cost limit",
    ),
}


def scenario_brief(keys: Mapping[str, Any], findings: object) -> Brief:
    findings = findings.presented if isinstance(findings, Sweep) else findings
    answers = answers_in(keys)
    worth = _WORDS[answers.question][2] if answers else "Value" if "maximize" in keys else "Cost"
    model = _question(answers) if answers else _model(keys)
    return Brief(
        _key_figures(findings, worth) if isinstance(findings, Decision) else [],
        lambda: [Section("The model, and what counts as a failure", "inputs", model)],
    )


def _key_figures(decision: Decision, worth: str) -> list[tuple[str, Cell | Percent]]:
    figures: list[tuple[str, Cell | Percent]] = [(worth, decision.cost)]
    if decision._unconstrained:
        return figures
    if (record := decision.walk_forward) and record.scenarios:
        figures.append(("Failures when fitted on the past", Percentage(round(record.share, 4))))
    proviso = ", if the rows are independent" * bool(decision.risk.doubts)
    named = getattr(decision, "risks", {})
    risks = {f" of {name}": own for name, own in named.items()} if len(named) > 1 else {}
    for subject, risk in (risks or {"": decision.risk}).items():
        figures.append((f"Chance of failure{subject}, at most{proviso}", percent_cell(risk.upper)))
    if check := decision.check:
        share = Percentage(round(check.share, 4))
        figures.append((f"Failures in {check.scenarios:,} later rows", share))
    return figures


def _question(answers: Answers) -> list[Block]:
    aim, failure, _ = _WORDS[answers.question]
    told: list[Block] = [
        Text(aim.format(columns=listed(answers.columns, 12))),
        Text(f"A scenario, which is a row of the table, is a failure if {failure}."),
    ]
    if answers.costs:
        names = answers.columns if answers.question == "cover" else ["capacity"]
        told.append(Table(["Of", "Cost of a unit"], list(zip(names, answers.costs, strict=False))))
    return told + [Text(f"No share is above {percent(answers.most or 0)}.")] * bool(answers.most)


def _model(keys: Mapping[str, Any]) -> list[Block]:
    sense, way = ("maximize", "high") if "maximize" in keys else ("minimize", "low")
    told: list[Block] = [
        Text(f"Choose {listed(list(keys['variables']))} to make {keys[sense]} as {way} as can be."),
    ]
    if keys.get("uncertain"):
        told.append(Text("A scenario is a failure, or violation, if any of these fails in it:"))
        told.append(Bullets(_constraints(keys["uncertain"])))
    if keys.get("certain"):
        told += [Text("These always hold:"), Bullets(_constraints(keys["certain"]))]
    kinds = {"variables": "chosen", "data": "columns", "constants": "given"}
    rows = [
        [name, kind, given if isinstance(given, int | float) else _plain(given)]
        for key, kind in kinds.items()
        for name, given in keys.get(key, {}).items()
    ]
    return [*told, Table(["Name", "Is", "Details"], rows)]


def _constraints(given: Any) -> list[str]:
    if isinstance(given, dict):
        return [f"{name}: {text}" for name, own in given.items() for text in as_list(own)]
    return list(as_list(given))


def _plain(given: Any) -> str:
    if isinstance(given, dict):
        return ", ".join(
            key if own is True else f"{key} {_plain(own)}" for key, own in given.items()
        )
    if isinstance(given, list) and given and isinstance(given[0], list):
        return f"a {len(given)} x {len(given[0])} matrix"
    if isinstance(given, list):
        return listed(list(map(_plain, given)), 12)
    return given if isinstance(given, str) else spelt(given)
