"""A ranking or sorting study as a problem."""

from itertools import chain
from typing import TYPE_CHECKING, Any

from surefoot.core.errors import InputError, located, suggest
from surefoot.preference.inputs.criteria import refuse_unstated, spelt_out
from surefoot.preference.inputs.requirements import read_requirements
from surefoot.study.files.document import Study
from surefoot.study.keys import TableSource
from surefoot.study.preference.keys import RankingKeys, SortingKeys, preference_keys
from surefoot.study.preference.requirements import gap, number_cells, require
from surefoot.study.tables.cells import is_gap
from surefoot.study.tables.columns import check_directions
from surefoot.study.tables.grid import SAMPLE_ROWS
from surefoot.study.tables.measures import measure
from surefoot.study.tables.naming import name_for_study
from surefoot.study.tables.table import Table

if TYPE_CHECKING:
    from surefoot.preference.ranking import Ranking
    from surefoot.preference.sorting import Sorting


def build(study: Study, member: str | None = None) -> "Ranking | Sorting":
    """The study's problem, or that of one `member`: the common statements and their own."""
    keys = preference_keys(study)
    if getattr(keys, "class_order", None):
        raise InputError(
            "classes: nobody has given their order. List them worst first, then remove "
            'class_order = "?".'
        )
    given = {name: getattr(keys, name) for name in keys.model_fields_set}
    if member is not None:
        if member not in keys.members:
            raise InputError(f"members: there is no {member!r}. {suggest(member, keys.members)}")
        given["statements"] = [*keys.statements, *given.pop("members")[member]]
    if keys.asked:
        present = set(given.get("statements", ())).union(*given.get("members", {}).values())
        given["asked"] = [statement for statement in keys.asked if statement in present]
    frame, given["require"] = frame_of(study, given.pop("table"), keys, "table")
    given["criteria"] = _marking_percent(study.tables[-1], keys.criteria)
    if not isinstance(keys, SortingKeys):
        from surefoot.preference.ranking import Ranking

        return Ranking(frame, **given)
    from surefoot.preference.sorting import Sorting

    for key in sorted({"new", "profiles"} & set(given)):
        given[key], _ = frame_of(study, given[key], keys, key)
    return Sorting(frame, **given)


def frame_of(
    study: Study, source: TableSource, keys: RankingKeys, key: str
) -> tuple[Any, list[str]]:
    """A plain mapping serves as well as a DataFrame, and spares loading pandas."""
    names, columns = criteria_columns(study, source, keys, key)
    table, rules = study.tables[-1], read_requirements(keys.require if key != "profiles" else ())
    with located(key):
        required = [require(table, rule, columns, _levels(keys)) for rule in rules]
        if keys.published is not None and keys.published not in columns:
            columns |= number_cells(table, [keys.published])
    frame = {column: dict(zip(names, cells, strict=True)) for column, cells in columns.items()}
    return frame, required


def _marking_percent(table: Table, criteria: dict[str, Any]) -> dict[str, Any]:
    """So that findings show 0.9% as the table does."""
    return {
        name: {"percent": True, **spelt_out(own)} if table.in_percent(table.position(name)) else own
        for name, own in criteria.items()
    }


def _levels(keys: RankingKeys) -> dict[str, list[Any]]:
    return {
        name: criterion["levels"]
        for name, criterion in keys.criteria.items()
        if isinstance(criterion, dict) and isinstance(criterion.get("levels"), list)
    }


def criteria_columns(
    study: Study, source: TableSource, keys: RankingKeys, key: str
) -> tuple[list[str], dict[str, list[Any]]]:
    """The alternatives' names, and the columns in the study's spelling of their names and words."""
    if not keys.criteria:
        raise InputError('criteria: none is listed. Add a line such as price = "min" below it.')
    refuse_unstated(keys.criteria)
    with located(key):
        said = " ".join([*keys.statements, *chain(*keys.members.values())])
        table = study.table(source, list(keys.criteria), said=said)
        name_for_study(table, keys.criteria, said)
        names = table.names()
        check_directions(table, keys.criteria)
        levels = _levels(keys)
        numeric = [name for name in keys.criteria if name not in levels]
        columns = {name: _level_cells(table, name, levels[name]) for name in levels}
        _check_columns(table, list(keys.criteria), numeric)
        columns |= number_cells(table, numeric)
        if key == "table" and isinstance(keys, SortingKeys) and keys.examples is not None:
            columns[keys.examples] = table.choices(keys.examples, keys.classes, examples=True)
    return names, columns


def _level_cells(table: Table, name: str, levels: list[Any]) -> list[Any]:
    cells = table.choices(name, levels, examples=True)
    return [gap(table, name, row) if cell is None else cell for row, cell in enumerate(cells)]


def _check_columns(table: Table, criteria: list[str], numeric: list[str]) -> None:
    users: dict[int, str] = {}
    for name in criteria:
        if (first := users.setdefault(table.position(name), name)) != name:
            raise InputError(f"the criteria {first!r} and {name!r} are one column. Remove one.")
    for name in numeric:
        words = table.words(name, SAMPLE_ROWS)
        if not any(is_gap(word) or measure(word) or word[0].isdigit() for word in words):
            raise InputError(
                f"{table.place(table.position(name), 0)}: {words[0]!r:.60} is not a number. For a "
                'column of words, list them worst first, as in { levels = ["low", "high"] }.'
            )
