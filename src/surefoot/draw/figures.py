"""A chart as a Matplotlib figure, as SVG for a page, or as PNG."""

import io
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from html import escape
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from surefoot.core import charts
from surefoot.core.render import printable
from surefoot.draw import canvas, curves, grids, hasse, risks

_DRAWERS: dict[type[charts.Chart], Callable[[Any], Figure]] = {
    charts.Hasse: hasse.draw_hasse,
    charts.Placement: grids.draw_placement,
    charts.PairMatrix: grids.draw_pairs,
    charts.Strengths: grids.draw_strengths,
    charts.Marginals: curves.draw_marginals,
    charts.Shrinkage: curves.draw_shrinkage,
    charts.CostRisk: risks.draw_cost_risk,
    charts.ScenarioPoints: risks.draw_scenarios,
    charts.Entries: risks.draw_entries,
    charts.Record: risks.draw_record,
    charts.Coverage: risks.draw_coverage,
}
# Matplotlib's settings are global, and the web page draws from several threads.
_LOCK = threading.RLock()


@contextmanager
def _styled() -> Iterator[None]:
    with _LOCK, rc_context(canvas.STYLE):
        yield


def figure(chart: charts.Chart) -> Figure:
    with _styled():
        return _DRAWERS[type(chart)](chart)


def _saved(chart: charts.Chart, **options: Any) -> tuple[bytes, Any]:
    buffer = io.BytesIO()
    with _styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        picture = figure(chart)
        picture.savefig(buffer, **options)
    return buffer.getvalue(), picture


def png(chart: charts.Chart, dpi: int = 96) -> bytes:
    return _saved(chart, format="png", dpi=dpi)[0]


def svg(chart: charts.Chart) -> str:
    """An element for an HTML page. Text stays text, so the browser's fonts show any script."""
    nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    data, picture = _saved(chart, format="svg", dpi=150, metadata=nothing, transparent=True)
    found = re.search(r'<svg [^>]*?(viewBox="[^"]*")[^>]*>(.*)', data.decode(), re.DOTALL)
    assert found
    # Matplotlib's style sheet says `*`, which inside a page would mean the whole page.
    body = re.sub(r"<style.*?</style>", "", found[2], count=1, flags=re.DOTALL)
    body = re.sub(r'<g id="([^"]*)">', partial(_with_tip, picture.tips), body)
    inches = picture.get_figwidth()
    # Below about three quarters of its size the text is too small, so the page scrolls instead.
    size = f"width:100%;min-width:{inches * 70:.0f}px;max-width:{inches * 110:.0f}px"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'{found[1]} role="img" aria-label="{escape(printable(chart.title))}" '
        f'style="{size};stroke-linejoin:round">{body}'
    )


def _with_tip(tips: dict[str, str], group: re.Match[str]) -> str:
    tip = tips.get(group[1])
    return group[0] if tip is None else f"{group[0]}<title>{escape(printable(tip))}</title>"
