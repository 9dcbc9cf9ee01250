"""XMCDA's discrimination thresholds and category profiles, which call for an outranking model."""

import re
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element

from surefoot.core.errors import InputError
from surefoot.study.tables.cells import tidy
from surefoot.study.xmcda.elements import Part, bound, entries, ids, number
from surefoot.study.xmcda.structure import Found

_THRESHOLDS = {
    "indifference": "ind(if+(erence)?)?|q",
    "preference": "p(ref(erence)?)?",
    "veto": "v(eto)?",
}
_FILLER = re.compile(r"\b(thresholds?|discrimination|constant|linear|affine|strict)\b")


def thresholds(part: Part, found: Found) -> None:
    """Version 2 keeps them inside each criterion, and later ones in a list of their own."""
    for entry in entries(part.element):
        name = tidy(entry.get("id")) if entry.tag == "criterion" else ids(entry, "criterionID")[0]
        for threshold in () if ("criterion", name) in found.inactive else entry.iter("threshold"):
            called = next(filter(None, map(threshold.get, ("mcdaConcept", "name", "id"))), "")
            key, size = _key(Part(part.file, threshold)), _size(threshold, part, found)
            if key is None or size is None:
                found.warn(
                    part, f"the threshold {called!r} of {name!r} is not supported: left out."
                )
            elif key in found.criterion(name):
                raise InputError(f"{name!r} has two thresholds of {key}. Keep one.")
            else:
                found.criterion(name)[key] = size
                found.outranking = True


def _key(threshold: Part) -> str | None:
    """The whole label counts, since a pre-veto or a reinforced preference is something else."""
    for label in (_FILLER.sub("", label).strip() for label in threshold.labels):
        for key, words in _THRESHOLDS.items():
            if re.fullmatch(words, label):
                return key
        if re.search("veto|pref", label):
            break
    return None


def _size(threshold: Element, part: Part, found: Found) -> float | dict[str, Any] | None:
    """A number, or the keys of a line in the value.

    From version 3 on, the schema has a direct line in the better value, and an inverse one in the
    worse. Version 2 has no type, and there it is the worse, as in the ELECTRE literature.
    """
    line = next((each for each in threshold if each.tag in ("linear", "affine")), None)
    if line is None:
        return bound(threshold.find("constant"))
    slope, intercept = (number(bound(line.find(tag))) for tag in ("slope", "intercept"))
    usual = "direct" if line.tag == "affine" else "inverse"
    if (kind := tidy(line.findtext("type", usual))) not in ("direct", "inverse"):
        raise InputError(f"a threshold of type {kind!r} is not supported. Write direct or inverse.")
    if not slope:
        return intercept
    of = "better" if kind == "direct" else "worse"
    found.warn(
        part,
        f'thresholds with a slope were read as lines in the {of} of two values (of = "{of}"). '
        "Programs differ on this, so change `of` if yours meant the other.",
    )
    return {"slope": slope, "intercept": intercept, "of": of}


def profiles(part: Part, found: Found) -> None:
    """Moves the profiles out of the alternatives, into a table of the classes' lower limits."""
    floors: dict[str, str] = {}
    ceilings: dict[str, str] = {}
    for entry in entries(part.element):
        _note_limits(entry, floors, ceilings)
    above = {profile: name for name, profile in floors.items()}
    following = {name: above[profile] for name, profile in ceilings.items() if profile in above}
    # The limits show the order of the classes more surely than their place in a list does.
    order = [name for name in following if name not in following.values()][:1]
    while order and order[-1] in following:
        order.append(following.pop(order[-1]))
    if order and set(order) >= set(found.classes):
        active = [name for name in order if ("category", name) not in found.inactive]
        found.classes = {name: place for place, name in enumerate(active)}
        found.classes_ordered = True
    rows = {name: found.rows.pop(name, {}) for name in {*floors.values(), *ceilings.values()}}
    limits = found.side_tables.setdefault("profiles", {})
    classes = found.worst_first()
    for below, name in pairwise(classes):
        if not (profile := floors.get(name, ceilings.get(below))):
            raise InputError(f"no profile parts {below!r} from {name!r}. Add one.")
        limits[profile] = rows[profile]
    if not limits:
        raise InputError("there are profiles but no <categories>. Add that file.")
    found.outranking = True


def _note_limits(entry: Element, floors: dict[str, str], ceilings: dict[str, str]) -> None:
    """Version 2 names the classes beside a profile, and later ones the profiles around a class."""
    if entry.find("limits") is None and entry.find("bounding") is None:
        raise InputError("central profiles are not supported. Give the limits between classes.")
    for ends, category, profile in (
        (floors, "limits/upperCategory", "bounding/lowerBound"),
        (ceilings, "limits/lowerCategory", "bounding/upperBound"),
    ):
        if entry.find(f"{category}/categoryID") is not None:
            ends[ids(entry.find(category), "categoryID")[0]] = ids(entry, "alternativeID")[0]
        elif entry.find(f"{profile}/alternativeID") is not None:
            ends[ids(entry, "categoryID")[0]] = ids(entry.find(profile), "alternativeID")[0]


def settle_model(found: Found) -> None:
    """XMCDA names no method, so say which was chosen."""
    if not found.outranking or "model" in found.keys:
        return
    electre = not found.classes or "profiles" in found.side_tables
    found.keys["model"] = "electre" if electre else "promethee"
    found.warnings.append(
        f'The files describe outranking but name no method, so model = "{found.keys["model"]}". '
        "Between its thresholds a preference may rise in any shape, not only in a straight line."
    )
