"""How a newer table differs from an older one."""

from collections import Counter

from surefoot.core import blocks
from surefoot.core.blocks import Block, Bullets, Text, counted, listed
from surefoot.core.errors import InputError
from surefoot.study.tables.cells import Amount, folded, tidy
from surefoot.study.tables.table import Table


def differences(old: Table, new: Table) -> list[Block]:
    """Rows are paired by name. Where they have none, only whole rows are compared."""
    columns = [_by_spelling(table.columns[table.first :]) for table in (old, new)]
    lines = _comings_and_goings("column", *columns)
    shared = [(name, columns[1][key]) for key, name in columns[0].items() if key in columns[1]]
    before, after = (
        list(zip(*(table.words(pair[side]) for pair in shared), strict=True))
        for side, table in enumerate((old, new))
    )
    try:
        names = old.names(), new.names()
    except InputError:
        come, gone = Counter(after) - Counter(before), Counter(before) - Counter(after)
        lines += [f"{counted(come.total(), 'row')} added or changed."] * bool(come)
        lines += [f"{counted(gone.total(), 'row')} gone or changed."] * bool(gone)
        return [Bullets(lines)] if lines else [Text("No cell differs.")]
    lines += _comings_and_goings("row", *map(_by_spelling, names))
    earlier = dict(zip(map(folded, names[0]), before, strict=False))
    changed = [
        [name, column, was, now]
        for name, row in zip(names[1], after, strict=False)
        for (_, column), was, now in zip(shared, earlier.get(folded(name), row), row, strict=True)
        if _meaning(was, old) != _meaning(now, new)
    ]
    lines += [f"{counted(len(changed), 'cell')} changed."] * bool(changed)
    table = blocks.Table(["Row", "Column", "Was", "Is now"], changed)
    return [Bullets(lines), table] if lines else [Text("No cell differs.")]


def _by_spelling(names: list[str]) -> dict[str, str]:
    return {folded(name): name for name in names}


def _comings_and_goings(noun: str, old: dict[str, str], new: dict[str, str]) -> list[str]:
    come = [name for key, name in new.items() if key not in old]
    gone = [name for key, name in old.items() if key not in new]
    return [
        f"{counted(len(names), noun)} {verb}: {listed(names)}."
        for verb, names in (("added", come), ("gone", gone))
        if names
    ]


def _meaning(cell: str, table: Table) -> float | str:
    """So that 1,5 in one file is the 1.50 of another."""
    values = Amount(cell).values
    return values.get(table.decimal or ".", next(iter(values.values()), tidy(cell)))
