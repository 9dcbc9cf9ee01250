"""A table as it was read, whose columns become numbers on request."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.blocks import Percentage
from surefoot.core.errors import InputError
from surefoot.core.work import checkpoint
from surefoot.study.tables.cells import folded, is_gap, tidy
from surefoot.study.tables.codes import blank_codes, check_codes, refuse_dates
from surefoot.study.tables.doubts import DoubtError, skip_or_keep
from surefoot.study.tables.frame import Frame
from surefoot.study.tables.gaps import gaps_in_words
from surefoot.study.tables.grid import cell_at, label_of
from surefoot.study.tables.measures import DATE, Figures, measure, read_figures
from surefoot.study.tables.summaries import ends_in, ends_in_extremes, summary_rows


class Table(Frame):
    @cached_property
    def figures(self) -> dict[int, Figures]:
        """How each column was read that held more than plain numbers."""
        return {}

    def numbers(self, names: Sequence[str]) -> Floats:
        """The columns as finite numbers, rows x names."""
        values = self.with_gaps(names)
        if len(gaps := np.argwhere(np.isnan(values))):
            row, column = gaps[0][0], self.position(names[gaps[0][1]])
            first = self.place(column, row), tidy(self.cells(column, row + 1)[row])
            lines = [self.lines[row] for row in np.unique(gaps[:, 0])]
            raise InputError(gaps_in_words(*first, len(gaps), lines, self.noun, self.scenarios))
        return values

    def spans(self, names: Sequence[str]) -> tuple[Floats, Floats]:
        """Each cell's lower and upper end, rows x names: equal for a value, and NaN for a gap."""
        columns = [self.position(name) for name in names]
        typed = "sheet" in self.reading or self.reading.get("delimiter", ",") != ","
        if typed and not self.source.decimal and self.decimal == ".":
            # Names such as 1.2 and dates such as 12.05 have points in every country.
            self.decimal = self.decimal_in(columns)
        low = self.lower_ends(columns)
        if "header" in self.reading or not self.rows:
            blank_codes(low, self.source)
            for warning in check_codes(low, names, self.source, self.lines, self.scenarios):
                self.warn(warning)
        if columns and self.rows:
            self._refuse_summaries(low)
        ranged = [at for at, column in enumerate(columns) if self._has_ranges(column)]
        high = low.copy() if ranged else low
        for at in ranged:
            high[~np.isnan(low[:, at]), at] = self.figures[columns[at]].high[~np.isnan(low[:, at])]
        if ranged:
            # To a spreadsheet a range is text, which its sums pass over.
            self._refuse_summaries(np.where(low < high, np.nan, low))
        return low, high

    def _has_ranges(self, column: int) -> bool:
        own = self.figures.get(column)
        return own is not None and bool((own.low < own.high).any())

    def with_gaps(self, names: Sequence[str]) -> Floats:
        """Like `numbers`, with NaN for each gap."""
        low, high = self.spans(names)
        for row, at in np.argwhere(low < high) if high is not low else ():
            column = self.position(names[at])
            raise InputError(
                f"{self.place(column, row)}: {tidy(self.cells(column)[row])!r} is not a number but "
                "a range. Put one number there."
            )
        if self.scenarios:
            refuse_dates(low, names, self.source)
        return low

    def lower_ends(self, columns: Sequence[int]) -> Floats:
        """Halving keeps the slow reading, cell by cell, to the columns that need it."""
        checkpoint()
        values = self._at_once(columns) if columns else np.empty((len(self), 0))
        if values is not None and np.isfinite(values).all():
            return values
        if half := len(columns) // 2:
            return np.hstack([self.lower_ends(columns[:half]), self.lower_ends(columns[half:])])
        return self.read_column(columns[0])[:, None]

    def _at_once(self, columns: Sequence[int], rows: Sequence[int] | None = None) -> Floats | None:
        """The cells in one step, where the kind of file allows it and they are plain numbers."""
        if len(columns) > 1:
            return None
        cells = self.cells(columns[0])
        cells = cells if rows is None else [cells[row] for row in rows]
        plain = all(type(cell) in (float, int, Percentage) for cell in cells)
        return np.array(cells, dtype=float)[:, None] if plain else None

    def read_column(self, column: int) -> Floats:
        """The cells' lower ends, with NaN for gaps."""
        cells = self.computed(column)
        low, high = np.full(len(self), np.nan), np.full(len(self), np.nan)
        texts = {cell for cell in cells if not isinstance(cell, float | int) or cell != cell}
        gaps = {cell for cell in texts if self._is_gap(cell)}
        rows = [row for row, cell in enumerate(cells) if cell == cell and cell not in gaps]
        for row in (row for row, cell in enumerate(cells) if cell in gaps and not is_gap(cell)):
            if not rows:
                raise InputError(f"{self.place(column, row)}: {cells[row]!r:.60} is not a number.")
            self._refuse_words(row, column)
        if not rows:
            return low
        if (plain := self._at_once([column], rows)) is not None and np.isfinite(plain).all():
            low[rows] = plain[:, 0]
            return low
        for row in (row for row in rows if measure(cells[row]) is None):
            self._refuse_words(row, column)
            break
        found = read_figures(
            [cells[row] for row in rows],
            self.source.decimal,
            self.decimal,
            lambda at: self.place(column, rows[at]),
        )
        if found.unit == DATE and self.scenarios:
            raise InputError(
                f"{self.place(column, rows[0])}: {tidy(cells[rows[0]])!r} is not a number but a "
                "date, which labels a scenario. Leave the column out of the data."
            )
        if found.note.startswith("all counted"):
            self.warn(f"the times under {self.columns[column]!r} are {found.note}.")
        low[rows], high[rows] = found.low, found.high
        self.figures[column] = found._replace(low=low, high=high)
        return low

    def _is_gap(self, cell: object) -> bool:
        """A scenario has no use for words, so there any word marks a gap, in any language."""
        if isinstance(cell, str) and cell[-1:].isdigit() and cell[:1] != "#":
            return False
        word = folded(cell)
        if is_gap(cell) or word in map(folded, self.source.missing_codes or ()):
            return True
        wordy = word.startswith("#") or not any(map(str.isdigit, word))
        return self.scenarios and wordy and "inf" not in word and measure(cell) is None

    def _refuse_words(self, row: int, column: int) -> None:
        """A row of different words, where its neighbour has figures, is no entry with a slip."""
        if len(self.rows) < 2 or self.source.keeps(self.lines[row]):
            return
        own, beside = self.rows[row], self.rows[row - 1 if row else 1]
        places = [p for p in range(self.first + 1, len(beside)) if measure(beside[p])]
        cells = [cell_at(own, place) for place in {*places, column}]
        words = {folded(cell) for cell in cells if not is_gap(cell) and not measure(cell)}
        if len(words) > 1 and not any(map(measure, cells)):
            choices = dict([next(iter(skip_or_keep(self.source, self.lines[row]).items()))])
            choices |= {"end the table above it": {"last": self.lines[row - 1]}} if row else {}
            raise DoubtError(
                f"{self.place(column, row)}: {tidy(own[column])!r:.60} is not a number. The whole "
                f"{self.noun} holds words, so it may give units, directions or headings.",
                choices,
            )

    @np.errstate(over="ignore", invalid="ignore")
    def _refuse_summaries(self, values: Floats) -> None:
        """Totals stand at either end of a table."""
        ends = [*range(len(self))[:2], *range(len(self))[-8:]]
        ends = [row for row in ends if not self.source.keeps(self.lines[row])]
        labels = {row: label_of(self.rows[row]) for row in ends}
        rows, last = summary_rows(labels, values), len(self) - 1
        series = last in labels and self.continues_series(last)
        if last in labels and not series and ends_in(np.sum, values):
            rows = rows or [last]
        if (
            0 in labels
            and not self.continues_series(min(4, last))
            and ends_in(np.sum, values[::-1])
        ):
            rows = rows or [0]
        if last in labels and not series and not self.scenarios and ends_in_extremes(values):
            rows = rows or [last - 1, last]
        if rows:
            raise DoubtError(
                f"{self.source.file}, {self.noun} {self.lines[rows[0]]} ({labels[rows[0]]:.60}) "
                f"sums up the other {self.noun}s.",
                skip_or_keep(self.source, *(self.lines[row] for row in rows)),
            )
        if last in labels and not series and ends_in(np.mean, values):
            self.warn(f"{self.where(last)} is the mean of the others. Is it an entry?")
