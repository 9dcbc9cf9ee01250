"""Held-out rows from parts, files and a cluster: the decision of one array, in bounded memory."""

import tracemalloc
from dataclasses import dataclass

import cvxpy as cp
import numpy as np
import pytest

import surefoot as sf
from surefoot.scenario.stated import estimates

d, x = cp.Parameter(3, name="d"), cp.Variable(3, name="x")
run = cp.Variable(3, nonneg=True, name="run")
w, t = cp.Variable(3, nonneg=True, name="w"), cp.Variable(name="t")
crates = cp.Variable(3, integer=True, name="crates")
STOCK = cp.Minimize(cp.sum(x))
CASES = {
    "joint": (sf.ScenarioProgram(STOCK, [d <= x]), {"risk": 0.1}),
    "priced": (sf.ScenarioProgram(cp.Minimize(sf.expected(d @ x)), [d <= x]), {"rho": 1e-2}),
    "groups": (
        sf.ScenarioProgram(STOCK, {"first": [d[0] <= x[0]], "rest": [d[1:] <= x[1:]]}),
        {"risk": {"first": 0.05, "rest": 0.2}},
    ),
    "whole": (sf.ScenarioProgram(cp.Minimize(cp.sum(crates)), [d <= crates / 4]), {"risk": 0.1}),
    "recourse": (
        sf.ScenarioProgram(
            cp.Minimize(cp.sum(x) + sf.expected(run @ np.array([1, 2, 3]))),
            [cp.sum(d) <= cp.sum(run)],
            [run <= x],
            recourse=[run],
        ),
        {"risk": 0.1},
    ),
    "shortfall": (
        sf.ScenarioProgram(cp.Minimize(sf.shortfall(d @ w, 0.9)), [], [cp.sum(w) == 1]),
        {},
    ),
    "limit": (
        sf.ScenarioProgram(cp.Maximize(cp.sum(w)), [d @ w <= 9], [sf.expected(d @ w) <= 4]),
        {"risk": 0.1},
    ),
}
SLOW = ("whole", "limit")


def drawn(sizes):
    """Made inside a function, so that workers get the class itself and need not import it."""

    @dataclass(frozen=True)
    class Drawn:
        sizes: tuple

        def read(self, part):
            return {"d": np.random.default_rng(part).gamma(9, 0.25, (self.sizes[part], 3))}

    return Drawn(sizes)


SOURCE = drawn((2500, 0, 1, 1500, 2000))
ROWS = np.vstack([SOURCE.read(part)["d"] for part in range(len(SOURCE.sizes))])


def assert_same(found, expected):
    assert (found.violated, found.risk.upper) == (expected.violated, expected.risk.upper)
    for name in ("cost", "cost_error", "penalty"):
        assert getattr(found, name) == pytest.approx(getattr(expected, name), rel=1e-9)


@pytest.mark.parametrize("clustered", [False, pytest.param(True, marks=pytest.mark.long)])
@pytest.mark.parametrize(
    "case", [pytest.param(c, marks=[pytest.mark.long] * (c in SLOW)) for c in CASES]
)
def test_parts_with_little_memory(case, clustered, request, monkeypatch):
    program, options = CASES[case]
    client = request.getfixturevalue("client") if clustered else None
    roomy = program.solve({d: ROWS}, **options)
    monkeypatch.setattr(estimates, "MOST_ENTRIES", 600)
    expected = program.solve({d: ROWS}, **options)
    with sf.working(client=client):
        found = program.solve(SOURCE, **options)
    assert_same(found, expected)
    assert found.violated == found.violates({d: ROWS}).sum()
    # Only a shortfall's threshold differs, which now comes from a tenth of the rows.
    slack = 0.2 * roomy.cost_error * (case == "shortfall")
    assert found.cost == pytest.approx(roomy.cost, rel=1e-6, abs=slack)
    assert found.penalty == pytest.approx(roomy.penalty, rel=1e-4)


def test_means_in_parts_are_those_of_all_the_held_out_rows(monkeypatch):
    monkeypatch.setattr(estimates, "MOST_ENTRIES", 600)
    program = sf.ScenarioProgram(cp.Minimize(sf.expected(d @ w)), [], [w == [1, 2, 3]])
    decision = program.solve(SOURCE)
    costs = np.delete(ROWS, decision.designed, axis=0) @ [1, 2, 3]
    assert decision.cost == pytest.approx(costs.mean())
    assert decision.cost_error == pytest.approx(costs.std(ddof=1) / len(costs) ** 0.5)


@pytest.mark.long
def test_memory_holds_no_failing_rows(monkeypatch):
    monkeypatch.setattr(estimates, "MOST_ENTRIES", 50_000)
    wide = cp.Parameter(50, name="wide")
    program = sf.ScenarioProgram(cp.Minimize(t), [cp.sum(wide) <= t])

    @dataclass
    class Wide:
        sizes: list

        def read(self, part):
            return {"wide": np.random.default_rng(part).random((self.sizes[part], 50))}

    peaks, growth = [], 60_000 * 50 * 8
    for parts in (6, 12):
        tracemalloc.start()
        with sf.working(jobs=1):
            program.solve(Wide([10_000] * parts), risk=0.5)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < growth / 3


@pytest.mark.long
@pytest.mark.parametrize("suffix", ["npy", "parquet"])
def test_a_study_on_a_folder_and_a_cluster(suffix, client, tmp_path):
    (tmp_path / "days").mkdir()
    for part, rows in enumerate(np.array_split(ROWS, 3)):
        path = tmp_path / "days" / f"part-{part}.{suffix}"
        if suffix == "npy":
            np.save(path, rows)
        else:
            columns = {f"c{at}": column for at, column in enumerate(rows.T.copy())}
            table = pytest.importorskip("pyarrow").table(columns)
            pytest.importorskip("pyarrow.parquet").write_table(table, path)
    (tmp_path / "study.toml").write_text(
        'format = 1\nkind = "scenario"\nscenarios = "days"\ncheck = "days"\nrisk = 0.1\n'
        'minimize = "sum(x)"\nuncertain = ["d <= x"]\n[variables]\nx = { size = 3 }\n'
        '[data]\nd = { from = "c0", to = "c2" }\n'
    )
    found = sf.run(tmp_path / "study.toml", client=client).findings
    assert found.cost == pytest.approx(CASES["joint"][0].solve({d: ROWS}, risk=0.1).cost, rel=1e-9)
    assert found.check.violated == found.violated
