"""What every model states."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import ClassVar, NamedTuple, NoReturn

import numpy as np

from surefoot.core.arrays import Floats, Ints
from surefoot.core.errors import InputError
from surefoot.preference.inputs.checks import Interval
from surefoot.preference.inputs.settings import Settings
from surefoot.preference.inputs.table import Performance
from surefoot.preference.inputs.thresholds import THRESHOLDS
from surefoot.proof.claims import Tests
from surefoot.proof.forms import Form
from surefoot.proof.logic import Row


class Shape(NamedTuple):
    """A criterion's function: 0 at `points[0]`, it rises by one coordinate to each next point.

    `bend` is 1 where it is concave, and -1 where it is convex.
    """

    start: int
    points: Sequence[Fraction | float]
    bend: int = 0

    @property
    def stop(self) -> int:
        return self.start + len(self.points) - 1

    @property
    def forms(self) -> list[Form]:
        return [Form.run(self.start, stop) for stop in range(self.start, self.stop + 1)]

    @property
    def widths(self) -> Floats:
        """The shares of the weight that the coordinates take if the function is straight."""
        widths = np.array(
            [float(b - a) for a, b in zip(self.points, self.points[1:], strict=False)]
        )
        return widths / widths.sum() if widths.all() else np.full(len(widths), 1 / len(widths))


class Corners(NamedTuple):
    """Plain models, as rows of coordinates, and their Dirichlet parameters in a mixture."""

    models: Floats
    dirichlet: Floats


class Model:
    """Parameters are coordinates in `blocks`, then spare ones, which no total limits.

    Between the two lie the `reserved` coordinates of the class thresholds. A spare coordinate is
    what a value gains inside a cell's range, or beyond a criterion's; `ceilings` has the most that
    each can be, in terms of earlier ones, or None. A method raises where its question has no
    meaning for the model.
    """

    title: ClassVar[str]
    measure: ClassVar[str]
    criterion_keys: ClassVar[tuple[str, ...]] = ()
    # Whether an alternative has a value, and so a rank.
    valued: ClassVar[bool] = True
    # Whether it is built on differences between alternatives, and so has an outranking.
    pairwise: ClassVar[bool] = False
    # Whether `shapes` are marginal value functions of the scores, with break points.
    marginal: ClassVar[bool] = False

    def __init__(self, table: Performance, settings: Settings) -> None:
        for criterion in table.criteria:
            for key in ("shape", "breakpoints", *THRESHOLDS):
                if getattr(criterion, key) is not None and key not in self.criterion_keys:
                    raise InputError(
                        f"criteria.{criterion.name}: {key} has no meaning for the "
                        f"{settings.model} model. Remove it, or choose another model."
                    )
        self.table, self.settings = table, settings
        self.blocks: list[int] = []
        self.ceilings: list[Form | None] = []
        # Which spare coordinate each of `table.unknowns` goes into.
        self.unknown_spares: list[int] = []
        # Given too, but on spare coordinates; `spares_at` meets them by construction.
        self.spare_rows: list[Row] = []
        self.positive: list[int] = []
        self.given: list[Row] = []
        self.shapes: list[Shape] = []
        self.exchanges: Ints | None = None
        # For a model without shapes: its coordinates' Dirichlet parameters in the balanced prior.
        self.dirichlet: Floats | None = None
        # Or, where its coordinates are bound by rows: for each criterion, the models to mix.
        self.corners: list[Corners] = []
        # The least and the greatest value that an alternative can have.
        self.span: Interval = Fraction(0), Fraction(1)

    @property
    def unit(self) -> Form:
        return Form.run(0, self.blocks[0])

    @property
    def spare(self) -> int:
        return len(self.ceilings)

    @property
    def row_values(self) -> list[Form]:
        """One for each row of `table.valued`."""
        self.refuse("A value or a rank of an alternative")

    @property
    def row_facets(self) -> list[list[Form]]:
        """One row is at least as good as another where it is so on all of these."""
        return [self.row_values]

    @cached_property
    def values(self) -> list[Form]:
        """The value of each alternative, new ones included."""
        return self.row_values[: len(self.table.scores)]

    def value(self, a: int) -> Form:
        """Of an alternative in a statement, which may have been screened out."""
        return self.row_values[self.table.row(a)]

    def spares_at(self, points: Floats, places: Floats, random: np.random.Generator) -> Floats:
        """Tries x points x spare coordinates, from the same of scores for `table.unknowns`."""
        return places

    def _new_spare(self, ceiling: Form | None, reserved: int) -> Form:
        place = sum(self.blocks) + reserved + self.spare
        own = Form.run(place, place + 1)
        self.ceilings.append(ceiling)
        self.spare_rows += [] if ceiling is None else [Row(ceiling - own, False)]
        return own

    def in_place_of(self, a: int, newcomer: int) -> list[Form]:
        """The values of the table's alternatives, once a new one has taken the place of a."""
        return [self.values[newcomer if b == a else b] for b in range(self.table.count)]

    def partial(self, a: int, j: int) -> Form:
        """Criterion j's part of the value in row a."""
        self.refuse("A comparison on chosen criteria")

    def values_on(self, criteria: Sequence[int]) -> list[Form]:
        """The alternatives' values on these criteria alone."""
        rows = range(len(self.table.scores))
        return [Form.total([self.partial(a, j) for j in criteria]) for a in rows]

    def weight(self, j: int) -> Form:
        return Form.run(self.shapes[j].start, self.shapes[j].stop)

    def interaction(self, i: int, j: int) -> Form:
        self.refuse("An interaction", 'Use model = "choquet".')

    def outranking(self, first: Ints, second: Ints) -> Tests:
        """One test for each pair."""
        self.refuse("Outranking", "Write A >= B.")

    def parameters(self) -> dict[str, dict[str, Form]]:
        """What users read off a model, by JSON key and name."""
        names = self.table.criterion_names.all
        return {"weights": {name: self.weight(j) for j, name in enumerate(names)}}

    def refuse(self, what: str, fix: str = "") -> NoReturn:
        raise InputError(
            f"{what} has no meaning for the {self.settings.model} model. {fix}".strip()
        )


class Revalued(Model):
    """Another model's parameters, with other forms for the values of its rows."""

    criterion_keys = ("shape", "breakpoints", *THRESHOLDS)

    def __init__(self, model: Model, values: list[Form]) -> None:
        super().__init__(model.table, model.settings)
        self._model, self._values = model, values
        self.blocks, self.span = model.blocks, model.span

    @property
    def row_values(self) -> list[Form]:
        return self._values

    def partial(self, a: int, j: int) -> Form:
        return self._model.partial(a, j)

    def weight(self, j: int) -> Form:
        return self._model.weight(j)

    def interaction(self, i: int, j: int) -> Form:
        return self._model.interaction(i, j)

    def outranking(self, first: Ints, second: Ints) -> Tests:
        return self._model.outranking(first, second)
