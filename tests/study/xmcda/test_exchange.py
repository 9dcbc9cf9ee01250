"""The expected results are those that the originating tools stored beside their inputs."""

import shutil
import tomllib
from xml.etree import ElementTree

import pytest

import surefoot as sf
from surefoot.study.files.examples import copy_example
from surefoot.study.xmcda.exporting import NAMESPACE, export_study
from surefoot.study.xmcda.importing import import_folder
from tests.shared import shared
from tests.study.vans import vans


def with_gains(path):
    """For files that give no directions."""
    path.write_text(path.read_text().replace('= "?"', '= "max"'))
    return path


def imported(name, tmp_path, *parts):
    import_folder(shared(f"xmcda/{name}"), tmp_path / "s.toml")
    return sf.run(tmp_path / "s.toml", only=parts).to_dict()


def stored(name, file, tag):
    return ElementTree.parse(shared(f"xmcda/{name}/out/{file}.xml")).iter(tag)


def texts(element, tag):
    return [each.text.strip() for each in element.iter(tag)]


def test_relations(tmp_path):
    found = imported("roruta-relations-v2.2", tmp_path, "relations")
    for relation in ("necessary", "possible"):
        pairs = stored("roruta-relations-v2.2", f"{relation}-relations", "pair")
        ours = {(a, b) for a, below in found[relation].items() for b in below}
        assert ours == {tuple(texts(pair, "alternativeID")) for pair in pairs}


def test_intensities_and_ranks(tmp_path):
    ranks = imported("roruta-grip-v2.2", tmp_path, "ranks")["ranks"]
    for end, file in enumerate(("best-ranking", "worst-ranking")):
        entries = stored("roruta-grip-v2.2", file, "alternativeValue")
        theirs = {texts(e, "alternativeID")[0]: int(texts(e, "real")[0]) for e in entries}
        assert {name: span[end] for name, span in ranks.items()} == theirs


def test_assignments(tmp_path):
    classes = imported("rorutadis-v2.0", tmp_path, "classes")["classes"]
    for certainty in ("possible", "necessary"):
        entries = stored("rorutadis-v2.0", f"{certainty}Assignments", "alternativeAffectation")
        theirs = {texts(e, "alternativeID")[0]: texts(e, "categoryID") for e in entries}
        ours = {name: span[:1] + span[-1:] for name, span in classes[certainty].items()}
        assert ours == theirs


def test_choquet(tmp_path):
    import_folder(shared("xmcda/kappalab-v2"), path := tmp_path / "s.toml")
    found = sf.run(with_gains(path), only=["relations"]).to_dict()
    study = tomllib.loads(path.read_text())
    assert (study["model"], study["additivity"], study["margin"]) == ("choquet", 2, 0.01)
    assert {"weight(g1) in 0.3..0.4", "interaction(g1, g3) in 0..1"} < set(study["statements"])
    assert set(found["necessary"]["x1"]) == {"x1", "x2", "x3"}


def test_the_malformed_file_is_named_and_the_rest_imports(tmp_path):
    folder = shutil.copytree(
        shared("xmcda/utagms-engine-v4.0"), tmp_path / "in", copy_function=shutil.copyfile
    )
    folder.chmod(0o755)
    with pytest.raises(sf.InputError, match=r"criteria_scales.xml: .*not well-formed.*line"):
        import_folder(folder, tmp_path / "s.toml")
    assert list(tmp_path.iterdir()) == [folder]
    scales = folder / "criteria_scales.xml"
    scales.write_bytes(scales.read_bytes().replace(b"xmlns:=", b"xmlns="))
    import_folder(folder, tmp_path / "s.toml")
    study = tomllib.loads((tmp_path / "s.toml").read_text())
    assert study["statements"] == ["D = G", "G > F", "F > E"]
    assert study["criteria"]["g3"] == {"direction": "max", "breakpoints": 4}


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        (
            "ranking",
            '["Birch > Cedar"]',
            '["Birch > Cedar", "Alder >= Cedar", "rank(Alder) in 2..4"]',
        ),
        ("sorting", "Dogwood in good", "Birch in poor..good"),
    ],
)
def test_an_export_comes_back_the_same(tmp_path, kind, old, new):
    path = vans(tmp_path, kind, old, new)
    export_study(path, tmp_path / "out")
    root = ElementTree.parse(tmp_path / "out/performance_table.xml").getroot()
    assert root.tag == f"{{{NAMESPACE}}}xmcda"
    assert import_folder(tmp_path / "out", tmp_path / "back.toml") == []
    before, after = (sf.run(p, only="relations").to_dict() for p in (path, tmp_path / "back.toml"))
    assert (before["necessary"], before["possible"]) == (after["necessary"], after["possible"])
    assert sf.run(tmp_path / "back.toml", only="relations").kind == kind


def test_new_alternatives_come_back_too(tmp_path):
    path = copy_example("suppliers", tmp_path)
    export_study(path, tmp_path / "out")
    import_folder(tmp_path / "out", tmp_path / "back.toml")
    before, after = (sf.run(p, only="classes").to_dict() for p in (path, tmp_path / "back.toml"))
    assert len(after["files"]) == 2
    assert before["classes"] == after["classes"]


@pytest.mark.parametrize(
    ("xml", "words"),
    [
        ('<!DOCTYPE x [<!ENTITY a "b">]><xmcda>&a;</xmcda>', "entities are not supported"),
        ("<xmcda><criteriaHierarchy/></xmcda>", "<criteriaHierarchy> is not supported"),
        ("<xmcda><alternativesMatrix/></xmcda>", "kind of comparison"),
        ("<html/>", "not XMCDA"),
    ],
)
def test_what_is_unsupported_is_named(tmp_path, xml, words):
    (tmp_path / "odd.xml").write_text(xml)
    with pytest.raises(sf.InputError, match=f"odd.xml.*{words}"):
        import_folder(tmp_path, tmp_path / "s.toml")


def tag(name, *inside):
    return f"<{name}>{''.join(map(str, inside))}</{name.split()[0]}>"


def electre_tri(version):
    """Classes are listed best first, so only the profile shows their order."""
    limits = tag(
        "thresholds",
        *(
            tag(f'threshold mcdaConcept="{kind}"', tag("constant", tag("real", size)))
            for kind, size in (("ind", 1), ("pref", 2), ("veto", 6))
        ),
    )
    parts = [tag("categories", '<category id="good"/><category id="bad"/>')]
    for name, scores in {"A": (9.5, 10), "B": (20, 3), "b1": (10, 10)}.items():
        cells = (
            tag("performance", tag("criterionID", criterion), tag("value", tag("real", score)))
            for criterion, score in zip("xy", scores, strict=True)
        )
        row = tag("alternativePerformances", tag("alternativeID", name), *cells)
        parts.append(tag("performanceTable", row))
    profile, bad, good = (
        tag("alternativeID", "b1"),
        *(tag("categoryID", c) for c in ("bad", "good")),
    )
    if version == 2:
        parts.append(tag("criteria", *(tag(f'criterion id="{c}"', limits) for c in "xy")))
        sides = [profile + tag("limits", tag("lowerCategory", bad), tag("upperCategory", good))]
    else:
        parts.append(tag("criteria", '<criterion id="x"/><criterion id="y"/>'))
        listed = (tag("criterionThresholds", tag("criterionID", c), limits) for c in "xy")
        parts.append(tag("criteriaThresholds", *listed))
        ends = (bad, "upperBound"), (good, "lowerBound")
        sides = [category + tag("bounding", tag(end, profile)) for category, end in ends]
    parts.append(tag("categoriesProfiles", *(tag("categoryProfile", side) for side in sides)))
    return tag("xmcda", *parts)


@pytest.mark.parametrize("version", [2, 4])
def test_thresholds_and_profiles(tmp_path, version):
    (tmp_path / "all.xml").write_text(electre_tri(version))
    assert 'model = "electre"' in import_folder(tmp_path, tmp_path / "s.toml")[-1]
    # A is within the indifference of the profile, and B is vetoed on y.
    classes = sf.run(with_gains(tmp_path / "s.toml"), only="classes").to_dict()["classes"]
    assert classes["possible"] == {"A": ["good"], "B": ["bad"]}
    (tmp_path / "all.xml").write_text(electre_tri(version).replace("constant", "affine"))
    with pytest.raises(sf.InputError, match="<real> inside <affine> is not supported"):
        import_folder(tmp_path, tmp_path / "t.toml")
