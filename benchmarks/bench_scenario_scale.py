"""Ten million scenarios from files, each run in a fresh process with its own peak memory."""

import tempfile
from pathlib import Path

import numpy as np

import surefoot as sf
from benchmarks.bench_programs import SIZE, VIOLATED, draw
from benchmarks.harness import Row, in_fresh_process, timed

PART, PARTS = 250_000, 40
STUDY = """
format = 1
kind = "scenario"
scenarios = "{scenarios}"
minimize = "t"
uncertain = ["-r @ w <= t"]
certain = ["sum(w) == 1"]
{price}
[variables]
w = {{ size = {size}, min = 0 }}
t = {{}}
[data]
r = {{ from = "{first}", to = "{last}" }}
"""
PREPARE = "import pandas, pyarrow.parquet, surefoot.study.scenario.program"
PRICES = {"Robust": "", "Relaxed": f"shortfall = {1 - VIOLATED}", "Stated-risk": "risk = 0.05"}
NAMES = [f"r{at}" for at in range(SIZE)]


def write(path, parts):
    import pyarrow
    from pyarrow import parquet

    if path.suffix == ".npy":
        table = np.lib.format.open_memmap(path, "w+", [(n, float) for n in NAMES], (parts * PART,))
        for part in range(parts):
            table.view(float).reshape(-1, SIZE)[part * PART : (part + 1) * PART] = draw(PART, part)
        table.flush()
        return
    schema = pyarrow.schema([(name, pyarrow.float64()) for name in NAMES])
    with parquet.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for part in range(parts):
            writer.write_table(pyarrow.table(list(draw(PART, part).T.copy()), schema=schema))


def study_of(path, price):
    study = path.with_suffix(".toml")
    study.write_text(
        STUDY.format(scenarios=path.name, price=price, size=SIZE, first=NAMES[0], last=NAMES[-1])
    )
    return study


def run(path, price):
    return in_fresh_process(PREPARE, "surefoot.run(path)", study_of(path, price))


def on_a_cluster(path):
    """The held-out route on two worker processes, which must give the decision of two threads."""
    from distributed import LocalCluster

    study = study_of(path, PRICES["Stated-risk"])
    threads, expected = timed(lambda: sf.run(study, jobs=2).to_dict())
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, cluster.get_client() as client:
        client.run(exec, PREPARE, {})
        workers, found = timed(lambda: sf.run(study, client=client).to_dict())
    assert found == expected
    return workers, threads


def rows():
    count = PART * PARTS
    for kind, suffix in (("npy", ".npy"), ("Parquet", ".parquet")):
        with tempfile.TemporaryDirectory() as folder:
            tenth, whole = Path(folder, f"tenth{suffix}"), Path(folder, f"whole{suffix}")
            write(tenth, PARTS // 10)
            write(whole, PARTS)
            for name, price in PRICES.items():
                work = f"{name} LP, N = {count:,} x {SIZE} from {kind}"
                (seconds, peak), (shorter, _) = run(whole, price), run(tenth, price)
                rate = f"{count / seconds / 1e6:.1f} million scenarios a second"
                yield Row(
                    f"{work}: {rate}", "ten runs of a tenth the size", seconds, 10 * shorter, 0.8
                )
                yield Row(f"{work}: peak memory", "the allowance", peak, 2000, 1, "MB")
            if kind == "Parquet":
                yield Row(f"{work}, on two Dask workers", "two threads", *on_a_cluster(whole), 1)
