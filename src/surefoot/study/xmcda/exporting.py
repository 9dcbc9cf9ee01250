"""A study as XMCDA 4 files."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from surefoot.core.blocks import listed
from surefoot.core.errors import InputError, located
from surefoot.core.render import printable
from surefoot.preference.inputs.criteria import read_criteria
from surefoot.preference.inputs.names import Names
from surefoot.preference.inputs.parser import Parser
from surefoot.preference.inputs.statements import Comparison, Example, Statement
from surefoot.preference.inputs.table import read_scores
from surefoot.preference.inputs.weights import resolved
from surefoot.study.files.document import Study
from surefoot.study.files.editing import spelt
from surefoot.study.files.saving import write_new
from surefoot.study.keys import TableSource
from surefoot.study.preference.keys import RankingKeys, SortingKeys, preference_keys
from surefoot.study.preference.problem import criteria_columns
from surefoot.study.running import problem_of
from surefoot.study.tables.cells import tidy
from surefoot.study.xmcda.structure import OWN_PREFIX, SIDE_TABLES

NAMESPACE = "http://www.decision-deck.org/2021/XMCDA-4.0.0"
_CONCEPTS = {">": "strong", ">=": "weak", "=": "indif"}
_STANDARD_KEYS = {"table", "criteria", "statements", "classes", "examples", "asked", *SIDE_TABLES}


def export_study(path: Path, folder: Path) -> list[str]:
    """Write one file for each kind of element. Returns warnings."""
    study = Study.open(path)
    problem_of(study)
    keys = preference_keys(study)
    _refuse_changed_problem(study)
    names, columns = _single_values(study, keys.table, keys, "table")
    criteria = {
        name: dict(given) if isinstance(given, dict) else {"direction": given}
        for name, given in keys.criteria.items()
    }
    classes = [tidy(each) for each in study.keys.get("classes", ())]
    parser = Parser(
        Names("alternative", names), Names("criterion", criteria), Names("class", classes)
    )
    parsed = resolved([*map(parser.parse, keys.statements)], len(criteria))
    rest = dict(zip(keys.statements, parsed, strict=True))
    files = {
        "alternatives": [_listing("alternatives", "alternative", names)],
        "criteria": [_listing("criteria", "criterion", list(criteria))],
        "performance_table": [_performances(names, {name: columns[name] for name in criteria})],
        "criteria_scales": [_scales(criteria)],
        "characteristic_points": [_points(criteria)],
        "comparisons": _comparisons(names, rest),
    }
    if isinstance(keys, SortingKeys):
        examples = dict(zip(names, columns[keys.examples], strict=True)) if keys.examples else {}
        files |= _classes(classes, names, examples, rest)
    for key in SIDE_TABLES:
        if source := getattr(keys, key, None):
            files[key] = [_performances(*_single_values(study, source, keys, key))]
            files[key][0].set("id", OWN_PREFIX + key)
    own = {key: value for key, value in study.keys.items() if key not in _STANDARD_KEYS}
    own |= {
        "statements": list(rest),
        "criteria": {name: left for name, left in criteria.items() if left},
    }
    own = {key: value for key, value in own.items() if value not in ([], {})}
    files["parameters"] = [_parameters(own)]
    documents = {name: [each for each in parts if len(each)] for name, parts in files.items()}
    write_new({folder / f"{name}.xml": _xml(parts) for name, parts in documents.items() if parts})
    note = "Other tools will ignore parameters.xml, which holds what XMCDA has no form for ({})."
    shaped = [f"the shape of {name}" for name, left in criteria.items() if "shape" in left]
    return [note.format(listed([*own, *shaped], 20))] if own else []


def _refuse_changed_problem(study: Study) -> None:
    """Without these keys the files would hold other alternatives or criteria than the study."""
    if found := [key for key in ("tree", "require", "published") if study.keys.get(key)]:
        raise InputError(
            f"The XMCDA files that Surefoot writes cannot carry {listed(found, word='or')}. "
            f"Remove {'it' if len(found) == 1 else 'them'} from a copy, and export that."
        )


def _single_values(
    study: Study, source: TableSource, keys: RankingKeys, key: str
) -> tuple[list[str], dict[str, list[Any]]]:
    names, columns = criteria_columns(study, source, keys, key)
    frame = {name: dict(zip(names, cells, strict=True)) for name, cells in columns.items()}
    with located(f"{key}: the XMCDA files that Surefoot writes cannot carry ranges or gaps"):
        read_scores(frame, read_criteria(keys.criteria))
    return names, columns


def _xml(parts: Sequence[Element]) -> bytes:
    root = Element("xmcda", xmlns=NAMESPACE)
    root.extend(parts)
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _add(parent: Element, path: str, text: object = None) -> Element:
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.text = None if text is None else printable(str(text))
    return parent


def _add_value(parent: Element, value: object, path: str = "values/value") -> None:
    tag = "real" if isinstance(value, float) else "integer" if isinstance(value, int) else "label"
    _add(parent, f"{path}/{tag}", value)


def _listing(tag: str, each: str, names: Sequence[str]) -> Element:
    element = Element(tag)
    element.extend(Element(each, id=printable(name)) for name in names)
    return element


def _performances(names: Sequence[str], columns: Mapping[str, Any]) -> Element:
    table = Element("performanceTable")
    for row, name in enumerate(names):
        entry = _add(table, "alternativePerformances")
        _add(entry, "alternativeID", name)
        for criterion, cells in columns.items():
            performance = _add(entry, "performance")
            _add(performance, "criterionID", criterion)
            _add_value(performance, cells[row])
    return table


def _scales(criteria: Mapping[str, dict[str, Any]]) -> Element:
    """Takes what it writes out of `criteria`."""
    scales = Element("criteriaScales")
    for name, criterion in criteria.items():
        entry = _add(scales, "criterionScales")
        _add(entry, "criterionID", name)
        levels = criterion.pop("levels", None)
        scale = _add(entry, f"scales/scale/{'qualitative' if levels else 'quantitative'}")
        _add(scale, "preferenceDirection", "max" if levels else criterion.pop("direction", "max"))
        labels = _add(scale, "valuedLabels") if levels else scale
        for rank, level in enumerate(levels or (), 1):
            label = _add(labels, "valuedLabel")
            _add(label, "label", level)
            _add_value(label, rank, "value")
        if isinstance(criterion.get("breakpoints"), int) and "range" in criterion:
            for end, value in zip(("minimum", "maximum"), criterion.pop("range"), strict=True):
                _add_value(scale, float(value), end)
    return scales


def _points(criteria: Mapping[str, dict[str, Any]]) -> Element:
    """Takes what it writes out of `criteria`."""
    points = Element("criteriaValues", mcdaConcept="characteristicPoints")
    for name, criterion in criteria.items():
        if isinstance(criterion.get("breakpoints"), int):
            entry = _add(points, "criterionValues")
            _add(entry, "criterionID", name)
            _add_value(entry, criterion.pop("breakpoints"))
    return points


def _comparisons(names: Sequence[str], statements: dict[str, Statement]) -> list[Element]:
    """Takes the plain comparisons of alternatives out of `statements`."""
    matrices = {
        sign: Element("alternativesMatrix", mcdaConcept=_CONCEPTS[sign]) for sign in _CONCEPTS
    }
    rows: dict[tuple[str, int], Element] = {}
    for text, chain in list(statements.items()):
        if not isinstance(chain, Comparison) or chain.criteria or len(chain.terms[0]) > 1:
            continue
        del statements[text]
        for written, pair in zip(chain.signs, pairwise(chain.terms), strict=True):
            sign = written.replace("<", ">")
            (better,), (worse,) = pair if sign == written else pair[::-1]
            if (sign, better) not in rows:
                rows[sign, better] = _add(matrices[sign], "row")
                _add(rows[sign, better], "alternativeID", names[better])
            column = _add(rows[sign, better], "column")
            _add(column, "alternativeID", names[worse])
            _add(column, "values/value/boolean", "true")
    return list(matrices.values())


def _classes(
    classes: list[str],
    names: Sequence[str],
    examples: Mapping[str, Any],
    statements: dict[str, Statement],
) -> dict[str, list[Element]]:
    """Takes the class examples out of `statements`."""
    ranks = Element("categoriesValues", mcdaConcept="ranks")
    for rank, name in enumerate(reversed(classes), 1):
        entry = _add(ranks, "categoryValues")
        _add(entry, "categoryID", name)
        _add_value(entry, rank)
    given = [(name, str(span).split("..")) for name, span in examples.items() if span is not None]
    for text, example in list(statements.items()):
        if isinstance(example, Example):
            del statements[text]
            given.append((names[example.alternative], classes[example.low : example.high + 1]))
    assignments = Element("alternativesAssignments")
    for name, ends in given:
        entry = _add(assignments, "alternativeAssignment")
        _add(entry, "alternativeID", name)
        interval = _add(entry, "categoriesInterval")
        _add(interval, "lowerBound/categoryID", ends[0])
        _add(interval, "upperBound/categoryID", ends[-1])
    listing = _listing("categories", "category", classes)
    return {"categories": [listing], "categories_ranks": [ranks], "assignments": [assignments]}


def _parameters(own: Mapping[str, Any]) -> Element:
    parameters = Element("programParameters")
    for key, value in own.items():
        _add_value(SubElement(parameters, "programParameter", id=OWN_PREFIX + key), spelt(value))
    return parameters
