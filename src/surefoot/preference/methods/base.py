"""A study's statements, and the ways to add to them."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Self

from surefoot.core.blocks import counted
from surefoot.core.errors import ContradictionError, InputError, check_limit, located
from surefoot.preference.advice.answers import marked, reconciled
from surefoot.preference.compatible_set import CompatibleSet, cited
from surefoot.preference.inputs import checks
from surefoot.preference.inputs.parser import Parser
from surefoot.preference.inputs.statements import MOST_STATEMENTS, Statement
from surefoot.preference.inputs.table import NewAlternatives
from surefoot.preference.inputs.weights import resolved
from surefoot.preference.robust.conflicts import conflicts

MOST_MEMBERS = 200


class Stated:
    """What was said. Methods that need a compatible model raise `ContradictionError`."""

    def __init__(
        self,
        compatible: CompatibleSet,
        statements: Iterable[str],
        members: Mapping[str, Iterable[str]] | None,
        new: NewAlternatives | None = None,
    ) -> None:
        if members is not None and not isinstance(members, Mapping):
            raise InputError("members must map each member's name to a list of statements.")
        check_limit("members", len(members or ()), MOST_MEMBERS)
        asked = compatible.settings.asked
        statements = marked(checks.sequence("statements", statements), asked)
        self._said, self._new = _extended(compatible, statements), new
        self._members = {
            str(name): marked(checks.sequence(f"members.{name}", own), asked)
            for name, own in (members or {}).items()
        }
        self._member_sets()

    def __repr__(self) -> str:
        sizes = {
            "alternative": len(self.names),
            "statement": len(self.statements),
            "member": len(self._members),
        }
        told = ", ".join(counted(size, noun) for noun, size in sizes.items() if size)
        return f"<{type(self).__name__}, {self._said.settings.model}: {told}>"

    @property
    def names(self) -> tuple[str, ...]:
        """The alternatives, in the table's order."""
        return self._said.names

    @property
    def statements(self) -> tuple[str, ...]:
        """The common statements in the user's words, answers that are set aside included."""
        return self._said.texts

    @property
    def set_aside(self) -> tuple[str, ...]:
        """The fewest answers to questions without which the rest is consistent."""
        return self._compatible.set_aside_texts

    @property
    def consistent(self) -> bool:
        """Whether some model fits all the statements, but for the answers set aside."""
        return self._compatible.consistent

    def add(self, *statements: str) -> Self:
        """The same study with further statements. This one does not change.

        Parameters
        ----------
        *statements : str
            Such as "A > B" or "weight(price) >= 0.3". They are firm, but for those that come from a
            question's `answers`.

        Returns
        -------
        Ranking or Sorting
            A new study, which may be inconsistent.

        References
        ----------
        Greco, Mousseau and Słowiński, "Ordinal regression revisited: multiple criteria ranking
        using a set of additive value functions", European Journal of Operational Research 191
        (2008).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
        >>> cars.add("A > C").statements
        ('B > A', 'A > C')
        """
        other = copy(self)
        other._said = _extended(self._said, statements)
        return other

    def member(self, name: str) -> Self:
        """One member's own study: the common statements and theirs.

        Parameters
        ----------
        name : str
            A key of `members`.

        Returns
        -------
        Ranking or Sorting
            A study without members.

        References
        ----------
        Greco, Kadziński, Mousseau and Słowiński, "Robust ordinal regression for multiple criteria
        group decision: UTA-GMS-GROUP and UTADIS-GMS-GROUP", Decision Support Systems 52 (2012).

        Examples
        --------
        >>> import surefoot as sf
        >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
        >>> members = {"ann": ["B > A > C"], "bo": ["B > C > A"]}
        >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, members=members)
        >>> cars.member("bo").statements
        ('B > C > A',)
        """
        own = self._members[checks.one_of("The member", name, self._members)]
        other = self.add(*own)
        other._members = {}
        return other

    @property
    def _compatible(self) -> CompatibleSet:
        """All that was said, but for the answers that are set aside."""
        return self._said.remembered(reconciled)

    def _sound(self) -> CompatibleSet:
        if not self.consistent:
            raise ContradictionError(repr(conflicts(self._compatible)))
        return self._compatible

    def _sound_or_fitted(self) -> CompatibleSet:
        return self._compatible if self._said.settings.errors == "fit" else self._sound()

    def _member_sets(self) -> dict[str, CompatibleSet]:
        sets = {}
        for name, own in self._members.items():
            with located(f"members.{name}"):
                sets[name] = _extended(self._said, own)
        return sets


def parsed(
    compatible: CompatibleSet, texts: Sequence[object], evidence: bool = False
) -> tuple[Statement, ...]:
    """Only `evidence` may name an alternative that was screened out."""
    statements, parser = [], Parser.of(compatible.table, compatible.classes, evidence)
    for text in texts:
        with located(cited(text)):
            statements.append(parser.parse(text))
    return resolved(statements, len(compatible.table.criteria))


def _extended(before: CompatibleSet, statements: Iterable[str]) -> CompatibleSet:
    texts = tuple(checks.sequence("statements", statements))
    check_limit("statements", len(before.texts) + len(texts), MOST_STATEMENTS)
    more = parsed(before, texts, evidence=True)
    extended = before.stated(before.texts + texts, before.statements + more)
    # A statement that has no meaning for the model fails now, not at the first question.
    _ = extended.formulas
    return extended
