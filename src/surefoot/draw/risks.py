"""Pictures of the scenario approach."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import NDArray

from surefoot.core.arrays import Floats
from surefoot.core.charts import CostRisk, Coverage, Entries, Record, ScenarioPoints
from surefoot.draw import canvas

_RISK = "Chance of violation"
_BAND = "#b5daf1"
# More points than this are drawn as an image, which keeps a page small.
_MOST_SHAPES = 1_500


def _plane(title: str, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    picture = canvas.sheet(title, 4.4)
    axes = picture.add_subplot(xlabel=canvas.label(x_label, 80), ylabel=canvas.label(y_label, 44))
    axes.grid()
    return picture, axes


def _percent(share: float, _: object) -> str:
    return f"{100 * share:.4g}%"


def draw_cost_risk(chart: CostRisk) -> Figure:
    picture, axes = _plane(chart.title, _RISK, chart.cost_label)
    solved = np.flatnonzero(np.isfinite(chart.costs) & np.isfinite(chart.upper))
    solved = solved[np.argsort(chart.values[solved], kind="stable")]
    costs, upper = chart.costs[solved], chart.upper[solved]
    bands = axes.hlines(costs, np.nan_to_num(chart.lower[solved]), upper, _BAND, linewidth=6)
    axes.plot(upper, costs, color=canvas.BLUE, linewidth=1.2)
    dot = Line2D([], [], color=canvas.BLUE, marker="o", linestyle="")
    entries: list[tuple[Artist, str]] = [(dot, "at most"), (bands, "where the chance lies")]
    for index in solved:
        place = chart.upper[index], chart.costs[index]
        axes.plot(*place, "o", color=canvas.BLUE, mew=0, ms=7, gid=f"point-{index}", zorder=4)
        if index == chart.chosen:
            (ring,) = axes.plot(*place, "o", mfc="none", mec=canvas.ORANGE, mew=2, ms=14)
            entries.append((ring, "chosen"))
    if chart.target is not None:
        entries.append((axes.axvline(chart.target, color=canvas.ORANGE, ls="--", lw=1), "target"))
    axes.margins(y=0.12)
    axes.set_xlim(0, 1.22 * max(upper.max(initial=1e-9), chart.target or 0))
    axes.xaxis.set_major_formatter(FuncFormatter(_percent))
    name = f"{canvas.label(chart.value_label, 14)} =" if chart.value_label else "point"
    _name_points(axes, upper, costs, [f"{name} {value:.3g}" for value in chart.values[solved]])
    canvas.key(picture, entries)
    return picture


def _name_points(axes: Axes, x: NDArray[Any], y: Floats, names: Sequence[str]) -> None:
    """Label each point that has room for it."""
    spans = np.array([np.ptp(axes.get_xlim()) * 0.18, np.ptp(axes.get_ylim()) * 0.05])
    taken: list[Floats] = []
    x = np.asarray(cast(Any, axes).convert_xunits(x))
    for place, words in zip(np.column_stack([x, y]), names, strict=True):
        if all((np.abs(place - other) > spans).any() for other in taken):
            taken.append(place)
            axes.annotate(words, tuple(place), (9, 3), textcoords="offset points", size=8)


def draw_scenarios(chart: ScenarioPoints) -> Figure:
    picture, axes = _plane(chart.title, chart.x_label, chart.y_label)
    groups = [
        ("satisfied", ~chart.support & ~chart.violated, "o", "#9aa8b5", 9),
        ("violated", chart.violated, "x", canvas.ORANGE, 22),
        (
            "in the support set, and not violated"
            if chart.violated.any()
            else "in the support set",
            chart.support & ~chart.violated,
            "D",
            canvas.BLUE,
            34,
        ),
    ]
    entries: list[tuple[Artist, str]] = []
    for name, members, marker, colour, area in groups:
        if count := int(members.sum()):
            many = count > _MOST_SHAPES
            size = np.sqrt(area) * (0.5 if many else 1)
            (points,) = axes.plot(chart.x[members], chart.y[members], marker, color=colour)
            points.set(markersize=size, markeredgewidth=marker == "x", rasterized=many)
            entries.append((points, f"{name} ({count:,})"))
    named, words = list(chart.names), [canvas.label(each, 20) for each in chart.names.values()]
    _name_points(axes, chart.x[named], chart.y[named], words)
    canvas.key(picture, entries)
    return picture


def draw_entries(chart: Entries) -> Figure:
    count = len(chart.names)
    picture = canvas.sheet(chart.title, 0.9 + count * canvas.row_height(count))
    axes = picture.add_subplot()
    bars = axes.barh(range(count), chart.values, 0.7, color=canvas.BLUE)
    axes.bar_label(bars, [f"{value + 0.0:,.4g}" for value in chart.values], padding=3, size=8)
    axes.margins(x=0.12)
    axes.grid(axis="x")
    canvas.name_rows(axes, chart.names)
    return picture


def draw_record(chart: Record) -> Figure:
    picture, axes = _plane(chart.title, chart.x_label, "Share that was violated")
    starts, widths, above = chart.edges[:-1], np.diff(chart.edges), chart.shares > chart.bounds
    entries: list[tuple[Artist, str]] = []
    for name, members, colour, hatch in (
        ("within its bound", chart.shares <= chart.bounds, canvas.SKY, ""),
        ("above its bound", above, canvas.ORANGE, "//"),
    ):
        if members.any():
            look: Any = {"facecolor": colour, "edgecolor": "white", "hatch": hatch}
            axes.bar(starts[members], chart.shares[members], widths[members], align="edge", **look)
            entries.append((Patch(**look), f"{name} ({members.sum():,})"))
    steps = np.append(chart.bounds, chart.bounds[-1])
    (line,) = axes.step(chart.edges, steps, where="post", color=canvas.INK, linewidth=1.4)
    axes.set_ylim(0, 1.1 * np.nanmax([chart.shares, chart.bounds]))
    axes.yaxis.set_major_formatter(FuncFormatter(_percent))
    canvas.key(picture, [*entries, (line, "the bound, from earlier rows alone")])
    return picture


def draw_coverage(chart: Coverage) -> Figure:
    picture, axes = _plane(chart.title, "Complexity", _RISK)
    axes.fill_between(chart.grid, np.nan_to_num(chart.lower), chart.upper, color=_BAND, lw=0)
    many = len(chart.risk) > _MOST_SHAPES
    (points,) = axes.plot(chart.complexity, chart.risk, ".", color=canvas.INK, rasterized=many)
    points.set(alpha=0.5, markeredgewidth=0)
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(FuncFormatter(_percent))
    canvas.key(picture, [(Patch(color=_BAND), "between the bounds"), (points, "one design")])
    return picture
