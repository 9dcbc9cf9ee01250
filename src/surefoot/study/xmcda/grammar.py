"""The elements that an import understands. Any other could change what its neighbours mean."""

from xml.etree.ElementTree import Element

from surefoot.core.errors import InputError
from surefoot.study.xmcda.elements import Part, entries

_VALUED = "value values"
_SIDE = "alternativeID alternativesSet criterionID criteriaSet"
_SCALE = "preferenceDirection minimum maximum rankedLabel valuedLabel valuedLabels"
_LINE = "type slope intercept"
_ASSIGNED = f"alternativeID alternativesSet categoryID categoriesSet categoriesInterval {_VALUED}"
# An element that is no key here is read whole, or refused, by the code that takes its value.
_CHILDREN = {
    "alternatives": "alternative",
    "alternative": "active type reference",
    "criteria": "criterion",
    "criterion": "active scale thresholds",
    "categories": "category",
    "category": "active rank",
    "performanceTable": "alternativePerformances",
    "alternativePerformances": "alternativeID performance",
    "performance": f"criterionID {_VALUED}",
    "criteriaScales": "criterionScales criterionScale",
    "criterionScales": "criterionID scales",
    "criterionScale": "criterionID scales",
    "scales": "scale scaleID",
    "scale": "quantitative qualitative nominal",
    "quantitative": _SCALE,
    "qualitative": _SCALE,
    "criteriaThresholds": "criterionThresholds criterionThreshold",
    "criterionThresholds": "criterionID thresholds",
    "criterionThreshold": "criterionID thresholds",
    "thresholds": "threshold",
    "threshold": "constant linear affine",
    "linear": _LINE,
    "affine": _LINE,
    "categoriesValues": "categoryValue categoryValues",
    "categoryValue": f"categoryID {_VALUED}",
    "categoryValues": f"categoryID {_VALUED}",
    "categoriesProfiles": "categoryProfile",
    "categoryProfile": "alternativeID categoryID limits bounding central",
    "alternativesAffectations": "alternativeAffectation",
    "alternativeAffectation": _ASSIGNED,
    "alternativesAssignments": "alternativeAssignment",
    "alternativeAssignment": _ASSIGNED,
    "alternativesComparisons": "comparisonType valuation criterionID criteriaSet pairs",
    "criteriaComparisons": "comparisonType valuation pairs",
    "pairs": "pair",
    "pair": f"initial terminal {_VALUED}",
    "initial": _SIDE,
    "terminal": _SIDE,
    "alternativesSet": "element",
    "criteriaSet": "element",
    "categoriesSet": "element",
    "element": "alternativeID criterionID categoryID",
    "alternativesMatrix": "valuation row",
    "criteriaMatrix": "valuation row",
    "row": "alternativeID criterionID column",
    "column": f"alternativeID criterionID {_VALUED}",
    "alternativesValues": "alternativeValue alternativeValues",
    "alternativeValue": f"alternativeID {_VALUED}",
    "alternativeValues": f"alternativeID {_VALUED}",
    "criteriaValues": "criterionValue criterionValues",
    "criterionValue": f"criterionID criteriaSet {_VALUED}",
    "criterionValues": f"criterionID {_VALUED}",
}
# More about an alternative, a criterion or a category leaves the rest of it true.
_LISTED = ("alternative", "criterion", "category")


def unknown_elements(part: Part) -> list[str]:
    """Warnings of those that can be left out. Any other stops the import."""
    warnings: dict[str, None] = {}
    pending: list[Element] = [part.element]
    while pending:
        parent = pending.pop()
        for child in entries(parent) if parent.tag in _CHILDREN else ():
            if child.tag in _CHILDREN[parent.tag].split():
                pending.append(child)
            elif parent.tag in _LISTED:
                warnings[f"{part.file}: <{child.tag}> in a <{parent.tag}> was left out."] = None
            else:
                raise InputError(f"<{child.tag}> inside <{parent.tag}> is not supported.")
    return list(warnings)
