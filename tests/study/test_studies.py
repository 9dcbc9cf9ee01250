import pytest

import surefoot as sf
from surefoot.study.files.document import Study
from tests.study.vans import FROZEN, vans


def test_format_1_ranking():
    found = sf.run(FROZEN / "ranking.toml", only=["relations"]).to_dict()
    assert (found["format"], found["kind"], found["consistent"]) == (1, "ranking", True)
    # Birch and Cedar dominate Dogwood, and the one statement orders the two.
    assert {name: set(below) for name, below in found["necessary"].items()} == {
        "Alder": {"Alder"},
        "Birch": {"Birch", "Cedar", "Dogwood"},
        "Cedar": {"Cedar", "Dogwood"},
        "Dogwood": {"Dogwood"},
    }


def test_format_1_sorting():
    classes = sf.run(FROZEN / "sorting.toml", only="classes").to_dict()["classes"]
    assert classes["possible"]["Alder"] == ["poor"]
    assert classes["necessary"]["Birch"] == ["good"]


def test_format_1_scenario():
    found = sf.run(FROZEN / "scenario.toml").to_dict()
    assert (found["cost"], found["support"]) == (pytest.approx(400), [2])
    assert found["files"][0]["decimal"] == ","


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("format = 1", "format = 2", "format: .*Upgrade"),
        ("format = 1", 'format = "1"', "format: should be a whole number"),
        ('"ranking"', '"rankng"', "kind: .*Did you mean 'ranking'"),
        ("statements", "statments", "unknown key 'statments'. Did you mean 'statements'"),
        ("header", "haeder", "table: unknown key 'haeder'. Did you mean 'header'"),
        ('["Birch > Cedar"]', '"Birch > Cedar"', "statements: should be a list"),
        ('["Birch > Cedar"]', '["Birch > Cedar", 3]', r"statements\[2\]: should be text"),
        ("Birch > Cedar", "Birch > Ceder", "Ceder.*Cedar"),
        ("vans.csv", "van.csv", "no file 'van.csv'.*Did you mean 'vans.csv'"),
        ("price =", "prize =", "no column 'prize'. Did you mean 'Price'"),
        ('"high"]', '"top"]', r"row 5 \(Birch\), column 'Comfort': 'high' is not listed"),
        ('"weak"', "weak", "not valid TOML.*line 6"),
        ('model = "additive"', 'rule = "examples"', "rule: only a sorting"),
        ("statements", "[members]\nstatements", "below"),
        ("[criteria]", '[members]\nstatements = ["Alder > Birch"]\n[criteria]', "below"),
        ("[criteria]", "[criteria]\nmargin = 0.1", r"margin: .*below \[criteria\]"),
        ("[criteria]", '[criteria]\nPRICE = "max"', "are one column"),
        ("[criteria]", '[criteria]\nprice = "max"', "given twice"),
        ("vans.csv", "C:\\Users\\vans.csv", "The line is `table.*Write /"),
        ('{ levels = ["low", "medium", "high"] }', '"max"', "not a number.*levels"),
    ],
)
def test_an_error_names_the_file_the_place_and_the_fix(tmp_path, old, new, words):
    with pytest.raises(sf.InputError, match=f"study.toml: .*{words}"):
        sf.run(vans(tmp_path, old=old, new=new))


def test_the_hash_follows_keys_and_data_but_not_comments(tmp_path):
    def digest(path):
        return sf.run(path, only=["relations"]).input_hash

    first = digest(vans(tmp_path))
    assert digest(vans(tmp_path, old="# Never", new="# Not")) == first
    assert digest(vans(tmp_path, old='"weak"', new='"strict"')) != first
    path = vans(tmp_path)
    table = tmp_path / "vans.csv"
    table.write_text(table.read_text().replace("31000", "31001"))
    assert digest(path) != first


def test_a_member_sees_the_common_statements_and_their_own(tmp_path):
    path = vans(
        tmp_path, old="[criteria]", new='[members]\nfinance = ["Alder > Birch"]\n[criteria]'
    )
    assert "Cedar" in sf.load(path, "finance").relations().to_dict()["necessary"]["Alder"]
    assert "Cedar" not in sf.load(path).relations().to_dict()["necessary"]["Alder"]


def test_a_confined_study_stays_in_its_folder(tmp_path):
    vans(tmp_path)
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/link.csv").symlink_to(tmp_path / "vans.csv")
    path, text = tmp_path / "inner/study.toml", 'kind = "ranking"'
    assert len(Study(path, text).table("../vans.csv")) == 4
    for name in ("../vans.csv", str(tmp_path / "vans.csv"), "link.csv"):
        with pytest.raises(sf.InputError, match="outside the study's folder"):
            Study(path, text, confined=True).table(name)


@pytest.mark.parametrize("new", ['kind =\xa0"ranking"', 'kind = "ranking\xa0"'])
def test_a_no_break_space_is_named(tmp_path, new):
    with pytest.raises(sf.InputError, match="holds a no-break space"):
        sf.load(vans(tmp_path, old='kind = "ranking"', new=new))
