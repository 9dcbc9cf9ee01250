"""All the parts of a study's result, with the recommendation that they add up to."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypedDict, cast

from surefoot.core.blocks import Bullets, Section, Text, listed
from surefoot.preference.exclusions import Screening
from surefoot.preference.nodes import Nodes
from surefoot.preference.results import Lead, Part
from surefoot.preference.robust.assignments import Classes
from surefoot.preference.robust.conflicts import Conflicts
from surefoot.preference.robust.extreme_ranks import Ranks
from surefoot.preference.robust.relations import Relations

if TYPE_CHECKING:
    from surefoot.preference.advice.likely_classes import Assignment
    from surefoot.preference.advice.recommendation import Recommendation
    from surefoot.preference.advice.unknowns import Unknowns
    from surefoot.preference.certificate import Certificate
    from surefoot.preference.fitting.fit import Fit
    from surefoot.preference.fitting.ranges import Ranges
    from surefoot.preference.fitting.value_function import ValueFunction
    from surefoot.preference.stochastic.credibility import Credibility
    from surefoot.preference.stochastic.volume import Volume


class Parts(TypedDict, total=False):
    """The type of each part. A `Group` holds findings in turn, so here it is only a `Lead`."""

    group: Lead
    recommendation: "Recommendation | Assignment"
    relations: Relations
    outranking: Relations
    classes: Classes
    volume: "Volume"
    credibility: "Credibility"
    ranks: Ranks
    ranges: "Ranges"
    representative: "ValueFunction"
    fit: "Fit"
    certificate: "Certificate"
    conflicts: Conflicts
    screening: Screening
    nodes: Nodes
    unknowns: "Unknowns"


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Part):
    """All the parts of a study's result.

    Attributes
    ----------
    parts : dict
        By name.
    consistent, contradicted : bool
        Whether a model fits the statements, and whether a contradiction stopped the work.
    set_aside : tuple of str
        The answers that clashed.
    unprinted : tuple of str
        The parts that only `parts` and `to_dict` show.

    References
    ----------
    Greco, Mousseau and Słowiński, "Ordinal regression revisited: multiple criteria ranking using a
    set of additive value functions", European Journal of Operational Research 191 (2008).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> list(cars.analyse(["relations", "recommendation"]).parts)
    ['recommendation', 'relations']
    """

    consistent: bool
    contradicted: bool
    parts: Parts
    setting: tuple[str, ...]
    notes: tuple[str, ...] = ()
    set_aside: tuple[str, ...] = ()
    unprinted: tuple[str, ...] = ()
    _fit_leads: bool = False

    @property
    def _all(self) -> Mapping[str, Part]:
        return cast(Mapping[str, Part], self.parts)

    @property
    def warnings(self) -> tuple[str, ...]:
        own = (each for part in self._all.values() for each in part.warnings)
        return tuple(dict.fromkeys([*self.notes, *own]))

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {"consistent": self.consistent}
        found |= {"set_aside": list(self.set_aside)} if self.set_aside else {}
        for name, part in self._all.items():
            found |= {name: part.to_dict()} if name == "outranking" else part.to_dict()
        return found | {"warnings": list(self.warnings)}

    def headline(self) -> str:
        """The main conclusion, in a few sentences."""
        parts = self.parts
        if self.contradicted:
            return "The statements contradict each other."
        if self._fit_leads and "fit" in parts and "group" not in parts:
            return parts["fit"].headline()
        if first := parts.get("group") or parts.get("recommendation") or parts.get("classes"):
            return first.headline()
        said = []
        if (relations := parts.get("relations")) and relations.basis != "class":
            said.append(relations.headline())
        if "credibility" in parts and not (relations and relations.is_necessary.all(axis=1).any()):
            said.insert(0, parts["credibility"].headline())
        if not said and "fit" in parts:
            return parts["fit"].headline()
        if not said and (model := parts.get("representative")):
            if model.classes:
                sizes = Counter(model.classes.values()).most_common()
                return f"{model.title} puts {listed([f'{n:,} in {name}' for name, n in sizes])}."
            return f"{model.title} puts {max(model.values, key=model.values.__getitem__)} first."
        return " ".join(said).strip()

    def describe(self) -> list[Section]:
        group, advice = self.parts.get("group"), self.parts.get("recommendation")
        advice = None if self._fit_leads and "fit" in self.parts else advice
        apart = ("group", "recommendation", "screening", "conflicts", *self.unprinted)
        rest = advice.details() if advice else []
        rest += [s for name, own in self._all.items() if name not in apart for s in own.describe()]
        if clashes := self.parts.get("conflicts"):
            rest += clashes.describe() if self.contradicted else clashes.in_brief()
        screened = self.parts["screening"].describe() if "screening" in self.parts else []
        if group:
            text = Text("What follows rests on the statements that all members share.")
            common = [Section("The common statements", "certainty", [text])] * bool(rest)
            # Only the compromise is the group's recommendation.
            rest = [replace(s, role="certainty") if s.role == "recommendation" else s for s in rest]
            lead, *details = group.describe()
            first, screened = [lead, *screened, *details, *common], []
        elif advice:
            first = [Section("Recommendation", "recommendation", [*advice.lead(), *self._proved()])]
        else:
            lead = Section("Recommendation", "recommendation", [Text(headline := self.headline())])
            first = [lead] if headline and not self.contradicted else []
        return [
            *first,
            *screened,
            *rest,
            Section("The model", "assumptions", [Bullets(self.setting)]),
        ]

    def _proved(self) -> list[Text]:
        """What a proof adds to a recommendation that does not say so itself."""
        relations = self.parts.get("relations")
        kernel = relations if relations and relations.basis == "outranking" else None
        part = self.parts.get("classes") or kernel
        return [Text(f"Proved: {part.headline()}")] if part else []
