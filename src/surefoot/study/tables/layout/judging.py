"""Going through the rows near a table's edges, to find those that are no entries."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, takewhile

from surefoot.study.tables.cells import filled, folded, is_gap, tidy
from surefoot.study.tables.grid import Grid, Row, cell_at
from surefoot.study.tables.layout.header import MOST_HEADER_ROWS, MOST_ROWS_ABOVE, is_complete
from surefoot.study.tables.layout.odds import (
    ABOUT,
    HOPELESS,
    NEVER,
    UNKNOWN,
    Odds,
    Place,
    odds_of,
)
from surefoot.study.tables.layout.roles import Candidate, Verdict, wordy_role
from surefoot.study.tables.layout.sections import NOTE, is_apart, is_full, is_note, is_rule
from surefoot.study.tables.measures import is_figure
from surefoot.study.tables.series import common_shape, is_dated, labels_rows, shape
from surefoot.study.tables.summaries import statistic_named
from surefoot.study.tables.vocabulary import BOUND, direction_of, is_unit, plain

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
        settled = {index for index, own in self.verdicts.items() if own.how != "possible"}
        return [index for index in self.rows if index not in settled and not self._is_kept(index)]

    def _is_suspect(self, row: Candidate) -> bool:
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
        odd = {i for i, row in self.rows.items() if self._is_suspect(row)}
        odd |= set(scales if len(scales) == 1 else ())
        usual = [index for index in self.full if index not in odd] or self.full
        entries = [self.rows[index].row for index in usual]
        for index in self._open():
            row = self.rows[index] if self.columns else self._as_words(index)
            role = verdict.role if (verdict := wordy_role(row, self.series)) else None
            foot = index > usual[-1]
            worded = not any(map(is_figure, row.row))
            noted = worded and self.verdicts.get(index - 1) == (NOTE, "sure")
            if is_rule(row.row) or (foot and noted):
                self.verdicts[index] = Verdict(NOTE, "sure")
            elif role in ("directions", "weights") or (
                role == "units" and (foot or index < usual[0])
            ):
                self.rows[index], self.verdicts[index] = row, Verdict(role, "sure")
            elif scales == [index] and (foot or index < usual[0]):
                self.verdicts[index] = Verdict("units", "doubtful")
            elif index == 0 and self.alternatives and self.columns and _is_prose(row.row):
                self.verdicts[index] = Verdict("a heading", "possible")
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
        if not self.columns:
            self._judge_numbers_among_words()
            return
        # A row at one end makes those at the other look odd, so the odder end is settled first.
        ends = {end: self._from_end(end) for end in (1, -1)}
        odder = max(ends, key=lambda end: max(ends[end].values(), default=NEVER))
        if any(own.verdict() for own in ends[odder].values()):
            self._record(ends[odder])
            self._record(self._from_end(-odder))
        if not self.alternatives:
            self._judge_labels()
        for index in self._open() if self.alternatives else ():
            if self.rows[index].named[1]:
                odds = self._odds(index, self._open(), Place(amid=True))
                self._record({index: odds._replace(known=False)})

    def _from_end(self, end: int) -> dict[int, Odds]:
        """The odds of the first rows (1) or the last (-1), each beside the rows further in.

        By the chain rule, the odds that several in a run are no entries are the product of theirs.
        """
        inwards, found = self._open()[::end], dict[int, Odds]()
        for depth, index in enumerate(inwards[:MOST_ROWS_ABOVE]):
            if sum(own.log for own in found.values()) < HOPELESS:
                break
            if 2 * depth >= len(inwards) and not self.rows[index].named[0]:
                break
            beside = depth > 0 or any(map(self._is_about_entries, (index - 1, index + 1)))
            paired = depth == 1 and self.rows[index].is_graded_with(self.rows[inwards[0]])
            place = Place(beside=beside, paired=paired)
            found[index] = self._odds(index, inwards[depth + 1 :], place)
        runs = [0, *accumulate(own.log for own in found.values())]
        return {
            index: Odds(max(runs[depth:]) - max(runs[:depth]), own.role, own.known and own.log > 0)
            for depth, (index, own) in enumerate(found.items(), 1)
        }

    def _record(self, odds: Mapping[int, Odds]) -> None:
        self.verdicts |= {index: found for index, own in odds.items() if (found := own.verdict())}

    def _odds(self, index: int, rest: Sequence[int], place: Place) -> Odds:
        row = self.rows[index]
        others = [own for own in rest if own != index and own in self.full]
        others = [own for own in others if not self.rows[own].called]
        judged = self.alternatives or row.named == ("weights", True)
        # A row that is called Total or Mean is checked against the whole table, once that is read.
        otherwise = row.named[0] or BOUND.fullmatch(plain(row.label))
        if not others or not judged or (statistic_named(row.label) and not otherwise):
            return NEVER
        low, high = sorted((index, min(others, key=lambda own: abs(own - index))))
        apart = any(map(self.body.follows_gap, range(low + 1, high + 1)))
        apart = apart and is_apart(self.body, high, self.columns)
        return odds_of(row, [self.rows[own] for own in others], place._replace(apart=apart))

    def _judge_labels(self) -> None:
        """Any numbers may be a scenario's, but a word is no date."""
        entries = [index for index in self._open() if index in self.full]
        for index in {*entries[:1], *entries[-1:]} if len(entries) > 2 else ():
            label = self.rows[index].label
            if not label or any(map(str.isdigit, label)):
                continue
            if is_dated([self.rows[own].label for own in entries[1:-1]]):
                self.verdicts[index] = Verdict(ABOUT, "doubtful")
            elif index == entries[-1] and is_apart(self.body, index, self.columns):
                self.verdicts[index] = Verdict(ABOUT, "possible")

    def _is_about_entries(self, index: int) -> bool:
        role, how = self.verdicts.get(index, (NOTE, ""))
        return role not in (HEADER, NOTE) and how != "possible"

    def _judge_numbers_among_words(self) -> None:
        for index in {0, len(self.body) - 1} & set(self._open()):
            cells = self.rows[index].row
            row = Candidate(cells, [p for p in filled(cells) if p != self.first], self.first)
            if len(row.figures) > 1 and (row.total or row.is_signs):
                role = "weights" if row.total else "directions"
                self.rows[index], self.verdicts[index] = row, Verdict(role, "sure")
        for index in self._open() if self.alternatives else ():
            if self.rows[index].named[1]:
                self.verdicts[index] = Verdict(str(self.rows[index].named[0]), "doubtful")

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
