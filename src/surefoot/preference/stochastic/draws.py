"""Random compatible models, and what each of them says."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.core.arrays import Bools, Floats
from surefoot.core.blocks import Section, Text, counted
from surefoot.core.errors import check_limit
from surefoot.core.result import frame
from surefoot.polytope.sampling import Chains
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.evaluation import Scores, class_levels, passing, values_at, worth
from surefoot.preference.results import Part, frozen
from surefoot.preference.robust.pairwise import outranking_tests
from surefoot.preference.stochastic.completion import Completed
from surefoot.preference.stochastic.region import measured
from surefoot.preference.stochastic.vertex_sampler import Vertices
from surefoot.proof.clock import remaining
from surefoot.proof.forms import pack
from surefoot.proof.logic import Formula

if TYPE_CHECKING:
    import pandas as pd

CHAINS = 16
SECONDS = 120.0
MOST_NUMBERS = 200_000_000


class Streams:
    """Independent streams of compatible models under the study's prior, weighed by `soft`."""

    def __init__(
        self,
        compatible: CompatibleSet,
        seed: int,
        count: int,
        soft: Sequence[tuple[Formula, float]] = (),
        most: int = 0,
    ) -> None:
        self._latent, _, _, completion = measured(compatible, compatible.settings.share_prior, soft)
        self._chains = Chains(self._latent.region, seed, count, min(remaining(), SECONDS), most)
        self.mixed, self.count = self._chains.mixed, self._chains.count
        self._completed = completion and Completed(completion, self._models, seed, self.count)

    def draw(self, per_chain: int, project: Callable[[Floats], Any]) -> Any:
        """Streams x `per_chain` x whatever `project` makes of each model."""
        if self._completed:
            return self._completed.draw(per_chain, lambda points, _: project(points))
        return self._models(per_chain, project)

    def draw_with_places(self, per_chain: int) -> Any:
        """Each model's coordinates, then the score drawn for each of the table's unknowns."""
        if self._completed:
            return self._completed.draw(per_chain, lambda *both: np.hstack(both))
        return self._models(per_chain)

    def _models(self, per_chain: int, project: Callable[[Floats], Any] = np.asarray) -> Any:
        if self._completed:
            self._chains.expect_thinning(self._completed.share)
        return self._chains.draw(per_chain, lambda draws: project(self._latent.increments(draws)))


def streams(
    compatible: CompatibleSet, seed: int, count: int = CHAINS, most: int = 0
) -> Streams | Vertices:
    if compatible.settings.sampler == "vertices":
        return Vertices(compatible, seed, count)
    return Streams(compatible, seed, count, most=most)


@dataclass(frozen=True, eq=False, repr=False)
class Sample(Part):
    """Draws of compatible models. Each array has one row a draw, and is worked out on first use.

    Attributes
    ----------
    values, weights : ndarray
        Of each alternative, and of each criterion.
    parameters : dict
        The weights and any other parameters, by key.
    classes, outranks : ndarray
        For a sorting, and for an outranking model.
    mixed : bool
        False if the walk hit its work limit, so that the draws may be biased.

    References
    ----------
    Kadziński and Tervonen, "Robust multi-criteria ranking with additive value models and holistic
    pair-wise preference statements", European Journal of Operational Research 228 (2013).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> values = cars.sample(100).values
    >>> bool((values[:, 1] > values[:, 0]).all())
    True
    """

    _compatible: CompatibleSet
    points: Floats
    seed: int
    mixed: bool

    @property
    def names(self) -> tuple[str, ...]:
        """The alternatives, in the order of the columns of `values`."""
        return self._compatible.names

    @cached_property
    def values(self) -> Floats:
        """Values; for PROMETHEE net flows, and for ELECTRE the net share outranked or the class."""
        return frozen(worth(self._compatible, self.points))

    @cached_property
    def parameters(self) -> dict[str, Floats]:
        """By key: weights, and any thresholds, interactions, cutting level or vetoes."""
        groups = self._compatible.parameters.items()
        return {key: frozen(values_at(pack(own.values()), self.points)) for key, own in groups}

    @property
    def weights(self) -> Floats:
        return self.parameters["weights"]

    @cached_property
    def classes(self) -> Scores:
        """The position of each alternative's class; by examples, its lowest and its highest."""
        if not self._compatible.rule:
            self._compatible.model.refuse("A class, in a ranking,")
        levels = class_levels(self._compatible, self.points)
        return frozen(levels[..., 0] if levels.shape[2] == 1 else levels)

    @cached_property
    def outranks(self) -> Bools:
        """Draws x first alternative x second."""
        found = passing(outranking_tests(self._compatible), self.points)
        return frozen(found.reshape(-1, len(self.names), len(self.names)))

    @property
    def warnings(self) -> tuple[str, ...]:
        return () if self.mixed else ("The draws may be biased: the walk hit its work limit.",)

    def to_dict(self) -> dict[str, Any]:
        values = dict(zip(self.names, self.values.T.tolist(), strict=True))
        return {"values": values, "seed": self.seed, "warnings": list(self.warnings)}

    def to_frame(self) -> "pd.DataFrame":
        """Each alternative's value, in one row for each draw."""
        return frame(self.values, columns=list(self.names))

    def describe(self) -> list[Section]:
        text = f"{counted(len(self.points), 'compatible model')}, drawn with seed {self.seed}."
        return [Section("Sample", "evidence", [Text(text)])]


def sample(compatible: CompatibleSet, count: int, seed: int) -> Sample:
    check_limit("numbers in a sample", count * compatible.space.size, MOST_NUMBERS)
    # Streams cost a burn-in each, and with no error to state only separate pieces need many.
    source = streams(compatible, seed, CHAINS // 4 if compatible.prover.convex else CHAINS)
    drawn = source.draw(-(-count // source.count), lambda x: x).swapaxes(0, 1)
    points = drawn.reshape(-1, drawn.shape[2])[:count]
    return Sample(compatible, frozen(np.ascontiguousarray(points)), seed, source.mixed)
