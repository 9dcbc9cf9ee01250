"""Run the named `bench_*` modules, or all of them, and print one Markdown table."""

import math
import sys
from importlib import import_module

from benchmarks.harness import ROOT

modules = {
    path.stem.removeprefix("bench_"): ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted((ROOT / "benchmarks").rglob("bench_*.py"))
}
print("| Work | Beside | Surefoot | Other | Ratio | Goal |\n|---|---|---|---|---|---|")
for name in sys.argv[1:] or modules:
    for row in import_module(modules[name]).rows():
        ratio = row.theirs / row.ours if row.ours else math.inf
        shown = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
        print(
            f"| {row.work} | {row.beside} | {row.ours:.3g} {row.unit} "
            f"| {row.theirs:.3g} {row.unit} | {shown}x "
            f"| {row.goal:,.4g}x{'' if ratio >= row.goal else ', **missed**'} |",
            flush=True,
        )
