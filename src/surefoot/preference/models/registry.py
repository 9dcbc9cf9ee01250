"""The models by name. A new one is listed here and in `settings.ModelName`."""

from collections.abc import Callable
from typing import NamedTuple

from surefoot.core.arrays import Floats
from surefoot.preference.inputs.settings import ModelName, Settings
from surefoot.preference.inputs.table import Performance
from surefoot.preference.models.additive import Additive
from surefoot.preference.models.base import Model
from surefoot.preference.models.choquet import Choquet
from surefoot.preference.models.electre import Electre
from surefoot.preference.models.promethee import Promethee


class Context(NamedTuple):
    """The number of `classes`, any `profiles`, and whether alternatives are `paired` in claims."""

    classes: int
    profiles: Floats | None
    paired: bool


MODELS: dict[ModelName, Callable[[Performance, Settings, Context], Model]] = {
    "additive": lambda table, settings, given: Additive(table, settings, given.classes),
    "choquet": lambda table, settings, given: Choquet(table, settings, given.classes),
    "electre": lambda table, settings, given: Electre(
        table, settings, given.profiles, given.paired
    ),
    "promethee": lambda table, settings, given: Promethee(table, settings),
}
CRITERION_KEYS: dict[ModelName, tuple[str, ...]] = {
    "additive": Additive.criterion_keys,
    "choquet": Choquet.criterion_keys,
    "electre": Electre.criterion_keys,
    "promethee": Promethee.criterion_keys,
}
