"""Run one ranking and one scenario example, as a user would from an empty folder."""

import contextlib
import tempfile

from surefoot.cli import main

with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    for name in ("cars", "penguins"):
        for command in (f"example {name}", f"run {name}/study.toml"):
            print(f"\n$ surefoot {command}", flush=True)
            if status := main(command.split()):
                raise SystemExit(status)
print("\nNext, try the web page: .venv/bin/surefoot serve")
