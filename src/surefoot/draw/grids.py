"""Pictures with a row for each alternative: ranks, classes and the credibility matrix."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from surefoot.core.arrays import Bools, Floats
from surefoot.core.charts import PairMatrix, Placement, Strengths
from surefoot.draw import canvas

# It stops well short of white and of black, which are kept for proofs.
_SAMPLED = LinearSegmentedColormap.from_list("sampled", ["#f7d58b", "#b9d3c6", "#4a9fd4"])
_STRENGTH = LinearSegmentedColormap.from_list("strength", ["#e08a2e", "#f6f4ef", "#4a9fd4"])
_MOST_WRITTEN = 16


def draw_placement(chart: Placement) -> Figure:
    names = chart.names[: canvas.MOST_ROWS]
    shares = None if chart.shares is None else chart.shares[: len(names)]
    possible = None if chart.possible is None else chart.possible[: len(names)]
    picture, axes = _rows(canvas.cut_short(chart.title, len(chart.names)), names, 1.25)
    colours = np.ones((len(names), len(chart.places), 4))
    entries: list[tuple[Artist, str]] = []
    if possible is not None:
        shade = canvas.SKY if shares is None else canvas.BLUES(0.0)
        colours[possible] = to_rgba(shade)
        _outline(axes, possible)
        entries.append((Patch(facecolor=shade, edgecolor=canvas.MUTED), "possible"))
        if shares is None:
            colours[possible & (possible.sum(axis=1) == 1)[:, None]] = canvas.BLUES(0.85)
            entries.append((Patch(color=canvas.BLUES(0.85)), "the only one possible"))
    if shares is not None:
        most = max(float(shares.max()), 1e-9)
        # The root keeps small shares in sight beside one that is close to 1.
        colours[shares > 0] = canvas.BLUES(np.sqrt(shares[shares > 0] / most))
        for share in (most / 10, most / 2, most):
            words = f"{share:.0%}" if share >= 0.02 else f"{share:.1%}"
            last = " of compatible models" if share == most else ""
            entries.append((Patch(color=canvas.BLUES(math.sqrt(share / most))), words + last))
        if len(chart.places) <= _MOST_WRITTEN and len(names) <= 60:
            for row, column in np.argwhere(shares >= 0.005):
                sure = possible is not None and possible[row].sum() == 1
                words = "sure" if sure else _percent(shares[row, column])
                _write(axes, row, column, words, shares[row, column] > 0.3 * most)
    _fill(axes, colours)
    _name_places(axes, chart)
    if entries:
        canvas.key(picture, entries)
    return picture


def _outline(axes: Axes, possible: Bools) -> None:
    """A frame around each unbroken run of possible places."""
    changes = np.diff(np.pad(possible, ((0, 0), (1, 1))).astype(int))
    (rows, starts), (_, ends) = np.nonzero(changes == 1), np.nonzero(changes == -1)
    for row, start, end in np.column_stack([rows, starts, ends]).tolist():
        frame = Rectangle((start - 0.5, row - 0.38), end - start, 0.76, fill=False, zorder=3)
        frame.set(color=canvas.MUTED, linewidth=0.6, clip_on=False, in_layout=False)
        frame.set_gid(f"span-{row}-{start}-{end - 1}")
        axes.add_artist(frame)


def _name_places(axes: Axes, chart: Placement) -> None:
    count = len(chart.places)
    ticks = list(range(count)) if count <= 25 else _round_ticks(count)
    words = [canvas.label(chart.places[tick], max(70 // len(ticks), 5)) for tick in ticks]
    axes.set_xticks(ticks, words)
    axes.set_xlabel(canvas.label(chart.axis, 80))
    axes.xaxis.set_label_position("top")
    axes.tick_params(top=True, labeltop=True, bottom=False, labelbottom=len(chart.names) > 40)


def _round_ticks(count: int) -> list[int]:
    rounded = MaxNLocator(12, steps=[1, 2, 5, 10], integer=True).tick_values(1, count)
    return [0, *(int(tick) - 1 for tick in rounded if 2 < tick <= count)]


def draw_pairs(chart: PairMatrix) -> Figure:
    names = chart.names[: canvas.MOST_ROWS]
    count = len(names)
    shares, proved = chart.shares[:count, :count], chart.proved[:count, :count]
    picture, axes = _rows(canvas.cut_short(chart.title, len(chart.names)), names, 1.3, True)
    colours = _SAMPLED(shares)
    colours[proved] = np.where(shares[proved, None] > 0.5, to_rgba(canvas.INK), 1.0)
    _fill(axes, colours)
    if count <= _MOST_WRITTEN:
        for (row, column), share in np.ndenumerate(shares):
            verdict = "yes" if share > 0.5 else "no"
            words = verdict if proved[row, column] else _percent(share)
            _write(axes, row, column, words, words == "yes")
    ticks = list(range(count)) if count <= 25 else _round_ticks(count)
    axes.set_xticks(ticks, [str(tick + 1) for tick in ticks])
    axes.set_xlabel("The row is at least as good as the alternative with this number")
    axes.xaxis.set_label_position("top")
    axes.tick_params(top=True, labeltop=True, bottom=False, labelbottom=count > 40)
    handles = [Patch(color=canvas.INK), Patch(facecolor="white", edgecolor=canvas.FAINT)]
    handles += [Patch(color=_SAMPLED(share)) for share in (0.95, 0.5, 0.05)]
    labels = ["proved", "proved impossible", "sampled: 95%", "50%", "5% of compatible models"]
    canvas.key(picture, list(zip(handles, labels, strict=True)))
    return picture


def draw_strengths(chart: Strengths) -> Figure:
    names = chart.names[: canvas.MOST_ROWS]
    shares, count = chart.shares[: len(names)], len(chart.columns)
    slanted = count * max(map(len, chart.columns)) > 64
    picture, axes = _rows(
        canvas.cut_short(chart.title, len(chart.names)), names, 1.1 + 0.7 * slanted
    )
    _fill(axes, _STRENGTH(shares))
    if count <= _MOST_WRITTEN and len(names) <= 60:
        for (row, column), share in np.ndenumerate(shares):
            _write(axes, row, column, f"{100 * share:.0f}", False)
    axes.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False)
    style: dict[str, Any] = {"rotation": 40, "ha": "left", "rotation_mode": "anchor"}
    words = [canvas.label(each, 22) for each in chart.columns]
    axes.set_xticks(range(count), words, **(style if slanted else {}))
    labels = {0.95: "strong: beats 95% of its rivals", 0.5: "50%", 0.05: "weak: 5%"}
    canvas.key(picture, [(Patch(color=_STRENGTH(share)), said) for share, said in labels.items()])
    return picture


def _rows(
    title: str, names: Sequence[str], margins: float, numbered: bool = False
) -> tuple[Figure, Axes]:
    picture = canvas.sheet(title, len(names) * canvas.row_height(len(names)) + margins)
    axes = picture.add_subplot(frameon=False)
    canvas.name_rows(axes, names, numbered=numbered)
    return picture, axes


def _fill(axes: Axes, colours: Floats) -> None:
    rows, columns = colours.shape[:2]
    axes.imshow(colours, aspect="auto", interpolation="none")
    parting = canvas.row_height(rows) * 72 * 0.24
    axes.hlines(np.arange(rows + 1) - 0.5, -0.5, columns - 0.5, color="white", linewidth=parting)
    if columns <= 25:
        axes.vlines(np.arange(1, columns) - 0.5, -0.5, rows - 0.5, color="white", linewidth=1.5)


def _percent(share: float) -> str:
    """Only a proof may read as 0 or 100."""
    return ">99" if share >= 0.995 else "<1" if share < 0.005 else f"{100 * share:.0f}"


def _write(axes: Axes, row: int, column: int, words: str, on_dark: bool) -> None:
    colour = "white" if on_dark else canvas.INK
    axes.text(column, row, words, size=7.5, color=colour, ha="center", va="center_baseline")
