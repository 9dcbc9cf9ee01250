"""The Hasse diagram. It runs downwards where that fits the page, and otherwise to the right."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, Patch, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text

from surefoot.core.arrays import Floats
from surefoot.core.charts import Hasse
from surefoot.draw import canvas
from surefoot.draw.labels import labels
from surefoot.draw.layers import Layering, depths, layered, spaced

# Sizes in inches.
_LINE, _PAD, _GAP, _TOP, _BOTTOM = 0.15, 0.09, 0.09, 0.4, 0.42
# A small diagram is centred in the part of the sheet that a phone shows without scrolling.
_PHONE = 4.6
_MOST_LINES = 6
_BEST = "#d9ecf8"


@dataclass(frozen=True)
class _Geometry:
    """`along` runs from better to worse and `across` within a layer; both are box centres."""

    downwards: bool
    along: dict[int, float]
    across: dict[int, float]
    thickness: dict[int, float]
    length: float
    breadth: float

    def point(self, along: float, across: float) -> tuple[float, float]:
        return (across, along) if self.downwards else (along, across)


def draw_hasse(chart: Hasse) -> Figure:
    shown = _uppermost(chart)
    place = {node: index for index, node in enumerate(shown)}
    stated = {(place[a], place[b]): said for a, b, said in chart.edges if a in place and b in place}
    names = [name for node in shown for name in chart.nodes[node]]
    short = dict(zip(names, labels(names, 28 if len(shown) <= 40 else 22), strict=True))
    texts = [_lines([short[name] for name in chart.nodes[node]]) for node in shown]
    boxes = np.array([(max(map(_width, t)) + 2 * _PAD, len(t) * _LINE + _PAD) for t in texts])
    layering = layered(len(shown), list(stated))
    geometry = _arranged(layering, boxes)
    width, height = geometry.point(geometry.length, geometry.breadth)
    page = max(width + 0.2, canvas.WIDTH), height + _TOP + _BOTTOM
    title = canvas.cut_short(chart.title, len(chart.nodes))
    picture = canvas.sheet(title, page[1], page[0], arranged=False)
    axes = picture.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])
    left = min((width - _PHONE) / 2, -0.1)
    axes.set(xlim=(left, left + page[0]), ylim=(height + _BOTTOM, -_TOP))
    for (above, below), route in layering.routes.items():
        path = _path(route, geometry)
        style = _edge_style(stated[above, below], len(stated))
        gid = f"edge-{shown[above]}-{shown[below]}"
        axes.add_artist(PathPatch(path, fill=False, gid=gid, clip_on=False, **style))
    for index, node in enumerate(shown):
        centre = geometry.point(geometry.along[index], geometry.across[index])
        box = _box(axes, centre, boxes[index], texts[index], index in layering.layers[0])
        canvas.tip(box, f"node-{node}", " = ".join(chart.nodes[node]))
    _key(picture, geometry.downwards)
    return picture


def _uppermost(chart: Hasse) -> list[int]:
    depth = depths(len(chart.nodes), [edge[:2] for edge in chart.edges])
    return sorted(sorted(range(len(depth)), key=depth.__getitem__)[: canvas.MOST_ROWS])


def _lines(lines: list[str]) -> list[str]:
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"{len(lines) - _MOST_LINES + 1} more"]
    return [lines[0], *(f"= {line}" for line in lines[1:])]


def _width(line: str) -> float:
    """A generous estimate, since the reader's browser chooses the font."""
    wide = sum(unicodedata.east_asian_width(each) in "WF" or each in "MWmw" for each in line)
    capitals = sum(each.isupper() or each.isdigit() for each in line)
    return 0.068 * len(line) + 0.05 * wide + 0.012 * capitals


def _arranged(layering: Layering, boxes: Floats) -> _Geometry:
    down, right = (_geometry(layering, boxes, downwards) for downwards in (True, False))
    return down if down.breadth <= max(canvas.WIDTH + 1, right.length) else right


def _geometry(layering: Layering, boxes: Floats, downwards: bool) -> _Geometry:
    across, along = boxes.T if downwards else boxes.T[::-1]
    bends = sum(map(len, layering.layers)) - len(boxes)
    sizes = [*(across + _GAP), *[0.07 if bends < 150 else 0.025] * bends]
    packed = max(sum(sizes[point] for point in layer) for layer in layering.layers)
    breadth = max(packed, min(1.3 * packed, canvas.WIDTH - 0.2))
    gap = min(0.3 + 0.035 * breadth, 0.6) if downwards else min(0.4 + 0.05 * breadth, 0.9)
    centres: dict[int, float] = {}
    thickness: dict[int, float] = {}
    start = 0.0
    for layer in layering.layers:
        thick = max(along[point] for point in layer if point < len(boxes))
        centres |= dict.fromkeys(layer, start + thick / 2)
        thickness |= dict.fromkeys(layer, thick)
        start += thick + gap
    across_layers = spaced(layering, sizes, breadth)
    return _Geometry(downwards, centres, across_layers, thickness, start - gap, breadth)


def _path(route: Sequence[int], geometry: _Geometry) -> Path:
    """Straight through each layer and curved between them, so that it crosses no box."""
    points = [geometry.point(geometry.along[route[0]], geometry.across[route[0]])]
    codes = [Path.MOVETO]
    for one, other in pairwise(route):
        leave = geometry.along[one] + geometry.thickness[one] / 2
        enter = geometry.along[other] - geometry.thickness[other] / 2
        here, there, bend = geometry.across[one], geometry.across[other], (enter - leave) * 0.4
        steps = [(leave, here), (leave + bend, here), (enter - bend, there), (enter, there)]
        points += [geometry.point(*step) for step in (*steps, (geometry.along[other], there))]
        codes += [Path.LINETO, *[Path.CURVE4] * 3, Path.LINETO]
    return Path(points, codes)


def _edge_style(stated: bool, edges: int) -> dict[str, Any]:
    if stated:
        return {"color": canvas.ORANGE, "linewidth": 2.2, "zorder": 2}
    crowded = edges > 200
    return {"color": canvas.MUTED, "linewidth": 0.8, "alpha": 0.3 if crowded else 0.7, "zorder": 1}


def _box(
    axes: Axes, centre: tuple[float, float], size: Floats, lines: list[str], best: bool
) -> Patch:
    corner = centre[0] - size[0] / 2, centre[1] - size[1] / 2
    box = FancyBboxPatch(corner, size[0], size[1], "round,pad=0,rounding_size=0.05", zorder=3)
    box.set(facecolor=_BEST if best else "white", edgecolor=canvas.BLUE if best else canvas.MUTED)
    box.set(linewidth=1.3 if best else 0.7, clip_on=False)
    axes.add_artist(box)
    for row, line in enumerate(lines):
        baseline = centre[1] + (row - (len(lines) - 1) / 2) * _LINE + 0.04
        axes.add_artist(Text(centre[0], baseline, line, size=8.5, ha="center", zorder=4))
    return box


def _key(picture: Figure, downwards: bool) -> None:
    handles = [
        Patch(facecolor=_BEST, edgecolor=canvas.BLUE),
        Line2D([], [], color=canvas.ORANGE, linewidth=2.2),
        Line2D([], [], color=canvas.MUTED, linewidth=0.8),
    ]
    side = "upper" if downwards else "left"
    words = ["none is surely better", "stated", f"inferred (the {side} end is at least as good)"]
    picture.legend(handles, words, loc="lower left", ncols=3)
