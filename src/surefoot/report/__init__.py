"""Reports, assembled from the results' own descriptions."""

from collections.abc import Callable
from pathlib import Path

from surefoot.core.errors import InputError
from surefoot.core.result import Result


def report_writer(path: Path, title: str | None = None) -> Callable[[Result], bytes]:
    """What makes the kind of report that the name's ending asks for."""
    from surefoot.report.outline import outline

    if path.suffix.lower() in (".html", ".htm"):
        from surefoot.report.page import html_report as write
    elif path.suffix.lower() == ".xlsx":
        from surefoot.report.workbook import workbook_report as write
    else:
        raise InputError(f"A report's name must end in .html or .xlsx, not {path.name!r}.")
    return lambda result: write(outline(result, title))


def write_report(result: Result, path: str | Path, title: str | None = None) -> None:
    """Write any result as one offline HTML file, or as a workbook.

    A file of that name is replaced in one step, so it is never left half written.

    Parameters
    ----------
    result : Result
        What `run`, a study's method or a solver returned.
    path : str or pathlib.Path
        Its ending, ``.html`` or ``.xlsx``, picks the kind of report.
    title : str, optional
        By default the study's own ``title``, or one made from its file's name.

    Raises
    ------
    InputError
        For any other ending, or a place that cannot be written to.

    Examples
    --------
    >>> from pathlib import Path
    >>> import surefoot as sf
    >>> sf.write_report(sf.plan(risk=0.05, variables=10, beta=1e-5), "plan.html")
    >>> "Use 581 scenarios" in Path("plan.html").read_text("utf-8")
    True
    """
    from surefoot.study.files.saving import write_atomically

    write_atomically(Path(path), report_writer(Path(path), title)(result))
