"""The latest whole results, so that a report or a second look costs nothing."""

from surefoot.study.files.editing import Draft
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
