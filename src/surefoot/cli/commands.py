"""The commands and their options."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from surefoot.core.errors import ContradictionError, InputError
from surefoot.core.version import __version__

app = Typer(
    help="Decisions from limited evidence that say how far they can be trusted.",
    epilog="Exit status: 0 done, 1 a solver failed, 2 bad input, 3 contradictory evidence.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
xmcda = Typer(help="Import or export XMCDA files.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(xmcda, name="xmcda")

StudyPath = Annotated[Path, Argument(metavar="STUDY.toml", help="The study file.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Report = Annotated[Path | None, Option(metavar="FILE", help="Also write a report, .html or .xlsx.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="The seed of all sampling.")]
Member = Annotated[str | None, Option(metavar="NAME", help="Act as this member of the group.")]
Beta = Annotated[
    float | None, Option(help="The chance that the guarantee fails. The default is 1e-6.")
]
Confidence = Annotated[float | None, Option(help="1 - beta, in its place.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"surefoot {__version__}")
        raise Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def run(
    study: StudyPath,
    as_json: AsJson = False,
    only: Annotated[
        str | None, Option(metavar="PART,...", help="Such as relations,ranks,volume.")
    ] = None,
    report: Report = None,
    seed: Seed = 0,
    jobs: Annotated[
        int | None, Option(min=1, metavar="N", help="Threads. The default is one a core.")
    ] = None,
    time_limit: Annotated[
        float | None,
        Option(min=0, metavar="S", help="Seconds for the searches that can stop early."),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Share the work with this Dask cluster.")
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="MODEL.json", help="Also save the fitted model, for `apply`.")
    ] = None,
    full: Annotated[
        bool, Option("--full", help="Print all findings, not only the decision and how sure it is.")
    ] = False,
) -> None:
    """Run a study and print its findings."""
    from surefoot.cli.studies import run_and_show

    if not run_and_show(
        study, as_json, only, report, seed, jobs, time_limit, scheduler, save, full
    ):
        raise Exit(ContradictionError.exit_status)


@app.command()
def apply(
    model: Annotated[Path, Argument(metavar="MODEL.json", help="From `run --save`.")],
    table: Annotated[Path, Argument(metavar="TABLE", help="A CSV file or a workbook.")],
    as_json: AsJson = False,
    report: Report = None,
    read: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="A key of a study's table, such as sheet=March."),
    ] = None,
) -> None:
    """Score or classify new rows with a saved model."""
    from surefoot.cli.studies import apply_and_show

    apply_and_show(model, table, read or [], as_json, report)


@app.command()
def why(
    study: StudyPath,
    first: Annotated[str, Argument(metavar="A", help="An alternative, or a whole statement.")],
    second: Annotated[str | None, Argument(metavar="B")] = None,
    as_json: AsJson = False,
    member: Member = None,
) -> None:
    """Explain A's place, or why A is at least as good as B or need not be."""
    from surefoot.cli.studies import explain

    if not explain(study, first, second, as_json, member):
        raise Exit(ContradictionError.exit_status)


@app.command()
def ask(
    study: StudyPath,
    goal: Annotated[
        str | None, Option(help="What to settle: winner, top or order; for a sorting, classes.")
    ] = None,
    top: Annotated[
        int | None, Option("--top", "-k", min=1, metavar="K", help="Settle the best K.")
    ] = None,
    member: Member = None,
    seed: Seed = 0,
) -> None:
    """Answer the most informative questions, one at a time."""
    from surefoot.cli.asking import Interview

    Interview(study, goal or ("top" if top else None), top or 3, member, seed).hold()


@app.command()
def bound(
    scenarios: Annotated[int, Option(metavar="N", help="How many scenarios there were.")],
    complexity: Annotated[int, Option(metavar="K", help="How many of them the decision needs.")],
    beta: Beta = None,
    confidence: Confidence = None,
    method: Annotated[str, Option(help="interval, interval-4n or upper.")] = "interval",
    as_json: AsJson = False,
) -> None:
    """Bound a decision's chance of violation."""
    from surefoot.bounds import risk_bounds
    from surefoot.cli.terminal import show, stamp_of

    given: dict[str, Any] = {"complexity": complexity, "scenarios": scenarios, "method": method}
    given |= {"beta": beta, "confidence": confidence}
    show(risk_bounds(**given), as_json, stamp_of("bound", **given))


@app.command()
def plan(
    risk: Annotated[
        float | None, Option(help="The highest acceptable chance of violation.")
    ] = None,
    variables: Annotated[int | None, Option(metavar="D", help="The decision's size.")] = None,
    complexity: Annotated[
        int | None, Option(metavar="K", help="The expected complexity, in place of --variables.")
    ] = None,
    scenarios: Annotated[
        int | None, Option(metavar="N", help="In place of --risk: find the risk that N allow.")
    ] = None,
    discarded: Annotated[int, Option(metavar="R", help="Scenarios that will be violated.")] = 0,
    beta: Beta = None,
    confidence: Confidence = None,
    as_json: AsJson = False,
) -> None:
    """Find how many scenarios a guarantee needs."""
    from surefoot import bounds
    from surefoot.cli.terminal import show, stamp_of

    given: dict[str, Any] = {"risk": risk, "variables": variables, "complexity": complexity}
    given |= {"scenarios": scenarios, "discarded": discarded}
    given |= {"beta": beta, "confidence": confidence}
    show(bounds.plan(**given), as_json, stamp_of("plan", **given))


@app.command()
def example(
    name: Annotated[str | None, Argument(metavar="NAME")] = None,
    folder: Annotated[Path | None, Argument(metavar="FOLDER")] = None,
) -> None:
    """List the bundled studies, or copy one out."""
    from surefoot.cli.paths import argument
    from surefoot.study.files.examples import copy_example, examples

    if name is None:
        known = examples()
        for each, description in known.items():
            print(f"{each:{max(map(len, known))}}  {description}")
        return
    entry = copy_example(name, folder or Path(name))
    program = "surefoot run" if entry.suffix == ".toml" else "python"
    print(f"Copied {name} to {entry.parent}. Next: {program} {argument(entry)}")


@app.command()
def init(
    table: Annotated[Path, Argument(metavar="TABLE", help="A CSV file or a workbook.")],
    study: Annotated[
        Path | None, Argument(metavar="STUDY.toml", help="The default is beside the table.")
    ] = None,
    kind: Annotated[str, Option(help="ranking, sorting or scenario.")] = "ranking",
    less: Annotated[
        list[str] | None, Option("--min", metavar="A,B", help="Columns in which less is better.")
    ] = None,
    more: Annotated[
        list[str] | None, Option("--max", metavar="C,D", help="Columns in which more is better.")
    ] = None,
    id_column: Annotated[
        str | None, Option("--id", metavar="COLUMN", help="The column of names.")
    ] = None,
    sheet: Annotated[str | None, Option(help="The workbook's sheet.")] = None,
    header: Annotated[str | None, Option(metavar="ROW,...", help="The header's rows.")] = None,
    last: Annotated[int | None, Option(min=1, metavar="ROW", help="The table's last row.")] = None,
    skip: Annotated[str | None, Option(metavar="ROW,...", help="Rows to set aside.")] = None,
    keep: Annotated[
        str | None, Option(metavar="ROW,...", help="Rows that are data, whatever they look like.")
    ] = None,
    transpose: Annotated[
        bool | None, Option(help="Whether the criteria are in rows.", show_default=False)
    ] = None,
    encoding: Annotated[str | None, Option(help="Such as cp1250.")] = None,
    delimiter: Annotated[str | None, Option(help="What parts the cells.")] = None,
    decimal: Annotated[str | None, Option(help="The decimal mark.")] = None,
) -> None:
    """Write a commented study for a table."""
    from surefoot.cli.starting import numbers_in, start_study

    if not table.is_file():
        raise InputError(f"There is no file {table}. Name a CSV file or a workbook.")
    top = numbers_in("--header", header)
    reading: dict[str, Any] = {"sheet": sheet, "header": top[0] if top and not top[1:] else top}
    reading |= {
        "last": last,
        "skip": numbers_in("--skip", skip),
        "keep": numbers_in("--keep", keep),
    }
    reading |= {"id": id_column, "transpose": transpose, "encoding": encoding}
    reading |= {"delimiter": delimiter, "decimal": decimal}
    directions = {"min": less or [], "max": more or []}
    start_study(table, study or table.with_suffix(".toml"), kind, reading, directions)


@app.command()
def serve(
    study: Annotated[Path | None, Argument(metavar="STUDY.toml")] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="The default is any free port.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the page, when run from a terminal.")] = True,
) -> None:
    """Work on a study in a web page on this computer."""
    from surefoot.web.server import serve as serve_page

    serve_page(study, port or 0, browser)


@xmcda.command("import")
def import_xmcda(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="XMCDA 2, 3 or 4 files.")],
    study: StudyPath,
) -> None:
    """Write a study and its table from a folder of XMCDA files."""
    from surefoot.cli.terminal import say, warn
    from surefoot.study.xmcda.importing import import_folder

    warn(import_folder(folder, study))
    say(f"Wrote {study} and its table.")


@xmcda.command("export")
def export_xmcda(study: StudyPath, folder: Annotated[Path, Argument(metavar="FOLDER")]) -> None:
    """Write a study as XMCDA 4 files."""
    from surefoot.cli.terminal import say, warn
    from surefoot.study.xmcda.exporting import export_study

    warn(export_study(study, folder))
    say(f"Wrote XMCDA 4 files to {folder}.")
