"""What XMCDA files say about a problem: alternatives, criteria, classes and performances."""

import re
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element

from surefoot.core.errors import InputError, suggest
from surefoot.study.files.document import parsed
from surefoot.study.tables.cells import tidy
from surefoot.study.xmcda.elements import (
    Part,
    Value,
    bound,
    entries,
    ids,
    is_active,
    number,
    rank_of,
    value_of,
    whole,
)

# Parameters that carry what XMCDA has no element for, as the TOML of a study's key.
OWN_PREFIX = "surefoot."
SIDE_TABLES = ("new", "profiles")

Rows = dict[str, dict[str, Value | None]]


@dataclass
class Found:
    """A study, as far as the files have told it."""

    rows: Rows = field(default_factory=dict)
    side_tables: dict[str, Rows] = field(default_factory=dict)
    criteria: dict[str, dict[str, Any]] = field(default_factory=dict)
    ranges: dict[str, list[float]] = field(default_factory=dict)
    classes: dict[str, float] = field(default_factory=dict)
    inactive: set[tuple[str, str]] = field(default_factory=set)
    keys: dict[str, Any] = field(default_factory=dict)
    statements: list[str] = field(default_factory=list)
    gaps: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    outranking: bool = False
    # Each qualitative scale's labels from the lowest number up, and whether those are ranks.
    labels: dict[str, tuple[list[str], bool]] = field(default_factory=dict)
    fictive: set[str] = field(default_factory=set)
    unlisted: set[str] = field(default_factory=set)
    classes_ordered: bool = False
    # Whether the files are in the form that the RORUTADIS services document. The schema does not
    # say what a direction of 0 means, or a list's order, but those services do.
    rorutadis: bool = False

    def warn(self, part: Part, text: str) -> None:
        if (warning := f"{part.file}: {text}") not in self.warnings:
            self.warnings.append(warning)

    def are_active(self, part: Part, kind: str, *names: str) -> bool:
        """Warns where one is not, since what is said of it is then left out."""
        inactive = [name for name in names if (kind, name) in self.inactive]
        for name in inactive:
            self.warn(part, f"the {kind} {name!r} is inactive, so what is said of it is left out.")
        return not inactive

    def direct(self, name: str, direction: str) -> None:
        if self.criterion(name).setdefault("direction", direction) != direction:
            raise InputError(f"{name!r} is given both directions. Keep one.")

    def rank_classes(self, ranks: dict[str, float]) -> None:
        """Rank 1 is the best."""
        if ranks and (len(set(ranks.values())) < len(ranks) or self.classes.keys() - ranks.keys()):
            raise InputError("the categories' ranks leave their order open. Give each its own.")
        self.classes |= {name: -rank for name, rank in ranks.items()}
        self.classes_ordered |= bool(ranks)

    def worst_first(self) -> list[str]:
        return sorted(self.classes, key=self.classes.__getitem__)

    def criterion(self, name: str) -> dict[str, Any]:
        if ("criterion", name) in self.inactive:
            return {}
        if name not in self.criteria:
            raise InputError(f"there is no criterion {name!r}. {suggest(name, self.criteria)}")
        return self.criteria[name]


def _active(part: Part, found: Found) -> list[tuple[str, Element]]:
    listed = [(tidy(each.get("id")), each) for each in entries(part.element)]
    if not all(name for name, _ in listed):
        raise InputError("an entry has no id. Give it one.")
    found.inactive |= {(each.tag, name) for name, each in listed if not is_active(each)}
    return [(name, each) for name, each in listed if is_active(each)]


def alternatives(part: Part, found: Found) -> None:
    for name, alternative in _active(part, found):
        found.rows.setdefault(name, {})
        found.fictive |= {name} if tidy(alternative.findtext("type")) == "fictive" else set()


def criteria(part: Part, found: Found) -> None:
    for name, criterion in _active(part, found):
        found.criteria.setdefault(name, {})
        _scale(name, criterion.find("scale"), found)


def criteria_scales(part: Part, found: Found) -> None:
    named = {scale.get("id"): scale for scale in part.element.iter("scale")}
    for entry in entries(part.element):
        name, scales = ids(entry, "criterionID")[0], entry.findall(".//scale")
        for reference in (tidy(each.text) for each in entry.iter("scaleID")):
            if reference not in named:
                raise InputError(f"no <scale> here has the id {reference!r}. Add it.")
            scales.append(named[reference])
        if len(scales) > 1:
            raise InputError(f"several scales for {name!r} are not supported. Keep one.")
        _scale(name, next(iter(scales), None), found)


def _scale(name: str, scale: Element | None, found: Found) -> None:
    if scale is None or ("criterion", name) in found.inactive:
        return
    if scale.find("nominal") is not None:
        raise InputError(f"the nominal scale of {name!r} is not supported. Order its labels.")
    if direction := tidy(scale.findtext(".//preferenceDirection")).lower():
        found.direct(name, direction)
    ranks = {tidy(each.findtext("label")): rank_of(each) for each in scale.iter("rankedLabel")}
    labels = ranks | {
        tidy(each.findtext("label")): number(value_of(each)) for each in scale.iter("valuedLabel")
    }
    if len(set(labels.values())) < len(labels):
        raise InputError(f"two labels of {name!r} with one value are not supported. Merge them.")
    if labels:
        found.labels[name] = sorted(labels, key=labels.__getitem__), bool(ranks)
    low, high = bound(scale.find(".//minimum")), bound(scale.find(".//maximum"))
    if low is not None and high is not None:
        found.ranges[name] = [low, high]


def categories(part: Part, found: Found) -> None:
    active = _active(part, found)
    found.classes |= {name: place for place, (name, _) in enumerate(active)}
    ranks = {name: bound(category.find("rank")) for name, category in active}
    found.rank_classes({name: rank for name, rank in ranks.items() if rank is not None})


def performances(part: Part, found: Found) -> None:
    listed, given, rows = bool(found.criteria), set(), found.rows
    named = any(not cells for cells in rows.values()) or bool(found.unlisted)
    for key in SIDE_TABLES:
        if part.element.get("id") == OWN_PREFIX + key:
            rows, named = found.side_tables.setdefault(key, {}), False
    for row in entries(part.element):
        name = ids(row, "alternativeID")[0]
        if ("alternative", name) in found.inactive:
            continue
        if name in given or rows.get(name):
            raise InputError(f"{name!r} has two rows of performances. Keep one.")
        given.add(name)
        found.unlisted |= {name} if named and name not in rows else set()
        cells = rows.setdefault(name, {})
        for cell in row.iter("performance"):
            if (criterion := ids(cell, "criterionID")[0]) in cells:
                raise InputError(f"{name!r} has two performances on {criterion!r}. Keep one.")
            cells[criterion] = value_of(cell)
            if ("criterion", criterion) in found.inactive:
                continue
            if not listed:
                found.criteria.setdefault(criterion, {})
            elif criterion not in found.criteria:
                found.warn(part, f"{criterion!r} is not among the <criteria>, and was left out.")


def parameters(part: Part, found: Found) -> None:
    for parameter in entries(part.element):
        name, value = parameter.get("id") or parameter.get("name") or "", value_of(parameter)
        if name.startswith(OWN_PREFIX):
            text = parameter.findtext(".//label")
            found.keys[name.removeprefix(OWN_PREFIX)] = parsed(f"value = {text}")["value"]
        elif name.lower().startswith("strict") and isinstance(value, bool):
            found.keys["monotone"] = "strict" if value else "weak"
        elif name.lower() == "kadditivity":
            found.keys |= {"model": "choquet", "additivity": whole(value)}
        elif re.fullmatch(r"lambda|cut(ting)?[ _-]?(level|threshold)", name.lower()):
            found.keys["cutting_level"] = list(value) if isinstance(value, tuple) else number(value)
            found.outranking = True
        else:
            found.warnings.append(f"{part.file}: the parameter {name!r} is unknown, and left out.")
