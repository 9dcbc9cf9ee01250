"""Marginal values, and the volume as statements narrow it."""

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from surefoot.core.charts import Curve, Marginals, Shrinkage
from surefoot.draw import canvas

_MOST_CURVES = 48
_MOST_NAMED = 60
_BAND = "#cfe6f5"


def draw_marginals(chart: Marginals) -> Figure:
    curves = chart.curves[:_MOST_CURVES]
    columns = len(curves) if len(curves) <= 4 else 3 if len(curves) in (5, 6, 9) else 4
    rows = math.ceil(len(curves) / columns)
    cut = f" (the first {_MOST_CURVES})" if len(chart.curves) > _MOST_CURVES else ""
    picture = canvas.sheet(chart.title + cut, 0.7 + 1.8 * rows)
    panels = picture.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes, curve in zip(panels, curves, strict=False):
        _marginal(axes, curve, 88 // columns)
    for axes in panels[len(curves) :]:
        axes.remove()
    panels[0].set_ylim(bottom=0)
    for axes in panels[::columns]:
        axes.set_ylabel("Value")
    entries: list[tuple[Artist, str]] = []
    if any(curve.value is not None for curve in curves):
        entries.append((Line2D([], [], color=canvas.BLUE, linewidth=2), "this model"))
    if any(curve.low is not None for curve in curves):
        entries.append((Patch(color=_BAND), "the range over all compatible models"))
    if entries:
        canvas.key(picture, entries)
    return picture


def _marginal(axes: Axes, curve: Curve, room: int) -> None:
    axes.set_title(canvas.label(curve.name, room), size=9, loc="left")
    axes.grid(axis="y")
    if curve.low is not None and curve.high is not None:
        axes.fill_between(curve.points, curve.low, curve.high, color=_BAND)
    if curve.value is not None:
        marker = "o" if len(curve.points) <= 12 else ""
        axes.plot(curve.points, curve.value, color=canvas.BLUE, lw=2, marker=marker, ms=3.5)
    if curve.words is None:
        axes.xaxis.set_major_locator(MaxNLocator(3))
        if curve.percent:
            axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.6g}%"))
    else:
        words = [canvas.label(word, 14) for word in curve.words]
        axes.set_xticks(curve.points, words, rotation=30, ha="right", rotation_mode="anchor")
    axes.tick_params(labelsize=8)


def draw_shrinkage(chart: Shrinkage) -> Figure:
    count = len(chart.statements)
    left = np.concatenate([[0.0], np.where(np.isfinite(chart.log10), chart.log10, np.nan)])
    named = count <= _MOST_NAMED
    picture = canvas.sheet(
        chart.title, 1.0 + (count + 1) * canvas.row_height(count) if named else 4
    )
    axes = picture.add_subplot()
    if named:
        canvas.name_rows(axes, ["before any statement", *chart.statements], 44)
        axes.barh(range(1, count + 1), np.diff(left), 0.55, left[:-1], color=canvas.SKY)
        axes.plot(left, range(count + 1), "o", color=canvas.INK, ms=4, clip_on=False)
    else:
        axes.step(left, range(count + 1), color=canvas.BLUE, where="post")
        axes.set(ylabel="Statements so far", ylim=(count, 0))
    lowest = min(float(np.nanmin(left)), -0.3)
    axes.set_xlim(0, lowest * 1.05)
    if lowest > -1.5:
        shares = [share for share in (1, 0.5, 0.2, 0.1, 0.05) if math.log10(share) >= lowest * 1.05]
        axes.set_xticks(np.log10(shares))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda log10, _: _share(log10)))
    axes.set_xlabel("Share of all models that is left")
    axes.grid(axis="x")
    return picture


def _share(log10: float) -> str:
    return f"{100 * 10**log10:.3g}%" if log10 > -4.5 else f"1e{log10:.0f}"
