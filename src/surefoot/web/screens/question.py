"""A scenario study that starts from a question, with no algebra."""

from typing import Any

from surefoot.core.errors import InputError
from surefoot.study.files.document import Study
from surefoot.study.scenario.questions import MODEL_KEYS, Answers, answers_in, model_for
from surefoot.study.tables.cells import tidy
from surefoot.study.tables.columns import survey
from surefoot.web.change import Change, FieldError
from surefoot.web.screens.model import chance_text, set_key, typed_chance
from surefoot.web.screens.table import table_of

# The questions on offer. Where one has variants, a field of its name chooses among them.
_VARIANTS = {"cover": ("cover",), "capacity": ("total", "peak"), "mix": ("gains", "costs")}


def has_model(study: Study) -> bool:
    return any(study.keys.get(key) for key in MODEL_KEYS)


def answers_of(study: Study) -> Answers | None:
    """None unless the question's form can show all of the study."""
    other = study.keys.keys() & {"rho", "shortfall", "sweep"}
    return None if other else answers_in(study.keys)


def columns_of(study: Study) -> list[str]:
    try:
        return [
            each.name for each in survey(table_of(study, "scenarios")) if each.kind == "numbers"
        ]
    except InputError:
        return []


def view(study: Study) -> dict[str, Any]:
    answers = answers_of(study) or Answers("", ())
    costs = list(map(tidy, answers.costs))
    cover = answers.question == "cover"
    return {
        "question": next((key for key, own in _VARIANTS.items() if answers.question in own), ""),
        "variant": answers.question,
        "columns": list(dict.fromkeys([*columns_of(study), *answers.columns])),
        "chosen": answers.columns,
        "costs": dict(zip(answers.columns, costs, strict=False)) if cover else {},
        "cost": "" if cover else "".join(costs[:1]),
        "most": chance_text(answers.most),
        "risk": chance_text(study.keys.get("risk")),
        "confidence": _confidence(study),
        "replaces": has_model(study) and not answers.question,
    }


def _confidence(study: Study) -> str:
    beta = study.keys.get("beta")
    return chance_text(1 - beta if isinstance(beta, float) else study.keys.get("confidence"))


def _cost(change: Change, name: str) -> float:
    if (cost := change.number(name)) is None or cost <= 0:
        raise FieldError(name, "Type what one unit costs: a number above 0.")
    return cost


def _answers(change: Change) -> Answers:
    fields = change.fields
    if (question := fields.get("question", "")) not in _VARIANTS:
        raise FieldError("question", "Choose a question first.")
    if (variant := fields.get(question, question)) not in _VARIANTS[question]:
        raise FieldError(question, "Choose one.")
    offered = [name.removeprefix("use:") for name in fields if name.startswith("use:")]
    columns = [each for each in offered if fields[f"use:{each}"]]
    if len(columns) < (2 if question == "mix" else 1):
        fewest = "two columns" if question == "mix" else "one column"
        raise FieldError("all", f"Tick at least {fewest}.")
    if question == "cover":
        return Answers(variant, columns, [_cost(change, f"cost:{each}") for each in columns])
    if question == "capacity":
        return Answers(variant, columns, [_cost(change, "cost")])
    most = typed_chance("most", change.text("most"))
    if most is not None and most * len(columns) < 1:
        raise FieldError("most", f"{len(columns)} shares of that size do not add up to 100%.")
    return Answers(variant, columns, most=most)


def ask(change: Change) -> None:
    study, model = change.draft.study(), model_for(_answers(change))
    if (risk := typed_chance("risk", change.text("risk"))) is None:
        raise FieldError("risk", "Say how often it may fail, such as 10%.")
    if has_model(study) and not answers_of(study):
        change.note = "This question has replaced your own model. Undo brings that back."
    with change.draft.changing() as document:
        for key in MODEL_KEYS:
            set_key(document, key, model.get(key))
        set_key(document, "risk", risk)
        if (confidence := change.text("confidence")) != _confidence(study):
            set_key(document, "beta", None)
            set_key(document, "confidence", typed_chance("confidence", confidence))


FORMS = {"ask": ask}
