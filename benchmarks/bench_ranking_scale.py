"""A default run of thousands of alternatives by the command line, with all its JSON."""

import tempfile
from pathlib import Path

import tomlkit

from benchmarks.harness import Row, in_fresh_process
from benchmarks.preferences import study

RUN = """
import contextlib, os
from surefoot.cli import main
with open(os.devnull, "w") as sink, contextlib.redirect_stdout(sink):
    assert not main(["run", path, "--json"])
"""


def run(count):
    given = study(count, 6, 60, levels=10, seed=11)
    with tempfile.TemporaryDirectory() as folder:
        given["table"].rename_axis("name").to_csv(Path(folder, "table.csv"))
        keys = {"format": 1, "kind": "ranking", **given, "table": "table.csv"}
        (path := Path(folder, "study.toml")).write_text(tomlkit.dumps(keys))
        return in_fresh_process("", RUN, path)


def rows():
    (shorter, _), (seconds, peak) = run(500), run(5_000)
    work = "Default run with JSON, 5,000 x 6 with 10 levels, 60 statements"
    yield Row(work, "100 runs of 500 alternatives (as many pairs)", seconds, 100 * shorter, 1)
    yield Row(f"{work}: peak memory", "the allowance", peak, 2000, 1, "MB")
