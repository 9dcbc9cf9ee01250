"""A report as one HTML file that needs nothing else."""

from html import escape
from pathlib import Path

from surefoot.core.render import as_html, printable
from surefoot.core.result import Result
from surefoot.draw.figures import svg
from surefoot.report import report_sections, report_title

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
<header><p>Surefoot</p><h1>{title}</h1></header>
<main class="findings">
{body}
</main>
</body>
</html>
"""


def html_report(result: Result) -> bytes:
    return _PAGE.format(
        title=escape(printable(report_title(result))),
        style=STYLE_SHEET.read_text("utf-8"),
        body=as_html(report_sections(result), svg, _MOST_ROWS),
    ).encode()
