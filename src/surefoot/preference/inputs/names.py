"""Names of alternatives, criteria, levels or classes, found as people type them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property

from surefoot.core.checks import match_key
from surefoot.core.errors import InputError, suggest


def as_name(value: object) -> str:
    """A cell as text; a whole number reads the same as a float or as an integer."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


class Names:
    """`absent` says, for names that were given and are not here, what became of them."""

    def __init__(
        self, noun: str, names: Iterable[object], absent: Mapping[str, str] | None = None
    ) -> None:
        self.noun, self.all = noun, tuple(map(as_name, names))
        self._absent = {match_key(name): why for name, why in (absent or {}).items()}
        self._places = {name: place for place, name in enumerate(self.all)}
        if len(self._places) < len(self.all):
            [(name, _)] = Counter(self.all).most_common(1)
            raise InputError(f"The {noun} {name!r} appears twice. Give each its own name.")

    def __len__(self) -> int:
        return len(self.all)

    def __contains__(self, name: str) -> bool:
        return name in self._places or len(self._loosely.get(match_key(name), ())) == 1

    @cached_property
    def _loosely(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.all):
            places.setdefault(match_key(name), []).append(place)
        return places

    def find(self, name: object) -> int:
        """The exact name, or else the only one that differs from it in case or spaces."""
        name = as_name(name)
        if name in self._places:
            return self._places[name]
        places = self._loosely.get(match_key(name), [])
        if not places and match_key(name) in self._absent:
            raise InputError(self._absent[match_key(name)])
        if len(places) != 1:
            near = [self.all[place] for place in places] or self.all
            raise InputError(f"There is no {self.noun} {name[:80]!r}. {suggest(name[:80], near)}")
        return places[0]
