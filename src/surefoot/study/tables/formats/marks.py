"""What a workbook shows of a sheet beside its cells' values."""

from dataclasses import dataclass, field


@dataclass
class Marks:
    """A sheet's hidden rows, what is to stand in some cells, and which are in percent.

    All count from 1.
    """

    hidden: list[range] = field(default_factory=list)
    cells: dict[tuple[int, int], object] = field(default_factory=dict)
    percent: list[tuple[int, int]] = field(default_factory=list)
