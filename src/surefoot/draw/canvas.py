"""The look that all pictures share. No meaning rests on hue alone."""

import io
from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from surefoot.draw.labels import label as label
from surefoot.draw.labels import labels

INK, MUTED, FAINT, PALE = "#14283c", "#5b6b7b", "#c3ccd5", "#e8edf2"
# From Okabe and Ito's palette for colour-blind readers.
BLUE, SKY, ORANGE = "#0072b2", "#56b4e9", "#d55e00"
BLUES = LinearSegmentedColormap.from_list("blues", ["#dbe6ee", SKY, BLUE, "#03355a"])

WIDTH = 7.6
# A picture with more rows than this is cut short, and says so.
MOST_ROWS = 250

STYLE: Any = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "date.converter": "concise",
    "grid.color": PALE,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "surefoot",
}


class Picture(Figure):
    """A figure that shows itself in a notebook without pyplot."""

    @cached_property
    def tips(self) -> dict[str, str]:
        """The tooltips of its SVG, by the gid of the artist."""
        return {}

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


def sheet(title: str, height: float, width: float = WIDTH, arranged: bool = True) -> Picture:
    picture = Picture((width, height), layout="constrained" if arranged else None)
    left = 0.06 / width
    at: dict[str, Any] = {} if arranged else {"y": 1 - 0.06 / height}
    picture.suptitle(label(title, 90), x=left, ha="left", size=10.5, weight="bold", **at)
    return picture


def cut_short(title: str, count: int) -> str:
    return f"{title} (the first {MOST_ROWS} of {count:,})" if count > MOST_ROWS else title


def row_height(count: int) -> float:
    return 0.27 if count <= 25 else 0.19 if count <= 60 else 0.135


def tip(artist: Artist, gid: str, text: str) -> None:
    artist.set_gid(gid)
    cast(Picture, artist.get_figure()).tips[gid] = text


def name_rows(axes: Axes, names: Sequence[str], most: int = 32, numbered: bool = False) -> None:
    """One labelled row for each name, the first on top."""
    short = [
        f"{each} [{number}]" if numbered else each
        for number, each in enumerate(labels(names, most), 1)
    ]
    axes.set_yticks(range(len(names)), short, size=9 if len(names) <= 60 else 7.5)
    for row, (name, text) in enumerate(zip(names, axes.get_yticklabels(), strict=True)):
        if len(name) > most:
            tip(text, f"row-{row}", name)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0, pad=6)


def key(picture: Figure, entries: Sequence[tuple[Artist, str]]) -> None:
    handles, words = zip(*entries, strict=True)
    picture.legend(
        handles,
        words,
        loc="outside lower left",
        ncols=len(entries),
        columnspacing=1.2,
        handlelength=1.4,
    )
