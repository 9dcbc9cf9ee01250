"""Running a study file."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from surefoot.core.errors import InputError
from surefoot.core.work import working
from surefoot.study.files.document import Study
from surefoot.study.result import StudyResult

if TYPE_CHECKING:
    from surefoot.preference.ranking import Ranking
    from surefoot.preference.sorting import Sorting


def run(
    path: str | Path,
    only: str | Iterable[str] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    time_limit: float | None = None,
    client: Any = None,
) -> StudyResult:
    """Run a study file, as ``surefoot run`` does.

    Parameters
    ----------
    path : str or pathlib.Path
        The TOML file of a ranking, sorting or scenario study.
    only : str or iterable of str, optional
        The parts of a ranking or sorting to work out, such as ``["relations", "ranks"]`` or
        ``"relations,ranks"``.
    seed : int, default 0
        The seed of all sampling.
    jobs : int, optional
        The number of threads; one for each core by default. Results do not depend on it.
    time_limit : float, optional
        Seconds for the searches that can stop early. The result says what was left unproved.
    client : dask.distributed.Client, optional
        Shares the work with a cluster.

    Returns
    -------
    StudyResult
        Its ``to_dict()`` is what ``--json`` prints. Statements that contradict each other give a
        result whose ``consistent`` is false.

    Raises
    ------
    InputError
        If the study or a table cannot be read, or a program is unbounded.
    InfeasibleError
        If no decision meets a scenario study's constraints.

    Examples
    --------
    >>> import surefoot as sf
    >>> from surefoot.cli import main
    >>> _ = main(["example", "cars"])
    Copied cars ...
    >>> result = sf.run("cars/study.toml", only=["relations"])
    >>> "Ford Mustang" in result.to_dict()["necessary"]["Honda Civic"]
    True
    """
    with working(jobs=jobs, client=client):
        return run_study(Study.open(path), only, seed, time_limit)


def run_study(
    study: Study,
    only: str | Iterable[str] | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    member: str | None = None,
) -> StudyResult:
    named = only.split(",") if isinstance(only, str) else only or ()
    parts = [part.strip() for part in named if part.strip()]
    if seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}.")
    if time_limit is not None and not time_limit >= 0:
        raise InputError(f"the time limit must be a number of seconds, not {time_limit}.")
    if study.kind != "scenario":
        from surefoot.preference.parts import chosen_parts
        from surefoot.study.preference.brief import preference_brief

        problem = problem_of(study, member)
        with study.located():
            analysis = problem.analyse(only=chosen_parts(parts), seed=seed, time_limit=time_limit)
        brief = partial(preference_brief, study, member, analysis)
        return replace(StudyResult.of(study, analysis, seed), member=member, brief=brief)
    from surefoot.study.scenario.brief import scenario_brief
    from surefoot.study.scenario.program import solve

    with study.located():
        decision = solve(study, seed=seed, time_limit=time_limit)
    unused = ["A scenario study has no parts to choose from, so all of it ran."] if parts else []
    brief = partial(scenario_brief, study.keys, decision)
    return replace(StudyResult.of(study, decision, seed, unused), brief=brief)


def load(path: str | Path, member: str | None = None) -> "Ranking | Sorting":
    """Read a ranking or sorting study, to work on it in Python.

    Parameters
    ----------
    path : str or pathlib.Path
        The study's TOML file.
    member : str, optional
        A name under ``[members]``, for that member's view of the study.

    Returns
    -------
    Ranking or Sorting
        Whichever the study's ``kind`` says.

    Raises
    ------
    InputError
        If the study or its table cannot be read, or it is a scenario study, which `run` solves.

    Examples
    --------
    >>> import surefoot as sf
    >>> from surefoot.cli import main
    >>> _ = main(["example", "cars"])
    Copied cars ...
    >>> cars = sf.load("cars/study.toml")
    >>> cars.necessarily("Honda Civic >= Ford Mustang")
    True
    """
    return problem_of(Study.open(path), member)


def problem_of(study: Study, member: str | None = None) -> "Ranking | Sorting":
    from surefoot.study.preference.problem import build

    with study.located():
        if study.kind == "scenario":
            raise InputError("this needs a ranking or a sorting. Solve scenarios with `run`.")
        return build(study, member)
