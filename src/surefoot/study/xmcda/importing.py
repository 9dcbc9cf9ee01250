"""A folder of XMCDA files as a study and its table."""

import csv
import io
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from surefoot.core.blocks import listed
from surefoot.core.errors import InputError, located
from surefoot.core.render import printable
from surefoot.core.version import FORMAT
from surefoot.preference.inputs.criteria import UNSTATED
from surefoot.study.files.document import Study
from surefoot.study.files.editing import spelt, spelt_key
from surefoot.study.files.saving import write_new
from surefoot.study.preference.problem import build
from surefoot.study.tables.cells import tidy
from surefoot.study.xmcda import comparisons, evidence, outranking, structure
from surefoot.study.xmcda.elements import Part, read_parts
from surefoot.study.xmcda.grammar import unknown_elements
from surefoot.study.xmcda.structure import Found, Rows


def _left_out(part: Part, found: Found) -> None:
    found.warnings.append(f"{part.file}: <{part.element.tag}> is a result, and was left out.")


def _criteria(part: Part, found: Found) -> None:
    structure.criteria(part, found)
    outranking.thresholds(part, found)


# In the order in which they are read: later ones refer to earlier ones.
_READERS: dict[str, Callable[[Part, Found], None]] = {
    "alternatives": structure.alternatives,
    "criteria": _criteria,
    "categories": structure.categories,
    "performanceTable": structure.performances,
    "criteriaScales": structure.criteria_scales,
    "criteriaThresholds": outranking.thresholds,
    "methodParameters": structure.parameters,
    "programParameters": structure.parameters,
    "categoriesValues": evidence.categories_values,
    "categoriesProfiles": outranking.profiles,
    "alternativesAffectations": evidence.assignments,
    "alternativesAssignments": evidence.assignments,
    "alternativesComparisons": comparisons.of_alternatives,
    "alternativesMatrix": comparisons.of_alternatives,
    "alternativesValues": evidence.alternatives_values,
    "criteriaComparisons": comparisons.of_criteria,
    "criteriaMatrix": comparisons.of_criteria,
    "criteriaValues": evidence.criteria_values,
    "criteriaFunctions": _left_out,
}
_REMARKS = {"projectReference", "description", "methodMessages", "programExecutionResult"}


def import_folder(folder: Path, path: Path) -> list[str]:
    """Write the study at `path` and its table beside it. Returns warnings."""
    with located(str(folder)):
        found = _read(folder)
        tables = {"table": found.rows, **found.side_tables}
        names = {key: f"{path.stem}-{key}.csv" for key in tables}
        files = {names[key]: _table(rows, list(found.criteria)) for key, rows in tables.items()}
        text = _study(found, names)
        # Only a study that loads is written.
        with tempfile.TemporaryDirectory() as trial:
            write_new({Path(trial, name): data for name, data in files.items()})
            study = Study(Path(trial, path.name), text, confined=True)
            for name, keys in found.criteria.items():
                if keys.get("direction") == UNSTATED:
                    study.keys["criteria"][name] = keys | {"direction": "max"}
            study.keys.pop("class_order", None)
            build(study)
    write_new({path.with_name(name): data for name, data in files.items()} | {path: text.encode()})
    return found.warnings


def _read(folder: Path) -> Found:
    parts = [part for part in read_parts(folder) if part.element.tag not in _REMARKS]
    for part in parts:
        if part.element.tag not in _READERS:
            raise InputError(
                f"{part.file}: <{part.element.tag}> is not supported. Move it out of the folder "
                "to import the rest."
            )
    concepts = {p.element.get("mcdaConcept") for p in parts if p.element.tag == "criteriaValues"}
    found = Found(rorutadis={"preferenceDirection", "numberOfCharacteristicPoints"} <= concepts)
    for part in sorted(parts, key=lambda part: list(_READERS).index(part.element.tag)):
        with located(f"{part.file}, <{part.element.tag}>"):
            found.warnings += unknown_elements(part)
            _READERS[part.element.tag](part, found)
    if not any(found.rows.values()):
        raise InputError("no file holds a <performanceTable>. Add the one with the performances.")
    _settle_criteria(found)
    _settle_margin(found)
    _note_assumptions(found)
    outranking.settle_model(found)
    return found


def _settle_criteria(found: Found) -> None:
    extra = found.keys.pop("criteria", {})
    for name, criterion in found.criteria.items():
        if "breakpoints" in criterion and name in found.ranges:
            criterion["range"] = found.ranges[name]
        if name in found.labels:
            _settle_levels(name, criterion, found)
        criterion |= extra.get(name, {})
        if not {"direction", "levels"} & set(criterion):
            criterion["direction"] = UNSTATED
            found.warnings.append(
                f'No file gives {name!r} a direction. Replace its "?" with "max" or "min".'
            )


def _settle_levels(name: str, criterion: dict[str, Any], found: Found) -> None:
    """Ranks count from the best in some files, and from the worst in others."""
    (labels, ranked), direction = found.labels[name], criterion.pop("direction", None)
    criterion["levels"] = (
        labels[::-1] if direction == "min" or (ranked and not direction) else labels
    )
    if not direction:
        criterion["direction"] = UNSTATED
        found.warnings.append(
            f"No file gives the labels of {name!r} a direction. Put its levels in order, worst "
            'first, and remove its "?".'
        )


def _note_assumptions(found: Found) -> None:
    order = " < ".join(found.worst_first())
    if len(found.classes) > 1 and not found.classes_ordered:
        found.keys |= {} if found.rorutadis else {"class_order": UNSTATED}
        found.warnings.append(
            f"As RORUTADIS documents, the first category is the worst: {order}."
            if found.rorutadis
            else f"No file ranks the categories, which are listed as {order}. Put `classes` in "
            'order, worst first, and remove class_order = "?".'
        )
    for names, kind in ((found.fictive, "fictive"), (found.unlisted, "not in <alternatives>")):
        if shown := [repr(name) for name in found.rows if name in names]:
            found.warnings.append(f"These are {kind}, and count as alternatives: {listed(shown)}.")


def _settle_margin(found: Found) -> None:
    """A study has one margin for all strict statements, where XMCDA has one for each."""
    strict = [each for each in found.statements if " > " in each or " < " in each]
    if margin := min((found.gaps.get(each, 0) for each in strict), default=0):
        found.keys["margin"] = margin
    if wider := [each for each, gap in found.gaps.items() if gap > margin]:
        raise InputError(
            f"comparisons with different thresholds, such as {wider[0]!r}, are not supported. "
            "Give them all the same value, or none."
        )


def _table(rows: Rows, criteria: list[str]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["alternative" if "id" in criteria else "id", *criteria])
    for name, cells in rows.items():
        for criterion in criteria:
            if not isinstance(cells.get(criterion), float | str):
                raise InputError(
                    f"the performance of {name!r} on {criterion!r} is missing, or is not one "
                    "number or label. Fill it in."
                )
        writer.writerow([name, *(tidy(cells[criterion]) for criterion in criteria)])
    return text.getvalue().encode()


def _study(found: Found, tables: dict[str, str]) -> str:
    reading: dict[str, Any] = {"encoding": "utf-8", "delimiter": ",", "decimal": "."}
    # XMCDA has said what each row and number is, so nothing is left to work out.
    reading |= {"transpose": False, "keep": "all", "missing_codes": []}
    keys: dict[str, Any] = {key: {"file": name, **reading} for key, name in tables.items()}
    keys |= {"classes": found.worst_first()} if found.classes else {}
    keys |= found.keys
    statements = [*found.statements, *keys.pop("statements", [])]
    lines = [
        "# Imported from XMCDA.",
        *(f"# {printable(' '.join(warning.split()))}" for warning in found.warnings),
        f"format = {FORMAT}",
        f'kind = "{"sorting" if found.classes else "ranking"}"',
        *(f"{spelt_key(key)} = {spelt(value)}" for key, value in keys.items()),
        "statements = [",
        *(f"  {spelt(statement)}," for statement in statements),
        "]\n\n[criteria]",
    ]
    for name, criterion in found.criteria.items():
        short = criterion["direction"] if list(criterion) == ["direction"] else criterion
        lines.append(f"{spelt_key(name)} = {spelt(short)}")
    return "\n".join([*lines, ""])
