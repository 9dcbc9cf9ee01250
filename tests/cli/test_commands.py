import json
import signal
import subprocess
import sys
import tomllib

import pytest

import surefoot as sf
from surefoot.cli import studies
from tests.study.vans import vans


def test_json_is_what_python_gives(surefoot, tmp_path):
    path = vans(tmp_path)
    printed = json.loads(surefoot("run", path, "--json", "--seed", 4, "--jobs", 1).out)
    assert printed == sf.run(path, seed=4, jobs=2).to_dict()
    assert {"format", "kind", "warnings", "version", "seed", "input_hash"} < set(printed)


def test_a_contradiction_is_printed_with_status_3(surefoot, tmp_path):
    path = vans(tmp_path, old='"]\nasked = ["Birch > Cedar"]', new='", "Cedar > Birch"]')
    assert "Cedar > Birch" in surefoot("run", path, status=3).out
    assert "Cedar > Birch" in surefoot("why", path, "Alder", "Birch", status=3).out
    conflicts = json.loads(surefoot("run", path, "--json", status=3).out)["conflicts"]
    assert [set(each) for each in conflicts] == [{"Birch > Cedar", "Cedar > Birch"}]


def test_an_answer_that_clashes_is_set_aside(surefoot, tmp_path):
    path = vans(tmp_path, old='"]\nasked', new='", "Cedar > Birch"]\nasked')
    done = surefoot("run", path, "--json")
    assert json.loads(done.out)["set_aside"] == ["Birch > Cedar"] and "Birch > Cedar" in done.err


def test_ask_and_run_give_one_figure(surefoot, tmp_path):
    path = vans(tmp_path)
    chance = json.loads(surefoot("run", path, "--json").out)["recommendation"]["chance"]
    words = f"{int(100 * chance)}%"
    assert f"] {words} sure" in surefoot("ask", path, typed="q\n").out
    assert f"best is {words}" in " ".join(surefoot("run", path).out.split())


def test_infeasible_is_3_and_unbounded_is_2(surefoot, tmp_path):
    path = vans(tmp_path, "scenario", "min = 0", "max = 5")
    assert json.loads(surefoot("run", path, "--json", status=3).out)["consistent"] is False
    assert (
        "reach" in surefoot("run", vans(tmp_path, "scenario", "minimize", "maximize"), status=2).err
    )


@pytest.mark.parametrize(
    "words",
    [
        "run nowhere.toml",
        "run .",
        "run vans.csv",
        "run study.toml --only relatons",
        "run study.toml --report r.pdf",
        "run study.toml --report nowhere/r.html",
        "run study.toml --seed x",
        "why study.toml Alder Oak",
        "ask study.toml --goal riches",
        "bound --scenarios 10 --complexity 11",
        "plan --risk 2 --variables 3",
        "example nothing",
        "init nowhere.csv",
        "init vans.csv study.toml",
        "serve nowhere.toml",
        "xmcda import nowhere new.toml",
    ],
)
def test_bad_input_has_status_2_and_changes_nothing(surefoot, tmp_path, words):
    vans(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert surefoot(*words.split(), status=2).err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("error", [sf.SolverError("It failed."), ZeroDivisionError("It failed.")])
def test_a_failure_has_status_1(surefoot, tmp_path, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(studies, "run_study", fail)
    assert "It failed." in surefoot("run", vans(tmp_path), status=1).err


def test_bound_and_plan(surefoot):
    printed = surefoot("bound", "--scenarios", 1000, "--complexity", 50, "--json").out
    assert json.loads(printed)["upper"] == sf.risk_bounds(complexity=50, scenarios=1000).upper
    printed = surefoot("plan", "--risk", 0.05, "--variables", 10, "--beta", 1e-5, "--json").out
    assert json.loads(printed)["scenarios"] == 581


@pytest.mark.parametrize(
    "words", ["bound --scenarios 99 --complexity", "plan --risk .1 --variables"]
)
def test_bound_and_plan_are_stamped(surefoot, words):
    one, again, other = (json.loads(surefoot(*words.split(), k, "--json").out) for k in (2, 2, 3))
    assert {"format", "kind", "warnings", "version", "seed"} < set(one)
    assert one["input_hash"] == again["input_hash"] != other["input_hash"]


def test_init_looks_past_row_numbers(surefoot, tmp_path):
    (tmp_path / "t.csv").write_text("No.,name,price\n1,A,5\n2,B,7\n")
    surefoot("init", "t.csv", "--min", "price")
    assert list(tomllib.loads((tmp_path / "t.toml").read_text())["criteria"]) == ["price"]
    assert list(sf.load(tmp_path / "t.toml").names) == ["A", "B"]


def test_why_names_the_statement(surefoot, tmp_path):
    assert "Birch > Cedar" in surefoot("why", vans(tmp_path), "Birch", "Cedar").out


def test_an_example_never_overwrites(surefoot, tmp_path):
    name = surefoot("example").out.split()[0]
    surefoot("example", name, "here")
    (tmp_path / "here/CREDIT.txt").write_text("mine")
    surefoot("example", name, "here", status=2)
    assert (tmp_path / "here/CREDIT.txt").read_text() == "mine"


@pytest.mark.parametrize("kind", ["ranking", "sorting", "scenario"])
def test_what_init_writes_runs(surefoot, tmp_path, kind):
    vans(tmp_path)
    ways = [] if kind == "scenario" else ["--min", "price", "--max", "range"]
    assert "semicolons" in surefoot("init", "vans.csv", "--kind", kind, *ways).out
    if kind != "scenario":
        assert "words of 'Comfort', 'Verdict'" in surefoot("run", "vans.toml", status=2).err
        lines = (tmp_path / "vans.toml").read_text().splitlines()
        (tmp_path / "vans.toml").write_text("\n".join(x for x in lines if "levels" not in x))
    assert json.loads(surefoot("run", "vans.toml", "--json").out)["kind"] == kind
    study = tomllib.loads((tmp_path / "vans.toml").read_text())
    assert kind == "scenario" or study["criteria"] == {"Price": "min", "Range": "max"}


def test_ask_saves_skips_and_undoes(surefoot, tmp_path):
    path = vans(tmp_path, old='["Birch > Cedar"]\nasked = ["Birch > Cedar"]', new="[]  # none yet")
    original = path.read_text()
    printed = surefoot("ask", path, "--goal", "order", typed="what\ns\n1\n").out
    study = tomllib.loads(path.read_text())
    assert study["statements"] == study["asked"] == [printed.split("Saved: ")[1].split("\n")[0]]
    assert "% settled" in printed
    assert "# none yet" in path.read_text()
    surefoot("ask", path, "--goal", "order", typed="u\nu\nq\n")
    assert tomllib.loads(path.read_text()) == tomllib.loads(original)
    surefoot("ask", path, typed="=\n")
    assert " = " in tomllib.loads(path.read_text())["statements"][0]


def loaded_by(*words):
    code = "import sys; from surefoot.cli import main; main(); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    return set(done.stderr.split())


def test_heavy_libraries_load_only_when_needed(tmp_path):
    assert {"typer", "numpy", "pandas", "pydantic", "rich"} & loaded_by("--help") == {"typer"}
    heavy = {"highspy", "cvxpy", "scipy.stats", "matplotlib", "pandas"}
    assert heavy & loaded_by("run", vans(tmp_path)) == {"highspy"}


def test_ctrl_c_stops_work_that_never_looks_up(tmp_path):
    code = (
        "import signal, time; from surefoot.cli import main, studies\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "studies.run_study = lambda *_: (print('busy', flush=True), time.sleep(600))\n"
        "main()"
    )
    command = [sys.executable, "-c", code, "run", vans(tmp_path), "--report", tmp_path / "r.html"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].strip() == b"Stopped."
    assert process.returncode == 130
    assert {path.name for path in tmp_path.iterdir()} == {"study.toml", "vans.csv"}
