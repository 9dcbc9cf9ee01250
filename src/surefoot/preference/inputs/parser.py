"""The statement language: text to plain records, with names resolved to positions."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from fractions import Fraction
from functools import cached_property
from itertools import product

from surefoot.core.errors import InputError, check_limit
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.statements import (
    KEYWORD,
    ClassGap,
    ClassSize,
    Comparison,
    Example,
    Figure,
    Importance,
    Outranks,
    Rank,
    Statement,
    Summands,
    in_quotes,
    quoted,
)
from surefoot.preference.inputs.table import OUTSIDE, Performance
from surefoot.preference.inputs.unquoted import Span, Unquoted

MOST_CHARACTERS = 200_000
_FAR = 10**9
_QUOTED = re.compile(r'(?<![^\s<>=(,.])(?:"((?:[^"]|"")*+)"|“([^“”]*+)”)')
_SHOWN = re.compile(rf"{_QUOTED.pattern}|(?<![^\s<>=(,.])(?P<single>'(?:[^'\\]|\\.)*+')")
_SIGN = re.compile(r"(>=|<=|==|[<>=])")
_NUMBER = r"(?:\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})(?:[eE][-+]?\d{1,2})?"
_ARGUMENT = r"\(((?:[^()]|\([^()]*\))*+)\)"
_AMOUNT = rf"({_NUMBER})(?: ?(%)| ?(?:/|out of) ?({_NUMBER}))?"
_SUMMAND = re.compile(
    rf" ?([-+])? ?(?:{_AMOUNT})?(?: ?(?:\*|of )? ?(weight|interaction) ?{_ARGUMENT})? ?",
    re.IGNORECASE,
)
_FIGURE = re.compile(
    rf"weight ?{_ARGUMENT} ?==? ?{_AMOUNT}(?: points?)?(?: within ({_NUMBER}) ?%)?", re.IGNORECASE
)
_FUNCTION = re.compile(rf"(rank|count|class) ?{_ARGUMENT} ?", re.IGNORECASE)
_HINT = "Put a name in double quotes if it holds < > = ( ) , or the word in, on, not or outranks."


class Parser:
    """The last `outside` alternatives were screened out. `nodes` stand wherever criteria can."""

    def __init__(
        self,
        alternatives: Names,
        criteria: Names,
        classes: Names | None,
        nodes: Mapping[str, tuple[int, ...]] | None = None,
        outside: int = 0,
    ) -> None:
        self._alternatives, self._classes = alternatives, classes
        self._count, nodes = len(alternatives) - outside, nodes or {}
        self._criteria = Names("criterion or node", [*criteria.all, *nodes]) if nodes else criteria
        self._leaves = [*((j,) for j in range(len(criteria))), *nodes.values()]
        self._quotes: list[str] = []

    @classmethod
    def of(cls, table: Performance, classes: Names | None, outside: bool) -> "Parser":
        """Evidence may be about those `outside`; conclusions are not."""
        others = table.outside.names if outside and table.outside else ()
        names = Names("alternative", table.names.all + others) if others else table.names
        return cls(names, table.criterion_names, classes, table.tree.nodes, len(others))

    def parse(self, text: object) -> Statement | Figure:
        if not isinstance(text, str) or "\0" in text:
            raise InputError("A statement is plain text, such as 'A > B'.")
        check_limit("characters in one statement", len(text), MOST_CHARACTERS)
        try:
            return self._read(text)
        except InputError as error:
            return self._with_unquoted_names(text, error)

    @cached_property
    def _all_names(self) -> list[str]:
        kinds = filter(None, (self._alternatives, self._criteria, self._classes))
        return [name for kind in kinds for name in kind.all]

    def _requoted(self, text: str) -> str:
        """Messages show names in single quotes, and people copy them from there."""
        shown = {repr(name): in_quotes(name) for name in self._all_names}
        return _SHOWN.sub(lambda found: shown.get(found["single"], found[0]), text)

    @cached_property
    def _unquoted(self) -> Unquoted:
        names = self._all_names
        return Unquoted(names, (name for name in names if quoted(name) != name))

    def _with_unquoted_names(self, text: str, plain_error: InputError) -> Statement | Figure:
        """The one statement that the text can be, once names may hold the language's signs."""
        found: dict[str, Statement | Figure] = {}
        errors = []
        quotes = [Span(*quote.span()) for quote in _QUOTED.finditer(text)]
        for spans in self._unquoted.readings(text, quotes):
            spelt = text
            for start, stop in reversed(spans):
                spelt = f"{spelt[:start]} {in_quotes(spelt[start:stop])}{spelt[stop:]}"
            try:
                statement = self._read(spelt)
            except InputError as error:
                errors.append(error)
                continue
            if statement not in found.values():
                found[" ".join(spelt.split()).replace('( "', '("')] = statement
        if len(found) > 1:
            raise InputError(f"This can be read in several ways. Write {' or '.join(found)}")
        if not found and (requoted := self._requoted(text)) != text:
            return self.parse(requoted)
        if not found:
            raise [*errors, plain_error][0] from None
        return found.popitem()[1]

    def _read(self, text: str) -> Statement | Figure:
        self._quotes = []
        text = " ".join(_QUOTED.sub(self._hide, text).split())
        text = text.replace("≥", ">=").replace("≤", "<=")
        if figure := _FIGURE.fullmatch(text):
            return self._figure(*figure.groups())
        if re.search(r"(?:^|[^a-z])(?:weight|interaction) ?\(", text, re.IGNORECASE):
            return self._importance(text)
        if call := _FUNCTION.match(text):
            return self._call(call[1].lower(), call[2], text[call.end() :])
        if " outranks " in text:
            first, _, second = text.removeprefix("not ").partition(" outranks ")
            holds = not text.startswith("not ")
            return Outranks(self._alternative(first), self._alternative(second), holds)
        if " in " in text and not _SIGN.search(text):
            name, _, classes = text.partition(" in ")
            worst, dots, best = classes.partition("..")
            low, high = sorted([self._class(worst), self._class(best if dots else worst)])
            return Example(self._alternative(name), low, high)
        return self._order(text) or self._comparison(text)

    def _hide(self, quote: re.Match[str]) -> str:
        self._quotes.append(quote[2] if quote[1] is None else quote[1].replace('""', '"'))
        return f"\0{len(self._quotes) - 1}\0"

    def _find(self, names: Names, text: str) -> int:
        text = text.strip()
        if hidden := re.fullmatch(r"\x00(\d+)\x00", text):
            return names.find(self._quotes[int(hidden[1])])
        if not text:
            raise InputError(f"The name of one {names.noun} is missing. {_HINT}")
        if re.search(r"[<>=(),\0]", text) or KEYWORD.search(text):
            near = get_close_matches(text[:200], names.all, n=1, cutoff=0.8)
            fix = f"Did you mean the {names.noun} {quoted(near[0])}?" if near else _HINT
            raise InputError(f"This is not a form that statements can take. {fix}")
        return names.find(text)

    def _alternative(self, text: str) -> int:
        place = self._find(self._alternatives, text)
        return place if place < self._count else OUTSIDE + place - self._count

    def _under(self, text: str) -> tuple[int, ...]:
        """A criterion, or those of a node."""
        return self._leaves[self._find(self._criteria, text)]

    def _names(self, names: Names, text: str) -> bool:
        hidden = re.fullmatch(r"\x00(\d+)\x00", text)
        return (self._quotes[int(hidden[1])] if hidden else text) in names

    def _class(self, text: str) -> int:
        return self._find(self._sorted(), text)

    def _sorted(self) -> Names:
        if self._classes is None:
            raise InputError(f'Only a study of kind "sorting" has classes. {_HINT}')
        return self._classes

    def _order(self, text: str) -> Importance | None:
        """A chain of criteria, such as `price > speed`, orders their weights."""
        pieces = [piece.strip() for piece in _SIGN.split(text)][::2]
        if all(self._names(self._alternatives, piece) for piece in pieces) or not all(
            self._names(self._criteria, piece) for piece in pieces
        ):
            return None
        sums: list[Summands] = [[(Fraction(1), (j,)) for j in self._under(p)] for p in pieces]
        return Importance(sums, _chain(text)[1])

    def _figure(
        self, name: str, number: str, percent: str | None, total: str | None, within: str | None
    ) -> Figure:
        place, share = self._find(self._criteria, name), Fraction(within or 0) / 100
        value, closed = _amount(number, percent, total), bool(percent or total)
        return Figure(self._criteria.all[place], self._leaves[place], value, closed, share)

    def _comparison(self, text: str) -> Comparison:
        chain, _, criteria = text.partition(" on ")
        pieces, signs = _chain(chain)
        terms = [
            tuple(map(self._alternative, piece[1:-1].split(",")))
            if piece.startswith("(") and piece.endswith(")")
            else (self._alternative(piece),)
            for piece in pieces
        ]
        if {len(term) for term in terms} not in ({1}, {2}):
            raise InputError("Compare alternatives (A > B) or pairs of them ((A, B) > (C, D)).")
        chosen = {j for c in criteria.split(",") for j in self._under(c)} if criteria else ()
        return Comparison(terms, signs, tuple(sorted(chosen)))

    def _call(self, function: str, argument: str, rest: str) -> Statement:
        if function == "rank":
            a = self._alternative(argument)
            return Rank(a, *_within(rest, 1, self._count + (a >= OUTSIDE), "A rank"))
        if function == "count":
            sizes = _within(rest, 0, self._count, "A class's size")
            return ClassSize(self._class(argument), *sizes)
        most = len(self._sorted()) - 1
        other = re.match(r"(-|>=|<=|==|[<>=]) ?class ?\(([^()]*)\) ?", rest, re.IGNORECASE)
        if not other or (other[1] != "-" and rest[other.end() :]):
            raise InputError("Write class(A) - class(B) >= 1, or class(A) >= class(B).")
        limits = rest[other.end() :] if other[1] == "-" else f"{other[1]} 0"
        pair = self._alternative(argument), self._alternative(other[2])
        return ClassGap(*pair, *_within(limits, -most, most, "A gap between classes"))

    def _importance(self, text: str) -> Importance:
        subject, keyword, ends = text.partition(" in ")
        if keyword:
            low, dots, high = ends.partition("..")
            low += "%" * (high.endswith("%") and bool(re.fullmatch(_NUMBER, low.strip())))
            terms = [self._sum(each) for each in (low, subject, high if dots else low)]
            if all(not of for _, of in terms[0] + terms[2]):
                least, most = (sum(factor for factor, _ in end) for end in terms[::2])
                if least > most:
                    raise InputError("This range is empty. Write it with the lower end first.")
            return _of_shares(Importance(terms, ["<=", "<="]))
        pieces, signs = _chain(text)
        return _of_shares(Importance([self._sum(piece) for piece in pieces], signs))

    def _sum(self, text: str) -> Summands:
        summands: Summands = []
        place = 0
        while place < len(text) or not summands:
            found = _SUMMAND.match(text, place)
            if not found or not (found[2] or found[5]) or (summands and not found[1]):
                raise InputError(
                    "Each side must be a number, a percentage, or a sum such as "
                    "2 * weight(price) + weight(speed). Write decimals with a point."
                )
            criteria = [self._under(name) for name in found[6].split(",")] if found[5] else []
            wanted = {"": 0, "weight": 1, "interaction": 2}[(found[5] or "").lower()]
            if not len(set(criteria)) == len(criteria) == wanted:
                raise InputError("weight() takes one criterion, and interaction() two others.")
            factor = _amount(f"{found[1] or ''}{found[2] or 1}", found[3], found[4])
            summands += [(factor, each) for each in product(*criteria)]
            place = found.end()
        return summands


def _amount(number: str, percent: str | None, total: str | None) -> Fraction:
    if total and not Fraction(total):
        raise InputError("A share is out of a total above 0.")
    return Fraction(number) / Fraction(total or (100 if percent else 1))


def _of_shares(statement: Importance) -> Importance:
    """`weight(price) <= 40` would hold in every model, which is never what was meant."""
    summands = [each for own in statement.terms for each in own]
    if all(len(of) == 1 and factor == 1 for factor, of in summands if of):
        for number in (float(factor) for factor, of in summands if not of and factor > 1):
            raise InputError(
                f"Weights are shares that add up to 1, so none reaches {number:g}. Write "
                f"{number:g}%, or {number:g} out of your total of points."
            )
    return statement


def _chain(text: str) -> tuple[list[str], list[str]]:
    pieces = [piece.strip() for piece in _SIGN.split(text)]
    if len(pieces) < 3:
        raise InputError("There is no comparison here. Write, for example, A > B, A >= B or A = B.")
    return pieces[::2], [sign.replace("==", "=") for sign in pieces[1::2]]


def _within(text: str, least: int, most: int, what: str) -> tuple[int, int]:
    found = re.fullmatch(r"(in|>=|<=|==|[<>=]) ?(-?\d{1,9})(?: ?\.\. ?(-?\d{1,9}))?", text)
    if not found or (found[3] and found[1] != "in"):
        raise InputError(f"{what} is a whole number. Write, for example, in 1..3 or <= 3.")
    value = int(found[2])
    low, high = {
        ">": (value + 1, _FAR),
        ">=": (value, _FAR),
        "<": (-_FAR, value - 1),
        "<=": (-_FAR, value),
    }.get(found[1], (value, int(found[3] or value)))
    if max(low, least) > min(high, most):
        raise InputError(f"{what} lies in {least}..{most}; give such a range, lower end first.")
    return max(low, least), min(high, most)
