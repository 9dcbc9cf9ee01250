"""A first study for a table, commented so that it can be finished by hand.

Nothing that decides the result is guessed: what neither the file nor the user states is "?",
and a table that may be read in two ways gets no study until the user has chosen.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from surefoot.core.blocks import counted, listed
from surefoot.core.errors import InputError, located, suggest
from surefoot.core.render import printable
from surefoot.core.version import FORMAT
from surefoot.preference.inputs.criteria import UNSTATED
from surefoot.preference.inputs.statements import quoted
from surefoot.study.files.document import KINDS
from surefoot.study.files.editing import spelt, spelt_key
from surefoot.study.tables.cells import tidy
from surefoot.study.tables.columns import Column, check_directions, survey
from surefoot.study.tables.naming import likeliest_names
from surefoot.study.tables.parameters import stated_thresholds, stated_weights
from surefoot.study.tables.table import Table


class Starter:
    """`directions` and `orders` hold what the user has said of each column; None leaves one out."""

    def __init__(self, table: Table, kind: str, directions: Mapping[str, str] | None = None):
        if kind not in KINDS:
            raise InputError(f"{kind!r} is not a kind of study. {suggest(kind, KINDS)}")
        for doubt in table.doubts:
            with located(table.source.file):
                raise doubt
        self.table, self.kind = table, kind
        table.scenarios = kind == "scenario"
        self.directions: dict[str, str | None] = {
            table.columns[table.position(name)]: way for name, way in (directions or {}).items()
        }
        self.orders: dict[str, Sequence[str]] = {}
        if not table.scenarios:
            table.name_by(likeliest_names(table, self.directions))
        self.columns = survey(table, self.directions)
        for column in self.columns:
            if column.name in self.directions and column.kind != "numbers":
                raise InputError(
                    f"{column.name!r} cannot be given a direction: "
                    f"{column.note or 'it holds words, which need an order'}."
                )
        if any(self._overrules_tag(column) for column in self.columns):
            table.source = table.source.model_copy(update={"tags": False})
        if not self.used:
            need = "Scenarios need one" if table.scenarios else "Criteria need that, or a few words"
            raise InputError(f"{table.source.file} has no column of numbers. {need}.")

    def _overrules_tag(self, column: Column) -> bool:
        given = self.directions.get(column.name, column.direction)
        return column.source == "its heading" and given != column.direction

    @property
    def used(self) -> list[Column]:
        usable = (column for column in self.columns if column.kind != "unusable")
        return [column for column in usable if self.directions.get(column.name, True)]

    @property
    def unstated(self) -> list[Column]:
        """The criteria that still need a direction, or an order for their words."""
        said = {*self.directions, *self.orders}
        open_ = [own for own in self.used if not own.direction and own.name not in said]
        return [] if self.table.scenarios else open_

    def text(self) -> str:
        body = self._scenario() if self.table.scenarios else self._preference()
        lines = [f"format = {FORMAT}", f'kind = "{self.kind}"', *body, ""]
        # A comment cannot hold control characters, and a table's cells can.
        return "\n".join(map(printable, lines))

    def remarks(self) -> list[str]:
        """What the user must know of how the table was read, in sentences."""
        table, said = self.table, [] if self.table.scenarios else [self._alternatives()]
        for way in ("min", "max"):
            for source in dict.fromkeys(own.source for own in self.used if own.direction == way):
                names = [o.name for o in self.used if (o.direction, o.source) == (way, source)]
                names = [repr(name) for name in names if name not in self.directions]
                source = "the headings" if source == "its heading" else source
                said += [f'From {source}, "{way}": {listed(names, 30)}.'] if names else []
        if weights := self._weights():
            said.append(f"The weights in {table.noun} {weights[1]} became statements.")
        elif count := sum(row.role == "weights" for row in table.aside):
            why = "come in several sets" if count > 1 else "do not match the criteria one for one"
            said.append(f"The weights {why}, so they are not used.")
        if self._thresholds:
            said.append(f'The thresholds call for outranking, so model = "{self._model}".')
        said += [f"{own.name!r}: {own.note.rstrip('.')}." for own in self.used if own.note]
        said += [f"{o.name!r} is left out: {o.note}." for o in self.columns if o.kind == "unusable"]
        said += [table.encoding_note()] if table.accented() else []
        return [*self._faults(), *table.warnings, *said]

    def _alternatives(self) -> str:
        """A row of weights that looks just like an entry is one, so both ends are shown."""
        names = [f"{name:.40}" for name in self._names]
        shown = names if len(names) < 9 else [*names[:3], f"{len(names) - 6} more", *names[-3:]]
        return f"The alternatives: {listed(shown, 9)}."

    @cached_property
    def _names(self) -> list[str]:
        table, column = self.table, self.table.id_column
        return list(map(tidy, range(1, len(table) + 1) if column is None else table.cells(column)))

    def _faults(self) -> list[str]:
        """What a run would stop at, whatever the directions."""
        sound = [own.name for own in self.used if own.kind == "numbers" and not own.faulty]
        try:
            if self.table.scenarios:
                self.table.numbers(sound)
                return []
            self.table.names()
            check_directions(self.table, self.directions)
            gaps = int(np.isnan(self.table.spans(sound)[0]).sum())
        except InputError as error:
            return [str(error)]
        cells = counted(gaps, "cell")
        return [f"There is no figure in {cells}. Fill them in, or set `missing`."] if gaps else []

    def _source(self) -> str:
        table = self.table
        source = table.source.model_dump(exclude_none=True, mode="json")
        source |= {key: table.reading[key] for key in ("transpose", "id") if key in table.reading}
        source |= {} if table.is_unicode else {"encoding": table.reading["encoding"]}
        return spelt(source if len(source) > 1 else source["file"])

    def _preference(self) -> list[str]:
        first, last = (quoted(self._names[end]) for end in (0, -1))
        lines = [f"table = {self._source()}", ""]
        if self.kind == "sorting":
            lines += [
                "# The classes, worst first.",
                'classes = ["poor", "fair", "good"]',
                "# A column that gives the class of some alternatives, if the table has one.",
                '# examples = "grade"',
                "",
            ]
        if self._thresholds:
            lines += ["# The table gives thresholds.", f'model = "{self._model}"', ""]
        example = f"{first} in good" if self.kind == "sorting" else f"{first} > {last}"
        example = example.replace(" > ", " outranks ") if self._model == "electre" else example
        return [
            *lines,
            "# A gap in the table stops the run. To let it be any value in the range:",
            '# missing = "unknown"',
            "",
            f"# What you are sure of, such as {spelt(example)}.",
            "# `surefoot ask` adds to this list by asking you questions.",
            *self._statements(),
            "",
            '# "max": more is better. "min": less is better. Replace each "?" with one of them.',
            '# Put words worst first, and remove their direction = "?". Other columns are ignored.',
            "[criteria]",
            *map(self._criterion, self.columns),
        ]

    def _weights(self) -> tuple[dict[str, float], int] | None:
        """Weights are shares of a whole, so they hold only if they are about the same criteria."""
        found, used = stated_weights(self.table), {own.name for own in self.used}
        if found is None or not set(found[0]) <= used:
            return None
        total = sum(found[0].values())
        if math.isclose(total, 100) or math.isclose(total, 1):
            return {name: round(own / total, 12) for name, own in found[0].items()}, found[1]
        points = max(found[0].values()) > 1 or abs(total - 1) <= 0.02
        scaled = {name: own if points else round(100 * own, 9) for name, own in found[0].items()}
        return (scaled, found[1]) if set(scaled) == used else None

    def _statements(self) -> list[str]:
        if (weights := self._weights()) is None:
            return ["statements = []"]
        texts = (f"weight({quoted(name)}) = {tidy(own)}" for name, own in weights[0].items())
        origin = f"  # From {self.table.noun} {weights[1]} of the table."
        return ["statements = [", origin, *(f"  {spelt(text)}," for text in texts), "]"]

    @cached_property
    def _thresholds(self) -> dict[str, dict[str, Any]]:
        return {} if self.table.scenarios else stated_thresholds(self.table)

    @property
    def _model(self) -> str:
        vetoes = any("veto" in own for own in self._thresholds.values())
        return "electre" if vetoes else "promethee" if self._thresholds else "additive"

    def _criterion(self, column: Column) -> str:
        key, name = spelt_key(column.name), column.name
        if column.kind == "unusable" or not self.directions.get(name, True):
            return f"# {key} is left out{f': {column.note}' if column.kind == 'unusable' else ''}."
        keys: dict[str, Any] = {
            "direction": self.directions.get(name, column.direction) or UNSTATED
        }
        if column.kind == "words":
            order = self.orders.get(name)
            keys = {"levels": list(order)} if order else {"levels": list(column.words), **keys}
        keys |= self._thresholds.get(name, {})
        note = f"  # {column.note}" if column.note and not column.faulty else ""
        return f"{key} = {spelt(keys['direction'] if list(keys) == ['direction'] else keys)}{note}"

    def _scenario(self) -> list[str]:
        columns = [column.name for column in self.used]
        return [
            f"scenarios = {self._source()}",
            "# A gap in the table stops the run. To leave such rows out:",
            '# missing = "drop"',
            "",
            "# A first model to replace with your own: the lowest ceiling over each column.",
            'minimize = "sum(ceiling)"',
            "# These must hold in each scenario. Those under `certain` are never relaxed.",
            'uncertain = ["outcome <= ceiling"]',
            "certain = []",
            "# For the cheapest decision that fails in at most 5% of new scenarios:",
            '# risk = "5%"',
            "# To count the failures on later rows:",
            '# check = "later.csv"',
            "",
            "[variables]",
            'ceiling = { like = "outcome" }',
            "",
            "# Names for groups of columns.",
            "[data]",
            f"outcome = {spelt(_group(columns, self.table.columns))}",
        ]


def starter(table: Table, kind: str = "ranking") -> str:
    return Starter(table, kind).text()


def _group(chosen: list[str], columns: Sequence[str]) -> Any:
    span = columns.index(chosen[-1]) - columns.index(chosen[0]) + 1
    return {"from": chosen[0], "to": chosen[-1]} if span == len(chosen) > 3 else chosen
