"""The share of all models that fit the statements."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from surefoot.core.blocks import Block, Section, Table, Text, counted, listed
from surefoot.core.charts import Shrinkage
from surefoot.core.result import frame
from surefoot.polytope.volume import volume as measure
from surefoot.preference.compatible_set import CompatibleSet
from surefoot.preference.results import Part
from surefoot.preference.stochastic import vertex_sampler
from surefoot.preference.stochastic.draws import SECONDS
from surefoot.preference.stochastic.region import measured
from surefoot.proof.clock import remaining

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Volume(Part):
    """The share of all models that fit the statements.

    Attributes
    ----------
    log10, error : float
        The logarithm of the `share`, and its standard error. An infinite error marks a share that
        is only known to be no larger.
    dimension, lost : int
        Where ties have taken `lost` dimensions, the share is of the slice in which they hold.
    bits : tuple of float
        What each of the `statements` added to the earlier ones.

    References
    ----------
    Greco, Siskos and Słowiński, "Controlling robustness in ordinal regression models", 75th meeting
    of the EURO Working Group on MCDA (2012).

    Examples
    --------
    >>> import surefoot as sf
    >>> table = {"price": {"A": 9, "B": 7, "C": 5}, "speed": {"A": 8, "B": 7, "C": 4}}
    >>> cars = sf.Ranking(table, {"price": "min", "speed": "max"}, ["B > A"])
    >>> cars.volume().dimension
    3
    """

    log10: float
    error: float
    dimension: int
    lost: int
    statements: tuple[str, ...]
    bits: tuple[float, ...]
    converged: bool
    seed: int
    sampler: str
    measure: str
    prior_weights: dict[str, float]

    @property
    def share(self) -> float:
        """The share of all models that is left: 10 to the power of `log10`."""
        return float(10**self.log10)

    @property
    def warnings(self) -> tuple[str, ...]:
        said = "The volume did not reach the accuracy sought within its limits; see its error."
        return () if self.converged else (said,)

    def to_dict(self) -> dict[str, Any]:
        bits = zip(self.statements, self.bits, strict=True)
        found = {
            "log10": _finite(self.log10),
            "error": _finite(self.error),
            "dimension": self.dimension,
            "share": self.share,
            "converged": self.converged,
            "sampler": self.sampler,
            "seed": self.seed,
            "statements": [{"statement": text, "bits": _finite(own)} for text, own in bits],
            "prior_weights": self.prior_weights,
        }
        return {"volume": found}

    def to_frame(self) -> "pd.DataFrame":
        """The bits of information in each statement."""
        return frame({"bits": self.bits}, index=list(self.statements))

    def describe(self) -> list[Section]:
        blocks: list[Block] = [Text(self._summary())]
        if self.statements and math.isfinite(self.log10):
            left = -np.cumsum(self.bits) * math.log10(2)
            rows = zip(self.statements, self.bits, left, strict=True)
            blocks += [
                Text(
                    "The more models a statement rules out, the more it says: a halving is 1 bit."
                ),
                Table(
                    ["Statement", "Bits", "Models left"],
                    [[text, round(bits, 2), _share(log10)] for text, bits, log10 in rows],
                ),
                Shrinkage("Models left after each statement", self.statements, left),
            ]
        expected = listed([f"{name} {w:.0%}" for name, w in self.prior_weights.items()], 12)
        assumed = f"The volume counts {self.measure}."
        if self.sampler == "vertices":
            assumed = (
                "The volume counts corner models, each a single step, so it is no true volume."
            )
        return [
            Section("How much the statements narrow down", "evidence", blocks),
            Section(
                "What the volume means",
                "assumptions",
                [Text(f"{assumed} Before any statement, the expected weights are {expected}.")],
            ),
        ]

    def _summary(self) -> str:
        models = "the models in which the ties hold" if self.lost else "all models"
        if not math.isfinite(self.error):
            return f"At most {_share(self.log10)} of {models} fit the statements."
        error = f", give or take {10**self.error - 1:.0%} of that" if self.error >= 0.002 else ""
        ties = f" (ties took {self.lost:,})" if self.lost else ""
        return (
            f"{_share(self.log10)} of {models} fit the statements{error}. They have "
            f"{counted(self.dimension, 'free parameter')}{ties}."
        )


def _finite(value: float) -> float | None:
    return value + 0.0 if math.isfinite(value) else None


def _share(log10: float) -> str:
    if log10 > -3 or log10 == -math.inf:
        return f"{100 * 10**log10:.3g}%"
    if log10 > -9:
        return f"1 in {float(f'{10**-log10:.2g}'):,.0f}"
    return f"1 in 10^{-log10:.1f}"


def volume(compatible: CompatibleSet, seed: int, error: float) -> Volume:
    model, settings = compatible.model, compatible.settings
    latent, dimension, lost, completion = measured(compatible, settings.volume_prior)
    if settings.sampler == "vertices":
        found, lost = vertex_sampler.volume(compatible), 0
    else:
        found = measure(latent.region, seed, error, min(remaining(), SECONDS))
        if completion:
            found = completion.volume(found, latent, seed, error)
    sizes = np.array(
        [each.stop - each.start for each in model.shapes] or [1] * len(compatible.table.criteria)
    )
    weights = sizes
    if settings.prior == "balanced":
        weights = np.array(compatible.table.tree.even_weights((sizes > 0).tolist()))
    return Volume(
        found.log10,
        found.error,
        dimension,
        lost,
        compatible.texts,
        tuple(0.0 - step / math.log10(2) for step in found.steps),
        found.converged,
        seed,
        settings.sampler,
        compatible.measure(settings.volume_prior),
        dict(
            zip(
                compatible.table.criterion_names.all,
                (weights / weights.sum()).tolist(),
                strict=True,
            )
        ),
    )
