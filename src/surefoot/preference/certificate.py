"""A risk bound for statements that were drawn at random: they are then scenarios."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from surefoot.bounds import Risk, resolve_beta
from surefoot.bounds import certificate as bound
from surefoot.core.blocks import Bullets, Section, Text, counted
from surefoot.core.work import progress
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.inputs.checks import exact
from surefoot.preference.inputs.statements import Answer, Comparison, Example, mentioned
from surefoot.preference.results import Part
from surefoot.proof.logic import negation
from surefoot.proof.prover import Prover


@dataclass(frozen=True, eq=False, repr=False)
class Certificate(Part):
    """A scenario bound on the chance that the next random statement surprises.

    Attributes
    ----------
    risk : Risk or None
        The bound. Where there is none, `reason` says why.
    support : tuple of int
        The statements that it rests on, numbered from 0; `complexity` counts them.

    References
    ----------
    Campi and Garatti, "Wait-and-judge scenario optimization", Mathematical Programming 167 (2018).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> cars.certificate().risk is None
    True
    """

    risk: Risk | None
    support: tuple[int, ...] = ()
    statements: tuple[str, ...] = ()
    reason: str = ""

    @property
    def complexity(self) -> int | None:
        """The size of the support set; None where there is no certificate."""
        return len(self.support) if self.risk else None

    @property
    def warnings(self) -> tuple[str, ...]:
        return () if self.risk else (f"There is no certificate: {self.reason}",)

    def to_dict(self) -> dict[str, Any]:
        if not self.risk:
            keys = ("complexity", "support", "risk", "certificate")
            return dict.fromkeys(keys) | {"no_certificate": self.reason}
        found = {
            "complexity": self.complexity,
            "support": list(self.support),
            "risk": self.risk.to_dict(),
        }
        more = {
            "event": self.risk.event,
            "scenarios": self.risk.scenarios,
            "statements": list(self.statements),
        }
        return found | {"certificate": found | more}

    def describe(self) -> list[Section]:
        if not self.risk:
            return [Section("No certificate", "certainty", [Text(self.reason)])]
        text = f"The bound rests on {counted(len(self.support), 'statement')}:"
        support = Section("The support set", "evidence", [Text(text), Bullets(self.statements)])
        return [*self.risk.describe(), support]


def certificate(
    compatible: CompatibleSet, beta: float | None, confidence: float | None
) -> Certificate:
    settings = compatible.settings
    if beta is None and confidence is None:
        beta, confidence = settings.beta, settings.confidence
    beta = resolve_beta(beta, confidence)
    if reason := _objection(compatible):
        return Certificate(None, reason=reason)
    if settings.errors == "fit":
        from surefoot.preference.fitting.regularised import with_slacks
        from surefoot.preference.fitting.solving import variant

        resting = set(np.flatnonzero(with_slacks(variant(compatible, "certified"))[1]).tolist())
        event = "the fitted model gets the next statement wrong"
    else:
        resting = _implying(compatible)
        event = "the next statement is not already a necessary conclusion"
    support = tuple(sorted(resting | _scale_setters(compatible)))
    assumption = (
        "The criteria, their break points and the other settings were chosen without looking at "
        "the statements, and no two statements share an alternative that was itself drawn."
    )
    risk = bound(
        len(support),
        len(compatible.texts),
        beta,
        event=event,
        noun="statement",
        assumptions=[assumption],
    )
    return Certificate(risk, support, tuple(compatible.texts[k] for k in support))


def _objection(compatible: CompatibleSet) -> str:
    settings = compatible.settings
    if not settings.sampled:
        return "The statements are not declared as random draws. If they are, set sampled = true."
    if settings.asked or any(isinstance(text, Answer) for text in compatible.texts):
        return "Some statements answer questions that were chosen from earlier answers."
    if compatible.model.pairwise or settings.rule != "thresholds":
        return "Only the additive and Choquet models are certified, and in sorting by thresholds."
    if compatible.table.has_ranges or compatible.table.cited:
        return "Ranges, unknown values and statements on excluded alternatives are not certified."
    if settings.errors == "fit" and settings.method != "auto":
        return f"A fit by {settings.method} is not a scenario program. Remove the key `method`."
    if settings.costs is not None:
        return "Cut-offs that follow costs are no part of a scenario program. Remove `costs`."
    for text, statement in zip(compatible.texts, compatible.statements, strict=True):
        if not isinstance(statement, Comparison | Example):
            return f"{text!r} is neither a comparison nor a class example, so it is no draw."
        if isinstance(statement, Comparison) and len(statement.terms) > 2:
            return f"{text[:80]!r} is a chain, whose links are not independent draws."
    return "" if compatible.texts else "There are no statements."


def _implying(compatible: CompatibleSet) -> set[int]:
    """An irreducible set of statements that implies all of them."""
    formulas, kept = compatible.formulas, list[int]()

    def implied(k: int, prover: Prover, among: list[int] | None = None) -> bool:
        advance(1)
        return prover.find(negation(formulas[k]), among) is None

    with progress("Finding the support set", len(formulas)) as advance:
        prover = Prover(compatible.space, [])
        for k in range(len(formulas)):
            if not implied(k, prover):
                kept.append(k)
                prover = prover.plus(formulas[k])
        needed = list(range(len(kept)))
        for place, k in enumerate(kept):
            if implied(k, prover, others := [each for each in needed if each != place]):
                needed = others
    return {kept[place] for place in needed}


def _scale_setters(compatible: CompatibleSet) -> set[int]:
    """Statements whose own alternatives set the end of a scale, which the model depends on too.

    Where an alternative is named twice, the table is a fixed population and no draw sets a scale.
    """
    table, settings = compatible.table, compatible.settings
    uses = Counter(a for statement in compatible.statements for a in set(mentioned(statement)))
    sets = compatible.rule or settings.margin or settings.errors == "fit" or settings.rescale
    drawn = {
        a: k for k, statement in enumerate(compatible.statements) for a in mentioned(statement)
    }
    setters = set()
    for j, criterion in enumerate(table.criteria if max(uses.values()) == 1 else ()):
        listed = criterion.breakpoints if isinstance(criterion.breakpoints, tuple) else ()
        if criterion.range or not (sets or criterion.breakpoints not in (None, 2)):
            continue
        own = table.scores[:, j]
        for end in (own.min(), own.max()):
            at = np.flatnonzero(own == end).tolist()
            covered = bool(listed) and listed[0] <= exact(end) <= listed[-1]
            if not covered and all(a in drawn for a in at):
                setters.add(drawn[at[0]])
    return setters
