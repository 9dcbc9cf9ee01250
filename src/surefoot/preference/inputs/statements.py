"""Statements as plain records, which name alternatives, criteria and classes by position."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

MOST_STATEMENTS = 20_000


class Answer(str):
    """A statement offered for a chosen question, which is no random draw and may be a slip."""


class Comparison(NamedTuple):
    """A chain of alternatives, or of pairs of them, with a sign between each two."""

    terms: list[tuple[int, ...]]
    signs: list[str]
    criteria: tuple[int, ...] = ()


# A summand is a factor on a constant (), a weight (j,) or an interaction (i, j).
Summands = list[tuple[Fraction, tuple[int, ...]]]


class Importance(NamedTuple):
    """A chain of sums. The `note` says how figures that do not add up to 1 were read."""

    terms: list[Summands]
    signs: list[str]
    note: str = ""


class Figure(NamedTuple):
    """One number for the weight of a criterion or node: a share, or points beside other figures.

    It is a `percent` if it was written out of a total. It may be off by the share `within`.
    """

    name: str
    criteria: tuple[int, ...]
    value: Fraction
    percent: bool
    within: Fraction


class Outranks(NamedTuple):
    first: int
    second: int
    holds: bool


class Rank(NamedTuple):
    alternative: int
    low: int
    high: int


class Example(NamedTuple):
    alternative: int
    low: int
    high: int


class ClassGap(NamedTuple):
    first: int
    second: int
    low: int
    high: int


class ClassSize(NamedTuple):
    level: int
    low: int
    high: int


Statement = Comparison | Importance | Outranks | Rank | Example | ClassGap | ClassSize

KEYWORD = re.compile(r"(?:^| )(?:in|on|not|outranks)(?: |$)")


def quoted(name: str) -> str:
    """The name as it can be written in any statement, whatever the other names are."""
    odd = re.search(r'[<>=(),"“≥≤\0]|\.\.|^\.|\.$', name) or name != " ".join(name.split())
    return in_quotes(name) if odd or KEYWORD.search(name) else name


def in_quotes(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def mentioned(statement: Statement) -> Iterable[int]:
    """The alternatives that a comparison or an example names."""
    if isinstance(statement, Comparison):
        return [a for term in statement.terms for a in term]
    return [statement.alternative] if isinstance(statement, Example) else []


def involved(statement: Statement) -> Iterable[int]:
    """The alternatives that a statement of any kind names."""
    if isinstance(statement, Outranks | ClassGap):
        return statement.first, statement.second
    return [statement.alternative] if isinstance(statement, Rank) else mentioned(statement)
