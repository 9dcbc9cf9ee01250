"""What each statement asks of a model's parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from surefoot.core.errors import InputError, check_limit
from surefoot.preference.inputs.statements import (
    ClassGap,
    ClassSize,
    Comparison,
    Example,
    Importance,
    Outranks,
    Rank,
    Statement,
)
from surefoot.preference.models.assignment_rules import Rule
from surefoot.preference.models.base import Model
from surefoot.proof.forms import Form
from surefoot.proof.logic import FALSE, TRUE, Formula, all_of, any_of, at_least, negation, row

MOST_COUNTED = 2_000


@dataclass(frozen=True)
class Encoding:
    """`gap` is the margin that strict comparisons must clear; it is zero for a conclusion."""

    model: Model
    rule: Rule | None
    gap: Form

    def formula(self, statement: Statement) -> Formula:
        match statement:
            case Comparison(terms, signs, ()) if len(terms[0]) == 1 and not self.model.valued:
                links = zip(terms, signs, terms[1:], strict=False)
                return all_of(self._related(a, sign, b) for (a,), sign, (b,) in links)
            case Comparison(terms, signs, criteria):
                return self._chain([self._worth(term, criteria) for term in terms], signs)
            case Importance(sums, signs):
                return self._chain([[self._sum(each)] for each in sums], signs)
            case Outranks(first, second, holds):
                formula = self.outranks(first, second)
                return formula if holds else negation(formula)
            case Rank(a, low, high):
                values = self.model.values[: self.model.table.count]
                ahead = [row(value - self.model.value(a), True) for value in values]
                return _between(low - 1, high - 1, ahead)
            case Example():
                assert self.rule is not None
                return self.rule.example(statement, self.gap)
            case ClassGap(first, second, low, high):
                return all_of([self._ahead(first, second, low), self._ahead(second, first, -high)])
            case ClassSize(level, low, high):
                rule, everyone = self._single_rule(), range(self.model.table.count)
                return _between(low, high, [rule.admits(a, level, level) for a in everyone])

    def outranks(self, a: int, b: int) -> Formula:
        first, second = (np.array([self.model.table.row(each)]) for each in (a, b))
        return self.model.outranking(first, second).formula(0)

    def at_least_as_good(self, a: int, b: int) -> Formula:
        """The relation that `relations` reports: by class, by outranking, or by value."""
        if rule := self.rule:
            return all_of(
                any_of([negation(rule.reaches(b, level, side)), rule.reaches(a, level, side)])
                for side in range(rule.sides)
                for level in range(1, rule.boundaries + 1)
            )
        return self.formula(Comparison([(a,), (b,)], [">="]))

    def _related(self, a: int, sign: str, b: int) -> Formula:
        """By outranking: preferred is one way only, and indifferent is both ways."""
        a, b = (b, a) if "<" in sign else (a, b)
        back = self.outranks(b, a)
        return all_of(
            [
                self.outranks(a, b),
                {">": negation(back), "<": negation(back), "=": back}.get(sign, TRUE),
            ]
        )

    def _worth(self, term: tuple[int, ...], criteria: tuple[int, ...]) -> list[Form]:
        if len(term) == 2:
            first, second = (Form.total(self._worth((a,), criteria)) for a in term)
            return [first - second]
        own = self.model.table.row(term[0])
        if criteria:
            return [Form.total([self.model.partial(own, j) for j in criteria])]
        return [facet[own] for facet in self.model.row_facets]

    def _sum(self, summands: Sequence[tuple[Fraction, tuple[int, ...]]]) -> Form:
        model = self.model
        kinds = (lambda: model.unit), model.weight, model.interaction
        return Form.total([kinds[len(of)](*of) * factor for factor, of in summands])

    def _chain(self, terms: Sequence[Sequence[Form]], signs: Sequence[str]) -> Formula:
        """A term is one form for each facet: better is no worse on each, and better in all."""
        parts = []
        for left, sign, right in zip(terms, signs, terms[1:], strict=False):
            leads = [b - a if "<" in sign else a - b for a, b in zip(left, right, strict=True)]
            if sign in ("<", ">"):
                parts.append(row(Form.total(leads) - self.gap, not self.gap.steps))
            if sign not in ("<", ">") or len(leads) > 1:
                parts += [row(lead) for lead in leads]
            if sign == "=":
                parts += [row(-lead) for lead in leads]
        return all_of(parts)

    def _ahead(self, a: int, b: int, by: int) -> Formula:
        """a is at least `by` classes above b."""
        rule = self._single_rule()
        if by <= -rule.boundaries:
            return TRUE
        return any_of(
            all_of([rule.reaches(a, level + by), negation(rule.reaches(b, level + 1))])
            for level in range(max(0, -by), rule.boundaries + 1)
        )

    def _single_rule(self) -> Rule:
        assert self.rule is not None
        if self.rule.sides > 1:
            raise InputError(
                'Under rule = "examples" a model gives a range of classes, so class gaps and '
                'sizes have no meaning. Use rule = "thresholds".'
            )
        return self.rule


def _between(low: int, high: int, parts: Sequence[Formula]) -> Formula:
    open_parts = sum(part is not TRUE and part is not FALSE for part in parts)
    check_limit("alternatives that one rank or count must weigh up", open_parts, MOST_COUNTED)
    return all_of([at_least(low, parts), at_least(len(parts) - high, map(negation, parts))])
