"""Other tools' and papers' results, through Python and through the command line."""

import json
import subprocess
import sys

import pytest

from tests.shared import SHARED, assert_matches, check_case, shared

CASES = sorted(study.parent.name for study in SHARED.glob("cases/*/study.toml"))


# Where the folder is absent, one named case is left to say so.
@pytest.mark.parametrize("name", CASES or ["webometrics-20"])
def test_case(name):
    check_case(name)


@pytest.mark.parametrize("name", ["webometrics-20", "stocks-cvar"])
def test_case_on_the_command_line(name):
    folder = shared(f"cases/{name}")
    case = json.loads((folder / "expected.json").read_text())
    only = ["--only", ",".join(case["only"])] if case["only"] else []
    command = [sys.executable, "-m", "surefoot", "run", folder / "study.toml", "--json", *only]
    done = subprocess.run(command, capture_output=True, check=True)
    assert_matches(json.loads(done.stdout), case["expected"], case.get("tolerance", 0))
