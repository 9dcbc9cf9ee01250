"""Arranging an acyclic graph in layers, with room for nodes of different sizes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from fast_sugiyama import from_edges

Edge = tuple[int, int]


@dataclass(frozen=True)
class Layering:
    """Layers of points in drawing order, and the points that each edge passes through.

    Points beyond the graph's own nodes are bends, where an edge crosses a layer.
    """

    layers: list[list[int]]
    routes: dict[Edge, list[int]]


def depths(count: int, edges: Sequence[Edge]) -> list[int]:
    """The length of the longest path down to each node."""
    depth = np.zeros(count, dtype=np.int64)
    above, below = np.array(edges, dtype=np.int64).reshape(-1, 2).T
    for _ in range(count):
        if (depth[below] > depth[above]).all():
            break
        np.maximum.at(depth, below, depth[above] + 1)
    return list(depth.tolist())


def layered(count: int, edges: Sequence[Edge]) -> Layering:
    """The first layer holds exactly the nodes that have nothing above them."""
    depth = depths(count, edges)
    routes = {}
    for above, below in edges:
        crossed = range(depth[above] + 1, depth[below])
        routes[above, below] = [above, *range(len(depth), len(depth) + len(crossed)), below]
        depth += crossed
    # Each step spans one layer, so the library keeps these layers and only orders them.
    steps = [step for route in routes.values() for step in pairwise(route)]
    parts = (
        from_edges(steps, ranking_type="up", transpose=False, check_layout=False) if steps else []
    )
    order = {
        point: (part, place[0]) for part, layout in enumerate(parts) for point, place in layout[0]
    }
    layers: list[list[int]] = [[] for _ in range(max(depth) + 1)]
    for point in sorted(range(len(depth)), key=lambda point: order.get(point, (len(parts), 0))):
        layers[depth[point]].append(point)
    return Layering(layers, routes)


def spaced(layering: Layering, sizes: Sequence[float], room: float) -> dict[int, float]:
    """Each point's centre in its layer, within `room`: near its neighbours, overlapping none."""
    neighbours = defaultdict(list)
    for route in layering.routes.values():
        for one, other in pairwise(route):
            neighbours[one].append(other)
            neighbours[other].append(one)
    centres: dict[int, float] = {}
    for layer in layering.layers * 6:
        widths = np.array([sizes[point] for point in layer])
        packed, spare = np.cumsum(widths) - widths / 2, max(room - widths.sum(), 0)
        wanted = np.full(len(layer), spare / 2)
        for place, point in enumerate(layer):
            if point in centres and (near := [centres[each] for each in neighbours[point]]):
                wanted[place] = sum(near) / len(near) - packed[place]
        # Shifts that never fall along the layer keep its points in order and apart.
        shifts = np.maximum.accumulate(wanted) + np.minimum.accumulate(wanted[::-1])[::-1]
        centres.update(zip(layer, (packed + np.clip(shifts / 2, 0, spare)).tolist(), strict=True))
    return centres
