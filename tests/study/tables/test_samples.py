"""Small tables that others laid out, each with the result that its `expected.txt` describes."""

import json
import shutil

import pytest

from surefoot.cli import main
from tests.shared import shared

BIDS = "--min Price --max Quality,Warranty"
FOUR = {"Ash", "Elm", "Fir", "Oak"}


@pytest.fixture
def sample(tmp_path, capsys, monkeypatch):
    """Runs a sample's own study, or with `options` the one that `init` writes."""

    def run(name, options=None, edits=(), status=0):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        shutil.copytree(shared(f"tables/{name}"), folder, copy_function=shutil.copyfile)
        folder.chmod(0o755)
        monkeypatch.chdir(folder)
        if options is not None:
            (folder / "study.toml").unlink()
            words = [word.replace("+", " ") for word in options.split()]
            assert main(["init", "table.csv", "study.toml", *words]) == 0
        for old, new in edits:
            (folder / "study.toml").write_text(
                (folder / "study.toml").read_text().replace(old, new)
            )
        capsys.readouterr()
        assert main(["run", "study.toml", "--json", "--only", "relations"]) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if status != 2 else printed.err

    return run


def winners(found):
    return {
        name for name, below in found["necessary"].items() if len(below) == len(found["necessary"])
    }


@pytest.mark.parametrize(
    ("name", "options", "aside"),
    [
        ("criteria-in-rows", BIDS, ""),
        ("footnote", BIDS, "row 7"),
        ("min-max-row", "", "row 2 holds directions"),
        ("units-row", BIDS, "row 2 holds units"),
        ("weights-above-header", BIDS, "row 1 (Weight) holds weights"),
        ("weights-row-other-name", BIDS, "row 2 (Criteria weights) holds weights"),
        ("weights-row-percent", BIDS, "row 2 (Weight) holds weights"),
        ("weights-not-adding-to-1", None, ""),
    ],
)
def test_four_bids(sample, name, options, aside):
    found = sample(name, options)
    assert set(found["necessary"]) == FOUR
    assert aside in " ".join(found["warnings"])


@pytest.mark.parametrize(
    ("name", "options", "count", "best"),
    [
        (
            "direction-guess",
            "--max price_score --min World+rank,days_late,Cena,Precio,Coût",
            3,
            {"Ash"},
        ),
        ("direction-row", "", 3, set()),
        ("names-not-first", None, 3, set()),
        ("no-name-column", BIDS, 4, set()),
        ("tied-rank-first", "--max Teaching,Research", 4, {"Ash"}),
    ],
)
def test_winners(sample, name, options, count, best):
    found = sample(name, options)
    assert (len(found["necessary"]), winners(found)) == (count, best)
    assert name != "direction-row" or "Elm" in found["necessary"]["Ash"]


def test_columns_with_units(sample):
    options = "--min Price,Lead+time,Boot,Noise --max Battery,Stars"
    assert winners(sample("init-drops-columns", options, [("# missing", "missing")])) == set()


@pytest.mark.parametrize(
    ("name", "edits", "count", "ceiling"),
    [
        ("date-as-scenario-data", (), 4, [0.021, 0.005]),
        ("gaps-one-at-a-time", [("# missing", "missing")], 5, [470]),
        ("stacked-blocks", (), 3, [1.5, 0.8]),
        ("three-header-rows", (), 3, [10.7, 21.0]),
    ],
)
def test_ceilings(sample, name, edits, count, ceiling):
    found = sample(name, "--kind scenario", edits)
    assert (found["scenarios"], found["decision"]["ceiling"]) == (count, pytest.approx(ceiling))


def test_a_code_for_missing_data(sample):
    keys = '{ file = "table.csv", missing_codes = [-99.99] }\nmissing = "drop"'
    found = sample("missing-value-code", edits=[('"table.csv"', keys)])
    assert found["decision"]["loss"][1] == pytest.approx(3.5)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("criteria-in-rows", None, "criteria seem to be in rows"),
        (
            "direction-guess",
            "",
            "for 'World rank', 'price_score', 'days_late', 'Cena', 'Precio', 'Co",
        ),
        ("direction-row", None, "row 5 says"),
        ("gaps-one-at-a-time", None, "3 gaps, in 3 rows: 3, 5 and 8"),
        ("missing-value-code", None, "-99.99 stands in 2 cells of 'Mills'"),
        ("toml-no-break-space", None, "Line 1 holds a no-break space"),
    ],
)
def test_refusals(sample, name, options, words):
    assert words in sample(name, options, status=2)


def test_a_conflict_is_named(sample):
    conflict = sample("certain-conflict-unnamed", status=3)["conflict"]
    assert "`x <= 100`, `y <= 5` and `x + y >= 200`" in conflict


def test_hopeless_bids_change_no_share(capsys):
    shares = []
    for study in ("three", "twelve"):
        path = shared(f"tables/hopeless-bids/{study}.toml")
        assert main(["run", str(path), "--json", "--only", "credibility"]) == 0
        shares.append(json.loads(capsys.readouterr().out)["credibility"]["A"]["B"])
    assert shares[0] == pytest.approx(shares[1], abs=0.02)
    assert max(shares) < 0.2


def test_an_unknown_threshold_is_named(tmp_path, capsys):
    assert (
        main(["xmcda", "import", str(shared("tables/xmcda-sigma/in")), str(tmp_path / "s.toml")])
        == 0
    )
    assert "'sigma'" in capsys.readouterr().err
    assert "indifference = 1.0, preference = 4.0" in (tmp_path / "s.toml").read_text()
