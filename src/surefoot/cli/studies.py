"""What `run`, `apply` and `why` do."""

import sys
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path

from surefoot.cli.terminal import show, warn, watched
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
    save: Path | None,
    full: bool,
) -> bool:
    """Returns whether the evidence is consistent."""
    study = Study.open(path)
    write = _report_writer(report)
    if save:
        _check_saving(study, save)

    def work() -> StudyResult:
        return _or_contradiction(study, seed, lambda: run_study(study, only, seed, time_limit))

    result = watched(work, jobs, scheduler)
    if report and study.has_opened(report):
        raise InputError(f"{report} is the study's own data. Give the report another name.")
    show(result, as_json, short=not (full or only))
    write(result)
    consistent = not getattr(result, "contradicted", False)
    if save and consistent:
        from surefoot.study.model_file import model_of, save_model

        save_model(watched(lambda: model_of(study, result)), save)
        print(f"Wrote {save}.", file=sys.stderr)
    elif save:
        warn(['No model is saved. To fit one in spite of the conflicts, set errors = "fit".'])
    return consistent


def _report_writer(report: Path | None) -> Callable[[StudyResult], None]:
    """A name that will not do is refused now, before the work."""
    if report is None:
        return lambda result: None
    contents = report_writer(report)
    _check_folder(report, "report")

    def write(result: StudyResult) -> None:
        write_atomically(report, watched(lambda: contents(result)))
        print(f"Wrote {report}.", file=sys.stderr)

    return write


def _check_folder(path: Path, what: str) -> None:
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} for the {what}. Create it first.")


def _check_saving(study: Study, path: Path) -> None:
    from surefoot.study.model_file import model_path

    _check_folder(model_path(path), "model")
    if study.kind == "scenario" or study.keys.get("model") in ("electre", "promethee"):
        raise InputError("--save needs a ranking or a sorting, by the additive or Choquet model.")
    if study.keys.get("members"):
        raise InputError(
            "--save keeps one person's model, and this study has members. In Python, save "
            "member(name).fit(); or move the statements that all agree on to `statements`."
        )


def apply_and_show(
    model: Path, table: Path, reading: Sequence[str], as_json: bool, report: Path | None
) -> None:
    from surefoot.study.model_file import apply_file

    write = _report_writer(report)
    if report and report.exists() and table.exists() and report.samefile(table):
        raise InputError(f"{report} is the table itself. Give the report another name.")
    result = watched(lambda: apply_file(model, table, dict(map(_reading_key, reading))))
    show(result, as_json)
    write(result)


def _reading_key(text: str) -> tuple[str, object]:
    """A value as a study would have it, or else plain text, since a shell eats the quotes."""
    key, sign, value = (part.strip() for part in text.partition("="))
    if not sign:
        raise InputError(f"--read takes KEY=VALUE, such as sheet=March or header=3, not {text!r}.")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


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
