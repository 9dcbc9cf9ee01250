"""Names that hold the statement language's own signs or words, found without their quotes."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from surefoot.core.checks import match_key

MOST_READINGS = 1024
# What can stand on either side of a name. Lookaheads let `...` and `in not` match twice.
_BORDER = re.compile(r"(?=([<>=≥≤(),]|\.\.|(?<!\S)(?:in|on|not|outranks)(?!\S)))")
_GRAMMAR = re.compile(r"[-+*.\d e%]*(?:weight|interaction|rank|class|count)?")


class Span(NamedTuple):
    start: int
    stop: int


class Unquoted:
    """`odd` are those of all `names` that a statement would otherwise need in quotes."""

    def __init__(self, names: Iterable[str], odd: Iterable[str]) -> None:
        self._names, self._odd = set(map(match_key, names)), set(map(match_key, odd))
        self._longest = max(map(len, self._odd), default=0)

    def readings(self, text: str, quotes: list[Span]) -> list[tuple[Span, ...]]:
        """Each choice of stretches to take for names, or none where there are too many."""
        spans = [
            span
            for span in self._spans(text)
            if not any(quote.start < span.start and span.stop < quote.stop for quote in quotes)
        ]
        readings: list[tuple[Span, ...]] = [()]
        reached = 0
        for span, following in zip(spans, [*spans[1:], None], strict=False):
            overlaps = span.start < reached or (following and following.start < span.stop)
            reached = max(reached, span.stop)
            taken = [(*own, span) for own in readings if not own or own[-1].stop <= span.start]
            optional = overlaps or self._divides(text[span.start : span.stop])
            readings = taken + readings if optional else taken
            if len(readings) > MOST_READINGS:
                return []
        return [reading for reading in readings if reading]

    def _spans(self, text: str) -> list[Span]:
        borders = [found.span(1) for found in _BORDER.finditer(text)]
        stops = [*(start for start, _ in borders), len(text)]
        spans = set()
        for start in (0, *(stop for _, stop in borders)):
            for place in range(bisect_right(stops, start), len(stops)):
                piece = text[start : stops[place]]
                if len(key := match_key(piece)) > self._longest:
                    break
                if key in self._odd:
                    first = stops[place] - len(piece.lstrip())
                    spans.add(Span(first, first + len(piece.strip())))
        return sorted(spans)

    def _divides(self, name: str) -> bool:
        """Whether the name could also be a piece of a statement about other names."""
        borders = [found.span(1) for found in _BORDER.finditer(name)]
        starts, stops = (
            [0, *(stop for _, stop in borders)],
            [*(start for start, _ in borders), None],
        )
        pieces = (match_key(name[start:stop]) for start, stop in zip(starts, stops, strict=True))
        return all(piece in self._names or _GRAMMAR.fullmatch(piece) for piece in pieces)
