"""The walk among atoms, against plain rejection from Dirichlet draws."""

import numpy as np
import pytest

from surefoot.polytope.atoms import AtomWalk
from surefoot.polytope.region import Prior
from surefoot.polytope.sampling import Chains
from tests.polytope.regions import assert_inside, passes, region

CELLS, GROUPS, STREAMS = 60, 3, 32


def prior_draws(shapes, gaps, count, random):
    weights = random.dirichlet(np.ones(GROUPS), count)
    parts = [random.dirichlet(shapes, count) * weights[:, [g]] for g in range(GROUPS)]
    return np.hstack(parts + [random.dirichlet(gaps, count)] * bool(gaps))


def steps(seed, lead, gaps, count):
    """Rows on step functions, which a few percent of the prior meets; and those draws."""
    random = np.random.default_rng(seed)
    shapes = np.append(lead, random.dirichlet(np.full(CELLS, 2.0)))
    draws = np.vstack([prior_draws(shapes, gaps or [1], count // 4, random) for _ in range(4)])
    draws = draws if gaps else draws[:, :-1]
    places = random.random((2, 60, GROUPS, 1))
    rises = places > np.linspace(0, 1, CELLS)
    own, other = np.concatenate([places, places**0.3, rises], axis=3).reshape(2, 60, -1)
    rows = np.hstack([own, np.tile([-1, 0], (60, 1))]) if gaps else own - other
    rows *= np.where(np.median(draws[:2000] @ rows.T, axis=0) < 0, -1, 1)[:, None]
    holding = np.logical_and.accumulate(draws @ rows.T > 0, axis=1)
    rows = rows[holding.mean(axis=0) > 0.04]
    kept = draws[holding[:, len(rows) - 1]]
    blocks = (GROUPS * len(shapes), *[2] * bool(gaps))
    prior = Prior(blocks, (len(shapes),) * GROUPS, shapes=np.append([*shapes] * GROUPS, gaps))
    return rows, prior, kept


def features(draws):
    """Running sums, the largest atoms, and how often a coordinate is of each magnitude."""
    own = draws[:, : GROUPS * (CELLS + 2)].reshape(len(draws), GROUPS, -1)
    sizes = [(own > size).sum(axis=2) for size in (1e-1, 1e-2, 1e-4, 1e-8)]
    sums = own.cumsum(axis=2)[..., [0, 1, 20, 40, -1]].reshape(len(draws), -1)
    return np.hstack([sums, sums**2, own[..., 2:].max(axis=2), *sizes, draws[:, -1:]])


def assert_like(made, kept, per_stream):
    chains = Chains(made, 1, STREAMS)
    assert isinstance(chains._convex.walk, AtomWalk) and chains.mixed
    draws = chains.draw(per_stream)
    assert_inside(made, draws)
    means, exact = np.array([features(own).mean(axis=0) for own in draws]), features(kept)
    error = np.sqrt(means.var(axis=0, ddof=1) / STREAMS + exact.var(axis=0) / len(exact))
    scores = (means.mean(axis=0) - exact.mean(axis=0)) / (error + 1e-12)
    assert abs(scores).max() < 4.2
    assert np.sqrt(np.mean(scores**2)) < 1.7


CASES = [([1.0, 0.4], []), ([0.2, 0.06], [4.0, 5.0])]


@pytest.fixture(autouse=True)
def _always_among_atoms(monkeypatch):
    monkeypatch.setattr("surefoot.polytope.atoms.FEWEST_POLES", 20)
    monkeypatch.setattr("surefoot.polytope.mixing.MANY_COORDINATES", 0)
    monkeypatch.setattr("surefoot.polytope.sampling.LARGE_SHARE", 2)


@pytest.mark.parametrize("scale", [1, pytest.param(12, marks=pytest.mark.long)])
@pytest.mark.parametrize(("lead", "gaps"), CASES)
def test_draws_are_those_that_rejection_keeps(lead, gaps, scale):
    rows, prior, kept = steps(scale, lead, gaps, 30_000 * scale)
    made = region(kept.mean(axis=0), rows, prior)
    assert passes(made.cuts, kept).all()
    assert_like(made, kept, 128 * scale)


def test_a_tie_is_the_limit_of_thin_slabs():
    rows, prior, _ = steps(3, *CASES[0], 4_000)
    tie, others = rows[0], rows[1:3]
    draws = prior_draws(prior.shapes[: CELLS + 2], [1], 100_000, np.random.default_rng(0))[:, :-1]
    near = draws[(abs(draws @ tie) < 0.006) & (draws @ others.T > 0).all(axis=1)]
    above, below = (near[near @ tie * sign > 0].mean(axis=0) for sign in (1, -1))
    inside = above * (below @ tie) - below * (above @ tie)
    assert_like(region(inside / inside.sum(), others, prior, [tie]), near, 128)
