"""Descriptions as plain text and as HTML."""

from collections.abc import Sequence
from html import escape

from surefoot.core.blocks import Section, Text


def as_text(sections: Sequence[Section]) -> str:
    return "\n\n".join(
        "\n".join([each.title, *(b.text if isinstance(b, Text) else str(b) for b in each.blocks)])
        for each in sections
    )


def as_html(sections: Sequence[Section]) -> str:
    return f"<pre>{escape(as_text(sections))}</pre>"
