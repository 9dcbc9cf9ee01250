from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

from surefoot.core import charts
from surefoot.draw.figures import figure, svg
from surefoot.draw.layers import layered
from tests.draw.charts import preference_charts, scenario_charts

AWKWARD = r"<b>$\x$ & 東"
CHARTS = [*preference_charts([AWKWARD, "B", "C", "D", "E"]), *scenario_charts(AWKWARD)]


def texts(chart):
    return [each.text for each in ElementTree.fromstring(svg(chart)).iterfind(".//{*}text")]


def test_every_kind_of_chart_is_tried():
    assert {type(chart) for chart in CHARTS} == set(charts.Chart.__subclasses__())


@pytest.mark.parametrize("chart", CHARTS, ids=lambda chart: chart.title)
def test_users_text_stays_text(chart):
    shown = texts(chart)
    assert chart.title in shown
    assert isinstance(chart, charts.Coverage) or any(AWKWARD in text for text in shown)


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_figure_drawn_later_does_not_read_dollars_as_mathematics():
    for chart in CHARTS:
        figure(chart).draw_without_rendering()


def test_a_sample_never_reads_as_a_proof():
    shares, proved = np.array([[1.0, 1.0], [0.0, 1.0]]), np.eye(2, dtype=bool)
    shown = texts(charts.PairMatrix("Pairs", ["A", "B"], shares, proved))
    assert [shown.count(word) for word in ("yes", ">99", "<1", "no")] == [2, 1, 1, 0]


def test_no_two_boxes_of_a_large_diagram_overlap():
    chart = preference_charts([f"A supplier with a very long name, {n}" for n in range(200)])[0]
    boxes = [each for each in figure(chart).axes[0].patches if each.get_gid().startswith("node")]
    extents = [box.get_path().get_extents() for box in boxes]
    assert len(boxes) == 200
    assert not any(one.overlaps(other) for one, other in combinations(extents, 2))


def test_the_first_layer_holds_exactly_the_unbeaten():
    layering = layered(5, [(0, 1), (1, 2), (3, 2)])
    assert set(layering.layers[0]) == {0, 3, 4}
    assert layering.routes[3, 2] == [3, 5, 2]
