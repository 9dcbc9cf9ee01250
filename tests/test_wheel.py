"""What users install holds everything, and runs away from this checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def files(folder):
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in paths if path.is_file()}


def test_a_wheel_is_whole_and_runs_both_examples(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert files(site / "surefoot") == files(ROOT / "src/surefoot")
    demo = (ROOT / "scripts/demo.py").read_text()
    done = subprocess.run(
        [sys.executable, "-c", f"import surefoot; print(surefoot.__file__)\n{demo}"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(str(site))
    assert "compatible models" in done.stdout
    assert "chance of violation" in done.stdout.lower()
