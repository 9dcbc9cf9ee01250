"""One model under one set of statements, and what has been proved about it so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.errors import located
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.settings import PriorName, Settings
from surefoot.preference.inputs.statements import Comparison, Example, Outranks, Statement, involved
from surefoot.preference.inputs.table import NewAlternatives, Performance
from surefoot.preference.models.assignment_rules import Examples, Profiles, Rule, Thresholds
from surefoot.preference.models.base import Model
from surefoot.preference.models.encoding import Encoding
from surefoot.preference.models.registry import MODELS, Context
from surefoot.proof.claims import Bounds
from surefoot.proof.forms import ZERO, Form
from surefoot.proof.logic import Formula, Space
from surefoot.proof.prover import Prover

Found = TypeVar("Found")


class SetAside(NamedTuple):
    """An answer that clashed, and its `place` among all the statements."""

    place: int
    text: str
    statement: Statement


@dataclass(frozen=True, eq=False)
class CompatibleSet:
    """`texts` are the statements in the user's words. `replace` makes a variant of a study.

    Answers in `set_aside` are no statements here, and count only in chances.
    """

    table: Performance
    settings: Settings
    texts: tuple[str, ...]
    statements: tuple[Statement, ...]
    classes: Names | None = None
    profiles: Floats | None = None
    paired: bool = False
    set_aside: tuple[SetAside, ...] = ()
    _known: dict[object, Any] = field(default_factory=dict, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the caches, which a worker builds faster than it could receive them."""
        fields = self.table, self.settings, self.texts, self.statements, self.classes, self.profiles
        return CompatibleSet, (*fields, self.paired, self.set_aside)

    def content(self) -> tuple[object, ...]:
        """Plain values that are equal only for sets of one study."""
        table, profiles = self.table, None if self.profiles is None else self.profiles.tobytes()
        data = table.content(), self.classes and self.classes.all
        said = [(type(text), text) for text in self.texts], self.statements, self.set_aside
        return *data, profiles, self.paired, self.settings, *said

    @property
    def names(self) -> tuple[str, ...]:
        return self.table.names.all

    @property
    def set_aside_texts(self) -> tuple[str, ...]:
        return tuple(each.text for each in self.set_aside)

    @cached_property
    def model(self) -> Model:
        return self.remembered(_model)

    @cached_property
    def pairwise(self) -> "CompatibleSet":
        """With parameters to compare any two alternatives, which an ELECTRE sorting may lack."""
        return self if self.profiles is None else replace(self, paired=True)

    @cached_property
    def rule(self) -> Rule | None:
        if not self.classes:
            return None
        if not self.model.valued:
            return Profiles(self.model, self.classes)
        if self.settings.rule == "thresholds":
            return Thresholds(self.model, self.classes)
        examples = [each for each in self.statements if isinstance(each, Example)]
        return Examples(self.model, self.classes, examples)

    @cached_property
    def space(self) -> Space:
        model, rule = self.model, self.rule
        blocks = (*model.blocks, *(rule.blocks if rule else ()))
        positive = np.zeros(sum(blocks) + model.spare + (rule.spare if rule else 0), bool)
        positive[model.positive] = positive[sum(model.blocks) : sum(blocks)] = True
        return Space(blocks, positive, [*model.given, *model.spare_rows])

    @cached_property
    def stating(self) -> Encoding:
        return Encoding(self.model, self.rule, self.model.unit * (self.settings.margin or 0))

    @cached_property
    def concluding(self) -> Encoding:
        return Encoding(self.model, self.rule, ZERO)

    @cached_property
    def formulas(self) -> list[Formula]:
        encoding, formulas = self.stating, []
        for text, statement in zip(self.texts, self.statements, strict=True):
            with located(cited(text)):
                formulas.append(encoding.formula(statement))
        return formulas

    @cached_property
    def prover(self) -> Prover:
        return Prover(self.space, self.formulas)

    @property
    def consistent(self) -> bool:
        return self.prover.cell is not None

    @property
    def fit_leads(self) -> bool:
        """Whether one fitted model gives the advice, and not all the compatible ones."""
        fitting = self.settings.errors == "fit"
        return fitting and (self.settings.costs is not None or not self.consistent)

    @cached_property
    def parameters(self) -> dict[str, dict[str, Form]]:
        parameters = self.model.parameters()
        if self.rule and self.rule.blocks:
            named = zip(self.rule.classes.all[1:], self.rule.thresholds, strict=True)
            parameters["thresholds"] = dict(named)
        return parameters

    def stated(self, texts: Sequence[str], statements: Sequence[Statement]) -> "CompatibleSet":
        """The same table and model under other statements."""
        table = self.table
        if table.outside:
            table = table.citing(a for each in statements for a in involved(each))
        said: dict[str, Any] = {"texts": tuple(texts), "statements": tuple(statements)}
        other = replace(self, table=table, set_aside=(), **said)
        if self.profiles is None and table is self.table:
            other._known[_model] = self.model
        return other

    def measure(self, prior: PriorName) -> str:
        """The models of a prior, in words."""
        thresholds = bool(self.rule and self.rule.blocks)
        if prior == "balanced":
            kind = "curves of every bend over each range" if self.model.shapes else "a few overlaps"
            said = f"models with weights from even to lopsided, and {kind}"
            return said + ", with class limits mostly near the middle" * thresholds
        said = f"models that are uniform in {self.model.measure}"
        return said + ", and in the class thresholds" * thresholds

    def since(self, start: int) -> slice:
        """The statements that came after the first `start`, those set aside counted."""
        return slice(start - sum(each.place < start for each in self.set_aside), None)

    def with_new(self, new: NewAlternatives | None) -> "CompatibleSet":
        """The same study with the new alternatives below the table's own."""
        return replace(self, table=self.table.with_new(new.scores, new.ends)) if new else self

    def remembered(self, work: Callable[["CompatibleSet"], Found]) -> Found:
        """The result of `work` on this set, which is worked out once."""
        found: Found = self._known[work] if work in self._known else work(self)
        # A set that held itself would keep its large tables until the collector came by.
        if found is not self:
            self._known[work] = found
        return found

    def proved(
        self, prove: Callable[["CompatibleSet"], tuple[Bounds, Bounds]]
    ) -> tuple[Bounds, Bounds]:
        """Remember an answer, unless the time limit left some of it undecided."""
        answer = self._known.get(prove) or prove(self)
        if all(np.array_equal(*bounds) for bounds in answer):
            self._known[prove] = answer
        return answer


def _model(own: CompatibleSet) -> Model:
    paired = own.paired or any(isinstance(each, Comparison | Outranks) for each in own.statements)
    context = Context(len(own.classes or ()), own.profiles, paired)
    return MODELS[own.settings.model](own.table, own.settings, context)


def cited(text: object) -> str:
    shown = repr(text)
    return f"Statement {shown if len(shown) <= 120 else shown[:116] + '...'}"
