"""An import says what the files say, or names what it leaves out. It invents nothing."""

import tomllib

import pytest

import surefoot as sf
from surefoot.study.xmcda.importing import import_folder
from tests.study.xmcda.test_exchange import with_gains


def tag(name, *inside):
    return f"<{name}>{''.join(map(str, inside))}</{name.split()[0]}>"


def value(inner):
    kinds = {bool: "boolean", int: "integer", float: "real", str: "label"}
    text = "<NA/>" if inner is None else tag(kinds[type(inner)], str(inner).lower())
    return tag("value", text)


def performances(rows=(("Oak", 100, 9), ("Yew", 109, 5), ("Fig", 300, 1))):
    def row(name, *cells):
        own = (
            tag("performance", tag("criterionID", c), value(v))
            for c, v in zip("xy", cells, strict=True)
        )
        return tag("alternativePerformances", tag("alternativeID", name), *own)

    return tag("performanceTable", *(row(*each) for each in rows))


def pairs(kind, *entries, before="", of="alternative"):
    def pair(one, other, *size):
        ends = tag("initial", tag(f"{of}ID", one)), tag("terminal", tag(f"{of}ID", other))
        return tag("pair", *ends, *map(value, size))

    name = "alternativesComparisons" if of == "alternative" else "criteriaComparisons"
    return tag(
        name, before, tag("comparisonType", kind), tag("pairs", *(pair(*e) for e in entries))
    )


def matrix(concept, *entries, of="alternative"):
    rows = (
        tag("row", tag(f"{of}ID", a), tag("column", tag(f"{of}ID", b), tag("values", value(v))))
        for a, b, v in entries
    )
    name = "alternativesMatrix" if of == "alternative" else "criteriaMatrix"
    return tag(f'{name} mcdaConcept="{concept}"', *rows)


def values(name, concept, kind, **given):
    own = (
        tag(f"{kind}Values", tag(f"{kind}ID", k), tag("values", value(v))) for k, v in given.items()
    )
    return tag(f'{name} mcdaConcept="{concept}"', *own)


def assigned(who, category, *size):
    entry = tag("alternativeAffectation", who, tag("categoryID", category), *map(value, size))
    return tag("alternativesAffectations", entry)


def criteria(inside):
    return tag("criteria", tag('criterion id="x"', inside), '<criterion id="y"/>')


def threshold(concept, inside):
    return tag(f'threshold mcdaConcept="{concept}"', inside)


OAK, YEW = tag("alternativeID", "Oak"), tag("alternativeID", "Yew")
CLASSES = tag("categories", '<category id="low"/><category id="top"/>')
ASLEEP = tag("active", "false")


@pytest.fixture
def imported(tmp_path):
    def study(*parts, table=None):
        (tmp_path / "in").mkdir()
        (tmp_path / "in/all.xml").write_text(tag("xmcda", table or performances(), *parts))
        warnings = import_folder(tmp_path / "in", tmp_path / "s.toml")
        return tomllib.loads((tmp_path / "s.toml").read_text()), " ".join(warnings)

    return study


@pytest.mark.parametrize(
    ("parts", "statements", "warning"),
    [
        (matrix("strong", ("Oak", "Yew", None), ("Fig", "Yew", True)), ["Fig > Yew"], "<NA>"),
        (matrix("weak", ("Oak", "Yew", 0), ("Fig", "Yew", 1)), ["Fig >= Yew"], ""),
        (matrix("strong", ("x", "y", False), of="criterion"), [], ""),
        (
            matrix("weak", ("x", "y", 1), ("y", "x", 0), of="criterion"),
            ["weight(x) >= weight(y)"],
            "",
        ),
        (pairs("strong", ("Oak", "Yew", 0), ("Fig", "Yew", 1)), ["Fig > Yew"], ""),
        (pairs("strong", ("Oak", "Yew", "false")), [], ""),
        (pairs("strong", ("Oak", "Yew", 0)), [], "may mean false"),
        (pairs("greater or equal", ("Oak", "Yew")), ["Oak >= Yew"], ""),
        (pairs("lessPreferred", ("Oak", "Yew")), ["Oak < Yew"], ""),
        (pairs("leq", ("Oak", "Yew")), ["Oak <= Yew"], ""),
        (pairs("gtr", ("Oak", "Yew"), before=tag("criterionID", "y")), ["Oak > Yew on y"], ""),
        (
            CLASSES
            + assigned(tag("alternativesSet", tag("element", OAK), tag("element", YEW)), "top"),
            ["Oak in top", "Yew in top"],
            "listed as low < top",
        ),
        (CLASSES + assigned(OAK, "top", False), [], "assignment of 'Oak'"),
        (
            tag("alternatives", tag('alternative id="Fig"', ASLEEP))
            + pairs("strong", ("Fig", "Oak")),
            [],
            "'Fig' is inactive",
        ),
        (
            values("alternativesValues", "ranks", "alternative", Oak=2, Yew=None, Fig=1),
            ["Fig > Oak"],
            "'Yew'",
        ),
    ],
)
def test_statements(imported, parts, statements, warning):
    study, warnings = imported(parts)
    assert study["statements"] == statements
    assert warning in warnings


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (pairs("notEqual", ("Oak", "Yew")), "'notEqual'"),
        (pairs("not preferred", ("Oak", "Yew")), "'not preferred'"),
        (pairs("incomparable", ("Oak", "Yew")), "'incomparable'"),
        (pairs("strong", ("Oak", "Yew", "maybe")), "'maybe'"),
        (pairs("indif", ("Oak", "Yew", 0.4)), "0.4"),
        (pairs("strong", ("Oak", "Yew", 0.4), before="<valuation/>"), "0.4"),
        (pairs("strong", ("Oak", "Yew"), before=tag("categoryID", "top")), "<categoryID> inside"),
        (matrix("preferences", ("x", "y", 3), of="criterion"), "the value 3"),
        (CLASSES + assigned(OAK, "top", 0.6), "to a degree"),
        (values("alternativesValues", "outrankingFlows", "alternative", Oak=2), "results"),
        (values("criteriaValues", "idealPoint", "criterion", x=4), "meaning"),
        (CLASSES + values("categoriesValues", "ranks", "category", low=1, top=1), "order open"),
    ],
)
def test_what_has_no_sure_meaning_is_refused_by_name(imported, parts, words):
    with pytest.raises(sf.InputError, match=words):
        imported(parts)


def test_an_inactive_category_stays_out(imported):
    listing = tag(
        "categories", '<category id="a"/>', tag('category id="b"', ASLEEP), '<category id="c"/>'
    )
    study, _ = imported(listing, values("categoriesValues", "ranks", "category", a=1, b=2, c=3))
    assert study["classes"] == ["c", "a"]


def test_no_direction_is_guessed(imported, tmp_path):
    cost = tag("scale", tag("quantitative", tag("preferenceDirection", "min")))
    study, warnings = imported(criteria(cost))
    assert (study["criteria"], "'y' a direction" in warnings) == ({"x": "min", "y": "?"}, True)
    with pytest.raises(sf.InputError, match="no direction is given for 'y'"):
        sf.run(tmp_path / "s.toml")


@pytest.mark.parametrize("y", [0, 1])
def test_ones_and_zeros_alone_are_no_directions(imported, y):
    study, warnings = imported(values("criteriaValues", "directions", "criterion", x=1, y=y))
    assert (study["criteria"], "0 and 1" in warnings) == ({"x": "?", "y": "?"}, True)


def test_rorutadis_documents_its_directions_and_order(imported):
    study, _ = imported(
        values("criteriaValues", "preferenceDirection", "criterion", x=1, y=0),
        values("criteriaValues", "numberOfCharacteristicPoints", "criterion", x=0, y=0),
        CLASSES,
    )
    assert (study["criteria"], study.get("class_order")) == ({"x": "min", "y": "max"}, None)


def test_the_order_of_categories_is_not_guessed(imported, tmp_path):
    imported(CLASSES, values("criteriaValues", "directions", "criterion", x=-1, y=1))
    with pytest.raises(sf.InputError, match=r"classes: .*worst first, then remove class_order"):
        sf.run(path := tmp_path / "s.toml")
    path.write_text(path.read_text().replace('\nclass_order = "?"', ""))
    assert sf.load(path).possibly("Oak in top")


def test_dispreference_is_no_preference(imported):
    with pytest.raises(sf.InputError, match="'dispreference', is not supported"):
        imported(pairs("dispreference", ("Oak", "Yew")))


def test_signs_as_directions(imported):
    study, _ = imported(values("criteriaValues", "directions", "criterion", x=-1, y=1))
    assert study["criteria"] == {"x": "min", "y": "max"}


@pytest.mark.parametrize(
    ("kind", "direction", "expected"),
    [
        ("ranked", "", {"levels": ["dull", "fine"], "direction": "?"}),
        ("ranked", "max", {"levels": ["fine", "dull"]}),
        ("valued", "min", {"levels": ["dull", "fine"]}),
        ("valued", "", {"levels": ["fine", "dull"], "direction": "?"}),
    ],
)
def test_labels(imported, kind, direction, expected):
    labels = (
        tag(f"{kind}Label", tag("label", word), tag("rank", n) if kind == "ranked" else value(n))
        for n, word in enumerate(("fine", "dull"), 1)
    )
    scale = tag("qualitative", direction and tag("preferenceDirection", direction), *labels)
    rows = performances([("Oak", "fine", 1), ("Yew", "dull", 2)])
    study, warnings = imported(criteria(tag("scale", scale)), table=rows)
    assert study["criteria"]["x"] == expected
    assert ("labels of 'x'" in warnings) == (not direction)


@pytest.mark.parametrize(
    ("line", "kind", "indifferent"),
    [("linear", "", False), ("affine", "", True), ("affine", "inverse", False)],
)
def test_a_threshold_that_grows_with_the_value(imported, tmp_path, line, kind, indifferent):
    """Oak trails by 9 on x. That is above 8.5% of its own 100, and below 8.5% of Yew's 109."""
    slope = tag("slope", tag("real", 0.085)) + tag("intercept", tag("integer", 0))
    inside = tag(line, kind and tag("type", kind), slope)
    imported(criteria(tag("thresholds", threshold("ind", inside), threshold("pref", inside))))
    necessary = sf.run(with_gains(tmp_path / "s.toml"), only="relations").to_dict()["necessary"]
    assert ("Yew" in necessary["Oak"]) == indifferent


@pytest.mark.parametrize("concept", ["pre-veto", "reinforced_preference", "gaussian"])
def test_another_threshold_is_left_out_by_name(imported, concept):
    size = tag("constant", tag("real", 2))
    study, warnings = imported(
        criteria(tag("thresholds", threshold(concept, size), threshold("q", size)))
    )
    assert study["criteria"]["x"] == {"indifference": 2, "direction": "?"}
    assert repr(concept) in warnings


def test_an_alternative_that_looks_like_weights_stays(imported, tmp_path):
    imported(table=performances([("w", 0.4, 0.6), ("Oak", 100, 9), ("Yew", 109, 5)]))
    assert list(sf.load(with_gains(tmp_path / "s.toml")).names) == ["w", "Oak", "Yew"]
