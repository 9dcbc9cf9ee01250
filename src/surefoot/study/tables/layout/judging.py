"""Going through the rows near a table's edges, to find those that are no entries."""

from collections.abc import Sequence
from itertools import takewhile

from surefoot.study.tables.cells import filled, folded, is_gap, tidy
from surefoot.study.tables.grid import Grid, Row, cell_at
from surefoot.study.tables.layout.header import MOST_HEADER_ROWS, MOST_ROWS_ABOVE, is_complete
from surefoot.study.tables.layout.roles import Candidate, Verdict, wordy_role
from surefoot.study.tables.layout.scales import (
    ABOUT,
    UNKNOWN,
    Entries,
    are_thresholds,
    numeric_role,
)
from surefoot.study.tables.layout.sections import NOTE, is_apart, is_full, is_note, is_rule
from surefoot.study.tables.measures import is_figure
from surefoot.study.tables.series import common_shape, is_dated, labels_rows, shape
from surefoot.study.tables.vocabulary import direction_of, is_unit

HEADER = "headings"
# Rows that are looked at, at either end. The columns of a wider table are sampled too.
_EDGE_ROWS, _EDGE_COLUMNS = 30, 100
_MOST_NOTES = 200


def figure_columns(rows: Sequence[Row], heading: Row) -> tuple[list[int], int]:
    """The columns that hold mostly figures, less a first one of labels; and the first's place."""
    first = min(min(filled(row)) for row in rows)
    wide = [row for row in rows if len(filled(row[:_EDGE_COLUMNS])) > 1]
    labels = [row[first] for row in rows if is_figure(cell_at(row, first))]
    voters = [row for row in (wide if len(wide) >= len(labels) else rows) if not _describes(row)]
    columns = []
    for place in range(first, min(max(map(len, rows)), _EDGE_COLUMNS)):
        cells = [cell for row in voters if not is_gap(cell := cell_at(row, place))]
        figures = sum(map(is_figure, cells))
        if figures and 2 * figures >= len(cells) + (figures == 1 and place == first):
            columns.append(place)
    if len(columns) > 1 and labels_rows(labels, str(cell_at(heading, first))):
        columns = [place for place in columns if place != first]
    return columns, first


def _describes(row: Row) -> bool:
    cells = [cell for cell in row[:_EDGE_COLUMNS] if not is_gap(cell)][1:]
    words = (not is_figure(cell) and (direction_of(cell) or is_unit(cell)) for cell in cells)
    return bool(cells) and all(words)


def _is_prose(row: Row) -> bool:
    return not any(map(tidy, row[1:])) and not is_figure(row[0])


class Judge:
    """`verdicts` has each row of the body that is, or may be, no entry. `rows` are those looked at.

    Any number may be a scenario's, so only among `alternatives` is a row judged by its size.
    """

    def __init__(self, body: Grid, header: Sequence[Row], alternatives: bool) -> None:
        self.body, self.alternatives = body, alternatives
        prose = takewhile(_is_prose, reversed(list(body.rows[-_MOST_NOTES:])))
        foot = _EDGE_ROWS + sum(1 for _ in prose)
        edge = sorted({*range(len(body))[:_EDGE_ROWS], *range(len(body))[-foot:]})
        self.columns, self.first = figure_columns([body.rows[i] for i in edge], header[-1])
        self.rows = {index: self.candidate(body.rows[index]) for index in edge}
        self.full = [index for index in edge if is_full(body.rows[index], self.columns)]
        unnamed = (self.rows[index] for index in self.full if not self.rows[index].named[0])
        self.series = common_shape([row.label for row in unnamed if row.label])
        self.verdicts: dict[int, Verdict] = {}
        if self.full:
            self._judge_headings(list(header))
            self._judge_words()
            self._judge_numbers()
            self._judge_remarks()
            self._judge_strays()

    def candidate(self, row: Row) -> Candidate:
        return Candidate(row, self.columns, self.first)

    def _is_kept(self, index: int) -> bool:
        return self.body.source.keeps(self.body.lines[index])

    def _open(self) -> list[int]:
        return [i for i in self.rows if i not in self.verdicts and not self._is_kept(i)]

    def _is_suspect(self, index: int) -> bool:
        row = self.rows[index]
        return bool(row.named[0]) or (self.alternatives and (row.is_signs or row.total == 1))

    def _judge_headings(self, header: list[Row]) -> None:
        """Words below the header continue it where it is incomplete, or no entry is called so."""
        places = [place for place in self.columns if place != self.first]
        for index in range(min(MOST_HEADER_ROWS, self.full[0])):
            row = self.rows[index]
            if self._is_kept(index) or any(map(is_figure, row.cells.values())):
                break
            verdict = wordy_role(row, self.series)
            if is_rule(row.row) or (verdict and verdict.role != HEADER):
                continue
            said = not all(map(is_gap, row.cells.values()))
            dated = (self.series or "").startswith("0") and shape(row.label) != self.series
            if not (verdict or dated or (said and not is_complete(header, places))):
                break
            header.append(row.row)
            self.verdicts[index] = Verdict(HEADER, "sure")

    def _judge_words(self) -> None:
        scales = [index for index in self.full if self.rows[index].is_scales]
        odd = {*filter(self._is_suspect, self.full), *(scales if len(scales) == 1 else ())}
        plain = [index for index in self.full if index not in odd] or self.full
        entries = [self.rows[index].row for index in plain]
        for index in self._open():
            row = self.rows[index] if self.columns else self._as_words(index)
            role = verdict.role if (verdict := wordy_role(row, self.series)) else None
            foot = index > plain[-1]
            noted = self.verdicts.get(index - 1) == (NOTE, "sure") and _is_prose(row.row)
            if is_rule(row.row) or (foot and noted):
                self.verdicts[index] = Verdict(NOTE, "sure")
            elif role in ("directions", "weights") or (
                role == "units" and (foot or index < plain[0])
            ):
                self.rows[index], self.verdicts[index] = row, Verdict(role, "sure")
            elif scales == [index] and (foot or index < plain[0]):
                self.verdicts[index] = Verdict("units", "doubtful")
            elif foot and (is_note(self.body, index, self.columns, entries) or role):
                sure = not row.label or is_note(self.body, index, self.columns, entries)
                self.verdicts[index] = Verdict(NOTE, "sure" if sure else "doubtful")

    def _as_words(self, index: int) -> Candidate:
        """In a table of words alone, a row of directions has words that no other row has."""
        row = self.rows[index].row
        places = [place for place in filled(row) if place != self.first]
        others = [own.row for other, own in self.rows.items() if other != index]
        shared = any(folded(row[p]) == folded(cell_at(own, p)) for p in places for own in others)
        plainly = all(folded(row[place])[:3] in ("min", "max", "cos", "ben") for place in places)
        return Candidate(row, places if plainly and not shared else [], self.first)

    def _judge_numbers(self) -> None:
        """From each end inwards, so that a row is compared with those further from the edge."""
        if not self.columns:
            self._judge_numbers_among_words()
            return
        for inwards in (self._open(), self._open()[::-1]):
            for depth, index in enumerate(inwards[:MOST_ROWS_ABOVE]):
                if index in self.verdicts:
                    continue
                if verdict := self._numeric(index):
                    self.verdicts[index] = verdict
                if verdict is None or verdict.how != "sure":
                    self._judge_run(inwards[depth : depth + 3])
                following = inwards[depth + 1 : depth + 2]
                if index not in self.verdicts and not any(map(self._is_suspect, following)):
                    break
        for index in self._open() if self.alternatives else ():
            # Amid the entries, a row needs its name as well as its numbers to be in doubt.
            verdict = self._numeric(index) if self.rows[index].named[1] else None
            if verdict and verdict.how != "possible":
                self.verdicts[index] = Verdict(verdict.role, "doubtful")

    def _entries(self, without: Sequence[int]) -> list[int]:
        """The rows that are plainly data. Where most are suspect by their numbers, none is."""
        others = [i for i in self.full if i not in without and i not in self.verdicts]
        plain = [index for index in others if not self._is_suspect(index)]
        named = self.rows[without[0]].named[0]
        if named and all(self.rows[index].named[0] for index in others):
            return []
        return plain if plain and (named or 2 * len(plain) >= len(others)) else others

    def _numeric(self, index: int) -> Verdict | None:
        row, others = self.rows[index], self._entries([index])
        if len(others) < (1 if row.named[1] else 2) or not len(row.numbers):
            return None
        if not self.alternatives and row.named != ("weights", True):
            dated = is_dated([self.rows[own].label for own in others])
            worded = row.label and not any(map(str.isdigit, row.label))
            if worded and (
                dated or (index > others[-1] and is_apart(self.body, index, self.columns))
            ):
                return Verdict(ABOUT, "doubtful" if dated else "possible")
            return None
        low, high = sorted((index, min(others, key=lambda own: abs(own - index))))
        apart = any(map(self.body.follows_gap, range(low + 1, high + 1)))
        apart = apart and is_apart(self.body, high, self.columns)
        beside = any(map(self._is_about_entries, (index - 1, index + 1)))
        return numeric_role(row, Entries([self.rows[own] for own in others]), apart, beside)

    def _is_about_entries(self, index: int) -> bool:
        if index in self.verdicts:
            return self.verdicts[index].role not in (HEADER, NOTE)
        return index in self.rows and bool(self.rows[index].named[0])

    def _judge_run(self, inwards: Sequence[int]) -> None:
        for run in (inwards[:3], inwards[:2]) if self.alternatives else ():
            rest = [self.rows[index] for index in self._entries(run)]
            rows = [self.rows[index] for index in run]
            if len(run) > 1 and len(rest) > 2 and are_thresholds(rows, Entries(rest)):
                self.verdicts |= dict.fromkeys(run, Verdict("thresholds", "doubtful"))
                return

    def _judge_numbers_among_words(self) -> None:
        for index in {0, len(self.body) - 1} & set(self._open()):
            cells = self.rows[index].row
            row = Candidate(cells, [p for p in filled(cells) if p != self.first], self.first)
            if len(row.numbers) > 1 and (row.total or row.is_signs):
                role = "weights" if row.total else "directions"
                self.rows[index], self.verdicts[index] = row, Verdict(role, "sure")

    def _judge_remarks(self) -> None:
        """Rows such as `VAT, 20%` stand apart at the foot, and fill few columns."""
        for index in self._open() if self.alternatives and self.columns else ():
            figures = any(map(is_figure, self.rows[index].cells.values()))
            if figures and index > self.full[-1] and is_apart(self.body, index, self.columns):
                self.verdicts[index] = Verdict(NOTE, "doubtful")

    def _judge_strays(self) -> None:
        """Entries do not lie beyond the rows that describe them."""
        sure = {index for index, verdict in self.verdicts.items() if verdict.how == "sure"}
        left = [index for index in self.full if index not in sure]
        for index in filter(self._is_about_entries, sure):
            sides = [own for own in left if own < index], [own for own in left if own > index]
            fewer, more = sorted(sides, key=len)
            for own in fewer if len(fewer) < min(len(more), 5) else ():
                if not self._is_kept(own) and shape(self.rows[own].label) != self.series:
                    self.verdicts[own] = Verdict(UNKNOWN, "doubtful")
