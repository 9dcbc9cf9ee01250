"""PROMETHEE-GKS: pairwise preferences, and the flows that they add up to."""

from collections import Counter
from fractions import Fraction
from functools import cached_property

import numpy as np

from surefoot.core.arrays import Ints
from surefoot.core.errors import InputError, check_limit
from surefoot.preference.inputs.settings import Settings
from surefoot.preference.inputs.table import Performance
from surefoot.preference.models.outranking import MOST_COMPARED, Outranking
from surefoot.proof.claims import Tests
from surefoot.proof.forms import Form


class Promethee(Outranking):
    title = "PROMETHEE models"
    measure = "the steps of the preference functions between the differences that occur"
    criterion_keys = ("indifference", "preference")

    def __init__(self, table: Performance, settings: Settings) -> None:
        check_limit("alternatives in a PROMETHEE study", len(table.scores), MOST_COMPARED)
        if table.count < 2:
            raise InputError(f"Flows need two alternatives, and only {table.name(0)} takes part.")
        # A new alternative's flows are against the table's own, whose flows it leaves alone.
        scores = table.valued[0]
        self._everyone, self._rivals = np.arange(len(scores))[:, None], np.arange(table.count)
        others = np.arange(-len(table.cited), table.count)
        super().__init__(table, settings, scores.T.tolist(), (self._everyone, others))
        self.span = Fraction(-1), Fraction(1)

    @cached_property
    def row_values(self) -> list[Form]:
        """Net flows."""
        return [Form.total(own + other) for own, other in zip(*self._flows, strict=True)]

    @cached_property
    def row_facets(self) -> list[list[Form]]:
        if self.settings.flows == "net":
            return [self.row_values]
        return [[Form.total(own) for own in flow] for flow in self._flows]

    def in_place_of(self, a: int, newcomer: int) -> list[Form]:
        """Every net flow changes, since each is against the new one and no longer against a."""
        share = Fraction(1, self.table.count - 1)

        def leads(first: int) -> list[Form]:
            own = np.full(self.table.count, first)
            forms, which = self.preferences(
                np.append(own, self._rivals), np.append(self._rivals, own)
            )
            return [(forms[won] - forms[lost]) * share for won, lost in which.reshape(2, -1).T]

        old, new = leads(a), leads(newcomer)
        flows = [own + was - now for own, was, now in zip(self.values, old, new, strict=False)]
        flows[a] = self.values[newcomer] - new[a]
        return flows

    def partial(self, a: int, j: int) -> Form:
        return self._flows[0][a][j] + self._flows[1][a][j]

    def outranking(self, first: Ints, second: Ints) -> Tests:
        forms, which = self.preferences(np.append(first, second), np.append(second, first))
        return Tests.single(forms, *which.reshape(2, -1))

    @cached_property
    def _flows(self) -> list[list[tuple[Form, ...]]]:
        """The leaving flows and the negated entering ones, by alternative and criterion."""
        flows = []
        for sign, (first, second) in (
            (1, (self._everyone, self._rivals)),
            (-1, (self._rivals, self._everyone)),
        ):
            columns = []
            for j, (start, *_) in enumerate(self.shapes):
                column = []
                for stops in self.reach(first, second, j).tolist():
                    steps = {stop: -sign * n for stop, n in Counter(stops).items() if stop > start}
                    opening = {start: -sum(steps.values())} if steps else {}
                    column.append(Form(steps | opening, self.table.count - 1))
                columns.append(column)
            flows.append(list(zip(*columns, strict=True)))
        return flows
