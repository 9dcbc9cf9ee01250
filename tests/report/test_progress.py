"""Long work says what it is doing, and only where someone is looking."""

import io
import sys
import time
from collections import Counter

import cvxpy as cp
import numpy as np
import pytest

import surefoot as sf
from surefoot.core.work import progress, stage, step
from surefoot.report import progress as showing
from surefoot.report.progress import Tasks

RETURNS = np.random.default_rng(0).normal(0.05, 0.1, (600, 5))


class Tally(Tasks):
    """How far each label was advanced in all."""

    def __init__(self):
        super().__init__()
        self.done = Counter()

    def finish(self, task):
        self.done[self._tasks[task].label] += self._tasks[task].done
        super().finish(task)


def tallied(work):
    with sf.working(watcher=(tally := Tally())):
        work()
    assert tally.shown() == [("Working", None)]
    return tally.done


def portfolio(integer=False):
    w, t, r = cp.Variable(5, integer=integer), cp.Variable(), cp.Parameter(5)
    program = sf.ScenarioProgram(cp.Minimize(t), [-r @ w <= t], [cp.sum(w) == 7, w >= 0])
    return program, {r: RETURNS}


def test_an_integer_solve_counts_its_rounds_and_its_support_search():
    program, data = portfolio(integer=True)
    done = tallied(lambda: program.solve(data))
    assert done["Solving the program"] > done["Finding the support set"] > 0
    assert done["Adding violated scenarios"] > 1 and "Searching whole numbers" in done


def test_a_stated_risk_and_a_sweep():
    program, data = portfolio()
    assert tallied(lambda: program.solve(data, risk=0.2))["Designing and testing decisions"] > 0
    assert tallied(lambda: program.sweep(data, rho=[0.1, 1, 10]))["Sweeping"] == 3


def test_a_preference_run_names_its_parts():
    table = {"x": {"A": 1, "B": 2, "C": 3}, "y": {"A": 3, "B": 2, "C": 1}}
    problem = sf.Ranking(table, criteria={"x": "max", "y": "max"}, statements=["A > B"])
    done = tallied(lambda: problem.analyse(only=["relations", "ranks"]))
    assert {"Part 1 of 2: relations", "Part 2 of 2: ranks"} <= set(done)


def test_brief_and_repeated_tasks_are_left_out(monkeypatch):
    with sf.working(watcher=(tasks := Tasks())), progress("Outer", 4) as advance, stage("Inner"):
        advance(1), step(), step()
        monkeypatch.setattr(showing, "PATIENCE", 1e6)
        assert tasks.summary() == ("Outer (25%)", 0.25)
        with stage("Inner"):
            monkeypatch.setattr(showing, "PATIENCE", -1)
            assert tasks.summary() == ("Outer (25%) > Inner, step 2", 0.25)


@pytest.mark.parametrize("terminal", [True, False])
def test_python_writes_one_line_and_only_to_a_terminal(terminal, monkeypatch, capsys):
    class Stream(io.StringIO):
        def isatty(self):
            return terminal

    monkeypatch.setattr(sys, "stderr", stream := Stream())
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(showing, "PATIENCE", 0.01)
    with sf.showing_progress(), progress("Waiting"):
        deadline = time.monotonic() + (30 if terminal else 0.1)
        while "Waiting" not in stream.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
    written = stream.getvalue()
    assert ("Waiting" in written and written.endswith(" \r")) if terminal else not written
    assert "\n" not in written and not capsys.readouterr().out
