import pickle

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import surefoot as sf
from surefoot.study.files.document import Study
from surefoot.study.scenario import data, partitions
from surefoot.study.scenario.program import ScenarioStudy

FRAME = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (300, 4)), columns=[*"abcd"])
ENVELOPE = """
minimize = "sum(x)"
uncertain = ["row <= x"]
[variables]
x = { size = 4 }
[data]
row = { from = "a", to = "d" }
"""


@pytest.fixture
def write(tmp_path):
    FRAME.assign(note="text").to_csv(tmp_path / "rows.csv", index=False)

    def written(body, scenarios="rows.csv"):
        (tmp_path / "study.toml").write_text(
            f'kind = "scenario"\nscenarios = "{scenarios}"\n{body}'
        )
        return tmp_path / "study.toml"

    return written


def test_limits_constants_and_plain_columns_against_cvxpy(write, tmp_path):
    (tmp_path / "gain.csv").write_text("3\n2\n1\n")
    body = """
    maximize = "gain @ x - n"
    uncertain = "a * square(x[0]) + pair @ x[1:] <= 4 + n * minimum(d, 1.5) ** 3"
    rho = 0.05
    [variables]
    x = { size = 3, min = [0, -inf, 0.5], max = "2 * cap" }
    n = { min = -1, max = 3 }
    [data]
    pair = ["c", "B"]
    [constants]
    gain = "gain.csv"
    cap = [1, 2, 3]
    """
    found = sf.run(write(body)).to_dict()
    a, b, c, d = FRAME.to_numpy().T
    x, n = (
        cp.Variable(3, bounds=[np.array([0, -np.inf, 0.5]), np.array([2, 4, 6])]),
        cp.Variable(bounds=[-1, 3]),
    )
    excess = a * cp.square(x[0]) + c * x[1] + b * x[2] - 4 - n * np.minimum(d, 1.5) ** 3
    best = cp.Problem(cp.Maximize([3, 2, 1] @ x - n - 0.05 * cp.sum(cp.pos(excess)))).solve(
        cp.CLARABEL
    )
    assert found["objective"] == pytest.approx(best, rel=1e-6)
    assert found["decision"]["x"] == pytest.approx(x.value, abs=1e-3)


def test_columns_fold_into_a_matrix_row_by_row(write):
    body = ENVELOPE.replace("size = 4", "size = [2, 2], integer = true").replace(
        '"d" }', '"d", size = [2, 2] }'
    )
    found = sf.run(write(body.replace("row <=", "multiply([[1, 10], [100, 1]], row) <=")))
    assert (
        found.value("x").tolist()
        == np.ceil(FRAME.max() * [1, 10, 100, 1]).to_numpy().reshape(2, 2).tolist()
    )


@pytest.mark.parametrize(
    ("values", "pick", "candidates"),
    [
        ("[0.05, 0.1]", 0.1, 2),
        ("[0.05, 0.1]", 0.07, 3),
        # The decision that is made for the target itself has the other half of beta.
        ('"auto"', 8.0, 2 * 480),
        ('"auto"', 0.07, 2 * 481),
    ],
)
def test_a_pick_joins_the_sweep_and_pays_for_the_choice(write, values, pick, candidates):
    found = sf.run(write(f"pick = {pick}\ntarget = 0.9\n{ENVELOPE}[sweep]\nrho = {values}"))
    point = found.points[found.chosen]
    alone = sf.run(write(f"rho = {pick}\nbeta = {1e-6 / candidates}\n{ENVELOPE}"))
    assert (point.value, point.decision.cost) == (pick, pytest.approx(alone.cost))
    assert point.decision.risk.upper == pytest.approx(alone.risk.upper, rel=1e-9)


def test_a_pick_has_no_bound_without_its_sweep(write):
    with pytest.raises(sf.InputError, match="chosen from a sweep"):
        sf.run(write(f"pick = 0.1\n{ENVELOPE}"))


def test_a_product_of_unlike_sizes_is_refused_in_words(write):
    with pytest.raises(sf.InputError, match="a vector of 4 and a vector of 3"):
        sf.run(write(ENVELOPE.replace("row <=", "row @ [1, 2, 3] <=")))


def test_sweeps(write):
    fixed = sf.run(write("rho = 0.1\nbeta = 5e-7\n" + ENVELOPE)).to_dict()
    swept = sf.run(write("rho = 0.1\n" + ENVELOPE + "[sweep]\nrho = [0.05, 0.1]")).to_dict()
    assert swept["chosen"] == 1
    assert swept["sweep"][1]["cost"] == pytest.approx(fixed["cost"])
    assert swept["sweep"][1]["risk"]["upper"] == pytest.approx(fixed["risk"]["upper"])
    body = (
        ENVELOPE.replace("row <=", "gain * row <=")
        + "[constants]\ngain = 5\n[sweep]\ngain = [1, 2]"
    )
    costs = [point["cost"] for point in sf.run(write(body)).to_dict()["sweep"]]
    assert costs == pytest.approx(FRAME.max().sum() * np.array([1, 2]))
    assert len(sf.run(write(ENVELOPE + '[sweep]\nrho = "auto"')).to_dict()["sweep"]) > 5


@pytest.mark.parametrize(
    "name", ["groups.parquet", "one.parquet", "named.npy", "grid.npy", "parts"]
)
def test_files_read_in_parts_give_the_same_answer(write, tmp_path, monkeypatch, name):
    expected = sf.run(write("rho = 0.3\n" + ENVELOPE))
    FRAME.to_parquet(tmp_path / "groups.parquet", row_group_size=17)
    FRAME.to_parquet(tmp_path / "one.parquet")
    np.save(tmp_path / "named.npy", FRAME.to_records(index=False))
    np.save(tmp_path / "grid.npy", np.c_[np.zeros(300), FRAME])
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "_metadata.parquet").write_text("not data")
    for number, rows in [(2, FRAME[:100]), (9, FRAME[:0]), (10, FRAME[100:])]:
        rows.to_parquet(tmp_path / "parts" / f"part.{number}.parquet")
    for module in (data, partitions):
        monkeypatch.setattr(module, "PART_ENTRIES", 800)
    body = (
        ENVELOPE.replace('"a"', '"c1"').replace('"d"', '"c4"') if name == "grid.npy" else ENVELOPE
    )
    path = write("rho = 0.3\n" + body, name)
    source = pickle.loads(pickle.dumps(ScenarioStudy(Study.open(path)).data))
    parts = [source.read(part)["row"] for part in range(len(source.sizes))]
    assert len(parts) > 1
    assert np.array_equal(np.concatenate(parts), FRAME)
    assert sf.run(path).support.tolist() == expected.support.tolist()


def test_a_gap_in_a_partition_is_located(write, tmp_path):
    (tmp_path / "parts").mkdir()
    FRAME.to_parquet(tmp_path / "parts" / "0.parquet")
    FRAME.assign(c=FRAME.c.where(FRAME.index != 6)).to_parquet(tmp_path / "parts" / "1.parquet")
    with pytest.raises(sf.InputError, match=r"parts/1.parquet, row 7, column 'c'"):
        sf.run(write(ENVELOPE, "parts"))


def test_a_confined_study_lists_no_folder_outside_its_own(write, tmp_path):
    (tmp_path / "inner").mkdir()
    FRAME.to_parquet(tmp_path / "private.parquet")
    study = Study(
        tmp_path / "inner" / "study.toml", write(ENVELOPE, "..").read_text(), confined=True
    )
    with pytest.raises(sf.InputError, match=r": \.\. is outside"):
        ScenarioStudy(study)


def test_an_unused_variable_draws_a_warning(write):
    body = ENVELOPE.replace("[data]", "spare = {}\n[data]")
    assert "'spare' is in no expression" in sf.run(write(body)).to_dict()["warnings"][0]


def test_a_confidence_given_as_beta_draws_a_warning(write):
    assert "write confidence = 0.95" in sf.run(write("beta = 0.95" + ENVELOPE)).warnings[0]


def test_a_constant_that_is_used_may_share_its_name_with_a_key(write):
    body = ENVELOPE.replace("size = 4", 'size = 4, min = "target"') + "[constants]\ntarget = 3"
    assert sf.run(write(body)).cost == pytest.approx(12)


def test_an_entrywise_matrix_inequality_draws_a_warning(write):
    body = 'minimize = "sum(P)"\nuncertain = ["P >= a * eye(2)"]\n'
    body += "[variables]\nP = { size = [2, 2], symmetric = true }"
    assert "entry by entry" in sf.run(write(body)).to_dict()["warnings"][0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("minimize", "minimise", "Did you mean 'minimize'"),
        ("minimize", "maximize = 'x'\nminimize", "objective once"),
        ('"sum(x)"', '"x"', "minimize: this is a vector of 4"),
        ('"sum(x)"', '"row @ x"', "minimize: row differs"),
        ('"sum(x)"', '"-norm(x)"', "minimize: only a convex"),
        ('"row <= x"', '"row <= x", "nte <= x"', r"uncertain\[2\]: .*Did you mean 'note'"),
        ('"row <= x"', '"note <= x"', "row 2.*column 'note'"),
        ('"row <= x"', '"x >= 1"', "no constraint uses the scenarios"),
        ("[variables]", "certain = ['x >= a']\n[variables]", r"certain\[1\]: a is scenario data"),
        ("[data]", "[constants]\nrho = 0.1\n[data]", r"rho: this line is below \[constants\]"),
        ("[variables]", "rho = -1\n[variables]", "rho must be a positive"),
        ("[variables]", "confidence = 99\n[variables]", "write 0.99"),
        ("size = 4", "size = 0", "variables.x.size"),
        ("size = 4", "size = [100000, 100000]", "variables.x: .* past the limit"),
        ("size = 4", "size = 4, mni = 0", "Did you mean 'min'"),
        ("size = 4", "size = 4, min = 2, max = 1", "variables.x: min is above max"),
        ("size = 4", "size = 4, min = [1, 2]", "variables.x: min: a vector of 2"),
        ("size = 4", "size = 4, symmetric = true", "square"),
        ('to = "d"', 'to = "z"', "data.row: rows.csv has no column 'z'"),
        (', to = "d"', "", "data.row: give a column"),
        ('"a", to = "d"', '"d", to = "a"', "Swap"),
        ("[data]", "[constants]\nx = 1\n[data]", "under both"),
        ("[data]", "[constants]\nk = [[1], [1, 2]]\n[data]", "constants.k: the rows"),
        ("[data]", "[constants]\nk = '0.5'\n[data]", "without quotes"),
        ("[data]", "[constants]\n'unit cost' = 1\n[data]", "letters"),
        ("[data]", "[sweep]\nroh = [1]\n[data]", "sweep: .*Did you mean 'rho'"),
        ("[data]", "[sweep]\n[data]", "sweep: give one key"),
    ],
)
def test_errors_name_the_place_and_the_fix(write, old, new, message):
    with pytest.raises(sf.InputError, match=message):
        sf.run(write(ENVELOPE.replace(old, new)))


def test_a_time_limit_stops_without_a_certificate(write):
    with pytest.raises(sf.UndecidedError, match="time limit"):
        sf.run(write(ENVELOPE + '[sweep]\nrho = "auto"'), time_limit=0)
    assert sf.run(write(ENVELOPE), time_limit=600).complexity == 4
