"""What a reader who never saw the study needs beside its findings."""

from collections.abc import Sequence
from dataclasses import dataclass

from surefoot.core.blocks import Cell, Percent, Section


@dataclass(frozen=True)
class Brief:
    """The `figures` that sum the findings up, and `sections` with what the study was given.

    `order` lists the alternatives of a ranking, the contenders first.
    """

    figures: Sequence[tuple[str, Cell | Percent]] = ()
    sections: Sequence[Section] = ()
    order: Sequence[str] = ()
