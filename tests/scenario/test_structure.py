"""Two rules of the code that the import layers cannot state."""

import ast
import re
import tokenize
from pathlib import Path

import surefoot

SOURCE = Path(surefoot.__file__).parent


def test_only_canon_imports_from_inside_cvxpy():
    importers = {
        "/".join(path.relative_to(SOURCE).parts[:2])
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
        and re.match(r"(from|import) cvxpy\.", ast.unparse(node))
    }
    assert importers == {"scenario/canon"}


def test_tolerances_are_written_only_where_they_are_named():
    homes = set()
    for path in (*SOURCE.glob("scenario/**/*.py"), *SOURCE.glob("solvers/**/*.py")):
        with path.open("rb") as file:
            numbers = [
                t.string for t in tokenize.tokenize(file.readline) if t.type == tokenize.NUMBER
            ]
        if any("e" in each or each.startswith("0.00") for each in numbers):
            homes.add(path.relative_to(SOURCE).as_posix())
    assert homes == {"scenario/tolerances.py", "solvers/tolerances.py"}
