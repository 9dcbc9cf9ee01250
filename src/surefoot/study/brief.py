"""What a reader who never saw the study needs beside its findings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from surefoot.core.blocks import Cell, Percent, Section


@dataclass(frozen=True)
class Brief:
    """The `figures` that sum the findings up, and sections with the study's own `inputs`.

    `order` lists the alternatives of a ranking, the contenders first.
    """

    figures: Sequence[tuple[str, Cell | Percent]] = ()
    inputs: Callable[[], Sequence[Section]] = tuple
    order: Sequence[str] = ()
