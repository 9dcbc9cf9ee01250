"""How long a whole command takes, beside merely importing a library, and on its first run."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import Row, released, timed
from surefoot.study.files.examples import copy_example

SUREFOOT = Path(sys.executable).with_name("surefoot")
# An installed package has its bytecode, as NumPy and cvxpy do here; a checkout may not yet.
WARM = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
BYTECODE = "import compileall, surefoot; compileall.compile_dir(*surefoot.__path__, quiet=1)"


def seconds(*command):
    """The best of several runs, so caches are warm."""
    return timed(
        lambda: subprocess.run(command, check=True, capture_output=True, env=WARM), repeats=5
    )[0]


def first_run(example, environment):
    """With no kernel compiled, but with the bytecode that an installation has."""
    command = [sys.executable, "-m", "surefoot"]
    with tempfile.TemporaryDirectory() as folder:
        settings = environment | {"NUMBA_CACHE_DIR": f"{folder}/kernels"}
        settings.pop("PYTHONDONTWRITEBYTECODE", None)
        run = partial(subprocess.run, check=True, capture_output=True, cwd=folder, env=settings)
        run([sys.executable, "-c", BYTECODE])
        run([*command, "example", example])
        seconds, done = timed(lambda: run([*command, "run", f"{example}/study.toml", "--json"]))
    return seconds, json.loads(done.stdout)


def rows():
    with released() as before:
        theirs, expected = first_run("cars", before)
    ours, found = first_run("cars", WARM)
    assert found["necessary"] == expected["necessary"]
    yield Row("`surefoot run` on the cars example, first run", "commit 7b68c3c", ours, theirs, 3)
    numpy, cvxpy = (seconds(sys.executable, "-c", f"import {name}") for name in ("numpy", "cvxpy"))
    yield Row("`surefoot --help`", "importing NumPy", seconds(SUREFOOT, "--help"), numpy, 0.5)
    with tempfile.TemporaryDirectory() as folder:
        ours = seconds(SUREFOOT, "run", copy_example("cars", Path(folder)))
    yield Row("`surefoot run` on the cars example, warm", "importing cvxpy", ours, cvxpy, 0.5)
