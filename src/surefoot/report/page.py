"""A report as one HTML file that needs nothing else."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from surefoot.core.blocks import Cell, Percent
from surefoot.core.render import as_html, cell_text, printable
from surefoot.draw.figures import svg
from surefoot.report.outline import Outline

STYLE_SHEET = Path(__file__).with_name("findings.css")
_MOST_ROWS = 5_000
_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{title}</title>
<style>{style}</style>
</head>
<body class="report">
<header><h1>{title}</h1><p>{byline}</p></header>
<main class="findings">
{figures}
<div>{lead}</div>
<div>{body}</div>
<div class="method">{method}</div>
</main>
</body>
</html>
"""


def html_report(report: Outline) -> bytes:
    parts = {"lead": report.lead, "body": report.body, "method": report.method}
    return _PAGE.format(
        title=escape(printable(report.title)),
        byline=escape(printable(report.byline)),
        style=STYLE_SHEET.read_text("utf-8"),
        figures=figures_html(report.figures),
        **{name: as_html(sections, svg, _MOST_ROWS) for name, sections in parts.items()},
    ).encode()


def figures_html(figures: Sequence[tuple[str, Cell | Percent]]) -> str:
    tiles = "".join(
        f"<div><dt>{escape(name)}</dt><dd>{escape(cell_text(value))}</dd></div>"
        for name, value in figures
    )
    return f'<dl class="figures">{tiles}</dl>' if tiles else ""
