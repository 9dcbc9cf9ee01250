"""Common questions as scenario models, for those who would rather not write one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

MODEL_KEYS = (
    "minimize",
    "maximize",
    "uncertain",
    "certain",
    "variables",
    "data",
    "constants",
    "block",
)


@dataclass(frozen=True)
class Answers:
    """A question, the columns that it is about, and its numbers.

    `costs` holds one number for each column where demand is covered, and one for a capacity.
    `most` limits each share of a mix.
    """

    question: str
    columns: Sequence[str]
    costs: Sequence[float] = ()
    most: float | None = None


def model_for(answers: Answers) -> dict[str, Any]:
    """The study's keys, but for its scenarios and its risk."""
    question, columns, costs = answers.question, list(answers.columns), list(answers.costs)
    if question == "cover":
        return {
            "minimize": "unit_cost @ stock",
            "uncertain": ["demand <= stock"],
            "variables": {"stock": {"like": "demand", "min": 0}},
            "data": {"demand": columns},
            "constants": {"unit_cost": costs},
        }
    if question in ("total", "peak"):
        return {
            "minimize": "unit_cost * capacity",
            "uncertain": ["sum(load) <= capacity" if question == "total" else "load <= capacity"],
            "variables": {"capacity": {"min": 0}},
            "data": {"load": columns},
            "constants": {"unit_cost": costs[0] if costs else None},
        }
    sense, level, data, sign = {
        "gains": ("maximize", "assured_return", "returns", ">="),
        "costs": ("minimize", "cost_limit", "costs", "<="),
    }[question]
    limit = {} if answers.most is None else {"max": answers.most}
    return {
        sense: level,
        "uncertain": [f"{data} @ share {sign} {level}"],
        "certain": ["sum(share) == 1"],
        "variables": {"share": {"like": data, "min": 0, **limit}, level: {}},
        "data": {data: columns},
    }


def answers_in(keys: Mapping[str, Any]) -> Answers | None:
    """The answers that give exactly this study's model, if there are any."""
    model = {key: keys[key] for key in MODEL_KEYS if keys.get(key)}
    try:
        [columns] = model["data"].values()
        cost = model.get("constants", {}).get("unit_cost", [])
        most = model["variables"].get("share", {}).get("max")
    except (KeyError, ValueError, AttributeError):
        return None
    costs = cost if isinstance(cost, list) else [cost]
    if not isinstance(columns, list) or not all(type(each) in (int, float) for each in costs):
        return None
    for question in ("cover", "total", "peak", "gains", "costs"):
        if model_for(answers := Answers(question, columns, costs, most)) == model:
            return answers
    return None
