"""The latest whole results, so that a report or a second look costs nothing."""

from pathlib import Path

from surefoot.report import report_writer
from surefoot.study.files.editing import Draft
from surefoot.study.model_file import model_bytes, model_of
from surefoot.study.result import StudyResult
from surefoot.study.running import run_study
from surefoot.web.versions import version_of

_MOST_KEPT = 8


class Results:
    def __init__(self) -> None:
        self._kept: dict[tuple[object, ...], StudyResult] = {}

    def of(self, draft: Draft, member: str | None) -> StudyResult:
        # The version is taken first, so a table that changes during the run is run again.
        key = draft.path, version_of(draft), member
        result = self._kept.get(key) or run_study(draft.study(), member=member)
        self._kept = dict([*self._kept.items(), (key, result)][-_MOST_KEPT:])
        return result

    def download(self, draft: Draft, member: str | None, ending: str) -> bytes:
        """The study's text, its fitted model, or a report."""
        if ending == "toml":
            return draft.text.encode()
        if ending == "json":
            return model_bytes(model_of(draft.study(), self.of(draft, member)))
        return report_writer(Path(f"report.{ending}"))(self.of(draft, member))
