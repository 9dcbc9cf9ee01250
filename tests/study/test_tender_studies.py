"""Ranges, gaps, requirements and trees in study files."""

import pytest

import surefoot as sf
from surefoot.study.xmcda.exporting import export_study

BIDS = """Bid;Price;Lead time;Comfort;Certified;Defects;Ready;Country
Ash;€1.200,50;2 weeks;low;yes;2%;2026-03-01;Spain
Elm;€950-1.100,00;10 days;medium..high;Y;1-4%;2026-05-20;Italy
Fir;€1.400,00;5..20 days;high;no;5%;2026-01-15;Spain
Oak;n/a;3 weeks;;yes;0,5%;2026-02-01;
"""
CRITERIA = """[criteria]
Price = "min"
"Lead time" = "min"
Comfort = { levels = ["low", "medium", "high"] }
"""


@pytest.fixture
def study(tmp_path):
    def write(keys="", below="", table=BIDS):
        (tmp_path / "bids.csv").write_text(table, "utf-8")
        text = f'format = 1\nkind = "ranking"\ntable = "bids.csv"\n{keys}\n{CRITERIA}{below}'
        (tmp_path / "study.toml").write_text(text, "utf-8")
        return tmp_path / "study.toml"

    return write


def test_a_study_equals_its_python_twin(study):
    said, tree = ["weight(terms) = 60%", "Fir > Elm on terms"], {"terms": ["Price", "Lead time"]}
    path = study(f'missing = "unknown"\nstatements = {said}', f"[tree]\nterms = {tree['terms']}")
    columns = {
        "Price": [1200.5, (950, 1100), 1400, None],
        "Lead time": [14, 10, (5, 20), 21],
        "Comfort": ["low", "medium..high", "high", None],
    }
    table = {
        c: dict(zip(["Ash", "Elm", "Fir", "Oak"], own, strict=True)) for c, own in columns.items()
    }
    criteria = {
        "Price": "min",
        "Lead time": "min",
        "Comfort": {"levels": ["low", "medium", "high"]},
    }
    twin = sf.Ranking(table, criteria, said, tree=tree, missing="unknown")
    found, expected = (each.to_dict() for each in (sf.run(path, "ranks"), twin.analyse(["ranks"])))
    assert set(found["nodes"]["terms"]) >= {"ranks"} and "necessary" not in found["nodes"]["terms"]
    assert all(found[key] == expected[key] for key in ("ranks", "nodes", "gaps"))


def test_one_message_places_every_gap(study):
    with pytest.raises(sf.InputError, match=r"2 gaps.*row 5 \(Oak\), column 'Comfort'.*'Price'"):
        sf.run(study())


@pytest.mark.parametrize(
    ("rule", "excluded", "straddling"),
    [
        ("price <= 1000", "Ash Fir", "Elm Oak"),
        ("Price < €1.300,00", "Fir", "Oak"),
        ("lead time <= 2 weeks", "Oak", "Fir"),
        ("Lead time in 240 hours..14 days", "Oak", "Fir"),
        ("comfort > low", "Ash", "Oak"),
        ("certified = yes", "Fir", ""),
        ("defects <= 2%", "Fir", "Elm"),
        ("ready < 2026-03-01", "Ash Elm", ""),
        ("country != spain", "Ash Fir", "Oak"),
    ],
)
def test_a_limit_is_read_as_its_column_is(study, rule, excluded, straddling):
    found = sf.load(study(f'missing = "unknown"\nrequire = ["{rule}"]')).screening()
    assert [*found.excluded] == excluded.split() and [*found.straddling] == straddling.split()


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("defects <= 3", "such as 2%"),
        ("ready < 2026", "such as 2026-03-01"),
        ("price < 50%", "no % sign"),
        ("lead time < 3 kg", "same unit"),
        ("price < $1300", "same unit"),
        ("colour = red", "no column 'colour'"),
    ],
)
def test_a_limit_in_another_unit_is_refused(study, rule, message):
    with pytest.raises(sf.InputError, match=message):
        sf.load(study(f'missing = "unknown"\nrequire = ["{rule}"]'))


@pytest.mark.parametrize("total", ["Total;30;;", "Total;30;11;", "Sum;30;14..16;"])
def test_a_total_under_gaps_and_ranges_is_no_alternative(study, total):
    rows = "Bid;Price;Lead time;Comfort\nAsh;10;5;low\nElm;;3..5;high\nFir;20;6;low\n"
    with pytest.raises(sf.InputError, match="sums up the other rows"):
        sf.load(study('missing = "unknown"', table=f"{rows}{total}\n"))


def test_a_key_below_the_tree_is_named(study):
    with pytest.raises(sf.InputError, match=r"require: this line is below \[tree\]"):
        sf.load(study(below='[tree]\nterms = ["Price"]\nrequire = ["Price < 3"]'))


@pytest.mark.parametrize(
    ("keys", "below", "named"),
    [
        ("", '[tree]\nterms = ["Price"]', "carry tree"),
        ('require = ["certified = yes"]', "", "carry require"),
        ("", "", "carry ranges or gaps: Alternative 'Elm', column 'Price'"),
    ],
)
def test_xmcda_refuses_what_it_cannot_carry(study, tmp_path, keys, below, named):
    with pytest.raises(sf.InputError, match=named):
        export_study(study(f'missing = "worst"\n{keys}', below), tmp_path / "out")
    assert not (tmp_path / "out").exists()
