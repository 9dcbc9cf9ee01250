"""What `run` and `why` do."""

import sys
from collections.abc import Callable
from pathlib import Path

from surefoot.cli.terminal import show, watched
from surefoot.core.errors import ContradictionError, InputError
from surefoot.report import report_writer
from surefoot.study.files.document import Study
from surefoot.study.files.saving import write_atomically
from surefoot.study.result import Contradiction, StudyResult
from surefoot.study.running import problem_of, run_study


def run_and_show(
    path: Path,
    as_json: bool,
    only: str | None,
    report: Path | None,
    seed: int,
    jobs: int | None,
    time_limit: float | None,
    scheduler: str | None,
) -> bool:
    """Returns whether the evidence is consistent."""
    study = Study.open(path)
    write = report and report_writer(report)
    if report and not report.parent.is_dir():
        raise InputError(f"There is no folder {report.parent} for the report. Create it first.")

    def work() -> StudyResult:
        return _or_contradiction(study, seed, lambda: run_study(study, only, seed, time_limit))

    result = watched(work, jobs, scheduler)
    if report and study.has_opened(report):
        raise InputError(f"{report} is the study's own data. Give the report another name.")
    show(result, as_json)
    if report and write:
        write_atomically(report, watched(lambda: write(result)))
        print(f"Wrote {report}.", file=sys.stderr)
    return not getattr(result, "contradicted", False)


def explain(path: Path, first: str, second: str | None, as_json: bool, member: str | None) -> bool:
    """Returns whether the evidence is consistent."""
    study = Study.open(path)

    def work() -> StudyResult:
        problem = problem_of(study, member)
        with study.located():
            reason = problem.why(first) if second is None else problem.why(first, second)
        return StudyResult.of(study, reason, seed=0)

    result = watched(lambda: _or_contradiction(study, 0, work))
    show(result if as_json else result.findings, as_json)
    return not isinstance(result.findings, Contradiction)


def _or_contradiction(study: Study, seed: int, work: Callable[[], StudyResult]) -> StudyResult:
    """A contradiction is a finding, so it goes where findings go, and `--json` holds it too."""
    try:
        return work()
    except ContradictionError as error:
        return StudyResult.of(study, Contradiction(str(error)), seed)
