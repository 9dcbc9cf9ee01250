"""Chances in a noisy sorting. No model fits all its examples, so they come from the fitted one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from surefoot.core.arrays import Floats
from surefoot.core.blocks import Section, Text
from surefoot.core.errors import ContradictionError
from surefoot.preference.advice.likely_classes import Assignment
from surefoot.preference.fitting.fit import Fit
from surefoot.preference.fitting.validation import FEWEST_EXAMPLES
from surefoot.preference.results import frozen
from surefoot.preference.scoring.scored import Scored
from surefoot.preference.stochastic.credibility import MOST_IN_DOUBLES, Credibility


@dataclass(frozen=True, eq=False, repr=False)
class FittedCredibility(Credibility):
    """Shares are the fit's probabilities. Nothing is drawn, so they have no sampling error."""

    scored: Scored

    def to_dict(self) -> dict[str, Any]:
        return {
            "credibility": self.credibility,
            "credibility_error": self.error,
            "class_acceptability": dict(zip(self.names, self.acceptability.tolist(), strict=True)),
        }

    def describe(self) -> list[Section]:
        text = "No model fits all the examples, so these are the fitted model's probabilities."
        blocks = Text(text), self.scored.table(self.names)
        return [Section("The chance of each class", "certainty", blocks)]


def _chances(fit: Fit) -> tuple[tuple[str, ...], Floats]:
    """The classes, and rows x classes."""
    if not (grading := fit.scored.grading) or not grading.noise:
        raise ContradictionError(
            "The statements contradict each other, so no model is compatible. A fit gives chances "
            f"in their place only in a sorting, with {FEWEST_EXAMPLES} or more examples that are "
            "not all in one class. Use fit() or conflicts()."
        )
    return grading.labels, grading.noise.chances(np.array(list(fit.scored.values.values())))


def credibility(fit: Fit, seed: int) -> Credibility:
    """A pair's share is the chance that the first is in no lower class, if noise is independent."""
    labels, chances = _chances(fit)
    count = len(chances) - len(fit.new)
    chances, same = chances[:count], np.eye(count, dtype=bool)
    own = chances.astype(np.float32 if count > MOST_IN_DOUBLES else float)
    shares = np.minimum(own @ own.cumsum(axis=1).T, 1)
    shares[same] = 1
    return FittedCredibility(
        names=fit.scored.names[:count],
        shares=frozen(shares),
        proved=frozen(same),
        axis="class",
        places=labels,
        acceptability=frozen(chances),
        place_proved=frozen(np.zeros(chances.shape, bool)),
        error=0.0,
        draws=0,
        converged=True,
        seed=seed,
        scored=fit.scored,
    )


def assignment(fit: Fit) -> Assignment:
    (labels, chances), scored = _chances(fit), fit.scored
    assert scored.classes is not None and scored.probabilities is not None
    order = sorted(scored.names, key=scored.ranks.__getitem__)
    return Assignment(
        expected=frozen(chances[: len(chances) - len(fit.new)] @ np.arange(len(labels))),
        variance=0.0,
        set_aside=(),
        notes=(),
        labels=labels,
        classes={name: scored.classes[name] for name in order},
        chances={name: scored.probabilities[name][scored.classes[name]] for name in order},
        weights=fit.weights,
        new=fit.new,
        by_cost=bool(scored.grading and scored.grading.costs is not None),
    )
