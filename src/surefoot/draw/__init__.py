"""The only package that names Matplotlib. Importing it does not load Matplotlib."""

from typing import TYPE_CHECKING

from surefoot.core.charts import Chart
from surefoot.core.errors import InputError
from surefoot.core.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Pictured(Result):
    """A result whose description holds a chart."""

    def plot(self) -> "Figure":
        """The result's first picture."""
        from surefoot.draw.figures import figure

        for section in self.describe():
            for block in section.blocks:
                if isinstance(block, Chart):
                    return figure(block)
        raise InputError("This result has nothing to draw.")
