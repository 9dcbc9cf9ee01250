"""Parting a file's rows into the header, the entries, and the rows about them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from surefoot.core.errors import InputError
from surefoot.study.tables.cells import filled, folded, tidy
from surefoot.study.tables.doubts import DoubtError, skip_or_keep
from surefoot.study.tables.grid import Grid, Row, label_of
from surefoot.study.tables.layout.header import MOST_ROWS_ABOVE
from surefoot.study.tables.layout.judging import HEADER, Judge
from surefoot.study.tables.layout.roles import Candidate, role_above, role_in_words
from surefoot.study.tables.layout.sections import NOTE, SECOND, Aside, refuse_sections, second_table


@dataclass
class Layout:
    """`body` holds the entries alone. `doubt` is about those of them that may yet be none."""

    header: list[Row]
    header_lines: list[int]
    body: Grid
    units: list[Row] = field(default_factory=list)
    aside: list[Aside] = field(default_factory=list)
    doubt: DoubtError | None = None


def lay_out(
    grid: Grid, header: range, wanted: Sequence[str], alternatives: bool, said: str
) -> Layout:
    """The layout around the `header`, or an error about the first row that is in doubt.

    `said` are the study's statements. A row that they speak of is in no doubt.
    """
    top, body = grid.part(header.start, header.stop), grid.part(header.stop)
    if not len(body):
        raise InputError(f"there are no rows below the header in {top.where(-1, '')}.")
    layout, names = Layout(list(top.rows), list(top.lines), body), set(map(folded, wanted))
    used = {place for row in top.rows for place in filled(row) if folded(row[place]) in names}
    if start := second_table(body, top.rows, used):
        layout.aside.append(Aside(body.lines[start], SECOND, label_of(body.rows[start])))
        body = body.part(0, start)
    judge = Judge(body, top.rows, alternatives)
    if doubt := _doubt(judge, "doubtful", said, names):
        raise doubt
    layout.doubt = _doubt(judge, "possible", said, names)
    for index, (role, how) in sorted(judge.verdicts.items()):
        row, line = judge.rows[index], body.lines[index]
        if role == HEADER:
            layout.header.append(row.row)
            layout.header_lines.append(line)
        elif how == "sure":
            layout.aside.append(_aside(line, role, row))
            layout.units += [row.row] * (role == "units")
    above = grid.part(
        max(header.start - MOST_ROWS_ABOVE, 0) if alternatives else header.start, header.start
    )
    for line, row in zip(above.lines, map(judge.candidate, above.rows), strict=True):
        if role := role_above(row) or "":
            layout.aside.append(_aside(line, role, row))
    layout.aside.sort()
    layout.body = body.without([*layout.header_lines, *(own.line for own in layout.aside)])
    refuse_sections(layout.body, judge.columns, list(map(label_of, layout.body.rows[:9])))
    return layout


def _doubt(judge: Judge, how: str, said: str, columns: Collection[str]) -> DoubtError | None:
    def is_spoken(name: str) -> bool:
        found = re.search(rf"(?<![\w.]){re.escape(name)}(?! ?\(|\w)", folded(said))
        return bool(found and any(map(str.isalpha, name))) and name not in columns

    body, labels = judge.body, {index: judge.rows[index].label for index in sorted(judge.verdicts)}
    rows = [i for i in labels if judge.verdicts[i].how == how and not is_spoken(folded(labels[i]))]
    if not rows:
        return None
    first, *others = (body.where(index, labels[index]) for index in rows)
    also = f" So may {' and '.join(others)}." if others else ""
    verb = "seems to" if how == "doubtful" else "could"
    return DoubtError(
        f"{first} {verb} hold {role_in_words(judge.verdicts[rows[0]].role)}, not an entry.{also}",
        skip_or_keep(body.source, *(body.lines[index] for index in rows)),
    )


def _aside(line: int, role: str, row: Candidate) -> Aside:
    if role == NOTE:
        return Aside(line, role, label_of(row.row))
    cells = {
        p: row.row[p] for p in filled(row.row) if tidy(row.row[p]) != row.label or p in row.cells
    }
    return Aside(line, role, row.label, cells)
