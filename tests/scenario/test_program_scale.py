"""Scenarios in parts, on threads and on a cluster of two worker processes."""

import os
from dataclasses import dataclass
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest

import surefoot as sf
from surefoot.scenario.program import ScenarioProgram

w, t, r = cp.Variable(4, nonneg=True, name="w"), cp.Variable(name="t"), cp.Parameter(4, name="r")
PROGRAM = ScenarioProgram(cp.Minimize(t), [-r @ w <= t], [cp.sum(w) == 1])
SIZES = (9_000, 0, 4_000, 1, 12_000)


def drawn_source(sizes=SIZES, fuse=None):
    """Made inside a function, so that workers get the class itself and need not import it."""

    @dataclass(frozen=True)
    class Drawn:
        """Each process that reads part 2 takes a file from the folder `fuse`; the second dies."""

        sizes: tuple
        fuse: Path | None
        names = ("r",)

        def read(self, part):
            if self.fuse and part == 2:
                for name in ("first", "second"):
                    if (self.fuse / name).exists():
                        (self.fuse / name).unlink()
                        if name == "second":
                            os._exit(1)
                        break
            return {"r": np.random.default_rng(part).normal(size=(self.sizes[part], 4))}

    return Drawn(sizes, fuse)


@pytest.mark.parametrize("shortfall", [None, 0.957])
def test_parts_give_what_one_array_gives_on_any_number_of_threads(shortfall):
    source = drawn_source()
    whole = np.vstack([source.read(part)["r"] for part in range(len(SIZES))])
    expected = PROGRAM.solve({r: whole}, shortfall=shortfall)
    found = []
    for jobs in (1, 3):
        with sf.working(jobs=jobs):
            found.append(PROGRAM.solve(source, shortfall=shortfall))
    assert found[0].to_dict() == found[1].to_dict()
    assert list(found[0].support) == list(expected.support)
    assert found[0].objective == pytest.approx(expected.objective, abs=1e-12)
    assert found[0].validate(source).violated == expected.violated


def test_sorted_rows_give_the_same_decision():
    rows = np.random.default_rng(0).normal(size=(30_000, 4))
    order = np.argsort(rows.sum(axis=1))
    one, other = (PROGRAM.solve({r: each}, shortfall=0.957) for each in (rows, rows[order]))
    assert list(one.support) == sorted(order[other.support])


def test_a_part_of_the_wrong_length_is_refused():
    class Short:
        sizes = (5,)

        def read(self, part):
            return {"r": np.ones((4, 4))}

    with pytest.raises(sf.InputError, match="has 4 scenarios, not 5"):
        PROGRAM.solve(Short())


def test_a_cluster_gives_the_local_result_at_a_stated_risk(client):
    expected = PROGRAM.solve(drawn_source(), risk=0.1)
    with sf.working(client=client):
        assert PROGRAM.solve(drawn_source(), risk=0.1).to_dict() == expected.to_dict()


def test_a_cluster_gives_the_local_result(client):
    levels = list(np.linspace(0.8, 0.99, 12))
    local = PROGRAM.solve(drawn_source()), PROGRAM.sweep(drawn_source(), shortfall=levels)
    with sf.working(client=client):
        assert PROGRAM.solve(drawn_source()).to_dict() == local[0].to_dict()
        assert PROGRAM.sweep(drawn_source(), shortfall=levels).to_dict() == local[1].to_dict()
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 12


@pytest.mark.parametrize("swept", [False, True])
def test_a_worker_dying_midway_changes_nothing(client, tmp_path, swept):
    def work(source):
        solve = PROGRAM.sweep if swept else PROGRAM.solve
        return solve(source, shortfall=[0.9, 0.95] if swept else 0.95).to_dict()

    for name in ("first", "second"):
        (tmp_path / name).touch()
    with sf.working(client=client):
        found = work(drawn_source(fuse=tmp_path))
    assert not list(tmp_path.iterdir())
    assert found == work(drawn_source())


@pytest.mark.parametrize("built_there", [False, True])
def test_a_simulation_on_workers_whose_ids_start_again(client, built_there):
    """Low ids are those that a fresh worker would hand out next."""
    s, x, t = (cp.Variable(name=name, var_id=at) for at, name in enumerate("sxt", 1))
    d = cp.Parameter(2, name="d", id=4)

    def build():
        rules = [d[0] * x + d[1] + cp.abs(x - 3) <= t], [x >= 1, x <= 2, s >= 5]
        return ScenarioProgram(cp.Minimize(t + cp.abs(s)), *rules)

    def simulated():
        design = (lambda data: build().solve(data)) if built_there else build()
        draw = lambda rng, count: {"d": rng.normal(size=(count, 2))}  # noqa: E731
        return sf.simulate(design, draw, scenarios=60, repeats=3, fresh=1_000)

    local = simulated()
    client.run(lambda: setattr(cp.lin_ops.lin_utils.ID_COUNTER, "count", 1))
    with sf.working(client=client):
        assert simulated().to_dict() == local.to_dict()
    assert local.risk.min() > 0


def test_recourse_and_a_trend_are_checked_on_a_cluster(client):
    y, c = cp.Variable(name="y"), cp.Variable(2, name="c")
    line = c[0] * (r[0] + 1e6) + c[1]
    for program in (
        ScenarioProgram(cp.Minimize(t), [y <= t], [r <= y], [y]),
        ScenarioProgram(cp.Minimize(t), [cp.square(r[1] - line) <= t]),
    ):
        local = program.solve(source := drawn_source((700, 600)))
        with sf.working(client=client):
            found = program.solve(source)
            assert (found.to_dict(), found.validate(source).violated) == (local.to_dict(), 0)
