"""Parting a file's rows into the header, the entries, and the rows about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from surefoot.core.errors import InputError
from surefoot.study.tables.cells import filled, folded, is_gap
from surefoot.study.tables.doubts import DoubtError, skip_or_keep
from surefoot.study.tables.grid import Grid, Row, cell_at, label_of
from surefoot.study.tables.header import MOST_HEADER_ROWS, MOST_ROWS_ABOVE, is_complete
from surefoot.study.tables.measures import is_figure
from surefoot.study.tables.roles import Candidate, Entries, Verdict, numeric_role, wordy_role
from surefoot.study.tables.sections import (
    NOTE,
    SECOND,
    Aside,
    is_apart,
    is_full,
    is_note,
    refuse_sections,
    second_table,
)
from surefoot.study.tables.series import common_shape, labels_rows, shape
from surefoot.study.tables.vocabulary import direction_of, is_unit

# Rows that are looked at, at either end. The columns of a wider table are sampled too.
_EDGE_ROWS, _EDGE_COLUMNS = 30, 250


@dataclass
class Layout:
    """`body` holds the entries alone. `possible` are those of them that may yet be none."""

    header: list[Row]
    header_lines: list[int]
    body: Grid
    units: list[Row] = field(default_factory=list)
    aside: list[Aside] = field(default_factory=list)
    possible: list[Aside] = field(default_factory=list)


def lay_out(grid: Grid, header: range, wanted: Sequence[str], alternatives: bool) -> Layout:
    """Any number may be a scenario's, so only among `alternatives` is a row judged by its size."""
    layout = Layout(
        list(grid.rows[header.start : header.stop]),
        list(grid.lines[header.start : header.stop]),
        grid.part(header.stop),
    )
    if not len(layout.body):
        raise InputError(
            f"there are no rows below the header in {grid.where(header.stop - 1, '')}."
        )
    names = set(map(folded, wanted))
    used = {p for row in layout.header for p in filled(row) if folded(row[p]) in names}
    if start := second_table(layout.body, layout.header, used):
        label = label_of(layout.body.rows[start])
        layout.aside.append(Aside(layout.body.lines[start], SECOND, label))
        layout.body = layout.body.part(0, start)
    judge = _Judge(layout, alternatives)
    judge.take_header_rows()
    judge.judge_body()
    if alternatives:
        judge.judge_above(grid.part(max(header.start - MOST_ROWS_ABOVE, 0), header.start))
    layout.body = layout.body.without([*layout.header_lines, *(own.line for own in layout.aside)])
    layout.aside.sort()
    refuse_sections(layout.body, judge.columns, [label_of(row) for row in layout.body.rows[:9]])
    return layout


def figure_columns(rows: Sequence[Row], heading: Row) -> tuple[list[int], int]:
    """The columns that hold mostly figures, less a first one of labels; and the first's place."""
    first = min(min(filled(row)) for row in rows)
    width = min(max(map(len, rows)), _EDGE_COLUMNS)
    wide = [row for row in rows if len(filled(row[:width])) > 1]
    numbers = [row for row in rows if is_figure(cell_at(row, first))]
    voters = [row for row in (wide if len(wide) >= len(numbers) else rows) if not _describes(row)]
    columns = []
    for place in range(first, width):
        cells = [cell for row in voters if not is_gap(cell := cell_at(row, place))]
        figures = list(filter(is_figure, cells))
        if figures and 2 * len(figures) >= len(cells) + (len(figures) == 1 and place == first):
            columns.append(place)
    labels = [row[first] for row in numbers]
    if len(columns) > 1 and labels_rows(labels, str(cell_at(heading, first))):
        columns = [place for place in columns if place != first]
    return columns, first


def _describes(row: Row) -> bool:
    cells = [row[place] for place in filled(row[:_EDGE_COLUMNS])[1:]]
    return (
        not any(map(is_figure, cells))
        and any(direction_of(c) or is_unit(c) for c in cells)
        and all(direction_of(c) or is_unit(c) or is_gap(c) for c in cells)
    )


class _Judge:
    def __init__(self, layout: Layout, alternatives: bool) -> None:
        self.layout, self.body, self.alternatives = layout, layout.body, alternatives
        indices = range(len(self.body))
        self.edge = sorted({*indices[:_EDGE_ROWS], *indices[-_EDGE_ROWS:]})
        rows = [self.body.rows[index] for index in self.edge]
        self.columns, self.first = figure_columns(rows, layout.header[-1])
        self.rows = {i: self._candidate(row) for i, row in zip(self.edge, rows, strict=True)}
        self.full = [i for i in self.edge if is_full(self.rows[i].row, self.columns)]
        self.verdicts: dict[int, Verdict] = {}

    def _candidate(self, row: Row) -> Candidate:
        return Candidate(row, self.columns, self.first)

    def _is_kept(self, index: int) -> bool:
        return self.body.lines[index] in (self.body.source.keep or ())

    def _series(self) -> str | None:
        """The shape of the labels in the middle of the table, where they have one."""
        plain = [i for i in self.full if not self.rows[i].named[0] and self.rows[i].label]
        return common_shape([self.rows[index].label for index in plain])

    def take_header_rows(self) -> None:
        """Words below the header continue it where it is incomplete, or no entry is called so."""
        layout, series = self.layout, self._series()
        width = max((max(filled(self.rows[i].row)) + 1 for i in self.full), default=0)
        for index in self.edge[: min(MOST_HEADER_ROWS, self.full[0] if self.full else 0)]:
            row = self.rows[index]
            verdict = wordy_role(row, series)
            said = any(not is_gap(cell) for cell in row.cells.values())
            if self._is_kept(index) or any(map(is_figure, row.cells.values())):
                break
            if verdict and verdict.role != "headings":
                continue
            dated = bool(series and series[0] == "0" and shape(row.label) != series)
            if not (verdict or dated or (said and not is_complete(layout.header, width))):
                break
            layout.header.append(row.row)
            layout.header_lines.append(self.body.lines[index])
            self.verdicts[index] = Verdict("header", "sure")

    def judge_body(self) -> None:
        self._judge_words()
        self._judge_numbers()
        self._judge_strays()
        for index, (role, how) in sorted(self.verdicts.items()):
            row, line = self.rows[index], self.body.lines[index]
            if how == "doubtful":
                lines = [
                    self.body.lines[i] for i, own in self.verdicts.items() if own == (role, how)
                ]
                raise DoubtError(
                    f"{self.body.where(index, row.label)} seems to hold {role}, not an entry.",
                    skip_or_keep(self.body.source, *lines),
                )
            if role != "header":
                found = self.layout.aside if how == "sure" else self.layout.possible
                found.append(self._aside(line, role, row))
            if role == "units":
                self.layout.units.append(row.row)

    def _aside(self, line: int, role: str, row: Candidate) -> Aside:
        if role == NOTE:
            return Aside(line, role, label_of(row.row))
        cells = {p: row.row[p] for p in filled(row.row) if p != self.first or p in row.cells}
        return Aside(line, role, row.label, cells)

    def _open(self) -> list[int]:
        return [i for i in self.edge if i not in self.verdicts and not self._is_kept(i)]

    def _judge_words(self) -> None:
        entries = [self.rows[index].row for index in self.full if index not in self.verdicts]
        if not entries:
            return
        series, plain = self._series(), [i for i in self.full if not self._is_suspect(i)]
        for index in self._open():
            row = self.rows[index] if self.columns else self._as_words(index)
            verdict = wordy_role(row, series) if row else None
            foot = index > (plain or self.full)[-1]
            outside = foot or index < (plain or self.full)[0]
            if verdict and (verdict.role == "directions" or (outside and verdict.role == "units")):
                self.verdicts[index] = verdict
                self.rows[index] = row or self.rows[index]
            elif foot and is_note(self.body, index, self.columns, entries):
                self.verdicts[index] = Verdict(NOTE, "sure")
            elif foot and verdict:
                self.verdicts[index] = Verdict(
                    NOTE, "sure" if not row or not row.label else "doubtful"
                )

    def _as_words(self, index: int) -> Candidate | None:
        """In a table of words alone, a row of directions has words that no other row has."""
        row = self.rows[index].row
        places = [place for place in filled(row) if place != self.first]
        others = [own.row for i, own in self.rows.items() if i != index]
        if any(folded(row[p]) == folded(cell_at(own, p)) for p in places for own in others):
            return None
        strict = all(folded(row[place])[:3] in ("min", "max", "cos", "ben") for place in places)
        return Candidate(row, places, self.first) if places and strict else None

    def _is_suspect(self, index: int) -> bool:
        row = self.rows[index]
        return bool(row.named[0]) or (self.alternatives and (row.is_signs or row.total == 1))

    def _judge_numbers(self) -> None:
        """From each end inwards, so that a row is compared with those further from the edge."""
        if not self.columns:
            return self._judge_numbers_among_words()
        remaining = self._open()
        for inwards in (remaining, remaining[::-1]):
            for depth, index in enumerate(inwards[:MOST_ROWS_ABOVE]):
                if index in self.verdicts:
                    break
                verdict = self._numeric(index, inwards[depth : depth + 3])
                if verdict:
                    self.verdicts[index] = verdict
                elif depth + 1 >= len(inwards) or not self._is_suspect(inwards[depth + 1]):
                    break
        return None

    def _numeric(self, index: int, run: Sequence[int]) -> Verdict | None:
        row = self.rows[index]
        if not self.alternatives and row.named != ("weights", True):
            return None
        others = [i for i in self.full if i != index and i not in self.verdicts]
        plain = [i for i in others if not self._is_suspect(i)]
        others = plain if 2 * len(plain) >= len(others) or (row.named[0] and plain) else others
        if len(others) < (1 if row.named[1] else 2):
            return None
        low, high = sorted((index, min(others, key=lambda own: abs(own - index))))
        apart = is_apart(self.body, high, self.columns) and any(
            map(self.body.follows_gap, range(low + 1, high + 1))
        )
        beside = any(
            self.verdicts[own].role not in ("header", NOTE)
            if own in self.verdicts
            else own in self.rows and bool(self.rows[own].named[0])
            for own in (index - 1, index + 1)
        )
        verdict = numeric_role(row, Entries([self.rows[i] for i in others]), apart, beside)
        if verdict is None and apart and index > others[-1] and index not in self.full:
            return Verdict(NOTE, "doubtful") if len(row.numbers) else None
        return verdict or self._in_a_run(index, run, others)

    def _in_a_run(self, index: int, run: Sequence[int], others: Sequence[int]) -> Verdict | None:
        """Thresholds come in twos and threes, each of which hides how small the next one is."""
        for size in (2, 3):
            rest = [self.rows[own] for own in others if own not in run[:size]]
            if len(run) < size or len(rest) < 3:
                break
            entries, rows = Entries(rest), [self.rows[own] for own in run[:size]]
            if entries.series and shape(rows[0].label) == entries.series:
                break
            if (
                all(len(row.numbers) > 1 and 2 * entries.below(row, 2) > 1 for row in rows)
                and all(entries.below(row, 1) == 1 or entries.series for row in rows)
                and entries.dwarfs(min(rows, key=lambda row: row.numbers.sum()))
            ):
                return Verdict("thresholds", "doubtful")
        return None

    def _judge_numbers_among_words(self) -> None:
        for index in {self.edge[0], self.edge[-1]} & set(self._open()):
            row = self.rows[index].row
            own = Candidate(row, [p for p in filled(row) if p != self.first], self.first)
            if len(own.numbers) > 1 and (own.total or own.is_signs):
                self.rows[index] = own
                self.verdicts[index] = Verdict("weights" if own.total else "directions", "sure")

    def _judge_strays(self) -> None:
        """Entries do not lie beyond the rows that describe them."""
        about = [
            i for i, own in self.verdicts.items() if own.how == "sure" and own.role != "header"
        ]
        left = [i for i in self.full if i not in self.verdicts or self.verdicts[i].how != "sure"]
        series = self._series()
        for index in about:
            sides = [own for own in left if own < index], [own for own in left if own > index]
            fewer, more = sorted(sides, key=len)
            for own in fewer if len(fewer) <= 4 and len(fewer) < len(more) else ():
                if not self._is_kept(own) and shape(self.rows[own].label) != series:
                    self.verdicts[own] = Verdict("weights or thresholds", "doubtful")

    def judge_above(self, above: Grid) -> None:
        """Rows above the header are never entries, so all that matters is what they say."""
        for line, cells in zip(above.lines, above.rows, strict=True):
            row = self._candidate(cells)
            role, verdict = row.named[0], wordy_role(row, None)
            if verdict and verdict.role in ("directions", "units"):
                role = verdict.role if 2 * len(row.cells) > len(self.columns) else None
            elif row.is_signs or (role == "directions" and set(row.numbers) in ({1}, {0, 1})):
                role = "directions"
            elif not len(row.numbers) or role == "directions":
                role = None
            elif not role or not (row.named[1] or len(row.label) <= 3):
                role = "weights" if row.total else "numbers"
                role = role if len(row.numbers) == len(self.columns) > 1 or row.total else None
            if role:
                self.layout.aside.append(self._aside(line, role, row))
