"""Each public name has a full docstring with an example, and the types list every choice."""

import inspect
from dataclasses import fields
from typing import get_args

import pytest

import surefoot as sf
from surefoot.preference.findings import Parts
from surefoot.preference.inputs.settings import ModelName, Settings, SortingOptions
from surefoot.preference.models.registry import MODELS
from surefoot.preference.parts import PARTS, PartName

CLASSES = [getattr(sf, name) for name, home in sf._HOMES.items() if home.startswith("preference")]
METHODS = {
    own
    for study in (sf.Ranking, sf.Sorting)
    for name, own in inspect.getmembers(study, inspect.isfunction)
    if not name.startswith("_")
}


@pytest.mark.parametrize(
    "public",
    sorted([*CLASSES, *METHODS], key=lambda own: own.__qualname__),
    ids=lambda own: own.__qualname__,
)
def test_docstring(public):
    text = inspect.getdoc(public)
    assert "References\n---" in text and ("Returns\n---" in text) == (public in METHODS)
    if public in (*METHODS, sf.Ranking, sf.Sorting):
        documented = text.partition("Parameters\n")[2].partition("References\n")[0]
        heads = " ".join(line for line in documented.splitlines() if not line.startswith(" "))
        assert all(name in heads for name in set(inspect.signature(public).parameters) - {"self"})
    assert ">>> " in text


def test_the_types_list_what_the_code_takes():
    assert set(SortingOptions.__annotations__) == {each.name for each in fields(Settings)}
    assert set(get_args(ModelName)) == set(MODELS)
    assert (
        set(get_args(PartName))
        == set(PARTS)
        == set(Parts.__annotations__) - {"group", "conflicts", "screening"}
    )
